"""How odd a trip is so far: the scores of `assess`, kept up fix by fix in constant space."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.clock import PLACES
from gptraj_nb.model.matching import Corridors
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene.learning.fragments import SLACK
from gptraj_nb.scene.live.following import Follower, claimants
from gptraj_nb.scene.live.kalman import PHASE
from gptraj_nb.scene.live.outlook import UNLIKELY, Outlook
from gptraj_nb.scene.live.rehearsal import ARRIVAL_LEVEL
from gptraj_nb.scene.live.timetable import SURGE_RATE, Timetable
from gptraj_nb.scene.scoring.course import Scorer
from gptraj_nb.scene.scoring.timing import WORST_OF_SEVEN

# A standstill is measured against this share of a trip, the shortest leg that `assess` times.
LEG = 0.25
# Past this phase a trip is arriving.
ARRIVING = 0.9


class Reading(NamedTuple):
    """What the filter makes of one object's latest fix. Scores are in standard deviations."""

    route: int  # the likeliest, or the follower's number for none
    probability: float
    progress: float
    early: float  # these three are times still to go
    median: float
    late: float
    arriving: bool  # on every likely route
    # The rest are of the claimant on which the trip is least odd.
    nearest: int
    duration: float
    course: float
    timing: float  # positive if slow
    leg_spread: float  # of the logarithm of the time that a LEG takes here
    terminal: float  # how far it is from a place where trips end


def readings(outlook: Outlook, scorer: Scorer, guesses: Array, points: Array) -> list[Reading]:
    """For each owner of the guesses, whose latest fixes are `points` (owners, D)."""
    expected = _expected(outlook, guesses)
    judged = _judged(outlook.follower.table, scorer, guesses[claimants(guesses)], points)
    return list(map(Reading, *(column.tolist() for column in [*expected, *judged])))


def standstill(reading: Reading, waited: float) -> float:
    """The score of having stood still this long. At a terminal it is no matter."""
    slowness = np.log1p(waited / (LEG * reading.duration)) / reading.leg_spread
    return min(float(slowness), reading.terminal)


def reason(
    follower: Follower, reading: Reading, fixes: Array, limit: float, was_on_route: bool
) -> str:
    """Why a moving trip has just passed the `limit`, from its last two `fixes` (2, D)."""
    before, now = follower.projected(fixes)
    squares = follower.entries.fit(now[None])[0][0] / len(now)
    places = squares.argmin(axis=1)
    near = squares.min(axis=1) <= limit**2
    headings = follower.entries.velocity[np.arange(len(places)), places]
    against = headings @ np.nan_to_num(now - before) < 0
    if near[reading.nearest] and not against[reading.nearest] and abs(reading.timing) > limit / 2:
        return "too slow" if reading.timing > 0 else "too fast"
    closest = reading.nearest if was_on_route else squares.min(axis=1).argmin()
    if near[closest] and against[closest]:
        return "wrong way"
    return "off course" if was_on_route else "no route"


def _expected(outlook: Outlook, guesses: Array) -> list[Array]:
    """A reading's fields up to `arriving`."""
    table, free = outlook.follower.table, outlook.follower.free
    probabilities, spans = outlook.probabilities(guesses), outlook.remaining(guesses, ARRIVAL_LEVEL)
    best, guesses = probabilities.argmax(axis=1), guesses[guesses["route"] != free]
    owner, route, phase = guesses["owner"], guesses["route"], guesses["state"][:, PHASE]
    shares = outlook.shares(guesses)
    likeliest = _least(owner, np.where(route == best[owner], -shares, 1))
    progress = on_grid(table.progress, phase[likeliest], route[likeliest])[:, 0]
    progress[best == free] = spans[(best == free) | ~table.timed[-1]] = np.nan
    arriving = np.bincount(owner, shares * (phase < ARRIVING)) < 10 * UNLIKELY
    return [best, probabilities.max(axis=1), progress, *spans.T, arriving]


def _judged(table: Timetable, scorer: Scorer, guesses: Array, points: Array) -> list[Array]:
    """A reading's fields from `nearest` on."""
    owner, route = guesses["owner"], guesses["route"]
    u = on_grid(table.progress, guesses["state"][:, PHASE], route)[:, 0]
    # A trip that entered under way is a fragment; as in `assess`, a broad route is no excuse.
    entry = on_grid(table.progress, guesses["entry"], route)[:, 0]
    covered = np.diff(on_grid(scorer.corridors.mean, np.array([entry, u]), route), axis=0)[0]
    sizes = np.where(entry > SLACK, np.linalg.norm(covered, axis=1), np.inf)
    course = np.sqrt(scorer.fragment_squares(route, u, points[owner], sizes))
    timing, leg = _timing(table, guesses)
    calm = _least(owner, np.maximum(course, np.abs(timing)))
    terminal = _from_terminals(scorer.corridors, route[calm], u[calm], points)
    return [*(a[calm] for a in (route, table.duration[route], course, timing, leg)), terminal]


def _from_terminals(corridors: Corridors, route: Array, u: Array, points: Array) -> Array:
    """Each point's distance from its route's start or end, or from where any other route ends.

    The others are measured in this route's width, or a broad one would excuse a halt anywhere.
    """
    own = corridors.offsets(route[:, None], np.array([0.0, 1.0]), points[:, None])
    others = (points[:, None] - corridors.mean[:, -1]) / on_grid(corridors.sd, u, route)[:, None]
    return np.sqrt(np.nanmean(np.hstack([own, others]) ** 2, axis=2).min(axis=1))


def _timing(table: Timetable, guesses: Array) -> tuple[Array, Array]:
    """The score of the pace so far, and the spread of the logarithm of a LEG's time here."""
    route, phase = guesses["route"], guesses["state"][:, PHASE].clip(0, 1)
    covered = np.maximum(guesses["covered"], guesses["taken"] / 10) + 1e-9
    # The surges average out as the trip goes on, and so does the doubt about its two ends.
    doubt = 2 * guesses["covariance"][:, PHASE, PHASE] + (PLACES[1] / 2) ** 2
    variance = 2 / SURGE_RATE / covered + doubt / (np.abs(phase - guesses["entry"]) + 1e-9) ** 2
    timing = np.log((guesses["taken"] + 1e-9) / covered) / np.sqrt(table.pace[route] + variance)
    start = np.clip(phase - LEG / 2, 0, 1 - LEG)
    first, last = on_grid(table.wander, np.array([start, start + LEG]), route)[..., 0]
    leg = np.sqrt(table.pace[route] + (last - first + PLACES[1] ** 2) / LEG**2)
    timed = table.timed[route]
    return timed * timing / WORST_OF_SEVEN, np.where(timed, leg * WORST_OF_SEVEN, np.inf)


def _least(owner: Array, values: Array) -> Array:
    """The row of each owner's least value."""
    order = np.lexsort((values, owner))
    return order[np.flatnonzero(np.diff(owner[order], prepend=-1))]
