"""The code that a GPU runs, tried on whatever device there is."""

import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import jax
import numpy as np
import pytest
from mine import Cue, CueParams

import memlab
from memlab import PPO, InContext, InWeights, MemlabWarning, SettingsError, devices, registry
from memlab.registry import plan
from memlab.runs import in_progress
from memlab.runs.in_progress import RunInProgress
from memlab.settings import Learning

pytestmark = pytest.mark.brief

TRAINED = [kind() for kind in registry.kinds().values() if issubclass(kind, Learning)]
TRAINED += [PPO(memory=name) for name in ("ssm", "transformer", "recall")]


# The path is read as code is traced. JAX keeps apart what it traces under each value of this.
_traced_for = jax.make_user_context()


@pytest.fixture
def use_path(monkeypatch):
    with ExitStack() as contexts:

        def use(path):
            monkeypatch.setenv("MEMLAB_CODE_PATH", path)
            contexts.enter_context(_traced_for(path))

        yield use


def lowered(settings, platform):
    recipe, inputs, _, stages = plan(settings)
    compiled = in_progress.compile_recipe(recipe, False)
    state = compiled.start.eval_shape(inputs)
    calls = {
        "start": (inputs,),
        "advance": (inputs, state, 1),
        "measure": (inputs, recipe.weights(state)),
    } | ({"inherit": (inputs, state, state)} if stages > 1 else {})
    return {
        name: getattr(compiled, name).trace(*given).lower(lowering_platforms=(platform,)).as_text()
        for name, given in calls.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("settings", TRAINED, ids=lambda x: x.kind)
def test_every_experiment_lowers_for_cuda_with_nothing_that_is_for_a_cpu(use_path, settings):
    use_path("gpu")
    texts = lowered(settings, "cuda")
    for word in ("lapack", "callback", "optimization_barrier"):
        assert not [name for name in texts if word in texts[name]], word
    # The world model asks, once for each whole update, whether its warm-up is over.
    assert texts["advance"].count("stablehlo.case") == (settings.kind == "world-model")


@pytest.mark.slow
def test_the_cpus_path_has_what_the_gpus_leaves_out(use_path):
    use_path("gpu")
    lowered(PPO(), "cpu")  # none of which may be used again
    use_path("cpu")
    text = lowered(PPO(), "cpu")["advance"]
    assert "stablehlo.case" in text
    assert "optimization_barrier" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [
        (InContext(steps=22_528, learning_rate=0.03, discount=0.5, sequences=64), 1.5),
        (InWeights(population=2, generations=2, symbols=3, length=4, steps=10_000), 0.5),
        (PPO(env="Truncation-probe", steps=40_960), 0),
    ],
    ids=["in-context", "in-weights", "truncation"],
)
def test_a_batch_on_the_gpus_path_agrees_with_the_cpus_runs(use_path, settings, tolerance):
    by_path = {}
    for path in ("cpu", "gpu"):
        use_path(path)
        by_path[path] = list(memlab.run_many(replace(settings, seed=n) for n in range(3)))
    # The draws are the same, so the first updates differ only by rounding, which then grows.
    for cpu, gpu in zip(*by_path.values(), strict=True):
        for metric in ("value_loss", "entropy"):
            early = (one.training[metric][:2] for one in (cpu, gpu))
            np.testing.assert_allclose(*early, rtol=0.02)
    scores = (memlab.studies.Arm.from_results(x).scores.mean(axis=0) for x in by_path.values())
    np.testing.assert_allclose(*scores, atol=tolerance)


@pytest.mark.slow
def test_a_batched_sweep_checkpoints_and_outlives_a_diverging_run(use_path, tmp_path, monkeypatch):
    use_path("gpu")
    settings = PPO(env=Cue(), heads=(4,), envs=4, rollout=6, epochs=1, steps=240, episodes=4)
    prizes = [CueParams(3, prize=x) for x in (1.0, np.inf, 2.0)]

    def sweep(out):
        with pytest.warns(MemlabWarning, match=r"diverged in PPO\(.*prize='inf'.*left out"):
            return memlab.sweep(settings, seeds=1, env_params=prizes, out=out, progress=False)

    advance, seen = RunInProgress.advance, []

    def stop_after_some(running):
        seen.append((len(running.runs), running.updates_done))
        if running.updates_done and len(running.runs) == 3:
            raise KeyboardInterrupt
        advance(running, 0)

    unbroken = sweep(None)
    monkeypatch.setattr("memlab.runs._SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(RunInProgress, "advance", stop_after_some)
    with pytest.raises(KeyboardInterrupt):
        memlab.sweep(settings, seeds=1, env_params=prizes, out=tmp_path, progress=False)
    seen.clear()
    resumed = sweep(tmp_path)
    assert seen[0] == (2, 1)
    assert [arm.settings.env_params.thing.prize for arm in resumed.arms] == [1, 2]
    for one, other in zip(resumed.arms, unbroken.arms, strict=True):
        np.testing.assert_allclose(*(x.by_seed["training_return"] for x in (one, other)), 1e-4)
    with pytest.raises(memlab.MemlabError, match="diverged"):
        memlab.run(replace(settings, env_params=prizes[1]))


def test_an_unknown_path_is_refused(monkeypatch):
    monkeypatch.setenv("MEMLAB_CODE_PATH", "cuda")
    with pytest.raises(SettingsError, match="MEMLAB_CODE_PATH must be cpu or gpu"):
        devices.on_gpu_path()


@pytest.mark.parametrize(
    ("own", "preallocate"),
    [
        ({}, "false"),
        ({"XLA_PYTHON_CLIENT_PREALLOCATE": "true"}, "true"),
        ({"XLA_CLIENT_MEM_FRACTION": ".3"}, "None"),
    ],
)
def test_a_card_is_shared_unless_the_user_has_said_how_to_use_it(own, preallocate):
    others = {name: x for name, x in os.environ.items() if not name.startswith("XLA_")}
    program = "import memlab, os; print(os.environ.get('XLA_PYTHON_CLIENT_PREALLOCATE'))"
    printed = subprocess.check_output([sys.executable, "-c", program], env=others | own, text=True)
    assert printed.strip() == preallocate


def test_the_users_own_cache_settings_stand(monkeypatch):
    settings = {"jax_compilation_cache_dir": None, "jax_persistent_cache_min_compile_time_secs": 9}
    updated = {}
    monkeypatch.setattr(type(jax.config), "values", settings)
    monkeypatch.setattr(jax.config, "update", updated.__setitem__)
    devices.use_compilation_cache()
    assert list(updated) == ["jax_compilation_cache_dir"]
