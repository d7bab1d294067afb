"""The window, the state-space layer, the transformer and recall, against worked cases."""

from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import memlab
from memlab import PPO, RL2, InContext, InWeights, SettingsError, envs, registry, studies
from memlab.agents import Recall, StateSpace, Transformer, Window
from memlab.agents.ssm import resettable_scan
from memlab.agents.transformer import ages, episode_mask
from memlab.envs.observation import Observation
from memlab.ppo.rollout import collect
from memlab.registry import plan
from memlab.runs.formats import from_record, to_record

KEY = jax.random.key(0)
STANDARD = ("window", "lstm", "ssm", "transformer", "recall")
close = partial(np.testing.assert_allclose, atol=1e-4)


def features(memory, inputs, first=None, weights=None):
    """For one environment."""
    first = np.zeros(len(inputs), bool) if first is None else np.array(first, bool)
    given = memory.initial_state(1), jnp.asarray(inputs, float)[:, None], first[:, None]
    weights = weights or jax.jit(partial(memory.init, method="unroll"))(KEY, *given)
    return jax.jit(partial(memory.apply, method="unroll"))(weights, *given)[:, 0]


def test_a_window_holds_the_last_inputs_of_its_episode_and_marks_the_real_ones():
    seen = features(Window(2, width=1), [[5], [0], [7], [8]], first=[0, 0, 0, 1])
    close(seen, [[0, 0, 5, 1], [5, 1, 0, 1], [0, 1, 7, 1], [0, 0, 8, 1]])


def test_the_scan_starts_from_the_stored_state_and_resets_inside():
    drive, first = jnp.array([[1.0], [2], [4], [8], [16]]), jnp.array([0, 0, 1, 0, 0], bool)
    close(resettable_scan(0.5, drive, 10.0, first)[:, 0], [6, 5, 4, 10, 21])


def test_a_mode_fades_and_turns_at_its_rate():
    memory, one = StateSpace(2), jnp.ones((1, 1))
    state = memory.initial_state(1)
    weights = jax.tree.map(jnp.zeros_like, memory.init(KEY, state, one, method="step"))
    weights["params"] |= {"turning": jnp.array([2.0]), "log_interval": jnp.log(jnp.array([0.1]))}
    weights["params"]["write"]["bias"] = jnp.array([1.0, 0.0])
    for _ in range(3):
        state, _ = memory.apply(weights, state, one, method="step")
    decay = np.exp((-1 + 2j) * 0.1)
    exact = (1 - abs(decay) ** 2) ** 0.5 * (1 + decay + decay**2)
    close(state[0], [exact.real, exact.imag])


def test_the_mask_hides_the_future_other_episodes_and_what_is_beyond_the_span():
    age = ages(jnp.array([1]), jnp.array([[0], [0], [0], [1]], bool))
    assert age[:, 0].tolist() == [2, 3, 4, 1]
    rows = ["".join(map(str, row)) for row in np.array(episode_mask(age, 7, span=3)[0], int)]
    assert rows == ["0011000", "0011100", "0001110", "0000001"]


def test_attention_equals_flax_with_one_empty_entry_added():
    memory = Transformer(8, span=3)
    weights = memory.init(KEY, memory.initial_state(1), jnp.ones((1, 2)), method="step")
    q, k, v = jax.random.normal(KEY, (3, 1, 3, 8))
    read = memory.apply(weights, q[:, -1:], k, v, jnp.array([[3]]), method="attend")
    k, v = (jnp.pad(x[0], ((0, 1), (0, 0))).reshape(4, 4, 2) for x in (k, v))
    bias = jnp.pad(weights["params"]["by_distance"][:, ::-1], ((0, 0), (0, 1)))[:, None]
    close(read.ravel(), nn.dot_product_attention(q[0, -1].reshape(1, 4, 2), k, v, bias).ravel())


def test_a_transformer_reads_exactly_its_span():
    inputs = np.zeros((6, 2))
    changed = np.vstack([[1, -1], inputs[1:]])
    one, other = (features(Transformer(8, span=4), x) for x in (inputs, changed))
    assert (np.abs(one - other).max(axis=1) > 1e-6).tolist() == [True] * 4 + [False] * 2


