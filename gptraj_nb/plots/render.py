"""A figure as plotly's JSON, built from plain dicts: plotly's own classes are slow."""

import json
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.plots.style import GREY, TEMPLATE, as_text
from gptraj_nb.plots.traces import Trace

if TYPE_CHECKING:
    from gptraj_nb.plots.figure import Figure, Panel

Settings = dict[str, Any]
# Pixels for an axis' ticks, for its title, for a panel's title, and for the figure's or a legend.
TICKS, LABEL, HEADING, BANNER = 32, 25, 25, 35
# The sizes that gaps are reckoned from where the page decides them.
TYPICAL_WIDTH, TYPICAL_HEIGHT = 720, 560
LONGEST_LABEL = 40
# A longer legend stands beside the panels.
MOST_IN_A_ROW = 8
BESIDE = {"orientation": "v", "x": 1.02, "xanchor": "left", "y": 1, "tracegroupgap": 0}


def traces(figure: "Figure", *layers: str) -> list[Trace]:
    """These layers of every panel, on their axes. Traces of one name share a legend entry."""
    result, named = [], set()
    for index, panel in enumerate(figure.panels):
        n = _suffix(index)
        where = {"scene": f"scene{n}"} if panel.z else {"xaxis": f"x{n}", "yaxis": f"y{n}"}
        own = [trace | where for layer in layers for trace in getattr(panel, layer)]
        if panel.ground and own:  # One projection for all: a network has hundreds of traces.
            ends = np.cumsum([len(trace["x"]) for trace in own])[:-1]
            x, y = panel.ground.to_axes(*(np.concatenate([t[k] for t in own]) for k in "xy"))
            for trace, *parts in zip(own, np.split(x, ends), np.split(y, ends), strict=True):
                trace["x"], trace["y"] = parts
        for trace in own:
            if trace.get("showlegend"):
                name = trace["name"]
                trace |= {"legendgroup": name, "showlegend": name not in named}
                named |= {name} if len(trace["x"]) else set()
            result.append(trace)
        if "traces" in layers and not panel.traces and not panel.z:
            result.append({"type": "scatter"} | where)  # Plotly leaves out axes with no trace.
    return result


