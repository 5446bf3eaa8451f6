"""Telling a group's regular trips from its odd and partial ones, before anything is fitted."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.scoring.calibration import FENCE
from gptraj_nb.scene.scoring.course import POWER
from gptraj_nb.tracks.place import Placed

PLACES = np.linspace(0, 1, 17)
# Even where most trips are partial, whole ones reach this share of this quantile of the lengths.
WHOLE_LENGTH, WHOLE_QUANTILE = 0.8, 0.85
# Durations that agree more closely than this are not held to it.
LEAST_TIME_SPREAD = 0.05


def regular(trips: Placed) -> Array:
    """Whether each trip of one route lies within the fence around the median one."""
    paths = trips.at(PLACES)
    whole = _longest(paths)
    if whole.sum() < 4:  # Among so few, none can be outvoted.
        return np.ones(len(trips), dtype=bool)
    fence = FENCE * (1 + 4 / whole.sum())  # The median of a few may be small by chance.
    distances = _distances(paths - np.median(paths[whole], axis=0), whole)
    keep = distances <= fence * np.median(distances[whole])
    durations = np.log(trips.t[trips.ends])
    if (timed := whole & ~np.isnan(durations)).any():
        lags = np.abs(durations - np.median(durations[timed]))
        keep &= ~(lags > fence * max(np.median(lags[timed]), LEAST_TIME_SPREAD))
    return keep


def width(trips: Placed) -> float:
    """The median distance of one route's trips from their median path."""
    # Means over eighths of the way, or the sensor's noise would pass for width.
    paths = trips.at(np.linspace(0, 1, 64)).reshape(len(trips), 8, 8, -1).mean(axis=2)
    paths = paths[_longest(paths)]
    return float(np.median(np.sqrt(((paths - np.median(paths, axis=0)) ** 2).mean(axis=(1, 2)))))


def _longest(paths: Array) -> Array:
    lengths = np.linalg.norm(np.diff(paths, axis=1), axis=2).sum(axis=1)
    return lengths >= WHOLE_LENGTH * np.quantile(lengths, WHOLE_QUANTILE, method="lower")


def _distances(offsets: Array, whole: Array) -> Array:
    """Mahalanobis distances of `offsets` (T, S, D), in the covariance of the nearest whole trips,
    so that odd ones cannot hide each other."""
    variances = (offsets**2).mean(axis=1)
    scale = np.median(variances[whole], axis=0)
    offsets = offsets / np.sqrt(scale + 1e-12 * variances.max() + 1e-300)
    sizes = (offsets**2).sum(axis=(1, 2))
    core = offsets[whole & (sizes <= np.quantile(sizes[whole], 0.75))].swapaxes(0, 1)
    dimensions = offsets.shape[2]
    # The identity is the route's typical variance, and weighs as much as a few trips.
    covariance = (core.mT @ core + 2 * dimensions * np.eye(dimensions)) / core.shape[1]
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), offsets.transpose(1, 2, 0))
    return ((whitened**2).sum(axis=1) ** (POWER / 2)).mean(axis=0) ** (1 / POWER)
