"""The data of two figures that a reader works by hand: `game.js` and `lineage.js` draw it."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import jax
import numpy as np

from memlab import devices, studies
from memlab.accumulation.baselines import ideal_scores
from memlab.accumulation.in_context import InContextLineage
from memlab.experiments.in_context.record import LineageRecord, lineage_of
from memlab.plots.episodes import advice_in
from memlab.plots.style import ordered_colours

_AGENT_LIVES = 128
_MOST_MEMORY_NUMBERS = 500_000  # beyond that, the page does without the memory


@devices.in_32_bits
def deal(oracle_prob: float, seed: int, games: int = 12) -> dict[str, Any]:
    """Games from the real environment, each with what a trained agent scores in it."""
    lineage, weights = _agent()
    env, keys = lineage.env, jax.random.split(jax.random.key(seed), games)
    dealt = jax.device_get(_deal(lineage, weights, np.float32(oracle_prob), keys))
    sequences, knowing, seen, scores = dealt
    advice = advice_in(env, seen)[0].reshape(games, env.trials, env.length, -1)
    names = "sequence", "advice", "accuracy", "agent"
    parts = zip(sequences, advice, knowing + (1 - knowing) / env.symbols, scores, strict=True)
    return {
        "games": [dict(zip(names, game, strict=True)) for game in parts],
        "ideal": ideal_scores(env.symbols, env.length, env.trials),
    }


@cache
def _agent() -> tuple[InContextLineage, Any]:
    stored = studies.agent("slots")
    return replace(lineage_of(stored), members=_AGENT_LIVES), stored.weights


@partial(jax.jit, static_argnums=0)
def _deal(lineage: InContextLineage, weights: Any, oracle_prob: float, keys: jax.Array) -> Any:
    env, params = lineage.env, lineage.env.default_params.replace(oracle_prob=oracle_prob)

    # Advice does not depend on the player, so a flawless episode reveals all of it.
    def step(now: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        seen, state = now
        return env.step_env(key, state, state.sequence[state.position], params)[:2], seen

    def game(key: jax.Array) -> Any:
        keys = jax.random.split(key, 2 + env.trials * env.length)
        _, state = start = env.reset_env(keys[0], params)
        same = params.replace(sequence=state.sequence, fixed_oracles=state.oracle_p)
        scores = lineage.live(weights, same, keys[1])[1].scores.mean(axis=-1)
        return state.sequence, state.oracle_p, jax.lax.scan(step, start, keys[2:])[1], scores

    return jax.lax.map(game, keys)


def steps_of(record: LineageRecord, rank: int = 0) -> dict[str, Any]:
    """Every step of one member of each generation: the best, or the one of that rank."""
    generations = range(len(record.playing))
    chosen = generations, record.best_first[:, rank]
    played, action = record.playing[chosen], record.action[chosen]
    chance = np.take_along_axis(record.probabilities[chosen], action[..., None], -1)[..., 0]
    parts = {"advice": record.advice[chosen], "action": action, "chance": chance.round(2)}
    memory = record.memory[chosen]
    if 0 < memory[played].size <= _MOST_MEMORY_NUMBERS:
        by_slot = memory if memory.ndim == 5 else memory[..., None]
        parts["memory"] = (10 * by_slot.clip(-1, 1).swapaxes(-1, -2)).round().astype(int)
    lives = [
        [
            {name: x[g, trial, steps] for name, x in parts.items()}
            for trial, steps in enumerate(played[g])
        ]
        for g in generations
    ]
    return {
        "worlds": record.worlds,
        "found": record.found_in,
        "got": record.right.any(axis=(1, 2)).astype(int),
        "colours": ordered_colours(len(lives)),
        "slots": memory.ndim == 5,
        "lives": lives,
    }
