"""`memlab lab`, driven in a real browser. Set MEMLAB_SCREENSHOTS to a folder to keep pictures."""

import os
import re
import signal
from contextlib import suppress
from html import unescape
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

import memlab
from benchmarks.jupyterlab import drag, open_notebook, run_cell, serving, slider, write_notebook
from memlab.intervals import in_words

pytestmark = pytest.mark.browser
expect.set_options(timeout=240_000)
SOON = {"timeout": 30_000}
IMPORT = "from memlab.widgets import *\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("jupyter")) as found:
        yield found


@pytest.fixture
def notebook(browser, server, request):
    """`notebook(*cells)` opens a new notebook and runs its first cell, or else runs the labs."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))

    def open_with(*cells):
        name = re.sub(r"\W", "-", request.node.name) if cells else "labs"
        page.file = Path(server["root_dir"], f"{name}.ipynb")
        if cells:
            write_notebook(server, name, *cells)
        open_notebook(page, server, name)
        run_cell(page, 0) if cells else menu(page, "Run", "Run All Cells")
        expect(page.locator(".memlab-figure svg").first).to_be_visible()
        return page

    yield open_with
    page.close()
    api, token = browser.new_context().request, {"token": server["token"]}
    for session in api.get(f"{server['url']}api/sessions", params=token).json():
        api.delete(f"{server['url']}api/sessions/{session['id']}", params=token)
    assert [x for x in errors if re.search("undefined|null|not defined", x)] == []


def saved_stills(page):
    """Save the notebook, and return the HTML outputs in its file."""

    def is_save(request):
        return request.method == "PUT" and "api/contents" in request.url

    with page.expect_response(lambda x: is_save(x.request), timeout=60_000):
        for _ in range(10):  # JupyterLab ignores the keys until its last save has made a checkpoint
            with suppress(BrowserTimeout):
                with page.expect_request(is_save, timeout=3000):
                    page.keyboard.press("Control+s")
                break
    outputs = [x for cell in nbformat.read(page.file, 4).cells for x in cell.get("outputs", ())]
    return [unescape(x.data["text/html"]) for x in outputs if "text/html" in x.get("data", {})]


def menu(page, name, item):
    page.get_by_role("menuitem", name=name, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def press(lab, name):
    lab.get_by_role("button", name=name, exact=True).click()


def keep(lab, name):
    if folder := os.environ.get("MEMLAB_SCREENSHOTS"):
        lab.screenshot(path=Path(folder, f"{name}.png"))


def finished(lab, settings, status="Finished: trained here"):
    """Wait for the figure of `settings`, and return it."""
    expect(lab.locator("code")).to_contain_text(f"memlab.run(memlab.{settings!r})")
    expect(lab).to_contain_text(status)
    return lab.locator(".memlab-figure").inner_html()


def progress(lab):
    return lab.locator(".memlab-progress").get_attribute("style")


def is_training(lab):
    expect(lab).to_contain_text("Training on")
    expect(lab.locator(".memlab-progress")).not_to_have_attribute("style", progress(lab))


def test_sliders_seeds_saving_and_a_reload(notebook, browser, server):
    assert browser.new_context().request.get(f"{server['url']}api/contents").status == 403
    page = notebook(IMPORT + "InContextLab()")
    lab, still = page.locator(".memlab-lab"), page.get_by_text("A still of the lab")
    settings = memlab.InContext(preset="lab")
    figures = [finished(lab, settings, "A stored agent")]
    expect(still).to_be_hidden()

    drag(lab, "Oracle probability", 0.7, 1.1)
    figures.append(finished(lab, settings := settings.changed(oracle_prob=1)))
    score = memlab.run(settings).score_by_generation[-1]
    expect(lab.locator(".memlab-headline")).to_contain_text(in_words([score]))
    lab.get_by_role("slider", name="Visibility", exact=True).press("ArrowLeft")
    figures.append(finished(lab, settings := settings.changed(visibility=0.95)))
    assert len(set(figures)) == 3
    expect(lab.locator(".memlab-figure")).to_contain_text("Earlier")

    press(lab, "Add two seeds")
    expect(lab.locator(".memlab-headline")).to_contain_text("3 seeds")
    lab.get_by_label("Folder").fill("runs/<b>mine")
    lab.get_by_role("button", name="Save run").dblclick()
    folder = page.file.parent / "runs/<b>mine"
    expect(lab).to_contain_text(f"Saved in {folder}, with seed-1, seed-2 inside it")
    assert memlab.load(folder / "seed-2").settings == settings.changed(seed=2)
    keep(lab, "in-context")

    saved_stills(page)
    page.reload()
    expect(lab.locator(".memlab-headline")).to_contain_text("3 seeds")
    drag(lab, "Visibility in the generations", 0.8, 0.6, 0.5)
    finished(lab, settings := settings.changed(eval_visibility=0.5))
    headline = lab.locator(".memlab-headline").inner_text()
    expect(page.locator("[class^=memlab-still]")).to_contain_text(headline)
    [saved] = saved_stills(page)
    assert f"{settings!r}." in saved and headline in saved and saved.count("<img") == 2

    menu(page, "Kernel", "Shut Down Kernel")
    expect(lab).to_contain_text("has no kernel", **SOON)
    page.reload()
    expect(still).to_be_visible()
    assert page.locator("[class^=memlab-still] img").first.evaluate("(x) => x.naturalWidth") > 200
    assert page.locator(".widget-slider").count() == 0
    keep(page, "no-kernel")


def test_labs_train_side_by_side_and_beside_other_cells_until_stopped_or_replaced(notebook):
    endless = "InContextLab(steps=10**8)"
    page = notebook(
        f"{IMPORT}first = {endless}\nfirst",
        endless,
        "import ipywidgets; print(len(ipywidgets.widgets.widget._instances), 'widgets')",
        "import pathlib, time\nwhile not pathlib.Path('go').exists(): time.sleep(0.1)",
    )
    first, second = (page.locator(".memlab-lab").nth(n) for n in range(2))

    def widgets():
        before = page.locator(".jp-CodeCell .jp-InputPrompt").nth(2).inner_text()
        run_cell(page, 2)
        expect(page.locator(".jp-CodeCell .jp-InputPrompt").nth(2)).to_have_text(
            re.compile(rf"(?!{re.escape(before)})\[\d+\]:")
        )
        return int(page.get_by_text(re.compile(r"^\d+ widgets")).inner_text().split()[0])

    run_cell(page, 1)
    for lab in (first, second):
        is_training(lab)
    both = widgets()

    run_cell(page, 3)
    expect(first).to_contain_text("The kernel is not answering", **SOON)
    assert first.locator(".memlab-controls").first.evaluate("(x) => x.inert")
    keep(first, "not-answering")
    (page.file.parent / "go").touch()
    expect(first).not_to_contain_text("not answering")
    is_training(first)

    press(first, "Stop")
    expect(first).to_contain_text("Stopped.")
    figure = first.locator(".memlab-figure").inner_html()
    is_training(second)
    assert first.locator(".memlab-figure").inner_html() == figure
    press(first, "Train")
    is_training(first)

    run_cell(page, 1)
    assert widgets() == both
    page.locator(".jp-CodeCell .cm-content").nth(1).click()
    # The wait before a lab that has left the page is closed passes 100 times as fast.
    page.evaluate("void (wait = setTimeout, setTimeout = (f, x) => wait(f, x > 2e5 ? x / 100 : x))")
    menu(page, "Edit", "Move Cell Up")
    page.wait_for_timeout(4000)
    assert widgets() == both
    page.locator(".jp-CodeCell .cm-content").nth(0).click()
    menu(page, "Edit", "Clear Cell Output")
    page.wait_for_timeout(4000)
    assert widgets() == both / 2
    is_training(first)


def restart(page):
    menu(page, "Kernel", "Restart Kernel…")
    page.locator(".jp-Dialog .jp-mod-accept").click()


def kill(page):
    process = page.get_by_text(re.compile(r"^process \d+")).inner_text().split()[1]
    os.kill(int(process), signal.SIGKILL)
    page.locator(".jp-Dialog").filter(has_text="appears to have died").get_by_text("Ok").click()


def test_a_lab_that_has_lost_its_kernel_says_so_and_its_cell_brings_it_back(notebook):
    page = notebook(f"import os; print('process', os.getpid())\n{IMPORT}EpisodicLab()")
    lab = page.locator(".memlab-lab")
    for lose_the_kernel in (restart, kill):
        expect(lab.get_by_role("alert")).to_be_hidden()
        expect(lab.locator(".memlab-figure svg").first).to_be_visible()
        lose_the_kernel(page)
        expect(lab).to_contain_text("has no kernel", **SOON)
        assert lab.locator(".memlab-controls:not([inert]), .memlab-row:not([inert])").count() == 0
        [saved] = saved_stills(page)
        assert lab.locator(".memlab-headline").inner_text() in saved
        keep(lab, f"no-kernel-{lose_the_kernel.__name__}")
        expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()
        if lose_the_kernel is restart:
            run_cell(page, 0)


def test_the_labs_notebook_draws_every_lab_and_the_boards_have_a_kernel_behind_them(notebook):
    page = notebook()
    expect(page.locator(".memlab-figure:has(svg)")).to_have_count(12)
    labs = page.locator(".memlab-lab")
    assert not re.search(
        "NaN|undefined", "".join(x.inner_html() for x in page.locator(".memlab-figure").all())
    )
    game, lineage, culture = (
        labs.filter(has_text=f"{x}. ")
        for x in ("Be the learner", "Inside a lineage", "When generations win")
    )

    drag(game, "Oracle probability", 1.1)
    expect(slider(game, "Oracle probability")).to_contain_text("1")
    expect(game).to_contain_text(re.compile(r"The advisers say (.) \1 \1\."))
    before = lineage.locator(".picture").inner_html()
    lineage.get_by_label("Sequence").select_option("2")
    expect(lineage.get_by_text("Running the generations")).to_be_hidden()
    page.wait_for_function(
        "([x, html]) => x.innerHTML !== html",
        arg=[lineage.locator(".picture").element_handle(), before],
    )

    drag(culture, "Copying noise", 0.5, 1.1)
    finished(culture, memlab.studies.agents()["elders-3"].changed(copy_noise=1), "A stored agent")
    assert len(saved_stills(page)) == 12
    outputs = page.locator(".jp-OutputArea-output, .memlab-lab")
    assert outputs.evaluate_all("(all) => all.every((x) => !((x.scrollLeft = 9), x.scrollLeft))")


def test_the_cells_after_a_prediction_are_blurred_until_the_guess(browser, server):
    page = browser.new_page()
    asking = "from memlab import book\nbook.predict('Which?', ['This', 'That'], answer=2)"
    write_notebook(server, "predict", asking, "print('That')")
    open_notebook(page, server, "predict")
    run_cell(page, 0)
    later = page.locator(".jp-Cell").nth(1).locator(".jp-Cell-inputWrapper")
    expect(later).to_have_css("filter", re.compile("blur"), **SOON)
    page.get_by_role("button", name="1. This").click()
    expect(page.get_by_role("button", name="2. That")).to_contain_text("The result", **SOON)
    expect(later).to_have_css("filter", "none", **SOON)
    keep(page, "predict")
    page.close()
