"""A route as one Gaussian over whole paths: to sample from, to condition, and to score by."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from gptraj_nb.arrays import Array
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.slices import GRID, between_slices, on_slices, resampled

# The generic covariance that fills in for few tracks weighs as much as this many of them.
PRIOR_TRACKS = 3.0
# Of Student's t: real tracks stray further than a Gaussian expects.
TAIL_DEGREES = 5.0
# What the slices cannot express of a path, as a share of the route's typical variance.
MISFIT = 0.02


@dataclass(frozen=True, eq=False)
class Paths:
    """A path is the moments' mean, plus a spline through a Gaussian departure at the slices."""

    moments: Moments
    covariance: Array  # (S, D, S, D)

    @classmethod
    def of(cls, moments: Moments, prior: Array | None = None) -> "Paths":
        """A few tracks span only a few directions, so their covariance is blended with a smooth
        generic one. Its variance is `prior`, (D,) or (S, D); by default the tracks' own."""
        share = prior_share(moments.count, len(moments.noise))
        spread, doubt = on_slices(moments.spread), on_slices(moments.doubt)
        u = np.linspace(0, 1, len(spread))
        slow, quick = (kernel(u, u, length_scale=scale) for scale in (0.5, 0.12))
        prior = spread if prior is None else np.broadcast_to(prior, spread.shape)
        covariance = (1 - share) * moments.covariance
        for variance, correlation in ((share * prior, 0.8 * slow + 0.2 * quick), (doubt, quick)):
            sd = np.sqrt(variance.T)
            np.einsum("idjd->dij", covariance)[...] += correlation * sd[:, :, None] * sd[:, None]
        return cls(moments, covariance)

    def weights(self, u: Array) -> Array:
        """What each slice counts for at each progress: shape (..., S)."""
        return between_slices(len(self.covariance))(u)

    def variance(self, u: Array) -> Array:
        """Of the spline, shape (len(u), D)."""
        weights, blocks = self.weights(u), np.einsum("idjd->dij", self.covariance)
        return np.maximum((weights @ blocks * weights).sum(axis=2).T, 0)

    @cached_property
    def on_grid_variance(self) -> Array:
        return self.variance(GRID)

    @cached_property
    def misfit(self) -> Array:
        """The variance of a path about its spline, on the grid: shape (grid, D)."""
        variance = self.moments.variance
        least = MISFIT * variance.mean(axis=0) + variance_floor(self.moments)
        return np.maximum(variance - self.on_grid_variance, 0) + least

    def scatter(self, u: Array) -> Array:
        """The variance of a recorded point about its path's spline: shape (..., D)."""
        return on_grid(self.misfit, u) + self.moments.noise

    def log_likelihoods(self, u: Array, points: Array, scatter: Array | None = None) -> Array:
        """Student t log densities, up to a constant, of `points` (P, n, D) seen at progress `u`,
        which is (P, n), or (n,) for all alike. `scatter` is their variance about the spline."""
        factors = np.linalg.cholesky(
            self._joint(u, self.scatter(u) if scatter is None else scatter)
        )
        residuals = (points - on_grid(self.moments.mean, u)).reshape(len(points), -1)
        if u.ndim == 1:
            whitened = solve_triangular(factors, residuals.T, lower=True, check_finite=False).T
        else:
            whitened = np.linalg.solve(factors, residuals[:, :, None])[:, :, 0]
        squares, size = np.einsum("pn,pn->p", whitened, whitened), residuals.shape[1]
        volumes = np.log(np.einsum("...ii->...i", factors)).sum(axis=-1)
        return -volumes - (TAIL_DEGREES + size) / 2 * np.log1p(squares / TAIL_DEGREES)

    def given(
        self, u: Array, points: Array, scatter: Array | None = None, loose: Array | None = None
    ) -> tuple[Array, Array]:
        """Eq. 5-6: the departure's mean (S, D) and covariance, once `points` (n, D) are seen.

        `loose` (k, n, D) are ways in which the points may err together, each by one deviation.
        """
        joint = self._joint(u, self.scatter(u) if scatter is None else scatter)
        if loose is not None:
            joint += np.einsum("knd,kme->ndme", loose, loose).reshape(joint.shape)
        factor = np.linalg.cholesky(joint)
        cross = resampled(self.covariance, self.weights(u), np.eye(len(self.covariance)))
        known = solve_triangular(factor, cross.reshape(len(factor), -1), lower=True)
        residuals = solve_triangular(factor, (points - self.moments.at(u)[0]).ravel(), lower=True)
        shape = self.covariance.shape
        return (residuals @ known).reshape(shape[:2]), self.covariance - (known.T @ known).reshape(
            shape
        )

    def moved(self, shift: Array, covariance: Array) -> Moments:
        """The moments of the paths whose departure has this mean and covariance."""
        return replace(
            self.moments,
            mean=self.moments.mean + self.weights(GRID) @ shift,
            spread=replace(self, covariance=covariance).variance(GRID),
            doubt=self.misfit,
            covariance=covariance,
        )

    def _joint(self, u: Array, scatter: Array) -> Array:
        """The covariance (..., nD, nD) of points at `u` (..., n)."""
        size = u.shape[-1] * self.covariance.shape[1]
        joint = resampled(self.covariance, self.weights(u)).reshape(*u.shape[:-1], size, size)
        np.einsum("...ii->...i", joint)[...] += scatter.reshape(joint.shape[:-1])
        return joint


def prior_share(count: int, dimensions: int = 1) -> float:
    """What a prior counts for beside `count` tracks, which span one direction each."""
    weight = max(PRIOR_TRACKS, dimensions)
    return weight / (weight + count)


def on_grid(table: Array, u: Array, route: Array | None = None) -> Array:
    """A table (grid, D) read linearly at any `u`; or (routes, grid, D), each on its `route`."""
    steps = table.shape[-2] - 1
    position = np.clip(u, 0, 1) * steps
    below = np.minimum(position.astype(int), steps - 1)
    flat, rows = (
        table.reshape(-1, table.shape[-1]),
        below + (0 if route is None else route * (steps + 1)),
    )
    left = flat.take(rows, axis=0)
    return left + (position - below)[..., None] * (flat.take(rows + 1, axis=0) - left)


def variance_floor(moments: Moments) -> float:
    """A variance too small to matter, which keeps constant coordinates from dividing by zero."""
    size = np.ptp(moments.mean, axis=0).max() + np.sqrt(moments.variance.max())
    return float((1e-6 * size or 1e-9 * np.abs(moments.mean).max() or 1e-9) ** 2)
