"""Compressing a route's moments by SiGPR, with K given or chosen from the data."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.curves.sigpr import compress, kernel_weights, slender
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.slices import GRID
from gptraj_nb.threads import one_blas_thread

CANDIDATES = (5, 7, 10, 13, 17, 22, 28, 36, 48, 65, 90, 129, 180, 257)
NUMBERS_AT_ONCE = 10_000
# The largest errors allowed anywhere, as shares of the band's standard deviation there.
MEAN_TOLERANCE, DEVIATION_TOLERANCE = 0.025, 0.15


@one_blas_thread()
def compressed(moments: Moments, support: int | None) -> list[GP]:
    """One GP for each dimension. With support=None, the fewest points that meet the tolerances."""
    if support is not None:
        return compressed_together([moments], support)[0]
    # Identical noiseless tracks have no band, so allow errors that are tiny beside the route.
    floor = (1e-4 * np.ptp(moments.mean, axis=0) + 1e-13 * np.abs(moments.mean[0])) ** 2 + 1e-180
    mean_limit = MEAN_TOLERANCE * np.sqrt(np.maximum(moments.variance, floor))
    deviation = np.sqrt(moments.variance + moments.noise + floor)
    # Where a few tracks cross, the deviation has a sharp dip that is not worth following.
    deviation_limit = DEVIATION_TOLERANCE * (deviation + deviation.mean(axis=0)) / 2
    limits = np.hstack([mean_limit, deviation_limit])
    targets = np.hstack([moments.mean, deviation])
    precise = bool(slender(moments.mean.T, moments.variance.T).any())
    for support in CANDIDATES[:-1]:
        if not _could_fit(targets, limits, support, precise):
            continue
        gps = compressed(moments, support)
        mean, variance = predictions(gps, GRID)
        deviation_error = np.sqrt(variance + moments.noise + floor) - deviation
        if (np.abs(mean - moments.mean) <= mean_limit).all() and (
            np.abs(deviation_error) <= 2 * deviation_limit
        ).all():
            return gps
    return compressed(moments, CANDIDATES[-1])


def compressed_together(routes: list[Moments], support: int) -> list[list[GP]]:
    """Routes of one dimension at one K, stacked a few at a time to share each solver step."""
    u, dimensions = np.linspace(0, 1, 2 * support - 1), len(routes[0].noise)
    means, spreads, doubts = np.concatenate([route.at(u) for route in routes], axis=2).mT
    step = max(NUMBERS_AT_ONCE // support**2, 1)
    stacks = (slice(start, start + step) for start in range(0, len(means), step))
    gps = [gp for rows in stacks for gp in compress(means[rows], spreads[rows] + doubts[rows])]
    return [gps[start : start + dimensions] for start in range(0, len(gps), dimensions)]


def predictions(gps: list[GP] | tuple[GP, ...], u: Array) -> tuple[Array, Array]:
    """One GP a dimension as (mean, variance), each of shape (len(u), D)."""
    mean, variance = np.transpose([gp.predict(u) for gp in gps], (1, 2, 0))
    return mean, variance


def _could_fit(targets: Array, limits: Array, support: int, precise: bool) -> bool:
    """Whether K kernels can follow each column: a linear test, so a quick one."""
    widths = np.reshape([1.4, 2.5, 5.0] if precise else [1.4, 2.5], (-1, 1, 1))
    crosses = kernel(np.arange(support), GRID * (support - 1), length_scale=widths)
    centred = (targets - targets.mean(axis=0)).T
    errors = kernel_weights(crosses, centred, precise) @ crosses - centred
    return bool((np.abs(errors) <= limits.T).all(axis=2).any(axis=0).all())
