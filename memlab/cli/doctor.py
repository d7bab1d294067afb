"""`memlab doctor`: what is installed, which device JAX uses, and which plugin fits an idle GPU."""

import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import distributions
from typing import NamedTuple

from memlab.runs.results import installed_versions


class Needs(NamedTuple):
    capability: float  # NVIDIA's "compute capability", which numbers the designs of its cards
    driver: int


# From JAX's installation guide, newest first.
BUILDS = {"cuda13": Needs(7.5, 580), "cuda12": Needs(5.2, 525)}


class Card(NamedTuple):
    name: str
    capability: float
    driver: int

    def __str__(self) -> str:
        return f"{self.name} (compute capability {self.capability}, driver {self.driver})"

    def builds(self) -> list[str]:
        """Those that run on it, newest first."""
        return [
            build
            for build, needs in BUILDS.items()
            if self.capability >= needs.capability and self.driver >= needs.driver
        ]


def oldest_card() -> Card | None:
    """A build has to fit every card. None if nvidia-smi is missing, fails or lists no card."""
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    rows = re.findall(r"^(.+), (\d+\.\d+), (\d+)", listed, re.MULTILINE)
    cards = [Card(name, float(capability), int(driver)) for name, capability, driver in rows]
    return min(cards, key=lambda card: card.capability, default=None)


def installed_plugins() -> dict[str, str]:
    """The version of each installed part of a plugin: jax-cuda12-plugin, jax-cuda12-pjrt, ..."""
    found = reversed(list(distributions()))  # of two with one name, Python imports the first
    installed = {str(x.name).replace("_", "-"): x.version for x in found}
    return {name: installed[name] for name in sorted(installed) if name.startswith("jax-cuda")}


def report() -> str:
    import jax

    from memlab import devices

    devices.use_compilation_cache()
    versions, plugins, card = installed_versions(), installed_plugins(), oldest_card()
    rows = versions | {
        "system": platform.platform(),
        "cache": jax.config.values["jax_compilation_cache_dir"],
    }
    if plugins:
        rows["plugin"] = ", ".join(f"{name} {version}" for name, version in plugins.items())
    if card:
        rows["card"] = str(card)
    try:
        rows["device"] = devices.describe()
        in_use = not devices.on_cpu()
    except (RuntimeError, AssertionError) as error:  # JAX raises either for a platform it lacks
        rows["device"] = f"none: JAX could not start. {error}"
        in_use = False
    # JAX may list a GPU whose plugin is wrong, and fail only when it computes.
    advice = plugin_advice(plugins, versions["jax"], versions["jaxlib"], card)
    if not advice and in_use:
        advice = "Training runs on this device."
    advice = advice or gpu_advice(
        system=platform.system(),
        has_driver=shutil.which("nvidia-smi") is not None,
        has_plugin=bool(plugins),
        variables=dict(os.environ),
        card=card,
        jax=versions["jax"],
    )
    return "\n".join([*(f"{name:<8} {value}" for name, value in rows.items()), "", advice])


def plugin_advice(plugins: dict[str, str], jax: str, jaxlib: str, card: Card | None) -> str:
    """What is wrong with the installed CUDA plugins, if anything, and how to replace them."""
    installed = sorted({name.split("-")[1] for name in plugins}, reverse=True)
    fitting = card.builds() if card else installed
    if not (installed and fitting):
        return ""
    if stale := [f"{name} is {plugins[name]}" for name in plugins if plugins[name] != jaxlib]:
        problem = f"jaxlib is {jaxlib}, but {' and '.join(stale)}. JAX needs them to be the same."
    elif len(installed) > 1:
        problem = f"There are plugins for {' and '.join(installed)}, and JAX can use only one."
    elif installed[0] not in fitting:
        problem = f"The {installed[0]} plugin does not run on {card}."
    else:
        return ""
    build = next((one for one in fitting if one in installed), fitting[0])
    return f"{problem}\n  pip uninstall {' '.join(plugins)}\n  {_install(build, jax)}"


def gpu_advice(
    system: str,
    has_driver: bool,
    has_plugin: bool,
    variables: dict[str, str],
    card: Card | None,
    jax: str,
) -> str:
    """Why JAX is not on a GPU, taking the causes in the order in which they have to be fixed."""
    platforms, least = variables.get("JAX_PLATFORMS", ""), BUILDS["cuda12"]
    if platforms and not has_driver and platforms != "cpu":
        return f"JAX_PLATFORMS is {platforms!r}, and there is no NVIDIA driver. Unset it."
    if system == "Darwin":
        return "JAX uses the CPU on macOS. The quick presets need nothing more."
    if not has_driver:
        return (
            "No NVIDIA driver was found (nvidia-smi is not on the path), so JAX uses the CPU.\n"
            "The quick presets need nothing more. If you have an NVIDIA GPU, install its driver."
        )
    if card and card.capability < least.capability:
        return f"{card} is too old for JAX, which needs {least.capability}. JAX uses the CPU."
    if system == "Windows":
        return "JAX has no GPU build for Windows itself. Install memlab inside WSL 2 to use yours."
    if card is None:
        return (
            "nvidia-smi did not describe a card. Run it to see why.\n"
            f"JAX needs NVIDIA's driver {least.driver} or newer."
        )
    if not card.builds():
        return (
            f"NVIDIA's driver is {card.driver}, and JAX needs {least.driver} or newer. Update it."
        )
    if not has_plugin:
        return (
            "There is an NVIDIA card, but JAX's CUDA plugin is missing. This one fits it:\n"
            f"  {_install(card.builds()[0], jax)}"
        )
    if platforms == "cpu":
        return "JAX_PLATFORMS is 'cpu', which hides the GPU. Unset it."
    if variables.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides every GPU. Unset it."
    return (
        "JAX's CUDA plugin fits the card and its driver, but JAX found no GPU. Check that\n"
        "LD_LIBRARY_PATH does not point at other CUDA libraries."
    )


def _install(build: str, jax: str) -> str:
    """Naming the version keeps jax as it is, and brings the jaxlib and plugin that go with it."""
    return f'pip install "jax[{build}]=={jax}"'
