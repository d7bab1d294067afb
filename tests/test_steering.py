"""Watching a run, stopping it, carrying it on, and looking at the agent afterwards."""

import json
from dataclasses import replace

import jax
import numpy as np
import pytest
from gymnax.wrappers.purerl import LogWrapper
from mine import Cue, Fading, Predicting

import memlab
from memlab import PPO, RunError, SettingsError, studies
from memlab.cli import main
from memlab.plots import labels_of
from memlab.runs.results import pooling, training_curve
from memlab.studies import Arm, Study

pytestmark = pytest.mark.brief

UPDATE = 16 * 8
CHAIN = PPO(
    env="MemoryChain-bsuite",
    env_params={"memory_length": 10},
    **dict(memory="gru", memory_size=8, trunk=(), heads=(8,), learning_rate=0.02),
    **dict(envs=16, rollout=8, epochs=2, minibatches=1, steps=20 * UPDATE),
)


def stop_at(updates):
    return lambda steps, metrics: steps >= updates * UPDATE


def same(one, other):
    jax.tree.map(np.testing.assert_array_equal, one, other)


def test_a_callback_sees_every_update_and_changes_nothing(capsys):
    seen = []
    watched = memlab.run(CHAIN, on_update=lambda *x: seen.append(x) or 17, progress=True)
    same(watched.weights, memlab.run(CHAIN).weights)
    assert [steps for steps, _ in seen] == list(range(UPDATE, CHAIN.steps + 1, UPDATE))
    assert [x["entropy"] for _, x in seen] == watched.training["entropy"].tolist()
    returns = [x["mean_return"] for _, x in seen]
    assert np.isnan(returns[0])  # no episode has ended, and a 0 could pass for a good return
    assert returns[1:] == watched.training["mean_return"][1:].tolist()
    assert "return=" in capsys.readouterr().err
    memlab.run(CHAIN, on_update=print)
    assert len(capsys.readouterr().out.splitlines()) == 20


def test_a_stopped_run_is_measured_saved_and_drawn(tmp_path):
    whole = memlab.run(CHAIN)
    stopped = memlab.run(CHAIN, on_update=stop_at(5), out=tmp_path)
    for one in (stopped, memlab.load(tmp_path), memlab.run(CHAIN, out=tmp_path, resume=True)):
        assert (one.steps, one.summary()["episodes"]) == (5 * UPDATE, 128)
        assert repr(one).endswith("stopped after 640 steps>")
        same(one.training, {name: x[:5] for name, x in whole.training.items()})
    other = replace(whole, settings=CHAIN.changed(seed=1))
    [line] = memlab.plot([stopped, other], "value_loss").axes[0].lines
    assert np.isfinite(line.get_ydata()).sum() == 5
    assert memlab.plot(stopped).axes and memlab.plot([stopped, other]).axes


def test_a_run_carries_on_from_a_result_and_leaves_it_alone(tmp_path):
    source = memlab.run(CHAIN, out=tmp_path / "first")
    kept = jax.tree.map(np.copy, (source.weights, source.training))
    files = {x: x.read_bytes() for x in (tmp_path / "first").iterdir()}
    longer = CHAIN.changed(steps=2 * CHAIN.steps)
    frozen = memlab.run(longer.changed(learning_rate=0), start_from=source)
    same(frozen.weights, source.weights)
    result = memlab.run(longer, start_from=tmp_path / "first", out=tmp_path / "second")
    same((source.weights, source.training), kept)
    assert files == {x: x.read_bytes() for x in (tmp_path / "first").iterdir()}
    assert result.steps == longer.steps
    same({name: x[:20] for name, x in result.training.items()}, source.training)
    origin = memlab.load(tmp_path / "second").origin
    assert (origin["steps"], origin["settings"]["steps"]) == (CHAIN.steps, CHAIN.steps)


