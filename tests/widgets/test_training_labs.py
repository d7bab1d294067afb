import html
import re
import threading
from dataclasses import replace
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pytest
from IPython.display import DisplayHandle

import memlab
from memlab import PPO, InContext, RunError, SettingsError, widgets
from memlab.labs.drawing import View
from memlab.runs.in_progress import RunInProgress
from memlab.widgets import (
    CultureLab,
    EpisodicLab,
    FrontierLab,
    GoalsLab,
    InContextLab,
    InWeightsLab,
    MemoryLab,
    PPOLab,
    TourLab,
    WorldModelLab,
)

OTHER_LABS = (
    InWeightsLab,
    PPOLab,
    MemoryLab,
    TourLab,
    GoalsLab,
    EpisodicLab,
    FrontierLab,
    WorldModelLab,
)


def lab_threads():
    return [thread for thread in threading.enumerate() if thread.name == "memlab-lab"]


@pytest.fixture
def lab():
    made = InContextLab()
    yield made
    made.stop()
    for thread in lab_threads():
        thread.join()


@pytest.fixture
def held(monkeypatch):
    """Holds every run after its first chunk of training, until `held.go.set()`."""
    advance = RunInProgress.advance

    def hold(running):
        advance(running)
        if running.updates_done:
            hold.reached.set()
            assert hold.go.wait(120)

    hold.reached, hold.go = threading.Event(), threading.Event()
    monkeypatch.setattr(RunInProgress, "advance", hold)
    yield hold
    hold.go.set()


@pytest.fixture
def cell(monkeypatch):
    """After `cell(name)`, the kernel seems to be running that cell afresh."""

    def start(name, named=True, typing=False):
        request = {
            "header": {"msg_id": uuid4().hex},
            "metadata": {"cellId": name} if named else {},
            "content": {"code": uuid4().hex if named else name, "allow_stdin": typing},
        }
        shell = SimpleNamespace(kernel=SimpleNamespace(get_parent=lambda: request))
        monkeypatch.setattr("memlab.labs.workers.get_ipython", lambda: shell)

    return start


def pasted(lab):
    """The variables that the lab's code leaves, when it is run in an empty namespace."""
    [code] = re.findall("<code>(.*)</code>", lab.panel.code.value, re.DOTALL)
    exec(html.unescape(code), variables := {})
    return variables


def legend(lab):
    return [text.get_text() for text in lab._draw(lab._view).legends[0].get_texts()]


@pytest.mark.parametrize(
    "kind",
    [InContextLab, *OTHER_LABS],
)
def test_a_lab_opens_on_a_stored_result_and_says_so(kind, compilations):
    with compilations() as compiled:
        lab = kind()
        result = lab.wait()
    assert compiled == []
    assert result.settings == lab.settings
    assert "A stored result" in lab.panel.status.value
    assert "(one seed)" in lab.panel.headline.value
    assert "base64,iVBOR" in lab.figure.value


@pytest.mark.slow
def test_twenty_slider_values_compile_nothing(lab, compilations):
    lab.train()
    lab.wait()
    assert "trained here" in lab.panel.status.value
    lab.set(steps=20_480)
    lab.wait()
    scores = set()
    with compilations() as compiled:
        for n in range(20):
            name = ("visibility", "oracle_prob", "eval_visibility")[n % 3]
            lab.controls[name].value = n / 20
            scores.add(lab.wait().score_by_generation[-1])
    assert compiled == []
    assert len(scores) > 15


def test_a_burst_ends_on_the_last_values_equal_to_the_librarys_result(lab):
    drawn = []
    lab.figure.observe(lambda _: drawn.append((lab.figure.value, lab.settings)), "value")
    for n in range(1, 26):
        lab.controls["visibility"].value = n / 50
        lab.controls["oracle_prob"].value = 0.5 + n / 100
    result = lab.wait()
    assert lab_threads() == []
    assert result.settings == InContext(preset="lab", visibility=0.5, oracle_prob=0.75)
    assert drawn
    assert all(html.escape(f"{settings!r}.") in image for image, settings in drawn)
    assert pasted(lab)["result"].summary() == result.summary()


def test_visibility_in_the_generations_and_going_back_need_no_training(lab, monkeypatch):
    lab.set(oracle_prob=0.5)
    first = lab.wait()
    monkeypatch.delattr(RunInProgress, "advance")
    lab.set(eval_visibility=0.25)
    assert lab.wait().score_by_generation[-1] < 10 < first.score_by_generation[-1]
    lab.set(eval_visibility=1)
    assert lab.result is first
    lab.controls["oracle_prob"].value = 0.33
    assert "A stored result" in lab.panel.status.value


