"""The few places where the code depends on the hardware."""

import ctypes
import os
import platform
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import psutil
from jax import lax
from jax.extend.random import threefry2x32_p
from jax.interpreters import mlir
from jax.sharding import Mesh, PartitionSpec
from platformdirs import user_cache_path

from memlab.errors import SettingsError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def in_32_bits(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """So that a seed gives one result, and a checkpoint resumes, whatever `jax_enable_x64` is."""

    @wraps(function)
    def narrowed(*arguments: Arguments.args, **named: Arguments.kwargs) -> Returned:
        with jax.enable_x64(False):
            return function(*arguments, **named)

    return narrowed


def describe() -> str:
    """The devices that JAX uses, in words."""
    devices = jax.devices()
    name = "CPU" if devices[0].platform == "cpu" else devices[0].device_kind
    return name if len(devices) == 1 else f"{len(devices)} x {name}"


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def on_gpu_path() -> bool:
    """Whether to compute as suits a GPU. `MEMLAB_CODE_PATH` chooses for any device."""
    path = os.environ.get("MEMLAB_CODE_PATH") or ("cpu" if on_cpu() else "gpu")
    if path not in ("cpu", "gpu"):
        raise SettingsError(f"MEMLAB_CODE_PATH must be cpu or gpu; got {path!r}")
    return path == "gpu"


def only_where(needed: jax.Array, compute: Callable[[], jax.Array]) -> jax.Array:
    """`compute()` where it is `needed`, and zero elsewhere.

    A CPU skips it if nobody needs it. A GPU would have to stop and ask its host, which costs more.
    """
    if on_gpu_path():
        return jnp.where(needed, compute(), 0)
    return lax.cond(needed.any(), lambda: needed * compute(), lambda: jnp.zeros(needed.shape))


def memory_bytes() -> int:
    """All that one device has, whether or not it is free."""
    reported = jax.devices()[0].memory_stats() or {}
    return reported.get("bytes_limit") or psutil.virtual_memory().total


def map_over(function: Callable[[Any], Any], batch: Any, cpu_batch: int | None = None) -> Any:
    """Apply `function` along the leading axis: all at once on a GPU, and on a CPU in turn (or
    `cpu_batch` at a time), which compiles sooner and keeps the work in the processor's cache."""
    if on_gpu_path():
        return jax.vmap(function)(batch)
    return lax.map(function, batch, batch_size=cpu_batch)


def runs_at_once() -> int:
    """How many independent runs to train as one batch."""
    return jax.device_count() * (64 if on_gpu_path() else 1)


def across_devices(function: Callable[..., Any], batched_arguments: int) -> Callable[..., Any]:
    """`vmap` over the first few arguments, with the batch divided evenly between the devices."""

    def batched(*arguments: Any) -> Any:
        batch, shared = arguments[:batched_arguments], arguments[batched_arguments:]
        runs = PartitionSpec("runs")
        return jax.shard_map(
            lambda batch, shared: jax.vmap(lambda one: function(*one, *shared))(batch),
            mesh=Mesh(jax.devices(), ("runs",)),
            in_specs=(runs, PartitionSpec()),
            out_specs=runs,
            check_vma=False,
        )(batch, shared)

    return batched


def use_compilation_cache() -> None:
    """Keep compiled programs in the user's cache folder, unless JAX has been given another."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(user_cache_path("memlab") / "jax"))
        least = "jax_persistent_cache_min_compile_time_secs"
        if jax.config.values[least] == 1 and least.upper() not in os.environ:  # JAX's default
            jax.config.update(least, 0.2)


def return_spare_memory() -> None:
    """The compiler frees hundreds of megabytes, which glibc would keep for this process."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def compiler_options(brief: bool = False) -> dict[str, Any]:
    """On a CPU, lighter optimisation compiles much sooner and runs these programs as fast.

    A `brief` program compiles in half the time with XLA's older emitters, which would slow
    training by a fifth. XLA refuses a name that it lacks, so those go only where they were tried.
    """
    options: dict[str, Any] = {"xla_backend_optimization_level": 1}
    if brief and jax.__version__ == "0.10.2":
        options["xla_cpu_use_fusion_emitters"] = False
        # Only products go to YNNPACK: it is slow at short sums.
        options["xla_cpu_experimental_ynn_fusion_type"] = "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"
    return options if on_cpu() else {}


@jax.jit
def _four_rounds(a: Any, b: Any, turns: Any, key_a: Any, key_b: Any, count: Any) -> tuple[Any, Any]:
    for turn in turns:
        a = a + b
        b = a ^ (b << turn | b >> 32 - turn)
    return a + key_a, b + key_b + count


def _threefry(*words: Any) -> tuple[Any, Any]:
    """The hash behind every random draw, with JAX's very bits. On a CPU, JAX makes it a loop of
    many small kernels, and this one kernel is three times as quick."""
    turns = np.array([(13, 15, 26, 6), (17, 29, 16, 24)], np.uint32)

    def hashed(key_0: Any, key_1: Any, a: Any, b: Any) -> Any:
        keys = key_1, key_0 ^ key_1 ^ np.uint32(0x1BD11BDA), key_0
        a, b = jnp.broadcast_arrays(a + key_0, b + key_1)
        for i in range(5):
            added = keys[i % 3], keys[(i + 1) % 3], np.uint32(i + 1)
            a, b = _four_rounds(a, b, tuple(turns[i % 2]), *added)
        return a.astype(np.uint64) << 32 | b.astype(np.uint64)

    with jax.enable_x64(True):
        # The first branch is always taken. It keeps XLA from copying the hash into its readers.
        always = lax.optimization_barrier(True)
        both = lax.cond(always, hashed, lambda *x: jnp.uint64(sum(x)), *words)
        return (both >> 32).astype(np.uint32), both.astype(np.uint32)


mlir.register_lowering(threefry2x32_p, mlir.lower_fun(_threefry), platform="cpu", inline=False)
