"""Chapter 6: a model that grows one track at a time."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from gptraj_nb.experiments.online import COLOURS, EXACT, U, mean_and_deviation, steps
from gptraj_nb.lessons.explorer import Explorer, play_button, slider
from gptraj_nb.lessons.layout import (
    BAND,
    INSIDE,
    LEARNED,
    POSITION,
    PROGRESS,
    paths,
    plane,
    signals,
    view,
)
from gptraj_nb.lessons.report import rms
from gptraj_nb.model.coverage import coverage
from gptraj_nb.model.learn import learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, INK, RED
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track


def stages(tracks: Sequence[Track], support: int | None = None) -> list[RouteModel]:
    """The model after each track."""
    return list(accumulate(tracks[1:], RouteModel.add, initial=learn(tracks[:1], support)))


def explore_stream(tracks: Tracks, unseen: Tracks) -> Explorer:
    """A play button adds the tracks one by one."""
    models = stages(tracks, support=10)
    held = [100 * coverage(model.band, unseen) for model in models]

    def draw(count: int) -> Figure:
        x, y = tracks[count - 1].points.T
        route = [
            paths(tracks[:count], "earlier tracks"),
            *traces.route_path(models[count - 1], BLUE, BAND),
            traces.line(x, y, RED, "newest track", 1.5),
        ]
        record = [
            traces.line([1, len(tracks)], [95, 95], INK, None, 1, "dash"),
            traces.line(np.arange(1, count + 1), held[:count]),
            traces.dots([count], [held[count - 1]], RED),
        ]
        return panels(
            plane(route, tracks.names, **view(tracks)),
            Panel(record, "", LEARNED, INSIDE, (0, len(tracks) + 1), (0, 104)),
            height=360,
            title=f"Tracks: {count}. The band holds {held[count - 1]:.0f}% of unseen points",
        )

    count = slider("tracks", 12, 1, len(tracks))
    return Explorer(draw, [play_button(count)], count=count)


def plot_drift(tracks: Sequence[Track], support: int) -> Figure:
    """Each online method's distance from the uncompressed combination of the same tracks."""
    taken = list(steps(tracks, support))
    truth = np.array([mean_and_deviation(*step.models[EXACT].exact(U)) for step in taken])
    counts = np.arange(1, len(tracks) + 1)
    sides: dict[str, list] = {"The mean": [], "The standard deviation": []}
    for name, hue in COLOURS.items():
        errors = rms([step.predicted[name] for step in taken] - truth, axis=(2, 3))
        for side, error in zip(sides.values(), errors.T, strict=True):
            side.append(traces.line(counts, error, hue, name, 2))
    return panels(*(Panel(data, key, LEARNED, "RMSE (m)", log="y") for key, data in sides.items()))


def plot_signals(models: Mapping[str, RouteModel], tracks: Sequence[Track], name: str) -> Figure:
    """A panel for each 1-D model, over the same tracks."""
    result = []
    for title, model in models.items():
        data = [signals(tracks, name), *traces.route_signal(model, 0, BLUE, BAND)]
        result.append(Panel(data, title, PROGRESS, POSITION))
    return panels(*result, share_y=True)
