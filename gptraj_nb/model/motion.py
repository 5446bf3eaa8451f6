"""A route in time: velocities and accelerations on its mean clock, and samples safe to follow."""

import numpy as np
from scipy.interpolate import BSpline, CubicSpline, PchipInterpolator, make_lsq_spline

from gptraj_nb.arrays import Array
from gptraj_nb.curves.gp import matrix_root
from gptraj_nb.model.clock import PLACES, Clock
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths
from gptraj_nb.model.slices import GRID, on_slices
from gptraj_nb.threads import one_blas_thread

# A sample may accelerate this many times as hard as the tracks do, in the root mean square, where
# they do so most. Some track reaches that mean, so a sample stays under twice the hardest.
HARDEST = 1.8
# Slices this far apart in progress are half correlated, where the tracks do not say otherwise.
CORRELATION_LENGTH = 0.25
# Places of the clock for each knot of its spline. With one, its noise would pass for acceleration.
CLOCK_STRIDE = 4


def timetable(clock: Clock | None, u: Array) -> tuple[Array, BSpline | PchipInterpolator]:
    """The mean time at each `u`, and progress as a smooth function of time."""
    # The tiny ramp keeps time rising where rows share a time stamp.
    times = PLACES if clock is None else clock.mean + 1e-12 * (clock.mean[-1] or 1) * PLACES
    fine = np.interp(np.linspace(0, 1, 2049), PLACES, times)
    # A quintic, so that acceleration is smooth. The weights hold it to both ends.
    knots = np.pad(times[::CLOCK_STRIDE], 5, "edge")
    progress = make_lsq_spline(times, PLACES, knots, k=5, w=1 + 1e6 * (PLACES % 1 == 0))
    if np.abs(progress(fine) - np.linspace(0, 1, len(fine))).max() > PLACES[1] / 2:
        progress = PchipInterpolator(times, PLACES)  # Beside a stop, a smooth spline overshoots.
    reached = np.maximum.accumulate(progress(fine))
    between = np.interp(u, reached, fine)
    return np.select([u <= 0, u >= 1], [0, times[-1]], between), progress


def rates(values: Array, clock: Clock | None, u: Array, order: int) -> Array:
    """The first or second derivative in time, at `u`, of curves given on the grid (grid, n)."""
    curve, (t, progress) = CubicSpline(GRID, values - values[0]), timetable(clock, u)
    pace, change = progress(t, 1)[:, None], progress(t, 2)[:, None]
    return curve(u, 1) * pace if order == 1 else curve(u, 2) * pace**2 + curve(u, 1) * change


@one_blas_thread()
def samples(moments: Moments, u: Array, count: int, rng: np.random.Generator) -> Array:
    """Paths (count, len(u), D) that depart from the mean in the ways that the tracks do."""
    covariance, sd = moments.covariance.copy(), np.sqrt(on_slices(moments.doubt).T)
    slices, dimensions = covariance.shape[:2]
    np.einsum("idjd->dij", covariance)[...] += smooth(slices) * sd[:, :, None] * sd[:, None]
    # The root of the correlation, so that a coordinate in small units is not rounded away.
    scales = np.sqrt(np.maximum(np.einsum("idid->id", covariance), 1e-300)).ravel()
    root = matrix_root(covariance.reshape(len(scales), -1) / scales / scales[:, None]) * scales
    draws = (rng.standard_normal((count, len(root))) @ root).reshape(count, slices, dimensions)

    paths = Paths(moments, covariance)
    mean, weights = (rates(v, moments.clock, GRID, 2) for v in (moments.mean, paths.weights(GRID)))
    squares = (mean**2).sum(axis=1) + (weights @ np.einsum("idjd->ij", covariance) * weights).sum(1)
    limit = HARDEST * np.sqrt(max(squares.max(), 0))
    for some in np.array_split(draws, 1 + draws.size // 100_000):  # To bound the memory.
        some *= largest_share(mean, weights @ some, limit)[:, None, None]
    return moments.at(u)[0] + paths.weights(u) @ draws


def smooth(slices: int) -> Array:
    """A correlation between slices: rational quadratic, so smooth, yet of long reach."""
    u = np.linspace(0, 1, slices)
    return 1 / (1 + (np.subtract.outer(u, u) / CORRELATION_LENGTH) ** 2)


def largest_share(base: Array, extra: Array, limit: float) -> Array:
    """The largest s up to 1 that keeps each row of base + s extra (..., n, D) within `limit`."""
    a, b, c = (extra**2).sum(-1), (base * extra).sum(-1), (base**2).sum(-1) - limit**2
    roots = np.sqrt(np.maximum(b**2 - a * c, 0)) - b
    return np.divide(roots, a, out=np.ones_like(a), where=a > 0).min(axis=-1).clip(0, 1)
