"""`memlab lab`, driven in a real browser. Set MEMLAB_SCREENSHOTS to a folder to keep pictures."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

import memlab
from memlab.runs.files import write_json
from memlab.widgets import CultureLab, EpisodicLab, FrontierLab, InWeightsLab, WorldModelLab

pytestmark = pytest.mark.browser
expect.set_options(timeout=240_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("jupyter")
    for name, preference in {
        "notebook-extension/tracker": {"windowingMode": "none"},  # keep every cell in the page
        "apputils-extension/notification": {"fetchNews": "false"},
        "docmanager-extension/plugin": {"autosave": False},  # it can collide with a test's save
    }.items():
        write_json(home / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings", preference)
    variables = os.environ | {"JUPYTER_CONFIG_DIR": str(home), "JUPYTER_RUNTIME_DIR": str(home)}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [sys.executable, "-m", "memlab", "lab", "--", *options]
    with subprocess.Popen(command, cwd=home, env=variables) as process:
        try:
            while not list(home.glob("jpserver-*-open.html")):  # written after the .json
                assert process.poll() is None
                time.sleep(0.2)
            yield json.loads(next(home.glob("jpserver-*.json")).read_text())
        finally:
            process.terminate()
            # Having stopped its kernels, JupyterLab can wait for ever on one of its own threads.
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


@pytest.fixture(scope="module")
def page(browser, server):
    page = browser.new_page(viewport={"width": 1366, "height": 1000})
    page.goto(f"{server['url']}lab/tree/labs.ipynb?token={server['token']}")
    expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()
    page.keyboard.press("Control+b")  # hide the file browser
    menu(page, "Run", "Run All Cells")
    expect(page.locator(".memlab-lab")).to_have_count(12)
    return page


@pytest.fixture
def notebook(browser, server, request):
    """`notebook(*cells)` opens a new notebook and runs its first cell. It returns the page."""
    name = re.sub(r"\W", "-", request.node.name)
    page = browser.new_page(viewport={"width": 1366, "height": 1000})
    page.file = Path(server["root_dir"], f"{name}.ipynb")

    def open_with(*cells):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = list(map(nbformat.v4.new_code_cell, cells))
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), page.file)
        page.goto(f"{server['url']}lab/workspaces/{name}/tree/{name}.ipynb?token={server['token']}")
        expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()
        page.keyboard.press("Control+b")
        run_cell(page, 0)
        expect(page.locator(".memlab-lab img").first).to_be_visible()
        return page

    yield open_with
    page.close()
    api, token = browser.new_context().request, {"token": server["token"]}
    for session in api.get(f"{server['url']}api/sessions", params=token).json():
        if session["path"] == page.file.name:
            api.delete(f"{server['url']}api/sessions/{session['id']}", params=token)


def run_cell(page, index):
    page.locator(".jp-CodeCell .cm-content").nth(index).press("Control+Enter")


def saved_pictures(page):
    """Save the notebook, and return the HTML outputs in its file."""

    def is_save(request):
        return request.method == "PUT" and "api/contents" in request.url

    with page.expect_response(lambda x: is_save(x.request), timeout=60_000):
        for _ in range(10):  # JupyterLab ignores the keys until its last save has made a checkpoint
            with suppress(BrowserTimeout):
                with page.expect_request(is_save, timeout=3000):
                    page.keyboard.press("Control+s")
                break
    outputs = [out for cell in nbformat.read(page.file, 4).cells for out in cell.outputs]
    return [out.data["text/html"] for out in outputs if "text/html" in out.get("data", {})]


def menu(page, name, item):
    page.get_by_role("menuitem", name=name, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def find_lab(page, title):
    return page.locator(".memlab-lab").filter(has_text=f"{title}. ")


def slider(lab, label):
    return lab.locator(".widget-slider").filter(has=lab.page.get_by_text(label, exact=True))


def drag(lab, label, share):
    handle = slider(lab, label).get_by_role("slider")
    handle.hover()
    track = slider(lab, label).locator(".noUi-base").bounding_box()
    lab.page.mouse.down()
    lab.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=5)
    lab.page.mouse.up()


def keep(lab, name):
    if folder := os.environ.get("MEMLAB_SCREENSHOTS"):
        lab.screenshot(path=Path(folder, f"{name}.png"))


def finished(lab, settings):
    """Wait for the figure of `settings`, and return its pixels."""
    expect(lab.locator("code")).to_contain_text(f"memlab.run(memlab.{settings!r})")
    expect(lab).to_contain_text("Finished: trained here")
    headline = lab.locator(".memlab-headline").inner_text().strip()
    expect(lab.locator("img")).to_have_attribute("alt", f"{settings!r}. {headline}")
    return lab.locator("img").screenshot()


def test_jupyters_authentication_is_on(browser, server, page):
    assert server["token"]
    assert browser.new_context().request.get(f"{server['url']}api/contents").status == 403


def test_both_sliders_retrain_and_stop_stops(page):
    lab = find_lab(page, "In-context accumulation")
    expect(lab).to_contain_text("A stored result")
    expect(page.get_by_text("A still picture").first).to_be_hidden()
    keep(lab, "in-context-before")
    pictures, headlines = [lab.locator("img").screenshot()], []

    for label, share, change in (
        ("Oracle probability", 1.1, {"oracle_prob": 1}),
        ("Visibility", -0.1, {"oracle_prob": 1, "visibility": 0}),
    ):
        headlines.append(lab.locator(".memlab-headline").inner_text())
        drag(lab, label, share)
        settings = memlab.InContext(preset="lab", **change)
        pictures.append(finished(lab, settings))
        score = memlab.run(settings).score_by_generation[-1]
        expect(lab.locator(".memlab-headline")).to_contain_text(memlab.intervals.in_words([score]))
        assert lab.locator(".memlab-headline").inner_text() != headlines[-1]
    assert len(set(pictures)) == 3

    slider(lab, "Visibility").get_by_role("slider").press("ArrowRight")
    finished(lab, memlab.InContext(preset="lab", oracle_prob=1, visibility=0.05))
    keep(lab, "in-context-after")

    lab.get_by_label("Memory").select_option("gru")
    expect(lab).to_contain_text(re.compile(r"Training on .*: [1-4]\d%"))
    keep(lab, "in-context-during")
    lab.get_by_role("button", name="Stop").click()
    expect(lab).to_contain_text("Stopped.")
    expect(lab.get_by_role("button", name="Train")).to_be_enabled()
    page.wait_for_timeout(1500)
    assert "Stopped." in lab.inner_text()
    assert lab.locator(".memlab-headline").inner_text().strip() == ""


@pytest.mark.extended
@pytest.mark.parametrize(
    ("title", "label", "settings"),
    [
        ("PPO", "GAE λ", memlab.PPO(gae_lambda=0)),
        ("In-weights accumulation", "Visibility", replace(InWeightsLab.opening, visibility=0)),
        ("Episodic memory", "Swap probability", replace(EpisodicLab.opening, swap_prob=0)),
        ("The frontier", "Loops", replace(FrontierLab.opening, loops=0)),
        ("A world model", "KL balance", replace(WorldModelLab.opening, kl_balance=0)),
    ],
    ids=["ppo", "in-weights", "episodic", "frontier", "world-model"],
)
def test_the_other_training_labs_retrain(page, title, label, settings):
    lab = find_lab(page, title)
    keep(lab, f"{settings.kind}-before")
    before = lab.locator("img").screenshot()
    drag(lab, label, -0.1)
    if os.environ.get("MEMLAB_SCREENSHOTS"):
        expect(lab).to_contain_text(re.compile(r"Training on .*: [3-9]\d%"))
        keep(lab, f"{settings.kind}-during")
    assert finished(lab, settings) != before
    keep(lab, f"{settings.kind}-after")


def test_the_culture_labs_sliders_answer_without_training(page):
    lab, settings = find_lab(page, "When generations win"), CultureLab.opening
    keep(lab, "culture-before")
    pictures = [lab.locator("img").screenshot()]
    for label, share, change in (
        ("Population", -0.1, {"population": 1}),
        ("Copying noise", 1.1, {"copy_noise": 1}),
        ("Change", 1.1, {"change": 1}),
        ("Elders", -0.1, {"elders": 1}),
    ):
        drag(lab, label, share)
        settings = replace(settings, **change)
        expect(lab.locator("img")).to_have_attribute(
            "alt", re.compile(re.escape(f"{settings!r}. Score"))
        )
        expect(lab).to_contain_text("A stored agent")
        pictures.append(lab.locator("img").screenshot())
    assert len(set(pictures)) == 5
    keep(lab, "culture-after")


def test_a_game_can_be_played_to_its_end(page):
    lab = find_lab(page, "Be the learner")
    keep(lab, "play-before")
    board = lab.get_by_role("status")
    while "Game over" not in (before := board.inner_text()):
        if "Trial 3 of 4, position 1." in before:
            keep(lab, "play-during")
        lab.get_by_role("button", name="A", exact=True).press("Enter")
        expect(board).not_to_have_text(before, use_inner_text=True)
    expect(lab.locator("img")).to_have_attribute("alt", re.compile(r"\[(\d+, ){3}\d+\]"))
    keep(lab, "play-after")


def test_a_lineage_can_be_stepped_through(page):
    lab = find_lab(page, "Inside a lineage")
    keep(lab, "lineage-before")
    lab.get_by_role("button", name="Next step").click()
    expect(lab.locator("img")).to_have_attribute("alt", re.compile("trial 2, position 1"))
    keep(lab, "lineage-during")
    drag(lab, "Generation", 1.1)
    expect(lab.locator("img")).to_have_attribute("alt", re.compile("Generation 8"))
    keep(lab, "lineage-after")


def test_a_saved_notebook_with_no_kernel_shows_pictures_and_no_slider(page):
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saving completed")).to_be_visible()
    menu(page, "Kernel", "Shut Down Kernel")
    expect(page.get_by_text("No Kernel |")).to_be_visible()
    expect(page.get_by_text("has no kernel").locator("visible=true")).to_have_count(12)
    page.reload()
    expect(page.get_by_text("A still picture").locator("visible=true")).to_have_count(12)
    assert page.locator(".widget-slider").count() == 0
    keep(page, "no-kernel")


ONE_LAB = "from memlab.widgets import *\nlab = {}()\nlab"
SOON = {"timeout": 30_000}


def restart(page):
    menu(page, "Kernel", "Restart Kernel…")
    page.locator(".jp-Dialog .jp-mod-accept").click()
    expect(page.get_by_text("| Restarting")).to_be_visible()


def kill(page):
    process = page.get_by_text(re.compile(r"^process \d+")).inner_text().split()[1]
    os.kill(int(process), signal.SIGKILL)
    page.locator(".jp-Dialog").filter(has_text="appears to have died").get_by_text("Ok").click()


def shut_down_and_start_another(page):
    menu(page, "Kernel", "Shut Down Kernel")
    expect(page.get_by_text("No Kernel |")).to_be_visible()
    expect(page.get_by_text("has no kernel")).to_be_visible(**SOON)
    menu(page, "Kernel", "Change Kernel…")
    page.locator(".jp-Dialog select").select_option(label="Python 3 (ipykernel)")
    page.locator(".jp-Dialog .jp-mod-accept").click()


@pytest.mark.parametrize("lose_the_kernel", [restart, kill, shut_down_and_start_another])
def test_a_lab_that_has_lost_its_kernel_says_so_and_offers_no_control(notebook, lose_the_kernel):
    page = notebook("import os; print('process', os.getpid())\n" + ONE_LAB.format("EpisodicLab"))
    lab = page.locator(".memlab-lab")
    expect(lab.get_by_text("has no kernel")).to_be_hidden()
    lose_the_kernel(page)
    expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()
    expect(lab.get_by_text("has no kernel")).to_be_visible(**SOON)
    expect(lab.get_by_text("Move a slider")).to_be_hidden()
    for role in ("slider", "button", "combobox", "textbox"):
        expect(lab.get_by_role(role)).to_have_count(0)
    [picture] = saved_pictures(page)
    assert lab.locator("img:visible").get_attribute("src") in picture
    keep(lab, f"no-kernel-{lose_the_kernel.__name__}")


def test_a_saved_notebook_holds_the_figure_on_show_or_the_page_says_that_it_cannot(notebook):
    page = notebook(ONE_LAB.format("InContextLab"), "lab")
    lab, label = page.locator(".memlab-lab").first, "Visibility in the generations"
    warning = page.get_by_text("will keep an earlier figure").locator("visible=true")

    def move_to(value):
        drag(lab, label, value)
        expect(lab.locator("img")).to_have_attribute("alt", re.compile(rf"={value}\)\. Score"))
        return lab.locator("img").get_attribute("src")

    before = move_to(0.5)
    assert before in saved_pictures(page)[0]
    expect(warning).to_have_count(0)

    page.reload()
    expect(lab.locator("img")).to_have_attribute("src", before)
    expect(page.get_by_text("has no kernel")).to_be_hidden()
    expect(warning).to_have_count(0)
    after = move_to(0.25)
    expect(warning).to_have_count(1, **SOON)
    keep(lab, "reloaded")
    [picture] = saved_pictures(page)
    assert before in picture
    assert "eval_visibility=0.5" in picture.partition("A still picture")[2]

    run_cell(page, 1)
    expect(page.locator(".memlab-lab img")).to_have_count(2)
    assert after in saved_pictures(page)[1]
    expect(warning).to_have_count(1)  # only in the cell that ran before the reload
    run_cell(page, 0)
    expect(lab.locator("img")).to_have_attribute("alt", re.compile(r"preset='lab'\)"))
    assert move_to(0.75) in saved_pictures(page)[0]
    expect(warning).to_have_count(0)


def test_labs_train_side_by_side_until_their_own_cell_is_run_again(notebook):
    endless = "InContextLab(steps=10**8)"
    page = notebook(
        f"from memlab.widgets import InContextLab\nfirst = {endless}\nfirst",
        endless,
        "old = first\ndisplay(old)\nimport time; time.sleep(3)",
    )
    labs = page.locator(".memlab-lab")
    run_cell(page, 1)
    expect(labs.nth(1)).to_contain_text("Training on")
    expect(labs.nth(0)).to_contain_text("Training on", **SOON)

    run_cell(page, 2)
    expect(page.get_by_text("| Busy")).to_be_visible()
    assert page.get_by_text("has no kernel").locator("visible=true").count() == 0
    run_cell(page, 0)
    expect(labs.nth(2)).to_contain_text("Stopped.")
    for index in (0, 1):
        expect(labs.nth(index)).to_contain_text("Training on")
