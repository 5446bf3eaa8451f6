"""Short, evenly spaced tracks of one size share their kernel matrices, so need no basis at all."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast.batch import Batch
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.curves.likelihood import FINE_STEPS, SHORT, fine_length_scales, profile
from gptraj_nb.curves.spacing import (
    INTERPOLATING_RATIO,
    SHORTEST_LENGTH_SCALE,
)


def short_and_even(batch: Batch) -> Array:
    """Whether each track divides [0, 1] evenly, but for rounding in its times, into few steps."""
    return (batch.gaps * (batch.sizes - 1) < 1 + 1e-4) & (batch.sizes <= SHORT)


def fit_even(batch: Batch, grid: int) -> tuple[Array, Array, Array]:
    """Eq. 5-6 on the grid, (tracks, D, grid), and the noises (tracks, D), all standardised."""
    size, shape = int(batch.sizes[0]), batch.scale.shape
    eigenvalues, vectors, cross = _diagonalised(size, grid)
    y = batch.y.reshape(len(batch), size, -1).mT.reshape(-1, size)
    curves, projections = np.arange(len(y)), y @ vectors
    loads = eigenvalues[:, None] * projections**2
    found = profile(eigenvalues, loads, batch.energy.reshape(1, -1), np.full(FINE_STEPS, size))
    levels = found.likelihood.argmax(axis=0)
    ratios = np.exp(found.log_ratio[levels, curves])
    zigzags = batch.zigzags().ravel()
    levels[zigzags], ratios[zigzags] = FINE_STEPS - 1, INTERPOLATING_RATIO

    projections, inverse = projections[levels, curves], 1 / (eigenvalues[levels] + ratios[:, None])
    amplitudes = (projections**2 * inverse).mean(axis=1)
    # Each curve's row picks its own length scale's part of `cross`, for the mean or the variance.
    columns = np.add.outer(np.append(levels, FINE_STEPS + levels) * size, np.arange(size)).ravel()
    weights = np.append(projections * inverse, -amplitudes[:, None] * inverse)
    picker = csr_array(
        (weights, columns, size * np.arange(2 * len(y) + 1)), (2 * len(y), len(cross))
    )
    mean, variance = (picker @ cross).reshape(2, *shape, grid)
    variance += amplitudes.reshape(*shape, 1)
    return mean, variance, (amplitudes * ratios).reshape(shape)


@lru_cache(maxsize=SHORT)
def _diagonalised(size: int, grid: int) -> tuple[Array, Array, Array]:
    """At each length scale, the kernel matrix's eigenvalues and eigenvectors. Then the kernel from
    every eigenvector to the grid, with its square below: (2 FINE_STEPS size, grid)."""
    u = np.linspace(0, 1, size)
    scales = fine_length_scales(SHORTEST_LENGTH_SCALE / (size - 1))[:, None, None]
    eigenvalues, vectors = np.linalg.eigh(kernel(u, u, length_scale=scales))
    cross = vectors.mT @ kernel(u, np.linspace(0, 1, grid), length_scale=scales)
    return np.maximum(eigenvalues, 0), vectors, np.reshape([cross, cross**2], (-1, grid))
