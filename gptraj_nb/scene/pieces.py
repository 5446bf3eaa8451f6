"""A route's trips, whole or in pieces, for when the route itself is split or joined."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.learning.fragments import is_fragment
from gptraj_nb.scene.scene import Scene
from gptraj_nb.scene.scoring.judging import Verdicts, judge
from gptraj_nb.tracks.place import interpolated
from gptraj_nb.tracks.track import Track


def whole_trips(scene: Scene, route: Hashable, trips: Sequence[Track]) -> list[Track]:
    """Those of the trips that cover all of the route."""
    if not trips:
        return []
    partial = is_fragment(_on_route(scene, route, trips).stretch)
    return [trip for trip, fragment in zip(trips, partial, strict=True) if not fragment]


def split_trips(
    scene: Scene, route: Hashable, trips: Sequence[Track], at: float
) -> Iterator[tuple[Track | None, Track | None]]:
    """Each trip's pieces before and after the route's progress `at`. A fragment may lack one."""
    if not trips:
        return
    found = _on_route(scene, route, trips)
    for trip, u in zip(trips, np.split(found.progress, found.trips.starts[1:]), strict=True):
        seam = np.interp([at], u, trip.t)
        if trip.t[0] < seam < trip.t[-1]:
            yield _piece(trip, trip.t < seam, seam), _piece(trip, trip.t > seam, seam)
        else:
            yield (trip, None) if at >= u[-1] else (None, trip)


def joined_trips(firsts: Sequence[Track], seconds: Sequence[Track]) -> dict[Track, Track | None]:
    """For pieces of one object that meet in time: the first one's whole trip, and None for the
    second."""
    starts = {(trip.id, trip.t[0]): trip for trip in seconds}
    wholes: dict[Track, Track | None] = {}
    for first in firsts:
        if second := starts.pop((first.id, first.t[-1]), None):
            points, t = np.vstack([first.points, second.points[1:]]), np.r_[first.t, second.t[1:]]
            wholes |= {first: replace(first, points=points, t=t), second: None}
    return wholes


def _on_route(scene: Scene, route: Hashable, trips: Sequence[Track]) -> Verdicts:
    alone = replace(scene, routes={route: scene[route]})
    return judge(alone.scorer, alone.placed(trips))


def _piece(trip: Track, rows: Array, seam: Array) -> Track:
    """These rows, and the point at the time `seam`."""
    points = np.vstack([trip.points[rows], interpolated(trip.t, trip.points, seam)])
    return replace(trip, points=points, t=np.append(trip.t[rows], seam))
