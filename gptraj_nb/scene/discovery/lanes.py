"""Splitting a group of trips where it has a gap, or a dip in its density."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.discovery.corridors import lengths, principal, rms
from gptraj_nb.tracks.stack import norms, ratio

# Shares of a route's length. Finer gaps and dips come from where the fixes happened to fall,
# and a group with a wider standard deviation is an area, not a route.
FINEST_GAP, FINEST_DIP, WIDEST = 0.001, 0.003, 0.1
# An empty gap parts lanes at this many of their standard deviations. Few trips look tight by
# chance, so their gap must be one that chance gives once in ODDS.
GAP, ODDS = 4.0, 300.0
# The density's bandwidths, in standard deviations, and how many standard errors deep a dip must be
# at each: one Gaussian route in 200 has such a dip.
BANDWIDTHS, DEPTHS = np.array([0.07, 0.14, 0.28]), np.array([3.2, 2.3, 2.1])
# Lanes lie side by side. The other axes are many chances of a false dip, so theirs must be deeper.
OTHER_AXES = 1.6
GRID = np.linspace(-3, 3, 121)
KERNELS = np.exp(-0.5 * ((GRID[:, None] - GRID) / BANDWIDTHS[:, None, None]) ** 2)


class Split(NamedTuple):
    """A part number for each trip. The parts are distinct routes from a `strength` of 1."""

    strength: float
    parts: Array


def best_split(paths: Array, one_unit: bool) -> Split:
    """The clearest way to part these paths (trips, S, D). In two, unless at several gaps."""
    if len(paths) == 1:
        return Split(-1.0, np.zeros(1))
    places = np.vstack([_on_axes(view) for view in _views(paths, one_unit)])
    gap = _at_gaps(places)
    if gap.strength >= 1:
        return gap
    strength, parts = _at_dip(places)
    mean = paths.mean(axis=0)
    width = np.sqrt(np.sum(rms(paths - mean) ** 2) / (len(paths) - 1))
    if strength < 1 and width > WIDEST * lengths(mean):
        strength, parts = 1.0, _halves(_on_axes(paths)[0])
    return Split(strength, parts if 0 < parts.sum() < len(parts) else _halves(places[0]))


def _views(paths: Array, one_unit: bool) -> list[Array]:
    """The paths seen from the side, as they are, and with each coordinate on its own scale."""
    if paths.shape[2] == 1:
        return [paths]
    mean = paths.mean(axis=0)
    headings = np.gradient(mean, axis=0)
    headings = ratio(headings, norms(headings)[:, None])
    # Cars in one lane differ more in how far along it they are than neighbouring lanes differ.
    across = paths - headings * np.einsum("nsd,sd->ns", paths - mean, headings)[:, :, None]
    if one_unit:
        return [across, paths]
    # Radians beside metres. The floor keeps a constant's rounding from being scaled up.
    ranges = np.ptp(paths, axis=(0, 1)) + 1e-6 * np.abs(mean).max(axis=0)
    return [across, paths, ratio(paths, ranges)]


def _on_axes(paths: Array) -> Array:
    """Each path's offset along the two main axes of variation, as a share of the length: (2, n)."""
    scale = lengths(paths).mean() * np.sqrt(paths.shape[1])
    return principal(paths.reshape(len(paths), -1), 2).T / (scale or 1.0)


def _at_gaps(places: Array) -> Split:
    """Cut at the widest gap, or at all those over a half, a quarter ... of it, on any axis."""
    count = places.shape[1]
    ordered = np.sort(places)
    gaps = np.diff(ordered, prepend=ordered[:, :1])
    least = np.maximum(gaps.max(axis=1)[:, None] / 2.0 ** np.arange(5), FINEST_GAP)
    cuts = gaps[:, None] >= least[:, :, None]  # (axes, choices, trips)
    begins = cuts | (np.arange(count) == 0)
    lanes, values = begins.cumsum() - 1, np.broadcast_to(ordered[:, None], cuts.shape).ravel()
    means = np.bincount(lanes, values) / np.bincount(lanes)
    squares = ((values - means[lanes]) ** 2).reshape(cuts.shape).sum(axis=2)
    freedom = count - begins.sum(axis=2)
    valid = cuts.any(axis=2) & (freedom >= count / 2)
    freedom = np.maximum(freedom, 1)
    # The chance of a spread x times too small goes as x to minus its degrees of freedom.
    needed = GAP * ODDS ** (1 / freedom) * np.sqrt(squares / freedom)
    strengths = valid * np.where(cuts, gaps[:, None], 1).min(axis=2) / (needed + 1e-12)
    axis, choice = np.unravel_index(strengths.argmax(), strengths.shape)
    edges = ordered[axis, cuts[axis, choice]]
    return Split(strengths[axis, choice], np.searchsorted(edges, places[axis], "right"))


def _at_dip(places: Array) -> Split:
    """Cut where a kernel density lies furthest below the lower of its peaks on either side."""
    spreads = places.std(axis=1)
    scores = ratio(places, spreads[:, None])
    bins = np.searchsorted(GRID, scores)
    counts = np.array([np.bincount(row, minlength=len(GRID) + 1)[1:] for row in bins], dtype=float)
    counts[:, -1] = 0  # Beyond the grid.
    density = counts @ KERNELS  # (bandwidths, axes, grid)
    left = np.maximum.accumulate(density, axis=2)
    right = np.maximum.accumulate(density[..., ::-1], axis=2)[..., ::-1]
    peaks = np.minimum(left, right)
    # A Gaussian kernel's sum over random points has a variance of its mean over root two.
    depths = (peaks - density) / np.sqrt((peaks + density) / np.sqrt(2) + 1) / DEPTHS[:, None, None]
    depths[:, 1:] /= OTHER_AXES
    depths[np.outer(BANDWIDTHS, spreads) < FINEST_DIP] = 0
    width, axis, edge = np.unravel_index(depths.argmax(), depths.shape)
    return Split(depths[width, axis, edge], bins[axis] > edge)


def _halves(places: Array) -> Array:
    """The two parts with the least sum of squares (Otsu), for places with a mean of zero."""
    order, below = np.argsort(places), np.arange(1, len(places))
    between = places[order].cumsum()[:-1] ** 2 / (below * below[::-1])
    return np.argsort(order) > between.argmax()
