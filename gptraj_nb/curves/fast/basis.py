"""Regression on the bumps of `curves.sparse`, which all tracks share whatever their sample times.

The product of two bumps is a multiple of a narrower one midway between them. So Φ'Φ follows from
its diagonal and the one beside it, and a track enters only through a few sums over its points.
"""

from functools import cache, lru_cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast.batch import Runs, pieces
from gptraj_nb.curves.kernel import decay
from gptraj_nb.curves.likelihood import RATIOS
from gptraj_nb.curves.sparse import REACH, SPACING, bumps

# In length scales. Nothing is predicted outside [0, 1], so fewer bumps are needed there.
MARGIN = 2.75


class Basis:
    """The bumps that cover [0, 1] at one length scale."""

    def __init__(self, length_scale: float) -> None:
        self.length_scale = length_scale
        self.centres = np.arange(-MARGIN, 1 / length_scale + MARGIN + SPACING / 2, SPACING)
        index = np.arange(len(self.centres))
        self._midway, apart = np.add.outer(index, index), np.subtract.outer(index, index)
        self._overlap = decay(SPACING**2 * (apart**2 - apart % 2) / 2)
        # The directions that matter on [0, 1], largest first: the kernel's eigenfunctions.
        everywhere = bumps(np.linspace(0, 1, 8 * len(index)) / length_scale, self.centres)
        sizes, directions = np.linalg.eigh(everywhere.T @ everywhere / len(everywhere))
        self._rotation = directions[:, sizes > RATIOS[0]][:, ::-1].copy()

    def sums(self, runs: Runs, count: int) -> Array:
        """Φ'Φ's diagonal, the one beside it, and y'Φ for `count` tracks: (tracks, 2 + D, bumps).

        Each run meets only the bumps near it, so the cost hardly grows with their number.
        """
        size, z = len(self.centres), runs.u / self.length_scale
        widest = (runs.end / self.length_scale - z[0]).max() + 2 * REACH
        window = np.arange(min(int(widest / SPACING) + 1, size))
        firsts = self.centres.searchsorted(z[0] - REACH).clip(max=size - len(window))
        z, starts = z - self.centres[firsts], runs.owners * size + firsts
        sums = np.zeros((2 + len(runs.y), count * size))
        for some in pieces(len(starts), len(window) * len(z)):
            phi, places = bumps(SPACING * window, z[:, some]), window[:, None] + starts[some]
            parts = (
                np.einsum("wpr,wpr->wr", phi, phi),
                np.einsum("wpr,wpr->wr", phi[:-1], phi[1:]),
                *np.einsum("wpr,dpr->dwr", phi, runs.y[:, :, some]),
            )
            for total, part in zip(sums, parts, strict=True):
                np.add.at(total, places.ravel()[: part.size], part.ravel())
        return sums.reshape(-1, count, size).swapaxes(0, 1)

    def gram(self, sums: Array) -> Array:
        """Φ'Φ, shape (tracks, bumps, bumps)."""
        by_midpoint = sums[:, :2].mT.reshape(len(sums), -1)
        return by_midpoint.take(self._midway, axis=1) * self._overlap

    def spectrum(self, sums: Array, sizes: Array, gappy: Array) -> tuple[Array, Array]:
        """The eigenvalues and loads that `profile` takes."""
        parts = (
            self._spectrum(sums[k], sizes[k], gappy[k])
            for k in pieces(len(sums), self._overlap.size)
        )
        eigenvalues, roots = map(np.concatenate, zip(*parts, strict=True))
        return np.maximum(eigenvalues, 0), roots**2

    def _spectrum(self, sums: Array, sizes: Array, gappy: Array) -> tuple[Array, Array]:
        """In the kernel's eigenfunctions, Φ'Φ is almost diagonal unless the track is `gappy`. Then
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
        return eigenvalues, roots

    def posterior(
        self, sums: Array, projections: Array, ratios: Array, grid: int
    ) -> tuple[Array, Array, Array]:
        """For curves with these `sums` and y'Φ: Eq. 5 on the grid, Eq. 6 there at unit noise, and
        the part of y'y that is explained."""
        roots, (count, size) = self.gram(sums), projections.shape
        np.einsum("bii->bi", roots)[...] += ratios[:, None]
        for matrix in roots:  # Each becomes the inverse of its Cholesky factor, in place.
            dtrtri(dpotrf(matrix.T, overwrite_a=True)[0], overwrite_c=True)
        whitened = (roots @ projections[:, :, None]).mT
        # Eq. 6 needs the covariance's sum at each midpoint. Rows one longer line those up.
        skewed = np.zeros((count, size, 2 * size + 1))
        np.multiply(roots.mT @ roots, self._overlap, out=skewed[:, :, :size])
        by_midpoint = np.ones(size) @ skewed.reshape(count, -1)[:, :-size].reshape(count, size, -1)
        phi, products = _on_grid(self, grid)
        explained = (whitened**2).sum(axis=(1, 2))
        return (whitened @ roots)[:, 0] @ phi, by_midpoint @ products, explained


basis = cache(Basis)


@lru_cache(maxsize=64)
def _on_grid(basis: Basis, grid: int) -> tuple[Array, Array]:
    """The bumps (bumps, grid), and in turn each one's square and its product with the next."""
    phi = bumps(basis.centres, np.linspace(0, 1, grid) / basis.length_scale)
    return phi, np.hstack([phi**2, phi * np.roll(phi, -1, axis=0)]).reshape(-1, grid)
