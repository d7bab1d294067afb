import subprocess
import sys
import time
from pathlib import Path

import jax
import numpy as np
import pytest

import memlab
from memlab import Ideal, InContext, InWeights, RunError, SettingsError
from memlab.runs import saving
from memlab.runs.files import write_json
from memlab.runs.in_progress import RunInProgress

SAVED = Path(__file__).parent / "saved"


def assert_identical(one, other):
    assert one.settings.as_dict() == other.settings.as_dict()
    for part in ("measured", "training", "weights"):
        jax.tree.map(np.testing.assert_array_equal, getattr(one, part), getattr(other, part))


@pytest.fixture
def folder(tmp_path):
    memlab.run(Ideal(), out=tmp_path / "a run é")
    return tmp_path / "a run é"


def test_a_saved_run_opens_whole(default_result, tmp_path):
    memlab.save(default_result, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["arrays.npz", "run.json"]
    loaded = memlab.load(tmp_path)
    assert_identical(loaded, default_result)
    assert loaded.versions["jax"] == jax.__version__


@pytest.mark.slow
def test_a_killed_run_resumes_to_exactly_the_unbroken_result(default_result, tmp_path):
    command = [sys.executable, "-m", "memlab", "run", "in-context", "--out", str(tmp_path)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "checkpoint.npz").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    with pytest.raises(RunError, match="not finished"):
        memlab.load(tmp_path)
    assert_identical(memlab.run(InContext(), out=tmp_path, resume=True), default_result)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["arrays.npz", "run.json"]


@pytest.mark.slow
def test_in_weights_resumes_exactly_from_every_point_in_its_generations(tmp_path):
    settings = InWeights(steps=2048, generations=3)
    running, folders = RunInProgress([settings]), []
    while not running.finished:
        running.advance(0)
        if running.updates_done:
            folders.append(tmp_path / str(len(folders)))
            saving.begin(folders[-1], settings)
            saving.save_checkpoint(folders[-1], running.checkpoints()[0])
    assert len(folders) >= 7
    for folder in folders:
        assert_identical(memlab.run(settings, out=folder, resume=True), running.results()[0])


def test_nothing_is_overwritten(folder):
    before = (folder / "run.json").read_bytes()
    for taken in (folder, folder.parent, folder / "run.json"):
        with pytest.raises(RunError, match="out must be a new or empty folder"):
            memlab.run(Ideal(trials=2), out=taken)
        with pytest.raises(RunError, match="out must be a new or empty folder"):
            memlab.save(memlab.run(Ideal(trials=2)), taken)
    assert (folder / "run.json").read_bytes() == before


@pytest.mark.parametrize("settings", [Ideal(), InContext(preset="lab", steps=4096)], ids=repr)
def test_one_call_serves_to_start_and_to_resume(settings, tmp_path):
    first, again = (memlab.run(settings, out=tmp_path / "new", resume=True) for _ in range(2))
    assert_identical(first, again)
    assert_identical(first, memlab.load(tmp_path / "new"))


def test_resuming_needs_the_same_run(folder):
    assert len(memlab.run(Ideal(), out=folder, resume=True).score_by_trial) == 32
    with pytest.raises(RunError, match="trials must be 32, not 5"):
        memlab.run(Ideal(trials=5), out=folder, resume=True)
    with pytest.raises(RunError, match="is ideal, not in-context"):
        memlab.run(InContext(), out=folder, resume=True)
    with pytest.raises(RunError, match="out must be a new or empty folder"):
        memlab.run(Ideal(), out=folder.parent, resume=True)
    with pytest.raises(SettingsError, match="resume needs out"):
        memlab.run(Ideal(), resume=True)


@pytest.mark.parametrize("name", ["run.json", "arrays.npz"])
@pytest.mark.parametrize(
    "damage",
    [lambda x: b"", lambda x: x[: len(x) // 2], lambda x: b"[]", lambda x: b"\xff\xfe\x00" * 9],
    ids=["empty", "cut off", "other JSON", "binary"],
)
def test_a_damaged_file_is_named(folder, name, damage):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(RunError, match=f"{name} is .*damaged"):
        memlab.load(folder)


def test_a_pickle_is_never_opened(folder):
    np.savez(folder / "arrays.npz", **{"measured/score_by_trial": np.array([{}], object)})
    with pytest.raises(RunError, match="damaged"):
        memlab.load(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_again_by_a_windows_editor_opens(folder, encoding):
    record = folder / "run.json"
    record.write_text(record.read_text(), encoding=encoding, newline="\r\n")
    assert memlab.load(folder).settings == Ideal()


def test_a_later_format_asks_for_an_upgrade(folder):
    write_json(folder / "run.json", {"format_version": 99})
    with pytest.raises(RunError, match="upgrade memlab"):
        memlab.load(folder)


def test_a_failed_write_leaves_the_old_file(folder, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(RunError, match="No space left"):
        write_json(folder / "run.json", {})
    assert not list(folder.glob("*.partial"))
    assert memlab.load(folder).settings == Ideal()
