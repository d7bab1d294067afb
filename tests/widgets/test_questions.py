"""The questions that the notebooks, the chapters and the guide put to a lab, asked of that lab.

On another processor a seed acts like a new one, so the bounds leave room for any seed.
"""

import re
from pathlib import Path

import jupytext
import numpy as np
import pytest
from pages import Page

from memlab import InContext, InWeights, studies, widgets
from memlab.accumulation.baselines import ideal_scores
from memlab.experiments.in_context.boards import deal
from memlab.runs.in_progress import RunInProgress
from memlab.runs.results import pooling, training_curve
from memlab.widgets import (
    CultureLab,
    EpisodicLab,
    FrontierLab,
    InContextLab,
    InWeightsLab,
    LineageLab,
    MemoryLab,
    PPOLab,
    WorldModelLab,
)

ROOT = Path(__file__).parents[2]


def move(lab, **values):
    Page(lab).move(**values).ask("close")
    return lab


def three_seeds(lab):
    lab.add_seeds()
    lab.wait()
    assert len(lab.results) == 3
    return lab.results


def last_generation(results):
    return np.array([one.score_by_generation[-1] for one in results])


def lab_in_chapter(name, kind):
    """The lab as the chapter's own cell opens it."""
    cells = jupytext.read(ROOT / f"book/chapters/{name}.md").cells
    [code] = [x.source for x in cells if x.cell_type == "code" and f"{kind}(" in x.source]
    return eval(code.splitlines()[-1], {kind: getattr(widgets, kind)})


# Be the learner: notebook 5.


def play_with_notes(game):
    """Follow the best adviser, but never forget a right symbol or repeat a wrong one."""
    possible = [[0, 1, 2] for _ in game["sequence"]]
    for advice in game["advice"]:
        score = 0
        for left, (*_, best), truth in zip(possible, advice, game["sequence"], strict=True):
            guess = best if best in left else left[0]
            left[:] = [x for x in left if (x == guess) == (guess == truth)]
            if guess != truth:
                break
            score += 1
    return score


def test_a_player_beats_the_ideal_learner_with_good_advisers_and_only_by_luck_without():
    ideal = ideal_scores(3, 24, 4)[-1]
    helped, alone = (
        [play_with_notes(game) for seed in range(deals) for game in deal(p, seed)["games"]]
        for p, deals in ((0.9, 4), (0, 9))
    )
    assert np.mean(helped) > 2 * ideal
    assert abs(np.mean(alone) - ideal) < 0.7
    assert 0.2 < np.mean(np.array(alone) > ideal) < 0.6


# PPO: the labs, chapter 3 and notebook 3.


def as_drawn(result, metric):
    budget = result.settings.training
    curve = training_curve(
        result.training, budget.steps_per_update, metric, pooling(budget.updates)
    )
    return curve.values


@pytest.mark.slow
def test_the_top_learning_rate_shows_at_once_in_kl_and_entropy_and_no_clip_rescues_it():
    lab = PPOLab()
    healthy = lab.result
    for result in (move(lab, learning_rate=0.3).wait(), move(lab, clip=0.01).wait()):
        assert as_drawn(result, "approximate_kl")[0] > 50 * as_drawn(healthy, "approximate_kl")[0]
        assert as_drawn(result, "entropy")[0] < 0.3 < as_drawn(healthy, "entropy")[0]
        assert result.mean_return < 100 < 450 < healthy.mean_return


@pytest.mark.slow
def test_a_lambda_of_zero_learns_slowly():
    lab = lab_in_chapter("03-ppo", "PPOLab")
    healthy = np.nanmean(as_drawn(lab.result, "mean_return"))
    assert np.nanmean(as_drawn(move(lab, gae_lambda=0).wait(), "mean_return")) < 0.6 * healthy


@pytest.mark.slow
def test_the_memory_probe_needs_a_memory():
    lab = move(PPOLab(), learning_rate=0.003, env="Memory-probe")
    assert abs(lab.wait().mean_return) < 0.35
    assert move(lab, memory="gru").wait().mean_return > 0.9


# In context: the labs, chapters 7 and 8, notebooks 7 and 8, and the guide.


