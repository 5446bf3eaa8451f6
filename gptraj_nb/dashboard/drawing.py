"""Tracks and routes on the panels of a picture."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.dashboard.picture import (
    LEFT,
    RIGHT,
    WHOLE,
    Panel,
    Picture,
    axis,
    extent,
    framing,
    shares,
)
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.style import INK, colour, faded
from gptraj_nb.plots.traces import Trace
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.track import Track

MOST_BACKDROP_POINTS = 40_000
MOST_ROUTES, FEW_ROUTES = 40, 5
PALE = "#aab4be"
PROGRESS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Plane:
    """What a panel shows: coordinate `y` against coordinate `x`, or against progress if None."""

    x: int | None
    y: int
    align: str = "time"

    def panel(self, picture: Picture, names: Sequence[str], limits: Array, **place: Any) -> Panel:
        if self.x is None:
            title = f"progress by {self.align}" if place.get("up", [0])[0] == 0 else ""
            x = axis(title, (-0.01, 1.01))
        else:
            x = axis(names[self.x], limits[self.x])
        y = axis(names[self.y], limits[self.y])
        return picture.panel(x, y, equal=self.x is not None, **place)

    def project(self, u: Array, points: Array) -> tuple[Array, Array]:
        return u if self.x is None else points[:, self.x], points[:, self.y]

    def paths(self, tracks: Sequence[Track], most: int = traces.MOST_POINTS) -> list[Array]:
        if self.x is None:
            return traces.track_signals(tracks, self.y, self.align, most)
        return traces.track_paths(tracks, (self.x, self.y), most)

    def tracks(self, tracks: Sequence[Track], hue: str, total: int) -> Trace:
        """Some of `total` tracks. The more there are, the fainter and the coarser each."""
        opacity = float(np.clip(1.6 / np.sqrt(total + 1), 0.08, 0.6))
        most = max(MOST_BACKDROP_POINTS * len(tracks) // max(total, 1), 100)
        return traces.polylines(self.paths(tracks, most), hue, opacity=opacity)

    def track(self, track: Track, name: object) -> list[Trace]:
        """One track that stands out, on a white edge."""
        x, y = self.paths([track])[0].T
        dotted = {"mode": "lines+markers", "marker": {"size": 5}} if len(x) <= 60 else {}
        return [traces.line(x, y, "white", width=4), traces.line(x, y, INK, name, 2) | dotted]

    def route(
        self, model: RouteModel, hue: str, name: object, level: float, u: Array | None = None
    ) -> list[Trace]:
        """The band, the mean and, in the plane, an arrowhead."""
        if self.x is None:
            return traces.route_signal(model, self.y, hue, name, level)
        return traces.route_path(model, hue, name, level, (self.x, self.y), u)

    def mean(self, model: Any, hue: str, name: object, **style: Any) -> Trace:
        return traces.line(*self.project(PROGRESS, _mean(model)), hue, name, **style)

    def rings(self, places: Iterable[tuple[RouteModel, Array, str]], name: str, size: int) -> Trace:
        """For each (model, progress, colour), rings on the mean."""
        parts = [(*self.project(u, m.mean(u)), [hue] * len(u)) for m, u, hue in places]
        x, y, hues = map(np.concatenate, zip(*parts, strict=True))
        trace = traces.dots(x, y, "white", name, size)
        trace["marker"]["line"] = {"color": hues.tolist(), "width": size / 4}
        return trace

    def draw(
        self, panel: Panel, scene: Scene, level: float, chosen: Collection[Hashable] | None = None
    ) -> None:
        """The chosen routes in full; None chooses the busiest."""
        hues, chosen = colours(scene), busiest(scene) if chosen is None else chosen
        crowded, arrows = len(chosen) > FEW_ROUTES, []
        for label in chosen:
            band, mean, *arrow = _route(self, scene[label], hues[label], label, level, crowded)
            arrows += arrow
            (panel.paint if crowded else panel.add)(band)
            (panel.paint if crowded and self.x is None else panel.add)(mean)
        if arrows:
            x, y = (np.concatenate([arrow[key] for arrow in arrows]) for key in "xy")
            each = {
                "size": arrows[0]["marker"]["size"] * len(arrows),
                "color": [arrow["marker"]["color"] for arrow in arrows for _ in arrow["x"]],
                "opacity": 1,
            }
            panel.add(arrows[0] | {"x": x, "y": y, "marker": arrows[0]["marker"] | each})

    def context(self, panel: Panel, work: Workspace) -> None:
        """All tracks and the routes' means, faintly."""
        panel.behind(faint_backdrop(work, self), *faint_means(work, self))


