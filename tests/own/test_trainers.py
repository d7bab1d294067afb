"""A trainer or a trunk of one's own trains, and is saved, compared and refused like a memory."""

from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from mine import Convolution, Cue, Fading, Predicting
from ordinary import Aim, Picture

import memlab
from memlab import PPO, RunError, SettingsError
from memlab.cli import main
from memlab.ppo import Hyperparameters, Trainer
from memlab.registry import plan

pytestmark = pytest.mark.brief

SMALL = PPO(env="Memory-probe", memory="gru", memory_size=8, trunk=(), heads=(8,), rollout=8)
SMALL = SMALL.changed(envs=16, epochs=2, minibatches=1, steps=128 * 60, learning_rate=0.02)


@pytest.mark.slow
def test_an_auxiliary_loss_is_learned_swept_plotted_and_opened_again(tmp_path):
    silent = partial(Predicting, weight=0.0)
    study = memlab.sweep(SMALL, seeds=2, trainer=[None, Predicting, silent], out=tmp_path)
    plain, learned, unlearned = (arm.results() for arm in study.arms)
    assert "reward_loss" not in plain[0].training
    for one, other in zip(learned, unlearned, strict=True):
        assert one.training["reward_loss"][-1] < other.training["reward_loss"][-1] / 4
    names = ["None", "Predicting", "partial(Predicting, weight=0.0)"]
    assert [str(row["trainer"]) for row in study.rows()[::2]] == names

    loaded = memlab.studies.load(tmp_path)
    assert str(loaded) == str(study)
    [ax] = memlab.plot(loaded, "reward_loss").axes
    assert (len(ax.lines), ax.get_ylabel()) == (2, "Reward loss")
    by_seed = [one.training["reward_loss"] for one in learned]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.mean(by_seed, axis=0), rtol=1e-5)
    with pytest.raises(SettingsError, match="Did you mean reward_loss"):
        memlab.plot(loaded, "reward_los")
    without_its_class = loaded.arms[1].results()[0]
    assert without_its_class.measure().mean_return == learned[0].mean_return
    assert without_its_class.measure(episodes=8).settings.trainer.name == "Predicting"
    assert memlab.record(without_its_class, episodes=8).ended.all()
    with pytest.raises(RunError, match=r"memlab.load\(folder, trainer=Predicting\)"):
        memlab.run(without_its_class.settings)
    with pytest.raises(RunError, match="trainer must be Predicting, which this run used"):
        loaded.arms[1].results(trainer=silent)
    again = loaded.arms[1].results(trainer=Predicting)[0]
    assert again.measure().mean_return == learned[0].mean_return


def test_weight_decay_reaches_the_weights_and_spares_the_units():
    class OnlyDecay(Trainer):
        def optimiser(self, hyper, updates):
            return optax.adamw(hyper.rate_after(updates), weight_decay=1.0)

        def loss(self, *batch):
            return 0.0 * super().loss(*batch)[0], {}

    recipe, inputs, *_ = plan(PPO(env=Aim(), heads=(4,), rollout=2, epochs=1, minibatches=2))
    trainer = OnlyDecay(**vars(recipe.trainer))

    @jax.jit
    def one_update():
        state = trainer.init(inputs.training_key, inputs.params)
        return state, trainer.update(state, inputs.params, Hyperparameters(learning_rate=0.1))[0]

    before, after = (x.weights for x in one_update())
    shrunk = jax.tree.map(lambda x: 0.9**2 * x, before["params"])
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-6), after["params"], shrunk)
    assert after["units"] == {"action_centre": 7.5, "action_radius": 2.5}


def test_the_two_new_settings_reach_the_trainer_without_compiling():
    usual, other = plan(PPO()), plan(PPO(value_weight=2, max_gradient_norm=7))
    assert other.recipe == usual.recipe
    assert other.inputs.hyper == usual.inputs.hyper._replace(value_weight=2, max_gradient_norm=7)
    assert usual.inputs.hyper[6:8] == Hyperparameters()[6:8] == (0.5, 0.5)


SCALE = 1.0


