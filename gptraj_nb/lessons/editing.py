"""Chapter 8: routes as things to cut up and put together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gptraj_nb.lessons.explorer import Explorer, slider
from gptraj_nb.lessons.layout import U, padded, paths, plane
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREY, colour
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

NAMES = "x (m)", "y (m)"
Routes = Mapping[str, RouteModel]


def _drawn(routes: Routes, first_colour: int = 0) -> list[Trace]:
    pairs = enumerate(routes.items(), start=first_colour)
    return [
        trace for k, (name, model) in pairs for trace in traces.route_path(model, colour(k), name)
    ]


def plot_steps(stages: Mapping[str, Routes], tracks: Sequence[Track] = ()) -> Figure:
    """A panel for each stage of an edit, with the tracks behind the last."""
    result, used = [], 0
    for k, (title, routes) in enumerate(stages.items(), start=1):
        behind = [paths(tracks)] if tracks and k == len(stages) else []
        result.append(plane([*behind, *_drawn(routes, used)], NAMES, title))
        used += len(routes)
    return panels(*result, height=330)


def explore_fork(first: RouteModel, second: RouteModel) -> Explorer:
    """A slider sets where two routes are cut; their starts are merged into one trunk."""
    ends = np.vstack([first.predict(U)[0], second.predict(U)[0]])
    frame: dict[str, Any] = {"x_range": padded(ends[:, 0]), "y_range": padded(ends[:, 1])}
    widths = np.sqrt(first.merge(second).exact(U)[1][:, 0])

    def draw(at: float) -> Figure:
        (start, end), (other_start, other_end) = first.split(at), second.split(at)
        trunk = start.merge(other_start)
        routes = {"trunk": trunk, "first branch": end, "second branch": other_end}
        width = trunk.exact(1)[1][0, 0] ** 0.5
        along = [traces.line(U, widths, GREY), traces.dots([at], [width], BLUE, size=11)]
        return panels(
            plane(_drawn(routes), NAMES, **frame),
            Panel(along, "", "cut at progress", "sd in x at the trunk's end (m)", log="y"),
            height=400,
            title=f"At the trunk's end the sd in x is {width:.1f} m",
        )

    return Explorer(draw, at=slider("cut at progress", 0.3, 0.1, 0.9, 0.02))
