"""The search for a start from which to climb: the length scale whose profile is the highest.

Here inputs run from 0 to 1 and the values are standardised.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from gptraj_nb.arrays import Array
from gptraj_nb.curves import likelihood
from gptraj_nb.curves.kernel import MATERN32, kernel
from gptraj_nb.curves.likelihood import DIP, FIRST, LENGTH_SCALES, SHORT, Profile
from gptraj_nb.curves.spacing import roughness
from gptraj_nb.curves.sparse import normal_equations, pseudo_inputs

# A matrix of this size takes a tenth of a second to diagonalise.
MOST_PSEUDO_INPUTS = 900
# Enough neighbours to tell the noise from the signal, and cheap to diagonalise.
RUN = 24


@dataclass(frozen=True)
class Search:
    """Sorted inputs `u` and values `y`. Known noise is `noise` / `weights` at each point."""

    u: Array
    y: Array
    weights: Array
    noise: float | None
    kernel: str

    def best(self, shortest: float) -> float:
        """The likeliest of the length scales from `shortest` up."""
        if len(self.u) <= SHORT:
            # Under the Matérn kernel the peaks are broad, so fewer scales find them.
            scales = likelihood.fine_length_scales(shortest)[:: 2 if self.kernel == MATERN32 else 1]
            return scales[self.profile(scales).likelihood.argmax()]
        size, tried = np.array([len(self.u)]), {}
        rough, best = roughness(self.u, self.y[:, None], size), np.array(-np.inf)
        for scale in LENGTH_SCALES[FIRST:]:  # Down, while there may be more to find...
            if tried and (
                scale < shortest or len(pseudo_inputs(self.u / scale)) > MOST_PSEUDO_INPUTS
            ):
                break
            here = self.profile(scale)
            tried[scale] = here.likelihood.item()
            if not likelihood.promising(here, best, scale, rough, size):
                break
            best = np.maximum(best, here.likelihood)
        for level in range(FIRST, 0, -1):  # ...and up, while the likelihood holds.
            if tried[LENGTH_SCALES[level]] < max(tried.values()) - DIP:
                break
            tried[LENGTH_SCALES[level - 1]] = self.profile(
                LENGTH_SCALES[level - 1]
            ).likelihood.item()
        return max(tried, key=lambda scale: tried[scale])

    def refined(self, scale: float, shortest: float) -> float:
        """The likeliest length scale within a step of `scale`, to 2%."""
        found = minimize_scalar(
            lambda log: -self.profile(np.exp(log)).likelihood.item(),
            bounds=np.log([max(scale / np.sqrt(2), shortest), scale * np.sqrt(2)]),
            options={"xatol": 0.02},
        )
        return np.exp(found.x)

    def profile(self, scales: float | Array) -> Profile:
        """At one length scale, or for a short curve at several: shape (scales, 1)."""
        eigenvalues, loads = self._spectrum(np.reshape(scales, (-1, 1, 1)))
        energy, sizes = np.array([[self.weights @ self.y**2]]), np.full(len(loads), len(self.u))
        return likelihood.profile(
            eigenvalues, loads, energy, sizes, self.noise, likelihood.FINE_RATIOS
        )

    def _spectrum(self, scales: Array) -> tuple[Array, Array]:
        """The eigenvalues and loads that `profile` takes, by the cheapest way."""
        count, runs = len(self.u), 1
        if self.kernel == MATERN32:
            # Its kernel matrix has no low rank, so runs of points are taken as independent.
            runs = -(-count // RUN)
        elif count > SHORT and len(pseudo_inputs(z := self.u / scales.item())) < count:
            # K = Φ Φ' has the eigenvalues of the smaller Φ'Φ.
            gram, projections = normal_equations(z, self.y, self.weights)
            eigenvalues, vectors = np.linalg.eigh(gram[None])
            return np.maximum(eigenvalues, 0), (projections[None] @ vectors) ** 2
        parts, points = [], np.array([self.u, self.y, np.sqrt(self.weights)])
        for u, y, roots in np.array_split(points, runs, axis=1):
            gram = kernel(u, u, 1, scales, self.kernel) * np.outer(roots, roots)
            eigenvalues, vectors = np.linalg.eigh(gram)
            parts.append([eigenvalues, eigenvalues * (roots * y @ vectors) ** 2])
        eigenvalues, loads = np.maximum(np.concatenate(parts, axis=2), 0)
        return eigenvalues, loads[:, None]
