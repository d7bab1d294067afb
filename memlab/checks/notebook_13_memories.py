"""Checks for notebook 13: memories compared."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.special import softmax

from memlab.checks.comparing import compare, flags, noise, require_slopes, same
from memlab.checks.judging import FLAG, NUMBER, Answer, exercise


@exercise()
def bayes_filter(answer: Answer) -> None:
    def scaled(weight: Any) -> Any:
        return weight / weight.sum()

    def right(belief: Any, transition: Any, likelihood: Any) -> Any:
        return scaled(belief @ transition * likelihood)

    def case(states: int, rarity: float) -> Any:
        rows = softmax(noise(states + 2, states), axis=1)
        return rows[0].tolist(), rows[2:].tolist(), (rarity * rows[1]).tolist()

    mistakes: dict[str, Answer] = {
        "leaves the weights unscaled. A belief should add up to 1.": lambda b, t, seen: (
            b @ t * seen
        ),
        "observes before the state moves. The move should come first.": lambda b, t, seen: (
            scaled(b * seen) @ t
        ),
        "transposes transition. A row should be the old state.": (
            lambda b, t, seen: right(b, t.T, seen)
        ),
        "ignores the transition.": lambda b, _, seen: scaled(b * seen),
    }
    small = [0.5, 0.5], [[0.9, 0.1], [0.3, 0.7]], [0.2, 0.8]
    certain = [0.0, 1.0, 0.0], [[1, 0, 0], [0.6, 0.1, 0.3], [0, 0.5, 0.5]], [0.0, 0.9, 0.2]
    compare(answer, right, [small, certain, case(3, 1.3), case(5, 1e-3)], mistakes)


@exercise(a=NUMBER, b=NUMBER, reset=FLAG)
def join_stretches(answer: Answer) -> None:
    def right(earlier: Any, later: Any) -> Any:
        (a1, b1, reset1), (a2, b2, reset2) = earlier, later
        return a1 * a2, a2 * b1 * ~reset2 + b2, reset1 | reset2

    def act_alike(one: Any, other: Any) -> bool:
        """Where there is a reset, `a` means nothing; and an `a` of 0 is a reset."""
        if not (isinstance(one, tuple | list) and len(one) == 3):
            return False
        if any(np.shape(x) != np.shape(other[0]) for x in one):
            return False
        return same(*((np.where(reset, 0, a), b) for a, b, reset in (one, other)))

    def but(part: int, value: Answer) -> Answer:
        return lambda e, x: (*right(e, x)[:part], value(e, x), *right(e, x)[part + 1 :])

    def stretch(seed: int, reset: Any) -> Any:
        return *np.array(noise(2, *np.shape(reset), seed=seed)), np.array(reset)

    mistakes: dict[str, Answer] = {
        "lets the later stretch act first.": lambda earlier, later: right(later, earlier),
        "keeps the earlier b after a reset in the later stretch.": but(
            1, lambda e, x: x[0] * e[1] + x[1]
        ),
        "loses a reset in the earlier stretch.": but(2, lambda _, later: later[2]),
        "wipes out the earlier b at its own stretch's reset. It should survive.": but(
            1, lambda e, x: x[0] * e[1] * ~(e[2] | x[2]) + x[1]
        ),
    }
    cases: list[Any] = [
        (stretch(0, [one]), stretch(1, [other])) for one, other in product((False, True), repeat=2)
    ]
    cases += [(stretch(2, flags("010", "110")), stretch(3, flags("100", "011")))]
    compare(answer, right, cases, mistakes, alike=act_alike)

    def state_after(join: Answer, a: Any, b: Any) -> Any:
        no_reset = np.zeros(a.shape[1], bool)
        a, b, _ = join((a[0], b[0], no_reset), (a[1], b[1], no_reset))
        return a + b

    case = noise(2, 3), noise(2, 3, seed=1)
    require_slopes(partial(state_after, answer), partial(state_after, right), case, 0, 1)


@exercise(mask=FLAG)
def may_read(answer: Answer) -> None:
    def right(first: Any, span: Any, causal: bool = True) -> Any:
        def allowed(t: int, s: int) -> bool:
            between = first[min(s, t) + 1 : max(s, t) + 1]
            return (s <= t or not causal) and t - s < span and not between.any()

        return np.array([[allowed(t, s) for s in range(len(first))] for t in range(len(first))])

    mistakes: dict[str, Answer] = {
        "lets a step read the episode before its own.": lambda f, span: right(f & False, span),
        "lets a step read the future.": partial(right, causal=False),
        "reads one step too far back. The span should count the step itself.": (
            lambda first, span: right(first, span + 1)
        ),
        "ignores the span.": lambda first, _: right(first, len(first)),
        "is transposed. A row should be the step that reads.": lambda *x: right(*x).T,
        "puts a first step in the old episode. It should open the new one.": (
            lambda f, span: right(np.roll(f, 1), span)
        ),
        "hides a step from itself.": lambda f, span: right(f, span) & ~np.eye(len(f), dtype=bool),
    }
    cases = [
        (flags("001"), 2),
        (flags("1000"), 2),
        (flags("0110000"), 1),
        (flags("0100001"), 3),
        (flags("0000101"), 20),
    ]
    compare(answer, right, cases, mistakes)


@exercise()
def probe_accuracy(answer: Answer) -> None:
    def accuracy(memories: Any, bits: Any, learn: slice, test: slice, ones: int = 1) -> Any:
        inputs = np.hstack([memories, np.ones((len(bits), ones))])
        weights = np.linalg.pinv(inputs[learn]) @ bits[learn]
        return np.mean(inputs[test] @ weights * bits[test] > 0)

    def right(memories: Any, bits: Any, learn_from: int, ones: int = 1) -> Any:
        return accuracy(memories, bits, slice(learn_from), slice(learn_from, None), ones)

    def case(episodes: int, size: int, learn_from: int) -> Any:
        memories = np.array(noise(episodes, size))
        bits = np.where(memories[:, 0] + noise(episodes) > 0.4, 1, -1)
        return memories + 1.5, bits, learn_from

    whole = slice(None)
    mistakes: dict[str, Answer] = {
        "learns from every episode, and is tested on them.": (
            lambda m, b, _: accuracy(m, b, whole, whole)
        ),
        "learns from the episodes of the test too.": (
            lambda m, b, n: accuracy(m, b, whole, slice(n, None))
        ),
        "is tested on episodes that it has learned from.": (
            lambda m, b, n: accuracy(m, b, slice(n), whole)
        ),
        "leaves out the column of ones.": partial(right, ones=0),
    }
    cases = [case(9, 1, 5), case(23, 3, 9), case(60, 7, 41), case(150, 20, 33), case(301, 2, 100)]
    compare(answer, right, cases, mistakes, jit=False)
