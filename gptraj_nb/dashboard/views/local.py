"""One signal under one kernel, and under a kernel for each window."""

from functools import lru_cache

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve
from gptraj_nb.curves.fit import fit_gp
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.local import fit_local
from gptraj_nb.dashboard import markup
from gptraj_nb.dashboard.controls import show
from gptraj_nb.dashboard.picture import Picture, axis, extent, shares
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views.base import NothingToShow, View
from gptraj_nb.plots import traces
from gptraj_nb.plots.style import BLUE, GREY, INK, RED
from gptraj_nb.tracks.track import Track

MOST_LISTED, MOST_POINTS, MOST_WINDOWS = 100, 1_200, 150
FEWEST_POINTS, ENOUGH_POINTS, HELD_OUT_EVERY = 8, 60, 5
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

    def redraw(self) -> Picture:
        track, d, name = self._pick_signal()
        (x, y), (held_x, held_y), whole = _prepared(track, d)
        self._fit_sliders(track, len(x))
        local = fit_local(x, y, self.window.value, self.step.value)
        fits: dict[str, tuple[Curve, str]] = {
            "global fit": (whole, RED),
            "fused fit": (local, BLUE),
        }

        picture = Picture(f"local {id(track)} {d}")
        span, grid = (x[0], x[-1]), np.linspace(x[0], x[-1], 400)
        values = axis(name, extent([y[:, None]], 0.15)[0])
        panel = picture.panel(
            axis("time", span), values, up=(0.42, 1), title="Global against fused"
        )
        panel.add(
            traces.dots(x, y, GREY, "fitted points", 4),
            traces.dots(held_x, held_y, INK, "held-out points", 5, "circle-open"),
        )
        rows = []
        for key, (fit, hue) in fits.items():
            band, mean = traces.curve(fit, grid, hue, key, self.session.level)
            panel.add(band, mean | {"line": {"color": hue, "width": 1.8}})
            error = np.sqrt(np.mean((fit.predict(held_x)[0] - held_y) ** 2))
            rows.append((markup.keyed(key, hue), markup.number(error)))
        for (title, of), across in zip(HYPERPARAMETERS.items(), shares(3, 0.07), strict=True):
            scale = axis(rangemode="tozero")
            panel = picture.panel(axis("time", span), scale, across, (0, 0.24), title)
            each = traces.line(local.centres, [of(gp) for gp in local.windows], BLUE, title, 2)
            panel.add(
                traces.line(span, [of(whole)] * 2, RED, "global", 1.5, "dash"),
                each | {"mode": "lines+markers", "marker": {"size": 4}},
            )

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
        return picture

    def _pick_signal(self) -> tuple[Track, int, str]:
        """Short tracks have too few windows to teach anything, so the simulation comes first."""
        longest = sorted(self.session.work.tracks, key=len, reverse=True)[:MOST_LISTED]
        options = [(f"track {track.id} ({len(track):,} points)", track) for track in longest]
        place = len(options) if longest and len(longest[0]) >= ENOUGH_POINTS else 0
        options.insert(place, ("Simulated: calm, with a burst", self._simulated))
        track, d = self.signal.offer(options, keep=False), self.pick_coordinate(self.coordinate)
        show(self.coordinate, track is not self._simulated)
        if track is self._simulated:
            return track, 0, "value"
        return track, d, self.session.scene.names[d]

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


@lru_cache(maxsize=2)
def _prepared(track: Track, d: int) -> tuple[Array, Array, GP]:
    """Times and values (2, n) to fit, those held out, and the global fit."""
    signal = np.array([track.t - track.t[0], track.points[:, d]])
    signal = signal[:, ~np.isnan(signal[1])]
    signal = signal[:, :: -(-signal.shape[1] // MOST_POINTS)]
    if signal.shape[1] < FEWEST_POINTS:
        raise NothingToShow(f"This signal has under {FEWEST_POINTS} points. Pick a longer one.")
    held = np.arange(signal.shape[1]) % HELD_OUT_EVERY == 2
    return signal[:, ~held], signal[:, held], fit_gp(*signal[:, ~held])


def _calm_with_burst() -> Track:
    rng, t = np.random.default_rng(0), np.linspace(0, 20, 300)
    burst = np.exp(-(((t - 14) / 2.2) ** 4))
    wave = np.sin(0.4 * t) + burst * np.sin(8 * t)
    return Track(wave + rng.normal(0, 0.15, len(t)), t)
