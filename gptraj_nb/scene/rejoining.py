"""Cutting recordings with the routes in view: a halt in mid-route does not end a trip."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.calibration import FALSE_ALARM
from gptraj_nb.scene.fragments import is_fragment
from gptraj_nb.scene.judging import Verdicts
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import Cut, TripReport, cut

if TYPE_CHECKING:
    from gptraj_nb.scene.scene import Scene

# A halt of more than this many times the trip's own moving time ends the trip wherever it is.
LONGEST_HALT = 3


def cut_on_routes(scene: "Scene", recordings: Tracks) -> tuple[Cut, Verdicts | None]:
    """The trips, cut as the scene's own were, and the verdicts on them."""
    trips, recording, bad_fixes = pieces = cut(recordings, scene.limits)
    if (found := scene.verdicts(trips)) is None:
        return pieces, None
    firsts = np.flatnonzero(~_resumed(scene, pieces, found))
    bounds = np.append(firsts, len(trips))
    several = np.flatnonzero(np.diff(bounds) > 1)
    joined = [_joined(trips[bounds[k] : bounds[k + 1]]) for k in several]
    if (of_joined := scene.verdicts(joined)) is None:
        return pieces, found
    pool, order = [*trips, *joined], firsts.copy()
    order[several] = len(trips) + np.arange(len(joined))
    report = replace(cast(TripReport, trips.report), trips=len(order))
    mended = Tracks((pool[k] for k in order), trips.names, report)
    pieces = Cut(mended, recording[firsts], np.add.reduceat(bad_fixes, firsts))
    return pieces, found.mixed(of_joined, order)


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
