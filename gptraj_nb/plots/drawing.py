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
from gptraj_nb.plots.style import BAND_OPACITY, BLUE, GREY, INK, as_text, colour, faded
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

Routes = Mapping[Hashable, Any]
# More routes than this are a network: drawn lightly, from their moments, and with no legend.
FEW_ROUTES = 20
# The share of a network's traffic that may lie beyond each edge of its first view.
OUTSKIRTS = 0.04
FAINTEST = 0.02  # A band of less opacity cannot be seen.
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
    """Coordinate `y` against `x`, or against progress if that is None. `z` is a third."""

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
        # Square roots, so that the busiest route does not hide its neighbours.
        counts = np.array([routes[label].count for label in rest], dtype=float)
        weights = np.sqrt(counts / counts.max(initial=1)) * (not chosen)
        painted, full = [], []
        if rest and not chosen and self.z is None:
            shades = _shades([routes[label] for label in rest], self.axes)
            for label, shade in zip(rest, shades, strict=True):
                if shade > FAINTEST:
                    painted.append(
                        _light_band(self, routes[label], faded(colours[label], shade), level)
                    )
        means = [
            _light_mean(self, routes[label], colours[label], label, picks[label], weight)
            for label, weight in zip(rest, weights, strict=True)
        ]
        if rest and not chosen and len(self.axes) == 2:
            # Halfway, since many routes share their ends.
            halves = [np.column_stack([k["x"], k["y"]])[: len(NETWORK_U) * 3 // 5] for k in means]
            hues, busiest = [colours[label] for label in rest], slice(-2 * FEW_ROUTES, None)
            full.append(traces.arrows(halves[busiest], hues[busiest], 6 + 8 * weights[busiest]))
        for label in chosen:
            for trace in self.route(routes[label], colours[label], label, level):
                trace = traces.pickable(trace, picks[label]) if "name" in trace else trace
                (painted if "fill" in trace else full).append(
                    trace | {"legendgroup": as_text(label)}
                )
        return painted + means, full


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
    line = plane.line(mean, faded(hue, min(0.35 + weight, 1)), width=0.7 + 2.8 * weight)
    return traces.pickable(line, pick, name)


@lru_cache(maxsize=2048)
def _light_band(plane: Plane, model: Any, fill: str, level: float) -> Trace:
    u = NETWORK_U[::4]
    band = model.band(u, level, exact=True)
    if plane.x is None:
        trace = traces.band(u, band[0][:, plane.y], band[1][:, plane.y])
    else:
        trace = traces.filled(outline(model, u, band, (plane.x, plane.y)))
    return trace | {"fillcolor": fill}


def _shades(models: Sequence[Any], axes: list[int]) -> Array:
    """Each band's opacity, by its traffic per unit of width: rare, loose routes hide nothing."""
    widths = np.sqrt([model.moments.variance[:, axes].mean() for model in models])
    density = np.array([model.count for model in models]) / np.maximum(widths, 1e-300)
    return BAND_OPACITY * np.sqrt(np.minimum(density / np.percentile(density, 90), 1)).round(2)
