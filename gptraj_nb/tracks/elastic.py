"""Progress by shape: dynamic time warping, so that a peak has one progress in every track."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from gptraj_nb.arrays import Array

if TYPE_CHECKING:
    from gptraj_nb.tracks.place import Placed

# A track is read at TIMES, and each reading is matched with one of a template's PLACES.
TIMES, PLACES = np.linspace(0, 1, 65), np.linspace(0, 1, 513)
# The places that one step may advance: from a quarter to four times the even pace of eight.
STRIDES = np.arange(2, 33)
# A pace that is e times too fast or slow costs as much as a miss of this many variances.
STIFFNESS = 4.0
# In steps: the warp is smoothed, or its corners would show as acceleration.
SMOOTHING = 3.0
# Of warping and averaging. The template hardly moves after the second.
ROUNDS = 3


def warped(placed: Placed, template: Array, variance: Array) -> Placed:
    """Tracks placed by time, placed instead by their likeness to `template` (PLACES, D).

    `variance` (D,) is that of a track about the template; it weighs the coordinates.
    """
    return _retimed(placed, _warps(placed.at(TIMES), template[None], variance))


def registered(placed: Placed) -> Placed:
    """Tracks placed by time, placed instead by their likeness to each other.

    Each is warped onto the mean of the others, as an unseen track will be. Warping it onto a
    mean that holds it would make the band too narrow.
    """
    if (count := len(placed)) == 1:
        return placed
    readings, shapes = placed.at(TIMES), placed.at(PLACES)
    # The plain mean blurs shifted peaks, so the most central track is the first template.
    misses = (shapes - shapes.mean(axis=0)) ** 2 / _variance(shapes)
    templates = shapes[[misses.sum(axis=(1, 2)).argmin()]]
    for _ in range(ROUNDS):
        warps = _warps(readings, templates, _variance(shapes))
        # Progress is made the mean share of the duration, which keeps the template from drifting.
        usual = np.mean([np.interp(PLACES, warp, TIMES) for warp in warps], axis=0)
        result = _retimed(placed, np.interp(warps, PLACES, usual))
        shapes = result.at(PLACES)
        templates = (shapes.sum(axis=0) - shapes) / (count - 1)
    return _retimed(placed, _warps(readings, templates, _variance(shapes)))


def _warps(readings: Array, templates: Array, variance: Array) -> Array:
    """The progress (tracks, TIMES) of each reading, on one template or on one for each track."""
    # The floor keeps rounding from steering the warp, where the tracks hardly differ.
    origin, size = templates[:1, :1], np.ptp(templates, axis=(0, 1))
    variance = np.where(size > 0, variance + (1e-4 * size) ** 2, np.inf)
    readings, templates = ((part - origin) / np.sqrt(variance) for part in (readings, templates))
    lengths, own = (templates**2).sum(axis=2), (readings**2).sum(axis=2, keepdims=True)
    paces = STRIDES[::-1] * PLACES[1] / TIMES[1]
    tolls = (STIFFNESS * np.log(paces) ** 2).astype(np.float32)
    # costs[i, track, longest + j]: of the best warp that puts reading i at place j.
    longest, tracks = STRIDES[-1], np.arange(len(readings))
    costs = np.full((len(TIMES), len(readings), longest + len(PLACES)), np.inf, np.float32)
    costs[0, :, longest] = 0
    before = sliding_window_view(costs, len(PLACES), axis=2)[:, :, : len(STRIDES)]
    for step in range(1, len(TIMES)):
        misses = lengths + own[:, step] - 2 * (templates @ readings[:, step, :, None])[:, :, 0]
        costs[step, :, longest:] = (before[step - 1] + tolls[:, None]).min(axis=1) + misses
    place, strides = np.full(len(readings), len(PLACES) - 1), []
    for step in reversed(range(len(TIMES) - 1)):
        strides.append(longest - (before[step, tracks, :, place] + tolls).argmin(axis=1))
        place -= strides[-1]
    paces = gaussian_filter1d(np.array(strides[::-1], dtype=float), SMOOTHING, axis=0)
    return np.vstack([0 * tracks, paces.cumsum(axis=0) / paces.sum(axis=0)]).T


def _retimed(placed: Placed, warps: Array) -> Placed:
    """Each row gets its own track's warp, as a monotone cubic."""
    step = np.minimum((placed.u / TIMES[1]).astype(int), len(TIMES) - 2)
    cubics = PchipInterpolator(TIMES, warps.T).c[:, step, placed.owners]
    return replace(placed, u=np.clip(np.polyval(cubics, placed.u - TIMES[step]), 0, 1))


def _variance(shapes: Array) -> Array:
    """Of each coordinate about the mean."""
    return shapes.var(axis=0, ddof=1).mean(axis=0) + np.finfo(float).tiny
