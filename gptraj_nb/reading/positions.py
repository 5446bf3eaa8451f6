"""Coordinate columns as points: numbers, or longitude and latitude however they are written."""

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading import values
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.names import Names, axis_of, has_unit, matching

_DEGREE_STEP = 0.15  # some 15 km: what an airliner covers in a minute
_HEMISPHERES = ("(?i)e|w|east|west", "(?i)n|s|north|south")
_HEMISPHERE_NAME = "(.* )?(hemi|hemisphere|n ?s?|e ?w|lat|lon|lng|long|latitude|longitude)( .*)?"
_LETTERED = r"[NSEW] ?\d.*|.*\d\W* ?[NSEW]|.*°.*"
_SEXAGESIMAL = r"^[NSEW]? ?-?([\d.]+)[°d: ]*(?:([\d.]+)['′m: ]*)?(?:([\d.]+)[\"″'s ]*)?[NSEW]?$"


def longitude_first(coords: Names, geographic: bool | None) -> tuple[Names, bool]:
    """The coordinates in the package's order, and whether they are degrees."""
    # "Longitudinal" and "lateral" distances along a road are abbreviated like degrees.
    axes = {name: "" if has_unit(name, "m|km|ft") else axis_of(name)[0] for name in coords}
    named = sorted(axis for axis in axes.values() if axis in ("lon", "lat")) == ["lat", "lon"]
    if geographic and len(axes) < 2:
        raise ReadError("Degrees need a longitude and a latitude.", check=["coords", "geographic"])
    if geographic is False or not named:
        return coords, bool(geographic)
    return tuple(sorted(axes, key=lambda name: (axes[name] != "lon", axes[name] != "lat"))), True


def read_points(table: pd.DataFrame, coords: Names, geographic: bool, decimal: str | None) -> Array:
    columns = []
    for index, name in enumerate(coords):
        is_angle = geographic and index < 2
        if is_angle and values.mostly(table[name], _LETTERED):
            numbers = _sexagesimal(values.as_text(table[name]))
        else:  # degrees never run into thousands
            numbers = values.numbers(
                table, name, decimal or (_mark(table[name]) if is_angle else None)
            )
        values.check_readable(table[name], numbers, "numbers", "coords")
        columns.append(numbers)
    points = np.column_stack(columns)
    if geographic:
        points[:, :2] = _signed(table, coords, points[:, :2])
    return points


def _mark(column: pd.Series) -> str:
    return "," if values.mostly(column, "[^.]*,[^.]*") else "."


def _sexagesimal(text: pd.Series) -> Array:
    """Degrees from 33.9S or 33°54'12"S."""
    parts = text.str.replace(",", ".").str.extract(_SEXAGESIMAL)
    degrees, minutes, seconds = (values.plain_numbers(parts[part]) for part in parts)
    size = degrees + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600
    return np.where(text.str.contains("[SW-]"), -size, size)


def _signed(table: pd.DataFrame, coords: Names, degrees: Array) -> Array:
    """With the signs of hemisphere columns, beside which 4807.038 is 48° 7.038', as in NMEA."""
    named = matching(table.columns, _HEMISPHERE_NAME)
    found = []
    for name, letters in zip(coords, _HEMISPHERES, strict=False):
        after = list(table.columns[table.columns.get_loc(name) + 1 :][:1])
        options = [other for other in dict.fromkeys(named + after) if other not in coords]
        found.append(next((o for o in options if values.mostly(table[o], letters)), None))
    # A lone neighbour with another name is more likely a direction of travel.
    found = [name if all(found) or name in named else None for name in found]
    lettered = any(found) or values.mostly(table[coords[1]], _LETTERED)
    size = np.abs(degrees)
    if lettered and (np.nanmedian(size, axis=0) > (360, 90)).any() and not (size % 100 >= 60).any():
        degrees = np.sign(degrees) * (size // 100 + size % 100 / 60)
    for axis, column in enumerate(found):
        if column:
            negative = values.as_text(table[column]).str.match("(?i)[sw]").to_numpy(bool)
            degrees[negative, axis] = -np.abs(degrees[negative, axis])
    return degrees


def off_the_map(points: Array) -> Array:
    longitude, latitude = points[:, :2].T
    # Longitudes may run from 0 to 360. On its own, 181 is AIS for "not available".
    beyond = (longitude > 180) & (longitude <= 360) & (longitude != 181) & (abs(latitude) <= 90)
    wraps = beyond.sum() > ((longitude < 0) & (longitude >= -180)).sum()
    off = (longitude < -180) | (longitude > (360 if wraps else 180)) | (abs(latitude) > 90)
    wrong = off & (longitude != 181) & (latitude != 91) & (longitude != latitude)
    if 2 * wrong.sum() > np.isfinite(longitude + latitude).sum():
        x, y = points[wrong.argmax(), :2]
        cause = (
            f"Most positions are not longitude and latitude in degrees: row {wrong.argmax() + 1} "
            f"has {x:g}, {y:g}."
        )
        if abs(x) <= 90 and abs(y) <= 180:
            raise ValueError(f"{cause} They look swapped: exchange the two columns or their names.")
        raise ReadError(
            f"{cause} If they are scaled degrees, convert them; if distances, read them as such.",
            {"geographic": False},
        )
    # A receiver with no fix writes 0, 0. Believe it only if other points are near there.
    distance = np.hypot((longitude + 180) % 360 - 180, latitude)
    others = distance[(distance > 0) & ~off]
    return off | ((distance == 0) & (len(others) > 0 and others.min() > 5))


def degrees_note(coords: Names, points: Array, steps: Array) -> list[str]:
    """A note if plain x and y fit on the globe, far from the origin for their short steps."""
    if len(coords) not in (2, 3) or not len(steps) or has_unit(coords[0], "m|mm|cm|km|ft|px"):
        return []
    size = np.abs(points[:, :2])
    if size.max() > 180 or size.max(axis=0).min() > 90 or np.median(steps) > _DEGREE_STEP:
        return []
    if np.hypot(*np.median(size, axis=0)) < max(5, 2 * points[:, :2].std(axis=0).max()):
        return []
    return [
        f"{coords[0]!r} and {coords[1]!r} look like degrees, but were read as plain numbers. "
        "If they are longitude and latitude, in that order, pass geographic=True."
    ]
