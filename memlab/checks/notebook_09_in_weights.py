"""Checks for notebook 9: generations in weights."""

from typing import Any

import jax
import numpy as np

from memlab.checks.comparing import compare, noise
from memlab.checks.judging import Answer, exercise
from memlab.checks.notebook_08_in_context import best_last, elder_mistakes, random_tables, teaching


def _chances(table: Any, sequence: Any) -> Any:
    return table[np.arange(len(sequence)), sequence]


def _score(table: Any, sequence: Any) -> Any:
    return np.cumprod(_chances(table, sequence)).sum()


@exercise()
def exact_score(answer: Answer) -> None:
    cases = [
        ([[0.2, 0.8], [0.5, 0.5]], [1, 0]),
        ([[0.1, 0.2, 0.7], [0.9, 0.1, 0.0], [0.3, 0.6, 0.1], [1.0, 0.0, 0.0]], [2, 0, 1, 1]),
        ([[0.05, 0.3, 0.4, 0.25]], [3]),
        (random_tables(4, 3), [1, 1, 2, 0]),
    ]
    mistakes: dict[str, Answer] = {
        "counts a symbol even after a mistake.": lambda *x: _chances(*x).sum(),
        "gives only the chance of a perfect trial.": lambda *x: _chances(*x).prod(),
    }
    compare(answer, _score, cases, mistakes)


@exercise()
def reset_layers(answer: Answer) -> None:
    def right(old: Any, fresh: Any, names: Any) -> Any:
        return old | {name: fresh[name] for name in names}

    def network(seed: int, layers: Any, parts: Any = ("kernel",)) -> Any:
        numbers = iter(np.array(noise(8, 1, seed=seed)))
        return {x: {part: jax.device_put(next(numbers)) for part in parts} for x in layers}

    mistakes: dict[str, Answer] = {
        "keeps the named layers, and resets the others.": lambda a, b, names: right(b, a, names),
        "zeroes a reset layer. It should take the fresh weights.": (
            lambda old, fresh, names: right(old, jax.tree.map(np.zeros_like, fresh), names)
        ),
    }
    layers, alike = ("gru", "head", "out"), ("out", "head_2", "gru", "head")
    small = network(0, layers), network(1, layers)
    # Here one name is part of another, and the two dictionaries are in different orders.
    large = network(2, alike, ("kernel", "bias")), network(3, alike[::-1], ("kernel", "bias"))
    cases: list[Any] = [(*small, names) for names in (("out",), ("head", "out"), ("gru",), ())]
    cases += [(*large, names) for names in (("head",), ("head_2", "out"), alike)]
    compare(answer, right, cases, mistakes, jit=False)


@exercise()
def train_generations(answer: Answer) -> None:
    def train(elders: Any, key: Any) -> Any:
        """a member's table is half random, and half a mean of the elders' that favours the last"""
        own = jax.nn.softmax(4 * jax.random.uniform(key, elders.shape[1:]))
        return (own + teaching(elders)) / 2

    def right(
        train: Answer, sequence: Any, first_elders: Any, keys: Any, choose: Any = best_last
    ) -> Any:
        elders, scores = first_elders, []
        for row in keys:
            tables = np.array([train(elders, key) for key in row])
            scores.append([_score(table, sequence) for table in tables])
            elders = choose(tables, scores[-1]) if choose else elders
        return np.array(scores)

    def case(generations: int, members: int, sequence: list[int]) -> Any:
        keys = jax.random.split(jax.random.key(3), (generations, members))
        return train, sequence, random_tables(members, len(sequence), 2), keys

    mistakes: dict[str, Any] = {
        **elder_mistakes(right),
        "gives all the members one key, so they are clones.": lambda train, x, elders, keys: right(
            train, x, elders, [[row[0]] * len(row) for row in keys]
        ),
        "sorts the scores. They should be in the order of the keys.": lambda *x: np.sort(right(*x)),
    }
    compare(answer, right, [case(2, 3, [0, 1]), case(5, 4, [1, 1, 0])], mistakes, jit=False)
