"""Chapter 4: one kernel for a whole movement, against one for each window (B Fig. 1-6)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.local import LocalGP, fit_local
from gptraj_nb.lessons.explorer import Explorer, slider, steps
from gptraj_nb.lessons.layout import BAND, padded
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREEN, GREY, INK, RED, colour
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

TIME, POSITION = "time (s)", "x (m)"
HYPERPARAMETERS = "amplitude (m)", "length scale (s)", "noise sd (mm)"


def mixed_sample(trials: Sequence[Track], count: int, seed: int = 0) -> tuple[Array, Array]:
    """Time and x of `count` random frames, each taken from a random trial."""
    rng = np.random.default_rng(seed)
    frames = rng.choice(min(map(len, trials)), count, replace=False)
    picks = zip(rng.integers(len(trials), size=count), frames, strict=True)
    t, x = np.transpose(sorted((trials[k].t[i], trials[k].points[i, 0]) for k, i in picks))
    return t, x


def hyperparameters(gps: Sequence[GP]) -> Array:
    """Shape (len(gps), 3), in the order of HYPERPARAMETERS."""
    return np.array([(gp.amplitude, gp.length_scale, 1000 * gp.noise**0.5) for gp in gps])


def plot_trials(trials: Sequence[Track]) -> Figure:
    def lines(d: int) -> list[Trace]:
        return [
            traces.line(trial.t, trial.points[:, d], colour(k), f"trial {trial.id}", 1.3)
            for k, trial in enumerate(trials)
        ]

    return panels(*(Panel(lines(d), "", TIME, f"{axis} (m)") for d, axis in enumerate("xyz")))


def plot_ascent(history: Array, likelihoods: Sequence[float]) -> Figure:
    """B Fig. 6: the likelihood and the log parameters at each step of the ascent."""
    count = np.arange(len(history))
    names = "σf: log of amplitude²", "σl: log of 1 / length scale²", "σn: log of noise variance"
    lines = [traces.line(count, history[:, k], colour(k), name) for k, name in enumerate(names)]
    return panels(
        Panel([traces.line(count, likelihoods, INK)], "", "step", "log likelihood"),
        Panel(lines, "", "step", "log parameter"),
        height=220,
    )


def plot_fits(curves: Mapping[str, Curve], t: Array, x: Array) -> Figure:
    """A panel for each curve, with the points it was fitted to."""
    times = np.linspace(t[0], t[-1], 900)
    result = []
    for title, curve in curves.items():
        data = [*traces.curve(curve, times, BLUE, BAND, width=1.5), _frames(t, x)]
        result.append(Panel(data, title, TIME, POSITION, y_range=padded(x, 0.15)))
    return panels(*result)


def plot_superposed(local: LocalGP, t: Array, x: Array) -> Figure:
    """B Fig. 3: every window's fit over its own span."""
    data = []
    for gp in local.windows:
        span = np.linspace(gp.x[0], gp.x[-1], 120)
        data += traces.curve(gp, span, BLUE, "a window's mean and 95% band", width=1)
    return panels(Panel([*data, _frames(t, x)], "", TIME, POSITION), height=300)


def plot_history(local: LocalGP, whole: GP) -> Figure:
    """B Fig. 4: each window's hyperparameters and likelihood, beside the global kernel's."""
    borrowed = [replace(whole, x=gp.x, y=gp.y, offset=gp.offset) for gp in local.windows]
    own, shared = (
        np.column_stack([hyperparameters(gps), [gp.log_likelihood / len(gp.x) for gp in gps]])
        for gps in (local.windows, borrowed)
    )
    result = []
    for k, name in enumerate([*HYPERPARAMETERS, "log likelihood / point"]):
        data = [
            traces.marked(local.centres, own[:, k], BLUE, "local kernel"),
            traces.line(local.centres, shared[:, k], RED, "global kernel", 2, "dash"),
        ]
        limits = (0, 1.15 * max(own[:, k].max(), shared[:, k].max())) if k < 3 else None
        result.append(Panel(data, "", "middle of the window (s)", name, y_range=limits))
    return panels(*result, columns=2, height=160)


def explore_window(t: Array, x: Array) -> Explorer:
    """Sliders move one window along the points and set its size."""
    times = np.linspace(t[0], t[-1], 300)

    def draw(place: int, size: int) -> Figure:
        rows = slice(start := place * (len(t) - size) // 100, start + size)
        (gp,) = fit_local(t[rows], x[rows], size, size).windows
        data = [
            *traces.curve(gp, times, GREEN, "the window's mean and 95% band"),
            traces.dots(t, x, GREY, "other frames", 4),
            traces.dots(gp.x, gp.y, INK, "frames in the window", 6),
        ]
        amplitude, length_scale, noise = hyperparameters([gp])[0]
        return panels(
            Panel(data, "", TIME, POSITION, y_range=padded(x, 0.3)),
            title=f"Amplitude {amplitude:.2f} m, length scale {length_scale:.2f} s, "
            f"noise sd {noise:.0f} mm",
        )

    return Explorer(
        draw,
        place=slider("place (%)", 30, 0, 100, 2),
        size=steps("points in the window", 30, [6, 10, 20, 30, 50, len(t)]),
    )


def _frames(t: Array, x: Array) -> Trace:
    return traces.dots(t, x, INK, "frames", 4)
