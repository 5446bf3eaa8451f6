"""Recordings played to a monitor, as if their fixes were coming in now."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from gptraj_nb.arrays import Array
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.track import Track

# Tracks that all start at one time share no clock, so they are set off in turn, this many a trip.
ABREAST = 8
# After a jump the monitor starts early enough to have seen this share of trips from their start.
SEEN_WHOLE = 0.9
AHEAD = np.linspace(0, 1, 9)


class Moving(NamedTuple):
    """An object under way. `row` is the monitor's for its last fix."""

    id: Hashable
    row: Any
    trail: Array  # (n, D): its fixes on this trip
    ahead: Array | None  # (3, AHEAD, D): the mean, and the band's edges; None on no route


class Replay:
    """Times are numbers on the recordings' clock. `span` is that of a long trip.

    `alarms` has the first flagged row of each trip, by its recording's index and its start.
    """

    def __init__(
        self, scene: Scene, recordings: Sequence[Track], trips: Sequence[Track], false_alarm: float
    ) -> None:
        durations = [trip.t[-1] - trip.t[0] for trip in trips]
        self.usual, self.span = np.quantile(durations, [0.5, SEEN_WHOLE])
        self.scene, self.recordings, self.false_alarm = scene, recordings, false_alarm
        self.timed = all(model.moments.clock for model in scene.values())
        self.in_turn = len({track.t[0] for track in recordings}) == 1 and all(
            track.t[-1] - track.t[0] < 2 * self.span for track in recordings
        )
        self._times = [track.t for track in recordings]
        if self.in_turn:
            turns = np.random.default_rng(0).permutation(len(recordings)) * self.usual / ABREAST
            self._times = list(map(np.add, self._times, turns))
        t = np.concatenate(self._times)
        order = np.argsort(t, kind="stable")
        points = np.vstack([track.points for track in recordings])[order]
        self._points = points if scene.frame is None else scene.frame.to_degrees(points)
        self._owners = np.repeat(np.arange(len(recordings)), list(map(len, recordings)))[order]
        self.t, self.now = t[order], np.inf
        self.alarms: dict[tuple[int, float], Any] = {}

    @property
    def busiest(self) -> float:
        """A time at which many fixes come in."""
        before = np.arange(len(self.t)) - np.searchsorted(self.t, self.t - self.usual / 4)
        return self.t[before.argmax()]

    def go(self, time: float) -> None:
        """Play on to this time. A step back, or a long one forward, starts a new monitor."""
        if not 0 <= time - self.now <= self.span:
            self._monitor, self.now = self.scene.monitor(self.false_alarm), time - self.span
            self._latest: dict[int, Any] = {}
            self.alarms = {}
        fixes = slice(*np.searchsorted(self.t, [self.now, time], "right"))
        table = self._monitor.update(self._owners[fixes], self.t[fixes], self._points[fixes])
        for row in table.itertuples():
            self._latest[row.id] = row
            if row.flagged:
                self.alarms.setdefault((row.id, row.start), row)
        self.now = time

    def moving(self, level: float = 0.95) -> list[Moving]:
        """The objects under way, with their forecasts for half a usual trip's duration."""
        silence = min(self.scene.limits.gap or np.inf, self.span)
        forecasts = self._forecasts(level) if self.timed else {}
        found = []
        for index, row in self._latest.items():
            t, track = self._times[index], self.recordings[index]
            arrived = row.late < self.now and not row.flagged
            if row.reason == "parked" or arrived or self.now > min(t[-1], row.time + silence):
                continue
            ahead = forecasts.get(index) if row.route is not None else None
            if row.route is not None and not self.timed:
                model, u = self.scene[row.route], row.progress + (1 - row.progress) * AHEAD
                ahead = np.array([model.exact(u)[0], *model.band(u, level, exact=True)])
            trail = track.points[(t >= row.start) & (t <= row.time)]
            found.append(Moving(track.id, row, trail, ahead))
        return found

    def _forecasts(self, level: float) -> dict[int, Array]:
        indices, mean, variance = self._monitor.ahead(self.usual / 2 * AHEAD)
        reach = ndtri((1 + level) / 2) * np.sqrt(variance)
        return dict(zip(indices, np.stack([mean, mean - reach, mean + reach], 1), strict=True))
