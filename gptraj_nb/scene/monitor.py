"""Following many objects at once, as their fixes come in."""

import math
import warnings
from collections import deque
from collections.abc import Hashable
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_floats, as_seconds, as_times, as_vector
from gptraj_nb.scene.alarms import readings
from gptraj_nb.scene.watch import Fix, Rules, Trip, Watch
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.angles import whole_turns
from gptraj_nb.tracks.stack import SILENCE
from gptraj_nb.tracks.track import Track, shown_times

if TYPE_CHECKING:
    import pandas as pd

    from gptraj_nb.scene.scene import Scene

COLUMNS = [
    "start",
    "route",
    "probability",
    "progress",
    "early",
    "arrival",
    "late",
    "anomaly",
    "flagged",
    "reason",
]
PARKED = (math.nan, None, *[math.nan] * 6, False, "parked")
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
        names, times, dated, points = self._checked(ids, t, points)
        usable = np.isfinite(times) & ~np.isinf(points).any(axis=1) & ~np.isnan(points).all(axis=1)
        fixes = list(map(Fix, times.tolist(), points.tolist()))
        queues: dict[Hashable, deque[int]] = {}
        for row in np.flatnonzero(usable)[np.argsort(times[usable], kind="stable")].tolist():
            queues.setdefault(names[row], deque()).append(row)
        rows: list[Any] = [None] * len(names)
        # An object's fixes must be taken in turn, so each round takes one of every object.
        while due := [
            row for queue in queues.values() for row in self._next(queue, names, fixes, rows)
        ]:
            for start in range(0, len(due), OBJECTS_AT_ONCE):
                some = due[start : start + OBJECTS_AT_ONCE]
                self._follow([self._watches[names[row]] for row in some])
            for row in due:
                rows[row] = self._row(self._watches[names[row]])
        for row in np.flatnonzero(~usable).tolist():
            rows[row] = self._row(self._watches.get(names[row]))
        if queues:
            self._tidy(list(queues), times[usable].max())
        return _table(names, times, rows, dated)

    @one_blas_thread()
    def ahead(self, spans: Any) -> Ahead:
        """Where each object under way will be, this long after its last fix."""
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

    def _checked(self, ids: Any, t: Any, points: Any) -> tuple[list, Array, bool, Array]:
        try:
            (times, dated), points = as_times(t), as_floats(points)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"points must be numbers, and t numbers or datetimes: {error}"
            ) from error
        one = isinstance(ids, str) or not hasattr(ids, "__len__")
        names = ids.tolist() if hasattr(ids, "tolist") else ids
        dimensions = self._scene.dimensions
        if points.ndim < 2 and (dimensions == 1 or points.size in (0, dimensions)):
            points = points.reshape(-1, dimensions)
        if points.ndim != 2 or points.shape[1] != dimensions:
            raise ValueError(f"points must have shape (fixes, {dimensions}), not {points.shape}.")
        names = [names] * len(points) if one else list(names)
        times = np.full(len(points), times) if times.ndim == 0 else times
        if not (len(points),) == (len(names),) == times.shape:
            raise ValueError(
                f"There are {len(points)} points, {len(names)} ids and times of shape "
                f"{times.shape}. Give one of each for every fix."
            )
        if (frame := self._scene.frame) is not None:
            off_earth = (np.abs(points[:, :2]) > [360, 90]).any(axis=1)
            if len(points) > 1 and off_earth.all():
                raise ValueError(
                    "This scene is geographic. Give longitude and latitude, not metres."
                )
            points[off_earth] = np.nan
            points = frame.to_metres(points)
        return names, times, dated, points

    def _next(self, queue: deque[int], names: list, fixes: list[Fix], rows: list) -> list[int]:
        """Answer an object's fixes up to the first that needs the filter, and return that one."""
        while queue:
            row = queue.popleft()
            fix, watch = fixes[row], self._watches.get(names[row])
            if any(self._periods):
                near = np.nan_to_num(watch.latest.point if watch else self._follower.centre)
                turns = whole_turns(np.nan_to_num(near - fix.point), self._periods)
                fix = Fix(fix.t, (fix.point + turns).tolist())
            if watch is None:
                self._watches[names[row]] = Watch(fix, fix, Trip(fix, fix))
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
        return now > max(before, self._rules.limit**2) and before < self._rules.limit**2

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

    def _row(self, watch: Watch | None) -> tuple:
        if not (watch and (trip := watch.trip) and (reading := trip.reading)):
            return PARKED
        times = (watch.latest.t + span for span in (reading.early, reading.median, reading.late))
        route = self._labels[reading.route], reading.probability, reading.progress
        return trip.first.t, *route, *times, trip.anomaly, bool(trip.reason), trip.reason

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


def _table(names: list, times: Array, rows: list[tuple], dated: bool) -> "pd.DataFrame":
    import pandas as pd

    values = zip(*rows, strict=True) if rows else [()] * len(COLUMNS)
    columns: dict[str, Any] = {
        "id": names,
        "time": times,
        **dict(zip(COLUMNS, values, strict=True)),
    }
    for name in ("probability", "progress", "anomaly"):
        columns[name] = np.array(columns[name], dtype=float)
    for name in ("time", "start", "early", "arrival", "late"):
        columns[name] = shown_times(columns[name], "dates" if dated else "numbers")
    columns["flagged"] = np.array(columns["flagged"], dtype=bool)
    columns["route"] = pd.Series(columns["route"], dtype=object)
    return pd.DataFrame(columns)
