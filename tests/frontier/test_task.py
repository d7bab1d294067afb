import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlab import Frontier
from memlab.envs.batch import reset_all, step_all
from memlab.evaluation import evaluate
from memlab.frontier.agent import HEURISTICS, highest_first
from memlab.frontier.task import NOWHERE, Coverage, Features, Programs, generate
from memlab.registry import plan

KEY = jax.random.key(0)
# 0 forks to the dead end 4, or to a loop of two laps (head 1, body 2) whose exit is 3.
LOOP = Programs(
    np.array([[[1, 4], [2, 3], [1, -1], [-1, -1], [-1, -1]]]), np.array([[0, 2, 0, 0, 0]])
)
ENDLESS = Programs(np.array([[[0, 0]]]), np.array([[0]]))


def walk(program, actions, env=Coverage(20, 3)):  # noqa: B008
    params, step = env.params_for(jax.tree.map(jnp.array, program)), jax.jit(env.step_env)
    state, steps = env.reset(KEY, params)[1], []
    for action in actions:
        observation, state, reward, over, _ = step(KEY, state, action, params)
        steps.append((float(reward), bool(over)))
    return Features(*observation.T), state, steps


def test_a_counted_loop_runs_its_laps_and_only_new_blocks_pay():
    _, state, steps = walk(LOOP, [0] * 7 + [1])
    assert [reward for reward, _ in steps] == [1, 1, 1, 0, 0, 0, 1, 1]
    assert [over for _, over in steps] == [False] * 7 + [True]
    assert state.visits.tolist() == [1, 3, 2, 1, 1]


def test_features_of_a_worked_frontier():
    features, *_ = walk(LOOP, [0, 0, 0, 0])
    counts = [features.visits, features.depth, features.laps, features.stale, features.waited]
    expected = [[1, 0, 0], [4, 1, 0], [2, 0, 0], [1, 0, 0], [0, 3, 0]]
    np.testing.assert_allclose(np.expm1(counts), expected, atol=1e-5)
    flags = [features.pending, features.new, features.exits, features.budget_left]
    np.testing.assert_allclose(flags, [[1, 1, 0], [0, 1, 0], [1, 0, 0], [0.8, 0.8, 0]])


def test_choosing_padding_only_wastes_a_step():
    _, state, steps = walk(LOOP, [2])
    assert steps == [(0, False)]
    assert (state.paths.block.tolist(), state.visits.sum()) == ([0, NOWHERE, NOWHERE], 0)


def test_a_full_frontier_drops_forks_and_the_budget_ends_the_episode():
    _, state, steps = walk(ENDLESS, [0] * 20)
    assert state.dropped == 18
    assert [over for _, over in steps] == [False] * 19 + [True]


@given(st.integers(0, 10**6), st.integers(4, 100), st.floats(0, 1), st.floats(0, 1))
def test_a_program_has_its_size_and_every_block_can_be_covered(seed, blocks, loops, counted):
    [successors], [laps] = generate(seed, 1, blocks, loops, counted)
    assert successors.shape == (blocks, 2)
    seen, waiting = set(), [(0, 0)]
    while waiting:
        block, done = now = waiting.pop()
        if block != NOWHERE and now not in seen:
            seen.add(now)
            body, leave = successors[block]
            only = [(body, done + 1)] if done < laps[block] else [(leave, 0)]
            waiting += only if laps[block] else [(body, done), (leave, done)]
    assert {block for block, _ in seen} == set(range(blocks))


def test_programs_have_loops_shared_blocks_and_dead_ends():
    def share_with_loops(programs):  # only a loop's body leads back to a lower number
        back = (programs.successors >= 0) & (programs.successors < np.arange(40)[:, None])
        return back.any(axis=(1, 2)).mean()

    programs = generate(0, 50, 40)
    assert share_with_loops(programs) > 0.9 > 0 == share_with_loops(generate(0, 50, 40, loops=0))
    assert programs.laps.any()
    assert not generate(0, 50, 40, counted=0).laps.any()
    for successors in programs.successors:
        assert np.bincount(successors[successors >= 0]).max() > 1
        assert (successors == NOWHERE).all(axis=1).any()


def test_no_evaluation_program_is_trained_on():
    inputs = plan(Frontier()).inputs
    trained, unseen = inputs.params.programs.successors, inputs.extra["unseen"].successors
    assert not {x.tobytes() for x in trained} & {x.tobytes() for x in unseen}
    assert inputs.extra["larger"].laps.shape == (512, 80)


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("breadth_first", {1}),
        ("depth_first", {2}),
        ("least_visited", {0, 2}),
        ("random", {0, 1, 2}),
    ],
)
def test_a_heuristic_chooses_its_path_and_never_padding(name, chosen):
    paths = Features(*np.zeros((9, 4)))._replace(
        pending=[1, 1, 1, 0], depth=[2, 1, 3, 0], visits=[1, 2, 1, 0]
    )
    observations = np.tile(np.transpose(paths).ravel(), (50, 1))
    assert set(highest_first(HEURISTICS[name]).act((), observations, KEY)[1].tolist()) == chosen


def test_breadth_first_covers_a_small_program_whole():
    env = Coverage(20, 3)
    policy = highest_first(HEURISTICS["breadth_first"])
    assert evaluate(env, env.params_for(LOOP), policy, KEY, 4).min_return == 5


def test_even_breadth_first_seldom_fills_the_frontier():
    env = Coverage()
    params, policy = (
        env.params_for(generate(0, 200, 40)),
        highest_first(HEURISTICS["breadth_first"]),
    )

    def step(now, keys):
        outcome = step_all(env, params, keys[1:], now[1], policy.act((), now[0], keys[0])[1])
        return (outcome.observation, outcome.env_state), None

    keys = jax.random.split(KEY, (env.budget, 201))
    _, state = jax.lax.scan(step, reset_all(env, params, keys[0, 1:]), keys[1:])[0]
    assert (state.dropped > 0).mean() < 0.02
