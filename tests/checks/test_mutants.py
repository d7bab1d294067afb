"""A check must reject every small change to its solution, unless the result is still right."""

import signal
from contextlib import contextmanager

import pytest
from mutator import mutants
from solved import defined_by, solutions

from memlab.checks.judging import CHECKS, judge

ONE_AXIS = "A vector has only one axis."
LAST_AXIS = "The last axis is axis 1."
SAME_LENGTH = "The two have the same length."
SHAPE_ONLY = "Only the shape is used, and it is the same."
CLAMPED = "There is one column, and JAX takes it for any index."
AS_LIST = "A list of the same numbers will do for an array."
STILL_LOW = "That is still far below any real score."
ONE_KEY = "randint splits its key inside, so the draws are independent, as the solution says."
A_WINDOW = "A window of another width, or with another filling, still remembers for three steps."
SETTLED = "The level has settled long before."
ENOUGH = "It still covers the 28 blocks that the exercise asks for."

_DIE = "jax.random.randint({}, (count,), 1, 7)"
_ONE, _OTHER = _DIE.format("one"), _DIE.format("other")
_TABLE = "[[stayed[p & c].mean() for c in (common, ~common)] for p in (paid, ~paid)]"
_SCORES, _MATCH = (f"jnp.where(pending, {x}, -1000000000.0)" for x in ("scores", "match"))
_LEARNED = "inputs[:learn_from], bits[:learn_from]"
_ERROR = "blur * jax.random.normal(key, scores.shape)"
_PRIORITY = "100 * paths.new + 10 * paths.laps"

# The mutants that pass, and why each is a right answer.
SURVIVORS = {
    "two_rolls": {f"({_ONE}, {_OTHER}) → ({_OTHER}, {_ONE})": "The dice are alike."},
    "expected_reward": {
        "jax.nn.softmax(logits) @ means → means @ jax.nn.softmax(logits)": "The same sum.",
        "jax.nn.softmax(logits) → jax.nn.softmax(logits, axis=0)": ONE_AXIS,
    },
    "reinforce_loss": {"len(actions) → len(returns)": SAME_LENGTH},
    "gae": {
        "reward[0] → value[0]": SHAPE_ONLY,
        "reward[0] → reward[1]": SHAPE_ONLY,
        "reward[0] → reward[-1]": SHAPE_ONLY,
    },
    "entropy_of": {"-1 → 1": LAST_AXIS},
    "critic_loss": {
        "prediction[:, 0] - target → target - prediction[:, 0]": "The difference is squared.",
        "(:, 0) → (:, 1)": CLAMPED,
        "(:, 0) → (:, -1)": CLAMPED,
    },
    "gru_step": {"-1 → 1": LAST_AXIS, "-1 → 1 (2)": LAST_AXIS},
    "next_state": {
        "position == len(sequence) - 1 → position >= len(sequence) - 1": "No position is larger."
    },
    "oracle_guess": {
        "jax.random.randint(guess_key, (), 0, symbols) → "
        "jax.random.randint(knows_key, (), 0, symbols)": ONE_KEY,
        "jax.random.bernoulli(knows_key, p) → jax.random.bernoulli(guess_key, p)": ONE_KEY,
    },
    "MyMemory": {
        "jnp.zeros((envs, 16 * 6)) → jnp.ones((envs, 16 * 6))": A_WINDOW,
        "16 * 6 → 17 * 6": A_WINDOW,
        "16 * 6 → 15 * 6": A_WINDOW,
        "16 * 6 → 16 * 7": A_WINDOW,
        "16 * 6 → 16 * 5": A_WINDOW,
        "-1 → 1": LAST_AXIS,
    },
    "exact_score": {"len(sequence) → len(table)": SAME_LENGTH},
    "reset_layers": {"for name in old → for name in fresh": "Both have the same layers."},
    "ratchet_level": {
        "range(2000) → range(2001)": SETTLED,
        "range(2000) → range(1999)": SETTLED,
        "gain → fidelity": "It settles at the same level from any start.",
    },
    "by_reputation": {
        f"scores + {_ERROR} → scores - {_ERROR}": "A normal error is as likely with either sign."
    },
    "shortest_length": {
        "(here, city) → (city, here)": "A leg is as long both ways.",
        "range(1, len(distance)) → range(0, len(distance))": "Staying in city 0 first is free.",
    },
    "may_read": {
        "episode[:, None] == episode → episode[:, None] <= episode": "No past episode is later."
    },
    "probe_accuracy": {
        "len(memories) → len(bits)": SAME_LENGTH,
        f"np.linalg.lstsq({_LEARNED}, rcond=None) → np.linalg.lstsq({_LEARNED})": "Its default.",
    },
    "nearest_value": {
        "jnp.square(keys - query).sum(axis=1) → jnp.square(keys - query).mean(axis=1)": (
            "Every distance is scaled alike, so the same key is nearest."
        ),
        "keys - query → query - keys": "The difference is squared.",
        "len(keys) → len(values)": SAME_LENGTH,
    },
    "stay_table": {f"np.array({_TABLE}) → {_TABLE}": AS_LIST},
    "next_belief": {"state == 0 → state <= 0": "A state is 0 or 1."},
    "masked_policy": {
        f"jax.nn.softmax({_SCORES}) → jax.nn.softmax({_SCORES}, axis=0)": ONE_AXIS,
        "-1000000000.0 → -900000000.0": STILL_LOW,
    },
    "self_attention": {
        "queries.shape → keys.shape": SHAPE_ONLY,
        f"jax.nn.softmax({_MATCH}, axis=1) → jax.nn.softmax({_MATCH})": LAST_AXIS,
        "-1000000000.0 → -900000000.0": STILL_LOW,
    },
    "my_priority": {
        f"{_PRIORITY} - paths.visits → {_PRIORITY} + paths.visits": ENOUGH,
        f"{_PRIORITY} - paths.visits → {_PRIORITY}": ENOUGH,
        "100 * paths.new → 101 * paths.new": ENOUGH,
        "100 * paths.new → 99 * paths.new": ENOUGH,
        "10 * paths.laps → paths.laps": ENOUGH,
        "10 * paths.laps → 11 * paths.laps": ENOUGH,
        "10 * paths.laps → 9 * paths.laps": ENOUGH,
    },
    "one_hot_sample": {
        "jax.nn.softmax(logits) → jax.nn.softmax(logits, axis=0)": ONE_AXIS,
        "len(logits) → len(noise)": SAME_LENGTH,
    },
}


