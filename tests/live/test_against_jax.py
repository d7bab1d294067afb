"""The book's trainer in JavaScript computes what the library does."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import memlab
from memlab import PPO, InContext, book, envs, studies
from memlab.accumulation.baselines import ideal_scores
from memlab.accumulation.succession import appoint
from memlab.agents.slots import SlotState
from memlab.book.in_browser import flat, in_force
from memlab.envs.advisers import uniform_tables
from memlab.intervals import mean_interval
from memlab.plots.in_page import BOOK_SCRIPTS, source
from memlab.ppo.rollout import collect
from memlab.registry import plan
from memlab.results import lineage_of

pytestmark = pytest.mark.browser

SMALL = {"envs": 8, "rollout": 24, "epochs": 3, "minibatches": 1, "steps": 1920, "entropy": 0.05}
AGENTS = {
    "slots": InContext(length=5, oracle_prob=0.7, **SMALL),
    "gru": PPO(env="Memory-probe", memory="gru", memory_size=7, trunk=(), heads=(9,), **SMALL),
    "none": PPO(heads=(16, 5), **SMALL),
}
LOADED = """
const trainer = new Trainer(s), { agent } = trainer;
const load = (all) => Object.entries(all).forEach(([name, x]) => agent.weights[name].value.set(x));
const each = (part) =>
  Object.fromEntries(Object.entries(agent.weights).map(([name, x]) => [name, [...x[part]]]));
