"""The workspace on a figure. Layers are kept, since the page repaints only those that are new."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from gptraj_nb.arrays import Array
from gptraj_nb.dashboard.session import State
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.plots import drawing, traces
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.figure import Figure, Panel, extent, panels
from gptraj_nb.plots.ground import Ground, Map
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

MOST_COORDINATES = 3


def is_network(work: Workspace) -> bool:
    return len(work.scene) > drawing.FEW_ROUTES


def with_coordinates(plane: Plane, dimensions: int) -> list[Plane]:
    """The plane, and a few coordinates over progress, the plane's own among them."""
    if plane.x is None or plane.z is not None:
        return [plane]
    shown = list(dict.fromkeys([*plane.axes, *range(dimensions)]))[:MOST_COORDINATES]
    return [plane, *(Plane(None, d, plane.align) for d in sorted(shown))]


def panel(
    state: State,
    plane: Plane,
    data: Sequence[Trace],
    route: Hashable = None,
    trip: Track | None = None,
    **settings: Any,
) -> Panel:
    """On the map or the camera's image, and framing one route or all, and the `trip`."""
    work, frame = state.work, state.work.scene.frame
    ground: Ground | None = Map(frame, state.tiles) if frame else state.camera
    spans = limits(work, route)
    if trip is not None:
        spans = extent([spans.T, extent([trip.points]).T], 0)
    if ground is state.camera and ground and ground.size and route is None and plane.axes == [0, 1]:
        spans = spans.copy()
        spans[:2] = [(0, side) for side in ground.size]
    return plane.panel(data, work.scene.names, spans, ground, **settings)


def figure(main: Panel, *beside: Panel, title: str, key: object) -> Figure:
    """The main panel, and the others above one another on its right."""
    cells: list[Any] = [replace(main, title=title)]
    if beside:
        upper = [replace(each, x="") for each in beside[:-1]]
        cells.append([*upper, beside[-1]])
        cells[1][0] = replace(cells[1][0], title="Coordinates over progress")
    widths = (3, 2)[: len(cells)]
    return panels(*cells, widths=widths, gap=0.1, height=None, legend=False, key=str(hash(key)))


def rings(points: Array, hue: str, name: str, size: int = 11) -> Trace:
    trace = traces.dots(points[:, 0], points[:, 1], "white", name, size)
    trace["marker"]["line"] = {"color": hue, "width": size / 4}
    return trace if points.shape[1] == 2 else traces.lifted(trace, points[:, 2])


@lru_cache(maxsize=16)
def limits(work: Workspace, route: Hashable = None) -> Array:
    if route is None:
        return drawing.limits(work.scene, work.trips)
    return drawing.limits({route: work.scene[route]}, work.trips_of(route))


@lru_cache(maxsize=8)
def traffic(tracks: Sequence[Track], plane: Plane) -> list[Trace]:
    return plane.traffic(tracks)


def all_traffic(work: Workspace, plane: Plane) -> list[Trace]:
    """Recordings outlast every edit, but only trips have a progress."""
    return traffic(work.trips if plane.x is None else work.recordings, plane)


@lru_cache(maxsize=2 * MOST_COORDINATES * drawing.FEW_ROUTES)
def route_traffic(work: Workspace, plane: Plane, route: Hashable, hue: str) -> list[Trace]:
    """Over progress a fragment would be stretched, so there it is left out."""
    trips = work.whole_trips_of(route) if plane.x is None else work.trips_of(route)
    return replace(plane, onto=work.scene[route]).traffic(trips, hue)
