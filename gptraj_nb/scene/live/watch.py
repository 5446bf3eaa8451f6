"""One watched object: which of its fixes count, where its trips begin, and their alarms."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.live import alarms
from gptraj_nb.scene.live.alarms import Reading
from gptraj_nb.scene.live.following import Follower
from gptraj_nb.scene.scoring.course import POWER
from gptraj_nb.tracks.fixes import LONGEST_RUN, TOO_FAST
from gptraj_nb.tracks.motion import STILL
from gptraj_nb.tracks.stack import SILENCE
from gptraj_nb.tracks.trips import Limits

# Of the noise: the difference of two fixes at one place seldom exceeds this.
JITTER = 5.0
# Of the usual route's length: a shorter trip is a shuffle at a berth, and raises no alarm.
SHORTEST = 0.1
# Of the routes' top speed: a fix that takes more is believed only if the next one bears it out.
HASTE = 1.5
# A trip that is kept for learning is thinned when it has this many fixes.
MOST_KEPT = 512


class Fix(NamedTuple):
    t: float
    point: list[float]

    def apart(self, other: "Fix") -> float:
        """The distance in the coordinates that both have."""
        if not math.isnan(distance := math.dist(self.point, other.point)):
            return distance
        return float(np.linalg.norm(np.nan_to_num(np.subtract(self.point, other.point))))


class Rules(NamedTuple):
    """What ends a trip, makes a fix wild and raises an alarm in some scene."""

    stop: float  # these three as in Limits; a gap of 0 goes by each object's own interval
    gap: float
    still: float
    jitter: float  # a distance that noise alone can make
    fastest: float  # a speed that goes unquestioned
    shortest: float  # the length of a trip that can raise an alarm
    limit: float  # the score that does

    @classmethod
    def of(cls, follower: Follower, limits: Limits, limit: float, noise: float) -> "Rules":
        """What `limits` leaves open is read from the routes' clocks."""
        table = follower.table
        steps = np.linalg.norm(np.diff(table.mean[:-1], axis=1), axis=2)
        shortest = SHORTEST * float(np.median(steps.sum(axis=1)))
        jitter = min(JITTER * math.sqrt(noise), shortest / 2)
        if not table.timed.all():
            return cls(math.inf, 0.0, 0.0, jitter, math.inf, shortest, limit)
        speeds, usual = steps * steps.shape[1] / table.duration[:-1, None], table.duration[-1]
        wait = usual * max(alarms.LEG, 3 * np.sqrt(np.median(table.pace + table.wander[:, -1, 0])))
        stop = limits.stop if limits.stop and limits.stop < math.inf else wait
        still = limits.still or STILL * np.median(speeds)
        fastest = HASTE * np.quantile(speeds, 0.99)
        gap = limits.gap or usual
        return cls(*map(float, (stop, gap, still, jitter, fastest, shortest, limit)))


@dataclass(slots=True)
class Trip:
    """A trip so far. Its size does not grow, unless its fixes are `kept`, and then not far."""

    first: Fix
    last: Fix  # that the filter has seen
    kept: list[Fix] | None = None
    guesses: Array | None = None
    reading: Reading | None = None
    reach: float = 0.0  # how far from its start two successive fixes have been
    followed: float = 0.0  # the share of a route's duration that it has spent on course
    strain: float = 0.0  # the sum behind the power mean of its course
    anomaly: float = 0.0
    reason: str = ""

    def moved(self, fix: Fix, reading: Reading, rules: Rules, follower: Follower) -> None:
        """Score one more fix. Each score is the lesser of two fixes', since one may be wild."""
        last, before = self.last, self.reading or reading
        self.last, self.reading = fix, reading
        self.reach = max(self.reach, min(self.first.apart(fix), self.first.apart(last)))
        timed = follower.table.timed[reading.nearest]
        share = min((fix.t - last.t if timed else fix.apart(last)) / reading.duration, alarms.LEG)
        self.followed += share * (max(reading.course, before.course) <= rules.limit / 2)
        self.strain += share * min(reading.course, before.course, 1e30) ** POWER
        timing = min(abs(reading.timing), abs(before.timing))
        if reading.timing > 0:  # Lingering at a terminal is not being late.
            timing = min(timing, reading.terminal)
        if self._scored(max(self.strain ** (1 / POWER), timing), rules):
            fixes, on_route = np.array([last.point, fix.point]), self.followed > SHORTEST
            self.reason = alarms.reason(follower, reading, fixes, rules.limit, on_route)
        if self.kept is not None and fix is not last:
            self.kept = [*self.kept[:: 1 + (len(self.kept) >= MOST_KEPT)], fix]

    def stood(self, t: float, rules: Rules) -> None:
        if not self.reading or self.followed <= SHORTEST or math.isnan(self.reading.progress):
            return
        if self._scored(alarms.standstill(self.reading, t - self.last.t), rules):
            self.reason = "stopped"

    def is_over(self, t: float, rules: Rules) -> bool:
        """Whether the object is parked at time `t`. One that halts on its way is not, for long."""
        waited, reading = t - self.last.t, self.reading
        if waited < rules.stop or reading is None:
            return False
        halted = self.reason in ("", "stopped") and reading.terminal > rules.limit
        return not (halted and self.followed > SHORTEST and waited < 2 * reading.duration)

    def _scored(self, score: float, rules: Rules) -> bool:
        """Whether this score raises the trip's alarm."""
        if self.reach > rules.shortest:
            self.anomaly = max(self.anomaly, score)
        return not self.reason and self.anomaly > rules.limit


