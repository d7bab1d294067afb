import subprocess
from types import SimpleNamespace

import jax
import jaxlib
import pytest

import memlab
from memlab.cli import doctor, main
from memlab.cli.doctor import Card, gpu_advice, plugin_advice

T4, PASCAL = Card("Tesla T4", 7.5, 580), Card("GTX 1080", 6.1, 580)


def plugin(build, version="0.10.2"):
    return {f"jax-{build}-pjrt": version, f"jax-{build}-plugin": version}


def nvidia_smi_prints(monkeypatch, text):
    run = subprocess.run

    def pretend(command, **options):
        if command[0] == "nvidia-smi":
            return SimpleNamespace(stdout=text)
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", pretend)


def test_doctor_reports_versions_and_the_device(capsys):
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert f"jax      {jax.__version__}" in report
    assert f"device   {memlab.devices.describe()}" in report


@pytest.mark.parametrize(
    ("system", "driver", "has_plugin", "variables", "card", "advice"),
    [
        ("Linux", False, False, {}, None, "No NVIDIA driver"),
        ("Linux", True, False, {}, None, "nvidia-smi did not describe a card"),
        ("Linux", True, False, {}, T4, '"jax[cuda13]==0.10.2"'),
        ("Linux", True, False, {}, T4._replace(driver=579), '"jax[cuda12]==0.10.2"'),
        ("Linux", True, False, {}, Card("V100", 7.0, 580), "cuda12"),
        ("Linux", True, False, {}, Card("GTX 980", 5.2, 525), "cuda12"),
        ("Linux", True, True, {}, T4._replace(driver=520), "needs 525 or newer. Update it"),
        ("Linux", True, True, {}, Card("GTX 750", 5.0, 580), "too old for JAX"),
        ("Linux", True, True, {"JAX_PLATFORMS": "cpu"}, T4, "JAX_PLATFORMS"),
        ("Linux", True, True, {"CUDA_VISIBLE_DEVICES": ""}, T4, "CUDA_VISIBLE_DEVICES"),
        ("Linux", True, True, {}, T4, "LD_LIBRARY_PATH"),
        ("Windows", True, False, {}, T4, "WSL"),
        ("Darwin", False, False, {}, None, "macOS"),
    ],
)
def test_doctor_names_the_first_thing_to_fix(system, driver, has_plugin, variables, card, advice):
    assert advice in gpu_advice(system, driver, has_plugin, variables, card, "0.10.2")


@pytest.mark.parametrize(
    ("plugins", "card", "problem", "build"),
    [
        (plugin("cuda12", "0.7.2"), T4, "jax-cuda12-plugin is 0.7.2", "cuda12"),
        (plugin("cuda12", "0.7.2"), None, "jaxlib is 0.10.2", "cuda12"),
        (plugin("cuda13") | {"jax-cuda13-pjrt": "0.9.0"}, T4, "pjrt is 0.9.0. JAX", "cuda13"),
        (plugin("cuda13", "0.9.0"), PASCAL, "is 0.9.0", "cuda12"),
        (plugin("cuda13"), PASCAL, "does not run on GTX 1080", "cuda12"),
        (plugin("cuda13"), T4._replace(driver=570), "driver 570", "cuda12"),
        (plugin("cuda12") | plugin("cuda13"), T4, "only one", "cuda13"),
    ],
)
def test_a_wrong_plugin_is_replaced_by_one_that_fits(plugins, card, problem, build):
    said, remove, install = plugin_advice(plugins, "0.10.2", "0.10.2", card).split("\n")
    assert problem in said
    assert remove.split() == ["pip", "uninstall", *plugins]
    assert install == f'  pip install "jax[{build}]==0.10.2"'


@pytest.mark.parametrize("plugins", [{}, plugin("cuda12"), plugin("cuda13")])
def test_a_plugin_that_fits_is_left_alone(plugins):
    assert plugin_advice(plugins, "0.10.2", "0.10.2", T4) == ""


@pytest.mark.parametrize(
    ("printed", "card"),
    [
        ("Tesla T4, 7.5, 580.82.07\n", T4),
        ("RTX 5090, 12.0, 580.82.07\nGTX 1080, 6.1, 580.82.07\n", PASCAL),
        ('Field "compute_cap" is not a valid field to query.\n', None),
        ("Tesla T4, [N/A], 580.82.07\n", None),
    ],
)
def test_the_card_is_read_from_nvidia_smi(monkeypatch, printed, card):
    nvidia_smi_prints(monkeypatch, printed)
    assert doctor.oldest_card() == card


def test_a_stale_plugin_is_reported_even_if_jax_lists_the_gpu(tmp_path, monkeypatch, capsys):
    (record := tmp_path / "jax_cuda12_plugin-0.7.2.dist-info").mkdir()
    (record / "METADATA").write_text("Name: jax_cuda12_plugin\nVersion: 0.7.2\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("memlab.devices.on_cpu", lambda: False)
    nvidia_smi_prints(monkeypatch, "Tesla T4, 7.5, 550.54.15\n")
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert "card     Tesla T4 (compute capability 7.5, driver 550)" in report
    assert f"jaxlib is {jaxlib.__version__}, but " in report
    assert "jax-cuda12-plugin is 0.7.2" in report
    assert report.endswith(f'pip install "jax[cuda12]=={jax.__version__}"\n')