load(weights);
"""
FINISHED = """const finished = (order) => {
  const job = work({ agent: JSON.stringify([order.s, !order.weights]), ...order });
  for (;;) { const step = job.next(); if (step.done) return step.value; }
};"""


@pytest.fixture(scope="module")
def js(browser):
    """Runs the body of a function, whose arguments are given by name."""
    page = browser.new_page()
    page.add_script_tag(
        content=source(BOOK_SCRIPTS / "worker.js").replace("\nexport ", "\n") + FINISHED
    )

    def call(body, **arguments):
        text = json.dumps(arguments, default=lambda x: x.tolist())
        return page.evaluate(f"() => {{ const {{{', '.join(arguments)}}} = {text}; {body} }}")

    return call


def for_page(settings):
    return in_force(settings) | {"advisers": getattr(settings, "advisers", 0)}


def assert_close(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = (np.concatenate([x[name] for name in found]) for x in (found, expected))
    np.testing.assert_allclose(
        found, expected, rtol=1e-4, atol=1e-4 * min(np.abs(expected).max(), 1)
    )


def as_state(memory, count):
    """A row for each environment, laid out as memories.js does it."""
    if not isinstance(memory, SlotState):
        return np.zeros((count, 0)) if isinstance(memory, tuple) else np.asarray(memory)
    squashed = np.tanh(np.float64(memory.slots))
    parts = memory.slots, squashed, squashed.sum(axis=1), memory.pointer
    return np.hstack([np.reshape(x, (count, -1)) for x in parts])


def shaken(weights, seed, by):
    rng = np.random.default_rng(seed)
    return jax.tree.map(lambda x: x + by * rng.normal(size=x.shape).astype("float32"), weights)


@pytest.mark.parametrize("name", AGENTS)
def test_on_one_batch_every_step_of_an_update_agrees(js, name):
    recipe, inputs, *_ = plan(settings := AGENTS[name])
    trainer, params, hyper = recipe.trainer, inputs.params, inputs.hyper._replace(reward_scale=0.7)
    state = trainer.init(inputs.training_key, params)
    weights = shaken(state.weights, 0, 0.3)
    play = jax.jit(collect, static_argnums=(0, 2, 6))

    def rollout_from(players, key, steps=24):
        return play(trainer.env, params, trainer.agent, weights, players, key, steps)

    # It starts within episodes, and with the learning rate part of the way down.
    players, _ = rollout_from(state.players, jax.random.key(1), 6)
    state = state._replace(weights=weights, players=players, updates=jnp.int32(4))
    _, rollout = rollout_from(players, jax.random.split(state.key, 3)[1])
    advantage, moved = trainer.advantages(rollout, hyper), shaken(weights, 1, 0.25)
    (loss, metrics), gradient = jax.jit(jax.value_and_grad(trainer.loss, has_aux=True))(
        moved, players.memory, rollout, advantage, hyper
    )
    policy, value = trainer.agent.apply(
        moved, players.memory, rollout.observation, rollout.first, method="replay"
    )
    assert 0.02 < metrics["clip_fraction"] < 0.98 and (abs(value - rollout.value) > 0.2).any()
    assert rollout.last.any() and not rollout.first[0].all()

    found = js(
        LOADED
        + """
        trainer.rewardScale = 0.7;
        trainer.rollout.forEach(({ memory, steps }, i) => {
          memory.set(memories[i]);
          steps.forEach((step, t) => Object.keys(batch).forEach((x) => (step[x] = batch[x][t][i])));
        });
        trainer.findAdvantages();
        const advantage = trainer.rollout.flatMap(({ steps }) => steps.map((x) => x.advantage));
        load(moved);
        const found = trainer.findSlopes(trainer.rollout), gradient = each("slope");
        [found.policy, found.value] = [agent.chances.map((x) => [...x]), [...agent.values.value]];
        load(weights);
        Object.assign(trainer, { collect: () => [], history: times(4, () => ({})) }).update();
        return { ...found, advantage, gradient, updated: each("value") };""",
        s=for_page(settings),
        weights=flat(weights),
        moved=flat(moved),
        memories=as_state(players.memory, 8),
        batch={x: getattr(rollout, x) for x in ("first", "last", "action", "value", "reward")}
        | {
            "seen": rollout.observation,
            "logChance": rollout.log_prob,
            "nextValue": rollout.next_value,
        },
    )
    assert_close(found["policy"], policy.probs.swapaxes(0, 1).reshape(8 * 24, -1))
    assert_close(found["value"], value.T.ravel())
    assert_close(found["advantage"], advantage.T.ravel())
    assert_close(found["loss"], loss)
    for metric in ("entropy", "approximate_kl"):
        assert_close(found[metric], metrics[metric])
    for path, expected in flat(gradient).items():
        assert_close(found["gradient"][path], expected)
    before, after = flat(weights), flat(jax.jit(trainer.update)(state, params, hyper)[0].weights)
    assert_close(found["updated"], after)
    assert min(abs(after[path] - before[path]).max() for path in before) > 1e-3


@pytest.mark.parametrize("name", AGENTS)
def test_jax_can_replay_a_rollout_that_the_page_played(js, name):
    recipe, inputs, *_ = plan(settings := AGENTS[name])
    trainer, s = recipe.trainer, for_page(settings)
    if name == "none":
        s["env_params"] = s["env_params"] | {"max_steps_in_episode": 11}
    weights = shaken(trainer.init(inputs.training_key, inputs.params).weights, 0, 0.3)
    stretches = js(
        LOADED
        + """const rollouts = times(2, () => (trainer.collect(), structuredClone(trainer.rollout)));
        const plain = (step) => ({ ...step, seen: [...step.seen] });
        return times(8, (i) => rollouts.flatMap((x) => x[i].steps).map(plain));""",
        s=s,
        weights=flat(weights),
    )
    played = {
        x: np.array([[step[x] for step in steps] for steps in stretches]).swapaxes(0, 1)
        for x in stretches[0][0]
    }
    seen, first, last = played["seen"], played["first"], played["last"]
    empty = trainer.agent.memory.initial_state(8)
    policy, value = trainer.agent.apply(weights, empty, seen, first, method="replay")
    assert_close(played["logChance"], policy.log_prob(played["action"]))
    assert_close(played["value"], value)
    assert first[0].all() and (first[1:] == last[:-1]).all() and last.sum() > 8

    after_the_end = np.zeros_like(value)
    if name == "none":
        env, params = envs.make("CartPole-v1")
        state = type(env.reset(jax.random.key(0), params)[1])(
            0, **dict(zip(("x", "x_dot", "theta", "theta_dot"), seen.reshape(-1, 4).T, strict=True))
        )
        step = jax.vmap(lambda *x: env.step_env(None, x[0].replace(time=0), x[1], params))
        final, _, reward, fell, _ = step(state.replace(time=None), played["action"].ravel())
        final, fell = final.reshape(seen.shape), fell.reshape(last.shape)
        assert_close(seen[1:][~last[:-1]], final[:-1][~last[:-1]])
        assert (played["reward"].ravel() == reward).all() and last[fell].all()
        assert fell.any() and (last & ~fell).any()
        after_the_end = ~fell * trainer.agent.apply(weights, (), final, first, method="replay")[1]
    assert_close(played["nextValue"][:-1], np.where(last[:-1], after_the_end[:-1], value[1:]))


@pytest.mark.parametrize(
    "changes",
    [{}, {"oracle_prob": 1, "constant_visibility": True, "visibility": 0.5}, {"population": 1}],
)
def test_the_sequence_agrees_on_scripted_episodes_with_the_same_luck(js, changes):
    recipe, inputs, *_ = plan(settings := InContext(length=6, **changes))
    env, params, advisers = recipe.trainer.env, inputs.params, settings.advisers
    step_env = jax.jit(env.step_env)
    for seed, scores in enumerate([(0, 0, 0, 0), (2, 6, 5, 6), (6, 1, 3, 4)]):
        key, *keys = jax.random.split(jax.random.key(seed), 25)
        seen, state = env.reset_env(key, params)
        truth = state.sequence.tolist()
        actions = [x for n in scores for x in (*truth[:n], *((y + 1) % 3 for y in truth[n:][:1]))]
        expected, luck = [[*seen, 0, 0]], [jax.random.uniform(key, (7 + 2 * advisers,))]
        for key, action in zip(keys, actions, strict=False):
            seen, state, reward, over, _ = step_env(key, state, action, params)
            expected.append([*seen, reward, over])
            luck.append(jax.random.uniform(key, (1 + advisers,)))
        found = js(
            """let draws = luck[0];
            const task = new Sequence(s, () => draws.shift());
            const now = (reward) => [...task.seen, reward, Number(task.terminated)];
            const after = (action, t) => ((draws = luck[t + 1]), now(task.step(action)));
            return [now(0), ...actions.map(after)];""",
            s=for_page(settings),
            luck=luck,
            actions=actions,
        )
        assert over and found[:-1] == np.array(expected[:-1]).tolist()
        assert found[-1][-2:] == [reward, 1]  # nobody reads what is seen after the end


def test_the_memory_probe_agrees_on_every_cue_and_answer(js):
    env, params = envs.make("Memory-probe")
    for cue, answer in [(-1, 0), (-1, 1), (1, 0), (1, 1)]:
        state = env.reset_env(jax.random.key(0), params)[1].replace(cue=jnp.float32(cue))
        expected = [[*env.get_obs(state), 0, 0]]
        for _ in range(4):
            seen, state, reward, over, _ = env.step_env(None, state, answer, params)
            expected.append([*seen, reward, over])
        found = js(
            """const task = new MemoryProbe(() => (cue + 2) / 4);
            const now = (reward) => [...task.seen, reward, Number(task.terminated)];
            return [now(0), ...times(4, () => now(task.step(answer)))];""",
            cue=cue,
            answer=answer,
        )
        assert found == np.array(expected).tolist()


def test_elders_are_chosen_and_made_into_tables_as_in_the_library(js):
    stored = studies.agent("slots")
    lineage, sequence = lineage_of(stored), np.random.default_rng(0).integers(3, size=24)
    params = lineage.env.default_params.replace(sequence=sequence, elders=uniform_tables(3, 24, 3))
    kept, _ = jax.jit(lineage.live)(stored.weights, params, jax.random.key(0))
    found = js(
        LOADED
        + """const kept = seen.map((x, i) => ({ seen: x, memory: Float64Array.from(memories[i]) }));
        const table = (elder) => times(24, (i) => times(3, (symbol) => elder(i, symbol)));
        return asElders(agent, s, sequence, kept).map(table);""",
        s=for_page(InContext(copy_noise=0.2)),
        weights=flat(stored.weights),
        sequence=sequence,
        seen=kept.observation,
        memories=as_state(kept.memory, 3),
    )
    assert_close(found, lineage.as_elders(stored.weights, kept, sequence, 0.2))
    for scores, seats in [([2, 5, 2, 0, 5], 3), ([4, 1], 5), ([3], 1)]:
        expected = appoint(jnp.argsort(jnp.array(scores)), jnp.ones(len(scores), bool), seats)
        chosen = js("return choose(s, x);", s={"advisers": seats, "selection": True}, x=scores)
        assert chosen == expected.tolist()


def finished(js, settings, measure="generations", weights=None, **more):
    order = {"s": for_page(settings) | more, "measure": measure, "weights": weights}
    return js("return finished(order);", order=order)


def overlap(one, other):
    return (one.low <= other.high) & (other.low <= one.high)


@pytest.mark.parametrize(
    ("visibility", "oracle_prob"), [(1, 1 / 3), (1, 0), (1, 1), (0, 0.5), (0.25, 1)]
)
def test_on_ten_seeds_the_scores_agree_within_their_intervals(js, visibility, oracle_prob):
    study = studies.load("lab-map")
    default = InContext(preset="lab", sequences=64)
    settings = default.changed(visibility=visibility, oracle_prob=oracle_prob)
    ours = mean_interval([finished(js, settings.changed(seed=n))["scores"] for n in range(10)])
    assert overlap(ours, mean_interval(study[settings].scores)).all()
    assert overlap(ours, mean_interval(study[default].scores))[-1] == (settings == default)
    assert ours.low[0] < ideal_scores(3, 24, 4)[-1]


@pytest.mark.parametrize(
    "changes",
    [
        {"population": 8},
        {"population": 2, "copy_noise": 0.1},
        {"population": 8, "change": 0.1, "eval_visibility": 0.9},
        {"population": 8, "selection": False},
    ],
)
def test_with_one_agent_the_generations_agree_in_other_conditions(js, changes):
    result = studies.agent("elders-3").measure(sequences=256, **changes)
    ours = finished(js, result.settings, weights=flat(result.weights))["scores"]
    assert (abs(ours - result.score_by_generation) < 3 * 2**0.5 * result.standard_error).all()


def test_a_good_learner_adds_the_ideal_scores_to_its_teachers_or_its_readers(js):
    weights, ideal = flat(studies.agent("slots").weights), ideal_scores(3, 24, 4)
    skills = finished(js, InContext(), "skills", weights)
    assert abs(skills["scores"] - (12 + ideal)).max() < 0.4
    assert abs(skills["others"] - ideal).max() < 0.4
    sequence = np.random.default_rng(0).integers(3, size=24)
    life = {"sequence": sequence, "played": [*sequence[:10], (sequence[10] + 1) % 3]}
    heirs = finished(js, InContext(sequences=64), "heirs", weights, life=life)
    assert 11.5 < heirs["scores"][0] < 15 and heirs["others"][0] < 6


def test_it_learns_cartpole_and_the_probe_but_only_with_a_memory(js):
    def last_returns(settings):
        runs = (finished(js, settings.changed(seed=n), "training") for n in range(3))
        return np.array([np.mean([x["mean_return"] for x in run["history"][-5:]]) for run in runs])

    assert last_returns(PPO(heads=(16,), learning_rate=0.03, steps=200_000)).min() > 400
    probe = AGENTS["gru"].changed(steps=15_360, learning_rate=0.01, entropy=0.003)
    assert last_returns(probe).min() > 0.9
    assert abs(last_returns(probe.changed("memory_size", memory="none"))).max() < 0.2


def test_pauses_and_other_work_in_between_change_no_result(js):
    s = for_page(InContext(preset="lab", steps=30_000, sequences=8))
    straight, paused = js(
        """const order = { s, measure: "generations" }, job = work({ ...order, agent: "paused" });
        times(5, () => job.next());
        finished({ ...order, s: { ...s, seed: 1 } });
        return ["straight", "paused"].map((agent) => finished({ ...order, agent }));""",
        s=s,
    )
    assert (straight["scores"], straight["history"]) == (paused["scores"], paused["history"])


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"agents": ["slots-lab"]}, "agents must be trained as the figure's"),
        ({"settings": InContext(memory="gru")}, r"in a page, trunk must be \(\)"),
        ({"settings": InContext(sort_oracles=False)}, "sort_oracles must be True"),
        ({"settings": memlab.InWeights()}, "the experiment must be one of in-context, ppo"),
        ({"sliders": ["length"]}, "a slider must be one of visibility"),
        ({"measure": "training"}, "measure must be one of generations"),
    ],
)
def test_what_the_page_would_get_wrong_is_refused(arguments, told):
    usual = {"name": "x", "settings": InContext(), "sliders": ["visibility"], "caption": ""}
    with pytest.raises(memlab.SettingsError, match=told):
        book.live(**usual | arguments)
