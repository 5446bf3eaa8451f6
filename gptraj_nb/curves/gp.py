"""Exact Gaussian-process regression at given hyperparameters (Eq. 2-7)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dtrsm

from gptraj_nb.arrays import Array, as_count, as_seconds, as_vector, frozen
from gptraj_nb.curves.kernel import SQUARED_EXPONENTIAL, check_kernel, kernel, log_derivative
from gptraj_nb.threads import one_blas_thread

# The least noise, relative to the squared amplitude, that keeps V positive definite.
JITTER = 1e-12
MAX_EXACT_POINTS = 10_000
ROWS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False, repr=False)
class GP:
    """A GP with a constant prior mean `offset`, conditioned on `y` at `x`. `GP()` is a prior.

    `amplitude` is θ0, a standard deviation; `length_scale` is θ1; `noise` is a variance, or one
    for each point. `kernel` is "squared_exponential" (Eq. 2) or "matern32".
    """

    x: Any = ()
    y: Any = ()
    amplitude: float = 1.0
    length_scale: float = 1.0
    noise: Any = 0.0
    offset: float = 0.0
    kernel: str = SQUARED_EXPONENTIAL

    def __post_init__(self) -> None:
        x, y = as_inputs(self.x), as_vector(self.y, "y")
        if len(x) != len(y):
            raise ValueError(f"x has {len(x)} values but y has {len(y)}.")
        if not (0 < self.amplitude < np.inf and 0 < self.length_scale < np.inf):
            raise ValueError("amplitude and length_scale must be positive numbers.")
        check_kernel(self.kernel)
        self.__dict__.update(x=frozen(x), y=frozen(y), noise=as_noise(self.noise, len(x)))

    def __repr__(self) -> str:
        noise = f"{self.noise:.3g}" if isinstance(self.noise, float) else "per point"
        kind = "" if self.kernel == SQUARED_EXPONENTIAL else f", kernel={self.kernel!r}"
        return (
            f"{type(self).__name__}({len(self.x)} points, amplitude={self.amplitude:.3g}, "
            f"length_scale={self.length_scale:.3g}, noise={noise}{kind})"
        )

    @one_blas_thread()
    def predict(self, x: ArrayLike) -> tuple[Array, Array]:
        """Eq. 5-6: the function's mean and variance, without noise, each of shape (len(x),)."""
        x = as_inputs(x)
        mean, variance = np.empty((2, len(x)))
        for rows in row_slices(len(x)):
            mean[rows], variance[rows] = self._posterior(x[rows])
        return mean, np.maximum(variance, 0)

    def mean(self, x: ArrayLike) -> Array:
        """Eq. 5 alone."""
        return self.predict(x)[0]

    def covariance(self, x: ArrayLike) -> Array:
        """Eq. 6 between all pairs of `x`."""
        x = as_inputs(x)
        cross = self._whiten(self._kernel(self.x, x))
        return self._kernel(x, x) - cross.T @ cross

    def sample(self, x: ArrayLike, count: int = 1, seed: Any = None) -> Array:
        """Functions drawn from the GP, shape (count, len(x))."""
        root = matrix_root(self.covariance(x))
        draws = np.random.default_rng(seed).standard_normal(
            (as_count(count, "count", 0), len(root))
        )
        return self.mean(x) + draws @ root

    def condition(self, x: ArrayLike, y: ArrayLike, noise: ArrayLike = 0.0) -> "GP":
        """This GP after more observations, with the same hyperparameters."""
        x = as_inputs(x)
        noises = [np.full(len(self.x), self.noise), np.full(len(x), as_noise(noise, len(x)))]
        return replace(
            self, x=np.append(self.x, x), y=np.append(self.y, y), noise=np.concatenate(noises)
        )

    @cached_property
    def log_likelihood(self) -> float:
        """Eq. 4, for y - offset."""
        misfit, log_determinant = self._likelihood_terms()
        return float(-0.5 * (misfit + log_determinant + len(self.x) * np.log(2 * np.pi)))

    def gradient(self) -> Array:
        """Derivatives of Eq. 4 by the logs of amplitude², length_scale and noise (B Eq. 5-7).

        Each is half the sum of (a a' - V⁻¹) times the derivative of V, where a = V⁻¹ (y - m).
        """
        root = self._whiten(np.eye(len(self.x)))
        a = self._whitened_y @ root
        pull = (np.outer(a, a) - root.T @ root) / 2
        by_kernel, by_noise = pull * self._gram, np.diag(pull) * self._noises
        by_length = by_kernel * log_derivative(self.x, self.length_scale, self.kernel)
        floored = self._noises > self.noise  # The floor moves with the amplitude, not the noise.
        by_amplitude = by_kernel.sum() + by_noise[floored].sum()
        return np.array([by_amplitude, by_length.sum(), by_noise[~floored].sum()])

    def _posterior(self, x: Array) -> tuple[Array, Array]:
        """Eq. 5-6: m + k' V⁻¹ (y - m), and k(x, x) - k' V⁻¹ k."""
        cross = self._whiten(self._kernel(self.x, x))
        return self.offset + self._whitened_y @ cross, self.amplitude**2 - (cross**2).sum(axis=0)

    def _likelihood_terms(self) -> tuple[float, float]:
        """(y - m)' V⁻¹ (y - m), and log det V."""
        return (self._whitened_y**2).sum(), 2 * np.log(np.diag(self._cholesky)).sum()

    def _kernel(self, a: Array, b: Array) -> Array:
        return kernel(a, b, self.amplitude, self.length_scale, self.kernel)

    def _whiten(self, columns: Array) -> Array:
        """L⁻¹ columns, where V = L L'. So a' V⁻¹ b is the product of whitened a and b."""
        return solve_lower(self._cholesky, columns)

    @cached_property
    def _whitened_y(self) -> Array:
        return self._whiten(self.y[:, None] - self.offset)[:, 0]

    @cached_property
    def _cholesky(self) -> Array:
        return np.linalg.cholesky(self._gram + np.diag(self._noises))

    @cached_property
    def _gram(self) -> Array:
        if len(self.x) > MAX_EXACT_POINTS:
            raise ValueError(
                f"This needs the kernel matrix, which takes at most {MAX_EXACT_POINTS:,} points, "
                f"not {len(self.x):,}. To predict, use fit_gp with its default, sparse=None."
            )
        return self._kernel(self.x, self.x)

    @cached_property
    def _noises(self) -> Array:
        return np.maximum(np.full(len(self.x), self.noise), JITTER * self.amplitude**2)


def solve_lower(triangle: Array, columns: Array) -> Array:
    """BLAS directly: on a short track, the checks in SciPy's solver take longer than the solve."""
    return dtrsm(1.0, triangle.T, columns.T, side=1).T if columns.size else columns


def as_inputs(x: ArrayLike) -> Array:
    """Numbers or datetimes as a finite vector."""
    return as_vector(as_seconds(x), "x")


def as_noise(noise: ArrayLike, count: int) -> float | Array:
    """One noise variance, or a read-only array of `count` of them."""
    values = as_vector(noise, "noise")
    if (values < 0).any():
        raise ValueError("noise is a variance and cannot be negative.")
    if np.ndim(noise) and len(values) != count:
        raise ValueError(
            f"noise has {len(values)} values for {count} points. Give one, or one each."
        )
    return frozen(values) if np.ndim(noise) else float(values[0])


def row_slices(count: int) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, count, ROWS_AT_ONCE)]


def matrix_root(covariance: Array) -> Array:
    """The symmetric square root. It is unique, so a seed draws the same samples everywhere."""
    sizes, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.maximum(sizes, 0)) @ directions.T
