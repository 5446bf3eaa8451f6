"""Coarse groups of trips that keep near each other, for their length, all the way."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.stack import norms

# Groups join while their mean paths are this close, as a share of the shorter one's length.
REACH = 0.2
# A k-d tree is quick in this many dimensions: enough for where a path starts, ends and bends.
SEARCHED = 8
# A 1-D signal is drawn against time, about this many times as long as its rise and fall.
SIGNAL = 3


def corridors(paths: Array) -> list[Array]:
    """The rows of `paths` (trips, S, D) in each group, by centroid linkage.

    Each round joins many pairs of nearest neighbours, so the cost is about linear.
    """
    places = principal(paths.reshape(len(paths), -1), SEARCHED)
    sizes: Array = np.ones(len(paths))
    group = np.arange(len(paths))
    while len(sizes) > 1:
        own = np.arange(len(sizes))
        pair = KDTree(places).query(places, 2)[1]
        nearest = np.where(pair[:, 0] == own, pair[:, 1], pair[:, 0])
        length = lengths(paths)
        apart, reach = rms(paths - paths[nearest]), REACH * np.minimum(length, length[nearest])
        # Very near groups need not wait to be each other's nearest: their chains stay short.
        joins = apart <= np.where(nearest[nearest] == own, reach, reach / 3)
        if not joins.any():
            break
        links = coo_array((sizes[joins], (own[joins], nearest[joins])), shape=(len(own),) * 2)
        joined = connected_components(links, directed=False)[1]
        totals = np.bincount(joined, sizes)
        means = coo_array((sizes / totals[joined], (joined, own)))
        paths = (means @ paths.reshape(len(own), -1)).reshape(-1, *paths.shape[1:])
        places, sizes, group = means @ places, totals, joined[group]
    return members(group)


def members(groups: Array) -> list[Array]:
    """The rows that hold each number."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def principal(rows: Array, count: int) -> Array:
    """The rows' coordinates on their first principal axes: (n, up to `count`)."""
    rows = rows - rows.mean(axis=0)
    size = min(rows.shape)
    top = max(size - count, 0), size - 1
    if len(rows) > size:
        return rows @ eigh(rows.T @ rows, subset_by_index=top, check_finite=False)[1][:, ::-1]
    variances, axes = eigh(rows @ rows.T, subset_by_index=top, check_finite=False)
    return (axes * np.sqrt(np.abs(variances)))[:, ::-1]


def lengths(paths: Array) -> Array:
    """How long each path (..., S, D) is."""
    return norms(np.diff(paths, axis=-2)).sum(axis=-1) * (SIGNAL if paths.shape[-1] == 1 else 1)


def rms(offsets: Array) -> Array:
    """The root mean square distance along paths of offsets (..., S, D)."""
    return np.sqrt(np.einsum("...sd,...sd->...", offsets, offsets) / offsets.shape[-2])
