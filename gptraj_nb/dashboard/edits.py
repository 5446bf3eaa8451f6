"""Changes to a scene. Each route's trips and colour go with it."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.scene.pieces import joined_trips, split_trips
from gptraj_nb.tracks.track import Track


def rename(work: Workspace, route: Hashable, name: str) -> Workspace:
    if not name:
        raise ValueError("Type the new name first.")
    if name in (str(label) for label in work.scene if label != route):
        raise ValueError(f"There is a route “{name}” already. Pick another name.")
    work = replace(work, colours={**work.colours, name: work.colours[route]})
    return work.changed(work.scene.rename(route, name), _moved(work.trips, route, name))


def merge(work: Workspace, route: Hashable, other: Hashable) -> Workspace:
    return work.changed(work.scene.merge(route, other), _moved(work.trips, other, route))


def remove(work: Workspace, route: Hashable) -> Workspace:
    return work.changed(work.scene.without(route), _moved(work.trips, route, None))


def split(work: Workspace, route: Hashable, at: float) -> Workspace:
    scene = work.scene.split(route, at)
    halves = [label for label in scene if label not in work.scene]
    own = work.trips_of(route)
    pieces = {
        trip: [piece.with_label(half) for piece, half in zip(pair, halves, strict=True) if piece]
        for trip, pair in zip(own, split_trips(work.scene, route, own, at), strict=True)
    }
    trips = (piece for trip in work.trips for piece in pieces.get(trip, [trip]))
    work = replace(work, colours={**work.colours, halves[0]: work.colours[route]}, recut=True)
    return work.changed(scene, trips)


def join(work: Workspace, route: Hashable, other: Hashable) -> Workspace:
    """A trip that runs on from one route into the other, as after a split, is joined too."""
    ends = work.trips_of(other)
    whole = joined_trips(work.trips_of(route), ends)
    if ends and not whole:
        raise ValueError(
            f"No trip runs on from “{route}” into “{other}”, so none would fit the joined route."
        )
    trips = filter(None, (whole.get(trip, trip) for trip in work.trips))
    scene = work.scene.join(route, other)
    return replace(work, recut=True).changed(scene, _moved(trips, other, route))


def add(work: Workspace, track: Track) -> Workspace:
    """Learn one more track into the route of its label, which may be a new one."""
    scene = replace(work.scene, discovered=False).add(track)
    if track.label in work.scene and scene[track.label] is work.scene[track.label]:
        raise ValueError(f"The track lies too far from “{track.label}”. Add it as a new route.")
    scene = replace(scene, discovered=work.scene.discovered)
    return replace(work, recut=True).changed(scene, (*work.trips, track))


def _moved(trips: Iterable[Track], old: Hashable, new: Hashable) -> list[Track]:
    return [trip.with_label(new) if trip.label == old else trip for trip in trips]