def test_earlier_runs_stay_labelled_until_cleared(lab):
    lab.set(visibility=0.5)
    lab.wait()
    assert legend(lab)[:2] == ["This run: one seed", "Earlier: visibility 1"]
    lab.panel.clear.click()
    assert not any("Earlier" in text for text in legend(lab))


def test_more_seeds_give_an_interval(lab):
    lab.panel.add_seeds.click()
    lab.wait()
    assert [result.settings.seed for result in lab.results] == [0, 1, 2]
    mean = np.mean([result.score_by_generation[-1] for result in lab.results])
    assert re.search(rf"{mean:.1f} ± .* 3 seeds", lab.panel.headline.value)


def test_stop_answers_before_the_run_does_and_train_starts_again(lab, held):
    lab.set(visibility=0.5)
    assert held.reached.wait(120)
    assert lab.result is None
    lab.panel.stop.click()
    assert "Stopped" in lab.panel.status.value
    held.go.set()
    assert lab.wait() is None
    assert "Stopped" in lab.panel.status.value
    with pytest.raises(RunError, match="no finished run"):
        lab.save("unused")
    lab.panel.train.click()
    assert lab.wait().settings.visibility == 0.5


@pytest.mark.parametrize("names_its_cells", [True, False])
def test_running_the_cell_again_stops_the_old_lab(names_its_cells, cell, held):
    cell("lab", named=names_its_cells)
    lab = InContextLab(steps=10**8)
    assert held.reached.wait(120)
    cell("lab", named=names_its_cells)
    again = InContextLab()
    held.go.set()
    assert lab.wait(120) is None
    again.wait()
    assert lab_threads() == []


def test_a_cell_that_now_makes_another_kind_of_lab_stops_its_old_one(cell, held):
    cell("lab")
    lab = InContextLab(steps=10**8)
    cell("lab")
    PPOLab()
    stopped = "Stopped" in lab.panel.status.value
    lab.stop()
    held.go.set()
    assert lab.wait(120) is None
    assert stopped


@pytest.mark.parametrize("place", ["two cells", "one cell", "a script"])
@pytest.mark.slow
def test_two_labs_of_a_kind_train_side_by_side(place, cell, held):
    if place != "a script":
        cell("first")
    first = InContextLab(visibility=0.5)
    if place == "two cells":
        cell("second")
    second = InContextLab(visibility=0.25)
    held.go.set()
    for lab in (first, second):
        assert lab.wait() is not None
        assert lab.result.summary() == memlab.run(lab.settings).summary()


def test_making_a_lab_does_not_wait_for_the_frames_of_its_run(monkeypatch):
    # On a busy machine frames come faster than they are drawn, and that wait would last the run.
    events = []
    monkeypatch.setattr(InContextLab, "_train", lambda *_: events.append("train"))
    monkeypatch.setattr(InContextLab, "_show_figure", lambda *_, **__: events.append("show"))
    InContextLab(visibility=0.5).wait()
    assert events == ["show", "train"]


def test_an_error_in_the_worker_is_shown_as_text_and_raised(lab, monkeypatch):
    def fail(running):
        raise OSError("<b>out of luck")

    with monkeypatch.context() as patch:
        patch.setattr(RunInProgress, "advance", fail)
        lab.set(visibility=0.5)
        with pytest.raises(OSError, match="out of luck"):
            lab.wait()
    assert "OSError: &lt;b&gt;out of luck" in lab.panel.status.value
    lab.panel.train.click()
    assert lab.wait()


def test_a_bad_value_changes_nothing(lab):
    with pytest.raises(SettingsError, match="visibility must be a number from 0 to 1"):
        lab.set(visibility=2)
    assert lab.result.settings == lab.settings == InContext(preset="lab")


def test_memory_and_preset_give_way_to_each_other(lab, monkeypatch):
    monkeypatch.setattr(lab._trainer, "submit", lambda task: None)
    lab.controls["memory"].value = "gru"
    assert lab.settings == InContext(memory="gru")
    lab.controls["preset"].value = "lab"
    assert lab.controls["memory"].value == "slots"
    lab.controls["preset"].value = "reference"
    assert (lab.settings, lab.controls["memory"].value) == (InContext(preset="reference"), "gru")


def test_saving_never_overwrites(lab, tmp_path):
    lab.panel.folder.value = str(tmp_path / "mine")
    lab.panel.save.click()
    assert memlab.load(tmp_path / "mine").summary() == lab.result.summary()
    lab.panel.save.click()
    assert "Not saved" in lab.panel.saved.value


