"""Where on a route a fragment lies, and the whole path that it implies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths, on_grid
from gptraj_nb.model.slices import GRID, combine_joint
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.place import Placed

# A track is matched by its points at these shares of its own progress.
PROBES = np.linspace(0, 1, 9)
MIXES = np.column_stack([1 - PROBES, PROBES])  # from a stretch's ends to its probes' progress
# Beforehand, this share of tracks are taken to be fragments.
FRAGMENTS = 0.1
# A track's points share errors that the model does not know of, which inflates their evidence.
OVERCOUNT = 4.0
# The first search tries every stretch between two of these.
PLACES = np.linspace(0, 1, 33)


@dataclass(frozen=True, eq=False)
class Corridors:
    """The mean and standard deviation of a recorded point on some routes: (routes, grid, D)."""

    mean: Array
    sd: Array

    @classmethod
    def of(cls, routes: Sequence[Paths]) -> "Corridors":
        variances = [
            route.on_grid_variance + route.misfit + route.moments.noise for route in routes
        ]
        return cls(np.array([route.moments.mean for route in routes]), np.sqrt(variances))

    def offsets(self, route: Array, u: Array, points: Array) -> Array:
        """How many standard deviations `points` (..., D) lie from the mean at `u` (...)."""
        return (points - on_grid(self.mean, u, route)) / on_grid(self.sd, u, route)

    def nearest(self, probes: Array) -> Array:
        """For each track's probes (T, n, D), the routes in order of how near they pass."""
        routes, origin = np.arange(len(self.mean))[:, None], self.mean[0, 0]
        mean, variance = (part.reshape(-1, len(origin)) for part in self._coarse(routes))
        costs = _squares(probes[:, ::4] - origin, mean - origin, variance, np.log(variance).sum(1))
        costs = costs.reshape(*costs.shape[:2], len(routes), -1)
        places = costs.argmin(axis=3)
        costs = np.take_along_axis(costs, places[..., None], axis=3).sum(axis=(1, 3))
        backwards = (np.diff(places, axis=1) < 0).all(axis=1)
        return np.lexsort((costs, backwards))

    def stretches(self, route: Array, probes: Array) -> tuple[Array, Array]:
        """The start and end (P, 2) on its `route` (P,) that fit each track's probes (P, n, D),
        and their covariance (P, 2, 2)."""
        route = route[:, None]
        ends = self._search(route, probes)
        for _ in range(3):  # Gauss-Newton; the search leaves it under a slice to go.
            u = ends @ MIXES.T
            ahead, behind = np.minimum(u + GRID[1], 1), np.maximum(u - GRID[1], 0)
            slope = on_grid(self.mean, ahead, route) - on_grid(self.mean, behind, route)
            slope /= (ahead - behind)[..., None] * on_grid(self.sd, u, route)
            pull = (slope * self.offsets(route, u, probes)).sum(axis=2) @ MIXES
            # Where the route stands still, all that is known is an even spread from 0 to 1.
            doubt = np.linalg.inv(
                (MIXES.T * (slope**2).sum(axis=2)[:, None]) @ MIXES + 12 * np.eye(2)
            )
            step = (doubt @ pull[:, :, None])[:, :, 0]
            ends = np.clip(ends + np.clip(step, -PLACES[1], PLACES[1]), 0, 1)
        ends[:, 1] = ends.max(axis=1)
        # The probes of one track share their offset, so they are worth one point at each end.
        return ends, doubt * len(PROBES) / 2

    def _search(self, route: Array, probes: Array) -> Array:
        """The best of all stretches between PLACES: a loop passes a point more than once."""
        mean, variance = self._coarse(route)
        squares = _squares(probes - probes[:, :1], mean - probes[:, :1], variance)
        pairs, visits = _all_stretches()
        costs = np.log1p(np.maximum(squares, 0), dtype=np.float32).reshape(len(probes), -1) @ visits
        return PLACES[pairs[costs.argmin(axis=1)]]

    def _coarse(self, route: Array) -> tuple[Array, Array]:
        """The mean and variance at PLACES. The mean moves on between two, which is no miss."""
        every = (len(GRID) - 1) // (len(PLACES) - 1)
        mean, sd = self.mean[route[:, 0], ::every], self.sd[route[:, 0], ::every]
        return mean, sd**2 + np.gradient(mean, axis=1) ** 2 / 4


