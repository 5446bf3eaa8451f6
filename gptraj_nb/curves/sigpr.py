"""Sparse inverse GP regression (Section V): the small GP whose posterior matches a given curve.

The unknowns are those of Eq. 12. At one length scale they part in two. The variance depends on
the amplitude and the noises alone, and whatever these are, the support values can give the mean
any weights on the kernels, which is a linear problem.
"""

import numpy as np
from scipy.optimize import least_squares

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.curves.combine import Curve, slices
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.threads import one_blas_thread

# As many as the grid on which a route is kept.
MAX_SUPPORT = 257
# Length scales to try, in spacings of the support points.
WIDTHS = (1.0, 1.4, 2.0, 2.8, 4.0)
# Keeps the kernels' weights within what floating point can sum.
RIDGE = 1e-10
# Errors are relative to the standard deviation, until it falls below this share of its average.
NARROW = 0.1
# The first amplitude², over the largest variance: well above it, so that the noises have control.
HEADROOM = 30


@one_blas_thread()
def sigpr(
    curve: Curve,
    support: int = 10,
    span: tuple[float, float] = (0, 1),
    midpoints: bool = True,
    overhang: bool = False,
) -> GP:
    """A GP on `support` evenly spaced points whose mean and variance follow `curve` over `span`.

    midpoints: False fits the mean at the support points alone, as Eq. 13 is printed.
    overhang: True puts the first and last point one spacing outside the span, as routes do.
    """
    x, at = support_points(support, span, overhang), np.linspace(*span, 2 * support - 1)
    mean, variance = both = slices(curve, at)
    if mean.ndim != 1 or not np.isfinite(both).all():
        raise ValueError("The curve must predict one finite mean and variance at each x.")
    offset, (variance, floor) = mean.mean(), floored(mean, variance)
    read = slice(None, None, 1 if midpoints else 2)

    def solve(width: float) -> tuple[float, GP]:
        length_scale = width * (x[1] - x[0])
        gram, cross = kernel(x, x, 1, length_scale), kernel(x, at, 1, length_scale)
        weights = (mean[read] - offset) @ ridge_inverse(cross[:, read])
        mean_errors = (offset + weights @ cross - mean) / np.sqrt(variance + floor)  # Eq. 15
        guess = first_guess(np.interp(x, at, variance), floor, width)

        def deviations(steps: Array) -> Deviations:  # Eq. 14
            return Deviations(guess + steps, gram, cross, variance, floor)

        fit = least_squares(
            lambda steps: deviations(steps).errors,
            np.zeros_like(guess),
            jac=lambda steps: deviations(steps).slopes().T,
            ftol=0.01,
            max_nfev=20,
        )
        error = np.mean(fit.fun**2) / 2 + np.mean(mean_errors[read] ** 2) / 2  # Eq. 13
        return error, support_gp(x, length_scale, gram, weights, guess + fit.x, offset)

    return min(map(solve, WIDTHS), key=lambda result: result[0])[1]


def support_points(support: int, span: tuple[float, float], overhang: bool) -> Array:
    """With no point beyond the span, the variance rises at its ends and dips before them."""
    support = as_count(support, "support", 2, MAX_SUPPORT)
    if not -np.inf < span[0] < span[1] < np.inf:
        raise ValueError(f"span must be (start, end) with start < end, not {span!r}.")
    beyond = (span[1] - span[0]) / (support - 3) if overhang and support > 3 else 0
    return np.linspace(span[0] - beyond, span[1] + beyond, support)


def ridge_inverse(cross: Array) -> Array:
    """The matrix (M, K) from values at M places to the weights of the K kernels that fit them."""
    q, r = np.linalg.qr(np.vstack([cross.T, RIDGE * np.eye(len(cross))]))
    return np.linalg.solve(r, q[: cross.shape[1]].T).T


def floored(mean: Array, variance: Array) -> tuple[Array, Array]:
    """The variance, kept above the mean's rounding; and the variance that counts as narrow."""
    least = np.maximum(1e-9 * np.ptp(mean, axis=-1, keepdims=True), 1e-100) ** 2
    variance = np.maximum(variance, least)
    return variance, (NARROW * np.sqrt(variance).mean(axis=-1, keepdims=True)) ** 2


class Deviations:
    """How far the root of Eq. 6 lies from that of a `target` variance (..., M), in relative terms.

    `logs` (..., 1 + K) are those of the amplitude² and the noises. `gram` (K, K) and `cross` (K, M)
    are the kernel at unit amplitude.
    """

    def __init__(self, logs: Array, gram: Array, cross: Array, target: Array, floor: Array) -> None:
        prior, ratios = _variances(logs)
        self._noises, self._floor = prior * ratios, floor
        self._weights = np.linalg.inv(gram + ratios[..., None] * np.eye(len(gram))) @ cross
        explained = np.einsum("...km,km->...m", self._weights, cross)
        self.variance = prior * np.maximum(1 - explained, 0)
        self.errors = np.log((self.variance + floor) / (target + floor)) / 2

    def slopes(self) -> Array:
        """The derivatives of `errors` by the logs, shape (..., 1 + K, M)."""
        slopes = np.concatenate([self.variance[..., None, :], self._weights], axis=-2)
        by_amplitude, by_noise = slopes[..., 0, :], slopes[..., 1:, :]
        by_noise *= self._noises[..., None] * self._weights
        # Scaling the amplitude² and all the noises together scales the variance alike.
        by_amplitude -= by_noise.sum(axis=-2)
        slopes *= 0.5 / (self.variance + self._floor)[..., None, :]
        return slopes


def first_guess(variances: Array, floor: Array, width: float) -> Array:
    """The `logs` for these variances at the support points, were each like its neighbours."""
    variances = variances + floor / 100
    prior = HEADROOM * variances.max(axis=-1, keepdims=True)
    # The GP passes this share of the noise: the frequencies at which the kernel's power exceeds it.
    passed = np.sqrt(2 * np.log(np.sqrt(2 * np.pi) * width * prior / variances)) / (np.pi * width)
    return np.log(np.concatenate([prior, variances / np.minimum(passed, 1)], axis=-1))


def support_gp(
    x: Array, length_scale: float, gram: Array, weights: Array, logs: Array, offset: float
) -> GP:
    """The GP whose mean has these weights on the kernels: by Eq. 5, y - m = V weights."""
    (prior,), ratios = _variances(logs)
    y = offset + gram @ weights + ratios * weights
    return GP(x, y, np.sqrt(prior), length_scale, prior * ratios, offset)


def _variances(logs: Array) -> tuple[Array, Array]:
    """The amplitude², and each noise as a share of it, within what rounding allows."""
    return np.exp(logs[..., :1]), np.exp(logs[..., 1:] - logs[..., :1]).clip(1e-8, 1e2)
