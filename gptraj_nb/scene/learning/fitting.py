"""From groups of trips to routes that their odd and partial trips do not distort."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import reduce
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.learn import in_order
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.summarise import CURVES_AT_ONCE, summarise_groups
from gptraj_nb.progress import progress
from gptraj_nb.scene.learning import screening
from gptraj_nb.scene.learning.fragments import is_fragment, mere_stretches, teaches, with_fragments
from gptraj_nb.scene.scoring.calibration import FALSE_ALARM, held_out_scores, threshold
from gptraj_nb.scene.scoring.course import Scorer
from gptraj_nb.scene.scoring.judging import judge
from gptraj_nb.tracks.angles import Periods
from gptraj_nb.tracks.elastic import registered
from gptraj_nb.tracks.place import Placed, by_distance, place
from gptraj_nb.tracks.track import Track

# Time keeps the pace along a route, so distance must be tighter by more than chance.
CLEARLY_TIGHTER = 0.95
# The alignment is judged on this many routes.
BUSIEST = 50


class Route(NamedTuple):
    group: int
    trips: Array  # the numbers of the group's regular trips
    placed: Placed  # those trips
    smooth: Array  # their GP means at the slices
    moments: Moments


class Fitted(NamedTuple):
    routes: list[Route]
    align: str
    groups: Array  # for each trip; -1 if it is on no route
    fragments: int
    scores: Array  # of trips held out


def fit_routes(
    trips: Sequence[Track],
    groups: Array,
    align: str | None,
    periods: Periods,
    executor: Executor | None = None,
    discovered: bool = False,
    dissolve: bool = False,
) -> Fitted:
    """`groups` numbers each trip's group, or is -1. If they were `discovered`, a trip that is set
    aside may join any route. `dissolve` lets a group of mere fragments join a longer one."""
    members = {int(k): np.flatnonzero(groups == k) for k in np.unique(groups[groups >= 0])}
    align, placed = _aligned(place(trips), list(members.values()), align)
    regular = {k: rows[screening.regular(placed.take(rows))] for k, rows in members.items()}
    routes = _learned(placed, regular, align, executor)
    scorer = Scorer([route.moments for route in routes], align, periods)
    if dissolve and (mere := mere_stretches(scorer, [route.smooth for route in routes])).any():
        routes = list(compress(routes, ~mere))
        scorer = Scorer([route.moments for route in routes], align, periods)
    learned = Placed.together([route.placed for route in routes])
    scores = held_out_scores(scorer, learned, np.concatenate([route.smooth for route in routes]))

    numbers, final = np.array([route.group for route in routes]), np.full(len(trips), -1)
    for route in routes:
        final[route.trips] = route.group
    if not len(rest := np.flatnonzero((final < 0) & (discovered | (groups >= 0)))):
        return Fitted(routes, align, final, 0, scores)
    found = judge(scorer, placed.take(rest), None if discovered else groups[rest, None] == numbers)
    joins = found.anomaly <= threshold(scores, scorer, FALSE_ALARM)
    final[rest[joins]] = numbers[found.route[joins]]
    on_stretches, teachers = found.trips.within(*found.stretch.T), joins & teaches(found.stretch)
    for k in np.unique(found.route[teachers]):
        own = on_stretches.take(np.flatnonzero(teachers & (found.route == k)))
        routes[k] = routes[k]._replace(moments=with_fragments(routes[k].moments, own))
    return Fitted(routes, align, final, int(is_fragment(found.stretch[joins]).sum()), scores)


def _aligned(by_time: Placed, members: list[Array], align: str | None) -> tuple[str, Placed]:
    """The alignment given, or else the one with tighter routes; and the trips placed by it."""
    if align is None and by_time.points.shape[1] == 1:
        align = "time"  # By distance, all 1-D ramps are one line.
    if align in ("time", "elastic"):
        return align, by_time
    travelled = by_distance(by_time)
    if align is None:
        members = sorted(members, key=len)[-BUSIEST:]
        widths = np.array(
            [[screening.width(p.take(rows)) for p in (by_time, travelled)] for rows in members]
        )
        known = (widths > 0).all(axis=1)
        counts = np.array([len(rows) for rows in members])[known]
        if counts @ np.log(widths[known, 1] / widths[known, 0] / CLEARLY_TIGHTER) >= 0:
            return "time", by_time
    return "distance", travelled


def _learned(
    placed: Placed, members: dict[int, Array], align: str, executor: Executor | None
) -> list[Route]:
    groups = [placed.take(rows) for rows in members.values()]
    groups = [registered(group) for group in groups] if align == "elastic" else groups
    most = max(CURVES_AT_ONCE // placed.points.shape[1], 1)
    jobs = [np.array_split(np.arange(len(group)), -(-len(group) // most)) for group in groups]
    pieces = (group.take(rows) for group, job in zip(groups, jobs, strict=True) for rows in job)
    results = chain.from_iterable(in_order(summarise_groups, _lots(pieces, most), executor))
    routes = []
    with progress("Learning routes", sum(map(len, groups))) as advance:
        for (k, rows), group, job in zip(members.items(), groups, jobs, strict=True):
            moments, smooth = zip(*islice(results, len(job)), strict=True)
            routes.append(
                Route(k, rows, group, np.concatenate(smooth), reduce(Moments.merge, moments))
            )
            advance(len(rows))
    return routes


def _lots(pieces: Iterable[Placed], most: int) -> Iterator[list[Placed]]:
    """The pieces in order, as many at a time as hold `most` trips."""
    lot: list[Placed] = []
    for piece in pieces:
        if lot and sum(map(len, lot)) + len(piece) > most:
            yield lot
            lot = []
        lot.append(piece)
    yield lot
