import json
import os
import subprocess
import sys

import numpy as np
import pytest

import memlab
from memlab import PPO, InContext, InWeights, MemlabError, SettingsError
from memlab.runs.in_progress import measure_again


def test_traced_settings_never_compile_again(default_result, compilations):
    with compilations() as compiled:
        changed = memlab.run(
            InContext(
                seed=1,
                steps=20_000,
                visibility=0.3,
                oracle_prob=1,
                eval_visibility=0,
                selection=False,
                constant_visibility=True,
                learning_rate=0,
                anneal=False,
            )
        )
    assert compiled == []
    assert changed.score_by_generation[-1] < 1 < default_result.score_by_generation[0]


def test_the_compilation_counter_counts(compilations):
    import jax

    with compilations() as compiled:
        jax.jit(lambda x: x + 1)(np.zeros(1))
    assert len(compiled) == 1


def test_measuring_again_equals_training_again(default_result):
    settings = InContext(eval_visibility=0.5)
    again = measure_again(default_result, settings)
    assert again.summary() == memlab.run(settings).summary() != default_result.summary()


@pytest.mark.parametrize(
    "settings",
    [
        InContext(trials=1, population=1, generations=1, length=1, sequences=1, steps=2048),
        InWeights(population=1, generations=1, length=1, steps=512),
    ],
    ids=lambda settings: settings.kind,
)
@pytest.mark.slow
@pytest.mark.brief
def test_the_smallest_sizes_work(settings, tmp_path):
    result = memlab.run(settings, out=tmp_path)
    [score] = json.loads(json.dumps(result.summary(), allow_nan=False))["score_by_generation"]
    assert 0 <= score <= 1
    assert memlab.plot(result)._repr_png_().startswith(b"\x89PNG")


def test_a_class_in_place_of_settings_is_explained():
    with pytest.raises(SettingsError, match=r"settings must be one of InContext\(\.\.\.\)"):
        memlab.run(InContext)


def test_an_unknown_environment_leaves_no_folder(tmp_path):
    with pytest.raises(MemlabError, match="env must be one of"):
        memlab.run(PPO(env="Nowhere-v0"), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


SHARDED = """
import json, memlab
from memlab.runs.in_progress import RunInProgress
runs = [memlab.InContext(seed=seed, eval_visibility=v) for v in (1, 0) for seed in range(3)]
running = RunInProgress(runs[:4])
running.advance(), running.advance()
results = list(memlab.run_many(runs))
print(json.dumps({
    "holders": len(running._state.key.sharding.device_set),
    "shard": running._state.key.addressable_shards[0].data.shape[0],
    "device": results[0].device,
    "scores": [float(result.score_by_generation[-1]) for result in results],
}))
"""


@pytest.mark.extended
def test_runs_sharded_over_four_devices_agree_with_one_device():
    variables = os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    report = json.loads(subprocess.check_output([sys.executable, "-c", SHARDED], env=variables))
    assert (report["holders"], report["shard"], report["device"]) == (4, 1, "4 x CPU")
    study = memlab.studies.load("map")
    # Both of these arms have seeds that lie close together, with no long tail.
    for v, sharded in zip((1, 0), np.reshape(report["scores"], (2, 3)), strict=True):
        alone = study[InContext(eval_visibility=v)].scores[:, -1]
        assert len(set(sharded)) == 3
        assert (abs(sharded - alone.mean()) < 4 * alone.std(ddof=1)).all()
