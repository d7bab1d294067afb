"""Full disks, odd folders and interruptions: a result is never lost, and a message is one line."""

import errno
import json
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

import memlab
from memlab import Ideal, InContext, MemlabWarning, RunError, SettingsError, studies
from memlab.cli import main
from memlab.runs.in_progress import RunInProgress

SHORT = InContext(preset="lab", steps=20_480)
COMMAND = ["run", "in-context", "--preset", "lab", "--steps", "20480", "--json", "--out"]


@pytest.fixture
def disk_fills_at(monkeypatch):
    """From the first write of a file with this name, no write succeeds."""
    replace, full = Path.replace, []

    def fill(name):
        def failing(path, target):
            if full or target.name == name:
                full.append(True)
                raise OSError(errno.ENOSPC, "No space left on device")
            return replace(path, target)

        monkeypatch.setattr(Path, "replace", failing)

    return fill


@pytest.mark.parametrize("name", ["checkpoint.npz", "arrays.npz"])
def test_the_result_is_returned_when_saving_fails(tmp_path, disk_fills_at, monkeypatch, name):
    monkeypatch.setattr("memlab.runs._SECONDS_BETWEEN_CHECKPOINTS", 0)
    disk_fills_at(name)
    with pytest.warns(MemlabWarning) as warned:
        result = memlab.run(SHORT, out=tmp_path)
    assert str(warned[-1].message).startswith("the result is not saved: cannot write")
    assert result.summary() == memlab.run(SHORT).summary()
    assert not list(tmp_path.glob("*.partial"))


def test_the_command_prints_an_unsaved_result_and_its_advice_works(
    tmp_path, disk_fills_at, monkeypatch, capsys
):
    disk_fills_at("arrays.npz")
    assert main([*COMMAND, str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert "is saved" not in printed.err
    assert printed.err.endswith("give the same command with --resume\n")
    monkeypatch.undo()
    assert main([*COMMAND, str(tmp_path), "--resume"]) == 0
    scores = memlab.load(tmp_path).summary()["score_by_generation"]
    assert json.loads(printed.out)["score_by_generation"] == scores


def test_a_failed_save_leaves_the_folder_free_for_another_try(tmp_path, disk_fills_at, monkeypatch):
    result = memlab.run(Ideal())
    disk_fills_at("run.json")
    with pytest.raises(RunError, match="No space left"):
        memlab.save(result, tmp_path)
    monkeypatch.undo()
    memlab.save(result, tmp_path)
    assert memlab.load(tmp_path).settings == Ideal()


def test_a_study_that_cannot_be_written_is_printed(tmp_path, disk_fills_at, capsys):
    arm = replace(memlab.studies.load("map").arms[0], settings=SHORT, seeds=(0,))
    memlab.studies.Study("small", (arm,)).write(stored := tmp_path / "stored.json")
    disk_fills_at("small.json")
    assert main(["study", str(stored), "--out", str(tmp_path)]) == 2
    printed = capsys.readouterr()
    assert repr(SHORT) in printed.out
    assert "error: the study is not saved" in printed.err


@pytest.mark.parametrize("moment", ["__init__", "compile", "results"])
def test_the_advice_after_ctrl_c_works(tmp_path, monkeypatch, capsys, moment):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    command = [*COMMAND, str(tmp_path / "run")]
    with monkeypatch.context() as patch:
        patch.setattr(RunInProgress, moment, interrupt)
        assert main(command) == 130
    advice = capsys.readouterr().err.splitlines()[-1]
    assert "give the same command with --resume" in advice
    assert main([*command, "--resume"]) == 0


@pytest.mark.slow
def test_ctrl_c_ends_the_process_in_the_midst_of_the_generations():
    hours = "--preset lab --steps 2048 --population 256 --elders 3 --generations 256 --length 256"
    command = [sys.executable, "-m", "memlab", "run", "in-context", *hours.split()]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            shown = b""
            while b"measuring" not in shown:
                assert process.poll() is None, shown
                shown += process.stderr.read1()
            time.sleep(2)  # for JAX to be handed the work
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()


@pytest.mark.parametrize(
    "outputs",
    [
        "--csv s.csv --figure file/s.png",
        "--csv file/s.csv --figure new/s.png",
        "--figure folder.png",
        "--out file/runs --csv new/s.csv",
    ],
)
def test_every_output_is_checked_before_training(outputs, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(RunInProgress, "advance")
    Path("file").touch()
    Path("folder.png").mkdir()
    assert main(["sweep", "in-context", "--preset", "lab", *outputs.split()]) == 2
    assert "error: cannot write" in capsys.readouterr().err
    assert sorted(x.name for x in tmp_path.iterdir()) == ["file", "folder.png"]


@pytest.mark.slow
@pytest.mark.brief
def test_a_run_too_large_for_the_device_is_refused_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr("memlab.devices.memory_bytes", lambda: 1e5)
    monkeypatch.delattr(RunInProgress, "training")
    with pytest.raises(
        SettingsError, match=r"needs about .* GB.*Lower some of: length, sequences$"
    ):
        memlab.run(InContext(length=25, sequences=288, seed=5), out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    memlab.save(memlab.run(Ideal(), out="~/a"), "~/b")
    assert main(["run", "ideal", "--out=~/c", "--figure=~/c.png"]) == 0
    studies.load("plateau").write("~/d.json")
    assert memlab.load("~/b").settings == Ideal()
    assert studies.load("~/d.json").name == "plateau"
    assert [x.name for x in tmp_path.iterdir()] == ["home"]
    assert sorted(x.name for x in (tmp_path / "home").iterdir()) == [*"abc", "c.png", "d.json"]


def test_a_folder_with_only_what_programs_leave_is_empty(tmp_path):
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in (".DS_Store", "Thumbs.db", "desktop.ini"):
        (tmp_path / name).touch()
    memlab.run(Ideal(), out=tmp_path)
    assert memlab.load(tmp_path).settings == Ideal()


@pytest.mark.parametrize("refused", ["is_file", "iterdir"])
def test_an_unreadable_folder_is_one_line(tmp_path, monkeypatch, refused):
    def denied(path):  # permissions do not bind the root user, who may be running the tests
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(Path, refused, denied)
    with pytest.raises(RunError, match=r"^cannot use the folder .*: Permission denied$"):
        memlab.run(Ideal(), out=tmp_path)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda weights: memlab.save(weights, "x"), "result must come from memlab.run"),
        (lambda weights: memlab.plot(weights), "result must come from memlab.run"),
        (lambda weights: memlab.run(weights), "settings must be one of"),
        (lambda weights: memlab.load(weights), "folder must be a path"),
        (lambda weights: memlab.run(Ideal(), out=True), "out must be a path"),
        (lambda weights: list(memlab.run_many(SHORT)), "all_settings must be a list"),
        (lambda weights: studies.load("map")["x"], "settings must be those of one of the arms"),
        (lambda weights: studies.load("map")[0], "settings must be those of one of the arms"),
        (lambda weights: studies.Study("x", weights), "arms must be one or more"),
        (lambda weights: studies.Arm.from_results([weights]), "results must be those of"),
    ],
)
def test_the_wrong_kind_of_thing_is_one_short_line(mistake, message):
    with pytest.raises(SettingsError, match=message) as refusal:
        mistake(studies.agent("slots").weights)
    assert len(str(refusal.value).splitlines()) == 1
    assert len(str(refusal.value)) < 200


def test_run_many_takes_what_needs_no_training():
    settings = [Ideal(), SHORT, Ideal(trials=2)]
    assert [result.settings for result in memlab.run_many(settings)] == settings
