"""After an edit to anything that a user's object reads, nothing old is used again."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import pytest
from gymnax.wrappers.purerl import LogWrapper
from mine import Cue, Doors, Fading

import memlab
from memlab import PPO, InContext, RunError
from memlab.runs import saving
from memlab.studies import pieces

pytestmark = pytest.mark.brief

config = SimpleNamespace(size=1.0)
combine = jnp.add


class Decaying(Fading):
    def step(self, state, inputs):
        return super().step({"trace": config.size * state["trace"]}, inputs)


class Combining(Fading):
    def step(self, state, inputs):
        return super().step(state, combine(inputs, 2))


class Detached(Fading):
    """Only its gradient depends on the setting."""

    def step(self, state, inputs):
        return super().step(jax.lax.stop_gradient(state) if config.size == 1 else state, inputs)


class Paid(Cue):
    def step_env(self, key, state, action, params):
        seen, state, _, last, info = super().step_env(key, state, action, params)
        return seen, state, jnp.asarray(last * config.size), last, info


class WithDefaults(Cue):
    @property
    def default_params(self):
        return super().default_params.replace(prize=config.size)


class Scored(Doors):
    def score(self, reward):
        return reward * config.size


class Blurring(memlab.Succession):
    def pass_on(self, advice):
        return advice**config.size


@pytest.fixture
def edit(monkeypatch):
    def change():
        monkeypatch.setattr(config, "size", 2.0)
        monkeypatch.setitem(globals(), "combine", jnp.multiply)

    return change


@pytest.fixture
def cleared(monkeypatch):
    """Counts the clearings, and spares the other tests' compiled code."""
    calls = []
    monkeypatch.setattr(jax, "clear_caches", lambda: calls.append(1))
    monkeypatch.setattr("memlab.runs.in_progress.compile_recipe.cache_clear", lambda: None)
    return calls


@pytest.mark.parametrize(
    "settings",
    [
        PPO(memory=Decaying()),
        PPO(memory=Combining()),
        PPO(memory=Detached()),
        PPO(env=LogWrapper(Paid())),
        PPO(env=WithDefaults()),
        InContext(task=Scored()),
        InContext(succession=Blurring()),
    ],
    ids=repr,
)
def test_an_edit_is_seen_wherever_it_hides(settings, edit, cleared, tmp_path):
    before = settings.refreshed()
    assert settings.refreshed() == before
    assert not cleared
    saving.begin(tmp_path, before)
    edit()
    after = settings.refreshed()
    assert cleared
    assert after != before
    assert pieces.piece_folder(tmp_path, after) != pieces.piece_folder(tmp_path, before)
    with pytest.raises(RunError, match="has other code, or reads a constant"):
        memlab.run(settings, out=tmp_path, resume=True)


@pytest.mark.slow
def test_an_edit_changes_the_result_and_undoing_it_finds_the_old_one(edit, monkeypatch, tmp_path):
    settings = PPO(env=LogWrapper(Paid()), steps=2048, heads=(2,), epochs=1)

    def earned():
        return memlab.sweep(settings, seeds=1, out=tmp_path).arms[0].final.mean

    assert earned() == 1
    edit()
    assert earned() == 2
    monkeypatch.undo()
    monkeypatch.delattr("memlab.studies.pieces.train")
    assert earned() == 1


@pytest.mark.slow
def test_another_process_traces_the_same():
    program = (
        "from mine import *; from memlab import *;"
        "print(InContext(task=Doors(), memory=Fading()).refreshed().own()['memory'].trace,"
        "PPO(env=Cue()).refreshed().env.trace)"
    )
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    printed = subprocess.check_output(
        [sys.executable, "-c", program], text=True, env=os.environ | {"PYTHONPATH": path}
    )
    here = InContext(task=Doors(), memory=Fading()).refreshed(), PPO(env=Cue()).refreshed()
    assert printed == f"{here[0].memory.trace} {here[1].env.trace}\n"


def test_a_piece_from_before_traces_is_taken_up_once(edit, cleared, tmp_path):
    piece = PPO(memory=Decaying()).refreshed()
    folder = pieces.piece_folder(tmp_path, piece)
    saving.begin(old := folder.with_name(folder.name.rsplit("-", 2)[0]), piece)
    record = json.loads((old / "run.json").read_text())
    del record["settings"]["memory"]["trace"]
    (old / "run.json").write_text(json.dumps(record))

    def found(piece):
        assert pieces.gather("sweep", [[piece]], tmp_path, False, slice(0)) is None
        return saving.exists(pieces.piece_folder(tmp_path, piece))

    assert found(piece)
    edit()
    assert not found(piece.refreshed())
