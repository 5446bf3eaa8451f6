"""Curves made of other curves: combining (Eq. 8-9) and fusion (Eq. 10-11)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_vector, frozen


class Curve(Protocol):
    """Anything that gives a mean and a variance at each x."""

    def predict(self, x: Any, /) -> tuple[Array, Array]: ...


def slices(curve: Curve, x: Array) -> Array:
    """The curve's mean and variance at `x`. A route of one dimension is a curve too."""
    both = np.asarray(curve.predict(x), dtype=float)
    return both[:, :, 0] if both.shape[2:] == (1,) else both


def combine_slices(
    means: Array, variances: Array, weights: Array, square: Callable[[Array], Array] = np.square
) -> tuple[Array, Array]:
    """Eq. 8-9 along the first axis, in the centred form that survives large coordinates.

    With an outer product for `square`, the variances can be covariance matrices.
    """
    mean = means[0] + _average(means - means[0], weights)
    return mean, _average(variances, weights) + _average(square(means - mean), weights)


def fuse_slices(means: Array, variances: Array, weights: Array) -> tuple[Array, Array]:
    """Eq. 10-11 along the first axis. A part with no variance decides alone."""
    variances = np.where(weights > 0, np.maximum(variances, 1e-300), np.inf)
    least = variances.min(axis=0)
    precisions = least / variances
    mean = means[0] + _average(means - means[0], weights * precisions)
    return mean, least / _average(precisions, weights)


def _average(values: Array, weights: Array) -> Array:
    return np.einsum("j...,j...->...", weights, values) / weights.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Aggregate:
    """Weighted curves, and the rule that makes one Gaussian of their slices."""

    curves: tuple[Curve, ...]
    weights: Array
    rule: Callable[[Array, Array, Array], tuple[Array, Array]]

    def __repr__(self) -> str:
        return f"Aggregate({len(self.curves)} curves, {self.rule.__name__})"

    def predict(self, x: ArrayLike) -> tuple[Array, Array]:
        x = np.atleast_1d(x)
        means, variances = np.stack([slices(curve, x) for curve in self.curves], axis=1)
        return self.rule(means, variances, self.weights.reshape(-1, *[1] * (means.ndim - 1)))


def combine(curves: Iterable[Curve], weights: ArrayLike | None = None) -> Aggregate:
    """Curves of different tracks as one: their spread becomes variance (Eq. 8-9)."""
    return Aggregate(*_weighted(curves, weights), combine_slices)


def fuse(curves: Iterable[Curve], weights: ArrayLike | None = None) -> Aggregate:
    """Curves of the same track as one: the more certain counts for more (Eq. 10-11)."""
    return Aggregate(*_weighted(curves, weights), fuse_slices)


def _weighted(
    curves: Iterable[Curve], weights: ArrayLike | None
) -> tuple[tuple[Curve, ...], Array]:
    curves = tuple(curves)
    if not curves:
        raise ValueError("There are no curves. Give at least one.")
    if not all(hasattr(curve, "predict") for curve in curves):
        raise ValueError("Every curve needs predict(x) -> (mean, variance). Fit one with fit_gp.")
    weights = np.ones(len(curves)) if weights is None else as_vector(weights, "weights")
    if len(weights) != len(curves):
        raise ValueError(f"There are {len(weights)} weights for {len(curves)} curves.")
    if (weights < 0).any() or not weights.any():
        raise ValueError("weights must not be negative, and at least one must be positive.")
    return curves, frozen(weights)
