"""A route bent to pass through points that the user drags."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.dashboard import drawing, markup
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.plots import traces
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.figure import Figure
from gptraj_nb.plots.style import GREY, INK, PALE
from gptraj_nb.plots.widget import Gesture

PROGRESS = np.linspace(0, 1, 101)
SAMPLES = 5


class AdaptView(View):
    title = "Adapt"
    hint = "Drag a ring to give the movement a new start, via-point or goal."
    method = (
        "The route is a Gaussian over whole paths. Keeping only the paths that pass through the "
        "rings bends the rest in the way that the trips themselves vary."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.route, self.count = self.route_picker(), self.slider("Via-points", 1, 0, 5)
        self.samples = self.checkbox("Samples", False)
        self.toolbar = [self.route, self.count, self.samples, shell.button("Reset", self._reset)]
        self._settings: object = None
        self._planes: list[Plane] = []
        self._points: Array

    def redraw(self) -> Figure:
        state, work = self.session.state, self.session.work
        route, plane = self.pick_route(self.route), self.plane(solid=True)
        model, hue = work.scene[route], work.colours[route]
        u = np.linspace(0, 1, self.count.value + 2)
        if (model, len(u)) != self._settings:
            self._settings, self._points = (model, len(u)), model.exact(u)[0].copy()
        adapted = model.through(u, self._points)
        samples = adapted.sample(PROGRESS, SAMPLES * self.samples.value, seed=0)

        self._planes, filled = drawing.with_coordinates(plane, model.dimensions), []
        for each in self._planes:
            before = each.line(each.project(PROGRESS, model.exact(PROGRESS)[0]), GREY, None, 2)
            paths = [each.project(PROGRESS, path) for path in samples]
            painted = [before, *([traces.polylines(paths, INK, opacity=0.5)] if paths else [])]
            band, *data = each.route(adapted, hue, "adapted", state.level)
            rings = each.project(u, self._points)
            data.append(drawing.rings(rings, INK, "points") if each.z else traces.handles(*rings.T))
            behind, painted = drawing.route_traffic(work, each, route, PALE), [*painted, band]
            filled.append(drawing.panel(state, each, data, route, behind=behind, painted=painted))
        self.readout.value = (
            markup.legend(
                markup.keyed("points to drag" + " in a flat plane" * bool(plane.z), INK, "ring"),
                markup.keyed("the adapted path", hue),
                markup.keyed("the route's own mean", GREY),
                markup.keyed("its trips", PALE, "thin"),
            )
            + self.about()
        )
        key = self.title, work, route, plane, state.camera
        return drawing.figure(*filled, title=f"{route}, through the rings", key=key)

    def on_drag(self, drag: Gesture) -> None:
        """Over progress, a ring moves only up and down."""
        axes = self._planes[drag.panel].axes
        self._points[drag.index, axes] = drag.point[-len(axes) :]

    def _reset(self) -> None:
        self._settings = None
