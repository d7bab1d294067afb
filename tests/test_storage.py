import errno
import time
from pathlib import Path

import numpy as np
import pytest

from memlab import RunError
from memlab.runs.files import read_arrays, read_json, write_arrays, write_json


@pytest.fixture
def hold(monkeypatch):
    """After `hold(seconds)`, no file can be replaced for that long, as on Windows while in use."""
    slept, replace = [], Path.replace

    def start(seconds):
        def refusing(new, old):
            if sum(slept) < seconds:
                raise PermissionError(errno.EACCES, "Access is denied")
            return replace(new, old)

        monkeypatch.setattr(time, "sleep", slept.append)
        monkeypatch.setattr(Path, "replace", refusing)

    return start


@pytest.mark.parametrize("seconds", [0.01, 3])
def test_a_save_waits_for_a_file_that_is_briefly_held(tmp_path, hold, seconds):
    write_json(tmp_path / "run.json", "old")
    hold(seconds)
    write_json(tmp_path / "run.json", "new")
    assert [read_json(path) for path in tmp_path.iterdir()] == ["new"]


def test_a_file_that_stays_held_is_named_and_left_whole(tmp_path, hold):
    write_json(tmp_path / "run.json", "old")
    hold(5)
    with pytest.raises(RunError, match=r"cannot write .*run\.json: Access is denied"):
        write_json(tmp_path / "run.json", "new")
    assert [read_json(path) for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("compress", [False, True])
def test_arrays_are_saved_as_numpy_saves_them(tmp_path, compress):
    write_arrays(tmp_path / "ours.npz", {"a": {"b": np.eye(50)}, "c": 3}, compress)
    save = np.savez_compressed if compress else np.savez
    save(tmp_path / "theirs.npz", **{"a/b": np.eye(50), "c": 3})
    assert (tmp_path / "ours.npz").read_bytes() == (tmp_path / "theirs.npz").read_bytes()
    assert read_arrays(tmp_path / "ours.npz")["c"] == 3


def test_an_object_is_never_pickled(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        write_arrays(tmp_path / "a.npz", {"a": np.array([{}], object)})
