import contextlib
import gc
import os
import shutil
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace

import pytest

# Workers and subprocesses share compiled programs, and leave the user's own cache alone.
os.environ.setdefault(
    "JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "jax")
)
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")

from hypothesis import settings
from jax._src import compiler

import memlab
from memlab.runs.in_progress import compile_recipe

# Tracing makes millions of small objects, and by default the collector walks them over and over.
gc.set_threshold(50_000, 20, 100)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


# Unoptimised code compiles five times sooner and runs five times slower, which suits nearly every
# program here. JAX's own switch for it would also change the keys of the runs in the cache, which
# the book shares.
UNOPTIMISED = {"xla_backend_optimization_level": 0}
_usual_options, _unless_given = compiler.get_compile_options, dict(UNOPTIMISED)


def _options(*arguments, env_options_overrides=None, **more):
    overrides = env_options_overrides or _unless_given
    return _usual_options(*arguments, env_options_overrides=overrides, **more)


compiler.get_compile_options = _options
_compile_brief_recipe = lru_cache(maxsize=32)(compile_recipe.__wrapped__)
# When the library clears JAX's caches, neither of these may go on thinking that it has compiled.
_BOTH_CACHES = SimpleNamespace(
    cache_clear=lambda: (compile_recipe.cache_clear(), _compile_brief_recipe.cache_clear())
)


@pytest.fixture(autouse=True)
def _optimisation(request):
    """Runs are optimised and other programs are not, unless the test is marked otherwise."""
    with pytest.MonkeyPatch.context() as patch:  # not the test's own, which it may undo
        if request.node.get_closest_marker("optimised"):
            patch.delitem(_unless_given, *UNOPTIMISED)
        if request.node.get_closest_marker("brief"):
            patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # for subprocesses
            patch.setattr("memlab.devices.compiler_options", lambda *_: UNOPTIMISED)
            # So that no long run gets this code.
            patch.setattr("memlab.runs.in_progress.compile_recipe", _compile_brief_recipe)
        patch.setattr("memlab.runs.building.compile_recipe", _BOTH_CACHES)
        yield


@pytest.fixture(scope="session")
def default_result():
    return memlab.run(memlab.InContext())


@pytest.fixture
def compilations():
    """`with compilations() as names:` lists the functions that JAX compiles, cached or not."""
    import jax

    @contextlib.contextmanager
    def watch():
        names = []

        def listener(event, duration, **details):
            if event == "/jax/core/compile/backend_compile_duration":
                names.append(details.get("fun_name"))

        jax.monitoring.register_event_duration_secs_listener(listener)
        try:
            yield names
        finally:
            jax.monitoring.unregister_event_duration_listener(listener)

    return watch


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("MEMLAB_CHROMIUM") or shutil.which("chromium")
    program = program or shutil.which("google-chrome")
    if program is None:
        missing = pytest.fail if os.environ.get("MEMLAB_REQUIRE_BROWSER") else pytest.skip
        missing("no browser: put chromium on the path, or name one in MEMLAB_CHROMIUM")
    with sync_playwright() as playwright:
        # Chromium has an allocator of its own, and must not be given CI's.
        variables = {name: x for name, x in os.environ.items() if name != "LD_PRELOAD"}
        yield playwright.chromium.launch(executable_path=program, env=variables)
