"""Chapter 4: looking for a sudden change in the windows' hyperparameters (B Fig. 7)."""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.local import LocalGP, fit_local
from gptraj_nb.lessons.windows import HYPERPARAMETERS, POSITION, TIME, hyperparameters
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, INK, colour
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

REPORTED_CHANGE = 8.0


def quickening(change: float, seed: int = 0, points: int = 600) -> Track:
    """17 s of a smooth random movement whose length scale drops from 1 s to 0.2 s at `change`."""
    rng = np.random.default_rng(seed)
    t, coarse = np.linspace(0, 17, points), np.arange(0, 90, 0.5)
    shape = GP(coarse, GP(amplitude=0.3).sample(coarse, seed=rng)[0], 0.3, noise=1e-6)
    clock = t + 4 * np.maximum(t - change, 0)
    return Track(shape.predict(clock)[0] + rng.normal(0, 0.02, points), t)


def slide(track: Track, dimension: int = 0, points: int = 300) -> LocalGP:
    """Windows of 30 with step 10 over this many frames, spread evenly in time."""
    frames = np.searchsorted(track.t, np.linspace(track.t[0], track.t[-1], points))
    return fit_local(track.t[frames], track.points[frames, dimension], window=30, step=10)


def plot_quickening(track: Track, local: LocalGP, change: float) -> Figure:
    signal, scales = track.points[:, 0], hyperparameters(local.windows)[:, 1]
    found = traces.marked(local.centres, scales, BLUE)
    return panels(
        Panel([traces.dots(track.t, signal, size=3), _mark(change, signal)], "", TIME, POSITION),
        Panel([found, _mark(change, scales)], "", TIME, HYPERPARAMETERS[1], log="y"),
        height=220,
    )


def plot_trials(fits: Sequence[Sequence[LocalGP]]) -> Figure:
    """B Fig. 7: fits[coordinate][trial] as a row for each coordinate, a colour for each trial."""
    result = []
    for axis, trials in zip("xyz", fits, strict=True):
        found = [hyperparameters(local.windows) for local in trials]
        for k, name in enumerate(HYPERPARAMETERS):
            data = [
                traces.line(local.centres, values[:, k], colour(j), f"trial {j + 1}", 1.5)
                for j, (local, values) in enumerate(zip(trials, found, strict=True))
            ]
            data.append(_mark(REPORTED_CHANGE, np.vstack(found)[:, k]))
            result.append(Panel(data, f"{axis}: {name}", TIME, log="y"))
    return panels(*result, columns=3, height=150)


def _mark(time: float, values: Array) -> Trace:
    return traces.line([time, time], [values.min(), values.max()], INK, f"{time:g} s", 1, "dash")