def _squares(points: Array, means: Array, variances: Array, plus: Array | float = 0.0) -> Array:
    """Squared standardised distances (..., n, m) from points (..., n, D) to means (..., m, D),
    as one matrix product."""
    constants = ((means**2 / variances).sum(axis=-1) + plus)[..., None]
    terms = np.concatenate([1 / variances, -2 * means / variances, constants], axis=-1)
    return np.concatenate([points**2, points, np.ones_like(points[..., :1])], axis=-1) @ terms.mT


@cache
def _all_stretches() -> tuple[Array, Array]:
    """Every pair of PLACES in order, and for each the place that each probe visits, one-hot."""
    pairs = np.transpose(np.triu_indices(len(PLACES)))
    visits = np.eye(len(PLACES), dtype=np.float32)[np.rint(pairs @ MIXES.T).astype(int)]
    return pairs, visits.reshape(len(pairs), -1).T


class Match(NamedTuple):
    """How a partial track fits a route, for each candidate of the stretch that it covers."""

    paths: Paths
    u: Array  # (P, n): where on the route its points would lie
    points: Array  # (n, D)
    log_odds: Array  # (P,): the likelihood times the candidate's prior

    @property
    def evidence(self) -> float:
        return float(logsumexp(self.log_odds))

    @property
    def progress(self) -> float:
        return min(float(softmax(self.log_odds) @ self.u[:, -1]), 1.0)

    @one_blas_thread()
    def completion(self) -> Moments:
        """Eq. 5-6 on each likely stretch, combined by Eq. 8-9."""
        weights = softmax(self.log_odds)
        likely = weights > 0.01 * weights.max()
        given = (self.paths.given(u, self.points) for u in self.u[likely])
        means, covariances = zip(*given, strict=True)
        return self.paths.moved(*combine_joint(means, covariances, weights[likely]))


@one_blas_thread()
def match(paths: Paths, partial: Placed, progress: float | None = None) -> Match:
    """Place one partial track, which may begin anywhere. `progress` is its end, if known."""
    (best,), (doubt,) = Corridors.of([paths]).stretches(np.zeros(1, int), partial.at(PROBES))
    # A track that is ahead of the mean and one that has come further look much alike, so the
    # ends within three standard deviations are tried. Each stands for its share of all ends.
    early, late = np.sqrt(np.diag(doubt))
    ends, share = np.clip(best[1] + late * np.linspace(-3, 3, 13), 0, 1), late / 2
    if progress is not None:
        ends, share = np.array([progress]), 1.0
    starts, priors = np.array([[0.0], [best[0]]]), np.log([1, FRAGMENTS * early]) + np.log(share)
    own, points = readings(partial, len(paths.covariance))
    starts = np.minimum(starts, ends)
    u = (starts[..., None] + (ends - starts)[..., None] * own).reshape(-1, len(own))
    u[:, -1] = np.tile(ends, 2)  # A single fix is where the track ends.
    fits = paths.log_likelihoods(u, np.broadcast_to(points, (len(u), *points.shape)))
    return Match(paths, u, points, fits / OVERCOUNT + priors.repeat(len(ends)))


def readings(track: Placed, most: int) -> tuple[Array, Array]:
    """The progress and points of up to `most` of one track's fixes.

    Closer points than the slices add little, and would count their shared misfit many times.
    """
    seen = track.u[~np.isnan(track.points).all(axis=1)]
    u = seen[np.linspace(0, len(seen) - 1, min(len(seen), most)).round().astype(int)]
    return u, track.at(u)[0]
