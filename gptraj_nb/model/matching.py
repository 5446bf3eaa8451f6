"""Where on a route a fragment lies, and the whole path that it implies."""

from collections.abc import Sequence
from dataclasses import dataclass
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
# The first search tries every stretch between two of these.
PLACES = np.linspace(0, 1, 33)
# In standard deviations: so near a route's end, a track's end is taken to be there.
AT_THE_END = 3.0


@dataclass(frozen=True, eq=False)
class Corridors:
    """The mean and standard deviation of a recorded point on some routes: (routes, grid, D)."""

    mean: Array
    sd: Array

    @classmethod
    def of(cls, routes: Sequence[Paths]) -> "Corridors":
        variances = [route.variance(GRID) + route.scatter(GRID) for route in routes]
        return cls(np.array([route.moments.mean for route in routes]), np.sqrt(variances))

    def offsets(self, route: Array, u: Array, points: Array) -> Array:
        """How many standard deviations `points` (..., D) lie from the mean at `u` (...)."""
        return (points - on_grid(self.mean, u, route)) / on_grid(self.sd, u, route)

    def stretches(self, route: Array, probes: Array) -> Array:
        """The start and end (P, 2) on its `route` (P,) that fit each track's probes (P, n, D)."""
        route, mixes = route[:, None], np.column_stack([1 - PROBES, PROBES])
        ends = self._search(route, probes, mixes)
        for _ in range(3):  # Gauss-Newton; the search leaves it under a slice to go.
            u = ends @ mixes.T
            ahead, behind = np.minimum(u + GRID[1], 1), np.maximum(u - GRID[1], 0)
            slope = on_grid(self.mean, ahead, route) - on_grid(self.mean, behind, route)
            slope /= (ahead - behind)[..., None] * on_grid(self.sd, u, route)
            pull = (slope * self.offsets(route, u, probes)).sum(axis=2) @ mixes
            curvature = (mixes.T * (slope**2).sum(axis=2)[:, None]) @ mixes + np.eye(2)
            step = np.linalg.solve(curvature, pull[:, :, None])[:, :, 0]
            ends = np.clip(ends + np.clip(step, -PLACES[1], PLACES[1]), 0, 1)
        ends[:, 1] = ends.max(axis=1)
        whole = np.array([0.0, 1.0])
        there = (self.offsets(route, whole, probes[:, [0, -1]]) ** 2).sum(axis=2) < AT_THE_END**2
        # Half the stretch's own length keeps the two ends of a loop apart.
        near = np.abs(ends - whole) <= np.diff(ends, axis=1) / 2
        return np.where(there & near, whole, ends)

    def _search(self, route: Array, probes: Array, mixes: Array) -> Array:
        """The best of all stretches between PLACES: a loop passes a point more than once."""
        mean = on_grid(self.mean, PLACES, route)
        # Between two places the mean moves on, which must not count as a miss.
        variance = on_grid(self.sd, PLACES, route) ** 2 + np.gradient(mean, axis=1) ** 2 / 4
        points, mean = probes - probes[:, :1], mean - probes[:, :1]
        squares = points**2 @ (1 / variance).mT - 2 * points @ (mean / variance).mT
        squares += (mean**2 / variance).sum(axis=2)[:, None]
        pairs = np.transpose(np.triu_indices(len(PLACES)))
        visits = np.eye(len(PLACES))[np.rint(pairs @ mixes.T).astype(int)].reshape(len(pairs), -1)
        costs = np.log1p(np.maximum(squares, 0)).reshape(len(probes), -1) @ visits.T
        return PLACES[pairs[costs.argmin(axis=1)]]


class Match(NamedTuple):
    """How a partial track fits a route from `start`, for each candidate of where it ends."""

    paths: Paths
    start: float
    ends: Array  # (P,)
    shares: Array  # (n,): of the track's own progress, at which it is read
    points: Array  # (n, D)
    log_likelihoods: Array  # (P,)

    @property
    def evidence(self) -> float:
        return float(logsumexp(self.log_likelihoods) - np.log(len(self.ends)))

    @property
    def progress(self) -> float:
        return min(float(softmax(self.log_likelihoods) @ self.ends), 1.0)

    @one_blas_thread()
    def completion(self) -> Moments:
        """Eq. 5-6 at each likely end, combined by Eq. 8-9."""
        weights = softmax(self.log_likelihoods)
        likely = weights > 0.01 * weights.max()
        places = self.start + np.outer(self.ends[likely] - self.start, self.shares)
        means, covariances = zip(*(self.paths.given(u, self.points) for u in places), strict=True)
        return self.paths.moved(*combine_joint(means, covariances, weights[likely]))


@one_blas_thread()
def match(paths: Paths, partial: Placed, progress: float | None = None) -> Match:
    """Place one partial track, which may begin anywhere. `progress` is its end, if known."""
    corridor = Corridors.of([paths])
    ((start, end),) = corridor.stretches(np.zeros(1, dtype=int), partial.at(PROBES))
    if progress is None:
        # A track that is ahead of the mean and one that has come further look much alike.
        steps = np.diff(on_grid(corridor.mean[0], end + PLACES[1] * np.array([-1, 1])), axis=0)
        speed = np.linalg.norm(steps / on_grid(corridor.sd[0], np.array(end))) / PLACES[2]
        reach = AT_THE_END / max(speed, AT_THE_END)
        ends = np.linspace(max(end - reach, start), min(end + reach, 1), 17)
    else:
        start, ends = min(start, progress), np.array([progress])
    # Closer points than the slices add little, and would count their shared misfit many times.
    seen = partial.u[~np.isnan(partial.points).all(axis=1)]
    rows = np.linspace(0, len(seen) - 1, min(len(seen), len(paths.covariance)))
    shares = seen[rows.round().astype(int)]
    points = partial.at(shares)
    u = start + np.outer(ends - start, shares)
    fits = paths.log_likelihoods(u, points.repeat(len(u), axis=0))
    return Match(paths, start, ends, shares, points[0], fits)
