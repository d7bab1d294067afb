"""What moves in the built pages, opened from file:// in Chromium with the network blocked."""

import html
import json
import re
from collections import Counter

import pytest
from built import CHAPTERS, HTML, LIVE

pytestmark = pytest.mark.browser

RAW_PYTHON = re.compile(
    r"\[[-\d., ']*\]|\(\d+,\)|[{}]|\w=\S|[a-z]{2}_[a-z]{2}|\w\(\)|\d\.\d{7}"
    r"|\b(True|False|nan|inf|Array|dtype|np\.\w+)\b|(?<![.?:] )(?<!^)\bNone\b"
)
WRITTEN = {"label", "title", "names", "values", "words"}  # elsewhere, one word is a script's own
# Presses each button many times, and gives the controls that were not where they began.
MOVED = """async (figure) => {
  const controls = [...figure.querySelectorAll("button, input")], moved = new Set();
  const place = (x) => ["x", "y", "width"].map((side) => x.getBoundingClientRect()[side]).join();
  const settled = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  controls[0].scrollIntoView({ block: "center", behavior: "instant" });
  await settled();
  const began = controls.map(place);
  const look = () => controls.forEach((x, n) => place(x) === began[n] || moved.add(x.outerHTML));
  for (const button of figure.querySelectorAll("button")) {
    for (let n = 0; n < (/step/i.test(button.textContent) ? 100 : 9); n++) button.click(), look();
    await settled();
    look();
  }
  return [...moved];
}"""


def figures_in(name):
    """The data of each figure that a script draws."""
    text = (HTML / name).read_text(encoding="utf-8")
    return list(map(json.loads, re.findall(r"\) show\(root, (.*?)\);</script>", text)))


def words_in(data, key=""):
    if isinstance(data, str) and key != "worker" and (key in WRITTEN or " " in data):
        yield data
    elif isinstance(data, dict | list):
        for name, x in data.items() if isinstance(data, dict) else ((key, x) for x in data):
            yield from words_in(x, name)


def test_no_caption_frame_or_label_shows_raw_python():
    for raw in ("scores []", "scores [3, 4]", "masked True", "span None", "oracle_prob", "seed=1"):
        assert RAW_PYTHON.search(raw)
    shown = set()
    for path in HTML.rglob("*.html"):
        captions = re.findall(r"(?s)<figcaption>(.*?)</figcaption>", path.read_text("utf-8"))
        # A still of a lab ends with the code of its run, and says so.
        plain = [html.unescape(re.sub(r"In Python: [^<]*|<.*?>", " ", x)) for x in captions]
        shown |= {(path.stem, x.strip()) for x in (*plain, *words_in(figures_in(path)))}
    assert len(shown) > 1000
    assert [(name, words) for name, words in shown if RAW_PYTHON.search(words)] == []


def test_the_front_page_shows_every_guess_and_stays_light():
    [player] = (x for x in figures_in("index.html") if "milliseconds" in x)
    steps = [re.findall(r"\d+|right|wrong", words) for _, words in player["frames"]]
    for (*_, position, verdict), after in zip(steps, [*steps[1:], None], strict=True):
        ended = verdict == "wrong" or position == "24"
        assert int(after[2]) == (1 if ended else int(position) + 1) if after else ended
    assert len(json.dumps(player, separators=(",", ":"))) < 60_000


def test_the_opening_tour_shows_each_route_once_and_calls_its_total_a_total():
    player = next(x for x in figures_in("chapters/12-two-harder-worlds.html") if "parts" in x)
    totals = [re.search(r"after leg (\d): total length (.*)", x) for _, x in player["frames"]]
    whole = Counter(total[2] for total in totals if total[1] == "9")
    assert len(whole) > 1 and set(whole.values()) == {1}
    assert re.match(r"Generations? (\d to )?8,", player["frames"][-1][1])


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", ["05-task", "08-in-context", "12-two-harder-worlds"])
def test_no_control_moves_during_play(visit, name, width):
    page = visit(f"chapters/{name}")
    page.set_viewport_size({"width": width, "height": 800})
    figures = page.locator("figure .memlab:has(button):not(.memlab-live, .memlab-predict)").all()
    assert len(figures) >= 2
    assert [control for figure in figures for control in figure.evaluate(MOVED)] == []


@pytest.mark.parametrize("name", ["index", *(f"chapters/{name}" for name in CHAPTERS)])
def test_every_control_changes_its_figure_from_the_keyboard(visit, name):
    page = visit(name)
    assert page.locator(".memlab-in-page").count()
    for figure in page.locator(f".memlab-in-page:not({LIVE})").all():  # test_live.py has those
        controls = figure.locator("input, button").all()
        assert controls
        for control in reversed(controls):  # before a slider has gone where the others cannot move
            before = figure.locator(".picture").inner_html()
            if control.get_attribute("type") == "button":
                control.press("Enter")
            else:
                control.press("ArrowRight" if control.input_value() == "0" else "ArrowLeft")
            after = figure.locator(".picture").inner_html()
            assert after != before
            assert not re.search("NaN|undefined", after)


def test_a_replay_shows_the_stored_study_whole_by_seed_and_as_it_grew(visit):
    from memlab import InWeights, studies

    page = visit("chapters/09-in-weights")
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    figure = page.locator("figure", has_text="Eight short lives get further")
    scores = studies.load("in-weights")[InWeights(entropy=0.01)].scores

    def latest():
        figure.locator(".memlab-chart").press("End")
        words = figure.locator(".memlab-tip div", has_text="Generations").text_content()
        return pytest.approx(float(words.split()[0]), abs=0.051)

    assert scores[:, -1].mean() == latest()
    figure.get_by_role("slider", name="Seed").press("End")
    assert scores[9, -1] == latest()
    figure.get_by_role("button", name="Replay").click()
    assert scores[9, 0] == latest()
    page.clock.run_for(10_000)
    assert scores[9, -1] == latest()


@pytest.mark.parametrize("name", ["index", "chapters/03-ppo", "chapters/12-two-harder-worlds"])
def test_a_recording_plays_pauses_and_steps(visit, name):
    page = visit(name)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    player = page.locator(".memlab-player").last
    last, pictures = int(player.get_by_label("Frame").get_attribute("max")), {}

    def shown_after(button, milliseconds=0):
        player.get_by_role("button", name=button).press("Enter")
        page.clock.run_for(milliseconds)
        number = int(player.get_by_label("Frame").input_value())
        picture = player.locator(".memlab-chart").inner_html()
        assert pictures.setdefault(number, picture) == picture
        assert len(set(pictures.values())) == len(pictures)
        return number

    assert [shown_after(button) for button in ("Back", "Step", "Step", "Back")] == [0, 1, 2, 1]
    assert shown_after("Play", 2000) > 1
    assert shown_after("Pause") == shown_after("Step", 2000) - 1
    assert shown_after("Play", 600_000) == last
    assert shown_after("Play") < last
