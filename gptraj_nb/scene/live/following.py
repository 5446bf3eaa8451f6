"""Following objects fix by fix: the one filter under `forecast` and the monitor.

Each object has a few weighted guesses at its route, and one guess that it is on none. All objects'
guesses lie in one array, in any order. docs/live.md has the method.
"""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene.live import kalman
from gptraj_nb.scene.live.entries import PHASES, Entries
from gptraj_nb.scene.live.kalman import PHASE
from gptraj_nb.scene.live.timetable import Timetable, principal_axes
from gptraj_nb.tracks.track import Track

# Beforehand: that a whole trip is first seen at its start, that a trip is on no route, and that a
# fix is wild.
AT_START, NO_ROUTE, WILD = 0.9, 0.1, 1e-5
# A guess at a trip already under way begins this vague about its phase, and so stands for this
# share of the route.
VAGUE = 0.2
STRETCH = VAGUE * np.sqrt(2 * np.pi)
# An object has about this many guesses at most, and drops one that trails by this log ratio.
MOST_GUESSES, NEGLIGIBLE = 40, 14.0
# The model is rough, and neighbouring fixes expose the same errors in it. So a whole trip counts
# as at most this many fixes, and their evidence fades at this rate for each trip's duration.
LOOKS, FADING = 8, 2.0
# A trip is judged on the routes whose claim trails the best by less than this log ratio. One look
# costs a claim little, or a detour would be excused by any broad route that it crosses.
RIVAL, COSTLIEST_LOOK = 5.0, 2.0
# A track that is given whole is read at this many fixes, since closer ones repeat one another.
MOST_FIXES = 24


