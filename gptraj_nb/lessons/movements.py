"""Chapter 13: demonstrations, and the movements adapted from them."""

from collections.abc import Mapping

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.lessons.explorer import Explorer, slider
from gptraj_nb.lessons.layout import PROGRESS, U, paths, plane
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREY, INK, RED, colour
from gptraj_nb.tracks.collection import Tracks

REACH = 8.0  # mm by which the sliders can move a point


def plot_task(demonstrations: Tracks, targets: Array) -> Figure:
    """The demonstrations and the points to hit, beside their coordinates against time."""
    wanted = traces.dots(targets[:, 0], targets[:, 1], RED, "wanted", 11, "x")
    timed = [
        traces.polylines(
            [np.c_[each.t, each.points[:, d]] for each in demonstrations], colour(d), name, 0.8
        )
        for d, name in enumerate("xy")
    ]
    shown = paths(demonstrations, "demonstrations", INK)
    return panels(
        plane([shown, wanted], demonstrations.names),
        Panel(timed, "", "time (s)", "position (mm)"),
        height=300,
    )


def plot_adapted(mean: Array, adapted: Mapping[str, Array], targets: Array) -> Figure:
    """A panel for each adapted path, over the mean that it came from."""
    under = traces.line(mean[:, 0], mean[:, 1], GREY, "mean of the demonstrations", 1.5, "dash")
    wanted = traces.dots(targets[:, 0], targets[:, 1], RED, "wanted", 11, "x")
    return panels(
        *(
            plane(
                [under, traces.line(path[:, 0], path[:, 1], BLUE, "adapted"), wanted],
                ["x (mm)", "y (mm)"],
                title,
            )
            for title, path in adapted.items()
        ),
        height=280,
    )


def explore_via_points(model: RouteModel, demonstrations: Tracks) -> Explorer:
    """Two rings to drag: a point halfway, and the goal. The start stays where it was."""
    u, background = np.array([0, 0.5, 1]), paths(demonstrations, "demonstrations")
    start, via, goal = model.mean(u)
    low, high = model.mean(U).min(axis=0) - 1.5 * REACH, model.mean(U).max(axis=0) + 1.5 * REACH
    before = np.linalg.norm(model.mean(U, derivative=1), axis=1)

    def draw(via_x: float, via_y: float, goal_x: float, goal_y: float) -> Figure:
        adapted = model.through(u, [start, [via_x, via_y], [goal_x, goal_y]])
        rings = traces.handles([via_x, goal_x], [via_y, goal_y], RED)
        path = [background, *traces.route_path(adapted, BLUE, "adapted", u=U[::2]), rings]
        speeds = [
            traces.line(U * model.duration[0], before, GREY, "mean before", 1.5, "dash"),
            traces.line(
                U * model.duration[0], np.linalg.norm(adapted.mean(U, derivative=1), axis=1), BLUE
            ),
        ]
        x_range, y_range = np.transpose([low, high])
        return panels(
            plane(path, demonstrations.names, x_range=x_range, y_range=y_range),
            Panel(speeds, "", "time (s)", "speed (mm/s)", y_range=(0, 1.7 * before.max())),
            height=340,
        )

    sliders = {
        f"{name}_{axis}": slider(f"{name} {axis} (mm)", at + shift, at - REACH, at + REACH, 0.5)
        for name, point, shift in (("via", via, 0.0), ("goal", goal, -4.0))
        for axis, at in zip("xy", point.round().tolist(), strict=True)
    }
    return Explorer(draw, (), [("via_x", "via_y"), ("goal_x", "goal_y")], **sliders)


def plot_alignments(models: Mapping[str, RouteModel], strides: Tracks, dimension: int) -> Figure:
    """One coordinate of each model, over the tracks as it aligns them."""
    result = []
    for title, model in models.items():
        aligned = [np.c_[U, each] for each in model.placed(strides).at(U)[:, :, dimension]]
        route = traces.route_signal(model, dimension, BLUE, "mean and 95% band")
        data = [traces.polylines(aligned, name="strides"), *route]
        result.append(Panel(data, title, PROGRESS, strides.names[dimension]))
    return panels(*result, share_y=True)
