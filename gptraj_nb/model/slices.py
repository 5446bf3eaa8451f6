"""The values of progress at which a route is kept: a fine grid, and a few joint slices of it."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import combine_slices

GRID_POINTS = 257
GRID = np.linspace(0, 1, GRID_POINTS)


def slice_count(dimensions: int) -> int:
    """How many slices keep their joint covariance: fewer as each holds more dimensions."""
    return 33 if dimensions <= 8 else 17 if dimensions <= 24 else 9 if dimensions <= 64 else 5


def on_slices(values: Array) -> Array:
    """The slices of an array of shape (..., grid, D)."""
    step = (values.shape[-2] - 1) // (slice_count(values.shape[-1]) - 1)
    return values[..., ::step, :]


@lru_cache(maxsize=8)
def between_slices(count: int) -> CubicSpline:
    """The function from u to the weights (..., count) that interpolate the slices."""
    return CubicSpline(np.linspace(0, 1, count), np.eye(count))


def resampled(covariance: Array, rows: Array, columns: Array | None = None) -> Array:
    """A covariance (S, D, S, D) carried by interpolation weights (..., n, S) to (..., n, D, m, D).

    `columns` (..., m, S) are the weights on the right; the same as `rows` if None.
    """
    slices, dimensions = covariance.shape[:2]
    columns = rows if columns is None else columns
    left = rows.reshape(-1, slices) @ covariance.swapaxes(2, 3).reshape(slices, -1)
    both = left.reshape(*rows.shape[:-2], -1, slices) @ columns.mT
    return both.reshape(*rows.shape[:-1], dimensions, dimensions, -1).swapaxes(-1, -2)


def blocks_at(covariance: Array, u: Array) -> Array:
    """A covariance (S, D, S, D) read between dimensions at each progress: (len(u), D, D)."""
    weights = between_slices(len(covariance))(u)
    return np.einsum("udje,uj->ude", np.tensordot(weights, covariance, 1), weights)


def combine_joint(
    means: ArrayLike, covariances: ArrayLike, weights: ArrayLike
) -> tuple[Array, Array]:
    """Eq. 8-9 for a few Gaussians over all slices at once, with outer products for the squares."""
    means, covariances = np.asarray(means), np.asarray(covariances)
    columns = means.reshape(len(means), -1, 1)
    matrices = covariances.reshape(len(means), columns.shape[1], -1)
    weights = np.reshape(weights, (-1, 1, 1))
    mean, covariance = combine_slices(columns, matrices, weights, lambda v: v * v.mT)
    return mean.reshape(means.shape[1:]), covariance.reshape(covariances.shape[1:])
