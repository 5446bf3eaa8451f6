"""Chapter 3: fusing against combining, on one slice and along a chain of local models."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve, combine, fuse
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.local import fit_local
from gptraj_nb.lessons.explorer import Explorer, slider, steps
from gptraj_nb.lessons.layout import BAND
from gptraj_nb.lessons.regression import AXES, TIMES, true_path
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREEN, INK, RED, colour
from gptraj_nb.plots.traces import Trace


@dataclass(frozen=True)
class Gaussian:
    """A curve that is the same at every x."""

    mean: float
    variance: float

    def predict(self, x: Array) -> tuple[Array, Array]:
        return np.full(len(x), self.mean), np.full(len(x), self.variance)


def explore_slice() -> Explorer:
    """Fig. 6, with sliders for the second Gaussian."""
    y = np.linspace(-2.5, 5, 501)

    def density(curve: Curve, hue: str, name: str, dash: str = "solid") -> Trace:
        (mean,), (variance,) = curve.predict(np.zeros(1))
        height = np.exp(-0.5 * (y - mean) ** 2 / variance) / np.sqrt(2 * np.pi * variance)
        return traces.line(y, height, hue, f"{name}: N({mean:.2f}, {variance:.2f})", dash=dash)

    def draw(mean: float, variance: float, weight: float) -> Figure:
        parts = [Gaussian(0.0, 0.1), Gaussian(mean, variance)]
        data = [
            density(parts[0], BLUE, "first", "dot"),
            density(parts[1], RED, "second", "dot"),
            density(combine(parts, [1, weight]), GREEN, "combined"),
            density(fuse(parts, [1, weight]), INK, "fused"),
        ]
        return panels(Panel(data, x="position (m)", y="density (1/m)", y_range=(0, 1.9)))

    return Explorer(
        draw,
        mean=slider("second mean (m)", 1.0, 0.0, 3.0, 0.1),
        variance=slider("second variance (m²)", 0.3, 0.05, 1.5, 0.05),
        weight=steps("second weight", 1, [0.1, 0.2, 0.5, 1, 2, 5, 10]),
    )


def plot_curves(curves: Mapping[str, Curve]) -> Figure:
    """A panel for each curve, with the true path; GPs show their readings."""
    result = []
    for title, curve in curves.items():
        data = traces.curve(curve, TIMES, BLUE, BAND)
        if isinstance(curve, GP):
            data.append(traces.dots(curve.x, curve.y, INK, "readings", 4))
        result.append(Panel([*data, _truth()], title, **AXES, y_range=(-5.5, 5.5)))
    return panels(*result, height=240)


def plot_together(curves: Mapping[str, Curve], span: tuple[float, float] = (0, 10)) -> Figure:
    """Curves and their 95% bands on one pair of axes."""
    x, data = np.linspace(*span, 161), []
    for k, (name, curve) in enumerate(curves.items()):
        data += traces.curve(curve, x, colour(k), name)
    return panels(Panel(data, **AXES))


def explore_chain(t: Array, y: Array) -> Explorer:
    """A slider sets the size of the links; the panels show both fusions' errors."""

    def draw(window: int) -> Figure:
        local = fit_local(t, y, window, step=window // 2)
        fades = [np.column_stack([TIMES, row]) for row in local.weights(TIMES)]
        weights = traces.polylines(fades, INK, opacity=0.8)
        result = [Panel([weights], "The fading weights", AXES["x"], "weight", y_range=(0, 1.05))]
        fusions: dict[str, Curve] = {"Equal weights": fuse(local.windows), "Fading weights": local}
        for title, curve in fusions.items():
            mean, variance = curve.predict(TIMES)
            error, reach = mean - true_path(TIMES), 1.96 * np.sqrt(variance)
            data = [
                traces.line([0, 10], [0, 0], INK, width=1, dash="dash"),
                traces.band(TIMES, error - reach, error + reach),
                traces.line(TIMES, error, BLUE, "fused mean and 95% band, less the true path"),
            ]
            result.append(Panel(data, title, AXES["x"], "error (m)", y_range=(-1, 1)))
        return panels(*result, title=f"Links: {len(local.windows)}")

    return Explorer(draw, window=steps("readings in a link", 20, [10, 12, 16, 20, 30, 40, 60]))


def _truth() -> Trace:
    return traces.line(TIMES, true_path(TIMES), INK, "true path", 1.5, "dash")
