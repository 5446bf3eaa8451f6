"""Figures of several panels, and the few traces that many chapters share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from gptraj_nb.arrays import Array
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.style import GREY, figure
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

Range = Sequence[float] | Array | None
PROGRESS = "progress u"
U = np.linspace(0, 1, 201)
# Pixels between rows: for tick labels, an axis title and the next row's title.
ROW_GAP = 85


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `log` names the logarithmic ones; ranges are in the data's units."""

    traces: Sequence[Trace]
    title: str = ""
    x: str = ""
    y: str = ""
    x_range: Range = None
    y_range: Range = None
    log: str = ""
    equal: bool = False


def panels(
    *items: Panel, columns: int = 0, height: int = 260, title: str = "", gap: float = 0
) -> go.Figure:
    """Panels in rows of `columns` (0: one row), each `height` pixels tall, above one legend."""
    columns = columns or len(items)
    rows = -(-len(items) // columns)
    inner = rows * height + (rows - 1) * ROW_GAP
    gap = gap or (0.09 if any(panel.y for panel in items[1:columns]) else 0.045)
    width = (1 + gap) / columns - gap
    data, titles, named = [], [], set()
    axes: dict[str, Any] = {}
    for index, panel in enumerate(items):
        n = str(index + 1) if index else ""
        left = index % columns * (width + gap)
        top = 1 - index // columns * (height + ROW_GAP) / inner
        axes[f"xaxis{n}"] = _axis(panel, "x", f"y{n}", left, left + width)
        axes[f"yaxis{n}"] = _axis(panel, "y", f"x{n}", top - height / inner, top)
        if panel.equal:
            axes[f"yaxis{n}"]["scaleanchor"] = f"x{n}"
        titles.append(_heading(panel.title, left + width / 2, top))
        for trace in panel.traces:
            data.append(trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"})
            if (name := trace.get("name")) and len(trace["x"]):
                data[-1] |= {"legendgroup": name, "showlegend": name not in named}
                named.add(name)
    above = 15 + 20 * any(panel.title for panel in items) + 35 * bool(title)
    below = 55 + 35 * bool(named)
    return figure(
        data,
        **axes,
        annotations=titles,
        title={"text": title, "x": 0.5, "y": 1, "pad": {"t": 14}, "font": {"size": 14}},
        legend={"x": 0.5, "xanchor": "center", "y": -55 / inner, "yanchor": "top"},
        margin={"t": above, "b": below},
        height=inner + above + below,
    )


def _axis(panel: Panel, name: str, anchor: str, start: float, end: float) -> dict[str, Any]:
    axis = {
        "title": {"text": getattr(panel, name), "standoff": 8, "font": {"size": 13}},
        "ticklabelstandoff": 4,
        "anchor": anchor,
        "domain": np.clip([start, end], 0, 1).tolist(),
    }
    limits = getattr(panel, f"{name}_range")
    if name in panel.log:
        values = np.concatenate([trace[name] for trace in panel.traces])
        decades = np.ptp(np.log10(values[values > 0] if limits is None else limits))
        ticks = np.outer(10.0 ** np.arange(-6, 9), [1] if decades > 2.5 else [1, 2, 5])
        axis |= {"type": "log", "tickvals": ticks.ravel().tolist(), "tickformat": ",~f"}
        limits = None if limits is None else np.log10(limits)
    return axis if limits is None else axis | {"range": np.asarray(limits).tolist()}


def _heading(text: str, x: float, y: float) -> dict[str, Any]:
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper"}
    return place | {
        "text": text or " ",
        "xanchor": "center",
        "yanchor": "bottom",
        "showarrow": False,
    }


def padded(values: Array, share: float = 0.1) -> tuple[float, float]:
    """An axis range that holds the values. Explorers fix their ranges so that the data moves."""
    margin = share * np.ptp(values)
    return values.min() - margin, values.max() + margin


def paths(tracks: Sequence[Track], name: str | None = "tracks", colour: str = GREY) -> Trace:
    """Tracks in the plane, as a background."""
    return traces.polylines(traces.track_paths(tracks), colour, name)


def signals(tracks: Sequence[Track], name: str | None = "tracks", dimension: int = 0) -> Trace:
    """One coordinate of the tracks against progress, as a background."""
    return traces.polylines(traces.track_signals(tracks, dimension), name=name)


def plane(data: Sequence[Trace], names: Sequence[str], title: str = "", **settings: Any) -> Panel:
    """A panel for paths, whose axes share one scale."""
    return Panel(data, title, names[0], names[1], equal=True, **settings)


def view(tracks: Sequence[Track]) -> dict[str, Any]:
    """The ranges of a plane that holds the tracks."""
    x, y = np.vstack([track.points[:, :2] for track in tracks]).T
    return {"x_range": padded(x), "y_range": padded(y)}


@dataclass(frozen=True)
class Coordinate:
    """One coordinate of a route, before compression, as a curve."""

    model: RouteModel
    dimension: int = 0

    def predict(self, u: Array) -> tuple[Array, Array]:
        mean, variance = self.model.exact(u)
        return mean[:, self.dimension], variance[:, self.dimension]