def layout(figure: "Figure", views: Mapping[int, Array] | None = None) -> Settings:
    """`views` are the ranges that the user has zoomed panels to, in their axes' units."""
    panels = figure.panels
    rows = max(-(-len(figure.cells) // len(figure.widths)), 1)
    between = TICKS + LABEL + HEADING
    inner = rows * (figure.height + between) - between if figure.height else TYPICAL_HEIGHT
    named = {trace["name"] for panel in panels for trace in panel.layers if trace.get("showlegend")}
    legend = figure.legend and bool(named)
    beside = len(named) > MOST_IN_A_ROW
    above = 12 + HEADING * any(panel.title for panel in panels) + BANNER * bool(figure.title)
    below = TICKS + LABEL + BANNER * (legend and not beside)
    result: Settings = {
        "template": TEMPLATE,
        "title": {"text": as_text(figure.title), "x": 0.5, "y": 1, "pad": {"t": 14}},
        "showlegend": legend,
        "legend": BESIDE if beside else {"y": -(TICKS + LABEL) / inner},
        "margin": {"t": above, "b": below, "l": LABEL + max(map(_tick_room, panels), default=0)},
        "annotations": [],
        "shapes": [],
        "images": [],
    }
    if figure.height:
        result["height"] = inner + above + below
    if not panels:
        result["title"] |= {"y": 0.5, "font": {"size": 16, "color": GREY}}
        result |= {"xaxis": {"visible": False}, "yaxis": {"visible": False}}
    for index, (across, up) in enumerate(_places(figure, rows, between, inner)):
        panel, n = panels[index], _suffix(index)
        if panel.title:
            result["annotations"].append(_heading(panel.title, sum(across) / 2, up[1]))
        if panel.z:
            result[f"scene{n}"] = _space(panel) | {"domain": {"x": across, "y": up}}
            continue
        x = _axis(panel, "x") | {"domain": across, "anchor": f"y{n}"}
        y = _axis(panel, "y") | {"domain": up, "anchor": f"x{n}"}
        y |= {"scaleanchor": f"x{n}"} if panel.equal or panel.ground else {}
        y |= {"matches": "y"} if figure.share_y and index else {}
        y |= {"rangemode": "tozero"} if panel.zero else {}
        if panel.ground:
            settings = panel.ground.settings(panel.limits, (views or {}).get(index))
            x, y = x | settings.pop("x"), y | settings.pop("y")
            for kind, items in settings.items():
                result[kind] += [_on_axes(item, n) for item in items]
        y |= {"title": {"text": ""}} if panel.y and not _labels_y(figure, panel) else {}
        result[f"xaxis{n}"], result[f"yaxis{n}"] = x, y
    return result


def as_json(content: object) -> str:
    """Arrays go as plotly.js' typed arrays, in single precision where that cannot be seen."""

    def packed(values: Any) -> Any:
        if np.ndim(values) == 0 or values.dtype.kind not in "fiu":
            return values.tolist()
        known = values[np.isfinite(values)].astype(float)
        coarse = len(known) and np.abs(known).max() < min(100 * np.ptp(known), 1e30)
        kind = "f4" if coarse else "f8"
        shape = {"shape": ",".join(map(str, values.shape))} if values.ndim > 1 else {}
        text = b64encode(values.astype(f"<{kind}").tobytes()).decode()
        return {"dtype": kind, "bdata": text} | shape

    return json.dumps(content, default=packed, separators=(",", ":"))


def _suffix(index: int) -> str:
    return str(index + 1) if index else ""


def _places(figure: "Figure", rows: int, between: int, inner: int) -> Iterator[tuple[list, list]]:
    """Each panel's share of the width and of the height."""
    count = len(figure.widths)
    inner_panels = [panel for k, cell in enumerate(figure.cells) if k % count for panel in cell]
    room = [_tick_room(panel) + LABEL * _labels_y(figure, panel) for panel in inner_panels]
    gap = figure.gap or max(room, default=0) / TYPICAL_WIDTH
    columns = _cut([0, 1], figure.widths, [gap] * (count - 1))
    lines = _cut([0, 1], [1] * rows, [between / inner] * (rows - 1))
    for index, cell in enumerate(figure.cells):
        row, column = divmod(index, len(columns))
        gaps = [
            (TICKS + LABEL * bool(upper.x) + HEADING * bool(lower.title)) / inner
            for upper, lower in zip(cell, cell[1:], strict=False)
        ]
        for top, bottom in _cut(lines[row], [1] * len(cell), gaps):
            yield columns[column], [1 - bottom, 1 - top]


def _tick_room(panel: "Panel") -> int:
    """Pixels beside the y axis. Degrees and powers of ten are long."""
    return 65 if panel.ground or "y" in panel.log else 48


def _labels_y(figure: "Figure", panel: "Panel") -> bool:
    """A panel that fills its cell does not repeat the label of its neighbour on the left."""
    index = next(k for k, cell in enumerate(figure.cells) if panel in cell)
    alone = len(figure.cells[index]) == 1
    left = figure.cells[index - 1] if alone and index % len(figure.widths) else []
    return bool(panel.y) and [other.y for other in left] != [panel.y]


def _cut(span: list[float], sizes: Any, gaps: list[float]) -> list[list[float]]:
    """`span` in parts of these relative sizes, with these gaps between them."""
    lengths = np.divide(sizes, sum(sizes)) * (span[1] - span[0] - sum(gaps))
    ends = span[0] + np.cumsum(lengths + [0, *gaps])
    return np.clip(np.column_stack([ends - lengths, ends]), 0, 1).tolist()


def _axis(panel: "Panel", name: str) -> Settings:
    axis: Settings = {"title": {"text": _label(getattr(panel, name))}}
    limits = getattr(panel, f"{name}_range")
    if limits is None and (panel.behind or panel.painted):  # which plotly does not see
        limits = panel.limits["xy".index(name)]
    if name in panel.log:
        values = np.concatenate([trace[name] for trace in panel.traces])
        decades = np.ptp(np.log10(values[values > 0] if limits is None else limits))
        ticks = np.outer(10.0 ** np.arange(-6, 9), [1] if decades > 2.5 else [1, 2, 5])
        axis |= {"type": "log", "tickvals": ticks.ravel().tolist(), "tickformat": ",~f"}
        limits = None if limits is None else np.log10(limits)
    if limits is None:
        return axis
    # Fitting the margin takes plotly a second pass, and only long numbers need it.
    short = max(np.abs(limits)) < 1e5 and np.ptp(limits) > 1e-2 and name not in panel.log
    return axis | {"range": np.asarray(limits).tolist(), "automargin": not short}


def _space(panel: "Panel") -> Settings:
    scene: Settings = {"aspectmode": "data" if panel.equal else "cube"}
    for name in "xyz":
        limits = getattr(panel, f"{name}_range")
        scene[f"{name}axis"] = {"title": {"text": _label(getattr(panel, name))}}
        scene[f"{name}axis"] |= {} if limits is None else {"range": np.asarray(limits).tolist()}
    return scene


def _label(text: str) -> str:
    return as_text(text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…")


def _heading(text: str, x: float, y: float) -> Settings:
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "yshift": 2}
    return place | {"text": as_text(text), "xanchor": "center", "yanchor": "bottom"}


def _on_axes(item: Settings, n: str) -> Settings:
    """An item placed on "x", "y domain" and the like, moved to the axes with this suffix."""
    return item | {key: item[key][0] + n + item[key][1:] for key in ("xref", "yref")}
