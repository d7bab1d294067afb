"""Checks for notebook 1: JAX and Flax. Options on a right answer turn it into common wrong ones."""

from functools import partial
from itertools import combinations
from typing import Any

import jax
import numpy as np

from memlab.checks.comparing import DRAWS, as_often, compare, draws, noise
from memlab.checks.judging import NUMBER, Answer, exercise, likely, require, shown


@exercise(first=NUMBER, second=NUMBER)
def two_rolls(answer: Answer) -> None:
    for count in (1, 4, 600):
        dice = jax.eval_shape(lambda key, n=count: tuple(answer(key, n)), jax.random.key(0))
        shapes = [np.shape(rolls) for rolls in dice]
        require(shapes == [(count,)] * 2, f"With count = {count} the shapes were {shapes}.")
    # A few rolls from each of many keys, so that every roll can be set against every other.
    count = 5
    one, other = draws(lambda key: tuple(answer(key, count)))
    for name, rolls in (("first", one), ("second", other)):
        require(
            (rolls != rolls[0]).any(),
            f"Every key gave {shown(rolls[0])} for the {name} die: the key is not used for it.",
        )
        faces = np.unique(rolls).tolist()
        short = likely("stops at 5. randint leaves out its upper end.") * (faces == [1, 2, 3, 4, 5])
        require(faces == [*range(1, 7)], f"Expected the faces 1 to 6, but got {faces[:8]}.{short}")
        shares = np.bincount(rolls.ravel().astype(int))[1:] / rolls.size
        require(as_often(shares, 1 / 6), f"The {name} die is not fair: {shown(shares)}.")
    require(
        (one != other).any(),
        "The dice agree on every roll, not on 17%." + likely("uses one key twice."),
    )
    rolls = np.hstack([one, other]).astype(int) - 1
    example = f"With count = {count}, one key gave {shown(one[0])} and {shown(other[0])}."
    names = [f"roll {n} of the {die} die" for die in ("first", "second") for n in range(count)]
    for a, b in combinations(range(2 * count), 2):
        pairs = np.bincount(6 * rolls[:, a] + rolls[:, b], minlength=36) / DRAWS
        require(
            as_often(pairs, 1 / 36),
            f"{example}\nOver many keys, {names[a]} and {names[b]} are not fair and independent.",
        )
    # Ten independent rolls can fall in 60 million ways, so they hardly ever repeat.
    outcomes = len(np.unique(rolls @ 6 ** np.arange(2 * count)))
    require(
        outcomes > 0.99 * DRAWS,
        f"{example}\n{DRAWS} keys gave only {outcomes} outcomes: some rolls follow from others.",
    )


@exercise()
def count_weights(answer: Answer) -> None:
    def right(weights: Any, size: Answer = np.size) -> int:
        return sum(map(size, jax.tree.leaves(weights)))

    def array(*shape: int) -> Any:
        return jax.device_put(np.arange(np.prod(shape), dtype=float).reshape(shape))

    layer = {"kernel": array(2, 3), "bias": array(3)}
    trees = [
        layer,
        {"kernel": array(2, 2, 3)},
        {"params": {"one": layer, "more": (layer, {"scale": array()})}},
        {"stack": [array(2, 1, 2, 2, 3), [array(0, 3), array(1)]], "empty": {}},
        array(3, 2),
    ]
    mistakes: dict[str, Answer] = {
        "counts arrays, and not the numbers in them.": partial(right, size=lambda x: 1),
        "counts only the first axis of an array, as len does.": partial(right, size=len),
        "counts only two axes of an array that has more than two axes.": partial(
            right, size=lambda x: np.prod(x.shape[:2])
        ),
        "adds an array's axes. It should multiply them.": partial(
            right, size=lambda x: sum(x.shape)
        ),
    }
    compare(answer, right, [(tree,) for tree in trees], mistakes, jit=False)


@exercise()
def scores_of(answer: Answer) -> None:
    def right(guesses: Any, sequence: Any, axis: int = 1) -> Any:
        return np.cumprod(guesses == sequence, axis).sum(1)

    games = [[3, 0, 0, 2, 1, 4], [3, 0, 0, 2, 1, 0], [3, 1, 0, 2, 0, 4], [0, 0, 0, 2, 1, 4]]
    cases = [
        ([[2, 0, 1], [2, 1, 1], [0, 0, 1]], [2, 0, 1]),
        ([[1, 0]], [1, 2]),
        ([*games, [3, 0, 0, 4, 2, 1]], games[0]),
    ]
    mistakes: dict[str, Answer] = {
        "counts symbols after the first mistake.": lambda g, s: (g == s).sum(1),
        "multiplies down the games. It should multiply along each one.": partial(right, axis=0),
        "gives 0 for a game with no mistake.": lambda g, s: np.argmin(g == s, 1),
    }
    compare(answer, right, cases, mistakes)


@exercise()
def smooth(answer: Answer) -> None:
    def right(values: Any, keep: float, start: Any = None) -> Any:
        level = [values[0] if start is None else start]
        for value in values:
            level.append(keep * level[-1] + (1 - keep) * value)
        return np.array(level[1:])

    mistakes: dict[str, Answer] = {
        "starts at 0. It should start at the first value.": partial(right, start=0),
        "has keep and 1 - keep swapped.": lambda values, keep: right(values, 1 - keep),
        "gives out the old carry, one step late.": lambda v, k: [v[0], *right(v, k)[:-1]],
    }
    cases = [([4.0, 0.0, 8.0], 0.75), ([-2.5, 1.0], 0.3), (noise(11), 0.9)]
    compare(answer, right, cases, mistakes)
