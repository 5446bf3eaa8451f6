"""The search for a start from which to climb: the length scale whose profile is the highest."""

from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar

from gptraj_nb.arrays import Array
from gptraj_nb.curves import likelihood, spacing
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.kernel import MATERN32, kernel
from gptraj_nb.curves.likelihood import DIP, FINE_RATIOS, FIRST, LENGTH_SCALES, SHORT, Profile
from gptraj_nb.curves.sparse import normal_equations, pseudo_inputs

# A matrix of this size takes a tenth of a second to diagonalise.
MOST_PSEUDO_INPUTS = 900
# Enough neighbours to tell the noise from the signal, and cheap to diagonalise.
RUN = 24


class Search:
    """For sorted `x`, and `y` that is not constant. Length scales are shares of the span of x."""

    def __init__(self, x: Array, y: Array, noise: float | Array | None, kernel: str) -> None:
        self.x, self.y, self.noise, self.kernel = x, y, noise, kernel
        self._mean, self._deviation, self._size = y.mean(), y.std(), np.array([len(x)])
        self._u, self._z = (x - x[0]) / (x[-1] - x[0]), (y - self._mean) / self._deviation
        # Known noise enters as one variance, the least, and a weight for each point.
        noises = np.full(len(x), 1.0 if noise is None else noise / self._deviation**2).clip(1e-9)
        self._least, self._weights = None if noise is None else noises.min(), noises.min() / noises

    @cached_property
    def shortest(self) -> float:
        return spacing.shortest_length_scales(self._u, self._size).item()

    def gp(self, scales: Array, model: type[GP] = GP) -> GP:
        """The likeliest GP with one of these length scales."""
        found = self.profile(scales)
        best = found.likelihood.argmax()
        ratio, noise = np.exp([found.log_ratio[best, 0], found.log_noise[best, 0]])
        amplitude = self._deviation * np.sqrt(noise / ratio)
        noise = self._deviation**2 * noise if self.noise is None else self.noise
        length_scale = scales[best] * (self.x[-1] - self.x[0])
        return model(self.x, self.y, amplitude, length_scale, noise, self._mean, self.kernel)

    def candidates(self) -> Array:
        """Every length scale for a short curve. For a longer one, the best that two sweeps find."""
        if len(self.x) <= SHORT:
            # Under the Matérn kernel the peaks are broad, so half as many find them.
            return likelihood.fine_length_scales(self.shortest)[:: 1 + (self.kernel == MATERN32)]
        tried = np.full(len(LENGTH_SCALES), -np.inf)
        roughness = spacing.roughness(self._u, self._z[:, None], self._size)
        for level, scale in enumerate(LENGTH_SCALES[FIRST:], FIRST):  # Down, while there is hope...
            if scale < self.shortest or len(pseudo_inputs(self._u / scale)) > MOST_PSEUDO_INPUTS:
                break
            here, best = self.profile(scale), tried.max()
            tried[level] = here.likelihood.item()
            if not likelihood.promising(here, best, scale, roughness, self._size):
                break
        for level in reversed(range(FIRST)):  # ...and up, while the likelihood holds.
            if tried[level + 1] >= tried.max() - DIP and LENGTH_SCALES[level] >= self.shortest:
                tried[level] = self.profile(LENGTH_SCALES[level]).likelihood.item()
        return LENGTH_SCALES[[tried.argmax()]]

    def refined(self, scales: Array) -> Array:
        """The likeliest length scale within a step of the best of these, to 2%."""
        scale = scales[self.profile(scales).likelihood.argmax()] if len(scales) > 1 else scales[0]
        bounds = np.log([max(scale / np.sqrt(2), self.shortest), scale * np.sqrt(2)])

        def loss(log_scale: float) -> float:
            return -self.profile(np.exp(log_scale)).likelihood.item()

        return np.exp([minimize_scalar(loss, bounds=bounds, options={"xatol": 0.02}).x])

    def profile(self, scales: float | Array) -> Profile:
        """At one length scale, or for a short curve at several: shape (scales, 1)."""
        eigenvalues, loads = self._spectrum(np.reshape(scales, (-1, 1, 1)))
        energy, sizes = np.array([[self._weights @ self._z**2]]), self._size.repeat(len(loads))
        return likelihood.profile(eigenvalues, loads, energy, sizes, self._least, FINE_RATIOS)

    def _spectrum(self, scales: Array) -> tuple[Array, Array]:
        """The eigenvalues and loads that `profile` takes, by the cheapest way."""
        count, runs = len(self.x), 1
        if self.kernel == MATERN32:
            # Its kernel matrix has no low rank, so runs of points are taken as independent.
            runs = -(-count // RUN)
        elif count > SHORT and len(pseudo_inputs(scaled := self._u / scales.item())) < count:
            # K = Φ Φ' has the eigenvalues of the smaller Φ'Φ.
            gram, projections = normal_equations(scaled, self._z, self._weights)
            eigenvalues, vectors = np.linalg.eigh(gram[None])
            return np.maximum(eigenvalues, 0), (projections[None] @ vectors) ** 2
        parts, points = [], np.array([self._u, self._z, np.sqrt(self._weights)])
        for u, z, roots in np.array_split(points, runs, axis=1):
            gram = kernel(u, u, 1, scales, self.kernel) * np.outer(roots, roots)
            eigenvalues, vectors = np.linalg.eigh(gram)
            parts.append([eigenvalues, eigenvalues * (roots * z @ vectors) ** 2])
        eigenvalues, loads = np.maximum(np.concatenate(parts, axis=2), 0)
        return eigenvalues, loads[:, None]
