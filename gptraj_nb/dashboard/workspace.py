"""A scene with the tracks that are shown and scored against it."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import compress

import pandas as pd

from gptraj_nb.plots.style import colour
from gptraj_nb.scene.assess import Assessment, assessed
from gptraj_nb.scene.learn import labelled_scene, learn_scene
from gptraj_nb.scene.pieces import whole_trips
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import TripReport

FALSE_ALARMS = (0.001, 0.005, 0.01, 0.05, 0.1)


@dataclass(frozen=True, eq=False)
class Workspace:
    """A route is its trips and its colour. They stay with it whatever it is called.

    `recordings` are the tracks as read. Each of `trips` is labelled with its route, or with None.
    """

    name: str
    scene: Scene
    recordings: Tracks = Tracks(())
    trips: tuple[Track, ...] = ()
    colours: Mapping[Hashable, str] = field(default_factory=dict)
    report: TripReport | None = None  # what the cut did
    own: bool = False  # The scene was learned from these trips.
    recut: bool = False  # An edit has split, joined or added trips.

    @classmethod
    def learned(
        cls, name: str, tracks: Tracks, routes: int | None = None, align: str | None = None
    ) -> "Workspace":
        scene = learn_scene(tracks, routes, align=align)
        work = cls(name, scene, tracks, report=scene.report, own=True)
        return work.changed(scene, scene.trips or ())

    @classmethod
    def loaded(cls, name: str, scene: Scene) -> "Workspace":
        return cls(name, scene).changed(scene, ())

    def scoring(self, name: str, tracks: Tracks) -> "Workspace":
        """Other tracks against the same scene."""
        scene = self.scene
        if len(tracks.names) != scene.dimensions:
            raise ValueError(
                f"The model's coordinates are {', '.join(scene.names)}, but those of {name} are "
                f"{', '.join(tracks.names)}. Pick as many as the model has."
            )
        recordings = Tracks((track.in_frame(scene.frame) for track in tracks), scene.names)
        found = _assessed(scene, recordings)
        routes = found.table()["route"]
        trips = tuple(compress(map(Track.with_label, found.trips, routes), found.is_trip))
        work = Workspace(f"{name} (scored)", scene, recordings, trips, self.colours, found.report)
        work.__dict__["assessment"] = found
        return work

    def changed(self, scene: Scene, trips: Iterable[Track]) -> "Workspace":
        """With this scene and these trips. New routes get the next colours."""
        colours = dict(self.colours)
        for label in scene:
            colours.setdefault(label, colour(len(colours)))
        return replace(self, scene=scene, trips=tuple(trips), colours=colours)

    def realigned(self, align: str) -> "Workspace":
        """Each route learned again from its own trips."""
        if not self.own:
            raise ValueError("The model was learned from other tracks, so its alignment is fixed.")
        old, periods = self.scene, next(iter(self.scene.values())).periods
        scene = labelled_scene(Tracks(self.trips, old.names), align=align, periods=periods)
        scene = replace(scene, discovered=old.discovered, limits=old.limits)
        return self.changed(scene, self.trips)

    @cached_property
    def busiest(self) -> list[Hashable]:
        """The routes by traffic."""
        return sorted(self.scene, key=lambda label: -self.scene[label].count)

    def trips_of(self, route: Hashable) -> list[Track]:
        return [trip for trip in self.trips if trip.label == route]

    def whole_trips_of(self, route: Hashable) -> list[Track]:
        return _whole_trips(self, route)

    @cached_property
    def assessment(self) -> Assessment:
        if not self.recut:
            return _assessed(self.scene, self.recordings)
        travelled = {trip.id for trip in self.trips}
        idle = (track for track in self.recordings if track.id not in travelled)
        return _assessed(self.scene, Tracks([*self.trips, *idle]))

    def results(self, false_alarm: float) -> pd.DataFrame:
        """A row for each of `assessment.trips`: a trip, or a recording that holds none."""
        return _table(self.assessment, false_alarm)


def _assessed(scene: Scene, tracks: Tracks) -> Assessment:
    return assessed(scene, tracks, false_alarm=max(FALSE_ALARMS))


@lru_cache(maxsize=32)
def _whole_trips(work: Workspace, route: Hashable) -> list[Track]:
    return whole_trips(work.scene, route, work.trips_of(route))


_table = lru_cache(maxsize=2)(Assessment.table)
