"""How far trips stray from routes that they have been placed on, in standard deviations."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.matching import Corridors
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths, on_grid, prior_share, variance_floor
from gptraj_nb.model.slices import GRID, blocks_at, on_slices
from gptraj_nb.tracks.angles import Periods, whole_turns
from gptraj_nb.tracks.place import Placed

# A trip's score is this power mean over its fixes: in a mean of squares a swerve would vanish.
POWER = 6
# With no two tracks on any route, paths are taken to spread by this share of a route's size.
UNKNOWN_SPREAD = 0.05
# A fragment may spread by this share of its own size more than the scene's usual route does.
FRAGMENT_SPREAD = 0.05
NUMBERS_AT_ONCE = 2_000_000


class Course(NamedTuple):
    """Each trip's `score` (T,), and each fix's `distance` (N,) behind it; NaN if missing."""

    score: Array
    distance: Array


class Scorer:
    """A scene's routes as Gaussians over paths. Those with few tracks lean on the others."""

    def __init__(self, routes: Sequence[Moments], align: str, periods: Periods) -> None:
        self.routes, self.align, self.periods = routes, align, periods
        self.counts = np.array([route.count for route in routes])
        self.priors = _typical_variances(routes, self.counts)
        self.paths = [Paths.of(*pair) for pair in zip(routes, self.priors, strict=True)]
        self.corridors = Corridors.of(self.paths)

    def turns(self, route: Array | int, probes: Array) -> Array:
        """The whole turns (T, D) that bring trips' angles, (T, n, D), nearest their route's."""
        if not any(self.periods):
            return np.zeros((len(probes), probes.shape[2]))
        gaps = self.corridors.mean[route].mean(axis=-2) - probes.mean(axis=1)
        return whole_turns(gaps, self.periods)

    def course(self, trips: Placed, route: Array) -> Course:
        """The Mahalanobis distance of every fix from its trip's `route`, for each dimension."""
        on = route[trips.owners]
        return _course(trips, self.squares(on, trips.u, trips.points))

    def fragment_course(self, trips: Placed, route: Array) -> Course:
        """The same for fragments, by `fragment_squares`."""
        low, high = (edge.reduceat(trips.points, trips.starts) for edge in (np.fmin, np.fmax))
        sizes = np.linalg.norm(high - low, axis=1)[trips.owners]
        return _course(
            trips, self.fragment_squares(route[trips.owners], trips.u, trips.points, sizes)
        )

    def fragment_squares(self, route: Array, u: Array, points: Array, sizes: Array) -> Array:
        """`squares` for points of fragments, which must also keep near the route for their `sizes`.

        Otherwise any short trip would lie within the band of some long, broad route.
        """
        mean = self.corridors.mean
        offsets = points - on_grid(mean, u, route)
        heading = on_grid(mean, u + GRID[1], route) - on_grid(mean, u - GRID[1], route)
        along = (offsets * heading).sum(axis=1) ** 2 / ((heading**2).sum(axis=1) + 1e-300)
        across = np.maximum((offsets**2).sum(axis=1) - along, 0)
        allowed = self._usual_variance + (FRAGMENT_SPREAD * sizes) ** 2
        return np.fmax(self.squares(route, u, points), across / allowed)

    def squares(self, route: Array, u: Array, points: Array) -> Array:
        """The squared distance of each point (N, D) from its `route` at progress `u`."""
        offsets = self.corridors.offsets(route, u, points)
        squares = (self._whitened(route, u, offsets) ** 2).mean(axis=1)
        partly = np.flatnonzero(np.isnan(squares) & ~np.isnan(offsets).all(axis=1))
        squares[partly] = np.nanmean(offsets[partly] ** 2, axis=1)
        return squares

    def held_out(self, trips: Placed, route: Array, smooth: Array) -> Course:
        """`course` for trips that the routes have learned, as if each had been left out.

        `smooth` (T, S, D) holds their GP means at the slices. Taking one out of a covariance is a
        rank-one change, so Sherman-Morrison gives the result with no new fit.
        """
        on, u = route[trips.owners], trips.u
        means = on_slices(self.corridors.mean)
        own = on_grid(smooth - means[route], u, trips.owners) / on_grid(self.corridors.sd, u, on)
        others = np.maximum(self.counts - 1, 1)[on]
        offsets = self.corridors.offsets(on, u, trips.points) + own / others[:, None]
        offsets, own = (self._whitened(on, u, values) for values in (offsets, own))
        share = np.array([prior_share(count, own.shape[1]) for count in self.counts])[on]
        weight = (1 - share) / others
        left = np.maximum(1 - weight * (own**2).sum(axis=1), share)
        squares = (offsets**2).sum(axis=1) + weight * (offsets * own).sum(axis=1) ** 2 / left
        return _course(trips, squares / own.shape[1])

    def _whitened(self, route: Array, u: Array, offsets: Array) -> Array:
        """Standardised `offsets` (N, D) with the correlation between dimensions taken out."""
        whiteners = self._whiteners
        nearest = np.rint(u * (whiteners.shape[1] - 1)).astype(int)
        step, whitened = NUMBERS_AT_ONCE // offsets.shape[1] ** 2, np.empty_like(offsets)
        for start in range(0, len(u), step):
            rows = slice(start, start + step)
            whitened[rows] = np.einsum(
                "nde,ne->nd", whiteners[route[rows], nearest[rows]], offsets[rows]
            )
        return whitened

    @cached_property
    def _usual_variance(self) -> float:
        """Of a point on the route of the median trip, over all dimensions."""
        variances = (self.corridors.sd**2).mean(axis=1).sum(axis=1)
        return float(np.quantile(variances, 0.5, weights=self.counts, method="inverted_cdf"))

    @cached_property
    def _whiteners(self) -> Array:
        """For each route, and four places to a slice, since a bend turns the correlation."""
        u = np.linspace(0, 1, 4 * len(self.paths[0].covariance) - 3)
        sd = self.corridors.sd[:, :: (len(GRID) - 1) // (len(u) - 1)]
        correlations = np.array([blocks_at(paths.covariance, u) for paths in self.paths])
        correlations /= sd[..., None] * sd[..., None, :]
        np.einsum("rudd->rud", correlations)[...] = 1
        return np.linalg.inv(np.linalg.cholesky(correlations))


def power_mean(trips: Placed, distances: Array) -> Array:
    """Over each trip's fixes, without the missing ones."""
    seen = ~np.isnan(distances)
    total = np.add.reduceat(np.where(seen, distances, 0) ** POWER, trips.starts)
    return (total / np.maximum(np.add.reduceat(seen.astype(int), trips.starts), 1)) ** (1 / POWER)


def _course(trips: Placed, squares: Array) -> Course:
    distances = np.sqrt(squares)
    return Course(power_mean(trips, distances), distances)


def _typical_variances(routes: Sequence[Moments], counts: Array) -> Array:
    """For each route (R, D), the variance that the scene's routes have at its size."""
    spreads = np.array([route.spread.mean(axis=0) for route in routes])
    sizes = np.array([(np.ptp(r.mean, axis=0) ** 2).sum() + variance_floor(r) for r in routes])
    sizes = (sizes + spreads.sum(axis=1))[:, None]
    if counts.max() == 1:
        return UNKNOWN_SPREAD**2 * sizes * np.ones(spreads.shape)
    # A new track misses a mean from n tracks by (n + 1) / (n - 1) times their own variance.
    shares = spreads / sizes * ((counts + 1) / np.maximum(counts - 1, 1))[:, None]
    weights = np.sqrt(counts - 1)  # The precision of a spread grows so.
    return sizes * np.quantile(shares, 0.5, axis=0, weights=weights, method="inverted_cdf")
