"""Compressing a route's moments by SiGPR, with K given or chosen from the data."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast.compress import (
    DEVIATION_TOLERANCE,
    MEAN_TOLERANCE,
    Layout,
    compress_many,
    layout,
)
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.sigpr import NARROW
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.slices import GRID_POINTS
from gptraj_nb.threads import one_blas_thread

CANDIDATES = (5, 7, 10, 13, 17, 22, 28, 36, 48, 65, 90, 129, 180, 257)
# Where tracks share a start or cross, the deviation has a cusp that no K would follow. So the more
# points are spent, the less a narrow place counts: from this K on, no more than an average one.
LENIENT_FROM = 64


@one_blas_thread()
def compressed(moments: Moments, support: int | None) -> list[GP]:
    """One GP for each dimension. With support=None, the fewest points that meet the tolerances."""
    if support is not None:
        return compressed_together([moments], support)[0]
    route = _Targets.of(moments.mean.T, moments.variance.T)
    for support in CANDIDATES[bisect_left(CANDIDATES[:-1], True, key=route.within_reach) :]:
        gps, variance = compress_many(*_read([moments], support))
        on_grid = variance if variance.shape[1] == GRID_POINTS else variance[:, ::2]
        if (np.abs(np.sqrt(on_grid) - route.deviation) <= route.deviation_limit(support)).all():
            break
    return gps


def compressed_together(routes: list[Moments], support: int) -> list[list[GP]]:
    """Routes of one dimension at one K, stacked to share each step of the solver."""
    gps, dimensions = compress_many(*_read(routes, support))[0], len(routes[0].noise)
    return [gps[start : start + dimensions] for start in range(0, len(gps), dimensions)]


@one_blas_thread()
def predictions(gps: list[GP] | tuple[GP, ...], u: Array) -> tuple[Array, Array]:
    """One GP a dimension as (mean, variance), each of shape (len(u), D)."""
    mean, variance = np.transpose([gp.predict(u) for gp in gps], (1, 2, 0))
    return mean, variance


def _read(routes: list[Moments], support: int) -> tuple[Array, Array, Layout]:
    """Eq. 8-9, a row for each coordinate: on the grid, or where K needs it, twice as finely."""
    coarse = 2 * support - 1 < GRID_POINTS
    points = layout(support, GRID_POINTS if coarse else 2 * GRID_POINTS - 1)
    parts = [(r.mean, r.spread, r.doubt) if coarse else r.at(points.at) for r in routes]
    mean, spread, doubt = np.concatenate(parts, axis=2).mT
    return mean, spread + doubt, points


class _Targets(NamedTuple):
    """A route's centred mean and its deviation on the grid, (D, grid), and what they allow."""

    mean: Array
    deviation: Array
    average: Array  # (D, 1): of the deviation
    scale: Array  # what errors are shares of: the deviation, if it is not tiny

    @classmethod
    def of(cls, mean: Array, variance: Array) -> "_Targets":
        deviation = np.sqrt(variance)
        # Identical noiseless tracks have no band, so allow errors that are tiny beside the route.
        tiny = 1e-4 * np.ptp(mean, axis=1, keepdims=True) + 1e-13 * np.abs(mean[:, :1]) + 1e-90
        centre, average = np.mean([mean, deviation], axis=2, keepdims=True)
        return cls(mean - centre, deviation, average, np.maximum(deviation, tiny))

    def deviation_limit(self, support: int) -> Array:
        narrow = min(support / LENIENT_FROM, 1)
        return DEVIATION_TOLERANCE * np.maximum(self.scale, narrow * self.average)

    def within_reach(self, support: int) -> bool:
        """Whether K kernels can follow both. The test is linear, so quick. It is exact for the
        mean, and a guide for the deviation, which SiGPR follows about half as closely."""
        mean_limit = MEAN_TOLERANCE * np.maximum(self.scale, NARROW * self.average)
        limits = np.vstack([mean_limit, self.deviation_limit(support) / 2])
        targets = np.vstack([self.mean, self.deviation - self.average])
        errors = layout(support, GRID_POINTS).follow(targets)[1]
        return bool((errors <= limits).all(axis=2).any(axis=0).all())
