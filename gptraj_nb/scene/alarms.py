"""How odd a trip is so far: the scores of `assess`, kept up fix by fix in constant space."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.clock import PLACES
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene import outlook
from gptraj_nb.scene.following import Follower
from gptraj_nb.scene.kalman import PHASE
from gptraj_nb.scene.scoring import Scorer
from gptraj_nb.scene.timetable import Timetable
from gptraj_nb.scene.timing import WORST_OF_SEVEN

# A standstill is measured against this share of a trip, the shortest leg that `assess` times.
LEG = 0.25
# Past this phase a trip is arriving.
ARRIVING = 0.9
ARRIVAL_LEVEL = 0.9


class Reading(NamedTuple):
    """What the filter makes of one object's latest fix. Scores are in standard deviations."""

    route: int  # the likeliest, or the follower's number for none
    probability: float
    progress: float
    early: float  # these three are times still to go
    median: float
    late: float
    arriving: bool  # on every likely route
    # The rest are of the likely route on which the trip is least odd.
    nearest: int
    duration: float
    course: float
    timing: float  # positive if slow
    leg_spread: float  # of the logarithm of the time that a LEG takes here
    terminal: float  # how far it is from a likely route's start or end


def readings(follower: Follower, scorer: Scorer, guesses: Array, points: Array) -> list[Reading]:
    """For each owner of the guesses, whose latest fixes are `points` (owners, D)."""
    table, shares = follower.table, outlook.probabilities(follower, guesses)
    best, spans = shares.argmax(axis=1), outlook.remaining(follower, guesses, ARRIVAL_LEVEL)
    guesses, weights = outlook.likely(guesses[guesses["route"] != follower.free])
    owner, route, phase = guesses["owner"], guesses["route"], guesses["state"][:, PHASE].clip(0, 1)
    u = on_grid(table.progress, phase, route)[:, 0]
    places = np.concatenate([u, 0 * u, 0 * u + 1])
    squares = scorer.squares(np.tile(route, 3), places, points[np.tile(owner, 3)])
    course, *ends = np.sqrt(squares).reshape(3, -1)
    terminal = np.full(len(points), np.inf)
    np.minimum.at(terminal, owner, np.minimum(*ends))

    entry = np.minimum(guesses["entry"].clip(0, 1), phase)
    doubt = guesses["covariance"][:, PHASE, PHASE] * (1 + (entry > PLACES[1]))
    timing = np.log((guesses["age"] + PLACES[1]) / (phase - entry + PLACES[1]))
    timing *= table.timed[route] / _spread(table, route, entry, phase, doubt)
    start = np.clip(phase - LEG / 2, 0, 1 - LEG)
    leg = np.where(table.timed[route], _spread(table, route, start, start + LEG, 0), np.inf)

    likeliest = _least(owner, np.where(route == best[owner], -weights, 1))
    on_route = np.where(best == follower.free, np.nan, 1)
    spans *= (on_route * np.where(table.timed[route[likeliest]], 1, np.nan))[:, None]
    arriving = np.bincount(owner, weights * (phase < ARRIVING)) < 0.01
    calm = _least(owner, np.maximum(course, np.abs(timing)))
    columns = [best, shares.max(axis=1), u[likeliest] * on_route, *spans.T, arriving]
    columns += [values[calm] for values in (route, table.duration[route], course, timing, leg)]
    return list(map(Reading, *(column.tolist() for column in [*columns, terminal])))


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
    against = (
        follower.entries.velocity[np.arange(len(places)), places] @ np.nan_to_num(now - before) < 0
    )
    if near[reading.nearest] and not against[reading.nearest] and abs(reading.timing) > limit / 2:
        return "too slow" if reading.timing > 0 else "too fast"
    closest = reading.nearest if was_on_route else squares.min(axis=1).argmin()
    if near[closest] and against[closest]:
        return "wrong way"
    return "off course" if was_on_route else "no route"


def _spread(
    table: Timetable, route: Array, start: Array, end: Array, doubt: Array | float
) -> Array:
    """Of the logarithm of the time between two phases, scaled as `assess` scales it."""
    first, last = on_grid(table.wander, np.array([start, end]), route)[..., 0]
    variance = (last - first + PLACES[1] ** 2 + doubt) / (end - start + PLACES[1]) ** 2
    return WORST_OF_SEVEN * np.sqrt(table.pace[route] + variance)


def _least(owner: Array, values: Array) -> Array:
    """The row of each owner's least value."""
    order = np.lexsort((values, owner))
    return order[np.flatnonzero(np.diff(owner[order], prepend=-1))]
