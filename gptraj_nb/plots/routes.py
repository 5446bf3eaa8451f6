"""Ready-made figures of tracks, route models and scenes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import plotly.graph_objects as go

from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.style import as_text, colour, figure
from gptraj_nb.tracks.collection import default_names
from gptraj_nb.tracks.track import Track

Routes = RouteModel | Mapping[Hashable, RouteModel] | None


def paths(
    routes: Routes = None,
    tracks: Iterable[Track] = (),
    level: float = 0.95,
    axes: tuple[int, int] = (0, 1),
) -> go.Figure:
    """Routes and tracks in the plane of two coordinates. 1-D ones are drawn against progress."""
    models, shown, names = _contents(routes, tracks)
    if len(names) == 1:
        return coordinates(models, shown, level, names)
    data = [traces.polylines(traces.track_paths(shown, axes), name="tracks")] if shown else []
    for index, (label, model) in enumerate(models.items()):
        data += _grouped(traces.route_path(model, colour(index), label, level, axes), index)
    layout = _layout(models, level) | {"height": 520}
    return figure(data, names[axes[0]], names[axes[1]], equal=True, **layout)


def coordinates(
    routes: Routes = None,
    tracks: Iterable[Track] = (),
    level: float = 0.95,
    names: Sequence[str] | None = None,
) -> go.Figure:
    """Each coordinate against progress, one panel for each of the first six."""
    models, shown, found = _contents(routes, tracks)
    names = (names or found)[:6]
    align = next((model.align for model in models.values()), "time")
    result = figure(**_layout(models, level), height=150 + 170 * len(names))
    result.set_subplots(len(names), 1, shared_xaxes=True, vertical_spacing=0.1 / len(names))
    for dimension, name in enumerate(names):
        signals = traces.track_signals(shown, dimension, align)
        data = [traces.polylines(signals, name="tracks")] if shown else []
        for index, (label, model) in enumerate(models.items()):
            data += _grouped(
                traces.route_signal(model, dimension, colour(index), label, level), index
            )
        hidden = {"showlegend": False} if dimension else {}
        result.add_traces([trace | hidden for trace in data], dimension + 1, 1)
        result.update_yaxes(title_text=as_text(name), row=dimension + 1)
    return result.update_xaxes(title_text=f"progress by {align}", row=len(names))


def _contents(
    routes: Routes, tracks: Iterable[Track]
) -> tuple[Mapping[Hashable, RouteModel], list[Track], Sequence[str]]:
    """The routes by label, the tracks in their frame, and the coordinates' names."""
    models: Mapping[Hashable, RouteModel]
    models = {"mean": routes} if isinstance(routes, RouteModel) else routes or {}
    shown = list(tracks)
    first = next(iter(models.values()), shown[0] if shown else None)
    if first is None:
        raise ValueError("There is nothing to draw. Give a model, a scene or tracks.")
    names = getattr(routes, "names", None) or getattr(tracks, "names", None)
    names = names or default_names(first.dimensions, first.frame)
    return models, [track.in_frame(first.frame) for track in shown], names


def _grouped(data: list[traces.Trace], index: int) -> list[traces.Trace]:
    return [trace | {"legendgroup": str(index)} for trace in data]


def _layout(models: Mapping[Hashable, RouteModel], level: float) -> dict:
    title = f"Shaded: where {100 * level:g}% of a new track's points fall" if models else ""
    beside = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top", "tracegroupgap": 0}
    return {"title": {"text": title, "font": {"size": 13}, "x": 0.5}, "legend": beside}
