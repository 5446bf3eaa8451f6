"""The recordings replayed to a monitor: moving objects, forecasts, arrivals and alarms."""

from functools import lru_cache
from typing import Any

import ipywidgets as w
import numpy as np

from gptraj_nb.dashboard import drawing, markup
from gptraj_nb.dashboard.controls import box
from gptraj_nb.dashboard.flagged import FLAG
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import NothingToShow, View
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.model.outline import swept
from gptraj_nb.plots import traces
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.figure import Figure
from gptraj_nb.plots.style import GREY, INK, PALE, as_text
from gptraj_nb.plots.traces import Trace
from gptraj_nb.scene.live.replay import Moving, Replay
from gptraj_nb.tracks.track import shown_times

STEPS_A_TRIP, MOST_STEPS = 40, 10**7
SPEEDS = [("slow", 1), ("medium", 3), ("fast", 10)]
MOST_FORECASTS, MOST_ALARMS = 40, 30


class LiveView(View):
    title = "Live"
    hint = "Press Play, or drag the time. Each object is judged only by its fixes so far."

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.play = shell.button("Play", lambda: self._play(True), main=True)
        self.pause = shell.button("Pause", lambda: self._play(False))
        self.time = self.slider("Time", 0, 0, 1).add_class("long")
        self.time.readout = False
        self.speed = self.picker("Speed", SPEEDS).add_class("narrow")
        self.false_alarm = self.false_alarm_picker()
        self.toolbar = [
            box("group", self.play, self.pause),
            self.time,
            self.speed,
            self.false_alarm,
        ]
        self.alarms, self.key = w.HTML().add_class("scrolls"), w.HTML()
        self.side = [self.readout.add_class("scrolls"), self.alarms, self.key]
        self._shown: object = None

    def redraw(self) -> Figure:
        state, work, plot = self.session.state, self.session.work, self.shell.plot
        plane, self.false_alarm.choice = self.plane(), state.false_alarm
        self.alarms.value = self.key.value = ""
        if plane.x is None or not (work.recordings and work.trips):
            raise NothingToShow("Upload moving tracks with two or more coordinates to replay.")
        replay = self._replay = _replay(work, state.false_alarm)
        first, last = replay.t[[0, -1]]
        if work.recordings is not self._shown:
            self.shell.progress("Starting the monitor")
            self.time.max = min(int(STEPS_A_TRIP * (last - first) / replay.usual), MOST_STEPS)
            self._shown = work.recordings
            self._seek(replay.busiest)
        replay.go(first + (last - first) * self.time.value / self.time.max)
        plot.playing = plot.playing and self.time.value < self.time.max
        self.play.disabled, self.pause.disabled = plot.playing, not plot.playing

        moving = replay.moving(state.level)
        self._report(moving)
        behind, painted = drawing.all_traffic(work, plane), self._paths(plane, moving)
        heads = [self._heads(plane, moving)]
        panel = drawing.panel(state, plane, heads, behind=behind, painted=painted)
        zone = " UTC" if work.recordings.clock == "dates" else ""
        turns = ", with the tracks set off in turn" if replay.in_turn else ""
        title = f"At {self._when(replay.now, date=True)}{zone}{turns}"
        key = self.title, work.recordings, plane, state.camera
        return drawing.figure(panel, title=title, key=key)

    def on_tick(self) -> None:
        if self.shell.plot.playing:
            self.time.value += self.speed.choice

    def on_pick(self, pick: float) -> None:
        """An alarm's time."""
        self._play(False)
        self._seek(pick)

    def _seek(self, time: float) -> None:
        self.time.value = int(np.ceil(np.interp(time, self._replay.t[[0, -1]], [0, self.time.max])))

    def _play(self, playing: bool) -> None:
        if playing and self.time.value == self.time.max:
            self.time.value = 0
        self.shell.plot.playing = playing

    def _paths(self, plane: Plane, moving: list[Moving]) -> list[Trace]:
        bands, lines = [], []
        for rank, each in enumerate(moving):
            if each.ahead is not None and rank < MOST_FORECASTS:
                mean, lower, upper = each.ahead[:, :, plane.axes]
                bands.append(traces.filled(swept(lower, upper), self._hue(each)))
                lines.append(plane.line(mean, self._hue(each), width=2))
            hue = FLAG if each.row.flagged else INK
            lines.append(plane.line(each.trail[:, plane.axes], hue, width=1.5))
        return bands + lines

    def _heads(self, plane: Plane, moving: list[Moving]) -> Trace:
        x, y = np.reshape([each.trail[-1, plane.axes] for each in moving], (-1, 2)).T
        dots = traces.dots(x, y, name="objects", size=10)
        edges = [FLAG if each.row.flagged else "white" for each in moving]
        dots["marker"] |= {
            "color": list(map(self._hue, moving)),
            "line": {"color": edges, "width": 2},
        }
        return dots | {"hoverinfo": "text", "text": [as_text(each.id) for each in moving]}

    def _hue(self, each: Moving) -> str:
        return self.session.work.colours.get(each.row.route, GREY)

    def _report(self, moving: list[Moving]) -> None:
        replay, count = self._replay, markup.count
        rows = []
        for each in sorted(moving, key=lambda each: np.nan_to_num(each.row.arrival, nan=np.inf)):
            route = "no route" if each.row.route is None else each.row.route
            name = markup.keyed(each.id, self._hue(each), "dot"), markup.tag("small", route)
            rows.append((markup.tag("div", *name), self._arrival(each.row)))
        self.readout.value = markup.table([f"{len(rows)} under way", "Arrival, 90%"], rows)
        alarms = [
            (
                markup.link(f"{replay.recordings[row.id].id}: {row.reason}", row.time),
                self._when(row.time),
            )
            for row in sorted(replay.alarms.values(), key=lambda row: -row.time)[:MOST_ALARMS]
        ]
        self.alarms.value = markup.table([count(len(replay.alarms), "alarm"), "Time"], alarms)
        level = self.session.state.level
        self.key.value = markup.legend(
            markup.keyed("a trip so far", INK),
            markup.keyed("one that has raised an alarm", FLAG),
            markup.keyed(f"the forecast's {level:.0%} band", INK, "band"),
            markup.keyed("all traffic", PALE, "thin"),
        )

    def _arrival(self, row: Any) -> str:
        if np.isnan(row.arrival):
            return ""
        between = markup.tag("small", f"{self._when(row.early)} – {self._when(row.late)}")
        return markup.tag("div", self._when(row.arrival), between)

    def _when(self, time: float, date: bool = False) -> str:
        return markup.time(shown_times(time, self.session.work.recordings.clock)[()], date)


@lru_cache(maxsize=1)
def _replay(work: Workspace, false_alarm: float) -> Replay:
    return Replay(work.scene, work.recordings, work.trips, false_alarm)
