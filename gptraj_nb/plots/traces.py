"""The pieces that figures are made of, as plain dicts: plotly's own classes are slow to build."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve
from gptraj_nb.model.route import Completion, RouteModel
from gptraj_nb.plots.envelope import envelope
from gptraj_nb.plots.style import BAND_OPACITY, BLUE, GREY, INK, as_text, faded
from gptraj_nb.tracks.place import aligned
from gptraj_nb.tracks.track import Track

Trace = dict[str, Any]
# Past this many points a background of tracks makes every repaint slow.
MOST_POINTS = 12_000


def _trace(x: ArrayLike, y: ArrayLike, name: object, **settings: Any) -> Trace:
    """With no name, a trace stays out of the legend and the hover."""
    named = {"name": as_text(name), "showlegend": True, "hoverinfo": "x+y+name"}
    naming = {"showlegend": False, "hoverinfo": "skip"} if name is None else named
    return {"type": "scatter", "x": np.asarray(x), "y": np.asarray(y), **naming, **settings}


def line(
    x: ArrayLike,
    y: ArrayLike,
    colour: str = BLUE,
    name: object = None,
    width: float = 2.5,
    dash: str = "solid",
) -> Trace:
    return _trace(x, y, name, mode="lines", line={"color": colour, "width": width, "dash": dash})


def dots(
    x: ArrayLike,
    y: ArrayLike,
    colour: str = INK,
    name: object = None,
    size: float = 7,
    symbol: str = "circle",
) -> Trace:
    marker = {"color": colour, "size": size, "symbol": symbol}
    return _trace(x, y, name, mode="markers", marker=marker)


def pickable(trace: Trace, pick: str | int, tip: object = None) -> Trace:
    """A click near the trace reports `pick`. The pointer shows `tip` there."""
    meta = {"pick": pick, "tip": None if tip is None else str(tip)}
    return trace | {"meta": meta} | ({} if tip is None else {"hoverinfo": "skip"})


def handles(x: ArrayLike, y: ArrayLike, colour: str = INK, pick: str | int = "handles") -> Trace:
    """Rings that the user can drag."""
    trace: Trace = dots(x, y, "white", size=13) | {"meta": {"pick": pick, "handle": True}}
    trace["marker"]["line"] = {"color": colour, "width": 3}
    return trace


def lifted(trace: Trace, z: ArrayLike) -> Trace:
    """A line or dots with a third coordinate, for a panel that has one."""
    hover = trace["hoverinfo"].replace("y", "y+z")
    return trace | {"type": "scatter3d", "z": np.asarray(z), "hoverinfo": hover}


def area(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None) -> Trace:
    """A closed outline, filled in the one band style. `colour` is a hex code."""
    fill = {"fill": "toself", "fillcolor": faded(colour, BAND_OPACITY), "line": {"width": 0}}
    return _trace(x, y, name, mode="lines", hoverinfo="skip", **fill)


def band(x: Array, lower: Array, upper: Array, colour: str = BLUE, name: object = None) -> Trace:
    return area(np.append(x, x[::-1]), np.append(lower, upper[::-1]), colour, name)


def curve(
    fit: Curve, x: Array, colour: str = BLUE, name: object = None, level: float = 0.95
) -> list[Trace]:
    """A curve's band (its own variance, no noise) and its mean."""
    mean, variance = fit.predict(x)
    reach = ndtri((1 + level) / 2) * np.sqrt(variance)
    return [band(x, mean - reach, mean + reach, colour), line(x, mean, colour, name)]


def polylines(
    paths: Sequence[Array] | Array, colour: str = GREY, name: object = None, opacity: float = 0.35
) -> Trace:
    """Many (n, 2) or (n, 3) paths as one thin trace, which draws far faster than one each."""
    gap = np.full((1, paths[0].shape[1] if len(paths) else 2), np.nan)
    x, y, *z = np.vstack([gap, *(part for path in paths for part in (path, gap))]).T
    trace = line(x, y, faded(colour, opacity), name, width=1) | {"hoverinfo": "skip"}
    return lifted(trace, z[0]) if z else trace


def thinned(paths: Sequence[Array], most: int = MOST_POINTS) -> list[Array]:
    """At most about `most` points: fewer on each path, and then fewer paths."""
    paths = paths[:: -(-len(paths) * 6 // most) or 1]
    each = max(most // max(len(paths), 1), 2)
    return [
        path if len(path) <= each else path[np.linspace(0, len(path) - 1, each).astype(int)]
        for path in paths
    ]


def track_paths(
    tracks: Sequence[Track], axes: tuple[int, int] = (0, 1), most: int = MOST_POINTS
) -> list[Array]:
    return thinned([track.points[:, list(axes)] for track in tracks], most)


def track_signals(
    tracks: Sequence[Track], dimension: int, align: str = "time", most: int = MOST_POINTS
) -> list[Array]:
    """One coordinate of each track against its progress."""
    pairs = (aligned(track, align)[:2] for track in tracks[:: 1 + len(tracks) * 6 // most])
    return thinned([np.column_stack([u, points[:, dimension]]) for u, points in pairs], most)


def route_path(
    model: RouteModel,
    colour: str = BLUE,
    name: object = None,
    level: float = 0.95,
    axes: tuple[int, int] = (0, 1),
    u: Array | None = None,
) -> list[Trace]:
    """A route in the plane: the band for new points, the mean, and an arrowhead at its end."""
    u = progress_grid(model) if u is None else u
    x, y = model.mean(u)[:, list(axes)].T
    arrow = dots(x[-2:], y[-2:], colour)
    arrow["marker"] |= {"symbol": "arrow", "angleref": "previous", "size": [0, 13]}
    outline = envelope(model, u, level, axes).T
    return [area(outline[0], outline[1], colour), line(x, y, colour, name), arrow]


def route_signal(
    model: RouteModel, dimension: int, colour: str = BLUE, name: object = None, level: float = 0.95
) -> list[Trace]:
    """One coordinate of a route against progress: the band for new points, and the mean."""
    u = progress_grid(model)
    mean, lower, upper = _mean_and_band(model, level)[:, :, dimension].copy()
    return [band(u, lower, upper, colour), line(u, mean, colour, name)]


@lru_cache(maxsize=64)
def _mean_and_band(model: RouteModel, level: float) -> Array:
    """Shape (3, n, D). Kept, because each coordinate's panel asks for it."""
    u = progress_grid(model)
    return np.array([model.mean(u), *model.band(u, level)])


def progress_grid(model: RouteModel) -> Array:
    """Enough points to draw the model's mean smoothly."""
    return np.linspace(0, 1, 101 if isinstance(model, Completion) else max(48, 2 * model.support))
