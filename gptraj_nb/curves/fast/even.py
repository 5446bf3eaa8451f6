"""Short, evenly spaced tracks of one size share their kernel matrices, so need no basis at all."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast.batch import Batch, Smoothed
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.curves.likelihood import FINE_STEPS, SHORT, fine_length_scales, profile
from gptraj_nb.curves.spacing import (
    INTERPOLATING_RATIO,
    SHORTEST_LENGTH_SCALE,
)


def short_and_even(batch: Batch) -> Array:
    """Whether each track divides [0, 1] evenly, but for rounding in its times, into few steps."""
    whole = batch.u[batch.ends] - batch.u[batch.starts] == 1
    return whole & (batch.gaps * (batch.sizes - 1) < 1 + 1e-4) & (batch.sizes <= SHORT)


def fit_even(batch: Batch, grid: int, members: Array) -> Smoothed:
    """`fit_many` for such tracks of one size."""
    size, (count, dimensions) = int(batch.sizes[0]), batch.scale.shape
    eigenvalues, vectors, cross, squares = _diagonalised(size, grid)
    y = batch.y.reshape(count, size, -1).mT.reshape(-1, size)
    curves, projections = np.arange(len(y)), y @ vectors
    loads = eigenvalues[:, None] * projections**2
    found = profile(eigenvalues, loads, batch.energy.reshape(1, -1), np.full(FINE_STEPS, size))
    levels, zigzags = found.likelihood.argmax(axis=0), batch.zigzags().ravel()
    ratios = np.exp(found.log_ratio[levels, curves])
    levels[zigzags], ratios[zigzags] = FINE_STEPS - 1, INTERPOLATING_RATIO

    projections = batch.scale.reshape(-1, 1) * projections[levels, curves]
    inverse = 1 / (eigenvalues[levels] + ratios[:, None])
    priors = (projections**2 * inverse).mean(axis=1)  # The likeliest amplitude².
    # Each curve weighs the rows of its own length scale: Eq. 5, and Eq. 6 summed over each group.
    rows = levels[:, None] * size + np.arange(size)
    weights = ((projections * inverse).ravel(), rows.ravel(), size * np.arange(len(y) + 1))
    means = csr_array(weights, (len(y), len(cross))) @ cross
    means += batch.offset.reshape(-1, 1)
    prior, noise = members @ np.reshape([priors, priors * ratios], (2, count, -1))
    sums = (members.argmax(axis=0)[:, None] * dimensions + np.arange(dimensions)).reshape(-1, 1)
    cells, shares = (sums * len(cross) + rows).ravel(), (priors[:, None] * inverse).ravel()
    totals = np.bincount(cells, shares, prior.size * len(cross)).reshape(prior.size, -1)
    variance = prior[:, :, None] - (totals @ squares).reshape(*prior.shape, grid)
    return Smoothed(means.reshape(count, -1, grid), variance, noise)


@lru_cache(maxsize=SHORT)
def _diagonalised(size: int, grid: int) -> tuple[Array, Array, Array, Array]:
    """At each length scale, the kernel matrix's eigenvalues and eigenvectors. Then the kernel from
    every eigenvector to the grid, (scales * size, grid), and its square."""
    u = np.linspace(0, 1, size)
    scales = fine_length_scales(SHORTEST_LENGTH_SCALE / (size - 1))[:, None, None]
    eigenvalues, vectors = np.linalg.eigh(kernel(u, u, length_scale=scales))
    cross = vectors.mT @ kernel(u, np.linspace(0, 1, grid), length_scale=scales)
    cross = cross.reshape(-1, grid)
    return np.maximum(eigenvalues, 0), vectors, cross, cross**2
