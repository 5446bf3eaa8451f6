"""From tracks to their GPs' moments, a bounded chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast import Smoothed, fit_many
from gptraj_nb.curves.spacing import FEWEST_POINTS, polyline
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.slices import GRID_POINTS, on_slices
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.place import Placed
from gptraj_nb.tracks.track import Track

POINTS_AT_ONCE = 16_000
CURVES_AT_ONCE = 1_000


def checked(
    tracks: Iterable[Track], dimensions: int, frame: Frame | None, fit: bool = True
) -> Iterator[Track]:
    """The tracks in `frame`. Raises on one of another dimension, or one that cannot be `fit`."""
    for index, track in enumerate(tracks):
        track = as_track(track)
        if track.dimensions != dimensions:
            raise ValueError(
                f"{_name(track, index)} has {track.dimensions} dimensions where {dimensions} are "
                "expected. Give all tracks the same coordinates."
            )
        if (flaw := track.flaw) and (fit or np.isnan(track.points).all(axis=0).any()):
            raise ValueError(f"{_name(track, index)} has {flaw}. Leave it out.")
        yield track.in_frame(frame)


def as_track(track: object) -> Track:
    if not isinstance(track, Track):
        raise ValueError(f"Expected a Track, not {type(track).__name__}. Wrap it: Track(points).")
    return track


def chunks(tracks: Iterable[Track]) -> Iterator[list[Track]]:
    chunk, points, curves = [], 0, 0
    for track in tracks:
        chunk.append(track)
        points, curves = points + len(track), curves + track.dimensions
        if points >= POINTS_AT_ONCE or curves >= CURVES_AT_ONCE:
            yield chunk
            chunk, points, curves = [], 0, 0
    if chunk:
        yield chunk


def summarise_placed(placed: Placed) -> tuple[Moments, Array]:
    """The moments, and each track's smooth path at the slices: (tracks, slices, D)."""
    return summarise_groups([placed])[0]


@one_blas_thread()
def summarise_groups(groups: Sequence[Placed]) -> list[tuple[Moments, Array]]:
    """The same for each of some groups. Small ones are fitted much quicker together."""
    counts = [len(group) for group in groups]
    members = np.eye(len(groups)).repeat(counts, axis=1)
    means, variance, noise = smooth_tracks(Placed.together(groups), GRID_POINTS, members)
    parts = zip(groups, np.split(means, np.cumsum(counts)[:-1]), variance, noise, strict=True)
    return [
        (Moments.of(group, own, *sums), on_slices(own.mT).copy()) for group, own, *sums in parts
    ]


def smooth_tracks(
    placed: Placed, grid: int = GRID_POINTS, members: Array | None = None
) -> Smoothed:
    """A GP for every coordinate of every track. By default they are all one group."""
    members = np.ones((1, len(placed))) if members is None else members
    missing = np.isnan(placed.points)
    if (missing == missing[:, :1]).all():
        return fit_many(*_observations(placed, placed.points), grid, members)
    # Where coordinates have gaps of their own, each is fitted by itself.
    each = (fit_many(*_observations(placed, y[:, None]), grid, members) for y in placed.points.T)
    return Smoothed(*map(np.hstack, zip(*each, strict=True)))


def _observations(placed: Placed, y: Array) -> tuple[Array, Array, Array]:
    """The progress and values to fit, and how many of them each track has."""
    u, sizes = placed.u, placed.sizes
    # A row recorded twice would pass for proof that there is no noise.
    dropped, tied = np.isnan(y[:, 0]), np.flatnonzero(u[1:] == u[:-1]) + 1
    tied = tied[placed.owners[tied] == placed.owners[tied - 1]]
    dropped[tied] |= (y[tied] == y[tied - 1]).all(axis=1)
    if dropped.any():
        u, y, sizes = u[~dropped], y[~dropped], np.bincount(placed.owners[~dropped])
    if sizes.min() >= FEWEST_POINTS:
        return u, y, sizes
    tracks = zip(*(np.split(values, sizes.cumsum()[:-1]) for values in (u, y)), strict=True)
    enough = (polyline(*track) if len(track[0]) < FEWEST_POINTS else track for track in tracks)
    inputs, values = zip(*enough, strict=True)
    return np.concatenate(inputs), np.concatenate(values), np.array([len(u) for u in inputs])


def _name(track: Track, index: int) -> str:
    return f"The track at position {index}" if track.id is None else track.name
