"""GP regression through pseudo-inputs, in time linear in the number of points (Section VI-C).

Eq. 2 is the convolution of two narrower Gaussians. Written as a sum over evenly spaced
pseudo-inputs, it is Φ Φ' for a matrix Φ of bumps: the package's one low-rank basis.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve

from gptraj_nb.arrays import Array
from gptraj_nb.curves.gp import GP, as_inputs, row_slices, solve_lower
from gptraj_nb.curves.kernel import FASTEST_DECAY

# In length scales. So spaced, and reaching so far past the data, bumps give Eq. 2 to 1e-9.
SPACING, MARGIN = 0.48, 3.84
HEIGHT = np.sqrt(SPACING / np.sqrt(np.pi / 2))
# In length scales: this far from its centre, a bump rounds to nothing.
REACH = 6.0


def pseudo_inputs(z: Array) -> Array:
    """The centres of the bumps near `z`. Both are in length scales."""
    around = np.arange(-round(MARGIN / SPACING), round(MARGIN / SPACING) + 1)
    return SPACING * np.unique(np.add.outer(np.unique(np.rint(z / SPACING)), around))


def bumps(z: Array, centres: Array) -> Array:
    """Φ, shape (len(z), len(centres)), for a kernel of unit amplitude and length scale.

    A bump is HEIGHT exp(-(z - centre)²). This is the fits' inner loop, so it works in place.
    """
    values = np.subtract.outer(z, centres)
    np.minimum(np.square(values, out=values), FASTEST_DECAY, out=values)
    return np.exp(np.subtract(np.log(HEIGHT), values, out=values), out=values)


def normal_equations(z: Array, y: Array, precisions: Array) -> tuple[Array, Array]:
    """Φ'WΦ and Φ'Wy with the precisions for W, summed a bounded number of rows at a time."""
    centres = pseudo_inputs(z)
    gram, loads = np.zeros((len(centres), len(centres))), np.zeros(len(centres))
    for rows in row_slices(len(z)):
        roots = np.sqrt(precisions[rows])
        some = slice(*centres.searchsorted([z[rows].min() - REACH, z[rows].max() + REACH]))
        features = bumps(z[rows], centres[some]) * roots[:, None]
        gram[some, some] += features.T @ features
        loads[some] += (y[rows] * roots) @ features
    return gram, loads


class SparseGP(GP):
    """The posterior of a `GP` with the paper's kernel, from a linear regression on the bumps."""

    def covariance(self, x: ArrayLike) -> Array:
        x = as_inputs(x)
        features = self._features(x)
        spread = solve_lower(self._regression[1], features.T)
        return self._kernel(x, x) - features @ features.T + spread.T @ spread

    def _posterior(self, x: Array) -> tuple[Array, Array]:
        features, (weights, factor) = self._features(x), self._regression
        # Among the data the bumps carry the whole prior; away from it the rest remains.
        rest = self.amplitude**2 - (features**2).sum(axis=1)
        variance = rest + (solve_lower(factor, features.T) ** 2).sum(axis=0)
        return self.offset + features @ weights, variance

    def _likelihood_terms(self) -> tuple[float, float]:
        """By the matrix inversion and determinant lemmas."""
        weights, factor = self._regression
        fitted = np.hstack([self._features(self.x[k]) @ weights for k in row_slices(len(self.x))])
        misfit = ((self.y - self.offset - fitted) ** 2 / self._noises).sum() + weights @ weights
        return misfit, 2 * np.log(np.diag(factor)).sum() + np.log(self._noises).sum()

    def _features(self, x: Array) -> Array:
        return self.amplitude * bumps(self._scaled(x), self._centres)

    def _scaled(self, x: Array) -> Array:
        return (x - self.x[0]) / self.length_scale

    @cached_property
    def _centres(self) -> Array:
        return pseudo_inputs(self._scaled(self.x))

    @cached_property
    def _noises(self) -> Array:
        # Rounding in Φ'Φ grows with the number of points, so the floor on the noise must too.
        floor = 1e-14 * len(self.x) * self.amplitude**2
        return np.maximum(np.full(len(self.x), self.noise), floor)

    @cached_property
    def _regression(self) -> tuple[Array, Array]:
        """The bumps' posterior weights, and the Cholesky factor of their precision."""
        y, precisions = (self.y - self.offset) / self.amplitude, self.amplitude**2 / self._noises
        gram, loads = normal_equations(self._scaled(self.x), y, precisions)
        factor = np.linalg.cholesky(gram + np.eye(len(gram)))
        return cho_solve((factor, True), loads), factor