def test_a_second_save_offers_a_fresh_folder(lab, tmp_path):
    lab.save(tmp_path / "mine")
    lab.save(tmp_path / "mine-2")
    lab.panel.folder.value = str(tmp_path / "mine")
    lab.panel.save.click()
    assert "resume" not in lab.panel.saved.value
    assert lab.panel.folder.value == str(tmp_path / "mine-3")
    lab.panel.save.click()
    assert memlab.load(tmp_path / "mine-3").settings == lab.settings


@pytest.mark.parametrize(
    "change", [lambda lab: lab.set(visibility=0.5), InContextLab.add_seeds, InContextLab.train]
)
def test_saved_in_goes_when_the_results_change(lab, change, tmp_path):
    lab.panel.folder.value = str(tmp_path / "mine")
    lab.panel.save.click()
    lab.clear()
    assert "Saved in" in lab.panel.saved.value
    change(lab)
    lab.wait()
    assert lab.panel.saved.value == ""
    assert lab.panel.folder.value == str(tmp_path / "mine-2")


@pytest.mark.parametrize("name", ["", "  ", ".", "x" * 300, "a\0b", "notes/<b>run", "notes"])
def test_a_folder_that_cannot_be_used_is_refused_in_words(lab, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("mine")
    lab.panel.folder.value = name
    lab.panel.save.click()
    assert "Not saved: " in lab.panel.saved.value
    assert "<b>" not in lab.panel.saved.value
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_every_seed_is_saved(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    lab.add_seeds()
    lab.wait()
    lab.save(tmp_path / "python")
    lab.panel.folder.value = "~/button"
    lab.panel.save.click()
    for folder in (tmp_path / "python", tmp_path / "button"):
        saved = [memlab.load(folder / inside) for inside in ("", "seed-1", "seed-2")]
        assert [x.summary() for x in saved] == [x.summary() for x in lab.results]
    assert "seed-1, seed-2" in lab.panel.saved.value


@pytest.mark.slow
def test_the_same_run_in_python_has_every_seed(lab):
    lab.set(seed=4, visibility=0.5)
    lab.add_seeds()
    lab.wait()
    again = pasted(lab)["results"]
    assert [x.settings.seed for x in again] == [4, 5, 6]
    assert [x.summary() for x in again] == [x.summary() for x in lab.results]


@pytest.mark.parametrize("kind", [CultureLab, *OTHER_LABS])
def test_every_labs_code_runs_in_a_fresh_cell(kind, monkeypatch):
    monkeypatch.setattr(memlab, "run", lambda settings: settings)
    lab = kind()
    assert pasted(lab)["result"] == lab.settings


def untrained(kind, monkeypatch):
    lab = kind()
    monkeypatch.setattr(lab._trainer, "submit", lambda task: None)
    monkeypatch.setattr(lab._painter, "submit", lambda task: None)
    return lab


@pytest.mark.slow
@pytest.mark.parametrize("kind", [TourLab, GoalsLab])
def test_noise_in_a_harder_world_needs_no_training(kind, monkeypatch):
    lab = kind()
    clear = lab.wait().score_by_generation
    monkeypatch.delattr(RunInProgress, "advance")
    lab.controls["copy_noise"].value = 1
    noisy = lab.wait().score_by_generation
    assert abs(noisy[-1] - clear[0]) < (clear[-1] - clear[0]) / 3
    assert "Earlier: copy noise 0" in legend(lab)


def test_the_in_context_lab_takes_another_task(monkeypatch):
    lab = untrained(InContextLab, monkeypatch)
    lab.set(task="tour")
    assert lab.result.settings == InContext(task="tour")
    assert (lab.controls["memory"].value, lab.controls["population"].value) == ("edges", 32)


def test_the_memory_lab_moves_the_chain_and_keeps_the_size_of_an_update(monkeypatch):
    lab = untrained(MemoryLab, monkeypatch)
    lab.controls["length"].value, lab.controls["rollout"].value = 30, 8
    assert lab.settings.env_params == (("memory_length", 30),)
    assert lab.settings.training.steps_per_update == lab.opening.training.steps_per_update
    lab.set(length=7, memory="transformer")
    assert lab.controls["learning_rate"].value == pytest.approx(0.003)
    assert lab.controls["length"].value == 7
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
    ],
)
def test_a_control_with_no_effect_is_disabled_and_says_why(kind, change, idle, monkeypatch):
    lab = untrained(kind, monkeypatch)
    opening = {name: getattr(lab.settings, name) for name in change}
    lab.set(**change)
    also = ["population"] if kind is InWeightsLab else []
    assert [name for name, control in lab.controls.items() if control.disabled] == [idle, *also]
    assert "No effect" in lab.form.notes[idle].value
    lab.set(**opening)
    assert not lab.controls[idle].disabled
    assert "No effect" not in lab.form.notes[idle].value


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
def test_a_disabled_slider_really_has_no_effect(settings):
    lab = getattr(widgets, f"{type(settings).__name__}Lab")()
    [name] = lab._without_effect(settings).keys() & lab.controls.keys()
    low, high = (memlab.run(replace(settings, **{name: value})) for value in (0.1, 0.9))
    np.testing.assert_equal(low.training, high.training)
    np.testing.assert_equal(low.measured, high.measured)