class Follower:
    """The filter for some routes. If not `timed`, it goes by distance and ignores their clocks."""

    def __init__(self, routes: Sequence[Moments], usual: Array, timed: bool) -> None:
        self.free = len(routes)  # The number of the route that is none.
        self.axes = principal_axes(routes)
        self.table = Timetable.of(routes, usual, self.axes, timed)
        self.entries = Entries(self.table)
        self.centre = np.mean([route.mean.mean(axis=0) for route in routes], axis=0)
        traffic = self.table.tracks[:-1] / self.table.tracks.sum()
        self.priors = np.log(np.append((1 - NO_ROUTE) * traffic, NO_ROUTE))

    def projected(self, points: Array) -> Array:
        """Points (n, D) on the filter's axes, as the other methods take them."""
        if self.axes.shape[0] == self.axes.shape[1]:
            return points
        return np.where(np.isnan(points), self.centre, points) @ self.axes

    def begin(self, owner: Array, points: Array, only: int | None = None) -> Array:
        """The guesses of objects that are first seen at `points`, on any route or `only` one."""
        at_start = AT_START * (1 - self.table.partial)
        rows, route, entry = self._entered(points, at_start[:-1, None], only)
        phase, sd = np.append(0, PHASES)[entry], np.where(entry, VAGUE, PHASES[1] / 3)
        guesses = kalman.guessed(self.table, owner[rows], route, phase, sd)
        guesses["state"], guesses["covariance"], fit = kalman.correct(
            self.table, guesses, points[rows]
        )
        fit += np.log(np.where(entry, (1 - at_start[route]) * STRETCH, at_start[route]))
        guesses["entry"], guesses["prior"] = guesses["state"][:, PHASE], self.priors[route]
        free, anywhere = route == self.free, self.entries.anywhere(points)[rows]
        guesses["weight"] = guesses["prior"] + np.where(free, anywhere, fit)
        guesses["claim"] = np.where(free, -np.inf, guesses["weight"])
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

        # A guess coasts past a fix that is far likelier to be wild, but not past two in a row.
        free = route == self.free
        wild = np.bincount(owner[free], fit[free])[owner] + np.log(WILD)
        sound = (fit > wild) | before["coasting"]
        guesses["state"][sound], guesses["covariance"][sound] = state[sound], covariance[sound]
        guesses[~sound & ~timed] = before[~sound & ~timed]
        guesses["coasting"] = fit <= wild

        taken, start = span / table.duration[route], before["state"][:, PHASE]
        covered = guesses["state"][:, PHASE] - start
        surges = on_grid(table.surge, start + np.outer([0.1, 0.5, 0.9], covered), route)[..., 0]
        steadiness = 1 / ((surges**2).mean(axis=0) + free)
        guesses["taken"] += steadiness * taken
        guesses["covered"] += steadiness * covered
        self._weigh(guesses, fixes, np.logaddexp(fit, wild), taken, covered > 0)
        return self._rejoined(self.pruned(guesses), points)

    def run(self, tracks: Sequence[Track], only: int | None = None) -> Array:
        """The guesses after every fix of the tracks. Their owners number the fixes end to end."""
        t, sizes = np.concatenate([track.t for track in tracks]), np.array(list(map(len, tracks)))
        points = self.projected(np.concatenate([track.points for track in tracks]))
        starts, last = sizes.cumsum() - sizes, np.repeat(sizes.cumsum() - 1, sizes)
        history, elapsed = [self.begin(starts, points[starts], only)], np.diff(t, prepend=t[0])
        for _ in range(sizes.max() - 1):
            going = history[-1][history[-1]["owner"] < last[history[-1]["owner"]]]
            going["owner"] += 1
            history.append(self.step(going, elapsed, points))
        return np.concatenate(history)

    def pruned(self, guesses: Array) -> Array:
        """With weights that sum to 1, and without the hopeless. The best route always stays."""
        owner, weight, free = guesses["owner"], guesses["weight"], guesses["route"] == self.free
        least = greatest(owner, np.where(free, -np.inf, weight))[owner] - NEGLIGIBLE
        weight[free] = np.maximum(weight, least)[free]
        keep = (weight >= least) | claimants(guesses)
        weight[:] = normalised(owner, weight)
        return guesses[keep]

    def _entered(
        self, points: Array, at_start: Array, only: int | None
    ) -> tuple[Array, Array, Array]:
        """The likeliest ways to be at the points: for each its row, its route, and 0 for the start
        or else 1 + its number in PHASES. Every row is also on no route."""
        # Under way, a trip is wherever its route passes nearest, which a loop does twice.
        fits = self.entries.fit(points)[1] + self.priors[:-1, None]
        if only is not None:
            fits[:, np.arange(self.free) != only] = -np.inf
        bounded = np.pad(fits, [(0, 0), (0, 0), (1, 1)], constant_values=-np.inf)
        nearest = (fits > bounded[..., :-2]) & (fits >= bounded[..., 2:])
        passing = np.where(nearest, fits + np.log((1 - at_start) * VAGUE), -np.inf)
        scores = np.dstack([fits[..., :1] + np.log(at_start), passing]).reshape(len(points), -1)
        most = min(MOST_GUESSES, scores.shape[1])
        least = np.maximum(np.partition(scores, -most)[:, -most], scores.max(axis=1) - NEGLIGIBLE)
        chosen = np.column_stack([scores >= least[:, None], np.ones(len(points), dtype=bool)])
        rows, cells = np.nonzero(chosen)
        return rows, *np.divmod(cells, len(PHASES) + 1)

    def _weigh(self, guesses: Array, fixes: Array, fit: Array, taken: Array, onward: Array) -> None:
        """Add the evidence of a fix, whose log likelihood given the earlier ones is `fit`.

        The old evidence fades into what this fix alone says, or a lane would be forgotten too.
        """
        owner, route = guesses["owner"], guesses["route"]
        share = np.bincount(owner, np.exp(guesses["weight"]) * taken)[owner]
        kept, worth = np.exp(-FADING * share), np.minimum(LOOKS * share, 1)
        anywhere = self.entries.anywhere(fixes)
        alone = kalman.marginal(self.table, guesses, fixes, VAGUE) + np.log(STRETCH)
        afresh = np.where(
            route == self.free, anywhere, np.logaddexp(alone, anywhere + np.log(WILD))
        )
        guesses["weight"] *= kept
        guesses["weight"] += (1 - kept) * (guesses["prior"] + afresh) + worth * fit
        behind = np.where(onward, greatest(owner, afresh)[owner] - afresh, np.inf)
        guesses["claim"] -= worth * np.minimum(behind, COSTLIEST_LOOK)

    def _rejoined(self, guesses: Array, points: Array) -> Array:
        """With new guesses for the objects that have left all their routes."""
        free = guesses["route"] == self.free
        lost = guesses["owner"][free & (guesses["weight"] > np.log(1 - NO_ROUTE))]
        if not len(lost):
            return guesses
        new = self.begin(lost, points[lost])
        new["weight"] += np.log(NO_ROUTE)
        new["claim"] = -np.inf
        guesses = np.concatenate([guesses, new[new["route"] != self.free]])
        # The best few of each, or one that stays lost would gather guesses without end.
        guesses = guesses[np.lexsort((-guesses["weight"], guesses["owner"]))]
        owner = guesses["owner"]
        rank = np.arange(len(owner)) - np.searchsorted(owner, owner)
        needed = claimants(guesses) | (guesses["route"] == self.free)
        return self.pruned(guesses[(rank < MOST_GUESSES) | needed])


def thinned(track: Track) -> Track:
    """At most MOST_FIXES of a track's fixes, with its first and last and none that is empty."""
    seen = np.flatnonzero(~np.isnan(track.points).all(axis=1))
    return track.part(
        seen[np.unique(np.linspace(0, len(seen) - 1, MOST_FIXES).round().astype(int))]
    )


def claimants(guesses: Array) -> Array:
    """Whether each guess is among those that best explain its owner's whole path."""
    owner, claim = guesses["owner"], guesses["claim"]
    return claim > greatest(owner, claim)[owner] - RIVAL


def normalised(owner: Array, weights: Array) -> Array:
    """Log probabilities that sum to 1 for each owner."""
    weights = weights - greatest(owner, weights)[owner]
    return weights - np.log(np.bincount(owner, np.exp(weights))[owner])


def greatest(owner: Array, values: Array) -> Array:
    """The largest of each owner's values."""
    result = np.full(owner.max() + 1, -np.inf)
    np.maximum.at(result, owner, values)
    return result
