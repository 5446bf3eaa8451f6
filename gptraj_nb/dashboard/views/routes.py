"""All tracks with their routes' means and bands, and the strangest tracks."""

from collections.abc import Hashable
from functools import lru_cache

import ipywidgets as w
import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.dashboard import drawing, markup
from gptraj_nb.dashboard.controls import ListPicker, box, show
from gptraj_nb.dashboard.drawing import PROGRESS, Plane
from gptraj_nb.dashboard.picture import Panel, Picture
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import ALIGNMENTS, View
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.style import INK

ALL, NO_TRACK = ("All routes", None), ("Highlight none", None)
SAMPLES = 8
LARGEST_SUPPORT = 50


class RoutesView(View):
    title = "Routes"
    hint = "Pick a route, lower K until its band swells, or see where a strange track strays."

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.route = self.picker("Route", [ALL])
        self.support = self.slider("Support points K", 10, 2, LARGEST_SUPPORT, self._fix_support)
        self.automatic = self.checkbox("Automatic K", True, self._free_support)
        self.level = self.slider("Band level (%)", 95, 50, 99, self._set_level)
        self.align = self.picker("Alignment", ALIGNMENTS, self._realign)
        self.dots = self.checkbox("Show support points", False)
        self.samples = self.checkbox("Show samples", False)
        self.strange = ListPicker(description="Strangest tracks", rows=9)
        self.strange.offer([NO_TRACK])
        shell.watch(self.strange)
        self.verdict, self._shown = w.HTML(), self.session.work
        self.toolbar = [
            *(self.route, self.support, self.automatic, self.level),
            *(self.align.add_class("narrow"), box("stack", self.dots, self.samples)),
        ]
        self.side = [self.readout.add_class("scrolls"), self.strange, self.verdict]

    def redraw(self) -> Picture:
        work, scene = self.session.work, self.session.scene
        if work.name != self._shown.name:
            self.route.index = 0
        if work is not self._shown:
            self.strange.index, self._shown = 0, work
        route, plane = self.pick_route(self.route, [ALL]), self.plane()
        chosen = drawing.busiest(scene) if route is None else [route]
        self._update_controls(chosen)
        self._list_strangest(route)

        picture = Picture(f"routes {id(work)} {route} {plane}")
        title = "Mean, and band for a new track's points"
        for each, panel in drawing.panels(picture, work, plane, title, route).items():
            if route is not None and each.x is not None:
                panel.behind(*drawing.faint_means(work, each))
            self._fill(panel, each, route, chosen)
        self.readout.value = self.route_table(None if route is None else chosen) + self._facts(
            route
        )
        return picture

    def _fill(self, panel: Panel, plane: Plane, route: Hashable, chosen: list) -> None:
        """Tracks, routes, samples, support points and the highlighted track."""
        work, scene = self.session.work, self.session.scene
        hues = drawing.colours(scene)
        panel.behind(*drawing.backdrop(work, plane, route))
        plane.draw(panel, scene, self.session.level, chosen)
        if self.samples.value:
            each = max(SAMPLES // len(chosen), 2)
            drawn = (path for label in chosen for path in _samples(scene[label], each))
            paths = [np.column_stack(plane.project(PROGRESS, path)) for path in drawn]
            panel.add(traces.polylines(paths, INK, "samples", opacity=0.6))
        if self.dots.value:
            # The support values themselves can lie far from the curve that they produce.
            places = (
                (scene[label], scene[label].curves[0].x.clip(0, 1), hues[label]) for label in chosen
            )
            panel.add(plane.rings(places, "support points", 8 if self.support.value < 40 else 4))
        if self.strange.choice is not None:
            track = work.tracks[self.strange.choice]
            panel.add(*plane.track(track, f"track {track.id}"))

    def _update_controls(self, chosen: list[Hashable]) -> None:
        scene = self.session.scene
        support = max(scene[label].support for label in chosen)
        self.automatic.value = self.session.support is None
        if self.automatic.value or support > self.support.max:
            self.support.max = max(LARGEST_SUPPORT, support)
        self.support.value = support
        self.align.choice, self.align.disabled = scene.align, self.session.work.source is None

    def _list_strangest(self, route: Hashable) -> None:
        work = self.session.work
        scores = work.results["anomaly"]
        names = [
            (f"{rank}. track {work.tracks[row].id}: {scores[row]:,.2f} sd", row)
            for rank, row in enumerate(work.strangest(route), start=1)
        ]
        self.strange.offer([NO_TRACK, *names])
        show(self.strange, bool(names))
        if not work.tracks:
            self.verdict.value = markup.note(
                "Upload a file of tracks to score it against this model."
            )
        elif self.strange.choice is None:
            self.verdict.value = markup.note(
                "The score is a track's distance from its nearest route in standard deviations "
                f"(sd). Scores above {work.scene.threshold():,.2f} are flagged: "
                f"{work.results['flagged'].sum():,} of {len(scores):,}."
            )
        else:
            row = work.results.loc[self.strange.choice]
            self.verdict.value = markup.keyed(f"Track {row['id']}", INK) + markup.note(
                f"{'Flagged' if row['flagged'] else 'Not flagged'}. Likeliest route: "
                f"{row['route']}. It strays most at {row['strays_at']:.0%} of the way."
            )

    def _facts(self, route: Hashable) -> str:
        if route is None:
            return ""
        model = self.session.scene[route]
        summary = model.summary()
        lost = np.abs(model.predict(PROGRESS)[0] - model.exact(PROGRESS)[0]).max()
        facts = {
            "Length": summary["length"],
            "Spread of the paths (sd)": summary["path sd"],
            "Sensor noise (sd)": summary["noise sd"],
            "Most that K moves the mean": lost,
        }
        rows = [(name, markup.number(value)) for name, value in facts.items()]
        return markup.tag("section", markup.table(["In the data's units", ""], rows))

    def _fix_support(self) -> None:
        self.session.support = self.support.value

    def _free_support(self) -> None:
        self.session.support = None if self.automatic.value else self.support.value

    def _set_level(self) -> None:
        self.session.level = self.level.value / 100

    def _realign(self) -> str:
        self.session.realign(self.align.choice)
        return f"Learned again, aligned by {self.align.choice}."


@lru_cache(maxsize=drawing.MOST_ROUTES)
def _samples(model: RouteModel, count: int) -> Array:
    return model.sample(PROGRESS, count, seed=0)
