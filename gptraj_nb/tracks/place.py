"""Progress along a track, 0 to 1: by normalised time, or by distance travelled."""

import math

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.batch import chord_residuals
from gptraj_nb.tracks.track import Track

ALIGNMENTS = ("time", "distance")


def check_alignment(align: str) -> None:
    if align not in ALIGNMENTS:
        raise ValueError(f"align must be 'time' or 'distance', not {align!r}.")


def aligned(track: Track, align: str = "time") -> tuple[Array, Array, float]:
    """The track's sorted progress (n,), its points (n, D), and its duration or length."""
    check_alignment(align)
    duration = track.t[-1] - track.t[0]
    by_time = (track.t - track.t[0]) / (duration or 1.0)
    if align == "time":
        return by_time, track.points, duration
    distances = travelled(by_time, interpolated(by_time, track.points, by_time))
    length = distances[-1]
    if not length > 0:
        return by_time, track.points, 0.0
    order = np.argsort(distances, kind="stable")
    return distances[order] / length, track.points[order], length


def travelled(t: Array, points: Array) -> Array:
    """The distance along the path to each point.

    Summing every step would count a waiting object's jitter as travel. So the path runs through
    anchors that lie well clear of the noise, and other points are projected onto it.
    """
    size = math.hypot(*np.ptp(points, axis=0))
    residuals = np.linalg.norm(chord_residuals(t, points), axis=1)
    jitter = np.median(residuals) if len(residuals) else 0.0
    reach = min(max(6 * jitter, size / 200), size / 10)
    rows = points.tolist()
    anchors, last = [0], rows[0]
    for index, row in enumerate(rows):
        if math.dist(row, last) > reach:
            anchors.append(index)
            last = row
    if anchors[-1] != len(rows) - 1:
        anchors.append(len(rows) - 1)
    chords = np.diff(points[anchors], axis=0)
    lengths = np.linalg.norm(chords, axis=1)
    leg = np.searchsorted(anchors[1:-1], np.arange(len(rows)), side="right")
    if not lengths.any():
        return np.zeros(len(rows))
    along = ((points - points[anchors][leg]) * chords[leg]).sum(axis=1)
    along = np.clip(along / np.where(lengths > 0, lengths, 1.0)[leg], 0, lengths[leg])
    return np.minimum(np.append(0, lengths.cumsum())[leg] + along, lengths.cumsum()[-1])


def interpolated(u: Array, points: Array, at: Array) -> Array:
    """The polyline through the known values of `points`, at other inputs: (len(at), D)."""
    known = ~np.isnan(points)
    if at is u and known.all():
        return points
    columns = zip(points.T, known.T, strict=True)
    return np.transpose([np.interp(at, u[rows], values[rows]) for values, rows in columns])
