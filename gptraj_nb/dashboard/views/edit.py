"""Splitting, merging, joining, renaming and removing routes."""

import ipywidgets as w
import numpy as np

from gptraj_nb.dashboard import drawing, edits, markup
from gptraj_nb.dashboard.controls import box
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.plots.figure import Figure
from gptraj_nb.plots.style import INK
from gptraj_nb.plots.widget import Gesture


class EditView(View):
    title = "Edit"
    hint = "Click a route, split it at the ring, then join its halves again."
    method = (
        "Merge pools two routes that run side by side. Join puts the second route after the "
        "first. Both work on the models alone: nothing is learned again."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.route, self.other = self.route_picker(), self.picker("Second route")
        self.at = self.slider("Split at (%)", 50, 5, 95)
        self.name = w.Text(description="New name")
        self.split, self.rename = (
            shell.once("Split", self._split),
            shell.once("Rename", self._rename),
        )
        self.merge = shell.once("Merge", self._merge, "Pool two routes that run side by side")
        self.join = shell.once("Join", self._join, "Put the second route after the first")
        self.remove = shell.once("Remove", self._remove, "Take the route out of the model")
        self.toolbar = [
            box("group", self.route, self.remove),
            box("group", self.at, self.split),
            box("group", self.other, self.merge, self.join),
        ]
        self.routes = w.HTML().add_class("scrolls")
        self.side = [box("group", self.name, self.rename), self.routes, self.readout]

    def redraw(self) -> Figure:
        state, work, routes = self.session.state, self.session.work, self.session.routes
        plane, route = self.plane(), self.pick_route(self.route, "Choose…")
        others = ((str(label), label) for label in work.busiest if label != route)
        other = self.other.offer([("Choose…", None), *others])
        for control in (self.at, self.split, self.rename, self.other):
            control.disabled = route is None
        self.remove.disabled = route is None or len(routes) == 1
        self.merge.disabled = self.join.disabled = route is None or other is None

        chosen = [label for label in (other, route) if label is not None]
        painted, data = plane.routes(routes, state.level, work.colours, chosen or None)
        if route is not None:
            u = np.array([self.at.value / 100])
            data.append(drawing.rings(plane.project(u, routes[route].mean(u)), INK, "split"))
        self.routes.value = self.route_table()
        self.readout.value = (
            markup.legend(markup.keyed("where Split cuts", INK, "ring")) + self.about()
        )
        behind = drawing.all_traffic(work, plane)
        framed = route if drawing.is_network(work) and other is None else None
        panel = drawing.panel(state, plane, data, framed, behind=behind, painted=painted)
        key = self.title, work.recordings, framed, plane, state.camera
        return drawing.figure(panel, title="The routes picked", key=key)

    def on_click(self, click: Gesture) -> None:
        if click.pick is not None:
            self.on_pick(click.pick)

    def _split(self) -> str:
        before, route = self.session.work, self.route.choice
        work = edits.split(before, route, self.at.value / 100)
        first, second = (label for label in work.scene if label not in before.scene)
        self.session.change(f"split of {route}", work=work, route=first)
        self.other.offer([(str(second), second)])
        return f"Split “{route}” into “{first}” and “{second}”."

    def _merge(self) -> str:
        route, other = self.route.choice, self.other.choice
        self.session.change(f"merge of {other}", work=edits.merge(self.session.work, route, other))
        return f"Merged “{other}” into “{route}”."

    def _join(self) -> str:
        route, other = self.route.choice, self.other.choice
        self.session.change(f"join of {other}", work=edits.join(self.session.work, route, other))
        return f"Joined “{other}” to the end of “{route}”."

    def _remove(self) -> str:
        route = self.route.choice
        work = edits.remove(self.session.work, route)
        self.session.change(f"removal of {route}", work=work, route=None)
        return f"Removed “{route}”. Its trips now belong to no route."

    def _rename(self) -> str:
        route, name = self.route.choice, self.name.value.strip()
        work = edits.rename(self.session.work, route, name)
        self.session.change(f"renaming of {route}", work=work, route=name)
        self.name.value = ""
        return f"Renamed “{route}” to “{name}”."