def test_seeds_cannot_be_added_past_the_limit(monkeypatch):
    lab = untrained(PPOLab, monkeypatch)
    for _ in range(10):
        assert not lab.panel.add_seeds.disabled
        lab.add_seeds()
    assert lab.panel.add_seeds.disabled


def test_a_choice_that_clashes_with_another_setting_goes_back_and_says_why(monkeypatch):
    lab = untrained(InContextLab, monkeypatch)
    lab.set(fixed_oracles=(0, 0.5, 1))
    lab.controls["population"].value = 5
    assert lab.controls["population"].value == lab.settings.population == 3
    assert "fixed_oracles must have one value for each" in lab.form.notes["population"].value


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (PPOLab, {"env": "Memory-probe"}),
        (WorldModelLab, {"env": "CartPole-v1"}),
        (InContextLab, {"length": 4}),
    ],
)
def test_earlier_runs_are_drawn_only_beside_runs_of_their_own_task(kind, change, monkeypatch):
    lab = untrained(kind, monkeypatch)
    opening = {name: getattr(lab.settings, name) for name in change}
    lab.set(**change)
    assert lab._view.earlier == ()
    assert lab.panel.clear.disabled
    lab.set(**opening, seed=1)
    assert "Earlier: seed 0" in legend(lab)


def test_the_still_picture_is_the_figure_on_show_even_in_mid_run(lab, cell, held, monkeypatch):
    outputs = []
    monkeypatch.setattr("memlab.labs.training._SECONDS_BETWEEN_FRAMES", -1)
    monkeypatch.setattr(DisplayHandle, "display", lambda _, x, **__: outputs.append(x))
    monkeypatch.setattr(DisplayHandle, "update", lambda _, x, **__: outputs.append(x))
    cell("lab", typing=True)
    lab._ipython_display_()
    lab.set(visibility=0.5, seed=3)
    assert held.reached.wait(120)
    lab._painter.wait()
    assert lab.figure.value in outputs[-1]["text/html"]
    assert f"{lab.settings!r}, unfinished" in outputs[-1]["text/plain"]
    held.go.set()


@pytest.mark.slow
def test_in_weights_generations_appear_one_by_one_and_then_the_single_life(monkeypatch):
    views, publish = [], InWeightsLab._publish
    monkeypatch.setattr(InWeightsLab, "_publish", lambda *x: (views.append(x[1]), publish(*x)))
    result = InWeightsLab(steps=2048, generations=3).wait()
    assert result.summary() == memlab.run(result.settings).summary()
    growing = [view for view in views if view.unfinished]
    assert {len(view.unfinished.score_by_generation) for view in growing} == {1, 2}
    assert views[-1].controls[0].settings.method == "alone"


@pytest.mark.slow
def test_ppo_sliders_reach_the_trainer_without_compiling(compilations):
    lab = PPOLab(steps=20_000)
    before = lab.wait()
    with compilations() as compiled:
        for name, value in {
            "clip": 0.01,
            "entropy": 1,
            "gae_lambda": 0,
            "learning_rate": 0.1,
        }.items():
            lab.controls[name].value = value
        after = lab.wait()
    assert compiled == []
    assert after.settings == PPO(
        steps=20_000, clip=0.01, entropy=1, gae_lambda=0, learning_rate=0.1
    )
    assert after.mean_return < before.mean_return


def test_a_figure_that_is_drawn_again_equals_a_new_one():
    lab = InContextLab()
    stored = lab._view
    new = lab._draw(stored)._repr_png_()
    other = InContextLab(preset="quick")._view
    for view in (replace(other, earlier=stored.results), View(InContext(length=6, generations=3))):
        again = lab._draw(view)._repr_png_()
        lab._canvas = None
        assert again == lab._draw(view)._repr_png_() != new
        assert lab._draw(stored)._repr_png_() == new
