import gc
import json
import re
import threading
import weakref
from dataclasses import replace
from uuid import uuid4

import ipywidgets
import numpy as np
import pytest
from pages import Page, lines_of

import memlab
from memlab import PPO, InContext, RunError, SettingsError, widgets
from memlab.cli import main
from memlab.labs.training import TrainingLab
from memlab.runs.in_progress import RunInProgress
from memlab.widgets import (
    CultureLab,
    FrontierLab,
    GoalsLab,
    InContextLab,
    InWeightsLab,
    MemoryLab,
    PPOLab,
    TourLab,
    WorldModelLab,
)

LABS = [x for name in widgets.__all__ if issubclass(x := getattr(widgets, name), TrainingLab)]
SHORT = 20_480  # steps, where it matters only that there is a run


@pytest.fixture
def page():
    return Page(InContextLab())


@pytest.fixture
def lab(page):
    return page.lab


@pytest.fixture
def small_chunks(monkeypatch):
    """One update, or one block of the measuring, however quick the machine is."""
    monkeypatch.setattr("memlab.labs.training._LONGEST_CHUNK", 0)


@pytest.fixture
def cell(monkeypatch):
    """`cell(name, *labs)` shows labs as if the kernel were running that cell afresh."""

    def run(name, *labs, named=True):
        request = {
            "header": {"msg_id": uuid4().hex},
            "metadata": {"cellId": name} if named else {},
            "content": {"code": uuid4().hex if named else name, "allow_stdin": True},
        }
        monkeypatch.setattr("memlab.labs.screen._request", lambda: request)
        for lab in labs:
            lab._ipython_display_()

    monkeypatch.setattr("memlab.labs.screen._by_cell", {})
    return run


def pasted(page):
    """The variables that the lab's code leaves, when it is run in an empty namespace."""
    exec(page["code"], variables := {})
    return variables


def earlier(page):
    return {name: x["colour"] for name, x in page.lines.items() if name.startswith("Earlier")}


def open_widgets():
    return len(ipywidgets.widgets.widget._instances)


@pytest.mark.parametrize("kind", LABS)
def test_a_lab_opens_on_a_stored_result_and_shows_its_settings(kind, compilations, monkeypatch):
    with compilations() as compiled:
        page = Page(kind())
    assert compiled == []
    assert page.lab.result.settings == page.lab.settings
    assert "nothing was trained" in page["status"]
    assert "(one seed)" in page["headline"]
    assert page.lines and json.dumps(page.screen.page.state, allow_nan=False)
    assert all(one.label in page["caption"] for one in kind.table.values())
    monkeypatch.setattr(memlab, "run", lambda settings: settings)
    assert pasted(page)["result"] == page.lab.settings


@pytest.mark.slow
def test_twenty_slider_values_compile_nothing(page, compilations):
    page.ask("train").wait()
    assert page["status"].startswith("Finished: trained here")
    page.lab.set(steps=SHORT)
    page.wait()
    scores = set()
    with compilations() as compiled:
        for n in range(20):
            name = ("visibility", "oracle_prob", "eval_visibility")[n % 3]
            scores.add(page.move(**{name: (n + 1) / 20}).wait().score_by_generation[-1])
    assert compiled == []
    assert len(scores) > 15


def test_a_burst_ends_on_the_last_values_equal_to_the_librarys_result(page):
    for n in range(1, 11):
        page.move(visibility=n / 20, oracle_prob=round(0.65 + n / 100, 2))
    result = page.wait()
    assert result.settings == InContext(preset="lab", visibility=0.5, oracle_prob=0.75)
    assert page.lines["This run"]["y"]["mean"] == pytest.approx(result.score_by_generation, 1e-5)
    assert pasted(page)["result"].summary() == result.summary()