@dataclass(slots=True)
class Watch:
    """An object's state between fixes."""

    latest: Fix  # that was sound
    anchor: Fix  # from which it has to stir to count as moving
    trip: Trip | None
    interval: float = math.inf  # between its last two fixes
    wild: int = 0  # how many fixes in a row were out of reach
    doubted: Fix | None = None  # the last fix, sound or not
    stood: bool = False  # since it last moved
    ended: list[list[Fix]] = field(default_factory=list)  # normal trips, yet to be learned

    def silence(self, rules: Rules) -> float:
        """The longest that the object may go unheard and keep its trip."""
        return rules.gap or SILENCE * self.interval

    def moves(self, fix: Fix, rules: Rules, leaves: bool) -> bool:
        """Take in a fix, and say whether the filter must see it. `leaves` says that it is beyond
        the destination at which the trip was arriving."""
        latest, elapsed = self.latest, fix.t - self.latest.t
        if elapsed > self.silence(rules):
            return self._restart(fix)
        if -self.silence(rules) <= elapsed <= 0:
            return False
        haste = self._haste(latest, fix, rules) if elapsed > 0 else math.inf
        doubted, self.doubted, self.wild = self.doubted, fix, self.wild + 1 if haste > 1 else 0
        if 0 < self.wild <= (LONGEST_RUN if haste > TOO_FAST / 2 else 1):
            return False
        begun = self.trip is not None and self.trip.last is not self.trip.first
        agreed = self.wild and doubted and self._haste(doubted, fix, rules) <= 1
        if elapsed < 0 or (agreed and not begun):  # The wild one was the fix before these.
            return self._restart(fix)

        self.latest, self.interval = fix, elapsed
        if self._stands(fix, rules):
            return False
        rested = latest.t - self.trip.last.t >= rules.stop if self.trip else True
        if rested or leaves or (self.stood and not begun):
            self.end()
            self.trip = Trip(latest, latest)
        self.anchor, self.stood = fix, False
        return True

    def end(self) -> None:
        if self.trip and self.trip.kept and self.trip.followed > 0.5 and not self.trip.reason:
            self.ended.append(self.trip.kept)
        self.trip = None

    def _stands(self, fix: Fix, rules: Rules) -> bool:
        """Whether the object is standing, judged over a time long enough to outrun the noise."""
        creep = rules.still * (fix.t - self.anchor.t)
        if fix.apart(self.anchor) > max(rules.jitter, creep):
            return False
        self.anchor, self.stood = fix if creep > rules.jitter else self.anchor, True
        if self.trip:
            self.trip.stood(fix.t, rules)
            if self.trip.is_over(fix.t, rules):
                self.end()
        return True

    def _restart(self, fix: Fix) -> bool:
        self.end()
        self.latest, self.anchor, self.trip, self.stood = fix, fix, Trip(fix, fix), False
        self.wild = 0
        return True

    def _haste(self, start: Fix, end: Fix, rules: Rules) -> float:
        """The speed from one fix to another, as a share of the most that goes unquestioned."""
        # Over less than the usual interval, a coarse clock makes any speed.
        elapsed = max(end.t - start.t, self.interval if self.interval < math.inf else 0)
        return start.apart(end) / (rules.fastest * elapsed + rules.jitter or math.inf)
