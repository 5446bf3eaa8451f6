"""One signal under one kernel, and under a kernel for each window."""

from functools import lru_cache

import numpy as np

from gptraj_nb.curves.combine import Curve
from gptraj_nb.curves.local import fit_local
from gptraj_nb.dashboard import markup
from gptraj_nb.dashboard.controls import show
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import View
from gptraj_nb.experiments.local import Signal
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, extent, panels
from gptraj_nb.plots.style import BLUE, GREY, INK, RED
from gptraj_nb.tracks.track import Track

MOST_LISTED, MOST_POINTS, MOST_WINDOWS, ENOUGH_POINTS = 100, 1_200, 150, 60
HYPERPARAMETERS = {
    "Length scale": lambda gp: gp.length_scale,
    "Amplitude": lambda gp: gp.amplitude,
    "Noise (sd)": lambda gp: np.sqrt(gp.noise),
}


class LocalView(View):
    title = "Local kernels"
    hint = "Change the window until the fused fit follows both the calm and the busy stretches."
    method = (
        "One kernel must compromise where a signal changes character. Here each window of points "
        "gets its own, and the windows' fits are fused. Bands are for the signal without noise."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.signal, self.coordinate = (
            self.picker("Signal").add_class("wide"),
            self.picker("Coordinate"),
        )
        self.window = self.slider("Window (points)", 30, 5, 200)
        self.step = self.slider("Step (points)", 10, 1, 100)
        self.window.continuous_update = self.step.continuous_update = False
        self.toolbar = [self.signal, self.coordinate, self.window, self.step]
        self._simulated, self._fitted = _calm_with_burst(), self.signal.choice

    def redraw(self) -> Figure:
        track, d, name = self._pick_signal()
        signal = _signal(track, d, MOST_POINTS)
        (x, y), (held_x, held_y) = signal.fitted, signal.held_out
        self._fit_sliders(track, len(x))
        local = fit_local(x, y, self.window.value, self.step.value)
        fits: dict[str, tuple[Curve, str]] = {
            "global fit": (signal.whole, RED),
            "fused fit": (local, BLUE),
        }
        data = [
            traces.dots(x, y, GREY, "fitted points", 4),
            traces.dots(held_x, held_y, INK, "held-out points", 5, "circle-open"),
        ]
        span, grid = (x[0], x[-1]), np.linspace(x[0], x[-1], 400)
        for key, (fit, hue) in fits.items():
            band, mean = traces.curve(fit, grid, hue, key, self.session.state.level)
            data += [band, mean | {"line": {"color": hue, "width": 1.8}}]
        both = Panel(
            data, "Global against fused", "time", name, span, extent([y[:, None]], 0.15)[0]
        )
        kernels = []
        for title, of in HYPERPARAMETERS.items():
            each = traces.line(local.centres, [of(gp) for gp in local.windows], BLUE, title, 2)
            whole = traces.line(span, [of(signal.whole)] * 2, RED, "global", 1.5, "dash")
            dotted = each | {"mode": "lines+markers", "marker": {"size": 4}}
            kernels.append(Panel([whole, dotted], title, x_range=span, zero=True))

        rows = [
            (markup.keyed(k, hue), markup.number(signal.error(f))) for k, (f, hue) in fits.items()
        ]
        points = (
            markup.keyed("fitted points", GREY, "dot"),
            markup.keyed("held-out points", INK, "ring"),
        )
        self.readout.value = (
            markup.figure(f"{len(local.windows)}", "windows" if local.windows[1:] else "window")
            + markup.tag("section", markup.table(["Held-out points", "RMS error"], rows))
            + markup.legend(*points)
            + self.about()
        )
        key = f"local {id(signal)}"
        return panels(both, kernels, widths=(5, 2), gap=0.07, height=None, legend=False, key=key)

    def _pick_signal(self) -> tuple[Track, int, str]:
        """Short tracks have too few windows to teach anything, so the simulation comes first."""
        longest = sorted(self.session.work.trips, key=len, reverse=True)[:MOST_LISTED]
        options = [(f"track {track.id} ({len(track):,} points)", track) for track in longest]
        place = len(options) if longest and len(longest[0]) >= ENOUGH_POINTS else 0
        options.insert(place, ("Simulated: calm, with a burst", self._simulated))
        track, d = self.signal.offer(options, keep=False), self.pick_coordinate(self.coordinate)
        show(self.coordinate, track is not self._simulated)
        if track is self._simulated:
            return track, 0, "value"
        return track, d, self.session.work.scene.names[d]

    def _fit_sliders(self, track: Track, points: int) -> None:
        """Ranges that suit the signal, and for a new signal values that do."""
        self.window.max = min(points, 300)
        if track is not self._fitted:
            self.window.value = max(points // 6, 6)
        self.step.min = 1
        self.step.max = self.window.value
        self.step.min = min(-(-points // MOST_WINDOWS), self.step.max)
        if track is not self._fitted:
            self.step.value, self._fitted = self.window.value // 2, track


_signal = lru_cache(maxsize=2)(Signal.of)


def _calm_with_burst() -> Track:
    rng, t = np.random.default_rng(0), np.linspace(0, 20, 300)
    burst = np.exp(-(((t - 14) / 2.2) ** 4))
    wave = np.sin(0.4 * t) + burst * np.sin(8 * t)
    return Track(wave + rng.normal(0, 0.15, len(t)), t)
