"""A recording as frames: a player for a notebook, or a GIF."""

import base64
import io
from collections.abc import Callable
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from memlab.errors import SettingsError
from memlab.plots import page
from memlab.plots.style import ShownFigure
from memlab.runs.files import as_path, write_atomically

MOST_FRAMES = 200


class Scene(NamedTuple):
    draw: Callable[[Axes, int], str]  # draws one step on empty axes, and returns its caption
    steps: int
    seconds_a_step: float = 0.4
    inches: tuple[float, float] = (4.4, 3.3)


def frames(scene: Scene, figure: Any = None) -> tuple[list[Image.Image], list[str], int]:
    """The pictures, their captions, and the milliseconds for each. A long one skips steps."""
    figure = figure or ShownFigure(scene.inches, dpi=100)
    canvas = FigureCanvasAgg(figure)
    ax, caption = figure.add_axes((0.02, 0.02, 0.96, 0.85)), figure.text(0.02, 0.92, "", size=10)
    stride = -(-scene.steps // MOST_FRAMES)
    pictures, captions = [], []
    for step in range((scene.steps - 1) % stride, scene.steps, stride):
        for artist in (*ax.lines, *ax.patches, *ax.texts, *ax.images, *ax.collections):
            artist.remove()  # much quicker than clearing the axes
        ax.set_axis_off()
        ax.set_prop_cycle(None)
        captions.append(scene.draw(ax, step))
        caption.set(text=captions[-1], parse_math=False)
        canvas.draw()
        pictures.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]).quantize(64, 2))
    return pictures, captions, round(1000 * scene.seconds_a_step * stride)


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
            pictures, _, milliseconds = frames(scene)
        else:
            pictures, milliseconds = [Image.open(io.BytesIO(self.trace()._repr_png_()))], 0
        durations = [milliseconds] * (len(pictures) - 1) + [1500]  # a pause, before it starts again
        more = {"save_all": True, "append_images": pictures[1:], "duration": durations, "loop": 0}
        write_atomically(file, _encoded(pictures[0], "GIF", **more))

    def _repr_html_(self) -> str:
        """With no script, as in a notebook that is not trusted, its first frame still shows."""
        if not (scene := self.scene()):
            return page.picture(self.trace(), f"The trace of {repr(self).strip('<>')}")
        pictures, captions, milliseconds = frames(
            scene, figure := ShownFigure(scene.inches, dpi=100)
        )
        name = f"memlab-{uuid4().hex}"
        images = "".join(
            f'<img alt="{escape(words)}" '
            f'style="max-width: 100%; display: {"none" if n else "block"}" '
            f'src="data:image/png;base64,{base64.b64encode(_encoded(picture, "PNG")).decode()}">'
            for n, (picture, words) in enumerate(zip(pictures, captions, strict=True))
        )
        smallest = page.smallest_text(figure, scene.inches[0])
        script = Path(__file__).with_name("player.js").read_text(encoding="utf-8")
        return (
            f'<div class="memlab-player" id="{name}" {smallest}>'
            f'{images}</div><script type="module">{script}'
            f'addControls(document.getElementById("{name}"), {milliseconds});</script>'
        )


def _encoded(picture: Image.Image, kind: str, **options: Any) -> bytes:
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()