def test_the_curve_grows_and_an_estimate_is_labelled_until_it_is_whole(page, small_chunks):
    page.lab.set(steps=SHORT)
    states = page.states()
    training = [x["figure"]["charts"][0]["marks"][-1] for x in states if "Training" in x["status"]]
    assert [len(x["x"]) for x in training if x["look"] != "faint"] == list(range(1, 10))
    estimates = [x for x in states if "First estimate" in lines_of(x)]
    assert len(estimates) > 2 and not any(x["headline"] for x in estimates)
    assert "First estimate" not in page.lines
    assert "unfinished" in estimates[0]["caption"] and "unfinished" not in page["caption"]


def test_a_lab_says_that_it_will_compile_before_it_does(page, compilations):
    with compilations() as compiled:
        page.lab.set(steps=SHORT, generations=3, sequences=3)
        assert "Compiling" in page["status"] and page["compiling"]
        compiled.clear()
        assert not page.ask("advance")["compiling"] and compiled
        compiled.clear()
        page.wait()
    assert compiled == []


def test_nothing_happens_unless_someone_asks_and_no_thread_is_started(page, monkeypatch):
    page.lab.set(steps=SHORT)
    page.wait()  # a compilation runs its programs side by side, and waits for them
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread"))
    page.lab.set(steps=10**8)
    progress = page["progress"]
    assert page.ask("ping")["progress"] == progress < page.ask("advance")["progress"]
    with pytest.raises(TimeoutError):
        page.lab.wait(0.01)


def test_visibility_in_the_generations_and_going_back_need_no_training(page, monkeypatch):
    first = page.move(oracle_prob=0.5).wait()
    monkeypatch.delattr(RunInProgress, "_train")
    hidden = page.move(eval_visibility=0.25).wait()
    assert hidden.score_by_generation[-1] < 10 < first.score_by_generation[-1]
    assert page.move(eval_visibility=1).lab.result is first
    assert "A stored agent" in page.move(oracle_prob=1 / 3)["status"]


def test_earlier_runs_keep_their_colours_and_labels_until_cleared(page):
    page.lab.set(sequences=32)
    page.wait()
    page.ask("clear")
    colours = {}
    for n in range(8):
        page.move(eval_visibility=n / 10).wait()
        assert len(set(earlier(page).values())) == min(n + 1, 5)
        assert all(colours.setdefault(name, x) == x for name, x in earlier(page).items())
    assert "Earlier: Visibility in the generations 0.6" in earlier(page)
    assert not earlier(page.ask("clear"))


def test_a_full_history_never_drops_what_is_on_show(page, monkeypatch):
    monkeypatch.setattr("memlab.labs.runs.MOST_KEPT", 3)
    first = page.lab.result
    for visibility in (0.5, 0.6, 0.7):
        page.lab.set(eval_visibility=visibility, sequences=32)
        page.wait()
        page.lab.set(eval_visibility=1, sequences=256)
        assert page.lab.result is first


def test_an_earlier_curve_has_no_gaps(no_training):
    page = Page(MemoryLab())
    page.lab.result.training["episodes"][20:40] = 0
    page.move(seed=1)
    assert None not in page.lines["Earlier: Seed 0"]["y"]["mean"]


def test_more_seeds_give_an_interval_are_not_called_stored_and_are_all_saved(
    page, tmp_path, monkeypatch, capsys
):
    page.ask("add_seeds").wait()
    results = page.lab.results
    assert [result.settings.seed for result in results] == [0, 1, 2]
    mean = np.mean([result.score_by_generation[-1] for result in results])
    assert re.search(rf"{mean:.1f} ± .* 3 seeds", page["headline"])
    assert "trained here" in page["status"] and "1 of these 3 runs came with" in page["status"]

    monkeypatch.setenv("HOME", str(tmp_path))
    page.lab.save(tmp_path / "python")
    page.ask("save", folder="~/button")
    for folder in (tmp_path / "python", tmp_path / "button"):
        saved = [memlab.load(folder / inside) for inside in ("", "seed-1", "seed-2")]
        assert [x.summary() for x in saved] == [x.summary() for x in results]
    assert "seed-1, seed-2" in page["saving"]["message"]
    main(["show", str(folder)])
    assert str(folder / "seed-2") in capsys.readouterr().err


