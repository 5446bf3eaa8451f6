"""Telling when tracks, or two models, are plainly not one route."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.tracks.place import Placed, place
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import trips

# Tracks that keep within this share of their mean path's size are one route, with no more ado.
TIGHT = 0.1
# One distance is clearly more than another at this ratio.
CLEARLY = 4
# Fewer tracks make no group, and say little of a spread.
FEWEST = 3
# The checks look at no more tracks, so that they cost little beside learning.
TRIP_SAMPLE, ROUTE_SAMPLE = 6, 64


def warn_of_mixture(moments: Moments, sample: Sequence[Track]) -> None:
    """Warn if a random `sample` of the moments' tracks is clearly several trips or routes."""
    if moments.count > 1 and _within(moments, TIGHT):
        return
    if _several_trips(sample[:TRIP_SAMPLE], blurred=not _within(moments, 1 / CLEARLY)):
        problem = "hold several trips each"
    elif several_routes(moments, place(sample[:ROUTE_SAMPLE]).at(np.linspace(0, 1, 17))):
        problem = "follow several routes"
    else:
        return
    warnings.warn(
        f"These tracks seem to {problem}, and learn averages them into one. learn_scene cuts "
        "recordings into trips and finds their routes.",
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
    count, slices, dimensions = paths.shape
    if count <= FEWEST or _within(moments, TIGHT):
        return False
    travelled = np.linalg.norm(np.diff(paths, axis=1, prepend=paths[:, :1]), axis=2).cumsum(axis=1)
    lengths = np.maximum(travelled[:, -1], 1e-300)
    # Tracks that get somewhere, but whose directions largely cancel.
    headings = (paths[:, -1] - paths[:, 0]) / lengths[:, None]
    directness = np.linalg.norm(headings, axis=1).mean()
    if dimensions > 1 and directness > max(0.5, 1.5 * np.linalg.norm(headings.mean(axis=0))):
        return True
    # Or groups: most tracks have a few near them and then none until clearly further. They are
    # compared by distance, since those that waited at a light are no route of their own.
    u, points = (travelled / lengths[:, None]).ravel(), paths.reshape(-1, dimensions)
    shapes = Placed(u, points, u, np.full(count, slices), lengths).at(np.linspace(0, 1, 9))
    flat = shapes.reshape(count, -1) / np.sqrt(shapes.shape[1])
    apart = np.sort(cdist(flat, flat), axis=1)[:, FEWEST : count - FEWEST + 1]
    gaps = apart[:, 1:] > np.maximum(CLEARLY * apart[:, :-1], TIGHT * lengths[:, None])
    return bool(gaps.any(axis=1).mean() > 0.75)


def _several_trips(tracks: Sequence[Track], blurred: bool) -> bool:
    """A movement may pause a few times, if its mean is not `blurred`, and a signal any number."""
    allowed = 1 if blurred or tracks[0].frame else CLEARLY
    return tracks[0].dimensions > 1 and len(trips(tracks)) > (allowed + 0.5) * len(tracks)


def _within(moments: Moments, share: float) -> bool:
    """Whether the tracks keep within this share of their mean path's size."""
    size = np.linalg.norm(np.ptp(moments.mean, axis=0))
    return bool(moments.spread.mean(axis=0).sum() <= (share * size) ** 2)
