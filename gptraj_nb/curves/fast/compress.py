"""`sigpr` for many curves at once: one length scale each, and a few Gauss-Newton steps."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves import sigpr
from gptraj_nb.curves.fast.batch import pieces
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.threads import one_blas_thread

# In spacings. Narrow kernels resolve more detail; wide ones follow a smooth curve more precisely.
WIDTHS = np.array([1.3, 2.0, 4.0])
# The errors aimed for, as shares of the standard deviation: the mean's, and its own.
MEAN_TOLERANCE, DEVIATION_TOLERANCE = 0.025, 0.1
# Keeps neighbouring noises from trading off against each other.
DAMPING = 0.003


class Layout(NamedTuple):
    """What curves with the same K support points and M places share."""

    x: Array  # (K,): the support points
    at: Array  # (M,): where the curves are read
    gram: Array  # (widths, K, K): the kernel at unit amplitude
    cross: Array  # (widths, K, M)
    read: Array  # (M,): the places at which the mean is fitted
    inverse: Array  # (widths, M, K): from a mean to the kernels' weights
    ripple: Array  # (widths, 1, M): Eq. 6 with no noise at all, the least variance within reach

    def follow(self, values: Array) -> tuple[Array, Array]:
        """For each width, the weights that best fit these centred rows, and the errors left."""
        weights = values @ self.inverse
        return weights, self.read * np.abs(weights @ self.cross - values)


@lru_cache(maxsize=24)
def layout(support: int, places: int, overhang: bool = True, midpoints: bool = True) -> Layout:
    """The arguments are those of `sigpr`, with the number of even `places` on [0, 1]."""
    x, at = sigpr.support_points(support, (0, 1), overhang), np.linspace(0, 1, places)
    scales, read = WIDTHS[:, None, None] * (x[1] - x[0]), midpoints | (np.arange(places) % 2 == 0)
    gram, cross = kernel(x, x, 1, scales), kernel(x, at, 1, scales)
    inverse = np.array([sigpr.ridge_inverse(each * read) for each in cross])
    explained = np.linalg.solve(gram + sigpr.RIDGE * np.eye(support), cross) * cross
    return Layout(x, at, gram, cross, read, inverse, 1 - explained.sum(axis=1, keepdims=True))


@one_blas_thread()
def compress_many(means: Array, variances: Array, layout: Layout) -> tuple[list[GP], Array]:
    """A GP for each row of `means` and `variances` at `layout.at`, and the GPs' variances there."""
    offsets, (variances, floors) = means.mean(axis=1), sigpr.floored(means, variances)
    weights, errors = layout.follow(means - offsets[:, None])
    # Each curve takes the narrowest width that follows its mean and can get well below its
    # variance everywhere, or else the one that comes closest.
    ripples = 4 * sigpr.HEADROOM * variances.max(axis=1, keepdims=True) * layout.ripple
    misses = np.maximum((errors / MEAN_TOLERANCE) ** 2, ripples) / (variances + floors)
    choices = misses.max(axis=2).clip(min=1).argmin(axis=0)

    logs, reached = np.empty((len(means), 1 + len(layout.x))), np.empty_like(variances)
    for choice in set(choices):
        chosen = np.flatnonzero(choices == choice)
        for rows in (chosen[some] for some in pieces(len(chosen), layout.cross[0].size)):
            logs[rows], reached[rows] = _fit_variance(variances[rows], floors[rows], layout, choice)
    x, scales = layout.x, WIDTHS * (layout.x[1] - layout.x[0])
    return [
        sigpr.support_gp(x, scales[k], layout.gram[k], weights[k, row], logs[row], offsets[row])
        for row, k in enumerate(choices)
    ], reached


def _fit_variance(
    targets: Array, floors: Array, layout: Layout, choice: int
) -> tuple[Array, Array]:
    """The `logs` that `sigpr` finds with least_squares, and the variances that they give."""
    gram, cross = layout.gram[choice], layout.cross[choice]
    nearest = np.rint(layout.x.clip(0, 1) * (len(layout.at) - 1)).astype(int)
    logs = sigpr.first_guess(targets[:, nearest], floors, WIDTHS[choice])
    some = slice(None, None, 2 if len(layout.at) > 2 * len(gram) else 1)  # Enough to steer by.
    thinned = gram, cross[:, some].copy(), targets[:, some], floors
    damping = DAMPING * len(layout.at[some]) / len(gram) * np.eye(1 + len(gram))
    # The closer the support points, the better the first guess, and the dearer a step.
    for _ in range(3 if len(gram) < 25 else 2 if len(gram) < 100 else 1):
        fit = sigpr.Deviations(logs, *thinned)
        slopes = fit.slopes()
        step = np.linalg.solve(slopes @ slopes.mT + damping, slopes @ fit.errors[:, :, None])
        logs -= step[:, :, 0].clip(-2, 2)  # The linear model of the logs holds no further.
    return logs, sigpr.Deviations(logs, gram, cross, targets, floors).variance