def test_annealing_goes_on_from_the_steps_that_are_done():
    """A new Adam's first step moves a weight by the rate, and its second by at most that again."""
    source = memlab.run(CHAIN, on_update=stop_at(15))
    later = memlab.run(CHAIN, start_from=source, on_update=stop_at(16))
    moved = jax.tree.map(lambda a, b: abs(a - b).max(), later.weights, source.weights)
    assert max(jax.tree.leaves(moved)) == pytest.approx(2 * 0.02 * (1 - 15 / 20), rel=0.05)


@pytest.mark.parametrize("at", [21, 30])
def test_a_run_that_carries_on_survives_ctrl_c(at, tmp_path, monkeypatch):
    def interrupt(steps, metrics):
        if steps == at * UPDATE:
            raise KeyboardInterrupt

    monkeypatch.setattr("memlab.runs._SECONDS_BETWEEN_CHECKPOINTS", -1)
    monkeypatch.setattr("memlab.runs._TRAINING_FOR_EACH_SECOND_OF_SAVING", 0)
    source, longer = memlab.run(CHAIN), CHAIN.changed(steps=2 * CHAIN.steps)
    with pytest.raises(KeyboardInterrupt):
        memlab.run(longer, start_from=source, out=tmp_path, on_update=interrupt)
    assert (tmp_path / "checkpoint.npz").exists() == (at > 21)
    with pytest.raises(RunError, match="start_from must be the same result of PPO"):
        memlab.run(longer, out=tmp_path, resume=True)
    resumed = memlab.run(longer, start_from=source, out=tmp_path, resume=True)
    unbroken = memlab.run(longer, start_from=source)
    same((resumed.weights, resumed.training), (unbroken.weights, unbroken.training))
    assert resumed.origin == unbroken.origin


@pytest.mark.slow
def test_a_run_can_carry_on_with_another_trainer():
    longer = CHAIN.changed(steps=2 * CHAIN.steps, trainer=Predicting)
    result = memlab.run(longer, start_from=memlab.run(CHAIN))
    assert np.isnan(result.training["reward_loss"]).tolist() == [True] * 20 + [False] * 20


