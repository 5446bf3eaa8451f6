"""Tracks as points of one space: their positions at the same few values of progress."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.slices import slice_count
from gptraj_nb.tracks.place import aligned
from gptraj_nb.tracks.track import Track


class Slices(NamedTuple):
    """`positions` (tracks, S, D), and whether each slice was `seen` (tracks, S) or is in a gap."""

    positions: Array
    seen: Array


def sliced(tracks: Sequence[Track], align: str) -> Slices:
    """Linear interpolation tells routes apart as well as the tracks' GPs, and is much quicker."""
    inputs, points, _ = zip(*(aligned(track, align) for track in tracks), strict=True)
    # Track i occupies [2i, 2i + 1] of one long axis, so one interpolation serves all.
    origins = 2.0 * np.arange(len(tracks))
    sizes = np.array([len(u) for u in inputs])
    axis, values = np.concatenate(inputs) + np.repeat(origins, sizes), np.concatenate(points)
    count = slice_count(values.shape[1])
    wanted = origins[:, None] + np.linspace(0, 1, count)
    positions = np.empty((*wanted.shape, values.shape[1]))
    seen = np.ones(wanted.shape, dtype=bool)
    for dimension, column in enumerate(values.T):
        known = ~np.isnan(column)
        places = axis[known]
        first, last = np.searchsorted(places, [origins - 0.5, origins + 1.5])[:, :, None]
        inside = np.clip(wanted, places[first], places[last - 1])
        positions[:, :, dimension] = np.interp(inside, places, column[known])
        after = np.searchsorted(places, inside)
        nearest = np.minimum(*np.abs(wanted - places[[after, np.maximum(after - 1, first)]]))
        seen &= nearest <= np.maximum(1.5 / (last - first), 1 / count)
    return Slices(positions, seen | ~seen.any(axis=1, keepdims=True))
