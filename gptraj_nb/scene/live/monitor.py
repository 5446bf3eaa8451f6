"""Following many objects at once, as their fixes come in."""

import math
import warnings
from collections import deque
from collections.abc import Hashable
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_seconds, as_vector
from gptraj_nb.scene.live.alarms import readings
from gptraj_nb.scene.live.feed import Batch, Row
from gptraj_nb.scene.live.watch import Fix, Rules, Trip, Watch
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.angles import whole_turns
from gptraj_nb.tracks.stack import SILENCE
from gptraj_nb.tracks.track import Track

if TYPE_CHECKING:
    import pandas as pd

    from gptraj_nb.scene.scene import Scene

OBJECTS_AT_ONCE = 256
# Finished trips are learned when they would add this share to the scene's tracks.
LOT = 0.05


class Ahead(NamedTuple):
    """Where the objects under way will be: arrays (len(ids), spans, D), in the scene's units."""

    ids: list
    mean: Array
    variance: Array


class Monitor:
    """Follows objects on a scene's routes. `len` counts the objects that it remembers.

    Unlike the package's other objects it changes, with each `update`.
    """

    def __init__(self, scene: "Scene", false_alarm: float = 0.01, learn: bool = False) -> None:
        self.false_alarm, self.learn = false_alarm, learn
        self._watches: dict[Hashable, Watch] = {}
        self._finished: list[Track] = []
        # The last update's time, that of the last search for silent objects, and their interval.
        self._now, self._swept, self._interval = math.inf, -math.inf, math.inf
        self._use(scene)

    def __len__(self) -> int:
        return len(self._watches)

    def __repr__(self) -> str:
        return f"Monitor({len(self):,} objects, {len(self._scene)} routes)"

    @property
    def scene(self) -> "Scene":
        """The scene; with `learn`, updated by every normal trip that has ended."""
        if self._finished:
            trips, self._finished, scene = self._finished, [], self._scene
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".* left out")  # They were told apart already.
                scene = scene.add(trips)
            self._use(scene)
        return self._scene

    @one_blas_thread()
    def update(self, ids: ArrayLike, t: Any, points: ArrayLike) -> "pd.DataFrame":
        """Take in fixes, one a row, and return a row for each in the order given.

        A geographic scene takes longitude and latitude. A late, repeated, empty or wild fix
        changes nothing, and gets its object's latest row.
        """
        batch = Batch.of(ids, t, points, self._scene.dimensions, self._scene.frame)
        names, fixes = batch.ids, list(map(Fix, batch.t.tolist(), batch.points.tolist()))
        queues: dict[Hashable, deque[int]] = {}
        for row in (usable := batch.usable).tolist():
            queues.setdefault(names[row], deque()).append(row)
        rows: list[Any] = [None] * len(names)
        # An object's fixes must be taken in turn, so each round takes one of every object.
        while due := [k for name in queues for k in self._next(name, queues[name], fixes, rows)]:
            watches = [self._watches[names[row]] for row in due]
            for start in range(0, len(due), OBJECTS_AT_ONCE):
                self._follow(watches[start : start + OBJECTS_AT_ONCE])
            for row, watch in zip(due, watches, strict=True):
                rows[row] = self._row(watch)
        rows = [row or self._row(self._watches.get(names[k])) for k, row in enumerate(rows)]
        if queues:
            self._tidy(list(queues), batch.t[usable[-1]])
        return batch.table(rows)

    @one_blas_thread()
    def ahead(self, spans: Any) -> Ahead:
        """Where each object under way will be, this long after its last move."""
        spans = as_vector(as_seconds(spans), "spans")
        if not len(spans) or (spans < 0).any():
            raise ValueError("spans must be one or more durations, none of them negative.")
        if not self._follower.table.timed.all():
            raise ValueError("A route has no clock. Learn it from tracks that have t.")
        trips = {name: watch.trip for name, watch in self._watches.items() if watch.trip}
        if not trips:
            return Ahead([], *np.empty((2, 0, len(spans), self._scene.dimensions)))
        return Ahead(list(trips), *self._outlook.positions(_gathered(list(trips.values())), spans))

    def copy(self) -> "Monitor":
        """A monitor that goes on from here by itself."""
        twin = copy(self)
        twin._finished, twin._watches = list(self._finished), {}
        for name, watch in self._watches.items():
            twin._watches[name] = other = copy(watch)
            other.trip, other.ended = copy(watch.trip), []
        return twin

    def _use(self, scene: "Scene") -> None:
        self._scene, self._outlook, self._labels = scene, scene.outlook(True), [*scene, None]
        self._follower = self._outlook.follower
        # On a route of sparse fixes, misfit passes for noise, so the quieter routes know it best.
        noise = np.quantile([model.noise.mean() for model in scene.values()], 0.1)
        limit = scene.threshold(self.false_alarm)
        self._rules = Rules.of(self._follower, scene.limits, limit, noise)
        self._periods = scene[self._labels[0]].periods

    def _next(self, name: Hashable, queue: deque[int], fixes: list[Fix], rows: list) -> list[int]:
        """Answer an object's fixes up to the first that needs the filter, and return that one."""
        while queue:
            row = queue.popleft()
            fix, watch = fixes[row], self._watches.get(name)
            if any(self._periods):
                near = np.nan_to_num(watch.latest.point if watch else self._follower.centre)
                turns = whole_turns(np.nan_to_num(near - fix.point), self._periods)
                fix = Fix(fix.t, (fix.point + turns).tolist())
            if watch is None:
                self._watches[name] = Watch(fix, fix, Trip(fix, fix))
                return [row]
            if watch.moves(fix, self._rules, self._leaves(watch, fix)):
                return [row]
            rows[row] = self._row(watch)
        return []

    def _leaves(self, watch: Watch, fix: Fix) -> bool:
        """Whether a trip that was arriving is now clear of its destination, and going away."""
        if not (watch.trip and (reading := watch.trip.reading) and reading.arriving):
            return False
        corridors = self._scene.scorer.corridors
        end, sd = corridors.mean[reading.nearest, -1], corridors.sd[reading.nearest, -1]
        before, now = np.nanmean((([watch.latest.point, fix.point] - end) / sd) ** 2, axis=1)
        return before < self._rules.limit**2 < now

    def _follow(self, watches: list[Watch]) -> None:
        """Show the filter the latest fix of each."""
        follower, trips = self._follower, [watch.trip for watch in watches if watch.trip]
        if new := [trip for trip in trips if trip.guesses is None]:
            starts = follower.projected(np.array([trip.first.point for trip in new]))
            _scatter(follower.begin(np.arange(len(new)), starts), new)
            for trip in new:
                trip.kept = [trip.first] if self.learn else None
        fixes = [watch.latest for watch in watches]
        points = np.array([fix.point for fix in fixes])
        elapsed = np.array([fix.t - trip.last.t for fix, trip in zip(fixes, trips, strict=True)])
        guesses = _gathered(trips)
        if (moving := elapsed[guesses["owner"]] > 0).any():
            stepped = follower.step(guesses[moving], elapsed, follower.projected(points))
            guesses = stepped if moving.all() else np.concatenate([guesses[~moving], stepped])
            _scatter(guesses, trips)
        found = readings(self._outlook, self._scene.scorer, guesses, points)
        for trip, fix, reading in zip(trips, fixes, found, strict=True):
            trip.moved(fix, reading, self._rules, follower)

    def _row(self, watch: Watch | None) -> Row:
        if not (watch and (trip := watch.trip) and (reading := trip.reading)):
            return Row()
        spans = reading.early, reading.median, reading.late
        early, arrival, late = (watch.latest.t + span for span in spans)
        place = self._labels[reading.route], reading.probability, reading.progress
        alarm = trip.anomaly, bool(trip.reason), trip.reason
        return Row(trip.first.t, *place, early, arrival, late, *alarm)

    def _tidy(self, heard: list, latest: float) -> None:
        """Forget the silent, and gather the trips that have ended."""
        watches = {name: self._watches[name] for name in heard}
        # It takes two updates to move the clock on, so that one wild time forgets nobody.
        (now, newest), self._now = sorted([self._now, latest]), latest
        intervals = [watch.interval for watch in watches.values() if watch.interval < math.inf]
        self._interval = max(intervals, default=self._interval)
        silence = self._rules.gap or SILENCE * self._interval
        if abs(now - self._swept) > silence / 4:
            self._swept = now
            for name, watch in list(self._watches.items()):
                if not now - silence <= watch.latest.t <= newest + silence:
                    watches[name] = self._watches.pop(name)
                    watch.end()
        for name, watch in watches.items():
            for fixes in watch.ended:
                t, points = zip(*fixes, strict=True)
                times = t if self._follower.table.timed.all() else None
                self._finished.append(Track(points, times, name, frame=self._scene.frame))
            watch.ended.clear()
        if len(self._finished) > LOT * self._follower.table.tracks.sum():
            self._use(self.scene)


def _gathered(trips: list[Trip]) -> Array:
    """The trips' guesses in one array, owned by their numbers."""
    parts: list[Any] = [trip.guesses for trip in trips]
    # As bytes, since NumPy joins record arrays field by field.
    guesses = np.frombuffer(bytearray().join(part.tobytes() for part in parts), parts[0].dtype)
    guesses["owner"] = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return guesses


def _scatter(guesses: Array, trips: list[Trip]) -> None:
    order = np.argsort(guesses["owner"], kind="stable")
    ends = np.cumsum(np.bincount(guesses["owner"])).tolist()
    for trip, start, end in zip(trips, [0, *ends], ends, strict=False):
        trip.guesses = guesses.take(order[start:end])
