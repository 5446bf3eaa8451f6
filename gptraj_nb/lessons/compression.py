"""Chapter 5: what SiGPR reads, what it returns, and how many support points it needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.sigpr import sigpr
from gptraj_nb.lessons.explorer import Explorer, menu, slider
from gptraj_nb.lessons.layout import POSITION, PROGRESS, U, padded
from gptraj_nb.lessons.report import rms
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREY, INK, RED, colour
from gptraj_nb.plots.traces import Trace

OBJECTIVES = {"with midpoints": True, "Eq. 13 as printed": False}
SUPPORT = "support points K"


@dataclass(frozen=True)
class Wave:
    """A curve whose mean makes this many cycles from 0 to 1, inside a band of constant width."""

    cycles: float

    def predict(self, u: Array) -> tuple[Array, Array]:
        return np.sin(2 * np.pi * self.cycles * u + 1), np.full(len(u), 0.1**2)


def misfit(fit: Curve, target: Curve, u: Array = U) -> tuple[Array, Array]:
    """The errors of the mean and of the standard deviation at each u."""
    (mean, variance), (true_mean, true_variance) = fit.predict(u), target.predict(u)
    return mean - true_mean, np.sqrt(variance) - np.sqrt(true_variance)


def plot_readings(target: Curve, support: int) -> Figure:
    """Fig. 7: the 2K - 1 slices that SiGPR reads."""
    u = np.linspace(0, 1, 2 * support - 1)
    mean, variance = target.predict(u)
    data = traces.curve(target, U, BLUE, "target")
    for first, hue, name in (0, INK, "slices at support points"), (1, RED, "slices midway"):
        bars = {"array": 1.96 * np.sqrt(variance[first::2]), "color": hue, "thickness": 1.2}
        data.append(traces.dots(u[first::2], mean[first::2], hue, name) | {"error_y": bars})
    return panels(Panel(data, "", PROGRESS, POSITION))


def _overlay(fit: GP, target: Curve, u: Array) -> list[Trace]:
    mean, variance = fit.predict(u)
    edges = [traces.line(u, mean + z * np.sqrt(variance), RED, None, 1) for z in (-1.96, 1.96)]
    return [
        *traces.curve(target, u, BLUE, "target"),
        traces.line(u, mean, RED, "SiGPR, with its 95% band", 2, "dash"),
        *edges,
        traces.dots(fit.x, fit.predict(fit.x)[0], RED, size=6),
    ]


def plot_result(fit: GP, target: Curve) -> Figure:
    """Fig. 8: the small GP over its target, and the support points that make it."""
    values = traces.dots(fit.x, fit.y, INK, "support values", 9, "circle-open")
    return panels(
        Panel(_overlay(fit, target, U), "The fit", PROGRESS, POSITION),
        Panel([*_overlay(fit, target, U), values], "With its support values", PROGRESS),
    )


def plot_beyond(fit: GP, target: Curve) -> Figure:
    """The fit on both sides of the end of its span."""
    end = fit.x[-1]
    limits = padded(target.predict(U)[0], 0.8)
    border = traces.line([end, end], limits, INK, "end of the span", 1, "dot")
    return panels(Panel([*_overlay(fit, target, U), border], "", PROGRESS, POSITION, None, limits))


def explore_support(target: Curve) -> Explorer:
    """A slider for K and a menu for the objective."""
    limits = padded(target.predict(U)[0], 0.7)

    def draw(support: int, objective: str) -> Figure:
        fit = sigpr(target, support, midpoints=OBJECTIVES[objective])
        mean_error, sd_error = misfit(fit, target)
        floor = 1e-6
        errors = [
            traces.line(U, np.maximum(np.abs(sd_error), floor), GREY, "error of the sd", 1.5),
            traces.line(U, np.maximum(np.abs(mean_error), floor), INK, "error of the mean", 1.5),
        ]
        return panels(
            Panel(_overlay(fit, target, U), "", PROGRESS, POSITION, y_range=limits),
            Panel(errors, "", PROGRESS, "error (m)", y_range=(2e-5, 5), log="y"),
            title=f"RMSE of the mean {rms(mean_error):.4f} m, of the sd {rms(sd_error):.4f} m",
        )

    return Explorer(
        draw, support=slider(SUPPORT, 4, 2, 25), objective=menu("objective", OBJECTIVES)
    )


def plot_errors(target: Curve, supports: Sequence[int]) -> Figure:
    """The RMSE against K, for both objectives."""
    data: tuple[list[Trace], list[Trace]] = [], []
    for k, (name, midpoints) in enumerate(OBJECTIVES.items()):
        errors = [misfit(sigpr(target, size, midpoints=midpoints), target) for size in supports]
        for side, values in zip(data, rms(errors, axis=2).T, strict=True):
            side.append(traces.marked(supports, values, colour(k), name))
    return panels(
        Panel(data[0], "The mean", SUPPORT, "RMSE (m)", log="y"),
        Panel(data[1], "The standard deviation", SUPPORT, "RMSE (m)", log="y"),
    )


def plot_nyquist(cycles: Sequence[int]) -> Figure:
    """The RMSE of the mean against K for waves, with each wave's Nyquist limit."""
    supports, data = range(3, 4 * max(cycles) + 1), []
    for k, count in enumerate(cycles):
        errors = [rms(misfit(sigpr(Wave(count), size), Wave(count))[0]) for size in supports]
        data += [
            traces.line(supports, errors, colour(k), f"{count} cycles"),
            traces.line([2 * count + 1] * 2, [1e-6, 2], colour(k), None, 1, "dash"),
        ]
    return panels(Panel(data, "", SUPPORT, "RMSE of the mean", y_range=(2e-5, 2), log="y"))