def test_the_command_line_carries_on(tmp_path, capsys):
    memlab.run(CHAIN, out=tmp_path)
    command = "run ppo --env MemoryChain-bsuite --env-params memory_length=10 --memory gru --trunk "
    command += "--memory-size 8 --heads 8 --envs 16 --rollout 8 --epochs 2 --minibatches 1 --json"
    assert main([*command.split(), "--steps", "3000", "--start-from", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)["origin"]["steps"] == CHAIN.steps


@pytest.mark.parametrize(
    ("settings", "options", "told"),
    [
        (CHAIN, {}, "steps must be at least 2688, since they count the 2560 of start_from"),
        (CHAIN.changed(steps=9000, rollout=4), {}, "envs x rollout must be 128, as in start_from"),
        (CHAIN.changed(steps=9000, heads=(4,)), {}, "heads must keep the shapes of the trained"),
        (memlab.RL2(), {}, "start_from must be a trained result of RL2"),
        (CHAIN, {"start_from": CHAIN}, "start_from must be a trained result of PPO"),
        (CHAIN, {"on_update": lambda metrics: 0}, r"on_update must be a function of \(steps, "),
        (CHAIN, {"on_update": 3}, "on_update must be a function"),
        (memlab.Ideal(), {"on_update": print}, "on_update must be left out"),
    ],
)
def test_a_wrong_start_is_refused_and_leaves_no_folder(settings, options, told, tmp_path):
    with pytest.raises(SettingsError, match=told):
        memlab.run(settings, out=tmp_path / "run", **{"start_from": memlab.run(CHAIN)} | options)
    assert not (tmp_path / "run").exists()


def test_an_agent_is_measured_on_a_longer_delay(tmp_path):
    trained = memlab.run(CHAIN)
    memlab.save(trained.measure(env_params={"memory_length": 30}), tmp_path)
    longer = memlab.load(tmp_path)
    assert (trained.summary()["mean_length"], longer.summary()["mean_length"]) == (11, 31)
    assert longer.origin["settings"]["env_params"] == [["memory_length", 10]]
    same(longer.weights, trained.weights)
    assert trained.measure().summary() == trained.summary()
    with pytest.raises(SettingsError, match="memory_size must keep the shapes of the trained"):
        trained.measure(memory_size=9)
    with pytest.raises(SettingsError, match=r"entropy must be 0\.003, as in training"):
        trained.measure(entropy=0.1)
    with pytest.raises(SettingsError, match="result must have a trained agent"):
        memlab.run(memlab.Ideal()).measure(length=3)


@pytest.mark.slow
def test_generations_pass_the_length_that_they_trained_on():
    longer = studies.agent("slots").measure(length=48, generations=16, sequences=16)
    assert longer.score_by_generation[-1] > 24


@pytest.mark.slow
def test_in_weights_a_stop_ends_with_the_generation_and_the_last_is_measured_again():
    small = dict(population=2, generations=4, length=4, symbols=2, steps=1024, epochs=1, change=0.5)
    settings = memlab.InWeights(memory="none", trunk=(), heads=(4,), **small)
    whole = memlab.run(settings)
    stopped = memlab.run(settings, on_update=lambda steps, _: steps == 3 * 512)
    same(stopped.score_by_member, whole.score_by_member[:2])
    assert stopped.cost[:2] == (2048, 4096)
    same(stopped.environment()[1].world, whole.world["0"][1])
    same(stopped.measure(seed=5).score_by_member, stopped.score_by_member)
    kinder = stopped.measure(play_on=True).score_by_generation - stopped.score_by_generation
    assert kinder[0] == 0 and kinder[1] > 0.5
    assert memlab.plot(stopped).axes and memlab.plot(stopped, "entropy").axes
    with pytest.raises(SettingsError, match="length must keep the shapes"):
        stopped.measure(length=5)
    with pytest.raises(SettingsError, match="start_from must be left out: InWeights needs more"):
        memlab.run(settings, start_from=stopped)


def test_many_episodes_are_padded_and_masked():
    agent = studies.agent("cartpole").measure(env_params={"gravity": 60.0}, episodes=1)
    many = memlab.record(agent, episodes=40)
    lengths = many.mask.sum(axis=1)
    assert lengths.min() < lengths.max() == many.mask.shape[1]
    assert many.observations.shape == (*many.mask.shape, 4) and many.ended.all()
    same(many.rewards.sum(axis=1), lengths)
    same(many.states.time, np.arange(lengths.max()) * many.mask)
    assert not many.observations[~many.mask].any()


def test_too_many_episodes_are_refused_before_they_are_played(monkeypatch):
    monkeypatch.setattr("memlab.devices.memory_bytes", lambda: 10**6)
    with pytest.raises(SettingsError, match=r"episodes must be from 1 to \d\d?, to fit in memory"):
        memlab.record(studies.agent("cartpole"), episodes=40)


def test_a_sweep_keeps_its_agents_with_or_without_a_folder(tmp_path):
    alone = memlab.run(CHAIN.changed(seed=1))
    kept = memlab.sweep(CHAIN, seeds=2, progress=False)
    saved = memlab.sweep(CHAIN, seeds=2, progress=False, out=tmp_path)
    for n, piece in enumerate((tmp_path / "pieces").iterdir()):  # as an earlier memlab named them
        piece.rename(piece.with_name(f"ppo-{n}"))
    for study in (kept, saved, studies.load(tmp_path)):
        assert [x.settings.seed for x in study.arms[0].results()] == [0, 1]
        same(study.arms[0].results()[1].weights, alone.weights)
    with pytest.raises(RunError, match="there is no saved run of InContext"):
        studies.load("map").arms[0].results()


def test_tables_rows_and_labels_show_all_that_differs():
    def arm(scores, **settings):
        return Arm(PPO(**settings), (0, 1), np.zeros(0), {"scores": np.c_[scores]})

    arms = (
        arm([1.0, 3.0], memory="gru", env=LogWrapper(Cue(2))),
        arm([5.0, 5.0], memory=Fading(), env=LogWrapper(Cue(3))),
    )
    assert str(Study("mine", arms)).splitlines() == [
        "mine: PPO()",
        "",
        "seeds  final +- 95%   memory           env                           trunk",
        "2      2.00 +- 12.71  gru              LogWrapper(env=Cue(delay=2))  (64,)",
        "2      5.00 +- 0.00   Fading(size=16)  LogWrapper(env=Cue(delay=3))  ()",
    ]
    assert labels_of(arms)[0] == "memory gru, env LogWrapper(env=Cue(delay=2)), trunk 64"
    loaded = [Arm.from_record(json.loads(json.dumps(x.to_record()))) for x in arms]
    last = Study("mine", tuple(loaded)).rows()[-1]
    assert (last["env"], last["trunk"]) == ("LogWrapper(env=Cue(delay=3))", "()")


@pytest.mark.slow
def test_the_tensorboard_callback_logs_every_update(tmp_path):
    pytest.importorskip("tensorboardX")
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboardX import SummaryWriter

    with SummaryWriter(tmp_path) as writer:
        result = memlab.run(
            CHAIN,
            on_update=lambda steps, metrics: [
                writer.add_scalar(*x, steps) for x in metrics.items()
            ],
        )
    events = EventAccumulator(str(tmp_path)).Reload().Scalars("entropy")
    assert [x.value for x in events] == result.training["entropy"].tolist()
    assert events[-1].step == CHAIN.steps


@pytest.mark.slow
def test_the_wandb_callback_logs_offline(tmp_path, monkeypatch):
    for name in ("DIR", "CONFIG_DIR", "CACHE_DIR", "DATA_DIR"):
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    wandb = pytest.importorskip("wandb")

    quiet = wandb.Settings(x_disable_stats=True, x_disable_meta=True, console="off")
    with wandb.init(project="memlab", config=CHAIN.as_dict(), settings=quiet) as log:
        result = memlab.run(CHAIN, on_update=lambda steps, x: log.log(x, step=steps, commit=True))
        last = dict(log.summary)
    wandb.teardown()
    assert (last["_step"], last["entropy"]) == (CHAIN.steps, result.training["entropy"][-1])


def test_a_failing_callback_loses_no_update(tmp_path):
    with pytest.raises(ZeroDivisionError):
        memlab.run(CHAIN, on_update=lambda steps, _: 1 / (steps - 3 * UPDATE), out=tmp_path)
    seen = []
    resumed = memlab.run(CHAIN, on_update=lambda x, _: seen.append(x), out=tmp_path, resume=True)
    assert seen[0] == 4 * UPDATE
    same(resumed.weights, memlab.run(CHAIN).weights)


def test_measuring_keeps_the_parameters_that_are_not_named_and_always_asks_the_question():
    result = memlab.run(CHAIN)
    assert result.measure(env_params={"max_steps_in_episode": 500}).summary()["mean_length"] == 11
    assert result.measure(env_params={"memory_length": 999}).summary()["terminations"] == 128
    with pytest.raises(SettingsError, match="memory_length must be below max_steps_in_episode"):
        result.measure(env_params={"memory_length": 1000})


def test_members_have_a_curve_each_and_a_plot_draws_their_mean():
    result = studies.agent("in-weights-brief")
    curve = training_curve(
        result.training, 512, "entropy", pooling(len(result.training["entropy"]))
    )
    assert curve.values.shape == (len(curve.steps), 5)
    [line] = memlab.plot(result, "entropy").axes[0].lines
    np.testing.assert_allclose(line.get_ydata(), curve.values.mean(axis=1), rtol=1e-6)
