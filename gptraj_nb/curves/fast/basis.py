"""Regression on the bumps of `curves.sparse`, which all tracks share whatever their sample times.

The product of two bumps is a multiple of a narrower one midway between them. So Φ'Φ follows from
its diagonal and the one beside it, and a track enters only through a few sums over its points.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast.batch import Batch
from gptraj_nb.curves.kernel import decay
from gptraj_nb.curves.likelihood import RATIOS
from gptraj_nb.curves.sparse import SPACING, bumps

# Arrays of about this size stay in the processor's cache.
NUMBERS_AT_ONCE = 60_000
# In length scales. Nothing is predicted outside [0, 1], so fewer bumps are needed there.
MARGIN = 2.75


class Basis:
    """The bumps that cover [0, 1] at one length scale, and their `on_grid` values (bumps, grid)."""

    def __init__(self, length_scale: float, grid: int) -> None:
        self.length_scale = length_scale
        dense = np.linspace(0, 1, grid) / length_scale
        self.centres = np.arange(-MARGIN, 1 / length_scale + MARGIN + SPACING / 2, SPACING)
        self.on_grid = bumps(self.centres, dense)
        index = np.arange(len(self.centres))
        self._midway, apart = np.add.outer(index, index), np.subtract.outer(index, index)
        self._overlap = decay(SPACING**2 * (apart**2 - apart % 2) / 2)
        # The directions that matter on [0, 1], largest first: the kernel's eigenfunctions.
        everywhere = bumps(np.linspace(0, 1, 8 * len(index)) / length_scale, self.centres)
        sizes, directions = np.linalg.eigh(everywhere.T @ everywhere / len(everywhere))
        self._rotation = directions[:, sizes > RATIOS[0]][:, ::-1].copy()

    def sums(self, batch: Batch) -> Array:
        """For each track, Φ'Φ's diagonal, the one beside it, and y'Φ: (tracks, 2 + D, bumps)."""
        sums = np.zeros((2 + batch.y.shape[1], len(self.centres), len(batch)))
        step = NUMBERS_AT_ONCE // len(self.centres)
        for start in range(0, len(batch.u), step):
            rows = slice(start, start + step)
            tracks = slice(
                batch.starts.searchsorted(start, "right") - 1, batch.starts.searchsorted(rows.stop)
            )
            firsts = np.maximum(batch.starts[tracks] - start, 0)
            phi = bumps(self.centres, batch.u[rows] / self.length_scale)
            sums[1, :-1, tracks] += np.add.reduceat(phi[:-1] * phi[1:], firsts, axis=1)
            for row, factor in zip(
                [0, *range(2, len(sums))], [phi, *batch.y[rows].T.copy()], strict=True
            ):
                sums[row, :, tracks] += np.add.reduceat(phi * factor, firsts, axis=1)
        return sums.transpose(2, 0, 1)

    def pieces(self, count: int) -> Iterator[slice]:
        """Slices of `count` tracks whose matrices fit in the cache."""
        step = max(NUMBERS_AT_ONCE // self._overlap.size, 1)
        return (slice(start, start + step) for start in range(0, count, step))

    def gram(self, sums: Array) -> Array:
        """Φ'Φ, shape (tracks, bumps, bumps)."""
        by_midpoint = sums[:, :2].mT.reshape(len(sums), -1)
        return by_midpoint.take(self._midway, axis=1) * self._overlap

    def spectrum(self, sums: Array, sizes: Array, gappy: Array) -> tuple[Array, Array]:
        """The eigenvalues and loads that `profile` takes.

        In the kernel's eigenfunctions, Φ'Φ is almost diagonal unless the track is `gappy`. Then
        its Cholesky pivots stand in for its eigenvalues, at a twentieth of the cost.
        """
        gram = self._rotation.T @ self.gram(sums) @ self._rotation
        projections = sums[:, 2:] @ self._rotation
        count, dimensions, rank = projections.shape
        floor = RATIOS[0] * sizes[:, None]
        # Bordering the matrix with y'Φ makes the factorisation solve for it too.
        bordered = np.zeros((count, rank + dimensions, rank + dimensions))
        bordered[:, :rank, :rank], bordered[:, rank:, :rank] = gram, projections
        diagonal = np.einsum("bii->bi", bordered)
        diagonal[:, :rank] += floor
        diagonal[:, rank:] = 2 * dimensions * sizes[:, None]
        factor = np.linalg.cholesky(bordered)
        pivots = np.einsum("bii->bi", factor)[:, :rank]
        eigenvalues, roots = pivots**2 - floor, factor[:, rank:, :rank] * pivots[:, None]
        if gappy.any():
            eigenvalues[gappy], vectors = np.linalg.eigh(gram[gappy])
            roots[gappy] = projections[gappy] @ vectors
        return np.maximum(eigenvalues, 0), roots**2

    def posterior(self, sums: Array, loads: Array, ratios: Array) -> tuple[Array, Array, Array]:
        """For curves with these `sums` and y'Φ: Eq. 5 on the grid, Eq. 6 there at unit noise, and
        the part of y'y that is explained."""
        roots = self.gram(sums)
        np.einsum("bii->bi", roots)[...] += ratios[:, None]
        for matrix in roots:  # Each becomes the inverse of its Cholesky factor, in place.
            dtrtri(dpotrf(matrix.T, overwrite_a=True)[0], overwrite_c=True)
        whitened = (roots @ loads[:, :, None]).mT
        features = (roots.reshape(-1, len(self.centres)) @ self.on_grid).reshape(*loads.shape, -1)
        variances = np.einsum("brg,brg->bg", features, features)
        return (whitened @ features)[:, 0], variances, (whitened**2).sum(axis=(1, 2))


basis = cache(Basis)
