"""One table's rows, sorted into tracks."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading import positions, values
from gptraj_nb.reading.columns import Choice, Columns, choose_columns, fixed_roles, listed, unlisted
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.ids import check_id
from gptraj_nb.reading.motion import lengths
from gptraj_nb.reading.order import Order
from gptraj_nb.reading.sieve import sift
from gptraj_nb.reading.times import read_times


@dataclass(frozen=True)
class Rows:
    """Rows in order of track and time. Track k begins at `starts[k]`."""

    columns: Columns
    geographic: bool
    points: Array
    t: Array
    starts: Array
    ids: list
    labels: list
    clocks: list
    dropped_rows: Counter[str]
    empty_tracks: int
    notes: list[str]


def sort_rows(
    table: pd.DataFrame,
    given: dict[str, Choice],
    geographic: bool | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> Rows:
    columns = choose_columns(table, given)
    coords, degrees = positions.longitude_first(columns.coords, geographic)
    columns, notes = replace(columns, coords=coords), list(table.attrs.get("notes", ()))
    read = positions.read_points(table, coords, degrees, decimal)
    times = read_times(table, listed(columns.time), decimal, dayfirst) if columns.time else None

    track, ids = _track_ids(table, columns)
    order, points, dropped = sift(table, coords, track, times, read, degrees)
    id_is_guess = given["id"] is None and "id" not in fixed_roles(table)
    if id_is_guess and (id := _checked_id(table, columns, order, points)) != columns.id:
        notes.append(f"{columns.id!r} is not the id: it does not follow one object.")
        columns = replace(columns, id=id)
        track, ids = _track_ids(table, columns)
        order, points, dropped = sift(table, coords, track, times, read, degrees)
    if given["time"] is None:
        _check_clock(order)

    track = track[order.rows]
    starts, same = np.flatnonzero(np.diff(track, prepend=-1)), np.diff(track) == 0
    labels, mixed = _labels(table, columns, order.rows, track, starts)
    if id_is_guess and columns.id and 2 * mixed > len(starts):
        raise ReadError(
            f"Most tracks have several values of {columns.label!r}: ids may start again for each "
            "label, or the label may change along a track.",
            {"id": [columns.label, columns.id]},
            {"id": columns.id},
        )
    steps = lengths(np.diff(points[:, :2], axis=0))
    moves = same & (steps > 0)
    counts = order.counts | Counter(
        {
            "Rows at the same time as another in their track": (np.diff(order.t)[moves] == 0).sum(),
            "Rows kept with a gap (NaN) in some coordinates": np.isnan(points).any(axis=1).sum(),
            "Tracks with several labels, given their commonest": mixed,
        }
    )
    notes += [f"{what}: {count:,}." for what, count in counts.items()]
    if geographic is None and not degrees:
        notes += positions.degrees_note(coords, points, steps[moves])
    clock = "dates" if times and times.dated else "numbers"
    clocks = np.where(np.isin(track[starts], order.untimed), "none", clock).tolist()
    kept = values.typed([ids[code] for code in track[starts]])
    empty = len(ids) - len(kept) + table.attrs.get("empty_tracks", 0)
    return Rows(
        columns, degrees, points, order.t, starts, kept, labels, clocks, dropped, empty, notes
    )


def _checked_id(table: pd.DataFrame, columns: Columns, order: Order, points: Array) -> str | None:
    in_file = np.argsort(order.rows, kind="stable")
    rows = order.rows[in_file]
    others = table.drop(columns=[*columns.coords, *listed(columns.time)])
    others = others if len(rows) == len(table) else others.iloc[rows]
    t = rows.astype(float) if len(order.untimed) else order.t[in_file]
    try:
        return unlisted(check_id(others, t, points[in_file], columns.label))
    except ReadError as error:
        if not error.fixes:  # with no better id at hand, the clock may be to blame
            _check_clock(order)
        raise


def _check_clock(order: Order) -> None:
    if order.backward is not None:
        raise ReadError(
            f"In row {order.backward + 1} the time steps back while the motion carries on, so "
            "sorting by time would scramble the track. Its rows can be read in the file's order.",
            {"time": False},
        )


def _track_ids(table: pd.DataFrame, columns: Columns) -> tuple[Array, list]:
    """Each row's index (-1 for none) in the list of ids."""
    parts = [values.keys(table[name], is_id=True) for name in listed(columns.id)]
    if len(parts) < 2:
        return parts[0] if parts else (np.zeros(len(table), dtype=int), [None])
    first, *others = (
        pd.Series([*ids, None], dtype=values.TEXT).iloc[codes] for codes, ids in parts
    )
    joined = first.array
    for other in others:
        joined = joined + "/" + other.array
    return values.keys(pd.Series(joined))


def _labels(
    table: pd.DataFrame, columns: Columns, order: Array, track: Array, starts: Array
) -> tuple[list, int]:
    """Each track's commonest label, and how many tracks have more than one."""
    if columns.label is None:
        return [None] * len(starts), 0
    codes, labels = values.keys(table[columns.label])
    pairs = pd.DataFrame({"track": track, "label": codes[order]})
    counts = pairs[pairs["label"] >= 0].groupby(["track", "label"]).size()
    ranked = counts.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    best = {key: labels[code] for key, code in ranked.to_numpy()[::-1].tolist()}
    mixed = ranked["track"][ranked["track"].duplicated()].nunique()
    return values.typed([best.get(key) for key in track[starts].tolist()]), mixed
