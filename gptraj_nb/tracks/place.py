"""The one way from tracks to progress, 0 to 1: by time, by distance travelled, or by shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.elastic import registered
from gptraj_nb.tracks.track import Track

ALIGNMENTS = ("time", "distance", "elastic")
# A step counts as travel once it is this many times the track's jitter.
CLEAR_OF_JITTER = 6


@dataclass(frozen=True, eq=False)
class Placed:
    """Tracks end to end, with their rows in time order, so that one array operation serves all."""

    u: Array  # (N,): progress, never falling within a track
    points: Array  # (N, D)
    t: Array  # (N,): the time since the track's first point; NaN with no clock
    sizes: Array  # (tracks,): rows in each
    extents: Array  # (tracks,): duration or length, as aligned

    @classmethod
    def together(cls, parts: Sequence["Placed"]) -> "Placed":
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Array:
        """Each track's first row."""
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def ends(self) -> Array:
        """Each track's last row."""
        return self.sizes.cumsum() - 1

    @cached_property
    def owners(self) -> Array:
        """Each row's track."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def rows(self, tracks: Array) -> Array:
        """The rows of the tracks with these numbers."""
        sizes = self.sizes[tracks]
        return np.arange(sizes.sum()) + np.repeat(self.ends[tracks] + 1 - sizes.cumsum(), sizes)

    def take(self, tracks: Array) -> "Placed":
        """The tracks with these numbers."""
        rows = self.rows(tracks)
        parts = self.u[rows], self.points[rows], self.t[rows]
        return Placed(*parts, self.sizes[tracks], self.extents[tracks])

    def argmax(self, values: Array) -> Array:
        """Where in each track `values` (N,) are largest, counting from its first row."""
        values = np.nan_to_num(values, nan=-np.inf)
        rows = np.flatnonzero(values == np.maximum.reduceat(values, self.starts)[self.owners])
        return rows[np.searchsorted(rows, self.starts)] - self.starts

    def within(self, start: Array, end: Array) -> "Placed":
        """Each track on the stretch from its `start` to its `end`, instead of from 0 to 1."""
        return replace(self, u=start[self.owners] + (end - start)[self.owners] * self.u)

    def at(self, u: Array, values: Array | None = None) -> Array:
        """Every track's polyline at progress `u`, (m,) or (tracks, m): shape (tracks, m, D).

        `values` (N, D) stand in for the points. Missing values are bridged.
        """
        values = self.points if values is None else values
        # Track i occupies [2i, 2i + 1] of one long axis, so one interpolation serves all.
        origins = 2.0 * np.arange(len(self))
        axis, wanted = self.u + origins[self.owners], origins[:, None] + u

        def inside(places: Array) -> Array:
            first, last = np.searchsorted(places, [origins - 0.5, origins + 1.5])[:, :, None]
            return np.clip(wanted, places[first], places[last - 1])

        whole, columns = inside(axis), []
        for column, known in zip(values.T, ~np.isnan(values.T), strict=True):
            if known.all():
                columns.append(np.interp(whole, axis, column))
            else:
                columns.append(np.interp(inside(axis[known]), axis[known], column[known]))
        return np.stack(columns, axis=-1)


def place(tracks: Sequence[Track], align: str = "time") -> Placed:
    """Give every point of these tracks, which share their dimensions and frame, a progress.

    "elastic" aligns them to each other, so they must be of one route.
    """
    check_alignment(align)
    sizes = np.array([len(track.t) for track in tracks])
    t, ends = np.concatenate([track.t for track in tracks]), sizes.cumsum() - 1
    t -= np.repeat(t[ends + 1 - sizes], sizes)
    durations = t[ends]
    by_time = t / np.repeat(np.where(durations > 0, durations, 1.0), sizes)
    t[np.repeat([track.clock == "none" for track in tracks], sizes)] = np.nan
    points = np.concatenate([track.points for track in tracks])
    placed = Placed(by_time, points, t, sizes, durations)
    if align == "elastic":
        return registered(placed)
    return by_distance(placed) if align == "distance" else placed


def aligned(track: Track, align: str = "time") -> tuple[Array, Array, float]:
    """The track's progress (n,), its points (n, D), and its duration or length."""
    placed = place([track], align)
    return placed.u, placed.points, float(placed.extents[0])


