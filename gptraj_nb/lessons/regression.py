"""Chapter 1: priors, posteriors and noise."""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets as widgets
import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.gp import GP
from gptraj_nb.lessons.explorer import Explorer, slider
from gptraj_nb.lessons.layout import BAND
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, INK, RED, colour
from gptraj_nb.plots.traces import Trace
from gptraj_nb.plots.widget import Gesture

TIMES = np.linspace(0, 10, 161)
AXES: dict[str, Any] = {"x": "time (s)", "y": "position (m)"}
POSITIONS = (-4.0, 4.0)


def true_path(t: Array) -> Array:
    """A slow swing with a quicker one on top."""
    return 2 * np.sin(0.6 * t) + np.sin(2 * t)


def readings(count: int = 15, seed: int = 4) -> tuple[Array, Array]:
    """`true_path` at random times, with noise of standard deviation 0.5 as in Fig. 4."""
    rng = np.random.default_rng(seed)
    t = np.sort(rng.uniform(0, 10, count))
    return t, true_path(t) + rng.normal(0, 0.5, count)


def posterior(gp: GP, x: Array = TIMES, samples: int = 0) -> list[Trace]:
    """The band, functions drawn from the GP, the mean and the observations."""
    band, mean = traces.curve(gp, x, BLUE, BAND)
    drawn = gp.sample(x, samples, seed=1) if samples else ()
    thin = [traces.line(x, path, colour(k + 1), width=1) for k, path in enumerate(drawn)]
    return [band, *thin, mean, traces.dots(gp.x, gp.y, INK, "readings")]


def plot_readings(t: Array, y: Array) -> Figure:
    return panels(Panel([traces.dots(t, y)], **AXES, x_range=(0, 10)), height=200)


def plot_gps(gps: Mapping[str, GP], samples: int = 0) -> Figure:
    """A panel for each GP, with its key as the title."""
    each = (Panel(posterior(gp, samples=samples), title, **AXES) for title, gp in gps.items())
    return panels(*each, share_y=True)


def plot_kernels(length_scales: Sequence[float]) -> Figure:
    """For each length scale, one row of the covariance matrix above functions drawn with it."""
    above, below = [], []
    for length_scale in length_scales:
        prior = GP(length_scale=length_scale)
        row = traces.line(TIMES, prior.covariance(TIMES)[len(TIMES) // 2], INK)
        title = f"length scale {length_scale:g} s"
        above.append(Panel([row], title, y="k(5 s, t) (m²)", y_range=(0, 1.1)))
        drawn = enumerate(prior.sample(TIMES, 3, seed=1))
        lines = [traces.line(TIMES, path, colour(j), width=1.5) for j, path in drawn]
        below.append(Panel(lines, **AXES, y_range=(-3.2, 3.2)))
    return panels(*above, *below, columns=len(above), height=140)


def plot_fit(gp: GP, until: float = 10) -> Figure:
    """Fig. 4: the fit beside the path that made the readings."""
    x = np.linspace(0, until, 301)
    truth = traces.line(x, true_path(x), RED, "true path", 2, "dash")
    return panels(Panel([*posterior(gp, x), truth], **AXES))


def explore_posterior() -> Explorer:
    """Click to add readings; sliders set the hyperparameters."""
    points = [(2.0, 1.0), (3.0, 1.8), (7.0, -1.0)]

    def draw(length_scale: float, amplitude: float, noise: float) -> Figure:
        x, y = np.reshape(points, (-1, 2)).T
        gp = GP(x, y, amplitude, length_scale, noise**2)
        panel = Panel(posterior(gp, samples=3), **AXES, x_range=(0, 10), y_range=POSITIONS)
        title = f"Readings: {len(x)}. Log likelihood: {gp.log_likelihood:z.1f}"
        return panels(panel, height=300, title=title)

    clear = widgets.Button(description="Clear readings")
    explorer = Explorer(
        draw,
        [clear],
        length_scale=slider("length scale (s)", 1.0, 0.1, 4.0, 0.1),
        amplitude=slider("amplitude (m)", 1.5, 0.2, 3.0, 0.1),
        noise=slider("noise sd (m)", 0.1, 0.0, 1.5, 0.05),
    )

    def add(click: Gesture) -> None:
        points.append(tuple(click.point))
        explorer.redraw()

    def forget(_button: Any) -> None:
        points.clear()
        explorer.redraw()

    explorer.plot.on("click", add)
    clear.on_click(forget)
    return explorer
