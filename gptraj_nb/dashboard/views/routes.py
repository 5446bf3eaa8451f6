"""All trips with their routes' means and bands, and the trips that are flagged."""

from collections.abc import Hashable
from functools import lru_cache

import ipywidgets as w
import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.dashboard import drawing, flagged, markup
from gptraj_nb.dashboard.controls import box, show
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import ALIGNMENTS, View
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.drawing import FEW_ROUTES, Plane
from gptraj_nb.plots.figure import Figure, Panel
from gptraj_nb.plots.style import INK, PALE
from gptraj_nb.plots.widget import Gesture
from gptraj_nb.scene.learning.report import SceneReport

PROGRESS = np.linspace(0, 1, 101)
SAMPLES, LARGEST_SUPPORT = 8, 50


class RoutesView(View):
    title = "Routes"
    hint = "Click a route to see it alone, or a red trip to see why it is flagged."

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.route, self.false_alarm = self.route_picker(), self.false_alarm_picker()
        self.support = self.slider("Support points K", 10, 2, LARGEST_SUPPORT, self._fix_support)
        self.automatic = self.checkbox("Automatic K", True, self._free_support)
        self.level = self.slider("Band level (%)", 95, 50, 99, self._set_level)
        self.align = self.picker("Alignment", ALIGNMENTS, self._realign).add_class("narrow")
        self.dots = self.checkbox("Support points", False)
        self.samples = self.checkbox("Samples", False)
        self.marks = self.checkbox("Flagged trips", True)
        self.strange = shell.watch(flagged.Strangest())
        self.report, self.facts, self.key = w.HTML(), w.HTML(), w.HTML()
        self.toolbar = [
            *(self.route, self.level, self.false_alarm, self.align, self.support),
            *(box("stack", self.automatic, self.dots), box("stack", self.marks, self.samples)),
        ]
        self.above = [self.report]
        self._marked: tuple[int, ...] = ()
        self.readout.add_class("scrolls")
        self.side = [self.readout, self.facts, self.strange, self.strange.verdict, self.key]

    def redraw(self) -> Figure:
        state, work = self.session.state, self.session.work
        route, plane = self.pick_route(self.route, "All routes"), self.plane(solid=True)
        overview = route is None and drawing.is_network(work)
        chosen = [] if overview else list(work.scene) if route is None else [route]
        rows = work.results(state.false_alarm)
        self._update_controls(chosen)
        self.report.value = markup.note(_report(work, rows))
        rows = rows if route is None else rows[rows["route"] == route]
        self.strange.show(work, rows)
        show(self.key, self.strange.choice is None)
        show(self.facts, route is not None and self.strange.choice is None)
        self.readout.value = self.route_table()
        self.facts.value = self._facts(route)
        self.key.value = self._key()

        planes = [plane] if overview else drawing.with_coordinates(plane, work.scene.dimensions)
        self._marked = tuple(rows.index[rows["flagged"] & self.marks.value])
        filled = (self._panel(each, route, chosen) for each in planes)
        title = "All routes" if route is None else str(route)
        return drawing.figure(
            *filled, title=title, key=(self.title, work, route, plane, state.camera)
        )

    def on_click(self, click: Gesture) -> None:
        if click.pick == "flagged" and click.index is not None:
            marks = self.shell.plot.figure.panels[click.panel].painted[0]
            self.strange.clicked = flagged.row_at(marks, click.index, self._marked)
        elif click.panel == 0 and click.pick is not None:
            self.on_pick(click.pick)

    def _panel(self, plane: Plane, route: Hashable, chosen: list) -> Panel:
        state, work, routes = self.session.state, self.session.work, self.session.routes
        behind = drawing.all_traffic(work, plane) if route is None or plane.x is not None else []
        if route is not None and plane.x is None and work.scene.dimensions > 1:
            routes = {route: routes[route]}
        painted, data = plane.routes(routes, state.level, work.colours, chosen or None)
        if route is not None:
            painted = drawing.route_traffic(work, plane, route, work.colours[route]) + painted
        if route is not None and plane.z is None:  # A white edge sets the mean off from its trips.
            mean = plane.project(PROGRESS, routes[route].mean(PROGRESS))
            painted.append(plane.line(mean, "white", width=6))
        if self._marked:
            painted = [flagged.marks(work, plane, self._marked), *painted]
        if self.samples.value and chosen:
            each = max(SAMPLES // len(chosen), 2)
            drawn = (path for label in chosen for path in _samples(routes[label], each))
            paths = [plane.project(PROGRESS, path) for path in drawn]
            data.append(traces.polylines(paths, INK, "samples", opacity=0.6))
        if self.dots.value and chosen:
            # The support values themselves can lie far from the curve that they produce.
            places = ((routes[label], _inside(routes[label].curves[0].x)) for label in chosen)
            points = np.vstack([plane.project(u, model.mean(u)) for model, u in places])
            data.append(drawing.rings(points, INK, "support points", 7))
        row = self.strange.choice
        if trip := None if row is None else work.assessment.trips[row]:
            data += plane.track(trip, "the trip picked")
        return drawing.panel(state, plane, data, route, trip, behind=behind, painted=painted)

    def _update_controls(self, chosen: list[Hashable]) -> None:
        state, work, routes = self.session.state, self.session.work, self.session.routes
        support = max((routes[label].support for label in chosen), default=state.support or 10)
        self.automatic.value = state.support is None
        if self.automatic.value or support > self.support.max:
            self.support.max = max(LARGEST_SUPPORT, support)
        self.support.value, self.level.value = support, round(100 * state.level)
        for control in (self.support, self.automatic, self.dots, self.samples):
            control.disabled = not chosen
        self.false_alarm.choice = state.false_alarm
        self.align.choice, self.align.disabled = work.scene.align, not work.own

    def _key(self) -> str:
        level, keyed = self.session.state.level, markup.keyed
        key = markup.legend(
            keyed("a route's mean path", INK),
            keyed(f"its band, for {level:.0%} of new points", INK, "band"),
            keyed("all traffic", PALE, "thin"),
            keyed("a flagged trip", flagged.FLAG, "thin"),
        )
        return key + markup.note(
            "Progress runs from 0 at a trip's start to 1 at its end. A route is stored as K "
            "points: with too few its band widens."
        )

    def _facts(self, route: Hashable) -> str:
        if route is None:
            return ""
        model = self.session.routes[route]
        summary = model.summary()
        lost = np.abs(model.mean(PROGRESS) - model.exact(PROGRESS)[0]).max()
        facts = {
            "Length": summary["length"],
            "Spread of the paths (sd)": summary["path sd"],
            "Sensor noise (sd)": summary["noise sd"],
            "Most that K moves the mean": lost,
        }
        rows = [(name, markup.number(value)) for name, value in facts.items()]
        unit = "in metres" if model.frame else "in the data's units"
        return markup.tag("section", markup.table([f"This route, {unit}", ""], rows))

    def _fix_support(self) -> None:
        self.session.adjust("change of K", support=self.support.value)

    def _free_support(self) -> None:
        support = None if self.automatic.value else self.support.value
        self.session.adjust("change of K", support=support)

    def _set_level(self) -> None:
        self.session.adjust("band level", level=self.level.value / 100)

    def _realign(self) -> str:
        work, route = self.session.work.realigned(self.align.choice), self.session.state.route
        self.session.change("alignment", work=work, route=route if route in work.scene else None)
        return f"Learned each route again from its trips, aligned by {self.align.choice}."


def _report(work: Workspace, rows: pd.DataFrame) -> str:
    """What the cut did, and how many trips are flagged."""
    cut, count = work.report, markup.count
    if cut is None:
        return "Upload a file of tracks to score it against this model."
    made = f"{count(cut.recordings, 'recording')} gave {count(cut.trips, 'trip')}"
    amounts = {
        "stop": cut.stops,
        "gap": cut.gaps,
        "bad fix": cut.bad_fixes,
        "parked object": cut.parked,
    }
    if isinstance(cut, SceneReport):
        amounts |= {"fragment": cut.fragments, "one-off": cut.one_offs, "odd trip": cut.odd}
    found = ", ".join(count(amount, noun) for noun, amount in amounts.items() if amount)
    return f"{made}{found and ': '}{found}. Flagged: {rows['flagged'].sum():,}."


def _inside(u: Array) -> Array:
    """A route has a support point beyond each end, where there is no path to draw it on."""
    return u[np.abs(u - 0.5) < 0.5 + 1e-9]


@lru_cache(maxsize=FEW_ROUTES)
def _samples(model: RouteModel, count: int) -> Array:
    return model.sample(PROGRESS, count, seed=0)
