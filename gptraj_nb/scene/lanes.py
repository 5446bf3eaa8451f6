"""Splitting a group of trips where it has a gap, or a dip in its density."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.corridors import lengths, principal, rms
from gptraj_nb.tracks.stack import norms, ratio

AXES = 2
# An empty gap parts lanes at this many of their standard deviations; more, if they hold few trips.
GAP, FEW_TRIPS = 4.0, 300.0
# A dip does if it is this many standard errors deep, and down to this share of the lower peak.
DIP, DIP_SHARE = 3.5, 0.6
# Shares of a route's length: finer gaps and dips come from sampling, and wider groups go nowhere.
FINEST_GAP, FINEST_DIP, WIDEST = 0.001, 0.01, 0.15
BINS = 64
WINDOWS = np.array([4, 8, 16])


class Split(NamedTuple):
    """A part number for each trip. The parts are distinct routes from a `strength` of 1."""

    strength: float
    parts: Array


def best_split(paths: Array, one_unit: bool) -> Split:
    """The clearest way to part these paths (trips, S, D), of which there are at least two."""
    places = np.vstack([_on_axes(view) for view in _views(paths, one_unit)])
    gap = _at_gaps(places)
    if gap.strength >= 1:
        return gap
    dip = _at_dip(places)
    if not dip.parts.any() or dip.parts.all():
        dip = Split(0.0, np.argsort(np.argsort(places[AXES - 1])) >= len(paths) / 2)
    mean = paths.mean(axis=0)
    too_wide = np.mean(rms(paths - mean) ** 2) > (WIDEST * lengths(mean)) ** 2
    return Split(max(dip.strength, float(too_wide)), dip.parts)


def _views(paths: Array, one_unit: bool) -> list[Array]:
    """The paths as they are, and in ways that bring out what large differences would hide."""
    mean = paths.mean(axis=0)
    headings = np.gradient(mean, axis=0)
    headings = ratio(headings, norms(headings)[:, None])
    # Cars in one lane differ more in how far along it they are than neighbouring lanes differ.
    across = paths - headings * np.einsum("nsd,sd->ns", paths - mean, headings)[:, :, None]
    if paths.shape[2] == 1:
        return [paths]
    if one_unit:
        return [paths, across]
    # Radians beside metres. The floor keeps a constant's rounding from being scaled up.
    ranges = np.ptp(paths, axis=(0, 1)) + 1e-6 * np.abs(mean).max(axis=0)
    return [paths, across, ratio(paths, ranges)]


def _on_axes(paths: Array) -> Array:
    """Each path's offset along the main axes of variation, as a share of the length: (AXES, n)."""
    scale = lengths(paths.mean(axis=0)) * np.sqrt(paths.shape[1])
    return ratio(principal(paths.reshape(len(paths), -1), AXES).T, scale)


def _at_gaps(places: Array) -> Split:
    """Cut at the widest gap, or at all those over a half, a quarter ... of it, on any axis."""
    count = places.shape[1]
    ordered = np.sort(places)
    gaps = np.diff(ordered, prepend=ordered[:, :1])
    least = np.maximum(gaps.max(axis=1)[:, None] / 2.0 ** np.arange(5), FINEST_GAP)
    cuts = gaps[:, None] >= least[:, :, None]  # (axes, choices, trips)
    begins = cuts.copy()
    begins[:, :, 0] = True
    lanes, values = begins.cumsum() - 1, np.broadcast_to(ordered[:, None], cuts.shape).ravel()
    means = np.bincount(lanes, values) / np.bincount(lanes)
    squares = ((values - means[lanes]) ** 2).reshape(cuts.shape).sum(axis=2)
    freedom = count - begins.sum(axis=2)
    valid = cuts.any(axis=2) & (freedom >= count / 2)
    freedom = np.maximum(freedom, 1)
    # The chance that a spread is x times too small goes as x to the power of its freedom.
    needed = GAP * FEW_TRIPS ** (1 / freedom) * np.sqrt(squares / freedom)
    strengths = valid * np.where(cuts, gaps[:, None], 1).min(axis=2) / (needed + 1e-12)
    axis, choice = np.unravel_index(strengths.argmax(), strengths.shape)
    edges = ordered[axis, cuts[axis, choice]]
    return Split(strengths[axis, choice], np.searchsorted(edges, places[axis], "right"))


def _at_dip(places: Array) -> Split:
    """Cut where a sliding window holds fewest trips, against the most that it holds on each side."""
    trim = places.shape[1] // 100
    low, high = np.sort(places)[:, [trim, -1 - trim]].T
    step = (high - low) / BINS
    bins = np.clip(ratio(places - low[:, None], step[:, None]), 0, BINS - 1).astype(int)
    counts = np.bincount(
        (bins + BINS * np.arange(len(bins))[:, None]).ravel(), None, BINS * len(bins)
    )
    inside = np.abs(np.arange(BINS)[:, None] + 0.5 - np.arange(BINS)) < WINDOWS[:, None, None] / 2
    held = counts.reshape(-1, BINS).astype(float) @ inside  # (windows, axes, bins)
    peaks = np.minimum(
        np.maximum.accumulate(held, axis=2),
        np.maximum.accumulate(held[..., ::-1], axis=2)[..., ::-1],
    )
    # The root of a count has a standard error of 1/2.
    depths = np.sqrt(2) * (np.sqrt(peaks) - np.sqrt(held))
    depths *= (held <= DIP_SHARE * peaks) & (np.outer(WINDOWS, step) >= FINEST_DIP)[:, :, None]
    window, axis, edge = np.unravel_index(depths.argmax(), depths.shape)
    return Split(depths[window, axis, edge] / DIP, bins[axis] >= edge)
