"""Which route each trip is on, which stretch of it, and how odd the trip is there."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gptraj_nb.arrays import Array
from gptraj_nb.model.matching import FRAGMENTS, MIXES, PROBES
from gptraj_nb.model.placing import warped_to
from gptraj_nb.scene.scoring.course import Course, Scorer
from gptraj_nb.scene.scoring.timing import Timing, timing
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.place import Placed

# Added to each point's variance when routes compete, as a share of the scene's typical variance.
# Without it a route trusts the directions that its tracks happen not to have tried.
PADDING = 0.25
# A trip within this many standard deviations of a whole route is not tried as a fragment.
ORDINARY = 2.0
# Of a fragment's nearest routes, this many are searched.
SHORTLIST = 8
# Beforehand, the odds of a stretch grow as this power of its length.
LONGER_IS_LIKELIER = 4
# In an elastic scene, a trip is warped onto this many routes.
WARPED_ONTO = 3
TRACKS_AT_ONCE = 256


class Verdicts(NamedTuple):
    """For each of some trips, its likeliest route and how it fits there."""

    trips: Placed  # with their own progress
    probabilities: Array  # (T, routes)
    route: Array  # (T,)
    stretch: Array  # (T, 2): from 0 to 1 for a whole trip
    doubt: Array  # (T,): the variance of the stretch's length
    course: Course
    timing: Timing

    @property
    def anomaly(self) -> Array:
        return np.maximum(self.course.score, np.abs(self.timing.score))

    @property
    def progress(self) -> Array:
        """Each fix's place on its route."""
        return self.trips.within(*self.stretch.T).u

    def mixed(self, other: "Verdicts", order: Array) -> "Verdicts":
        """The verdicts with these numbers, among these followed by `other`."""
        trips = Placed.together([self.trips, other.trips])

        def pick(mine: Array, others: Array, rows: Array = order) -> Array:
            return np.concatenate([mine, others])[rows]

        distance = pick(self.course.distance, other.course.distance, trips.rows(order))
        return Verdicts(
            trips.take(order),
            pick(self.probabilities, other.probabilities),
            pick(self.route, other.route),
            pick(self.stretch, other.stretch),
            pick(self.doubt, other.doubt),
            Course(pick(self.course.score, other.course.score), distance),
            Timing(*map(pick, self.timing, other.timing)),
        )


@one_blas_thread()
def judge(scorer: Scorer, trips: Placed, allowed: Array | None = None) -> Verdicts:
    """Place trips, whole or not, and score them. `allowed` (T, routes) limits their routes.

    For an elastic scene, `trips` come placed by time.
    """
    allowed = np.broadcast_to(True if allowed is None else allowed, (len(trips), len(scorer.paths)))
    priors = np.where(allowed, np.log(scorer.counts), -np.inf)
    whole, seen = _as_whole(scorer, trips, priors)
    course = scorer.course(seen, whole.argmax(axis=1))

    doubtful = np.flatnonzero((course.score > ORDINARY) | (trips.extents == 0))
    trips = replace(seen, u=trips.u)
    owner, route, ends, doubts, evidence = _as_fragments(scorer, trips, doubtful, allowed)
    parts = np.full(whole.shape, -np.inf)
    parts[owner, route] = evidence + priors[owner, route]
    probabilities = softmax(np.logaddexp(whole, parts), axis=1)
    best = probabilities.argmax(axis=1)

    stretch, doubt = np.tile([0.0, 1.0], (len(trips), 1)), np.zeros(len(trips))
    chosen = (route == best[owner]) & (parts > whole)[owner, route]
    stretch[owner[chosen]], doubt[owner[chosen]] = ends[chosen], doubts[chosen] @ [-1, 1] @ [-1, 1]
    trips = replace(trips, u=np.where(doubt[trips.owners] > 0, trips.u, seen.u))
    for rows, score in (
        (doubt[doubtful] > 0, scorer.fragment_course),
        (doubt[doubtful] == 0, scorer.course),
    ):
        if len(rows := doubtful[rows]):
            again = score(trips.take(rows).within(*stretch[rows].T), best[rows])
            course.score[rows], course.distance[trips.rows(rows)] = again
    late = timing(scorer.routes, trips, best, stretch, doubt)
    return Verdicts(trips, probabilities, best, stretch, doubt, course, late)


def _as_whole(scorer: Scorer, trips: Placed, priors: Array) -> tuple[Array, Placed]:
    """The log odds (T, routes) as whole trips, and each trip as its likeliest route sees it."""
    odds, probes = priors.copy(), trips.at(PROBES)
    for route in np.flatnonzero(np.isfinite(priors).any(axis=0)).tolist():
        odds[:, route] += _fit(scorer, route, PROBES, probes + scorer.turns(route, probes)[:, None])
    turns = scorer.turns(odds.argmax(axis=1), probes)
    trips = replace(trips, points=trips.points + turns[trips.owners])
    return _warped(scorer, trips, odds, priors) if scorer.align == "elastic" else (odds, trips)


def _warped(scorer: Scorer, trips: Placed, by_time: Array, priors: Array) -> tuple[Array, Placed]:
    """The same after warping, which is slow, onto the few routes that lead without it."""
    leading = (-by_time).argsort(axis=1).argsort(axis=1) < WARPED_ONTO
    odds, u = np.full(priors.shape, -np.inf), trips.u.copy()
    for route in np.flatnonzero(leading.any(axis=0)).tolist():
        rows = np.flatnonzero(leading[:, route])
        seen = warped_to(scorer.routes[route], trips.take(rows))
        odds[rows, route] = priors[rows, route] + _fit(scorer, route, PROBES, seen.at(PROBES))
        leads = (odds[rows].argmax(axis=1) == route)[seen.owners]
        u[trips.rows(rows)[leads]] = seen.u[leads]
    return odds, replace(trips, u=u)


def _as_fragments(
    scorer: Scorer, trips: Placed, tracks: Array, allowed: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """For pairs of a track and a route near it: both, the stretch, its covariance, the evidence."""
    probes = trips.at(PROBES)
    found = [(np.empty(0, int), np.empty(0, int), np.empty((0, 2)), np.empty((0, 2, 2)))]
    for start in range(0, len(tracks), TRACKS_AT_ONCE):
        some = tracks[start : start + TRACKS_AT_ONCE]
        near = scorer.corridors.nearest(probes[some])
        open_to = np.take_along_axis(allowed[some], near, axis=1)
        rows, ranks = np.nonzero(open_to & (open_to.cumsum(axis=1) <= SHORTLIST))
        owner, route = some[rows], near[rows, ranks]
        found.append((owner, route, *scorer.corridors.stretches(route, probes[owner])))
    owner, route, ends, doubts = map(np.concatenate, zip(*found, strict=True))
    # The likelihood at the best stretch, times the prior's mass about it (Laplace's method).
    length, power = np.diff(ends)[:, 0] + PROBES[1] / 8, LONGER_IS_LIKELIER
    density = FRAGMENTS * (power + 1) * (power + 2) * length**power
    evidence = np.log(density * 2 * np.pi * np.sqrt(np.linalg.det(doubts)))
    for k in np.unique(route):
        pairs = route == k
        evidence[pairs] += _fit(scorer, k, ends[pairs] @ MIXES.T, probes[owner[pairs]])
    return owner, route, ends, doubts, evidence


def _fit(scorer: Scorer, route: int, u: Array, probes: Array) -> Array:
    paths = scorer.paths[route]
    return paths.log_likelihoods(u, probes, paths.scatter(u) + PADDING * scorer.priors[route])
