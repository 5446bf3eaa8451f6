"""Routes and their bands as GeoJSON (RFC 7946). docs/maps.md lists the properties.

Shapely is slow to import, so import this module where it is used.
"""

import json
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import shapely

from gptraj_nb.arrays import Array
from gptraj_nb.model.outline import outline
from gptraj_nb.model.route import RouteModel
from gptraj_nb.tracks.frame import Frame

U = np.linspace(0, 1, 129)
DECIMALS = 7  # of a degree: a centimetre
# GeoJSON's edges are straight in degrees. One this long (m) bends by metres, except near a pole.
LONGEST_EDGE = 10_000


def features(routes: RouteModel | Mapping[Hashable, RouteModel], level: float = 0.95) -> dict:
    """A FeatureCollection with each route's mean as a line, and then each band as a polygon."""
    lines, bands = [], []
    for label, model in (routes if isinstance(routes, Mapping) else {None: routes}).items():
        if not isinstance(model, RouteModel):
            raise ValueError(f"GeoJSON is for route models and scenes, not {type(model).__name__}.")
        if model.frame is None:
            raise ValueError(
                "GeoJSON needs longitude and latitude, and these routes were learned from other "
                "coordinates. Save them as .json instead."
            )
        facts, mean = _properties(label, model), model.exact(U)[0][:, :2]
        lines.append(_feature(_line(_degrees(mean, model.frame)), facts | {"kind": "route"}))
        band = shapely.segmentize(outline(model, U, model.band(U, level, exact=True)), LONGEST_EDGE)
        bands.append(_feature(_area(band, model.frame), facts | {"kind": "band", "level": level}))
    return {"type": "FeatureCollection", "features": lines + bands}


def _properties(label: Hashable, model: RouteModel) -> dict[str, Any]:
    label = label.item() if isinstance(label, np.generic) else label
    steps = np.diff(model.moments.mean[:, :2], axis=0)
    clock = model.moments.clock
    return {
        "route": label if label is None or isinstance(label, int) else str(label),
        "traffic": model.count,
        "length": round(float(np.linalg.norm(steps, axis=1).sum()), 2),
        "duration": None if clock is None else float(clock.mean[-1]),
    }


def _feature(shape: Any, properties: dict[str, Any]) -> dict[str, Any]:
    geometry = None if shape.is_empty else json.loads(shapely.to_geojson(shape))
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _degrees(metres: Array, frame: Frame) -> Array:
    """A path whose longitude runs on past ±180° instead of jumping."""
    longitude, latitude = frame.to_degrees(metres).T
    return np.column_stack([np.unwrap(longitude, period=360), latitude])


def _line(path: Array) -> Any:
    """Cut at the date line (section 3.1.9), with its direction kept."""
    turns = (path[:, 0] + 180) // 360
    cuts = np.flatnonzero(np.diff(turns)) + 1
    parts = np.split(path, cuts)
    for k, cut in enumerate(cuts):
        before, after = path[cut - 1 : cut + 1]
        meridian = 360 * turns[cut - 1 : cut + 1].mean()
        crossing = before + (after - before) * (meridian - before[0]) / (after[0] - before[0])
        parts[k : k + 2] = np.vstack([parts[k], crossing]), np.vstack([crossing, parts[k + 1]])
    shifts = 360 * turns[[0, *cuts]]
    parts = [(part - [shift, 0]).round(DECIMALS) for part, shift in zip(parts, shifts, strict=True)]
    return shapely.MultiLineString(parts) if len(cuts) else shapely.LineString(parts[0])


def _area(band: Any, frame: Frame) -> Any:
    """Valid polygons in degrees, with shells anticlockwise and holes clockwise (section 3.1.6)."""
    parts = []
    for polygon in shapely.get_parts(band):
        rings = [_inside(shapely.get_coordinates(r), frame) for r in shapely.get_rings(polygon)]
        parts += [rings[0].difference(shapely.union_all(rings[1:]))] if rings else []
    return shapely.orient_polygons(shapely.set_precision(shapely.union_all(parts), 10**-DECIMALS))


def _inside(ring: Array, frame: Frame) -> Any:
    """What a ring in metres encloses, cut at the date line."""
    path = _degrees(ring, frame)
    if abs(path[-1, 0] - path[0, 0]) > 180:  # It goes round a pole.
        pole = np.copysign(90, path[:, 1].mean())
        path = np.vstack([path, [path[-1, 0], pole], [path[0, 0], pole]])
    copies = shapely.polygons([path + [shift, 0] for shift in (-360, 0, 360)])
    copies = shapely.make_valid(copies, method="structure", keep_collapsed=False)
    pieces = shapely.get_parts(shapely.intersection(copies, shapely.box(-180, -90, 180, 90)))
    return shapely.union_all(pieces[shapely.area(pieces) > 0])
