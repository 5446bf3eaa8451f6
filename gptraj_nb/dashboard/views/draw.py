"""A track drawn with the mouse: its route, its anomaly score and its forecast."""

from itertools import count

from gptraj_nb.arrays import Array
from gptraj_nb.dashboard import drawing, edits, markup
from gptraj_nb.dashboard.controls import box
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.figure import Figure, Panel
from gptraj_nb.plots.style import INK
from gptraj_nb.plots.widget import Gesture
from gptraj_nb.scene.live.forecast import Forecast
from gptraj_nb.scene.live.strokes import follow_stroke
from gptraj_nb.tracks.track import Track

MOST_BARS = 4


class DrawView(View):
    title = "Draw"
    hint = "Drag along a route to draw a track, and stop halfway to see its forecast."
    method = (
        "Your stroke goes through the same filter as the objects under Live. Only its shape "
        "counts, not its speed. Scroll to zoom."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.route, self.target = self.route_picker(), self.picker("Add to route")
        self.route.description = "Zoom to"
        self.add = shell.once("Add to model", self._add, main=True)
        self.clear = shell.button("Clear", self._clear)
        self.toolbar = [self.route, self.target, box("group", self.add, self.clear)]
        self.forecast: Forecast | None = None
        self._u: Array  # the progress of the drawn track's points
        self._drawn_on = self.session.work

    def redraw(self) -> Figure:
        state, work, plane = self.session.state, self.session.work, self.plane()
        if work is not self._drawn_on:
            self._clear()
        route, forecast = self.pick_route(self.route, "All routes"), self.forecast
        self._offer_targets()
        self.add.disabled = self.clear.disabled = self.target.disabled = forecast is None
        waiting = markup.section("Your track", markup.note("Nothing is drawn yet."))
        self.readout.value = (self._verdict(forecast) if forecast else waiting) + self.about()
        key = self.title, work.recordings, route, plane, state.camera
        return drawing.figure(self._panel(plane), title="Draw here", key=key)

    def on_stroke(self, stroke: Gesture) -> None:
        scene, self._drawn_on = self.session.work.scene, self.session.work
        self.forecast, self._u = follow_stroke(scene, stroke.points, self.plane().axes)
        self._offer_targets()
        self.target.choice = self.forecast.route if self._normal(self.forecast) else None

    def _panel(self, plane: Plane) -> Panel:
        state, work, forecast = self.session.state, self.session.work, self.forecast
        route = forecast.nearest if forecast else state.route
        chosen = None if route is None else [route]
        painted, data = plane.routes(self.session.routes, state.level, work.colours, chosen)
        if forecast is not None:
            if forecast.route is not None and self._u[-1] < 1:
                hue = work.colours[forecast.route]
                band, mean, *arrow = plane.route(forecast, INK, "forecast", state.level)
                data += [band, mean | {"line": {"color": hue, "width": 4, "dash": "dot"}}, *arrow]
            path = plane.project(self._u, forecast.partial.points)
            data.append(plane.line(path, INK, "your track", 3))
        behind = drawing.all_traffic(work, plane)
        return drawing.panel(
            state, plane, data, state.route, sketch=True, behind=behind, painted=painted
        )

    def _offer_targets(self) -> None:
        routes = ((str(label), label) for label in self.session.work.busiest)
        self.target.offer([("a new route", None), *routes])

    def _limit(self) -> float:
        return self.session.work.scene.threshold(self.session.state.false_alarm)

    def _normal(self, forecast: Forecast) -> bool:
        return forecast.anomaly <= self._limit()

    def _verdict(self, forecast: Forecast) -> str:
        hues, normal = self.session.work.colours, self._normal(forecast)
        ranked = sorted(forecast.probabilities.items(), key=lambda pair: -pair[1])[:MOST_BARS]
        bars = [markup.bar(label, share, hues[label]) for label, share in ranked if share > 1e-3]
        score = markup.figure(
            f"{forecast.anomaly:,.2f} sd",
            f"{'normal: within' if normal else 'strange: above'} {self._limit():,.2f} sd",
            "good" if normal else "bad",
        )
        if forecast.route is None:
            ahead = [markup.note("The track is on no route, so there is none.")]
        elif self._u[-1] == 1:
            ahead = [markup.note("The track has reached its route's end, so nothing lies ahead.")]
        else:
            ahead = [
                markup.keyed("the rest of the track", hues[forecast.route], "dashed"),
                markup.keyed("its band, over all likely routes", INK, "band"),
                markup.note(f"It has come {forecast.progress:.0%} of the way."),
            ]
        return (
            markup.section("Route probabilities", *bars or [markup.note("No route fits.")])
            + markup.section("Anomaly score", score)
            + markup.section("Forecast", *ahead)
        )

    def _add(self) -> str:
        if self.forecast is None:
            raise ValueError("Draw a track first.")
        work, nearest = self.session.work, self.session.work.scene[self.forecast.nearest]
        taken = {*work.scene, *(trip.id for trip in work.trips)}
        name = next(name for n in count(1) if (name := f"drawn {n}") not in taken)
        route = name if self.target.choice is None else self.target.choice
        t, clock = None, None
        if nearest.moments.clock:  # The track takes the nearest route's time, after all others.
            t = nearest.times(self._u) + max((trip.t[-1] for trip in work.trips), default=0)
            clock = work.recordings.clock
        track = Track(self.forecast.partial.points, t, name, route, nearest.frame, clock)
        self.session.change(f"adding of {name}", work=edits.add(work, track))
        return f"Added the track to “{route}”."

    def _clear(self) -> None:
        self.forecast, self._drawn_on = None, self.session.work
