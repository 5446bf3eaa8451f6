"""How well tracks fit routes: which route is likeliest, and how far a track strays."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import PRIOR_TRACKS, variance_floor
from gptraj_nb.model.slices import on_slices
from gptraj_nb.scene.slices import Slices
from gptraj_nb.threads import one_blas_thread

TAIL_DEGREES = 10.0
# Added to a route's covariance before classifying, as shares of its own covariance within each
# slice and of the scene's typical variance. Raw, it trusts directions that no track has tried.
OWN_SHARE, TYPICAL_SHARE = 0.5, 0.5


class Shape(NamedTuple):
    """A route at the slices: `mean` (S, D), `covariance` (S, D, S, D), and the variance of
    single points about their own path, `scatter` (S, D)."""

    tracks: int
    mean: Array
    covariance: Array
    scatter: Array

    @classmethod
    def of(cls, moments: Moments) -> "Shape":
        scatter = np.hypot(on_slices(moments.doubt), moments.noise) + variance_floor(moments)
        return cls(moments.count, on_slices(moments.mean), moments.covariance, scatter)

    @classmethod
    def of_positions(cls, positions: Array, scatter: Array) -> "Shape":
        mean = positions.mean(axis=0)
        apart = positions - mean
        return cls(len(apart), mean, np.tensordot(apart, apart, (0, 0)) / len(apart), scatter)

    @property
    def blocks(self) -> Array:
        """The covariance of a point within each slice, (S, D, D)."""
        scatter = self.scatter[:, :, None] * np.eye(self.mean.shape[1])
        return np.einsum("idie->ide", self.covariance) + scatter


class Scorer:
    """Compares sliced tracks with a list of routes."""

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        variances = [np.einsum("idd->d", shape.blocks) / len(shape.mean) for shape in shapes]
        # Routes of one or two tracks say little about spread, hence the weights.
        weights = np.array([min(shape.tracks - 0.999, 20) for shape in shapes])
        typical = np.quantile(variances, 0.5, axis=0, weights=weights, method="inverted_cdf")
        self.typical = np.diag(typical)

    @one_blas_thread()
    def log_likelihoods(self, positions: Array) -> Array:
        """Student t log densities of whole tracks, (tracks, routes), up to one constant."""
        columns = []
        for shape, whitener in zip(self.shapes, self._path_whiteners, strict=True):
            distances = (
                ((positions - shape.mean).reshape(len(positions), -1) @ whitener.T) ** 2
            ).sum(1)
            surprise = (TAIL_DEGREES + len(whitener)) / 2 * np.log1p(distances / TAIL_DEGREES)
            columns.append(np.log(np.diag(whitener)).sum() - surprise)
        return np.transpose(columns)

    @one_blas_thread()
    def strays(self, slices: Slices) -> tuple[Array, Array]:
        """Each track's distance from its nearest route in standard deviations: overall (tracks,),
        and at each slice (tracks, S).

        Slices are judged singly, which finds new routes best. The overall distance is the mean
        of sixth powers, since a short swerve would vanish in a mean of squares.
        """
        best, profiles = np.full(len(slices.seen), np.inf), np.zeros(slices.seen.shape)
        positions, counts = slices.positions.swapaxes(0, 1), slices.seen.sum(axis=1)
        for shape, whiteners in zip(self.shapes, self._slice_whiteners, strict=True):
            whitened = (positions - shape.mean[:, None]) @ whiteners.mT
            squares = np.einsum("itd,itd->ti", whitened, whitened) * slices.seen / whitened.shape[2]
            overall = np.einsum("ti,ti,ti->t", squares, squares, squares) / counts
            nearer = overall < best
            best[nearer], profiles[nearer] = overall[nearer], squares[nearer]
        return best ** (1 / 6), np.sqrt(profiles)

    @cached_property
    def _path_whiteners(self) -> list[Array]:
        whiteners = []
        for shape in self.shapes:
            covariance = shape.covariance.copy()
            within = np.einsum("idie->ide", covariance)
            within[...] = (1 + OWN_SHARE) * shape.blocks + TYPICAL_SHARE * self.typical
            whiteners.append(_whitener(covariance.reshape(shape.mean.size, -1)))
        return whiteners

    @cached_property
    def _slice_whiteners(self) -> list[Array]:
        shares = [PRIOR_TRACKS / (PRIOR_TRACKS + shape.tracks) for shape in self.shapes]
        return [
            _whitener(shape.blocks + share * self.typical)
            for shape, share in zip(self.shapes, shares, strict=True)
        ]


def _whitener(covariance: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(covariance))
