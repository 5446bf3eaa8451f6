"""Points and lines, from GeoJSON, WKT, WKB or GeoPandas, as columns of coordinates."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from gptraj_nb.arrays import Array
from gptraj_nb.reading import names
from gptraj_nb.reading.limits import check_size
from gptraj_nb.reading.values import as_text, mostly, plain_numbers, sample

WGS84 = "OGC:CRS84"

_WKT = r"(?is)(SRID=\d+;)?\s*(MULTI)?(POINT|LINESTRING)\s*[ZM]*\s*(\(.*|EMPTY)"
_PAIR = r"[(\[]?\s*(-?\d+\.?\d*)\s*[, ]\s*(-?\d+\.?\d*)\s*[)\]]?"
_DEGREES = r"-?\d+\.\d{4,}, ?-?\d+\.\d*"
_PAIR_NAME = r"(.* )?(pos|position|location|coord\w*|gps|point|lat\w* ?l[on]\w+|l[on]\w+ ?lat\w*)"
_POINT_TIMES = r"(.* )?(times?|time ?stamps?|date ?times?)"
_POINT, _LINES = 0, (1, 4, 5)  # shapely's type ids; a MultiPoint counts as a line


def from_object(source: Any) -> pd.DataFrame:
    """A MovingPandas trajectory or collection, or anything that gives GeoJSON."""
    if hasattr(source, "to_point_gdf"):
        paths = getattr(source, "trajectories", [source])
        frames = [path.df.rename_axis("t").assign(trajectory_id=path.id) for path in paths]
        table = pd.DataFrame(pd.concat(frames)) if frames else pd.DataFrame()
        table.attrs = {"roles": {"id": ("trajectory_id",), "time": ("t",)}}
        return table
    if isinstance(source, dict) or hasattr(source, "__geo_interface__"):
        return from_geojson(getattr(source, "__geo_interface__", source))
    raise ValueError(
        f"source must be a path, a file object or a DataFrame, not {type(source).__name__}. "
        "For arrays of points, use gptraj_nb.Tracks(arrays)."
    )


def from_geojson(document: Any) -> pd.DataFrame:
    if not isinstance(document, dict) or "type" not in document:
        raise ValueError("This is not GeoJSON. Make a table of it with pandas, and pass that.")
    try:
        bare = [document if document["type"] == "Feature" else {"geometry": document}]
        features = [_feature(feature) for feature in document.get("features", bare)]
        crs = (document.get("crs") or {}).get("properties", {}).get("name", WGS84)
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError(f"The GeoJSON is malformed: {error}.") from error
    table = pd.json_normalize([properties for properties, _ in features])
    shapes = shapely.from_geojson([text for _, text in features], on_invalid="ignore")
    return _explode(table, shapes, crs)


def _feature(feature: dict) -> tuple[dict, str]:
    """The properties, and the geometry as text. A fourth number in a line's points is a time."""
    properties = {"id": feature["id"]} if "id" in feature else {}
    properties |= feature.get("properties") or {}
    shape = feature.get("geometry") or {}
    points = shape.get("coordinates")
    if shape.get("type") == "LineString" and points and len(points[0]) == 4:
        properties["times"] = [point[3] for point in points]
        shape = shape | {"coordinates": [point[:3] for point in points]}
    return properties, json.dumps(shape)


def from_stored(table: pd.DataFrame, name: str, crs: Any) -> pd.DataFrame:
    """A GeoParquet table, whose geometry is WKB or a pair of columns."""
    if name in table and isinstance(next(iter(table[name].dropna()), None), bytes):
        shapes = shapely.from_wkb(_objects(table[name]), on_invalid="ignore")
    elif f"{name}.x" in table:
        shapes = shapely.points(table.pop(f"{name}.x"), table.pop(f"{name}.y"))
    else:
        raise ValueError("The geometry is neither WKB nor points. Save it with WKB encoding.")
    return _explode(table.drop(columns=name, errors="ignore"), shapes, crs)


