"""Checks for notebook 6: learning to learn."""

from functools import partial
from itertools import product
from typing import Any

import jax
import numpy as np

from memlab.agents import Agent
from memlab.checks.comparing import compare, same
from memlab.checks.judging import INDEX, Answer, exercise, require, shown
from memlab.envs import InContextSequence
from memlab.ppo import Hyperparameters, Trainer


@exercise(pointer=INDEX)
def next_pointer(answer: Answer) -> None:
    def right(pointer: Any, last_reward: Any, trial_ended: Any) -> Any:
        return np.where(trial_ended, 0, pointer + (last_reward > 0))

    cases = [
        ([2, 2], [1.0, -1.0], [0.0, 1.0]),
        ([0], [0.0], [0.0]),
        ([23, 5], [1.0, 1.0], [1.0, 0.0]),
        ([0, 7, 0, 22, 3, 0, 0], [1.0, -1, 0, 1, 1, -1, 1], [0.0, 1, 0, 0, 1, 1, 1]),
    ]
    mistakes: dict[str, Answer] = {
        "moves on an episode's first step. There the pointer should stay at 0.": (
            lambda pointer, reward, ended: np.where(ended, 0, pointer + 1)
        ),
        "misses the trials that end with a reward of +1, on the last symbol.": (
            lambda pointer, reward, ended: np.where(reward > 0, pointer + 1, 0)
        ),
    }
    compare(answer, right, cases, mistakes)


@exercise()
def ideal_policy(answer: Answer) -> None:
    # Each symbol was untried, wrong or right. One at most is right, and they cannot all be wrong.
    histories = [np.array(x) for symbols in (3, 2, 5) for x in product("-wr", repeat=symbols)]
    compiled = jax.jit(answer)
    for history in histories:
        known, failed = history == "r", history == "w"
        if known.sum() > 1 or failed.all():
            continue
        policy = np.asarray(compiled(known, failed), float)
        got = f"With was_right = {shown(known)} and was_wrong = {shown(failed)}"
        got += f" it gave {shown(policy)}."
        valid = policy.shape == known.shape and (policy >= 0).all() and same(policy.sum(), 1)
        require(valid, f"{got}\nExpected a probability for each symbol, and a sum of 1.")
        require(same(policy[failed].sum(), 0), f"{got}\nExpected 0 for a symbol that is ruled out.")
        require(
            not known.any() or same(policy, known),
            f"{got}\nExpected 1 for a symbol that is known to be right. Why explore?",
        )


@exercise()
def MyMemory(answer: Any) -> None:
    memory, seen = answer(), _observations(steps=24, envs=1000)
    for envs in (2, 1000):
        start = memory.initial_state(envs)
        require(
            all(np.shape(x)[:1] == (envs,) for x in jax.tree.leaves(start)),
            f"Every array in initial_state({envs}) must have a first axis of {envs}: a row for "
            "each environment.",
        )
    init = partial(memory.init_with_output, method="step")
    (after, features), weights = jax.jit(init)(jax.random.key(0), start, seen[0])
    before, after = (
        str(jax.tree.map(lambda x: (x.shape, x.dtype.name), x)) for x in (start, after)
    )
    require(
        before == after,
        f"The state must keep its shape and type. It went from {before} to {after}.",
    )
    require(
        np.shape(features)[:-1] == (envs,),
        f"With {envs} environments the features should be [{envs}, m], not {np.shape(features)}.",
    )
    # Away from their first values, so that a layer that starts at zero hides nothing.
    random = np.random.default_rng(0)
    weights = jax.tree.map(
        lambda x: np.float32(x + 0.1 * random.normal(size=x.shape)), jax.device_get(weights)
    )
    never = np.zeros(seen.shape[:2], bool)

    @jax.jit
    def step(state: Any, inputs: Any) -> Any:
        return memory.apply(weights, memory.clear(state, never[0]), inputs, method="step")

    features = _require_remembering(step, start, seen)
    unroll = jax.jit(partial(memory.apply, weights, method="unroll"))
    require(
        np.allclose(unroll(start, seen[:6], never[:6]), features[:6], rtol=1e-3, atol=1e-3),
        "Training uses unroll, and it does not give the features that step gives.",
    )
    env = InContextSequence(advisers=0)
    train = partial(Trainer(env, Agent(memory, 3)).train, hyper=Hyperparameters(), updates=1)
    jax.eval_shape(train, jax.random.key(0), env.default_params)


def _observations(steps: int, envs: int) -> Any:
    """What players see who are right four times in five. A memory may rely on what these mean."""
    random = np.random.default_rng(0)
    sequences, position = random.integers(3, size=(envs, steps)), np.zeros(envs, int)
    seen = np.zeros((steps, envs, 6), np.float32)
    for now in seen[1:]:
        wrong = random.random(envs) < 0.2
        action = (sequences[range(envs), position] + wrong * random.integers(1, 3, envs)) % 3
        now[:, :5] = np.column_stack([np.eye(3)[action], wrong, 1 - 2 * wrong])
        position = np.where(wrong, 0, position + 1)
    return seen


def _require_remembering(step: Answer, start: Any, seen: Any) -> Any:
    """Change each observation in turn, and look for it three steps later. Return the features."""

    def play(state: Any, observations: Any) -> tuple[list[Any], Any]:
        states, features = [state], []
        for inputs in observations:
            state, now = step(states[-1], inputs)
            states.append(state)
            features.append(now)
        return states, np.array(features, float)

    states, features = play(start, seen)
    require(np.isfinite(features).all(), "Some features are NaN or infinite.")
    others, even = np.roll(seen, 1, axis=1), np.arange(seen.shape[1]) % 2 == 0
    # Each feature has its own scale. Less than this share of it is too faint to learn from.
    faint = 0.003 * np.ptp(features, axis=(0, 1)) + 1e-7
    mixed = play(start, np.where(even[:, None], others, seen)[:6])[1]
    require(
        np.allclose(mixed[:, ~even], features[:6, ~even], atol=1e-6),
        "One environment's input changed another's features. Nothing may be mixed along axis 0.",
    )
    for t in range(1, len(seen) - 3):
        later = play(states[t], [others[t], *seen[t + 1 : t + 4]])[1][-1]
        kept = (np.abs(later - features[t + 3]) > faint).any(axis=1)
        ended = seen[t + 1, :, 3] > 0
        for when, these in (
            ("", kept),
            (f" whenever step {t + 1} showed the end of a trial", kept[ended]),
            (f" whenever step {t + 1} showed a right guess", kept[~ended]),
        ):
            require(
                these.any(),
                f"Changing the input at step {t} left the features at step {t + 3} all but the "
                f"same{when}. The new state and the features must not ignore the old state, or "
                "erase it.",
            )
    return features