def check_alignment(align: str) -> None:
    if align not in ALIGNMENTS:
        raise ValueError(f"align must be 'time', 'distance' or 'elastic', not {align!r}.")


def interpolated(u: Array, points: Array, at: Array) -> Array:
    """One polyline through the known values of `points`, at other inputs: (len(at), D)."""
    columns = zip(points.T, ~np.isnan(points.T), strict=True)
    return np.transpose([np.interp(at, u[rows], values[rows]) for values, rows in columns])


def by_distance(placed: Placed) -> Placed:
    """Summing every step would count a waiting object's jitter as travel. So the path runs
    through anchors that lie well clear of the noise, and other points are projected onto it."""
    points, owners = placed.points.copy(), placed.owners
    for track in np.unique(owners[np.isnan(points).any(axis=1)]):
        rows = slice(placed.starts[track], placed.ends[track] + 1)
        points[rows] = interpolated(placed.u[rows], points[rows], placed.u[rows])
    anchors = _anchors(placed, points)
    chords = np.diff(points[anchors], axis=0, append=points[-1:])
    chords[np.isin(anchors, placed.ends)] = 0
    lengths = np.linalg.norm(chords, axis=1)
    leg = np.searchsorted(anchors, np.arange(len(points)), side="right") - 1
    along = np.einsum("nd,nd->n", points - points[anchors[leg]], chords[leg])
    # Each track's legs as shares of its length, so that a long track cannot round off a short one.
    totals = np.bincount(owners[anchors], lengths)
    unit = np.where(totals > 0, totals, 1.0)
    shares = lengths / unit[owners[anchors]]
    along = np.clip(
        along / (np.where(lengths > 0, lengths, 1.0)[leg] * unit[owners]), 0, shares[leg]
    )
    reached = np.maximum.accumulate((shares.cumsum() - shares)[leg] + along)
    u = np.minimum(reached - reached[placed.starts][owners], 1)
    u[placed.ends] = 1
    return replace(placed, u=np.where(totals[owners] > 0, u, placed.u), extents=totals)


def _anchors(placed: Placed, points: Array) -> Array:
    """Each track's ends, and the rows that lie clear of the anchor before them."""
    spans = np.maximum.reduceat(points, placed.starts) - np.minimum.reduceat(points, placed.starts)
    size = np.linalg.norm(spans, axis=1)
    # Finer steps than the lower bound add nothing to a route; coarser ones would cut its corners.
    reaches = np.clip(CLEAR_OF_JITTER * _jitter(placed, points), size / 200, size / 10)
    rows, anchors = list(zip(*points.T.tolist(), strict=True)), []
    limits = zip(placed.starts.tolist(), placed.ends.tolist(), reaches.tolist(), strict=True)
    for start, end, reach in limits:
        anchors.append(start)
        last = rows[start]
        for row in range(start + 1, end + 1):
            if math.dist(rows[row], last) > reach or row == end:
                anchors.append(row)
                last = rows[row]
    return np.array(anchors)


def _jitter(placed: Placed, points: Array) -> Array:
    """Each track's median distance of a point from its neighbours' chord, scaled to the noise."""
    u, inner = placed.u, np.flatnonzero(placed.owners[2:] == placed.owners[:-2]) + 1
    before, across = u[inner] - u[inner - 1], u[inner + 1] - u[inner - 1]
    share = np.divide(before, across, out=np.full(len(inner), 0.5), where=across > 0)
    chord = points[inner - 1] + share[:, None] * (points[inner + 1] - points[inner - 1])
    misses = np.linalg.norm(points[inner] - chord, axis=1) / np.hypot(1, np.hypot(share, 1 - share))
    misses = np.append(misses[np.lexsort((misses, placed.owners[inner]))], 0)
    counts = np.maximum(placed.sizes - 2, 0)
    return np.where(counts > 0, misses[counts.cumsum() - counts + (counts - 1) // 2], 0)