@pytest.mark.slow
def test_a_trainer_that_reads_a_changed_constant_is_another(monkeypatch):
    helper = jax.jit(lambda x: SCALE * x)

    class Scaled(Trainer):
        def advantages(self, rollout, hyper):
            return helper(super().advantages(rollout, hyper))

    settings = SMALL.changed("memory_size", memory="none", trainer=Scaled)
    first = settings.refreshed()
    assert settings.refreshed() == first
    monkeypatch.setitem(globals(), "SCALE", 2.0)
    assert settings.refreshed() != first


def subclass(**methods):
    return type("Mine", (Trainer,), methods)


@pytest.mark.parametrize(
    ("trainer", "told"),
    [
        (
            subclass(optimizer=lambda *_: 0),
            "Mine.optimizer is never called. Did you mean optimiser",
        ),
        (subclass(loss=lambda self, weights: 0), r"Mine.loss must take the arguments \(self, weig"),
        (subclass(optimiser=lambda *_: optax.adam), "Mine.optimiser raised AttributeError"),
        (subclass(loss=lambda *_: 0.0), r"Mine.loss must return 2 values \(loss, metrics\)"),
        (subclass(loss=lambda *_: (jnp.ones(2), {})), r"Mine.loss must give a loss of shape \(\)"),
        (subclass(loss=lambda *_: (0.0, {"a/b": 0.0})), "Mine.loss must give a dictionary of metr"),
        (partial(subclass(), weight=1), "To give it fields, make it a frozen dataclass"),
        (Fading(), "trainer must be a subclass of memlab.ppo.Trainer, as in Name"),
    ],
)
def test_a_broken_trainer_is_one_sentence(trainer, told):
    with pytest.raises(SettingsError, match=told):
        plan(PPO(env=Cue(), heads=(2,), trainer=trainer))


@pytest.mark.parametrize("make", [subclass(), partial(Predicting, weight=0.1)])
def test_a_trainer_that_is_called_is_told_to_be_a_class(make):
    with pytest.raises(SettingsError, match=r"trainer must be a class, as in trainer=(Mine|Pred)"):
        PPO(trainer=make())


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["InContext", "InWeights", "RL2", "Episodic", "Frontier"])
def test_every_experiment_with_ppo_takes_a_trainer(kind):
    recipe = plan(getattr(memlab, kind)(trainer=Predicting)).recipe
    assert type(recipe.trainer) is type(getattr(recipe, "baseline", recipe.trainer)) is Predicting


@pytest.mark.slow
def test_a_convolution_learns_from_pictures_on_the_command_line_and_acts_when_loaded(tmp_path):
    sizes = ["--steps", "8000", "--heads", "16", "--rollout", "8", "--out", str(tmp_path)]
    own = ["--env", "ordinary:Picture", "--trunk", "mine:Convolution(channels=3)"]
    assert main(["run", "ppo", *sizes, *own, "--trainer", "mine:Predicting(weight=0.1)"]) == 0
    trainer = partial(Predicting, weight=0.1)
    result = memlab.load(tmp_path, env=Picture(), trunk=Convolution(3), trainer=trainer)
    assert result.weights["params"]["trunk"]["layers"]["Conv_0"]["kernel"].shape == (3, 3, 1, 3)
    assert memlab.record(result, episodes=50, greedy=True).rewards.mean() > 0.95
    with pytest.raises(RunError, match=r"trunk must be Convolution\(channels=3\)"):
        memlab.load(tmp_path, trunk=Convolution(4))


@pytest.mark.parametrize(
    ("trunk", "told"),
    [
        (nn.Sequential([jnp.sum]), "must give one array, with a row for each"),
        (nn.BatchNorm(use_running_average=False), "must keep only params"),
        (nn.Conv(2, (3, 3, 3)), r"Conv.__call__, on a batch of shape \(7, 4\), raised"),
        (nn.Dense, "trunk must be 0 to 4 values"),
    ],
)
def test_a_broken_trunk_is_one_sentence(trunk, told):
    with pytest.raises(SettingsError, match=told):
        plan(PPO(trunk=trunk))
