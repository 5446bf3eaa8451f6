"""What every view has, and the controls that several use."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import ipywidgets as w

from gptraj_nb.dashboard import drawing, markup
from gptraj_nb.dashboard.controls import Picker, show
from gptraj_nb.dashboard.drawing import Plane
from gptraj_nb.dashboard.picture import Picture
from gptraj_nb.dashboard.shell import Action, Shell
from gptraj_nb.tracks import place
from gptraj_nb.tracks.track import Track

ALIGNMENTS = [(name, name) for name in place.ALIGNMENTS]


class NothingToShow(ValueError):
    """The data does not suit this view. The message takes the figure's place."""


class View:
    """Controls in the `toolbar`, the figure, and a `side` panel that starts as the `readout`."""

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
        show(self.axes, False)

    def redraw(self) -> Picture:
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

    def plane(self) -> Plane:
        """The plane that `axes` picks, which is shown only past two dimensions."""
        scene = self.session.scene
        names = scene.names
        pairs = [(x, y) for y in range(len(names)) for x in range(y) if y < 4 or x == y - 1]
        self.axes.offer([(f"{names[x]}, {names[y]}", (x, y)) for x, y in pairs])
        show(self.axes, len(pairs) > 1)
        x, y = self.axes.choice or (None, 0)
        return Plane(x, y, scene.align)

    def pick_route(self, picker: Picker, first: Iterable[tuple[str, Any]] = ()) -> Hashable:
        return picker.offer([*first, *((str(label), label) for label in self.session.scene)])

    def pick_tracks(self, picker: Picker, fewest: int) -> list[Track]:
        """The tracks of the route picked."""
        tracks = self.session.work.tracks_of(self.pick_route(picker))
        if len(tracks) < fewest:
            raise NothingToShow(
                f"This view needs {markup.count(fewest, 'track')} on the route, which has "
                f"{len(tracks)} loaded. Pick another route, or upload tracks."
            )
        return tracks

    def pick_coordinate(self, picker: Picker) -> int:
        return picker.offer([(name, index) for index, name in enumerate(self.session.scene.names)])

    def route_table(self, labels: Sequence[Hashable] | None = None) -> markup.Html:
        """These routes, or the busiest, with their colours."""
        scene = self.session.scene
        hues, listed = drawing.colours(scene), labels or drawing.busiest(scene)
        rows = [
            (markup.keyed(label, hues[label]), f"{scene[label].count:,}", scene[label].support)
            for label in listed
        ]
        cut = not labels and len(listed) < len(scene)
        title = f"The {len(listed)} busiest routes" if cut else "Routes"
        return markup.tag("section", markup.table([title, "Tracks", "K"], rows))
