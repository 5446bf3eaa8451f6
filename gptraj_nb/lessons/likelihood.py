"""Chapter 1: the surface of Eq. 4, and where gradient steps end on it."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fit import climb
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.lessons.explorer import Explorer, steps
from gptraj_nb.lessons.regression import AXES, posterior
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, INK, RED

LENGTH_SCALES, NOISES = np.geomspace(0.1, 20, 70), np.geomspace(0.15, 3, 60)
DEPTH_SHOWN = 9


def surface(x: Array, y: Array) -> Array:
    """Eq. 4 at the best amplitude, shape (NOISES, LENGTH_SCALES)."""
    amplitudes = y.std() * np.geomspace(0.05, 10, 120)
    columns = []
    for length_scale in LENGTH_SCALES:
        # Along the kernel's eigenvectors V is diagonal, whatever the amplitude and the noise.
        sizes, directions = np.linalg.eigh(kernel(x, x, length_scale=length_scale))
        diagonal = amplitudes[:, None, None] ** 2 * sizes + NOISES[:, None] ** 2
        terms = ((y - y.mean()) @ directions) ** 2 / diagonal + np.log(2 * np.pi * diagonal)
        columns.append(-0.5 * terms.sum(axis=2).min(axis=0))
    return np.transpose(columns)


def explore_climb(x: Array, y: Array) -> Explorer:
    """Sliders set where the climb starts."""
    heights = surface(x, y)
    top = heights.max()
    contours = {
        "type": "contour",
        "x": LENGTH_SCALES,
        "y": NOISES,
        "z": np.maximum(heights, top - DEPTH_SHOWN - 1),
        "colorscale": [[0, "white"], [1, BLUE]],
        "contours": {"start": top - DEPTH_SHOWN - 0.2, "end": top - 0.2, "size": 0.5},
        "line": {"color": "white", "width": 0.6},
        "showscale": False,
        "hoverinfo": "x+y+z",
    }

    def draw(length_scale: float, noise: float) -> Figure:
        start = GP(x, y, y.std(), length_scale, noise**2, y.mean())
        end = climb(start, (LENGTH_SCALES[0], LENGTH_SCALES[-1]))
        across, up = [length_scale, end.length_scale], [noise, end.noise**0.5]
        marks = [
            traces.line(across, up, INK, width=1, dash="dot"),
            traces.dots(across[:1], up[:1], INK, "start", 10, "circle-open"),
            traces.dots(across[1:], up[1:], RED, "end of the climb", 13, "star"),
        ]
        labels = "Eq. 4: darker is likelier", "length scale (s)", "noise sd (m)"
        return panels(
            Panel([contours, *marks], *labels, LENGTH_SCALES[[0, -1]], NOISES[[0, -1]], "xy"),
            Panel(posterior(end), "The fit at the star", **AXES, y_range=(-5, 5)),
            height=290,
            title=f"Log likelihood {end.log_likelihood:.1f} at length scale {across[1]:.2f} s, "
            f"noise sd {up[1]:.2f} m",
        )

    return Explorer(
        draw,
        length_scale=steps("start length scale (s)", 5, [0.2, 0.3, 0.5, 1, 1.5, 2, 3, 5, 8, 15]),
        noise=steps("start noise sd (m)", 1.5, [0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 2.5]),
    )
