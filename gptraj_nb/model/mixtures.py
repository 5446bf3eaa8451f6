"""Telling when tracks, or two models, are plainly not one route."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.tracks.motion import STILL
from gptraj_nb.tracks.place import Placed, place
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import trips

# The tracks' spread as a share of their mean path's size. Within the first they are one route.
# Recordings of several trips are out of step with each other, which takes it past the second.
TIGHT, BLURRED = 0.1, 0.25
# One distance is clearly more than another at this ratio.
CLEARLY = 4
# Fewer tracks make no group, and say little of a spread.
FEWEST = 3
# The checks look at no more tracks, so that they cost little beside learning.
TRIP_SAMPLE, ROUTE_SAMPLE = 6, 64


def warn_of_mixture(moments: Moments, sample: Sequence[Track], paths: Array) -> None:
    """Warn if the moments' tracks are clearly not one trip each along one route.

    `sample` is a random one of them, and `paths` (tracks, slices, D) are the first few's GP means.
    """
    suspect = moments.count == 1 or not _within(moments, BLURRED) or _in_step(moments.mean)
    if suspect and _recordings(sample[:TRIP_SAMPLE]):
        problem = "hold several trips each"
    elif not _within(moments, TIGHT) and several_routes(
        moments, place(sample[:ROUTE_SAMPLE]).at(np.linspace(0, 1, 17))
    ):
        problem = "follow several routes"
    elif _one_odd(paths):
        problem = "include an odd or partial one"
    else:
        return
    warnings.warn(
        f"These tracks seem to {problem}, and learn averages them into one. learn_scene cuts "
        "recordings into trips, finds their routes and sets odd ones aside.",
        stacklevel=3,
    )


def check_same_way(first: Moments, second: Moments) -> None:
    """Raise if one route runs the other's way backwards: their mean would stand still."""
    forward, backward = (
        np.mean((first.mean - mean) ** 2) for mean in (second.mean, second.mean[::-1])
    )
    # The two ways may keep to their own sides, so half the distance is enough.
    opposite = forward > max(4 * backward, CLEARLY * np.mean(first.variance + second.variance))
    if opposite and min(first.count, second.count) >= FEWEST:
        raise ValueError(
            "These routes run in opposite directions, so their mean would follow neither. "
            "Keep them as two routes."
        )


def several_routes(moments: Moments, paths: Array) -> bool:
    """Whether some of the moments' tracks, as `paths` (tracks, slices, D), are clearly apart."""
    paths = paths[:: -(-len(paths) // ROUTE_SAMPLE)]
    if len(paths) <= FEWEST or _within(moments, TIGHT):
        return False
    steps = np.linalg.norm(np.diff(paths, axis=1, prepend=paths[:, :1]), axis=2)
    lengths = np.maximum(steps.sum(axis=1, keepdims=True), 1e-300)
    return _scattered(paths, lengths) or _grouped(paths, steps.cumsum(axis=1) / lengths, lengths)


def _scattered(paths: Array, lengths: Array) -> bool:
    """Whether the paths get at least half their length away, in directions that largely cancel."""
    headings = (paths[:, -1] - paths[:, 0]) / lengths
    each, together = np.linalg.norm(headings, axis=1).mean(), np.linalg.norm(headings.mean(axis=0))
    return bool(paths.shape[2] > 1 and each > max(0.5, 1.5 * together))


def _grouped(paths: Array, u: Array, lengths: Array) -> bool:
    """Whether most paths have a few near them, and then none until clearly further away.

    They are compared by distance `u`, since those that waited at a light are no route of their own.
    """
    count, slices, dimensions = paths.shape
    sizes, places = np.full(count, slices), np.linspace(0, 1, 9)
    placed = Placed(u.ravel(), paths.reshape(-1, dimensions), u.ravel(), sizes, lengths)
    shapes = placed.at(places).reshape(count, -1) / np.sqrt(len(places))
    apart = np.sort(cdist(shapes, shapes), axis=1)[:, FEWEST : count - FEWEST + 1]
    gaps = apart[:, 1:] > np.maximum(CLEARLY * apart[:, :-1], TIGHT * lengths)
    return bool(gaps.any(axis=1).mean() > 0.75)


def _recordings(tracks: Sequence[Track]) -> bool:
    """Whether the tracks hold several trips. A lone movement may pause, and so may any signal."""
    allowed = CLEARLY if len(tracks) == 1 and tracks[0].frame is None else 1.5
    return tracks[0].dimensions > 1 and len(trips(tracks)) > allowed * len(tracks)


def _in_step(mean: Array) -> bool:
    """Whether the mean pauses on the way or covers its ground again and again, as that of
    recordings that keep to one timetable does."""
    steps, margin = np.linalg.norm(np.diff(mean, axis=0), axis=1), len(mean) // 8
    pauses = (steps[margin:-margin] < STILL * steps.mean()).mean() > TIGHT
    return bool(pauses or steps.sum() > CLEARLY * np.linalg.norm(np.ptp(mean, axis=0)))


def _one_odd(paths: Array) -> bool:
    """Whether one of many paths adds more to the spread than all the others together."""
    squares = ((paths - paths.mean(axis=0)) ** 2).sum(axis=(1, 2))
    return len(paths) > CLEARLY * FEWEST and 2 * squares.max() > squares.sum()


def _within(moments: Moments, share: float) -> bool:
    """Whether the tracks keep within this share of their mean path's size."""
    size = np.linalg.norm(np.ptp(moments.mean, axis=0))
    return bool(moments.spread.mean(axis=0).sum() <= (share * size) ** 2)
