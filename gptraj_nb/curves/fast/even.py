"""Short, evenly spaced tracks of one size share their kernel matrices, so need no basis at all."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast.batch import Batch
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.curves.likelihood import LENGTH_SCALES, profile
from gptraj_nb.curves.spacing import (
    INTERPOLATING_RATIO,
    SHORTEST_LENGTH_SCALE,
    mistaken_for_noise,
)

# Past this size, diagonalising the kernel matrices costs more than sharing them saves.
MOST_POINTS = 48
SCALES = 20


def short_and_even(batch: Batch) -> Array:
    """Whether each track divides [0, 1] evenly, but for rounding in its times, into few steps."""
    return (batch.gaps * (batch.sizes - 1) < 1 + 1e-4) & (batch.sizes <= MOST_POINTS)


def fit_even(batch: Batch, grid: int) -> tuple[Array, Array, Array]:
    """Eq. 5-6 on the grid, (tracks, D, grid), and the noises (tracks, D), all standardised."""
    size, shape = int(batch.sizes[0]), batch.scale.shape
    eigenvalues, vectors, cross = _diagonalised(size, grid)
    y = batch.y.reshape(len(batch), size, -1).mT.reshape(-1, size)
    curves, projections = np.arange(len(y)), y @ vectors
    loads = eigenvalues[:, None] * projections**2
    found = profile(eigenvalues, loads, batch.energy.reshape(1, -1), np.full(SCALES, size))
    levels = found.likelihood.argmax(axis=0)
    ratios, noises = np.exp([found.log_ratio[levels, curves], found.log_noise[levels, curves]])
    variances = batch.scale**2
    mistaken = mistaken_for_noise(noises.reshape(shape) * variances, variances, batch.sizes).ravel()
    levels[mistaken], ratios[mistaken] = SCALES - 1, INTERPOLATING_RATIO

    projections, inverse = projections[levels, curves], 1 / (eigenvalues[levels] + ratios[:, None])
    amplitudes = (projections**2 * inverse).mean(axis=1)
    # Each curve's row picks its own length scale's part of `cross`, for the mean or the variance.
    columns = np.add.outer(np.append(levels, SCALES + levels) * size, np.arange(size)).ravel()
    weights = np.append(projections * inverse, -amplitudes[:, None] * inverse)
    picker = csr_array(
        (weights, columns, size * np.arange(2 * len(y) + 1)), (2 * len(y), len(cross))
    )
    mean, variance = (picker @ cross).reshape(2, *shape, grid)
    variance += amplitudes.reshape(*shape, 1)
    return mean, variance, (amplitudes * ratios).reshape(shape)


@lru_cache(maxsize=MOST_POINTS)
def _diagonalised(size: int, grid: int) -> tuple[Array, Array, Array]:
    """At each length scale, the kernel matrix's eigenvalues and eigenvectors. Then the kernel from
    every eigenvector to the grid, with its square below: (2 SCALES size, grid)."""
    u, ends = np.linspace(0, 1, size), [LENGTH_SCALES[0], SHORTEST_LENGTH_SCALE / (size - 1)]
    # Evenly spaced in the log of 1 + 1 / scale, since scales longer than the track differ little.
    scales = 1 / (np.geomspace(*(1 + 1 / np.array(ends)), SCALES)[:, None, None] - 1)
    eigenvalues, vectors = np.linalg.eigh(kernel(u, u, length_scale=scales))
    cross = vectors.mT @ kernel(u, np.linspace(0, 1, grid), length_scale=scales)
    return np.maximum(eigenvalues, 0), vectors, np.reshape([cross, cross**2], (-1, grid))
