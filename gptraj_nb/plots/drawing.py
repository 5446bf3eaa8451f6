"""Tracks and routes on a panel, whichever coordinates it shows."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from gptraj_nb.arrays import Array
from gptraj_nb.model.outline import outline
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Panel, extent
from gptraj_nb.plots.ground import Ground
from gptraj_nb.plots.style import BLUE, GREY, INK, as_text, colour, faded
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

Routes = Mapping[Hashable, Any]
# More routes than this are a network: drawn lightly, from their moments, and with no legend.
FEW_ROUTES = 20
# The share of a network's traffic that may lie beyond each edge of its first view.
OUTSKIRTS = 0.02
NETWORK_U = np.linspace(0, 1, 65)
# Traffic keeps its shape to this share of its extent: a pixel, when zoomed in fivefold.
DETAIL = 1 / 4000
MOST_TRAFFIC = 100_000
# Plotly darkens only where separate traces cross, so traffic is dealt out to this many.
SHEETS = 8
# A step that takes this many times as long as the track's usual one is a gap, and is not drawn.
GAP_STEPS = 10


@dataclass(frozen=True)
class Plane:
    """Coordinate `y` against coordinate `x`, or against progress if that is None. `z` is a third."""

    x: int | None = 0
    y: int = 1
    align: str = "time"
    z: int | None = None

    @property
    def axes(self) -> list[int]:
        return [d for d in (self.x, self.y, self.z) if d is not None]

    def panel(
        self,
        data: Sequence[Trace],
        names: Sequence[str],
        limits: Array | None = None,
        ground: Ground | None = None,
        **settings: Any,
    ) -> Panel:
        """`limits` (D, 2) are each coordinate's range. Only the first two lie on the `ground`."""
        axes: dict[str, Any] = {"x": f"progress by {self.align}", "x_range": (-0.01, 1.01)}
        for name in "xyz":
            if (d := getattr(self, name)) is not None:
                axes |= {name: names[d], f"{name}_range": None if limits is None else limits[d]}
        ground = ground if self.axes == [0, 1] else None
        return Panel(data, **axes | settings, equal=self.x is not None, ground=ground)

    def project(self, u: Array, points: Array) -> Array:
        """Points (n, D) at progress `u`, on the panel's axes: (n, 2) or (n, 3)."""
        shown = points[:, self.axes]
        return np.column_stack([u, shown]) if self.x is None else shown

    def line(self, path: Array, *style: Any, **more: Any) -> Trace:
        """`traces.line` along a projected path."""
        trace = traces.line(path[:, 0], path[:, 1], *style, **more)
        return trace if self.z is None else traces.lifted(trace, path[:, 2])

    def paths(self, tracks: Sequence[Track], most: int = traces.MOST_POINTS) -> list[Array]:
        if self.x is None:
            return traces.track_signals(tracks, self.y, self.align, most)
        return traces.track_paths(tracks, self.axes, most)

    def track(self, track: Track, name: object = None, hue: str = INK) -> list[Trace]:
        """One track that stands out, on a white edge."""
        (path,) = self.paths([track])
        dotted = {"mode": "lines+markers", "marker": {"size": 5}} if len(path) <= 60 else {}
        if self.z is not None:
            return [self.line(path, hue, name, 4)]
        return [self.line(path, "white", width=4), self.line(path, hue, name, 2) | dotted]

    def traffic(self, tracks: Sequence[Track], hue: str = GREY, name: object = None) -> list[Trace]:
        """Any number of tracks or raw recordings. The more there are, the fainter each."""
        if not len(tracks):
            return []
        flat = len(self.axes) == 2
        paths = _simplified(tracks, self.axes) if flat else self.paths(tracks)
        opacity = float(np.clip(2 / np.sqrt(len(paths)), 0.13, 0.6))
        sheets = min(SHEETS, len(paths))
        return [traces.polylines(paths[k::sheets], hue, name, opacity) for k in range(sheets)]

    def route(
        self, model: Any, hue: str = BLUE, name: object = None, level: float = 0.95
    ) -> list[Trace]:
        """A route or what lies ahead of a partial track: band, mean and, in a plane, arrowhead."""
        return list(_route(self, model, hue, name, level))

    def routes(
        self,
        routes: Routes,
        level: float = 0.95,
        colours: Mapping[Hashable, str] | None = None,
        chosen: Collection[Hashable] | None = None,
    ) -> tuple[list[Trace], list[Trace]]:
        """A panel's `painted` and `traces` for these routes, or for those `chosen` over the rest.

        Each mean's pick is the route's place in `routes`.
        """
        colours = colours or {label: colour(index) for index, label in enumerate(routes)}
        picks = {label: index for index, label in enumerate(routes)}
        if chosen is None:
            chosen = list(routes) if len(routes) <= FEW_ROUTES else []
        rest = sorted((key for key in routes if key not in chosen), key=lambda k: routes[k].count)
        bands, means, heads, full = [], [], [], []
        for label in rest:
            # The square root of traffic, so that the busiest route does not hide its neighbours.
            weight = (routes[label].count / routes[rest[-1]].count) ** 0.5 * (not chosen)
            mean = _light_mean(self, routes[label], colours[label], label, picks[label], weight)
            means.append(mean)
            if weight and self.z is None:
                bands.append(_light_band(self, routes[label], colours[label], level, weight))
                halfway = np.column_stack([mean["x"], mean["y"]])[: len(NETWORK_U) * 3 // 5]
                heads.append((halfway, colours[label], 5 + 8 * weight))
        if heads and len(self.axes) == 2:
            full.append(traces.arrows(*zip(*heads[-2 * FEW_ROUTES :], strict=True)))
        for label in chosen:
            drawn = self.route(routes[label], colours[label], label, level)
            drawn = [trace | {"legendgroup": as_text(label)} for trace in drawn]
            bands += [trace for trace in drawn if "fill" in trace]
            full += [
                traces.pickable(trace, picks[label]) if "name" in trace else trace
                for trace in drawn
                if "fill" not in trace
            ]
        return bands + means, full


def limits(routes: Routes, tracks: Sequence[Track] = ()) -> Array:
    """(D, 2): ranges that hold the routes' bands, and the tracks as far as they are near them.

    They do not move with K or the band's level, and one wild fix does not shrink all else to a dot.
    A network opens on where its traffic is.
    """
    points = [track.points for track in tracks]
    if not routes:
        return extent(points)
    means, variances = np.hstack([model.exact(NETWORK_U) for model in routes.values()])
    if len(routes) > FEW_ROUTES:
        counts = np.repeat([model.count for model in routes.values()], len(NETWORK_U))
        shares = [OUTSKIRTS, 1 - OUTSKIRTS]
        return extent([np.quantile(means, shares, 0, weights=counts, method="inverted_cdf")], 0.1)
    bands = [means - 2 * np.sqrt(variances), means + 2 * np.sqrt(variances)]
    near = extent(bands, 0)
    reach = np.ptp(near, axis=1).max() * np.array([-1, 1])
    return extent([np.clip(extent(bands + points, 0).T, *(near + reach).T)], 0.04)


def _simplified(tracks: Sequence[Track], axes: list[int]) -> list[Array]:
    """Paths without the points that add nothing to their shape, broken at gaps."""
    points = np.vstack([track.points for track in tracks])[:, axes]
    starts = []
    for track in tracks:
        steps = np.diff(track.t)
        starts += [[True], steps > GAP_STEPS * np.median(steps) if len(steps) else []]
    known = ~np.isnan(points).any(axis=1)
    points, pieces = points[known], np.cumsum(np.concatenate(starts))[known]
    # Doubling each piece's first point makes a line of a lone one too.
    _, firsts, pieces = np.unique(pieces, return_index=True, return_inverse=True)
    rows = np.insert(np.arange(len(points)), firsts, firsts)
    lines = shapely.linestrings(points[rows], indices=pieces[rows])
    size = np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max()
    lines = shapely.simplify(lines, DETAIL * size, preserve_topology=False)
    ends = np.cumsum(shapely.get_num_coordinates(lines))[:-1]
    return traces.thinned(np.split(shapely.get_coordinates(lines), ends), MOST_TRAFFIC)


@lru_cache(maxsize=256)
def _route(plane: Plane, model: Any, hue: str, name: object, level: float) -> list[Trace]:
    if plane.x is None:
        return traces.route_signal(model, plane.y, hue, name, level)
    if plane.z is None:
        return traces.route_path(model, hue, name, level, (plane.x, plane.y))
    u = traces.progress_grid(model)
    mean = plane.project(u, model.mean(u))
    end = traces.lifted(traces.dots(mean[-1:, 0], mean[-1:, 1], hue, size=5), mean[-1:, 2])
    return [plane.line(mean, hue, name, 6), end]


@lru_cache(maxsize=2048)
def _light_mean(
    plane: Plane, model: Any, hue: str, name: object, pick: int, weight: float
) -> Trace:
    mean = plane.project(NETWORK_U, model.exact(NETWORK_U)[0])
    line = plane.line(mean, faded(hue, 0.5 + 0.5 * weight), width=1 + 2.2 * weight)
    return traces.pickable(line, pick, name)


@lru_cache(maxsize=2048)
def _light_band(plane: Plane, model: Any, hue: str, level: float, weight: float) -> Trace:
    u = NETWORK_U[::4]
    band = model.band(u, level)
    if plane.x is None:
        trace = traces.band(u, band[0][:, plane.y], band[1][:, plane.y])
    else:
        trace = traces.filled(outline(model, u, band, (plane.x, plane.y)))
    return trace | {"fillcolor": faded(hue, 0.03 + 0.12 * weight)}