@pytest.mark.parametrize("chapter", ["07-learning-from-others", "08-in-context"])
def test_a_chapters_lab_is_the_one_whose_collapse_the_book_reports(no_training, chapter):
    lab, stored = lab_in_chapter(chapter, "InContextLab"), studies.load("map")
    assert lab.result.score_by_generation[-1] > 20
    assert move(lab, oracle_prob=0.9).settings == InContext(oracle_prob=0.9)
    assert stored[lab.settings].final.high < 9
    assert stored[move(lab, oracle_prob=0).settings].final.high < 4


@pytest.mark.slow
def test_as_on_the_map_strong_oracles_fail_unless_they_are_often_hidden():
    lab = move(InContextLab(), oracle_prob=0.9)
    lab.add_seeds()
    lab.add_seeds()
    lab.wait()
    in_full_view = last_generation(lab.results).mean()
    assert in_full_view < 11  # about one seed in five passes 10, as on the map
    assert last_generation(three_seeds(move(lab, visibility=0.5))).mean() > 13
    lab.set(visibility=1, discount=0.5)  # chapter 7: the edge depends on the training
    assert last_generation(three_seeds(lab)).mean() > 11


@pytest.mark.slow
def test_useless_and_perfect_oracles_both_fail_and_hiding_perfect_ones_helps():
    lab = InContextLab()
    middling = lab.result.score_by_generation[-1]
    useless = last_generation(three_seeds(move(lab, oracle_prob=0)))
    perfect = three_seeds(move(lab, oracle_prob=1))
    assert useless.max() < 5 and last_generation(perfect).mean() < 7 and middling > 20
    # The guide's trap: the worse teachers give the better training curve.
    usual = as_drawn(studies.agent("slots-lab"), "mean_return")[-1]
    assert all(as_drawn(one, "mean_return")[-1] > 2 * usual for one in perfect)
    rare = last_generation(three_seeds(move(lab, visibility=0.1))).mean()
    assert last_generation(perfect).mean() + 3 < rare < middling - 3


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["lab", "quick"])
def test_hiding_a_tenth_of_the_elders_costs_far_more_than_a_tenth(preset):
    lab = InContextLab(preset=preset)
    before = lab.result.score_by_generation[-1]
    assert 11 < move(lab, eval_visibility=0.9).wait().score_by_generation[-1] < 0.7 * before


def test_a_population_of_one_accumulates(no_training):
    lab = move(lab_in_chapter("08-in-context", "InContextLab"), population=1)
    scores = studies.load("limits")[lab.settings].scores
    assert (scores[:, -1] > 3 * scores[:, 0]).all()


def test_stronger_oracles_lift_the_grus_plateau(no_training):
    lab, plateau = InContextLab(memory="gru", discount=0.6), studies.load("plateau")
    before = plateau[lab.settings].final
    assert plateau[move(lab, oracle_prob=0.85).settings].final.low > before.high


# In weights: the labs.


def test_more_entropy_puts_one_long_life_ahead_on_most_seeds_but_not_all(no_training):
    lab, stored = InWeightsLab(), studies.load("in-weights")
    alone = studies.agent("in-weights-brief-alone")
    assert lab.result.score_by_generation[-1] > alone.score_by_generation[-1]
    # A shorter run is the start of a longer one.
    last = lab.settings.generations - 1
    generations = stored[move(lab, entropy=0.1, generations=8).settings].scores[:, last]
    one_life = stored[InWeights(method="alone", entropy=0.1)].scores[:, last]
    assert 0.7 < np.mean(one_life > generations) < 1


# Inside a lineage: the labs, chapter 8 and the guide.


