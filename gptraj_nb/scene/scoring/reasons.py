"""Why a trip is odd, and where."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from gptraj_nb.arrays import Array
from gptraj_nb.model.slices import GRID
from gptraj_nb.scene.scoring.course import Scorer, power_mean
from gptraj_nb.scene.scoring.judging import Verdicts, judge
from gptraj_nb.tracks.place import Placed, by_distance

# A standstill is looked for in each of these parts of a trip's length.
PARTS = np.linspace(0, 1, 17)
# Run backwards, a trip must fit this many times better, or a detour could pass for the other lane.
CLEARLY = 2.5


class Evidence(NamedTuple):
    """What the reasons rest on, for some trips. None of it depends on the threshold."""

    trips: Array  # their numbers
    route: Array
    course: Array  # its score where it was placed
    timing: Array  # its score against the clock; positive if slow
    aside: Array  # its score with each fix at the nearest place on the route instead
    along: Array  # the least of that at its ends and for half its fixes
    reversed: Array  # its score when run backwards
    reversed_route: Array
    halted: Array  # whether one standstill makes up most of its delay
    rows: Array  # (T, 3): its fix that is furthest off, most off the clock, and at the standstill

    def explain(self, limit: float) -> tuple[Array, Array, Array]:
        """For each trip, if flagged at `limit`: its route or -1, the fix that shows it, and why."""
        on_path = np.minimum(self.course, self.aside) <= limit
        # Aligned by time, a delay also puts a trip out of place; half the limit then suffices.
        timed = on_path & (np.abs(self.timing) > limit / 2)
        rules = {
            "wrong way": self.reversed <= np.minimum(limit, self.course / CLEARLY),
            "stopped": timed & self.halted,
            "too slow": timed & (self.timing > 0),
            "too fast": timed,
            "off course": on_path | (self.along <= limit),
        }
        reasons = np.select(list(rules.values()), list(rules), "no route")
        shown = np.select(
            [reasons == "stopped", np.isin(reasons, ["too slow", "too fast"])], [2, 1]
        )
        route = np.where(reasons == "wrong way", self.reversed_route, self.route)
        return (
            np.where(reasons == "no route", -1, route),
            self.rows[np.arange(len(shown)), shown],
            reasons,
        )


def evidence(scorer: Scorer, found: Verdicts, chosen: Array) -> Evidence:
    """For the trips with these numbers. Rows count from each trip's first."""
    trips, route = found.trips.take(chosen), found.route[chosen]
    aside = np.sqrt(_nearest_squares(scorer, route[trips.owners], trips.points))
    ranked = aside[np.lexsort((aside, trips.owners))]
    at_ends = np.maximum(aside[trips.starts], aside[trips.ends])
    backwards = judge(scorer, _reversed(trips))
    halt, standstill = _longest_standstill(trips)
    delay, where = found.timing.delay[chosen], found.timing.where[chosen]
    worst = trips.argmax(found.course.distance[found.trips.rows(chosen)])
    return Evidence(
        chosen,
        route,
        found.course.score[chosen],
        found.timing.score[chosen],
        power_mean(trips, aside),
        np.fmin(at_ends, ranked[trips.starts + (trips.sizes - 1) // 2]),
        backwards.course.score,
        backwards.route,
        (delay > 0) & (standstill > delay / 2),
        np.column_stack([worst, trips.argmax(-np.abs(trips.u - where[trips.owners])), halt]),
    )


def _nearest_squares(scorer: Scorer, route: Array, points: Array) -> Array:
    u = np.zeros(len(points))
    for k in np.unique(route):
        mean, scale = scorer.corridors.mean[k], scorer.corridors.sd[k].mean(axis=0)
        rows = (route == k) & ~np.isnan(points).any(axis=1)
        u[rows] = GRID[KDTree(mean / scale).query(points[rows] / scale)[1]]
    return np.where(np.isnan(points).any(axis=1), np.nan, scorer.squares(route, u, points))


def _reversed(trips: Placed) -> Placed:
    rows = (trips.starts + trips.ends)[trips.owners] - np.arange(len(trips.u))
    return replace(trips, u=1 - trips.u[rows], points=trips.points[rows], t=trips.t * np.nan)


def _longest_standstill(trips: Placed) -> tuple[Array, Array]:
    """Its row, and how much longer the slowest two parts of the trip took than usual ones."""
    travelled, t = by_distance(trips), np.nan_to_num(trips.t)
    elapsed = travelled.at(PARTS, t[:, None])[:, :, 0]
    elapsed[:, 0] = 0
    spent = elapsed[:, 2:] - elapsed[:, :-2]
    slowest = spent.argmax(axis=1)
    middle = elapsed[np.arange(len(trips)), slowest] + spent.max(axis=1) / 2
    row = trips.argmax(-np.abs(t - middle[trips.owners]))
    return row, spent.max(axis=1) - np.median(spent, axis=1)
