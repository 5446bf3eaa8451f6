"""Chapter 7: Fig. 9-13, and the error along the route."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.experiments.online import COLOURS, DEVIATION, MEAN, U
from gptraj_nb.lessons.experiment import SUPPORT, Run
from gptraj_nb.lessons.explorer import Explorer, menu, slider
from gptraj_nb.lessons.layout import LEARNED, PROGRESS, paths, plane, view
from gptraj_nb.lessons.report import rms
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREEN, INK, RED, colour
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.collection import Tracks

QUANTITIES = {"mean": MEAN, "standard deviation": DEVIATION}
RMSE = "RMSE (px)"


def plot_classes(tracks: Tracks) -> Figure:
    """Fig. 9."""
    labels = sorted(set(tracks.labels))
    data = [paths(tracks.labelled(label), None, colour(k)) for k, label in enumerate(labels)]
    return panels(plane(data, tracks.names), height=430)


def plot_models(
    models: Mapping[Hashable, RouteModel], tracks: Tracks, some: Sequence[Hashable]
) -> Figure:
    """Fig. 12, some classes over their tracks, and Fig. 13, all of them."""
    few = [paths(tracks.labelled(label), None) for label in some]
    every = []
    for k, label in enumerate(some):
        few += traces.route_path(models[label], colour(k))
    for k, model in enumerate(models.values()):
        every += traces.route_path(model, colour(k))
    return panels(
        plane(few, tracks.names, f"{len(some)} classes, over their tracks", **view(tracks)),
        plane(every, tracks.names, f"All {len(models)} classes", **view(tracks)),
        height=330,
    )


def _across_classes(values: Array) -> list[Trace]:
    """The mean, median and 95% range of (class, tracks added)."""
    counts = np.arange(1, values.shape[1] + 1)
    low, median, high = np.percentile(values, [2.5, 50, 97.5], axis=0)
    return [
        traces.band(counts, low, high, RED, "95% of classes"),
        traces.line(counts, values.mean(axis=0), BLUE, "mean", 2),
        traces.line(counts, median, INK, "median", 1.5, "dot"),
    ]


def plot_convergence(run: Run) -> Figure:
    """Fig. 10."""
    errors = rms(run.errors, axis=3)
    result = [
        Panel(
            _across_classes(errors[:, :, quantity, d]),
            f"The {name} of {axis}",
            LEARNED,
            RMSE,
            zero=True,
        )
        for name, quantity in QUANTITIES.items()
        for d, axis in enumerate("xy")
    ]
    return panels(*result, columns=2, height=170)


def plot_methods(runs: Mapping[str, Run]) -> Figure:
    """The error of the mean for each method, beside what sampling alone would give."""
    result = []
    for name, run in runs.items():
        counts = np.arange(1, total := run.seconds.shape[1])
        # The standard error of the mean of n tracks drawn from these `total`.
        spread = rms(run.truth[:, DEVIATION], axis=(1, 2)).mean()
        sampling = spread * np.sqrt((total - counts) / (counts * (total - 1)))
        data = [
            *_across_classes(run.rmse()),
            traces.line(counts, sampling, GREEN, "sampling alone"),
        ]
        result.append(
            Panel(data, name, LEARNED, "RMSE of the mean (px)", y_range=(0.005, 40), log="y")
        )
    return panels(*result)


def plot_times(runs: Mapping[str, Run]) -> Figure:
    """Fig. 11."""
    top = 1200 * max(np.percentile(run.seconds, 99) for run in runs.values())
    label = "time for one track (ms)"
    spreads = {name: _across_classes(1000 * run.seconds) for name, run in runs.items()}
    each = (Panel(data, name, LEARNED, label, y_range=(0, top)) for name, data in spreads.items())
    return panels(*each, height=220)


def plot_edges(runs: Mapping[str, Run]) -> Figure:
    """The finished models' errors along the route."""
    result = []
    for title, quantity in QUANTITIES.items():
        data = [
            traces.line(U, run.along_route(quantity), COLOURS[name], name, 2)
            for name, run in runs.items()
        ]
        supports = np.linspace(0, 1, SUPPORT)
        data.append(traces.dots(supports, 0 * supports, INK, "support points", 7, "triangle-up"))
        result.append(Panel(data, f"The {title}", PROGRESS, RMSE))
    return panels(*result)


def explore_class(runs: Mapping[str, Run], tracks: Tracks) -> Explorer:
    """Menus pick a class and a method; a slider sets how many tracks it has learned."""
    first = next(iter(runs.values()))
    frame = view(tracks)

    def draw(label: Hashable, method: str, count: int) -> Figure:
        run, row = runs[method], first.labels.index(label)
        x, y = run.online[row, count - 1, MEAN].T
        errors = run.errors[row, count - 1, MEAN]
        route = [paths(tracks.labelled(label)[:count]), traces.line(x, y, INK, "online mean", 2)]
        along = [
            traces.line(U, errors[:, d], colour(d), f"error in {a}") for d, a in enumerate("xy")
        ]
        return panels(
            plane(route, tracks.names, **frame),
            Panel(along, "", PROGRESS, "online less batch (px)", y_range=(-10, 10)),
            height=300,
            title=f"RMSE of the mean: {rms(errors):.2f} px",
        )

    total = first.seconds.shape[1]
    return Explorer(
        draw,
        label=menu("class", first.labels, int(first.rmse()[:, -1].argmax())),
        method=menu("method", runs),
        count=slider("tracks", total, 1, total),
    )
