"""What a student overrides is what runs."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from memlab import SettingsError, studies
from memlab.accumulation.in_context import InContextLineage
from memlab.agents import GRU, Agent, Memory, NoMemory, Slots
from memlab.envs import InContextSequence
from memlab.experiments.in_context.record import lineage_of
from memlab.ppo import Hyperparameters, Trainer

KEY = jax.random.key(0)


class Flips:
    def step(self, state, inputs):
        state, features = super().step(state, inputs)
        return state, 1 - 5 * features


class FlippedGRU(GRU):
    def step(self, state, inputs):
        state, features = super().step(state, inputs)
        return state, 1 - 5 * features


class FlippedSlots(Flips, Slots):
    pass


class FlippedNothing(Flips, NoMemory):
    pass


class StartsAtOne(GRU):
    def initial_state(self, envs):
        return jnp.ones((envs, self.size))


class KeepsHalf(GRU):
    def clear(self, state, first):
        return jnp.where(first[:, None], state / 2, state)


class RightUnroll(FlippedGRU):
    def unroll(self, state, inputs, first):
        return 1 - 5 * GRU.unroll(self, state, inputs, first)


class NeverClears(GRU):
    def unroll(self, state, inputs, first):
        return super().unroll(state, inputs, jnp.zeros_like(first))


class StartsAfresh(GRU):
    __module__ = "memlab.agents.starts_afresh"  # as if a student had added it to the library

    def unroll(self, state, inputs, first):
        return super().unroll(0 * state, inputs, first)


class WrongOnceTrained(NoMemory):
    """Its one weight starts at zero, where the two forms agree."""

    def setup(self):
        self.gain = self.param("gain", lambda key: jnp.zeros(15))

    def step(self, state, inputs):
        return state, inputs + self.gain

    def unroll(self, state, inputs, first):
        return inputs - self.gain


class FadingSlots(Slots):
    """It overrides a helper that the fast `unroll` does without."""

    def _add(self, slots, pointer, note):
        return super()._add(slots / 2, pointer, note)


class Blind(Agent):
    def __call__(self, state, observation, first):
        return super().__call__(state, 0 * observation, first)


def first_update(agent):
    """With one pass over one minibatch, every ratio is a first ratio."""
    env = InContextSequence(length=4, trials=2)
    trainer = Trainer(env, agent, envs=4, rollout=12, epochs=1, minibatches=1)

    @jax.jit
    def update(key):
        state = trainer.init(key, env.default_params)
        # An untrained policy is nearly uniform, and would give ratios near 1 whatever its memory.
        state.weights["params"]["policy_output"]["kernel"] *= 100
        return trainer.update(state, env.default_params, Hyperparameters())[1]

    with jax.default_matmul_precision("highest"):
        assert "callback" not in update.lower(KEY).as_text()  # JAX would never cache it
        return update(KEY)


@pytest.mark.parametrize(
    "memory",
    [FlippedGRU(4), FlippedSlots(4, 4, 3), RightUnroll(4)],
    ids=lambda x: type(x).__name__,
)
def test_training_replays_an_overridden_step(memory):
    assert first_update(Agent(memory, 3, heads=(8,)))["approximate_kl"] < 1e-8


@pytest.mark.parametrize(
    "memory", [FlippedNothing(), StartsAtOne(4), KeepsHalf(4)], ids=lambda x: type(x).__name__
)
def test_unroll_follows_every_other_override(memory):
    inputs, first = jax.random.normal(KEY, (3, 1, 2)), jnp.array([[False], [True], [False]])
    start = memory.initial_state(1)
    apply = partial(memory.apply, memory.init(KEY, start, inputs[0], method="step"))
    own, plain = (apply(start, inputs, first, method=x) for x in ("unroll", Memory.unroll))
    np.testing.assert_allclose(own, plain, atol=1e-5)


def test_a_subclass_that_changes_nothing_keeps_the_fast_unroll():
    class Small(GRU):
        size: int = 2

    assert Small.unroll is GRU.unroll


@pytest.mark.parametrize(
    ("agent", "told"),
    [
        (Agent(NeverClears(4), 3), "NeverClears.unroll must give the features that its step gives"),
        (Agent(StartsAfresh(4), 3), "StartsAfresh.unroll must"),
        (Agent(WrongOnceTrained(), 3), "WrongOnceTrained.unroll must"),
        (Agent(FadingSlots(4, 24, 3), 3), "FadingSlots.unroll must"),
        (Blind(NoMemory(), 3), "Blind.replay must give what its __call__ gives"),
    ],
    ids=["no clear", "no state", "zero weight", "helper", "replay"],
)
def test_a_replay_that_disagrees_with_acting_is_refused_before_training(agent, told):
    with pytest.raises(SettingsError, match=told):  # under jit too, where a student may make it
        jax.jit(lambda: Trainer(InContextSequence(), agent, rollout=8) and ())()


class Constant(InContextSequence):
    """One symbol throughout, drawn whatever the parameters say."""

    def reset_env(self, key, params):
        symbol = jax.random.randint(key, (), 0, self.symbols)
        return super().reset_env(key, params.replace(sequence=jnp.full(self.length, symbol)))


class AllTwos(InContextSequence):
    @property
    def default_params(self):
        return super().default_params.replace(sequence=jnp.full(self.length, 2))


@pytest.mark.parametrize("env", [Constant(), AllTwos()], ids=lambda x: type(x).__name__)
def test_every_generation_lives_on_the_sequence_that_a_subclass_draws(env):
    stored = studies.agent("slots")
    lineage = InContextLineage(env, lineage_of(stored).agent, 3)
    sequence, lives = jax.jit(partial(lineage.generations, count=3))(stored.weights, KEY)
    assert len(set(sequence.tolist())) == 1
    assert lives.right.sum() > 20
    np.testing.assert_array_equal(lives.right, lives.playing & (lives.action == sequence[0]))
