"""The set-up cell, run with a real pip on empty packages that have the real ones' names."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest

from memlab.checks.notebooks import needed_for, statements_of
from memlab.cli import notebooks

AS_ON_COLAB = "import sys; sys.modules['google.colab'] = sys\n"
JAX = ("jax", "jaxlib", "jax_cuda12_plugin")


def cell(monkeypatch, repository):
    monkeypatch.setattr(notebooks, "REPOSITORY", repository)
    notebooks.add_set_up(notebook := nbformat.v4.new_notebook())
    return notebook.cells[0].source


def wheel(folder, name, version, *needs):
    path, record = folder / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    about = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        f"{name}/__init__.py": "",
        f"{record}/METADATA": "\n".join(about + [f"Requires-Dist: {x}" for x in needs]),
        f"{record}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)
        archive.writestr(f"{record}/RECORD", ",,\n".join([*files, f"{record}/RECORD", ""]))
    return path


class Runtime:
    """A new environment with a jax, where pip can find a newer jax and a flax that wants it."""

    def __init__(self, folder, jax):
        self.folder, self.index = folder, folder / "index"
        venv.create(folder / "env", symlinks=os.name == "posix")
        paths = sysconfig.get_paths("venv", {"base": folder / "env", "platbase": folder / "env"})
        self.python, self.packages = Path(paths["scripts"], "python"), Path(paths["purelib"])
        shutil.copytree(Path(find_spec("pip").origin).parent, self.packages / "pip")
        self.index.mkdir()
        for name, version in {**dict.fromkeys(JAX, jax), "numpy": "2.0"}.items():
            shutil.unpack_archive(wheel(self.index, name, version), self.packages, "zip")
            wheel(self.index, name, "0.10.2" if name in JAX else "2.4")
        wheel(self.index, "flax", "0.12.3", "jax>=0.8.1")
        wheel(self.index, "flax", "0.12.8", "jax>=0.10")
        self.memlab = wheel(folder, "memlab", "0.1", "jax>=0.9,<0.12", "flax", "numpy>=2.1").name

    def run(self, code):
        variables = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "PYTHON"))}
        variables |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "index"}
        options = {"cwd": self.folder, "env": variables, "capture_output": True, "text": True}
        return subprocess.run([self.python, "-c", code], **options)

    def versions(self):
        return {x.name: x.version for x in distributions(path=[str(self.packages)])}


def test_on_colab_it_installs_memlab_around_the_jax_that_is_there(tmp_path, monkeypatch):
    runtime = Runtime(tmp_path, jax="0.9.0")
    (tmp_path / "memlab").mkdir()  # as cloning leaves one, and it is not the package
    ran = runtime.run(f"{AS_ON_COLAB}{cell(monkeypatch, runtime.memlab)}\nimport memlab.__init__")
    assert (ran.returncode, ran.stdout.splitlines()[-1]) == (0, "memlab is ready.")
    added = {"memlab": "0.1", "flax": "0.12.3", "numpy": "2.4"}
    assert runtime.versions() == dict.fromkeys(JAX, "0.9.0") | added


@pytest.mark.parametrize("jax", ["0.7.2", "0.12.0"])
def test_an_unsupported_jax_is_named_and_nothing_changes(tmp_path, monkeypatch, jax):
    runtime = Runtime(tmp_path, jax)
    before = runtime.versions()
    said = runtime.run(AS_ON_COLAB + cell(monkeypatch, runtime.memlab)).stderr.splitlines()[-1]
    assert said.startswith("RuntimeError: memlab needs jax")
    assert all(words in said for words in (">=0.9", "<0.12", f"this runtime has jax {jax}."))
    assert runtime.versions() == before


def test_it_asks_for_a_restart_if_it_replaced_a_package_in_use(tmp_path, monkeypatch):
    runtime = Runtime(tmp_path, jax="0.9.0")
    ran = runtime.run(f"import numpy\n{AS_ON_COLAB}{cell(monkeypatch, runtime.memlab)}")
    assert "but numpy changed while in use" in ran.stderr.splitlines()[-1]


@pytest.fixture
def pip_calls(monkeypatch):
    calls = []

    def failing(command, **options):
        calls.append(command)
        return subprocess.CompletedProcess(command, 1, "no network")

    monkeypatch.setattr(subprocess, "run", failing)
    return calls


@pytest.fixture
def no_memlab(monkeypatch, tmp_path):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def on_colab(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", sys)


def test_where_memlab_is_installed_it_does_nothing(monkeypatch, on_colab, pip_calls, capsys):
    exec(cell(monkeypatch, "https://example.org/memlab"), names := {})
    assert set(names) == {"__builtins__", "set_up_memlab", "memlab_repository"}
    assert (pip_calls, *capsys.readouterr()) == ([], "", "")


def test_it_installs_nothing_on_a_students_own_machine(monkeypatch, no_memlab, pip_calls):
    with pytest.raises(RuntimeError, match=r"has no memlab\. Choose the kernel"):
        exec(cell(monkeypatch, "https://example.org/memlab"), {})
    assert pip_calls == []


@pytest.mark.parametrize("name", ["", "memlab"])
def test_pip_is_never_given_a_name_to_look_up(monkeypatch, no_memlab, on_colab, pip_calls, name):
    with pytest.raises(RuntimeError, match="Upload its zip file"):
        exec(cell(monkeypatch, name), {})
    assert pip_calls == []


def test_pip_gets_a_whole_address_and_is_quoted(monkeypatch, no_memlab, on_colab, pip_calls):
    Path("memlab").mkdir()
    for repository in ("memlab", "https://example.org/a", "git+https://example.org/a"):
        with pytest.raises(RuntimeError, match="It said:\nno network"):
            exec(cell(monkeypatch, repository), {})
    wanted = [str(Path("memlab").resolve()), *["git+https://example.org/a"] * 2]
    assert [command[4] for command in pip_calls] == wanted


def test_reading_an_answer_from_a_notebook_never_runs_it(monkeypatch):
    answer = "import re, sys\nkept = found = []\ndef answer(): return re, sys, kept, found"
    statements = statements_of([cell(monkeypatch, ""), answer])
    assert {statement.cell for statement in needed_for(["answer"], statements)} == {2}