def unpack(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a column of geometry, or of 'lat,lon', turned into coordinates."""
    for name, kind in table.dtypes.items():
        if kind.name == "geometry":
            shapes = table[name].array
            return _explode(table.drop(columns=name), np.asarray(shapes), shapes.crs)
    if "coords" in table.attrs.get("roles", {}) or names.likely_positions(table.columns):
        return table
    for name, column in table.items():
        if column.dtype.kind == "O" and (shapes := _shapes(column)) is not None:
            srid = re.match(r"SRID=(\d+)", str(column.iloc[0]))
            code = int(srid[1]) if srid else shapely.get_srid(shapes).max()
            return _explode(table.drop(columns=name), shapes, int(code) if code > 0 else None)
    for name in table:
        said = names.matching([name], _PAIR_NAME) and mostly(table[name], r".*\..*")
        if mostly(table[name], _PAIR if said else _DEGREES):
            return _split(table, name)
    return table


def _objects(column: pd.Series) -> Array:
    return column.astype(object).to_numpy(na_value=None)


def _shapes(column: pd.Series) -> Array | None:
    first = next(iter(column.head(200).dropna()), None)
    if isinstance(first, shapely.Geometry):
        return _objects(column)
    if isinstance(first, bytes) or mostly(column, "0[01][0-9A-Fa-f]{40,}"):
        shapes = shapely.from_wkb(_objects(column), on_invalid="ignore")
        return shapes if shapely.is_geometry(shapes).mean() > 0.5 else None
    if mostly(column, _WKT):
        text = as_text(column).str.replace(r"^SRID=\d+;", "", regex=True)
        return shapely.from_wkt(_objects(text), on_invalid="ignore")
    return None


def _explode(table: pd.DataFrame, shapes: Array, crs: Any) -> pd.DataFrame:
    """A row for each point. If there are lines, each is a track and lone points are left out."""
    kinds = shapely.get_type_id(shapes)
    lines = np.isin(kinds, _LINES)
    if not (lines | (kinds == _POINT)).any():
        raise ValueError("The geometry holds no valid points or lines.")
    attrs, roles = table.attrs | {}, dict(table.attrs.get("roles", {}))
    wanted = shapes.copy()
    wanted[~lines if lines.any() else kinds != _POINT] = None
    counts = shapely.get_num_coordinates(wanted)
    check_size(rows=counts.sum())
    x, y, z, m = shapely.get_coordinates(wanted, include_z=True, include_m=True).T
    rows = table.iloc[np.repeat(np.arange(len(table)), counts)]
    if lines.any():
        times = _point_times(table[lines], counts[lines], m)
        ids = np.repeat(_line_names(table[lines]), counts[lines])
        rows = rows.assign(track=ids, **({} if times is None else {"time": times}))
        roles |= {"id": ("track",), "time": () if times is None else ("time",)}
        attrs |= {"ordered": True, "empty_tracks": int((counts == 0).sum())}
    else:
        attrs["dropped_rows"] = attrs.get("dropped_rows", {}) | {"no point": (counts == 0).sum()}
    columns = _coordinates(x, y, z, crs)
    rows = rows.assign(**columns)
    roles["coords"] = tuple(name for name in columns if name != "altitude")
    rows.attrs = attrs | {"roles": roles, "headerless": False}
    return rows


def _coordinates(x: Array, y: Array, z: Array, crs: Any) -> dict[str, Array]:
    """Longitude and latitude if the CRS ties the points to the Earth, else the plain numbers."""
    try:
        crs = None if crs is None else CRS.from_user_input(crs)
        if crs is None or crs.geodetic_crs is None:
            return {"x": x, "y": y} | ({} if np.isnan(z).all() else {"z": z})
        longitude, latitude = Transformer.from_crs(crs, WGS84, always_xy=True).transform(
            x.tolist(), y.tolist()
        )
    except ProjError as error:
        raise ValueError(f"The coordinate reference system is not known: {error}") from error
    degrees = {"longitude": np.array(longitude), "latitude": np.array(latitude)}
    return degrees | ({} if np.isnan(z).all() else {"altitude": z})


def _line_names(lines: pd.DataFrame) -> Array:
    """The lines' values in the first id column that names them all, else their numbers."""
    for pattern in names.ID:
        for name in names.matching(lines.columns, pattern):
            if (text := as_text(lines[name])).ne("").all():
                return np.array(names.numbered(text), dtype=object)
    return np.arange(1, len(lines) + 1)


def _point_times(lines: pd.DataFrame, counts: Array, measures: Array) -> Any:
    """From a property that lists a time for each point of a line, else from the M values."""
    for name in names.matching(lines.columns, _POINT_TIMES):
        lists = [pd.Series([cell]).explode().explode().tolist() for cell in lines[name]]
        if any(len(times) == count > 1 for times, count in zip(lists, counts, strict=True)):
            pairs = zip(lists, counts, strict=True)
            return [t for times, n in pairs for t in (times if len(times) == n else [None] * n)]
    return None if np.isnan(measures).all() else measures


def _split(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Two columns from one. Bare degrees are written latitude first (ISO 6709)."""
    pair = as_text(table[name]).str.extract(f"^{_PAIR}$")
    first, second = (np.nanmedian(np.abs(plain_numbers(pair[k]))) for k in pair)
    said = re.findall("lat|lon|lng", name.lower())
    bare = any(re.fullmatch(_DEGREES, text) for text in sample(table[name]))
    if said or (bare and first <= 90 and second <= 180):
        axes = ["latitude", "longitude"][:: -1 if said and said[0] != "lat" else 1]
        table.attrs["groups"] = {name: ("longitude", "latitude")}
        note = f"{name!r} was read as {axes[0]}, then {axes[1]}."
        table.attrs["notes"] = [*table.attrs.get("notes", ()), note]
    else:
        axes = [f"{name} 1", f"{name} 2"]
        # Square brackets are GeoJSON's, with the longitude first.
        orders = [axes, axes[::-1]] if mostly(table[name], r"\[.*") else [axes[::-1], axes]
        size = {axes[0]: first, axes[1]: second}
        fit = [[x, y] for x, y in orders if size[x] <= 180 and size[y] <= 90]
        table.attrs["fixes"] = [{"coords": xy, "geographic": True} for xy in fit]
        table.attrs["fixes"].append({"coords": axes, "geographic": False})
    return table.assign(**{axes[0]: pair[0], axes[1]: pair[1]})
