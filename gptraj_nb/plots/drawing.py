"""Tracks and routes on a panel, whichever coordinates it shows."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from gptraj_nb.arrays import Array
from gptraj_nb.model.base import PathModel
from gptraj_nb.model.outline import outline
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Panel, extent
from gptraj_nb.plots.ground import Ground
from gptraj_nb.plots.style import BAND_OPACITY, BLUE, GREY, INK, PALE, as_text, colour, faded
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

Routes = Mapping[Hashable, PathModel]
# More routes than this are a network: drawn lightly, from their moments, and with no legend.
FEW_ROUTES = 20
# A network opens on the busiest routes, which carry this share of its traffic.
MAIN_TRAFFIC = 2 / 3
# Only its busiest routes have a band and an arrow. Rare routes' wide bands would hide the rest.
MOST_BANDS = 40
NETWORK_U = np.linspace(0, 1, 65)
# Traffic keeps its shape to this share of its extent: a pixel, when zoomed in fivefold.
DETAIL = 1 / 4000
MANY_TRACKS, MOST_TRAFFIC = 100, 100_000
# Plotly darkens only where separate traces cross, so traffic is dealt out to this many.
SHEETS = 8
# A step that takes this many times as long as the track's usual one is a gap, and is not drawn.
GAP_STEPS = 10


@dataclass(frozen=True)
class Plane:
    """Coordinate `y` against `x`, or against progress if that is None. `z` is a third.

    Tracks get their progress by `align`, or from the route that they are drawn `onto`.
    """

    x: int | None = 0
    y: int = 1
    align: str = "time"
    z: int | None = None
    onto: PathModel | None = None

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
            return traces.track_signals(tracks, self.y, self.onto or self.align, most)
        return traces.track_paths(tracks, self.axes, most)

    def track(self, track: Track, name: object = None, hue: str = INK) -> list[Trace]:
        """One track that stands out, on a white edge."""
        (path,) = self.paths([track])
        dotted = {"mode": "lines+markers", "marker": {"size": 5}} if len(path) <= 60 else {}
        if self.z is not None:
            return [self.line(path, hue, name, 4)]
        return [self.line(path, "white", width=4), self.line(path, hue, name, 2) | dotted]

    def traffic(
        self, tracks: Sequence[Track], hue: str | None = None, name: object = None
    ) -> list[Trace]:
        """Any number of tracks or raw recordings. The more there are, the fainter each."""
        if not len(tracks):
            return []
        flat = len(self.axes) == 2
        paths = _simplified(tracks, self.axes) if flat else self.paths(tracks)
        opacity = float(np.clip(2 / np.sqrt(len(paths)), 0.18, 0.8))
        hue = hue or (GREY if len(paths) < MANY_TRACKS else PALE)
        sheets = min(SHEETS, len(paths))
        return [traces.polylines(paths[k::sheets], hue, name, opacity) for k in range(sheets)]

    def route(
        self, model: PathModel, hue: str = BLUE, name: object = None, level: float = 0.95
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
        banded = [] if chosen else rest[-MOST_BANDS:]
        bands, means, heads, full = [], [], [], []
        for label in rest:
            model, hue = routes[label], colours[label]
            # The square root, so that the busiest route does not hide its neighbours.
            weight = 0 if chosen else (model.count / routes[rest[-1]].count) ** 0.5
            means.append(_light_mean(self, model, hue, label, picks[label], weight))
            if label in banded and self.z is None:
                bands.append(_light_band(self, model, hue, level))
                # Not at the end, which many routes share.
                way = self.project(NETWORK_U, model.exact(NETWORK_U)[0])[: len(NETWORK_U) * 3 // 5]
                heads.append((way, hue, 6 + 8 * weight))
        if heads and self.x is not None:
            full.append(traces.arrows(*zip(*heads, strict=True)))
        for label in chosen:
            for trace in self.route(routes[label], colours[label], label, level):
                if "fill" in trace:
                    bands.append(trace)
                elif self.x is None and len(chosen) > 1 and routes[label].dimensions > 1:
                    # These panels stand beside the plane, and painted lines cost plotly nothing.
                    means.append(traces.pickable(trace, picks[label]))
                else:
                    full.append(traces.pickable(trace, picks[label]) if "name" in trace else trace)
        return bands + means, full


def limits(routes: Routes, tracks: Sequence[Track] = ()) -> Array:
    """(D, 2): ranges that hold the routes' bands, and the tracks as far as they are near them.

    They do not move with K or the band's level, and one wild fix does not shrink all else to a dot.
    A network opens on where its traffic is.
    """
    points = [track.points for track in tracks]
    if not routes:
        return extent(points)
    if len(routes) > FEW_ROUTES:
        busiest = sorted(routes.values(), key=lambda model: -model.count)
        counts = np.cumsum([model.count for model in busiest])
        main = busiest[: 1 + np.searchsorted(counts, MAIN_TRAFFIC * counts[-1])]
        return extent(model.moments.mean for model in main)
    means, variances = np.hstack([model.exact(NETWORK_U) for model in routes.values()])
    bands = [means - 2 * np.sqrt(variances), means + 2 * np.sqrt(variances)]
    low, high = extent(bands, 0).T
    size = (high - low).max()
    return extent([np.clip(extent(bands + points, 0).T, low - size, high + size)], 0.04)


def _simplified(tracks: Sequence[Track], axes: list[int]) -> list[Array]:
    """Paths without the points that add nothing to their shape, broken at gaps."""
    points = np.vstack([track.points for track in tracks])[:, axes]
    known = ~np.isnan(points).any(axis=1)
    points, pieces = points[known], _pieces(tracks)[known]
    # Doubling each piece's first point makes a line of a lone one too.
    _, firsts, pieces = np.unique(pieces, return_index=True, return_inverse=True)
    rows = np.insert(np.arange(len(points)), firsts, firsts)
    lines = shapely.linestrings(points[rows], indices=pieces[rows])
    size = np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max()
    lines = shapely.simplify(lines, DETAIL * size, preserve_topology=False)
    ends = np.cumsum(shapely.get_num_coordinates(lines))[:-1]
    return traces.thinned(np.split(shapely.get_coordinates(lines), ends), MOST_TRAFFIC)


def _pieces(tracks: Sequence[Track]) -> Array:
    """A number for each point, which goes up at each new track and after each gap."""
    sizes = np.array([len(track) for track in tracks])
    owners = np.repeat(np.arange(len(tracks)), sizes)
    first = np.diff(owners, prepend=-1) > 0
    steps = np.diff(np.concatenate([track.t for track in tracks]), prepend=0)
    logs = np.log(steps, out=np.zeros(len(steps)), where=~first & (steps > 0))
    # The geometric mean, which gaps hardly move.
    usual = np.bincount(owners, logs) / np.maximum(sizes - 1, 1)
    return np.cumsum(first | (logs > usual[owners] + np.log(GAP_STEPS)))


@lru_cache(maxsize=256)
def _route(plane: Plane, model: PathModel, hue: str, name: object, level: float) -> list[Trace]:
    if plane.x is None:
        drawn = traces.route_signal(model, plane.y, hue, name, level)
    elif plane.z is None:
        drawn = traces.route_path(model, hue, name, level, (plane.x, plane.y))
    else:
        u = traces.progress_grid(model)
        mean = plane.project(u, model.mean(u))
        end = traces.lifted(traces.dots(mean[-1:, 0], mean[-1:, 1], hue, size=5), mean[-1:, 2])
        drawn = [plane.line(mean, hue, name, 6), end]
    return [trace | {"legendgroup": as_text(name)} for trace in drawn]


@lru_cache(maxsize=2048)
def _light_mean(
    plane: Plane, model: PathModel, hue: str, name: object, pick: int, weight: float
) -> Trace:
    mean = plane.project(NETWORK_U, model.exact(NETWORK_U)[0])
    line = plane.line(mean, faded(hue, min(0.35 + weight, 1)), width=0.7 + 2.8 * weight)
    return traces.pickable(line, pick, name)


@lru_cache(maxsize=256)
def _light_band(plane: Plane, model: PathModel, hue: str, level: float) -> Trace:
    u = NETWORK_U[::2]
    lower, upper = model.band(u, level, exact=True)
    if plane.x is None:
        trace = traces.band(u, lower[:, plane.y], upper[:, plane.y])
    else:
        trace = traces.filled(outline(model, u, (lower, upper), (plane.x, plane.y)))
    return trace | {"fillcolor": faded(hue, BAND_OPACITY / 2)}