def test_recall_finds_the_advice_that_it_heard_at_the_same_place_in_an_earlier_trial():
    def seen(action, ended, reward, advice=0):
        parts = np.eye(2)[action] * abs(reward), ended, reward, [advice]
        return Observation(*(jnp.asarray(x, float) for x in parts)).to_vector()

    def reads(advice):
        trial = [seen(0, 0, 0), seen(1, 0, 1, advice), seen(0, 0, 1)]
        again = [seen(1, 1, -1), seen(1, 0, 1), seen(0, 0, 1)]
        return features(Recall(32, span=6, actions=2), [*trial, *again])[:, :8]

    differs = np.abs(reads(1) - reads(0)).max(axis=1) > 1e-3
    assert differs.tolist() == [False, True, False, False, True, False]


@pytest.mark.parametrize("name", STANDARD)
def test_the_first_ratios_are_one_in_a_rollout_that_starts_in_mid_episode(name):
    sizes = {"memory_size": 4, "span": 4, "envs": 4, "rollout": 7}
    recipe, inputs, *_ = plan(PPO(env="MemoryChain-2-bits", memory=name, **sizes))
    trainer = recipe.trainer

    @jax.jit
    def replayed_and_acted():
        state = trainer.init(KEY, inputs.params)
        opinions = jax.tree.map(lambda x: x + 0.1 * jax.random.normal(KEY, x.shape), state.weights)

        def rollout(players, key):
            after, steps = collect(
                trainer.env, inputs.params, trainer.agent, opinions, players, key, 7
            )
            given = players.memory, steps.observation, steps.first
            policy, value = trainer.agent.apply(opinions, *given, method="replay")
            return after, ((policy.log_prob(steps.action), value), (steps.log_prob, steps.value))

        return jax.lax.scan(rollout, state.players, jax.random.split(KEY, 3))[1]

    replayed, acted = replayed_and_acted()
    assert np.ptp(acted[0]) > 0.01
    close(replayed, acted, atol=1e-3)


@pytest.mark.parametrize("kind", [PPO, InContext, RL2, InWeights])
@pytest.mark.parametrize("name", STANDARD)
def test_every_experiment_takes_every_memory_and_so_does_its_record(kind, name):
    settings = kind(memory=name)
    assert name in kind.memories("quick")
    assert from_record(to_record(settings)) == settings
    recipe, inputs, *_ = plan(settings)
    assert registry.MEMORIES[name].endswith(type(recipe.trainer.agent.memory).__name__)
    assert jax.tree.leaves(jax.eval_shape(recipe.start, inputs))


def test_the_span_is_a_whole_episode_unless_it_is_set():
    def span(settings):
        return plan(settings).recipe.trainer.agent.memory.span

    assert span(InContext(memory="recall", length=10, trials=3)) == 30
    assert span(InContext(memory="transformer", span=7)) == 7
    assert span(RL2(memory="recall", length=256, trials=8)) == 1024
    with pytest.raises(SettingsError, match="span must be a whole number from 1 to 1024"):
        PPO(memory="transformer", span=0)


def test_cartpole_without_velocities_shows_only_the_place_and_the_angle():
    env, params = envs.make("CartPole-no-velocities")
    seen, state, *_ = env.step(KEY, env.reset(KEY, params)[1], 1, params)
    close(seen, [state.x, state.theta])
    assert env.observation_space(params).contains(seen)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lstm", "ssm", "transformer"])
def test_the_memory_chain_is_solved_on_the_defaults(name):
    assert memlab.run(PPO(env="MemoryChain-bsuite", memory=name)).mean_return > 0.95


@pytest.mark.slow
def test_recall_accumulates_as_stored():
    settings = InContext(memory="recall")
    scores = memlab.run(settings).score_by_generation
    assert scores[-1] > 20
    np.testing.assert_allclose(scores, studies.load("memories")[settings].scores.mean(0), rtol=0.1)
