"""Published layouts whose meaning is not in their column names."""

import numpy as np
import pandas as pd
import shapely

from gptraj_nb.reading.limits import check_size
from gptraj_nb.reading.motion import Motion
from gptraj_nb.reading.values import as_text, small_numbers

_ETH = ["frame", "id", "x", "y"]
_OBSMAT = ["frame", "id", "x", "height", "y", "vx", "vz", "vy"]
_MOT = ["frame", "id", "left", "top", "width", "height"]
_PORTO_SECONDS = 15


def apply(table: pd.DataFrame, layout: str | None) -> pd.DataFrame:
    """The table with a known layout's columns named; any other table as it is."""
    if layout not in (None, "eth", "mot"):
        raise ValueError(f"layout must be 'eth' or 'mot', not {layout!r}.")
    if {"TRIP_ID", "TIMESTAMP", "POLYLINE"} <= set(table.columns):
        return _porto(table)
    if layout is None and table.attrs.get("headerless"):
        layout = _recognise(table)
        if layout is None and table.shape[1] == 4 and _recognise(table.iloc[:, [1, 0, 2, 3]]):
            table.attrs["fixes"] = [{"id": 0, "time": 1, "coords": [2, 3]}]
    if layout is None or table.attrs.get("layout") == layout:
        return table
    names = _MOT if layout == "mot" else _OBSMAT if table.shape[1] == 8 else _ETH
    if table.shape[1] < len(names):
        raise ValueError(f"layout={layout!r} needs the columns {', '.join(names)}.")
    table = table.set_axis([*names, *map(str, range(len(names), table.shape[1]))], axis=1)
    note = f"Read in the {layout.upper()} layout."
    if layout == "mot":
        _, id, left, top, width, height = (small_numbers(table[name]) for name in _MOT)
        if (id == -1).all():
            raise ValueError("Every id is -1: these are MOT detections. Run a tracker on them.")
        ignore = (
            small_numbers(table["6"]) == 0 if "6" in table else np.zeros(len(table), dtype=bool)
        )
        table = table.assign(x=left + width / 2, y=top + height / 2, ignore=ignore & ~ignore.all())
        note = "Read in the MOT layout; x and y are the centres of the boxes."
    roles = {"id": ("id",), "time": ("frame",), "coords": ("x", "y")}
    table.attrs.update(headerless=False, layout=layout, notes=[note], roles=roles)
    return table


def _recognise(table: pd.DataFrame) -> str | None:
    """The layout that every column fits, and in which the tracks do not teleport."""
    width = table.shape[1]
    if width not in (4, 8, 9, 10):
        return None
    values = np.column_stack([small_numbers(table[name]) for name in table.columns])
    values = values[np.isfinite(values).all(axis=1)]
    if 2 * len(values) <= len(table) or (values[:, :2] % 1).any():
        return None
    frame, id = values[:, :2].T
    first, ids = pd.Series(id).groupby(frame).min(), len(np.unique(id))
    crowd = len(first) < len(values) >= 2 * ids > 2  # objects share frames, and last over several
    if width > 8:
        # After the box: a flag or a confidence, then -1s, a class and a visibility, or a place.
        flag, tail = values[:, 6], values[:, 7:]
        classed = width == 9 and not (tail[:, 0] % 1).any() and np.abs(values[:, 6::2]).max() <= 1
        placed = width == 10 and crowd and np.isin(flag, (0, 1)).all() and not tail[:, 2].any()
        fits = ((tail == -1).all() or classed or placed) and (values[:, 4:6] > 0).mean() > 0.9
        if fits and (id == -1).all():
            return "mot"
    elif width == 8:
        fits = crowd and not values[:, [3, 6]].any()
    else:  # a few long runs that all count from one number are tracks, and no frames
        fits = crowd and not (len(first) < ids and first.nunique() == 1)
    # With the id first and the frame second, tracks read this way would jump between objects.
    points = values[:, [2, 4] if width == 8 else [2, 3]]
    steps, swapped = (
        pd.Series(Motion(t, points).steps(by)) for t, by in [(frame, id), (id, frame)]
    )
    unique = len(np.unique(values[:, :2], axis=0)) > 0.99 * len(values)
    if fits and unique and steps.notna().any() and not steps.median() >= swapped.median():
        return "mot" if width > 8 else "eth"
    return None


def _porto(trips: pd.DataFrame) -> pd.DataFrame:
    """A row for each point, from a row for each trip with its points in a JSON list."""
    lines = as_text(trips["POLYLINE"])
    check_size(rows=int(lines.str.count(r"\[").sum()))
    texts = '{"type": "MultiPoint", "coordinates": ' + lines + "}"
    shapes = shapely.from_geojson(texts.to_numpy(object), on_invalid="ignore")
    points, trip = shapely.get_coordinates(shapes, return_index=True)
    table = trips.drop(columns="POLYLINE").iloc[trip].reset_index(drop=True)
    steps = np.arange(len(trip)) - np.searchsorted(trip, trip)
    seconds = small_numbers(table["TIMESTAMP"]) + _PORTO_SECONDS * steps
    table["TIMESTAMP"] = pd.to_datetime(seconds, unit="s", errors="coerce")
    table["longitude"], table["latitude"] = points.T
    table.attrs["empty_tracks"] = len(trips) - len(np.unique(trip))
    table.attrs["notes"] = [f"Read in the Porto taxi layout: a point every {_PORTO_SECONDS} s."]
    table.attrs["roles"] = {"id": ("TRIP_ID",), "time": ("TIMESTAMP",)}
    return table
