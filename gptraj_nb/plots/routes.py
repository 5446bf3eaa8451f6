"""Ready-made figures of tracks, route models, completions and scenes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gptraj_nb.arrays import as_count, as_share
from gptraj_nb.model.base import PathModel
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots.drawing import FEW_ROUTES, MOST_BANDS, Plane, Routes, limits
from gptraj_nb.plots.figure import Panel, panels
from gptraj_nb.plots.ground import Camera, Ground, Map, Tiles
from gptraj_nb.tracks.collection import Tracks, default_names

if TYPE_CHECKING:
    import plotly.graph_objects as go

MOST_COORDINATES = 6
ASPECT = 1.2  # of a map in a narrow notebook


def paths(
    routes: Any = None,
    tracks: Iterable[Any] = (),
    level: float = 0.95,
    axes: Sequence[int] = (0, 1),
    tiles: bool | Tiles = False,
    image: Any = None,
    y_down: bool = False,
) -> "go.Figure":
    """Routes and tracks in the plane of two coordinates, or the space of three.

    `routes` is a model, a completion, a forecast, a scene or a mapping of the first three. 1-D ones
    are drawn against progress, and geographic ones on a map, over a street map with `tiles`. An
    `image` (a file, its bytes or an array) lies behind tracks in its pixels, and turns y down.
    """
    models, shown, names = _contents(routes, tracks)
    if len(names) == 1:
        return coordinates(models, shown, level, names)
    picked = [as_count(d, "Each of axes", 0, len(names) - 1) for d in axes]
    if len(picked) not in (2, 3):
        raise ValueError(f"axes must be two or three coordinates, not {axes!r}.")
    plane = Plane(picked[0], picked[1], z=picked[2] if picked[2:] else None)
    ground, ranges = _ground(plane, models, shown, tiles, image, y_down), limits(models, shown)
    if isinstance(ground, Camera) and ground.size:
        ranges[:2] = [(0, side) for side in ground.size]
    if isinstance(ground, Map):
        # As wide as the figure will be, so that the scale bar is in its corner.
        width, height = np.ptp(ranges[:2], axis=1)
        ranges[0] += max(ASPECT * height - width, 0) * np.array([-0.5, 0.5])
    spans = ranges if plane.z is None else None
    panel = _panel(plane, models, shown, level, names, limits=spans, ground=ground)
    title = _title(models, level) if plane.z is None else ""
    return panels(panel, height=560 if ground else 460, title=title).to_plotly()


def coordinates(
    routes: Any = None,
    tracks: Iterable[Any] = (),
    level: float = 0.95,
    names: Sequence[str] | None = None,
) -> "go.Figure":
    """Each coordinate against progress, one panel for each of the first six."""
    models, shown, found = _contents(routes, tracks)
    names = (names or found)[:MOST_COORDINATES]
    align = next((model.align for model in models.values()), "time")
    onto = next(iter(models.values())) if len(models) == 1 else None
    planes = (Plane(None, d, align, onto=onto) for d in range(len(names)))
    stack = [_panel(plane, models, shown, level, names) for plane in planes]
    stack[:-1] = [replace(panel, x="") for panel in stack[:-1]]
    return panels(stack, height=60 + 180 * len(names), title=_title(models, level)).to_plotly()


def _contents(routes: Any, tracks: Iterable[Any]) -> tuple[Routes, Tracks, Sequence[str]]:
    """The routes by label, the tracks, both in one frame, and the coordinates' names."""
    if routes is None or isinstance(routes, Mapping):
        models = routes or {}
    else:
        models = {getattr(routes, "nearest", "mean"): routes}
    if not all(isinstance(model, PathModel) for model in models.values()):
        raise ValueError("routes must be a model, a forecast or a scene. Give tracks as tracks=.")
    shown = Tracks(tracks)
    first = next(iter(models.values()), shown[0] if shown else None)
    if first is None:
        raise ValueError("There is nothing to draw. Give a model, a scene or tracks.")
    if any(thing.dimensions != first.dimensions for thing in (*models.values(), *shown)):
        raise ValueError("The routes and tracks differ in their number of dimensions.")
    if isinstance(first, RouteModel):
        moved = {label: model for label, model in models.items() if model.frame != first.frame}
        models = {**models, **{label: first.comparable(model) for label, model in moved.items()}}
    if any(model.frame != first.frame for model in models.values()):
        raise ValueError("These models lie in different map projections. Draw them one by one.")
    if isinstance(first, PathModel) and any(first.periods) and shown:
        shown = Tracks(first.adopted(shown))
    names = getattr(routes, "names", None) or getattr(tracks, "names", None)
    names = names or default_names(first.dimensions, first.frame)
    return models, Tracks(track.in_frame(first.frame) for track in shown), names


def _ground(
    plane: Plane, models: Routes, shown: Tracks, tiles: bool | Tiles, image: Any, y_down: bool
) -> Ground | None:
    frame, flat = next(iter(models.values()), shown).frame, plane.axes == [0, 1]
    camera = y_down or image is not None
    if tiles and not (frame and flat):
        raise ValueError("Street tiles need longitude and latitude, drawn on axes=(0, 1).")
    if camera and (frame or not flat):
        raise ValueError("image and y_down are for tracks in pixels, drawn on axes=(0, 1).")
    if frame:
        return Map(frame, tiles if isinstance(tiles, Tiles) else Tiles() if tiles else None)
    return Camera(image) if camera else None


def _panel(
    plane: Plane, models: Routes, shown: Tracks, level: float, names: Sequence[str], **settings: Any
) -> Panel:
    painted, data = plane.routes(models, as_share(level, "level"))
    behind = plane.traffic(shown, name="tracks" if len(models) <= FEW_ROUTES else None)
    return plane.panel(data, names, behind=behind, painted=painted, **settings)


def _title(models: Routes, level: float) -> str:
    title = f"Shaded: where {100 * level:g}% of a new track's points fall" if models else ""
    if len(models) > MOST_BANDS:
        title += f" (the {MOST_BANDS} busiest of {len(models)} routes)"
    return title
