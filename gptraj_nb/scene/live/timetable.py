"""The routes of a scene as tables that a Kalman filter can read.

A route is laid out by *phase*: the share of its usual duration that has passed when a trip reaches
a place. A trip's phase advances at its own pace plus a passing surge, and its position is the
route's mean there plus a smooth offset. How large these are, and how long they last, is read from
the route's covariances.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.clock import PLACES, Clock
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import PRIOR_TRACKS, on_grid, variance_floor
from gptraj_nb.model.slices import GRID

# The filter's cost is cubic in its coordinates, so more than this are read on principal axes.
MOST_AXES = 8
# The standard deviation of the pace, and of the surge, that is presumed of few tracks.
USUAL_PACE = 0.1
# Rates are per unit of phase: a surge lasts a sixteenth of a trip, two places on its clock.
SURGE_RATE, USUAL_RATES = 16.0, (1.0, 10.0)
RATES = 2.0 ** np.arange(-2, 7.5, 0.5)
# No direction is trusted to hold less than this share of a route's variance.
LEAST_SHARE = 0.005
# An object on no route may be this many times as fast as the routes' traffic.
FREE_SPEED = 3.0


class Timetable(NamedTuple):
    """R routes at G even phases, on A axes. The last is no route: an object that roams freely."""

    timed: Array  # (R,): whether it has a clock; without one, distance stands in for time
    tracks: Array  # (R,): how many it has learned
    partial: Array  # (R,): the share of its trips that its clock lacks, as it does fragments
    duration: Array  # (R,)
    progress: Array  # (R, G, 1)
    mean: Array  # (R, G, A)
    root: Array  # (R, G, A * A): the square root of the offset's covariance
    noise: Array  # (R, A): a variance
    rates: Array  # (R, 2): how fast an offset, and its drift, are forgotten
    pace: Array  # (R,): the variance of the logarithm of a trip's pace
    surge: Array  # (R, G, 1): a standard deviation, as a share of the pace
    wander: Array  # (R, G, 1): the variance of phase that surges have added since the start
    doubt: Array  # (R, G, 1): the variance that they will add by the end, as the clock has it

    @classmethod
    def of(cls, routes: Sequence[Moments], usual: Array, axes: Array, timed: bool) -> "Timetable":
        """`usual` (R, D) is the spread to presume of few tracks, and `axes` is (D, A).

        Noise and rates are the whole scene's. Each route's own would differ by chance, and in a
        shared lane the filter would take that for evidence.
        """
        joints = [axes.T @ (route.covariance @ axes).swapaxes(1, 2) for route in routes]
        counts = np.array([route.count for route in routes])
        levels = np.array([np.einsum("iiaa->a", joint) / len(joint) for joint in joints])
        levels = _blend(levels, usual @ axes**2, counts[:, None])
        levels += np.array([variance_floor(route) for route in routes])[:, None]
        noise = np.median([route.noise @ axes**2 for route in routes] + LEAST_SHARE * levels, 0)
        rates = _persistence(joints, levels, counts)
        parts = zip(routes, joints, levels, strict=True)
        rows = [_row(*part, axes, timed, noise, rates) for part in parts]
        known = cls(*map(np.array, zip(*rows, strict=True)))
        return cls(*map(np.array, zip(*rows, _no_route(known), strict=True)))

    def roots(self, route: Array, phase: Array) -> Array:
        """Shape (..., A, A)."""
        axes = self.mean.shape[-1]
        return on_grid(self.root, phase, route).reshape(*phase.shape, axes, axes)

    def covariance(self, route: Array, phase: Array, sd: float) -> Array:
        """Of any trip's fix at `phase`, give or take `sd`: shape (..., A, A)."""
        root, along = self.roots(route, phase), sd * self.velocity(route, phase)
        return root @ root + along[..., None] * along[..., None, :] + np.diag(self.noise[0])

    def velocity(self, route: Array, phase: Array) -> Array:
        """Per unit of phase, shape (..., A)."""
        reach = GRID[2]
        middle = np.clip(phase, reach, 1 - reach)
        behind, ahead = on_grid(self.mean, np.array([middle - reach, middle + reach]), route)
        return (ahead - behind) / (2 * reach)


def principal_axes(routes: Sequence[Moments]) -> Array:
    """Orthonormal columns (D, A): the coordinates themselves, unless there are very many."""
    dimensions = routes[0].mean.shape[1]
    if dimensions <= MOST_AXES:
        return np.eye(dimensions)
    scatter = np.cov(np.concatenate([route.mean for route in routes]).T)
    scatter += np.mean([np.einsum("idie->de", r.covariance) / len(r.covariance) for r in routes], 0)
    return np.linalg.eigh(scatter)[1][:, -MOST_AXES:]


def _row(
    route: Moments, joint: Array, level: Array, axes: Array, timed: bool, *shared: Array
) -> tuple:
    clock = route.clock if timed and route.clock and route.clock.mean[-1] > 0 else None
    times = np.interp(GRID, PLACES, clock.mean) if clock else _arc(route, axes)
    progress = np.interp(GRID, times / times[-1], GRID)
    blocks = _blend(np.einsum("iiab->iab", joint), np.diag(level), route.count)
    roots = _power(blocks + LEAST_SHARE * np.diag(level), 0.5).reshape(len(blocks), -1)
    pace, surge, doubt = _timing(clock, progress)
    return (
        clock is not None,
        route.count,
        1 - route.clock.count / route.count if route.clock else 0.0,
        times[-1],
        progress[:, None],
        on_grid(route.mean, progress) @ axes,
        on_grid(roots, progress),
        *shared,
        np.log1p(pace),
        np.sqrt(surge)[:, None],
        np.cumsum(surge)[:, None] * GRID[1] * 2 / SURGE_RATE,
        doubt[:, None],
    )