@contextmanager
def time_limit(seconds, what):
    """Fail on a mutant that loops for ever. Windows has no alarm, and so no limit."""
    if not hasattr(signal, "SIGALRM"):
        yield
        return
    # pytest's failure is not an Exception, so the judge cannot take it for the answer's own.
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"{what} did not finish"))
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # mutants divide by zero, and worse
@pytest.mark.parametrize("name", CHECKS)
def test_only_right_mutants_pass(name):
    outcomes = {}
    for what, source in mutants(solutions()[name][0]).items():
        with time_limit(120, what):
            outcomes[what] = judge(name, defined_by(name, source))[0]
    assert "failed" in outcomes.values()
    assert {what for what in outcomes if outcomes[what] != "failed"} == set(SURVIVORS.get(name, ()))


def test_survivors_belong_to_exercises():
    assert set(SURVIVORS) <= set(CHECKS)


def test_a_mutant_has_one_change_and_keeps_its_signature():
    assert mutants("def f(x: Array[3]):\n    return x.sum(axis=0)") == {
        what: f"def f(x: Array[3]):\n    return {body}"
        for what, body in {
            "x.sum(axis=0) → x.mean(axis=0)": "x.mean(axis=0)",
            "x.sum(axis=0) → x.max(axis=0)": "x.max(axis=0)",
            "x.sum(axis=0) → x.sum()": "x.sum()",
            "axis=0 → axis=1": "x.sum(axis=1)",
            "axis=0 → axis=-1": "x.sum(axis=-1)",
        }.items()
    }


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="needs an alarm")
def test_an_endless_loop_is_not_taken_for_a_rejection():
    endless = defined_by("interval", "def interval(values):\n    while True:\n        pass")
    with pytest.raises(pytest.fail.Exception, match="did not finish"), time_limit(1, "it"):
        judge("interval", endless)