def test_the_symbols_that_the_notebook_asks_for_are_found_and_then_told():
    notebook = (ROOT / "memlab/notebooks/labs.ipynb").read_text(encoding="utf-8")
    asked = re.search(r"generation (\d) discovered.*generation (\d) was told", notebook)
    finder, pupil = map(int, asked.groups())
    page = Page(LineageLab())
    page.wait()
    steps = page["figure"]
    # An elder is kept as its last trial began, so what it found in that trial is not passed on.
    known = max(len(trial["action"]) - 1 for trial in steps["lives"][finder - 1][:-1])
    positions = [n for n in range(known) if steps["found"][n] == finder - 1]
    assert len(positions) > 0
    first, *_, last = steps["lives"][pupil - 1]
    for position in (positions[0], positions[-1]):
        symbol = steps["worlds"][0][position]
        assert first["advice"][position][-1] == first["action"][position] == symbol
        assert (last["advice"][position], last["action"][position]) == ([-1] * 3, symbol)
    finders = [set(page.move(sequence=n).states()[-1]["figure"]["found"]) for n in range(1, 11)]
    assert any(set(range(8)) - found for found in finders)  # not every generation discovers


# When generations win: the labs and chapter 11.


def test_a_few_members_outrun_the_ideal_learner_and_a_little_noise_undoes_many(monkeypatch):
    monkeypatch.setattr(RunInProgress, "_train", lambda *_: pytest.fail("the lab trained"))
    lab, ideal = CultureLab(), ideal_scores(3, 48, 24)[-1]

    def final(**values):
        return move(lab, **values).wait().score_by_generation[-1]

    assert final(population=2) < ideal < final(population=16)
    assert final(population=32, copy_noise=0.02) > ideal > final(copy_noise=0.3)


# Memories compared: the labs and chapter 13.


@pytest.mark.slow
def test_a_window_has_a_sharp_edge():
    lab = MemoryLab(memory="window", length=32)
    assert lab.wait().mean_return > 0.9
    assert abs(move(lab, length=33).wait().mean_return) < 0.2  # three standard errors


# Episodic memory: the labs and chapter 14.


@pytest.mark.extended
def test_fast_swaps_leave_only_the_cues_and_even_transitions_leave_nothing():
    lab = EpisodicLab()
    rewards = move(lab, swap_prob=0.5, preset="quick", trials=100).wait().reward
    assert [*rewards["lstm"], rewards["agent"][0]] == pytest.approx([0.5] * 3, abs=0.03)
    assert rewards["agent"][1] > 0.65
    rewards = move(lab, preset="brief", trials=40, swap_prob=0.1, common_prob=0.5).wait().reward
    assert np.array(list(rewards.values())) == pytest.approx(0.5, abs=0.03)


# The frontier: the labs and chapter 15.


def test_least_visited_catches_up_only_when_no_loop_is_counted(no_training):
    lab = move(FrontierLab(programs=512, episodes=512), preset="quick")
    stored = studies.load("frontier")

    def covered(**changes):
        by_seed = stored[move(lab, **changes).settings].by_seed
        names = ("agent", "least_visited", "depth_first", "breadth_first", "random")
        return [by_seed[f"return/{name}"] for name in names]

    for learned, least_visited, *others in (covered(loops=0), covered(loops=0.4, counted=0)):
        assert least_visited == pytest.approx(learned, abs=0.5)
        assert (np.max(others, axis=0) < learned - 5).all()
    learned, least_visited, depth_first, *_ = covered(counted=1)
    assert least_visited.mean() < depth_first.mean() < learned.mean()


@pytest.mark.slow
def test_the_frontier_labs_own_budget_shows_that_too():
    lab = FrontierLab()
    assert lab.result.mean_return > lab.result.baselines["least_visited"] + 2
    without = move(lab, loops=0).wait()
    assert without.baselines["least_visited"] == pytest.approx(without.mean_return, abs=0.5)
    assert without.baselines["depth_first"] < without.mean_return - 5


# A world model: the labs and chapter 16.


@pytest.mark.slow
def test_a_dear_kl_loses_the_cue_and_the_actor_can_only_guess():
    lab = WorldModelLab()
    before, after = lab.result, move(lab, kl_weight=100).wait()
    assert as_drawn(after, "kl")[-1] < 0.3 * as_drawn(before, "kl")[-1]
    assert before.rollouts["imagined"]["reward"][before.rollouts["playing"]].max() > 0.9
    assert after.rollouts["imagined"]["reward"][after.rollouts["playing"]].max() < 0.8
    assert after.mean_return < 0.75 < 0.9 < before.mean_return
