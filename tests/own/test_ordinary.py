"""Ordinary environments and memories learn as they are, or are told what is wrong."""

import csv
import shutil
from functools import partial
from pathlib import Path

import jax
import numpy as np
import pytest
from gymnax.wrappers.purerl import FlattenObservationWrapper, LogWrapper, StickyActionWrapper
from mine import Cue
from ordinary import Aim, Picture, Table

import memlab
from memlab import PPO, MemlabError, SettingsError, envs
from memlab.cli import main
from memlab.evaluation import evaluate
from memlab.registry import plan

pytestmark = pytest.mark.brief

SAVED = Path(__file__).parents[1] / "saved"
SHORT = PPO(steps=20_000, heads=(16,), rollout=8)
PICTURE = SHORT.changed(env=Picture("float32"))
KEY = jax.random.key(0)


@pytest.mark.parametrize(
    ("low", "high", "target"),
    [(5, 10, 8), (0, 1000, 800), (-0.01, 0.01, 0.006), (5, np.finfo("f4").max, 6.5)],
)
def test_actions_are_learned_in_a_box_of_any_place_and_size(low, high, target):
    box = {"low": float(low), "high": float(high), "target": float(target)}
    result = memlab.run(SHORT.changed(env=Aim(), env_params=box))
    [[action]] = memlab.record(result, greedy=True).actions
    assert action == pytest.approx(target, abs=0.05 * (target - low))


@pytest.mark.slow
def test_a_box_of_integers_is_given_integers():
    result = memlab.run(SHORT.changed(env=Aim(whole=True)))
    actions = memlab.record(result, greedy=True).actions
    assert (actions.tolist(), actions.dtype.kind) == ([[8]], "i")


def test_an_agent_that_was_stored_without_units_acts_as_it_did():
    episode = memlab.record(memlab.load(SAVED / "format-2" / "pendulum"), greedy=True)
    np.testing.assert_allclose(episode.actions[:3, 0], [0.026954, 0.033298, 0.038651], atol=1e-5)


@pytest.mark.slow
def test_and_its_checkpoint_carries_on_unscaled(tmp_path):
    whole = memlab.load(SAVED / "format-2" / "pendulum")
    folder = shutil.copytree(SAVED / "unfinished-2-pendulum", tmp_path / "run")
    memlab.run(whole.settings, out=folder, resume=True)
    close = partial(np.testing.assert_allclose, atol=1e-3)
    jax.tree.map(close, memlab.load(folder).weights["params"], whole.weights["params"])


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(("ground", "mark"), [(128, 255), (0, 1)])
@pytest.mark.slow
def test_a_picture_is_learned_whether_it_is_bright_or_holds_codes(dtype, ground, mark, tmp_path):
    shades = {"ground": float(ground), "mark": float(mark)}
    memlab.run(SHORT.changed(env=Picture(dtype), env_params=shades), out=tmp_path)
    loaded = memlab.load(tmp_path, env=Picture(dtype))
    assert loaded.mean_return > 0.95
    assert evaluate(*loaded.environment(), loaded.policy(), KEY).mean_return > 0.95


@pytest.mark.slow
def test_an_environment_runs_inside_gymnaxs_wrappers():
    probe = envs.make("Policy-probe")[0]
    assert memlab.run(SHORT.changed(env=LogWrapper(probe))).mean_return > 0.95
    for wrapper in (FlattenObservationWrapper, StickyActionWrapper):
        assert plan(PPO(env=wrapper(probe))).recipe.trainer.agent.actions == 2


@pytest.mark.parametrize(("param", "cause"), [("pay", "reward"), ("smudge", "observation")])
@pytest.mark.slow
def test_a_nan_from_the_environment_is_named(param, cause):
    params = Picture().default_params.replace(**{param: np.nan})
    with pytest.raises(MemlabError, match=f"the environment's {cause} was NaN or infinite$"):
        memlab.run(PICTURE.changed(env_params=params))


@pytest.mark.slow
def test_a_nan_of_the_agents_own_making_is_not_blamed_on_the_environment():
    class Logarithm(Table):
        def step(self, state, inputs):
            return state, jax.numpy.log(-inputs)

    with pytest.raises(MemlabError, match="Lower learning_rate, or look for a NaN in your memory"):
        memlab.run(SHORT.changed(env=Aim(), memory=Logarithm()))


def test_a_nan_in_an_evaluation_is_not_averaged_away():
    class Sometimes(Picture):
        def step_env(self, key, state, action, params):
            seen, after, _, *rest = super().step_env(key, state, action, params)
            return seen, after, jax.numpy.where(state.cue == 0, np.nan, 1.0), *rest

    policy = memlab.evaluation.Policy(lambda memory, seen, key: ((), np.zeros(len(seen), int)))
    assert np.isnan(evaluate(Sometimes(), Picture().default_params, policy, KEY).mean_return)


@pytest.mark.slow
def test_a_sweep_says_which_arm_diverged(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = "sweep ppo --env ordinary:Picture('float32') --steps 20000 --heads 16 --rollout 8"
    outputs = "--seeds 1 --out runs --csv s.csv --env-params pay=1.0 pay=1e38"
    assert main([*command.split(), *outputs.split()]) == 2
    printed = capsys.readouterr()
    assert "diverged" in printed.out.splitlines()[-1]
    assert printed.err.endswith("error: 1 of the 2 arms diverged\n")
    survivor, lost = csv.DictReader(Path("s.csv").read_text("utf-8-sig").splitlines())
    assert (survivor["env_params"], survivor["diverged"]) == ("(('pay', 1.0),)", "False")
    assert (lost["env_params"], lost["diverged"]) == ("(('pay', 1e+38),)", "True")
    assert (float(survivor["mean_return"]), lost["mean_return"]) == (pytest.approx(1, abs=0.05), "")
    assert [x.env_params for x in memlab.studies.load("runs").diverged] == [(("pay", 1e38),)]


@pytest.mark.slow
def test_a_memory_that_indexes_its_weights_acts_also_after_loading(tmp_path):
    own = {"env": Cue(0), "memory": Table()}
    trained = memlab.run(SHORT.changed(**own), out=tmp_path)
    for result in (trained, memlab.load(tmp_path, **own)):
        assert memlab.record(result, greedy=True).rewards.tolist() == [1]


@pytest.mark.parametrize(
    ("env", "told"),
    [
        ("Policy-probe", "size that the agent trained on; it cannot read these, of 2 numbers"),
        ("Acrobot-v1", "env must have the agent's 2 actions; got 3"),
    ],
)
def test_an_agent_in_an_environment_that_does_not_fit_is_one_sentence(env, told):
    with pytest.raises(SettingsError, match=told):
        evaluate(*envs.make(env), memlab.studies.agent("cartpole").policy(), KEY)
