"""The pieces that figures are made of, as plain dicts: plotly's own classes are slow to build."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy.special import ndtri

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve
from gptraj_nb.model.base import PathModel
from gptraj_nb.model.conditioned import Completion
from gptraj_nb.model.outline import outline
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots.style import BAND_OPACITY, BLUE, GREY, INK, as_text, faded
from gptraj_nb.tracks.place import place
from gptraj_nb.tracks.track import Track

Trace = dict[str, Any]
# Past this many points a background of tracks makes every repaint slow.
MOST_POINTS = 12_000
FEWEST_POINTS = 6  # that still show the shape of a path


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


def marked(x: ArrayLike, y: ArrayLike, colour: str = BLUE, name: object = None) -> Trace:
    """A line with a dot at each point."""
    return line(x, y, colour, name) | {"mode": "lines+markers"}


def pickable(trace: Trace, pick: str | int, tip: object = None) -> Trace:
    """A click near the trace reports `pick`. The pointer shows `tip` there."""
    if tip is None:
        return trace | {"meta": {"pick": pick}}
    named = {"name": as_text(tip), "hoverinfo": "name"}
    return trace | named | {"meta": {"pick": pick, "tip": str(tip)}}


def handles(x: ArrayLike, y: ArrayLike, colour: str = INK, pick: str | int = "handles") -> Trace:
    """Rings that the user can drag."""
    trace: Trace = dots(x, y, "white", size=13) | {"cliponaxis": False}
    trace["meta"] = {"pick": pick, "handle": True}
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


def filled(shape: Any, colour: str = BLUE) -> Trace:
    """A shapely area. Its holes wind against their shells, and so stay empty."""
    rings = shapely.get_rings(shapely.get_parts(shape))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    x, y = np.insert(points, np.flatnonzero(np.diff(ring)) + 1, np.nan, axis=0).T
    return area(x, y, colour)


def arrows(paths: Sequence[Array], colours: Sequence[str], sizes: ArrayLike = 13) -> Trace:
    """An arrowhead at the end of each (n, 2) path."""
    x, y = np.vstack([path[-2:] for path in paths]).T
    marker = {"symbol": "arrow", "angleref": "previous", "opacity": 1, "line": {"width": 0}}
    marker["color"] = np.repeat(colours, 2).tolist()
    marker["size"] = np.outer(np.broadcast_to(sizes, len(paths)), [0, 1]).ravel().tolist()
    return dots(x, y) | {"marker": marker}


def band(x: Array, lower: Array, upper: Array, colour: str = BLUE, name: object = None) -> Trace:
    return area(np.append(x, x[::-1]), np.append(lower, upper[::-1]), colour, name)


def curve(
    fit: Curve,
    x: Array,
    colour: str = BLUE,
    name: object = None,
    level: float = 0.95,
    width: float = 2.5,
) -> list[Trace]:
    """A curve's band (its own variance, no noise) and its mean."""
    mean, variance = fit.predict(x)
    reach = ndtri((1 + level) / 2) * np.sqrt(variance)
    return [band(x, mean - reach, mean + reach, colour), line(x, mean, colour, name, width)]


def polylines(
    paths: Sequence[Array] | Array, colour: str = GREY, name: object = None, opacity: float = 0.35
) -> Trace:
    """Many (n, 2) or (n, 3) paths as one thin trace, which draws far faster than one each."""
    gap = np.full((1, paths[0].shape[1] if len(paths) else 2), np.nan)
    x, y, *z = np.vstack([gap, *(part for path in paths for part in (path, gap))]).T
    trace = line(x, y, faded(colour, opacity), name, width=1) | {"hoverinfo": "skip"}
    return lifted(trace, z[0]) if z else trace


def thinned(paths: Sequence[Array], most: int = MOST_POINTS) -> list[Array]:
    """At most about `most` points: fewer on each path, its ends kept, and then fewer paths."""
    if sum(map(len, paths)) <= most:
        return list(paths)
    paths = _some(paths, most)
    return [path[evenly(len(path), max(most // len(paths), 2))] for path in paths]


def track_paths(
    tracks: Sequence[Track], axes: Sequence[int] = (0, 1), most: int = MOST_POINTS
) -> list[Array]:
    return thinned([track.points[:, list(axes)] for track in tracks], most)


def track_signals(
    tracks: Sequence[Track],
    dimension: int,
    align: str | PathModel = "time",
    most: int = MOST_POINTS,
) -> list[Array]:
    """One coordinate of each track against its progress: by an alignment, or on a route."""
    if not len(tracks):
        return []
    tracks = _some(tracks, most)
    if isinstance(align, PathModel):
        placed = align.placed(tracks)
    else:  # Elastic alignment has no meaning without a route.
        placed = place(tracks, "time" if align == "elastic" else align)
    rows = np.column_stack([placed.u, placed.points[:, dimension]])
    return thinned(np.split(rows, placed.starts[1:]), most)


def route_path(
    model: PathModel,
    colour: str = BLUE,
    name: object = None,
    level: float = 0.95,
    axes: tuple[int, int] = (0, 1),
    u: Array | None = None,
) -> list[Trace]:
    """A route or a completion in the plane: its band for new points, its mean, an arrowhead."""
    u = progress_grid(model) if u is None else u
    mean = model.mean(u)[:, list(axes)]
    shape = outline(model, u, model.band(u, level), axes)
    return [
        filled(shape, colour),
        line(mean[:, 0], mean[:, 1], colour, name),
        arrows([mean], [colour]),
    ]


def route_signal(
    model: PathModel, dimension: int, colour: str = BLUE, name: object = None, level: float = 0.95
) -> list[Trace]:
    """One coordinate of a route against progress: the band for new points, and the mean."""
    u = progress_grid(model)
    mean, lower, upper = _mean_and_band(model, level)[:, :, dimension].copy()
    return [band(u, lower, upper, colour), line(u, mean, colour, name)]


def progress_grid(model: PathModel) -> Array:
    """Enough points to draw a route's mean smoothly, or what lies ahead of a partial track."""
    if isinstance(model, Completion):
        return model.ahead()
    return np.linspace(0, 1, max(48, 2 * model.support) if isinstance(model, RouteModel) else 129)


def evenly(count: int, most: int) -> Array:
    """At most `most` of `count` rows, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


@lru_cache(maxsize=64)
def _mean_and_band(model: PathModel, level: float) -> Array:
    """Shape (3, n, D). Kept, because each coordinate's panel asks for it."""
    u = progress_grid(model)
    return np.array([model.mean(u), *model.band(u, level)])


def _some(paths: Sequence[Any], most: int) -> Sequence[Any]:
    return paths[:: 1 + len(paths) * FEWEST_POINTS // most]