def _no_route(known: Timetable) -> tuple:
    """A route with one place, and an offset from it that drifts and is all but never forgotten."""
    duration, (slow, quick) = np.median(known.duration), (1e-6, 2.0)
    steps = np.diff(known.mean, axis=1) / GRID[1] * duration / known.duration[:, None, None]
    spreads = np.einsum("rgaa->rga", known.root.reshape(*known.mean.shape, -1))
    speeds = FREE_SPEED * np.sqrt((steps**2 + spreads[:, 1:] ** 2).mean(axis=(0, 1)))
    nothing = np.zeros((len(GRID), 1))
    return (
        known.timed.all(),
        0,
        0.0,
        duration,
        nothing,
        nothing + known.mean.mean(axis=(0, 1)),
        nothing + np.diag(speeds).ravel() / np.sqrt(slow * quick),
        known.noise[0],
        (slow, quick),
        0.0,
        nothing,
        nothing,
        nothing,
    )


def _blend(seen: Array, usual: Array | float, count: Array | int) -> Array:
    """The variance of a new track about the mean of `count` tracks, whose own is `seen`."""
    return ((count + 1) * seen + PRIOR_TRACKS * usual) / (count - 1 + PRIOR_TRACKS)


def _persistence(joints: Sequence[Array], levels: Array, counts: Array) -> Array:
    """The two rates whose variogram is nearest that of the routes' standardised offsets."""
    slices = len(joints[0])
    alike = np.zeros((slices, slices))
    for joint, level, count in zip(joints, levels, counts, strict=True):
        W = _power(np.einsum("iiab->iab", joint) + np.diag(level) / 10, -0.5)
        alike += (count - 1) * ((W[:, None] @ joint) * W).sum(axis=(2, 3))
    lags, variance = 2 ** np.arange(int(np.log2(slices))), np.diag(alike)
    seen = [np.mean(variance[k:] + variance[:-k] - 2 * np.diag(alike, k)) for k in lags.tolist()]
    h, others = lags / (slices - 1), (counts - 1).sum()
    own = np.maximum(seen, 0) / (2 * variance.mean() or 1)
    target = (others * own + PRIOR_TRACKS * _variogram(*USUAL_RATES, h)) / (others + PRIOR_TRACKS)
    pairs = RATES[np.transpose(np.triu_indices(len(RATES), 1))]
    misfit = np.log(_variogram(pairs[:, :1], pairs[:, 1:], h) / target) ** 2
    return pairs[misfit.sum(axis=1).argmin()]


def _variogram(slow: Array | float, quick: Array | float, h: Array) -> Array:
    """1 - the correlation of offsets `h` apart. Equal rates would give the Matern 3/2 kernel."""
    return 1 - (quick * np.exp(-slow * h) - slow * np.exp(-quick * h)) / (quick - slow)


def _timing(clock: Clock | None, progress: Array) -> tuple[float, Array, Array]:
    """The variance of the pace; and at each phase, that of the surge and of its sum to the end."""

    def variance(start: Array, end: Array) -> Array:
        """Of the time that a leg takes, as a share of the duration."""
        usual = USUAL_PACE**2 * (end - start) ** 2 * (1 + _lasting(end - start))
        if clock is None:
            return usual
        seen = clock.between(*np.interp([start, end], GRID, progress))[1] / clock.mean[-1] ** 2
        return _blend(seen, usual, clock.count)

    # The pace is what the two halves of a trip share, and the surge is what a short leg adds.
    first, second, whole = variance(np.array([0, 0.5, 0]), np.array([0.5, 1, 1]))
    pace = max(2 * (whole - first - second), whole / 10)
    start, end = np.maximum(GRID - 1 / SURGE_RATE, 0), np.minimum(GRID + 1 / SURGE_RATE, 1)
    legs, rest = variance(start, end) / (end - start) ** 2, variance(GRID, np.ones(len(GRID)))
    surge = np.maximum(legs - pace, legs / 10) / _lasting(end - start)
    return pace, surge, np.maximum(rest - pace * (1 - GRID) ** 2, rest / 10)


def _lasting(leg: Array) -> Array:
    """How much of a surge's variance is left in its average over a leg."""
    x = np.maximum(SURGE_RATE * leg, 1e-6)
    return 2 * (x + np.expm1(-x)) / x**2


def _arc(route: Moments, axes: Array) -> Array:
    """The distance along the mean, strictly rising."""
    steps = np.linalg.norm(np.diff(route.mean @ axes, axis=0), axis=1)
    return np.append(0, np.cumsum(steps + np.sqrt(variance_floor(route))))


def _power(covariance: Array, exponent: float) -> Array:
    """The symmetric one, which turns smoothly along a route."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.maximum(values, 1e-15 * values.max())[..., None, :] ** exponent @ vectors.mT
