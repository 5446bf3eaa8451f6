"""Trips arriving one by one: the band, the error against batch, and the time of each step."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gptraj_nb.dashboard import drawing, markup
from gptraj_nb.dashboard.controls import box
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.experiments.online import COLOURS, EXACT, RECURSIVE, Step, U, steps
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, INK, PALE
from gptraj_nb.tracks.track import Track

METHODS = {EXACT: "exact update", RECURSIVE: "paper's recursion"}
MOST_TRACKS, MOST_POINTS = 300, 5_000
HEAD_START = 5  # Trips learned beforehand, so that the view opens with a band.


class OnlineView(View):
    title = "Online"
    hint = "Press Play to feed in the trips one by one, and watch the band settle."
    method = (
        "The paper combines each track with the compressed model, so its errors feed back. The "
        "exact update keeps running moments. Error is the RMS distance from the mean of a batch "
        "model of the same trips."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.route, self.support = self.route_picker(), self.slider("Support points K", 10, 3, 50)
        self.play = shell.button("Play", self._play, main=True)
        self.pause = shell.button("Pause", self._pause)
        self.step, self.reset = shell.button("Step", self._step), shell.button("Reset", self._reset)
        buttons = box("group", self.play, self.pause, self.step, self.reset)
        self.toolbar = [buttons, self.route, self.support]
        self._settings: object = None
        self._steps: Iterator[Step] = iter(())
        self._last: Step
        self._errors: list[list[float]] = []  # For each step so far, and each method.
        self._seconds: list[list[float]] = []

    def redraw(self) -> Figure:
        state, work, plot = self.session.state, self.session.work, self.shell.plot
        plane, total = self.plane(), len(self._trips())
        route = self.route.choice
        if (settings := (work, route, self.support.value)) != self._settings:
            self._restart(min(HEAD_START, total - 1))
            self._settings = settings
        last, count = self._last, len(self._errors)
        plot.playing = plot.playing and count < total
        self.play.disabled, self.pause.disabled = plot.playing, not plot.playing
        self.step.disabled = count == total

        band, *mean = plane.route(last.models[EXACT], BLUE, METHODS[EXACT], state.level)
        recursion = plane.project(U, last.predicted[RECURSIVE][0])
        data = [
            *mean,
            plane.line(recursion, COLOURS[RECURSIVE], METHODS[RECURSIVE], 2, "dash"),
            *plane.track(last.tracks[-1], "latest trip"),
        ]
        seen = traces.polylines(plane.paths(last.tracks, MOST_POINTS), BLUE, opacity=0.2)
        behind, title = drawing.route_traffic(work, plane, route, PALE), "The band as trips arrive"
        main = drawing.panel(
            state, plane, data, route, title=title, behind=behind, painted=[seen, band]
        )

        errors, times, rows, counts = [], [], [], np.arange(1, count + 1)
        few = {"mode": "lines+markers"} if count < 10 else {}
        columns = np.transpose(self._errors), 1e3 * np.transpose(self._seconds)
        for method, error, taken in zip(METHODS, *columns, strict=True):
            name, hue = METHODS[method], COLOURS[method]
            errors.append(traces.line(counts, error, hue, f"error, {name}", 2) | few)
            times.append(traces.line(counts, taken, hue, f"time, {name}", 1.5) | few)
            rows.append((markup.keyed(name, hue), f"{error[-1]:.2g}", f"{np.median(taken):.1f}"))
        span = (0, max(1.05 * count, min(total, 20) + 0.5))
        beside = [
            Panel(errors, "Error against batch", "", "RMS distance", span, zero=True),
            Panel(times, "Time per step", "trips learned", "milliseconds", span, zero=True),
        ]
        self.readout.value = (
            markup.figure(f"{count} of {total}", "trips learned")
            + markup.tag("section", markup.table(["Method", "Error", "ms"], rows))
            + markup.legend(markup.keyed("latest trip", INK), markup.keyed("trips to come", PALE))
            + self.about()
        )
        key = str(hash((self.title, work, route, plane)))
        return panels(main, beside, widths=(3, 2), gap=0.1, height=None, legend=False, key=key)

    def on_tick(self) -> None:
        if self.shell.plot.playing:
            self._advance(1)

    def _trips(self) -> list[Track]:
        return self.pick_tracks(self.route, 2)[:MOST_TRACKS]

    def _restart(self, count: int) -> None:
        self._steps = steps(
            self._trips(), self.support.value, self.session.work.scene.align, METHODS
        )
        self._errors, self._seconds = [], []
        self._advance(count)

    def _advance(self, count: int) -> None:
        for step in islice(self._steps, count):
            self._last = step
            self._errors.append([step.error(method) for method in METHODS])
            self._seconds.append([step.seconds[method] for method in METHODS])

    def _play(self) -> None:
        if self.step.disabled:
            self._restart(1)
        self.shell.plot.playing = True

    def _pause(self) -> None:
        self.shell.plot.playing = False

    def _step(self) -> None:
        self._pause()
        self._advance(1)

    def _reset(self) -> None:
        self._pause()
        self._restart(1)