@lru_cache(maxsize=3 * MOST_ROUTES)
def _route(
    plane: Plane, model: RouteModel, hue: str, name: Hashable, level: float, small: bool
) -> list[Trace]:
    """Routes that are drawn small need fewer points."""
    u = np.linspace(0, 1, max(model.support, 21)) if small else None
    band, mean, *arrow = plane.route(model, hue, name, level, u)
    return [band, plane.mean(model, hue, name, width=1.8) if small else mean, *arrow]


@lru_cache(maxsize=MOST_ROUTES)
def _mean(model: Any) -> Array:
    return model.mean(PROGRESS) if isinstance(model, RouteModel) else model.predict(PROGRESS)[0]


@lru_cache(maxsize=8)
def faint_means(work: Workspace, plane: Plane) -> list[Trace]:
    hues = colours(work.scene)
    return [
        plane.mean(work.scene[label], faded(hues[label], 0.6), None, width=1)
        for label in busiest(work.scene)
    ]


def panels(
    picture: Picture, work: Workspace, plane: Plane, title: str, route: Hashable = None
) -> dict[Plane, Panel]:
    """The plane, and beside it up to three coordinates over progress, the plane's among them."""
    names, spans, result = work.scene.names, limits(work, route), {}
    if plane.x is not None:
        result[plane] = plane.panel(picture, names, spans, across=LEFT, title=title)
    across, title = (RIGHT, "Coordinates over progress") if result else (WHOLE, title)
    shown = sorted(list(dict.fromkeys([plane.x or 0, plane.y, *range(len(names))]))[:3])
    for d, up in zip(shown, shares(len(shown), 0.07)[::-1], strict=True):
        signal = Plane(None, d, plane.align)
        result[signal] = signal.panel(picture, names, spans, across=across, up=up, title=title)
        title = ""
    return result


def colours(scene: Scene) -> dict[Hashable, str]:
    return {label: colour(index) for index, label in enumerate(scene)}


def busiest(scene: Scene) -> list[Hashable]:
    """As many routes as can be drawn at once, in the scene's order."""
    kept = set(sorted(scene, key=lambda label: -scene[label].count)[:MOST_ROUTES])
    return [label for label in scene if label in kept]


@lru_cache(maxsize=16)
def backdrop(work: Workspace, plane: Plane, route: Hashable = None) -> list[Trace]:
    """One route's tracks, or all, in their routes' colours."""
    hues, groups = colours(work.scene), defaultdict(list)
    for track, home in zip(work.tracks, work.homes, strict=True):
        if route in (None, home):
            groups[hues[home]].append(track)
    total = sum(map(len, groups.values()))
    return [plane.tracks(tracks, hue, total) for hue, tracks in groups.items()]


@lru_cache(maxsize=8)
def faint_backdrop(work: Workspace, plane: Plane, route: Hashable = None) -> Trace:
    tracks = work.tracks if route is None else work.tracks_of(route)
    return plane.tracks(tracks, PALE, len(tracks))


@lru_cache(maxsize=16)
def limits(work: Workspace, route: Hashable = None) -> Array:
    """Axis limits for one route or for all. They do not move with K or the band's level."""
    tracks = work.tracks if route is None else work.tracks_of(route)
    models = work.scene.values() if route is None else [work.scene[route]]
    means, variances = map(
        np.vstack, zip(*(model.exact(PROGRESS) for model in models), strict=True)
    )
    bands = [means - 2 * np.sqrt(variances), means + 2 * np.sqrt(variances)]
    return framing([track.points for track in tracks], bands, 0.3) if tracks else extent(bands)
