"""From tracks to their GPs' moments, a bounded chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast import Smoothed, fit_many
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.slices import GRID_POINTS, on_slices
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.place import Placed, interpolated, place
from gptraj_nb.tracks.track import Track

POINTS_AT_ONCE = 16_000
CURVES_AT_ONCE = 1_000
# With fewer points the likelihood calls the whole movement noise, so their polyline is fitted.
FEWEST_POINTS = 5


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


def summarise(tracks: Sequence[Track], align: str) -> Moments:
    return summarise_placed(place(tracks, align))[0]


@one_blas_thread()
def summarise_placed(placed: Placed) -> tuple[Moments, Array]:
    """The moments, and each track's smooth path at the slices: (tracks, slices, D)."""
    smoothed = smooth_tracks(placed)
    return Moments.of(smoothed, placed), on_slices(smoothed.means.mT).copy()


def smooth_tracks(placed: Placed, grid: int = GRID_POINTS) -> Smoothed:
    """A GP for every coordinate of every track."""
    u, y, owners = placed.u, placed.points, placed.owners
    missing = np.isnan(y)
    partly = missing.any(axis=1) & ~missing.all(axis=1) if missing.any() else missing[:0, 0]
    if not partly.any():
        return _smooth(u, y, owners, grid)
    # Where coordinates have gaps of their own, each is fitted by itself.
    means, variances, noises = zip(
        *(_smooth(u, c[:, None], owners, grid) for c in y.T), strict=True
    )
    return Smoothed(np.hstack(means), np.vstack(variances), np.hstack(noises))


def _smooth(u: Array, y: Array, owners: Array, grid: int) -> Smoothed:
    # A row recorded twice would pass for proof that there is no noise.
    repeated = np.append(False, (np.diff(u) == 0) & (np.diff(owners) == 0))
    repeated[repeated] = (y[repeated] == y[np.flatnonzero(repeated) - 1]).all(axis=1)
    if (dropped := repeated | np.isnan(y[:, 0])).any():
        u, y, owners = u[~dropped], y[~dropped], owners[~dropped]
    sizes = np.bincount(owners)
    if (sizes < FEWEST_POINTS).any():
        u, y, sizes = _with_polylines(u, y, sizes)
    return fit_many(u, y, sizes, grid)


def _with_polylines(u: Array, y: Array, sizes: Array) -> tuple[Array, Array, Array]:
    inputs, points = (np.split(values, sizes.cumsum()[:-1]) for values in (u, y))
    even = np.linspace(0, 1, 7)  # Has a point at each corner of an even track of 2, 3 or 4.
    for index in np.flatnonzero(sizes < FEWEST_POINTS):
        inputs[index], points[index] = even, interpolated(inputs[index], points[index], even)
    return np.concatenate(inputs), np.concatenate(points), np.array([len(u) for u in inputs])


def _name(track: Track, index: int) -> str:
    return f"The track at position {index}" if track.id is None else track.name
