"""What every view has, and the controls that several use."""

from collections.abc import Hashable, Iterable
from typing import Any

import ipywidgets as w

from gptraj_nb.dashboard import markup, sources
from gptraj_nb.dashboard.controls import Picker, box
from gptraj_nb.dashboard.shell import Action, Shell
from gptraj_nb.dashboard.workspace import FALSE_ALARMS
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.figure import Figure
from gptraj_nb.plots.ground import Camera
from gptraj_nb.tracks import place
from gptraj_nb.tracks.track import Track

ALIGNMENTS = [(name, name) for name in place.ALIGNMENTS]


class NothingToShow(ValueError):
    """The data does not suit this view. The message takes the figure's place."""


class View:
    """Controls in the `toolbar`, the figure, and a `side` panel that starts as the `readout`.

    Methods named on_click, on_stroke, on_drag, on_tick and on_pick get those events.
    """

    title: str
    hint: str
    method = ""

    def __init__(self, shell: Shell) -> None:
        self.shell, self.session = shell, shell.session
        self.readout = w.HTML()
        self.toolbar: list[w.Widget] = []
        self.above: list[w.Widget] = []
        self.side: list[w.Widget] = [self.readout]
        self.axes = self.picker("Plane")
        self.tiles = self.checkbox("Street map (reveals the place)", False, self._tile)
        self.camera = self.checkbox("Camera view, with y down", False, self._flip)
        self.ground = box("ground")

    def redraw(self) -> Figure:
        """Bring the controls and the readout up to date with the session, and draw."""
        raise NotImplementedError

    def about(self) -> str:
        return markup.section("How it works", markup.note(self.method)) if self.method else ""

    def picker(
        self, label: str, options: Iterable[tuple[str, Any]] = (), action: Action = lambda: None
    ) -> Picker:
        picker = Picker(description=label)
        picker.offer(options)
        return self.shell.watch(picker, action)

    def slider(
        self, label: str, value: int, low: int, high: int, action: Action = lambda: None
    ) -> w.IntSlider:
        return self.shell.watch(w.IntSlider(value, low, high, description=label), action)

    def checkbox(self, label: str, value: bool, action: Action = lambda: None) -> w.Checkbox:
        return self.shell.watch(w.Checkbox(value, description=label, indent=False), action)

    def route_picker(self) -> Picker:
        """The choice is the session's, so it holds in every view."""
        picker: Picker = self.picker("Route", action=lambda: self.session.select(picker.choice))
        return picker

    def false_alarm_picker(self) -> Picker:
        def adjust() -> None:
            self.session.adjust("false alarms", false_alarm=picker.choice)

        rates = [(f"{100 * rate:g}%", rate) for rate in FALSE_ALARMS]
        picker = self.picker("False alarms", rates, adjust).add_class("narrow")
        return picker

    def plane(self, solid: bool = False) -> Plane:
        """The plane picked, with the controls for what it lies on. `solid` offers 3-D too."""
        state, scene = self.session.state, self.session.work.scene
        names = scene.names
        axes: list[tuple] = [
            (x, y) for y in range(len(names)) for x in range(y) if y < 4 or x == y - 1
        ]
        axes += [(z - 2, z - 1, z) for z in range(2, len(names), 3) if solid]
        words = (", ".join(names[d] for d in each) + " in 3-D" * (len(each) == 3) for each in axes)
        x, y, *z = self.axes.offer(zip(words, axes, strict=True)) or (None, 0)
        self.tiles.value, self.camera.value = bool(state.tiles), bool(state.camera)
        on_ground = [self.tiles if scene.frame else self.camera] if (x, y, z) == (0, 1, []) else []
        self.ground.children = [*([self.axes] if axes[1:] else []), *on_ground]
        return Plane(x, y, scene.align, *z)

    def pick_route(self, picker: Picker, none: str = "") -> Hashable:
        """The session's route. Without one, None if `none` names that option, or the busiest."""
        work, route = self.session.work, self.session.state.route
        first = [(none, None)] if none else []
        picker.offer([*first, *((str(label), label) for label in work.busiest)])
        picker.choice = work.busiest[0] if route is None and not none else route
        return picker.choice

    def pick_tracks(self, picker: Picker, fewest: int) -> list[Track]:
        """The whole trips of the route picked."""
        tracks = self.session.work.whole_trips_of(self.pick_route(picker))
        if len(tracks) < fewest:
            raise NothingToShow(
                f"This view needs {markup.count(fewest, 'whole trip')} on the route, which has "
                f"{len(tracks)} loaded. Pick another route, or upload tracks."
            )
        return tracks

    def pick_coordinate(self, picker: Picker) -> int:
        names = self.session.work.scene.names
        return picker.offer([(name, index) for index, name in enumerate(names)])

    def on_pick(self, pick: Any) -> None:
        """A click on a route, in the figure or in `route_table`, gives its place in the scene."""
        self.session.select(list(self.session.work.scene)[pick])

    def route_table(self) -> markup.Html:
        """The routes by traffic. A click on one is a "pick" event."""
        work, chosen = self.session.work, self.session.state.route
        places = {label: index for index, label in enumerate(work.scene)}
        rows = (
            (
                markup.link(
                    markup.keyed(key, work.colours[key]), places[key], chosen=key == chosen
                ),
                f"{work.scene[key].count:,}",
            )
            for key in work.busiest
        )
        return markup.table(["Routes, busiest first", "Trips"], rows)

    def _tile(self) -> None:
        self.session.adjust("street map", tiles=sources.tiles() if self.tiles.value else None)

    def _flip(self) -> None:
        self.session.change("camera view", camera=Camera() if self.camera.value else None)
