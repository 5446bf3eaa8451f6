"""Pooled GPR beside the combined model, both checked on trips that neither has seen."""

import numpy as np

from gptraj_nb.dashboard import markup
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.experiments.pooled import COLOURS, COMBINED, FUNCTION, NOISE, Checked, bands, parted
from gptraj_nb.plots import traces
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.figure import Figure, Panel, extent, panels
from gptraj_nb.plots.style import GREY, INK

NAMES = {FUNCTION: "Pooled, function band", NOISE: "Pooled, noise band", COMBINED: "Combined"}
HALVES = {"Pooled GPR": [NOISE, FUNCTION], "Combined": [COMBINED]}
GRID = np.linspace(0, 1, 201)
MOST_LEARNED, MOST_UNSEEN, MOST_DOTS = 200, 60, 300


class PooledView(View):
    title = "Pooled vs combined"
    hint = "Slide the number of trips, and watch which band follows the unseen trips' spread."
    method = (
        "Pooled GPR treats all points as one noisy track: its function band shrinks as trips "
        "are added, and its noise band has one width everywhere. The combined model fits each "
        "trip by itself, so its band is wide only where the trips differ."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.route, self.coordinate = self.route_picker(), self.picker("Coordinate")
        self.count = self.slider("Number of trips", 20, 1, 100, self._remember).add_class("wide")
        self.centred = self.checkbox("Subtract the route's mean", True)
        self.toolbar = [self.route, self.coordinate, self.count, self.centred]
        self._wanted = self.count.value

    def redraw(self) -> Figure:
        state, scene = self.session.state, self.session.work.scene
        d, align = self.pick_coordinate(self.coordinate), scene.align
        learnable, unseen = parted(self.pick_tracks(self.route, 2))
        self.count.max = min(len(learnable), MOST_LEARNED)
        self.count.value = min(self._wanted, self.count.max)
        seen, unseen = learnable[: self.count.value], unseen[:MOST_UNSEEN]
        learned = bands(seen, state.support, align, state.level)
        checks = {key: Checked.of(learned[key], unseen, align) for key in NAMES}
        self._report(checks, d, len(seen), len(unseen))

        centre = self.centred.value * scene[self.route.choice].exact(GRID)[0][:, d]
        name = scene.names[d] + (" − mean" if self.centred.value else "")
        placed, rows = checks[COMBINED].unseen, checks[COMBINED].some(MOST_DOTS)
        u = placed.u[rows]
        y = placed.points[rows, d] - np.interp(u, GRID, centre)
        paths = Plane(None, d, align).paths(seen)
        paths = [path - np.outer(np.interp(path[:, 0], GRID, centre), [0, 1]) for path in paths]
        edges = {key: np.array(learned[key](GRID))[:, :, d] - centre for key in NAMES}
        # The bands of a few trips may dwarf the points, so they widen the axis only so far.
        wanted = extent(edge.reshape(-1, 1) for edge in edges.values())
        span = np.clip(wanted, *np.sort([extent([y[:, None]], room) for room in (0.06, 1)], axis=0))

        halves: list[Panel] = []
        lines = [traces.polylines(paths, opacity=0.3)]
        for title, keys in HALVES.items():
            out = checks[keys[0]].inside[rows, d] == 0
            data = [
                *(
                    traces.band(GRID, edges[key][0], edges[key][1], COLOURS[key], NAMES[key])
                    for key in keys
                ),
                traces.line(GRID, edges[keys[0]].mean(axis=0), COLOURS[keys[-1]], f"{title} mean"),
                traces.dots(u[~out], y[~out], GREY, "unseen, inside", 4),
                traces.dots(u[out], y[out], INK, "unseen, outside", 7, "x"),
            ]
            axes = f"progress by {align}", "" if halves else name, (-0.02, 1.02), span[0]
            halves.append(Panel(data, title, *axes, painted=lines))
        key = str(hash((self.title, state.work, self.route.choice, name)))
        return panels(*halves, gap=0.07, height=None, legend=False, key=key)

    def _report(self, checks: dict[str, Checked], d: int, seen: int, unseen: int) -> None:
        bars = [markup.bar(NAMES[key], checks[key].coverage[d], COLOURS[key]) for key in NAMES]
        basis = markup.note(
            f"The aim is {self.session.state.level:.0%}. Learned from {markup.count(seen, 'trip')}"
            f"; checked on {self.coordinate.label} of {markup.count(unseen, 'other trip')}."
        )
        key = markup.legend(
            markup.keyed("learned trips", GREY),
            markup.keyed("unseen point in the band", GREY, "dot"),
            markup.keyed("unseen point outside it", INK, "cross"),
        )
        coverage = markup.section("Coverage of unseen trips", *bars, basis)
        self.readout.value = coverage + key + self.about()

    def _remember(self) -> None:
        """A route with few trips lowers the slider only while it is shown."""
        self._wanted = self.count.value
