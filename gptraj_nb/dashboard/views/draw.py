"""A track drawn with the mouse: its route, its anomaly score and its forecast."""

from dataclasses import replace
from itertools import count

import numpy as np

from gptraj_nb.dashboard import drawing, edits, markup
from gptraj_nb.dashboard.controls import box
from gptraj_nb.dashboard.drawing import Plane
from gptraj_nb.dashboard.picture import Panel, Picture
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.sketch import Sketch, judge
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.plots import traces
from gptraj_nb.plots.style import INK
from gptraj_nb.tracks.place import aligned

MOST_BARS = 4


class DrawView(View):
    title = "Draw"
    hint = (
        "Drag from a route's starting ring to draw a track, and stop halfway to see its forecast."
    )
    method = (
        "Only the shape of your stroke counts: it is given the pace of the nearest route, and "
        "that route's values for any coordinate that is not drawn. Scroll to zoom."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.target = self.picker("Add to route")
        self.add = shell.button("Add to model", self._add, main=True)
        self.clear = shell.button("Clear", self._clear)
        self.toolbar = [self.target, box("group", self.add, self.clear)]
        self.sketch: Sketch | None = None
        self._drawn_on = self.session.work
        shell.plot.on("stroke", lambda points: shell.act(lambda: self._judge(points)))

    def redraw(self) -> Picture:
        work, scene, plane = self.session.work, self.session.scene, self.plane()
        if work is not self._drawn_on:
            self._clear()
        sketch = self.sketch
        self.pick_route(self.target, [("A new route", None)])
        self.add.disabled = self.clear.disabled = self.target.disabled = sketch is None

        picture = Picture(f"draw {id(work)} {plane}", sketch=True)
        panels = drawing.panels(picture, work, plane, "Draw here")
        for each, panel in panels.items():
            each.context(panel, work)
            if sketch is None:
                each.draw(panel, scene, self.session.level)
            else:
                self._draw(panel, each, sketch)
        hues = drawing.colours(scene)
        starts = ((scene[label], np.zeros(1), hues[label]) for label in drawing.busiest(scene))
        panels[plane].add(plane.rings(starts, "starts", 12))
        if sketch is None:
            waiting = markup.section("Your track", markup.note("Nothing is drawn yet."))
            self.readout.value = waiting + self.about() + self.route_table()
        else:
            self.readout.value = self._verdict(sketch) + self.about()
        return picture

    def _draw(self, panel: Panel, plane: Plane, sketch: Sketch) -> None:
        scene, level, forecast = self.session.scene, self.session.level, sketch.forecast
        if forecast is None:
            plane.draw(panel, scene, level, [sketch.route])
        else:
            hue = drawing.colours(scene)[sketch.route]
            band, mean, *arrow = plane.route(forecast, hue, "forecast", level, forecast.ahead())
            panel.add(band, mean | {"line": {"color": hue, "width": 3, "dash": "dot"}}, *arrow)
        u, points, _ = aligned(sketch.track, scene.align)
        x, y = plane.project(u * (forecast.progress if forecast else 1), points)
        panel.add(traces.line(x, y, INK, "your track", width=3))

    def _verdict(self, sketch: Sketch) -> str:
        scene = self.session.work.scene
        hues, limit = drawing.colours(scene), scene.threshold()
        ranked = sorted(sketch.probabilities.items(), key=lambda pair: -pair[1])[:MOST_BARS]
        likely = ranked[:2] + [pair for pair in ranked[2:] if pair[1] > 1e-3]
        bars = [markup.bar(label, share, hues[label]) for label, share in likely]
        strange = sketch.anomaly > limit
        score = markup.figure(
            f"{sketch.anomaly:,.2f} sd",
            f"{'strange: above' if strange else 'normal: within'} {limit:,.2f} sd",
            "bad" if strange else "good",
        )
        if sketch.forecast is None:
            ahead = [markup.note("The track is as long as its route, so nothing lies ahead.")]
        else:
            ahead = [
                markup.keyed("the rest of the track, and its band", hues[sketch.route], "dashed"),
                markup.note(f"It has come {sketch.forecast.progress:.0%} of the way."),
            ]
        return (
            markup.section("Route probabilities", *bars)
            + markup.section("Anomaly score", score)
            + markup.section("Forecast", *ahead)
        )

    def _judge(self, stroke: list[list[float]]) -> None:
        plane = self.plane()
        self.sketch = judge(self.session.work.scene, stroke, (plane.x or 0, plane.y))
        # Part of a track, learned as if it were whole, would drag its route out of shape.
        self.target.choice = self.sketch.route if self.sketch.forecast is None else None

    def _add(self) -> str:
        if self.sketch is None:
            raise ValueError("Draw a track first.")
        work = self.session.work
        taken = {*work.scene, *(track.id for track in work.tracks)}
        name = next(name for n in count(1) if (name := f"drawn {n}") not in taken)
        route = name if self.target.choice is None else self.target.choice
        self.session.edit(edits.add, replace(self.sketch.track, id=name, label=route))
        learned = markup.count(self.session.scene[route].count, "track")
        return f"Added the track to “{route}”, which now has {learned}."

    def _clear(self) -> None:
        self.sketch, self._drawn_on = None, self.session.work
