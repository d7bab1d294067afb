import subprocess
import sys

import numpy as np
import pytest

import memlab
from memlab import PPO, RL2, Ideal, InContext, InWeights, SettingsError, registry
from memlab.runs.formats import from_record, to_record


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        (InContext, {"visibility": 1.5}, "visibility must be a number from 0 to 1"),
        (InContext, {"oracle_prob": "0,5"}, "oracle_prob must be .* with a point for decimals"),
        (InContext, {"steps": 100}, r"steps must be from 2048 \(one update"),
        (InContext, {"length": 10**6}, "length must be a whole number from 1 to 256"),
        (InContext, {"trials": 2.5}, "trials must be a whole number"),
        (InContext, {"seed": True}, "seed must be a whole number"),
        (InContext, {"preset": "fast"}, "preset must be one of quick, lab, reference"),
        (
            InContext,
            {"preset": "lab", "memory": "gru"},
            "with the lab preset, must be one of slots",
        ),
        (InContext, {"preset": "lab", "task": "tour"}, "for tour, must be one of quick, reference"),
        (InContext, {"fixed_oracles": (0.5,)}, "one value for each of the 3 advisers"),
        (InContext, {"envs": 6}, "minibatches must divide envs, 6"),
        (InContext, {"envs": 4096, "rollout": 512}, "envs x rollout must be at most"),
        (InContext, {"visibility": np.ones(2)}, "visibility must be a number from 0 to 1"),
        (InContext, {"seed": np.True_}, "seed must be a whole number"),
        (
            InContext,
            {"length": 256, "trials": 128, "population": 64, "generations": 256, "sequences": 4096},
            "sequences x generations x population x trials x 256 steps a trial must be at most",
        ),
        (Ideal, {"symbols": 1}, "symbols must be a whole number from 2 to 32"),
    ],
)
def test_a_refusal_names_the_setting_and_what_is_allowed(kind, given, message):
    with pytest.raises(SettingsError, match=message):
        kind(**given)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (InContext(preset="reference", memory="slots"), "trunk must be empty with slots"),
        (InContext(memory_size=65), "memory_size must be from 1 to 64 with slots"),
        (InWeights(memory="slots"), "env must be an InContextSequence"),
        (PPO(memory="slots"), "env must be an InContextSequence"),
        (PPO(memory="gru-numbered"), "env must be a task in context"),
        (PPO(memory="goal-slots"), "task must be goals"),
        (InContext(memory="edges"), "task must be a masked tour"),
    ],
    ids=str,
)
def test_a_memory_refuses_what_it_cannot_serve_before_anything_is_written(
    settings, message, tmp_path
):
    with pytest.raises(SettingsError, match=message):
        memlab.run(settings, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_every_attribute_is_the_value_in_force_and_none_can_be_set():
    settings = InContext(task="tour", steps=None)
    assert (settings.memory, settings.steps, settings.given) == ("edges", 500_000, {"task": "tour"})
    with pytest.raises(AttributeError, match="use changed"):
        settings.steps = 4096


@pytest.mark.parametrize("kind", registry.kinds().values())
@pytest.mark.parametrize(
    "bad",
    [float("nan"), float("inf"), -1, object()],
    ids=lambda x: "object" if type(x) is object else repr(x),
)
def test_every_setting_refuses_nonsense(kind, bad):
    for name in kind.declared:
        with pytest.raises(SettingsError, match=f"^{name} must be"):
            kind(**{name: bad})


def test_numpy_numbers_become_plain_ones():
    assert repr(InContext(seed=np.int64(2), visibility=np.float32(0.5), steps=1e5)) == (
        "InContext(seed=2, steps=100000, visibility=0.5)"
    )


def test_arrays_and_their_elements_become_plain_too():
    import jax.numpy as jnp

    halves = jnp.linspace(0, 1, 3)
    given = InContext(
        oracle_prob=halves[1],
        seed=jnp.arange(3)[2],
        selection=np.False_,
        anneal=jnp.array(False),
        fixed_oracles=halves,
        heads=[np.int32(8), jnp.array(4)],
        preset=np.array(["lab"])[0],
    )
    assert repr(given) == (
        "InContext(seed=2, preset='lab', heads=(8, 4), anneal=False, oracle_prob=0.5, "
        "fixed_oracles=(0.0, 0.5, 1.0), selection=False)"
    )


@pytest.mark.parametrize(
    "settings",
    [InContext(fixed_oracles=(0, 0.5, 1), memory="gru"), RL2(envs=2, minibatches=1), Ideal()],
    ids=repr,
)
def test_settings_survive_a_record_and_their_own_repr(settings):
    assert from_record(to_record(settings)) == settings == eval(repr(settings), vars(memlab))


def test_a_record_outlives_a_change_to_its_preset():
    record = to_record(InContext())
    record["settings"]["learning_rate"] = 0.123  # as if the preset had had this value then
    assert from_record(record) == InContext(learning_rate=0.123)


def test_reference_presets_have_the_published_values():
    def shape(t):
        return t.envs, t.rollout, t.epochs, t.minibatches, t.anneal, t.entropy, t.steps

    context, weights = (
        InContext(preset="reference").training,
        InWeights(preset="reference").training,
    )
    assert shape(context) == (16, 128, 2, 8, True, 0.03, 8_000_000)
    assert shape(weights) == (4, 128, 4, 4, False, 0.01, 100_000)
    for t in (context, weights):
        assert (t.trunk, t.memory_size, t.heads) == ((128, 256), 256, (128, 128))
        assert (t.learning_rate, t.discount, t.gae_lambda, t.clip) == (2.5e-4, 0.99, 0.95, 0.2)


def test_a_refusal_does_not_wait_for_jax_or_matplotlib():
    program = (
        "import sys, memlab.cli; memlab.cli.main(['demo', '--visibility', '2']);"
        "print({'jax', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
