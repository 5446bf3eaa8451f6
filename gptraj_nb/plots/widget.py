"""The one widget that shows a figure, in the chapters and the dashboard alike."""

import gzip
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from anywidget import AnyWidget
from traitlets import Bool, Bytes, Unicode

from gptraj_nb.arrays import Array
from gptraj_nb.plots import render
from gptraj_nb.plots.figure import Figure, saying
from gptraj_nb.plots.ground import Map

STATIC = files("gptraj_nb.plots") / "static"
SCRIPTS = "patience.js", "canvas.js", "pointer.js", "plot.js"
PLOTLY_JS = files("plotly") / "package_data" / "plotly.min.js"


@dataclass(frozen=True, eq=False)
class Gesture:
    """What the user did on the panel with this index. Points are in the data's units."""

    panel: int
    points: Array  # (n, 2): one, except in a stroke
    t: Array  # (n,): seconds since the pointer went down
    pick: str | int | None = None  # of the trace that was clicked or dragged
    index: int | None = None  # of its nearest point
    done: bool = True  # False while the pointer is still down

    @property
    def point(self) -> Array:
        return self.points[-1]


class Plot(AnyWidget):
    """Shows one whole figure after another.

    All that the page needs is the widget's state, plotly.js included, so a page that connects late
    or reloads shows the last figure. `library=False` is for a page that sets
    `window.plotlyLoading` to its own import of plotly.js.
    """

    _esm = "\n".join((STATIC / name).read_text("utf-8") for name in SCRIPTS)
    _css = (STATIC / "plot.css").read_text("utf-8")
    _library = Bytes().tag(sync=True)
    _figure = Unicode().tag(sync=True)
    _images = Unicode().tag(sync=True)
    _behind = Unicode().tag(sync=True)
    _painted = Unicode().tag(sync=True)
    playing = Bool(False).tag(sync=True)

    def __init__(self, figure: Figure | None = None, library: bool = True) -> None:
        self.figure = figure or saying("")
        self._handlers: dict[str, list[Callable[..., None]]] = defaultdict(list)
        self._views: dict[int, Array] = {}
        state = self._state("behind", "painted")
        super().__init__(_library=_packed_library() if library else b"", **state)
        self.on_msg(self._receive)

    def show(self, figure: Figure) -> None:
        old, self.figure = self.figure, figure
        if figure.key != old.key:
            self._views = {}
        layers = [name for name in ("behind", "painted") if _held(figure, name) != _held(old, name)]
        with self.hold_sync():
            for name, value in self._state(*layers).items():
                setattr(self, name, value)

    def on(self, event: str, handler: Callable[..., None]) -> None:
        """Call handler(gesture) on a "click", a "stroke" or the "drag" of a handle, or handler()
        on the "tick" that follows each repaint while `playing`."""
        self._handlers[event].append(handler)

    def _state(self, *layers: str) -> dict[str, str]:
        figure = self.figure
        layout = render.layout(figure, self._views)
        parts = {layer: render.traces(figure, layer) for layer in layers}
        state: dict[str, Any] = parts | {"images": layout.pop("images")}
        state["figure"] = {
            "data": render.traces(figure, "traces"),
            "layout": layout,
            "key": figure.key,
            "panels": [
                {"sketch": p.sketch, "map": isinstance(p.ground, Map)} for p in figure.panels
            ],
        }
        return {f"_{name}": render.as_json(value) for name, value in state.items()}

    def _receive(self, _widget: Any, content: dict[str, Any], _buffers: Any) -> None:
        event, arguments = content.pop("event"), []
        if event != "tick":
            if content.pop("key") != self.figure.key or content["panel"] >= len(self.figure.panels):
                return  # It was meant for a figure that has been replaced.
            points = np.array(content["points"], dtype=float)
            if event == "view":
                self._views[content["panel"]] = points.T
                return self.show(self.figure)
            if ground := self.figure.panels[content["panel"]].ground:
                points = ground.from_axes(points)
            content.update(points=points, t=np.array(content["t"]))
            arguments = [Gesture(**content)]
        for handler in self._handlers[event]:
            handler(*arguments)


def _held(figure: Figure, layer: str) -> list:
    return [(panel.ground, [*map(id, getattr(panel, layer))]) for panel in figure.panels]


@cache
def _packed_library() -> bytes:
    return gzip.compress(PLOTLY_JS.read_bytes(), compresslevel=1)
