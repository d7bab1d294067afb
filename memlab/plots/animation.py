"""A recording as frames: a player for a page, or a GIF."""

import base64
import io
import json
from collections.abc import Callable
from html import escape
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from memlab.errors import SettingsError
from memlab.figures import Axis, Chart, Picture
from memlab.plots import drawing, page
from memlab.plots.in_page import as_data, embedded
from memlab.plots.style import ShownFigure
from memlab.runs.files import as_path, write_atomically

MOST_FRAMES = 400  # enough for two whole trials of each of 8 generations


class Scene(NamedTuple):
    draw: Callable[[int], tuple[Chart, str]]  # one step, and its caption
    rewards: Any  # [steps]
    seconds_a_step: float = 0.4
    trials: Any = 0  # [steps]: the number of each one's trial

    def frames(self) -> tuple[list[tuple[Chart, str]], int]:
        """And the milliseconds for each. A long scene skips steps, but never an event: the end of
        a trial, or a reward of an unusual sign. The next step stays too, to show what followed."""
        signs = np.sign(self.rewards)
        ends = np.diff(np.broadcast_to(self.trials, signs.shape), append=-1) != 0
        events = ends | (signs != np.quantile(signs, 0.5, method="lower"))
        stride = -(-len(signs) // MOST_FRAMES)
        shown = np.flatnonzero(events | np.roll(events, 1) | (np.arange(len(signs)) % stride == 0))
        return list(map(self.draw, shown.tolist())), round(1000 * self.seconds_a_step * stride)


class Recording:
    """A notebook plays it, and `save` makes a GIF. `memlab.plot` draws its trace."""

    def scene(self) -> Scene | None:
        """How to draw each frame, or None if there is no picture of this environment."""
        raise NotImplementedError

    def trace(self) -> ShownFigure:
        """One figure of it all."""
        raise NotImplementedError

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.gif`. With no picture of the environment, it shows the trace."""
        if (file := as_path("path", path)).suffix.lower() != ".gif":
            raise SettingsError(f"path must end in .gif, or else use memlab.plot; got {path}")
        if scene := self.scene():
            frames, milliseconds = scene.frames()
            pictures = [_still(*frame) for frame in frames]
        else:
            pictures, milliseconds = [_pixels(self.trace())], 0
        durations = [milliseconds] * (len(pictures) - 1) + [1500]  # a pause, before it starts again
        more = {"save_all": True, "append_images": pictures[1:], "duration": durations, "loop": 0}
        write_atomically(file, _encoded(pictures[0], "GIF", **more))

    def _repr_html_(self) -> str:
        """With no script, as in a notebook that is not trusted, its last frame still shows."""
        if not (scene := self.scene()):
            return page.picture(self.trace(), f"The trace of {repr(self).strip('<>')}")
        frames, milliseconds = scene.frames()
        last = f'<img alt="{escape(frames[-1][1])}" src="{_url(_still(*frames[-1]))}">'
        return embedded("player.js", _packed(frames) | {"milliseconds": milliseconds}, last)


def _packed(frames: list[tuple[Chart, str]]) -> dict[str, Any]:
    """Frames are mostly alike. So each part is listed once, and is known by its number."""
    parts: dict[str, int] = {}

    def number(part: Any) -> int:
        if isinstance(part, dict):
            part = {name: number(x) for name, x in part.items()}
        elif isinstance(part, list):
            part = list(map(number, part))
        return parts.setdefault(json.dumps(part), len(parts))

    numbered = [(number(as_data(chart)), words) for chart, words in frames]
    return {"frames": numbered, "parts": list(map(json.loads, parts))}


def drawn_by(draw: Callable[[Axes], Any]) -> Chart:
    """A frame from a user's own function, which draws on matplotlib axes."""
    figure = ShownFigure((4.4, 3), dpi=100)
    draw(ax := figure.add_axes((0.02, 0.02, 0.96, 0.96)))
    ax.set_axis_off()
    return Chart([Picture(_url(_pixels(figure)))], Axis("", 0, 4.4), Axis("", 0, 3), square=True)


def _still(chart: Chart, caption: str) -> Image.Image:
    names = chart.y.names or ()
    height, left = (0.7 + 0.28 * len(names), 0.2) if names else (3.5, 0.02)
    figure = ShownFigure((4.6, height), dpi=100)
    drawing.draw(figure.add_axes((left, 0.02, 0.98 - left, 0.98 - 0.45 / height)), chart)
    figure.text(0.02, 1 - 0.25 / height, caption, size=10, parse_math=False)
    return _pixels(figure)


def _pixels(figure: ShownFigure) -> Image.Image:
    (canvas := FigureCanvasAgg(figure)).draw()
    return Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]).quantize(128, 2)


def _url(picture: Image.Image) -> str:
    return f"data:image/png;base64,{base64.b64encode(_encoded(picture, 'PNG')).decode()}"


def _encoded(picture: Image.Image, kind: str, **options: Any) -> bytes:
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()