def test_stop_holds_and_train_carries_on_to_the_same_result(page, small_chunks):
    page.lab.set(steps=SHORT)
    progress = page.ask("advance").ask("advance").ask("stop")["progress"]
    assert page.ask("advance")["progress"] == progress > 0
    assert "Stopped" in page["status"] and "This run" in page.lines
    assert page.wait() is None and "stop" not in page.enabled
    with pytest.raises(RunError, match="no finished run"):
        page.lab.save("unused")
    assert page.ask("train").ask("advance")["progress"] > progress
    assert page.wait().summary() == memlab.run(page.lab.settings).summary()


def test_an_interrupt_stops_a_run_and_train_starts_it_again(page, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    page.lab.set(steps=10 * SHORT, seed=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunInProgress, "advance", interrupt)
        page.lab.wait()
    assert "Stopped" in page["status"]
    assert page.ask("train").wait().settings.seed == 1


def test_the_culture_lab_keeps_its_stored_agent_through_stop_and_train(monkeypatch, small_chunks):
    monkeypatch.delattr(RunInProgress, "_train")
    page = Page(CultureLab(sequences=128)).ask("stop")
    assert page.lab.result is None
    assert page.ask("train").wait() and "nothing was trained" in page["status"]


def test_two_labs_of_a_kind_train_side_by_side(small_chunks):
    pages = [Page(InContextLab(steps=SHORT, sequences=64, visibility=x)) for x in (0.5, 0.25)]
    while any(page["busy"] for page in pages):
        for page in pages:
            page.ask("advance")
    for page in pages:
        assert page.lab.result.summary() == memlab.run(page.lab.settings).summary()


@pytest.mark.parametrize("named", [True, False])
def test_running_a_cell_again_closes_what_it_showed_and_nothing_else(cell, named):
    cell("other", kept := InContextLab(), PPOLab(), named=named)
    cell("lab", first := InContextLab(), named=named)
    count = open_widgets()
    cell("lab", InContextLab(), named=named)
    assert open_widgets() == count
    assert (len(kept._screens), first._screens) == (1, [])
    cell("lab", first, named=named)
    assert open_widgets() == count and first.result


def test_a_lab_that_has_left_the_page_leaves_nothing_behind(cell):
    before = open_widgets()
    cell("lab", lab := InContextLab())
    lab._screens[0].answer("close")
    assert open_widgets() == before
    lab = weakref.ref(lab)
    gc.collect()
    assert lab() is None


def test_an_error_is_shown_and_raised(page, monkeypatch):
    def fail(*_):
        raise OSError("out of luck")

    with monkeypatch.context() as patch:
        patch.setattr(RunInProgress, "advance", fail)
        page.lab.set(steps=SHORT)
        with pytest.raises(OSError, match="out of luck"):
            page.wait()
    assert page["status"] == "Failed. OSError: out of luck"
    assert page.ask("train").wait()


def test_a_bad_value_changes_nothing(lab):
    with pytest.raises(SettingsError, match="visibility must be a number from 0 to 1"):
        lab.set(visibility=2)
    assert lab.result.settings == lab.settings == InContext(preset="lab")


@pytest.mark.parametrize(
    "given", [{"learning_rate": 0.9}, {"entropy": 0}, {"gae_lambda": 0.975}, {"seed": 12}]
)
def test_a_control_shows_any_value_from_python(given, no_training):
    [(name, value)] = given.items()
    control = Page(PPOLab(**given)).controls[name]
    assert (control.value, control.label) == (value, str(value))


def test_memory_and_preset_give_way_to_each_other(no_training, page):
    assert page.move(memory="gru").lab.settings == InContext(memory="gru")
    assert page.move(preset="lab").controls["memory"].value == "slots"
    assert page.move(preset="reference").lab.settings == InContext(preset="reference")
    assert page.controls["memory"].value == "gru"


def test_saving_says_where_and_a_double_click_saves_once(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert (
            page.ask("save", folder="mine")["saving"]["message"] == f"Saved in {tmp_path / 'mine'}"
        )
    assert memlab.load("mine").summary() == page.lab.result.summary()
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_saving_never_overwrites_and_offers_a_fresh_folder(page, tmp_path):
    page.lab.save(tmp_path / "mine")
    page.lab.save(tmp_path / "mine-2")
    saving = page.ask("save", folder=str(tmp_path / "mine"))["saving"]
    assert "Not saved" in saving["message"] and saving["folder"] == str(tmp_path / "mine-3")
    page.ask("save", folder=saving["folder"])
    assert memlab.load(tmp_path / "mine-3").settings == page.lab.settings


@pytest.mark.parametrize("change", [lambda lab: lab.set(visibility=0.5), InContextLab.train])
def test_saved_in_goes_when_the_results_change(no_training, page, change, tmp_path):
    page.ask("save", folder=str(tmp_path / "mine"))
    assert "Saved in" in page.ask("clear")["saving"]["message"]
    change(page.lab)
    assert page["saving"] == {"message": "", "folder": str(tmp_path / "mine-2"), "enabled": False}


@pytest.mark.parametrize("name", ["", "  ", ".", "x" * 300, "a\0b", "notes/run", "notes"])
def test_a_folder_that_cannot_be_used_is_refused_in_words(page, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("mine")
    assert "Not saved: " in page.ask("save", folder=name)["saving"]["message"]
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_the_same_run_in_python_has_every_seed(page):
    page.lab.set(seed=4, steps=SHORT, sequences=32)
    page.ask("add_seeds").wait()
    again = pasted(page)["results"]
    assert [x.settings.seed for x in again] == [4, 5, 6]
    assert [x.summary() for x in again] == [x.summary() for x in page.lab.results]


@pytest.mark.slow
@pytest.mark.parametrize("kind", [TourLab, GoalsLab])
def test_noise_in_a_harder_world_needs_no_training(kind, monkeypatch):
    page = Page(kind())
    clear = page.lab.result.score_by_generation
    monkeypatch.delattr(RunInProgress, "_train")
    noisy = page.move(copy_noise=1).wait().score_by_generation
    assert abs(noisy[-1] - clear[0]) < (clear[-1] - clear[0]) / 3
    assert "Earlier: Copying noise 0" in page.lines


def test_the_tour_lab_shows_its_lead_over_nearest_neighbour():
    page = Page(TourLab())
    result = page.lab.result
    for score in (result.score_by_generation[-1], result.references["nearest_neighbour"]):
        assert f"{score:.2f}" in page["headline"]


def test_the_in_context_lab_takes_another_task(page):
    page.lab.set(task="tour")
    assert page.lab.result.settings == InContext(task="tour")
    assert (page.controls["memory"].value, page.controls["population"].value) == ("edges", 32)


def test_the_memory_lab_moves_the_chain_and_keeps_the_size_of_an_update(no_training):
    page = Page(lab := MemoryLab()).move(length=30, rollout=8)
    assert lab.settings.env_params == (("memory_length", 30),)
    assert lab.settings.training.steps_per_update == lab.opening.training.steps_per_update
    lab.set(length=7, memory="transformer")
    assert (page.controls["learning_rate"].value, page.controls["length"].value) == (0.003, 7)
    with pytest.raises(SettingsError, match="length must be a whole number from 1 to 64"):
        lab.set(length=65)


@pytest.mark.parametrize(
    ("kind", "change", "idle"),
    [
        (WorldModelLab, {"env": "CartPole-v1"}, "corridor"),
        (FrontierLab, {"loops": 0}, "counted"),
        (PPOLab, {"env": "Policy-probe"}, "gae_lambda"),
        (InWeightsLab, {"method": "alone"}, "visibility"),
        (InContextLab, {"visibility": 0}, "oracle_prob"),
        (InContextLab, {"fixed_oracles": (0, 0.5, 1)}, "oracle_prob"),
        (TourLab, {"eval_visibility": 0}, "copy_noise"),
        (CultureLab, {"eval_visibility": 0}, "copy_noise"),
    ],
)
def test_a_control_with_no_effect_is_disabled_and_says_why(kind, change, idle, no_training):
    page = Page(lab := kind())
    opening = {name: getattr(lab.settings, name) for name in change}
    lab.set(**change)
    also = ["population"] if kind is InWeightsLab else []
    assert [name for name, control in page.controls.items() if control.disabled] == [idle, *also]
    assert "No effect" in page.notes[idle].value
    lab.set(**opening)
    assert not page.controls[idle].disabled
    assert "No effect" not in page.notes[idle].value


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        InContext(preset="lab", visibility=0),
        PPO(env="Truncation-probe", steps=4096),
        memlab.Frontier(preset="lab", loops=0, steps=3072),
    ],
    ids=repr,
)
def test_a_disabled_slider_really_has_no_effect(settings, no_training):
    page = Page(getattr(widgets, f"{type(settings).__name__}Lab")(**settings.given))
    [name] = (name for name, control in page.controls.items() if control.disabled)
    low, high = (memlab.run(replace(settings, **{name: value})) for value in (0.1, 0.9))
    np.testing.assert_equal(low.training, high.training)
    np.testing.assert_equal(low.measured, high.measured)


def test_seeds_cannot_be_added_past_the_limit(no_training, page):
    for _ in range(10):
        assert "add_seeds" in page.enabled
        page.ask("add_seeds")
    assert "add_seeds" not in page.enabled


def test_a_choice_that_clashes_with_another_setting_goes_back_and_says_why(no_training, page):
    page.lab.set(fixed_oracles=(0, 0.5, 1))
    assert page.move(population=5).controls["population"].value == page.lab.settings.population == 3
    assert "fixed_oracles must have one value for each" in page.notes["population"].value


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (PPOLab, {"env": "Memory-probe"}),
        (WorldModelLab, {"env": "CartPole-v1"}),
        (InContextLab, {"length": 4}),
    ],
)
def test_earlier_runs_are_drawn_only_beside_runs_of_their_own_task(kind, change, no_training):
    page = Page(lab := kind())
    opening = {name: getattr(lab.settings, name) for name in change}
    lab.set(**change)
    assert not earlier(page) and "clear" not in page.enabled
    lab.set(**opening, seed=1)
    assert "Earlier: Seed 0" in page.lines


@pytest.mark.slow
def test_in_weights_generations_appear_one_by_one_and_then_the_single_life():
    page = Page(InWeightsLab(steps=2048, generations=3))
    drawn = [lines_of(state) for state in page.states()]
    assert page.lab.result.summary() == memlab.run(page.lab.settings).summary()
    assert {len(x["This run"]["x"]) for x in drawn if "This run" in x} == {1, 2, 3}
    assert ["One lifetime, same steps" in x for x in drawn[-2:]] == [False, True]


@pytest.mark.slow
def test_ppo_sliders_reach_the_trainer_without_compiling(compilations):
    page, moves = (
        Page(PPOLab(steps=20_000)),
        dict(clip=0.01, entropy=1, gae_lambda=0, learning_rate=0.1),
    )
    before = page.wait()
    with compilations() as compiled:
        after = page.move(**moves).wait()
    assert compiled == []
    assert after.settings == PPO(steps=20_000, **moves)
    assert after.mean_return < before.mean_return
