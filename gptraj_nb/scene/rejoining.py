"""Cutting recordings with the routes in view: a halt in mid-route is part of a trip, and a wait
at either end is not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.learning.fragments import is_fragment
from gptraj_nb.scene.scoring.calibration import FALSE_ALARM
from gptraj_nb.scene.scoring.judging import Verdicts
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import Cut, TripReport, cut

if TYPE_CHECKING:
    from gptraj_nb.scene.scene import Scene

# A halt of more than this many times the trip's own moving time ends the trip wherever it is.
LONGEST_HALT = 3
ANY_STOP = float(np.finfo(float).tiny)


def cut_on_routes(scene: "Scene", recordings: Tracks) -> tuple[Cut, Verdicts | None]:
    """The trips, cut as the scene's own were, and the verdicts on them."""
    pieces = cut(recordings, scene.limits)
    if (found := scene.verdicts(pieces.trips)) is None:
        return pieces, None
    return _trimmed(scene, *_rejoined(scene, pieces, found))


def _rejoined(scene: "Scene", pieces: Cut, found: Verdicts) -> tuple[Cut, Verdicts]:
    trips, recording, bad_fixes = pieces
    firsts = np.flatnonzero(~_resumed(scene, pieces, found))
    bounds = np.append(firsts, len(trips))
    several = np.flatnonzero(np.diff(bounds) > 1)
    joined = [_joined(trips[bounds[k] : bounds[k + 1]]) for k in several]
    if (of_joined := scene.verdicts(joined)) is None:
        return pieces, found
    order = firsts.copy()
    order[several] = len(trips) + np.arange(len(joined))
    pieces = Cut(
        _mixed(trips, joined, order), recording[firsts], np.add.reduceat(bad_fixes, firsts)
    )
    return pieces, found.mixed(of_joined, order)


def _trimmed(scene: "Scene", pieces: Cut, found: Verdicts) -> tuple[Cut, Verdicts]:
    """A trip that is late only for standing before it set off or after it arrived loses that."""
    trips, limit = pieces.trips, scene.threshold(FALSE_ALARM)
    late = np.flatnonzero((found.anomaly > limit) & (found.timing.delay > 0))
    legs, owner, _ = cut([trips[k] for k in late.tolist()], scene.limits._replace(stop=ANY_STOP))
    late, shorter = late[np.unique(owner)], []
    for k, own in zip(late.tolist(), np.unique(owner), strict=True):
        first, last = (legs[leg] for leg in np.flatnonzero(owner == own)[[0, -1]].tolist())
        shorter.append(trips[k].part((trips[k].t >= first.t[0]) & (trips[k].t <= last.t[-1])))
    if (of_shorter := scene.verdicts(shorter)) is None:
        return pieces, found
    order, normal = np.arange(len(trips)), np.flatnonzero(of_shorter.anomaly <= limit)
    order[late[normal]] = len(trips) + normal
    return pieces._replace(trips=_mixed(trips, shorter, order)), found.mixed(of_shorter, order)


def _mixed(trips: Tracks, others: list[Track], order: Array) -> Tracks:
    """The trips with these numbers, among `trips` followed by `others`."""
    pool, report = [*trips, *others], replace(cast(TripReport, trips.report), trips=len(order))
    return Tracks((pool[k] for k in order), trips.names, report)


def _resumed(scene: "Scene", pieces: Cut, found: Verdicts) -> Array:
    """Whether each trip goes on with the one before it: neither is a whole trip, and without the
    halt between them they make a normal one, from end to end of a route."""
    trips, limit = pieces.trips, scene.threshold(FALSE_ALARM)
    starts, ends = np.array([trip.t[[0, -1]] for trip in trips]).T
    partial, moving = is_fragment(found.stretch) | (found.course.score > limit), ends - starts
    brief = starts[1:] - ends[:-1] <= LONGEST_HALT * (moving[1:] + moving[:-1])
    later = 1 + np.flatnonzero(
        (np.diff(pieces.recording) == 0) & partial[1:] & partial[:-1] & brief
    )
    resumed = np.zeros(len(trips), dtype=bool)
    if spliced := scene.verdicts(
        [_joined([trips[k - 1], trips[k]], starts[k] - ends[k - 1]) for k in later.tolist()]
    ):
        resumed[later] = (spliced.course.score <= limit) & ~is_fragment(spliced.stretch)
    return resumed


def _joined(trips: Sequence[Track], halt: float = 0.0) -> Track:
    """One trip of these, with `halt` taken out after the first."""
    t = np.concatenate([trips[0].t, *(trip.t - halt for trip in trips[1:])])
    return replace(trips[0], points=np.concatenate([trip.points for trip in trips]), t=t)
