"""Placing tracks against a route that has been learned, and leaving their wild fixes out."""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.slices import GRID
from gptraj_nb.tracks import elastic
from gptraj_nb.tracks.fixes import without_wild_fixes
from gptraj_nb.tracks.place import Placed, place
from gptraj_nb.tracks.track import Track


def placed_on(route: Moments | None, tracks: Sequence[Track], align: str) -> Placed:
    """Elastic alignment warps the tracks onto the route's mean; with no route, onto each other."""
    if align != "elastic" or route is None:
        return place(tracks, align)
    return warped_to(route, place(tracks))


def warped_to(route: Moments, by_time: Placed) -> Placed:
    """Tracks placed by time, placed instead by their likeness to the route's mean."""
    variance = route.variance.mean(axis=0) + route.noise
    return elastic.warped(by_time, route.at(elastic.PLACES)[0], variance)


def placed_to_learn(route: Moments | None, tracks: Sequence[Track], align: str) -> Placed:
    """The same without wild fixes."""
    by_time, tracks = place(tracks), list(tracks)
    suspects = np.flatnonzero(_jumpy(by_time))
    clean, counts = without_wild_fixes([tracks[index] for index in suspects])
    if align == "time" and not counts.any():
        return by_time
    for index, track in zip(suspects, clean, strict=True):
        tracks[index] = track
    return placed_on(route, tracks, align)


def retimed_like(route: Moments, other: Moments) -> Moments:
    """`other` with the progress at which its mean is most like the route's."""
    warp = warped_to(route, place([Track(other.mean)])).u
    return other.read(np.interp(GRID, warp, GRID))


def _jumpy(placed: Placed) -> Array:
    """Whether a step differs from the last by over twice the track's mean step, as a wild fix's
    does. Smooth tracks are spared the search for one."""
    steps = np.diff(placed.points, axis=0, append=placed.points[-1:])
    steps[placed.ends] = 0
    changes = np.diff(steps, axis=0, append=steps[-1:])
    changes[placed.ends] = changes[placed.ends - 1] = 0
    lengths, jolts = (np.sqrt(np.einsum("nd,nd->n", part, part)) for part in (steps, changes))
    usual = np.add.reduceat(lengths, placed.starts) / placed.sizes
    return ~(np.maximum.reduceat(jolts, placed.starts) <= 2 * usual)  # NaN is suspect too.
