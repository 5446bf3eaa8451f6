"""Following objects fix by fix: the one filter under `forecast` and the monitor.

Each object has a few weighted guesses at its route, and one guess that it is on none. A guess's
`owner` numbers its object, and its `weight` is a log probability. docs/live.md has the method.
"""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene import kalman
from gptraj_nb.scene.entries import PHASES, Entries
from gptraj_nb.scene.kalman import PHASE
from gptraj_nb.scene.timetable import Timetable, principal_axes

# Beforehand: that a trip is first seen at its route's start, that it is on no route, and that a
# fix is wild, and so says nothing about the route.
AT_START, NO_ROUTE, WILD = 0.9, 0.05, 1e-5
# A guess at a trip already under way begins this vague about its phase.
VAGUE = 0.2
# An object begins with at most this many guesses, and drops one that trails by this log ratio.
MOST_GUESSES, NEGLIGIBLE = 40, 14.0
# The model is rough, and neighbouring fixes expose the same errors in it. So a whole trip counts
# as at most this many fixes, and their evidence fades at this rate for each trip's duration.
LOOKS, FADING = 8, 2.0
MARG, TEMPER = 1, 1


class Follower:
    """The filter for some routes. If not `timed`, it goes by distance and ignores their clocks."""

    def __init__(self, routes: Sequence[Moments], usual: Array, timed: bool) -> None:
        self.free = len(routes)  # The number of the route that is none.
        self.axes = principal_axes(routes)
        self.table = Timetable.of(routes, usual, self.axes, timed)
        self.entries = Entries(self.table)
        self.centre = np.mean([route.mean.mean(axis=0) for route in routes], axis=0)
        counts = self.table.count[:-1]
        self.priors = np.log(np.append((1 - NO_ROUTE) * counts / counts.sum(), NO_ROUTE))

    def projected(self, points: Array) -> Array:
        """Points (n, D) on the filter's axes, as the other methods take them."""
        if self.axes.shape[0] == self.axes.shape[1]:
            return points
        return np.where(np.isnan(points), self.centre, points) @ self.axes

    def begin(self, owner: Array, points: Array) -> Array:
        """The guesses of objects that are first seen at `points`."""
        # A route is entered at its start, or wherever it passes nearest: a loop does so twice.
        fits = self.entries.fit(points)[1] + self.priors[:-1, None]
        bounded = np.pad(fits, [(0, 0), (0, 0), (1, 1)], constant_values=-np.inf)
        nearest = (fits > bounded[..., :-2]) & (fits >= bounded[..., 2:])
        passing = np.where(nearest, fits + np.log((1 - AT_START) * VAGUE), -np.inf)
        scores = np.dstack([fits[..., :1] + np.log(AT_START), passing]).reshape(len(points), -1)
        most = min(MOST_GUESSES, scores.shape[1])
        least = np.partition(scores, -most, axis=1)[:, -most]
        least = np.maximum(least, scores.max(axis=1) - NEGLIGIBLE)
        rows, cells = np.nonzero(scores >= least[:, None])
        route, entry = np.divmod(cells, len(PHASES) + 1)

        everyone = np.arange(len(points))
        rows, route = np.append(rows, everyone), np.append(route, 0 * everyone + self.free)
        entry = np.append(entry, 0 * everyone)
        phase, sd = np.append(0, PHASES)[entry], np.where(entry, VAGUE, PHASES[1] / 3)
        guesses = kalman.guessed(self.table, owner[rows], route, phase, sd)
        *updated, fit = kalman.correct(self.table, guesses, points[rows])
        guesses["state"], guesses["covariance"] = updated
        guesses["entry"] = guesses["state"][:, PHASE]
        fit += np.log(np.where(entry, (1 - AT_START) * VAGUE * np.sqrt(2 * np.pi), AT_START))
        fit[-len(points) :] = self.entries.anywhere(points)
        guesses["weight"] = self.priors[route] + fit
        return self.pruned(guesses)

    def step(self, before: Array, elapsed: Array, points: Array) -> Array:
        """The guesses after one more fix of each owner, by which the arguments are indexed."""
        table, owner, route, guesses = self.table, before["owner"], before["route"], before.copy()
        fixes, span, timed = points[owner], elapsed[owner], table.timed[route]
        if not timed.all():
            moved = np.nan_to_num(fixes - kalman.position(table, route, before["state"]))
            span = np.where(timed, span, np.linalg.norm(moved, axis=1))
        kalman.predict(table, guesses, span)
        state, covariance, fit = kalman.correct(table, guesses, fixes)
        free = route == self.free
        wild = np.bincount(owner[free], fit[free])[owner] + np.log(WILD)
        sound = fit > wild
        guesses["state"][sound], guesses["covariance"][sound] = state[sound], covariance[sound]
        guesses[~sound & ~timed] = before[~sound & ~timed]

        share = np.bincount(owner, np.exp(before["weight"]) * span / table.duration[route])[owner]
        kept = np.exp(-FADING * share)
        guesses["weight"] = kept * before["weight"] + MARG * (1 - kept) * self._afresh(
            guesses, fixes
        )
        guesses["weight"] += TEMPER * np.minimum(LOOKS * share, 1) * np.logaddexp(fit, wild)
        return self._rejoined(self.pruned(guesses), points)

    def pruned(self, guesses: Array) -> Array:
        """With weights that sum to 1, and without the hopeless. The best route always stays."""
        owner, weight, free = guesses["owner"], guesses["weight"], guesses["route"] == self.free
        least = greatest(owner, np.where(free, -np.inf, weight))[owner] - NEGLIGIBLE
        weight[free] = np.maximum(weight, least)[free]
        keep = weight >= least
        weight -= greatest(owner, weight)[owner]
        weight -= np.log(np.bincount(owner, np.exp(weight))[owner])
        return guesses[keep]

    def _afresh(self, guesses: Array, points: Array) -> Array:
        """The weights that the latest fix alone would give, which is what older ones fade to."""
        route, phase = guesses["route"], guesses["state"][:, PHASE]
        seen, miss = ~np.isnan(points), points - on_grid(self.table.mean, phase, route)
        covariance = self.table.covariance(route, phase, VAGUE)
        if not seen.all():
            miss[~seen] = 0
            covariance = np.where(
                seen[:, None] & seen[..., None], covariance, np.eye(seen.shape[1])
            )
        square = (miss * np.linalg.solve(covariance, miss[..., None])[..., 0]).sum(axis=1)
        fit = kalman.student(square, seen.sum(axis=1)) - np.linalg.slogdet(covariance)[1] / 2
        anywhere = self.entries.anywhere(points)
        fit = np.logaddexp(fit + np.log(VAGUE * np.sqrt(2 * np.pi)), anywhere + np.log(WILD))
        return self.priors[route] + np.where(route == self.free, anywhere, fit)

    def _rejoined(self, guesses: Array, points: Array) -> Array:
        """With new guesses for the objects that have left all their routes."""
        free = guesses["route"] == self.free
        lost = guesses["owner"][free & (guesses["weight"] > np.log(AT_START))]
        if not len(lost):
            return guesses
        new = self.begin(lost, points[lost])
        new["weight"] += np.log(1 - AT_START)
        guesses = np.concatenate([guesses, new[new["route"] != self.free]])
        # The best few of each, or one that stays lost would gather guesses without end.
        order = np.lexsort((-guesses["weight"], guesses["owner"]))
        owner = guesses["owner"][order]
        rank = np.arange(len(order)) - np.searchsorted(owner, owner)
        return self.pruned(guesses[order[(rank < MOST_GUESSES) | ~np.isin(owner, lost)]])


def greatest(owner: Array, values: Array) -> Array:
    """The largest of each owner's values."""
    result = np.full(owner.max() + 1, -np.inf)
    np.maximum.at(result, owner, values)
    return result
