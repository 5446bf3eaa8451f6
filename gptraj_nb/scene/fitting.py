"""From groups of trips to routes that their odd and partial trips do not distort."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import reduce
from itertools import islice
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.learn import in_order
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.summarise import summarise_placed
from gptraj_nb.progress import progress
from gptraj_nb.scene import calibration, screening
from gptraj_nb.scene.fragments import is_fragment, mere_stretches, with_fragments
from gptraj_nb.scene.judging import judge
from gptraj_nb.scene.scoring import Scorer
from gptraj_nb.scene.timing import timing
from gptraj_nb.tracks.place import Placed, place
from gptraj_nb.tracks.track import Track

# A trip that was set aside joins a route if it would not be flagged at this rate.
FALSE_ALARM = 0.01
# Time keeps the pace along a route, so distance must be tighter by more than chance.
CLEARLY_TIGHTER = 0.95
CURVES_AT_ONCE = 1_000


class Fitted(NamedTuple):
    routes: dict[int, Moments]  # by group
    align: str
    groups: Array  # for each trip; -1 if it is on no route
    fragments: int
    scores: Array  # of trips held out


class Route(NamedTuple):
    """A group's regular trips by number, their moments, and their GP means at the slices."""

    trips: Array
    moments: Moments
    smooth: Array


def fit_routes(
    trips: Sequence[Track],
    groups: Array,
    align: str | None,
    discovered: bool,
    fluid: bool,
    executor: Executor | None,
) -> Fitted:
    """`groups` numbers each trip's group, or is -1. If `discovered`, a trip that is odd in its
    group may join another; if `fluid`, a group of mere fragments may dissolve."""
    members = {int(k): np.flatnonzero(groups == k) for k in np.unique(groups[groups >= 0])}
    align, placed = _aligned(trips, list(members.values()), align)
    regular = [rows[screening.regular(placed.take(rows))] for rows in members.values()]
    routes = dict(zip(members, _learned(placed, regular, executor), strict=True))
    scorer, scores, limit = _calibrated(placed, list(routes.values()))
    if fluid and (mere := mere_stretches(scorer, limit)).any():
        routes = {
            k: route for (k, route), gone in zip(routes.items(), mere, strict=True) if not gone
        }
        scorer, scores, limit = _calibrated(placed, list(routes.values()))

    numbers, final = np.array(list(routes)), np.full(len(trips), -1)
    for k, route in routes.items():
        final[route.trips] = k
    moments, fragments = {k: route.moments for k, route in routes.items()}, 0
    if len(rest := np.flatnonzero((final < 0) & (discovered | (groups >= 0)))):
        found = judge(
            scorer, placed.take(rest), None if discovered else groups[rest, None] == numbers
        )
        joins = found.anomaly <= limit
        final[rest[joins]] = numbers[found.route[joins]]
        fragments = int((joins & is_fragment(found.stretch)).sum())
        on_stretches = found.trips.within(*found.stretch.T)
        for k in np.unique(final[rest[joins]]).tolist():
            moments[k] = with_fragments(
                moments[k], on_stretches.take(np.flatnonzero(final[rest] == k))
            )
    return Fitted(moments, align, final, fragments, scores)


def _aligned(trips: Sequence[Track], members: list[Array], align: str | None) -> tuple[str, Placed]:
    """The alignment given, or else the one with tighter routes; and the trips placed by it."""
    if align is not None or trips[0].dimensions == 1:  # By distance, all 1-D ramps are one line.
        return align or "time", place(trips, align or "time")
    by_time, by_distance = place(trips, "time"), place(trips, "distance")
    widths = np.array(
        [
            [screening.width(placed.take(rows)) for rows in members]
            for placed in (by_time, by_distance)
        ]
    )
    known = (widths > 0).all(axis=0)
    counts = np.array([len(rows) for rows in members])[known]
    gain = counts @ np.log(widths[1, known] / widths[0, known])
    return (
        ("distance", by_distance)
        if gain < counts.sum() * np.log(CLEARLY_TIGHTER)
        else ("time", by_time)
    )


def _learned(placed: Placed, members: list[Array], executor: Executor | None) -> list[Route]:
    most = max(CURVES_AT_ONCE // placed.points.shape[1], 1)
    jobs = [np.array_split(rows, -(-len(rows) // most)) for rows in members]
    results = in_order(
        summarise_placed, (placed.take(rows) for job in jobs for rows in job), executor
    )
    routes = []
    with progress("Learning routes", sum(map(len, members))) as advance:
        for rows, job in zip(members, jobs, strict=True):
            moments, smooth = zip(*islice(results, len(job)), strict=True)
            routes.append(Route(rows, reduce(Moments.merge, moments), np.concatenate(smooth)))
            advance(len(rows))
    return routes


def _calibrated(placed: Placed, routes: list[Route]) -> tuple[Scorer, Array, float]:
    """The routes' scorer, the scores of their own trips when held out, and the threshold."""
    scorer = Scorer([route.moments for route in routes])
    on = np.repeat(np.arange(len(routes)), scorer.counts)
    scores = np.empty(0)
    if len(rows := np.flatnonzero(scorer.counts[on] >= calibration.FEWEST_TRACKS)):
        rows = rows[:: len(rows) // calibration.MOST_SCORES + 1]
        trips = placed.take(np.concatenate([route.trips for route in routes])[rows])
        smooth = np.concatenate([route.smooth for route in routes])[rows]
        whole, clocks = (
            np.tile([0.0, 1.0], (len(rows), 1)),
            [route.moments.clock for route in routes],
        )
        late = timing(clocks, trips, on[rows], whole, np.zeros(len(rows)), learned=True).score
        scores = np.maximum(scorer.held_out(trips, on[rows], smooth).score, np.abs(late))
    scores = calibration.kept(scores)
    return scorer, scores, calibration.threshold(scores, scorer, FALSE_ALARM)
