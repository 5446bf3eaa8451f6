"""Chapter 10: timing a job at several sizes, and reading off how it grows."""

import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.lessons.explorer import Explorer, menu, slider
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, INK, colour
from gptraj_nb.plots.traces import Trace

TIME = "time (ms)"


def seconds(job: Callable[[], Any], repeats: int = 3) -> float:
    """The quickest of a few runs, since interruptions only ever add time."""
    return min(timeit.repeat(job, number=1, repeat=repeats))


@dataclass(frozen=True, eq=False)
class Growth:
    """The time that a job took at each size."""

    sizes: Array
    seconds: Array

    @property
    def exponent(self) -> float:
        """p in time ∝ size^p, over the three largest sizes, where overhead matters least."""
        return float(np.polyfit(np.log(self.sizes[-3:]), np.log(self.seconds[-3:]), 1)[0])

    def trace(self, hue: str, name: str) -> Trace:
        return traces.marked(self.sizes, 1000 * self.seconds, hue, name)


def measure(job: Callable[[Any], Any], inputs: Mapping[int, Any]) -> Growth:
    """Time job(input) for the input of each size."""
    times = [seconds(partial(job, given)) for given in inputs.values()]
    return Growth(np.array(list(inputs)), np.array(times))


def plot_growth(growths: Mapping[str, Growth], size: str) -> Figure:
    data = [
        growth.trace(colour(k), f"{name}: p = {growth.exponent:z.1f}")
        for k, (name, growth) in enumerate(growths.items())
    ]
    return panels(Panel(data, "", size, TIME, log="xy"))


def explore_exponent(growths: Mapping[str, Growth]) -> Explorer:
    """A menu picks a measurement; a slider tilts a power law through its last point."""

    def draw(name: str, exponent: float) -> Figure:
        growth = growths[name]
        sizes = growth.sizes[-1] * np.array([0.01, 1, 10])
        law = 1000 * growth.seconds[-1] * (sizes / growth.sizes[-1]) ** exponent
        data = [
            traces.line(sizes, law, INK, "power law", 1.5, "dash"),
            growth.trace(BLUE, "measured"),
        ]
        return panels(
            Panel(data, "", "size", TIME, (2, 100_000), (0.01, 1e6), "xy"),
            height=300,
            title=f"With p = {exponent:.1f}, ten times the size takes {law[-1] / 1000:.2g} s",
        )

    return Explorer(draw, name=menu("job", growths), exponent=slider("p", 1.0, 0.0, 3.5, 0.1))


def rows(growths: Mapping[str, Growth], expected: Sequence[int]) -> list[dict[str, Any]]:
    """Measured exponents beside those of the paper."""
    pairs = zip(growths.items(), expected, strict=True)
    return [{"job": name, "paper": p, "measured": growth.exponent} for (name, growth), p in pairs]
