"""One table's usable rows, sorted into tracks."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading import marks, positions, values
from gptraj_nb.reading.columns import Choice, Columns, choose_columns, fixed_roles, listed, unlisted
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.ids import check_id
from gptraj_nb.reading.motion import lengths
from gptraj_nb.reading.order import Order, in_order
from gptraj_nb.reading.times import Times, read_times
from gptraj_nb.tracks.track import ClockKind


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
    clocks: list[ClockKind]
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
    coords, in_degrees = positions.longitude_first(columns.coords, geographic)
    columns = replace(columns, coords=coords)
    points = positions.read_points(table, coords, in_degrees, decimal)
    times = read_times(table, listed(columns.time), decimal, dayfirst) if columns.time else None
    notes = list(table.attrs.get("notes", ()))

    sieve = _Sieve(table, columns, points, times, in_degrees)
    id_is_guess = given["id"] is None and "id" not in fixed_roles(table)
    if id_is_guess and (id := unlisted(sieve.checked_id())) != columns.id:
        notes.append(f"{columns.id!r} is not the id: it does not follow one object.")
        columns = replace(columns, id=id)
        sieve = _Sieve(table, columns, points, times, in_degrees)
    if given["time"] is None:
        sieve.check_clock()

    order = sieve.order
    track, points = sieve.track[order.rows], sieve.points[order.rows]
    starts, same = np.flatnonzero(np.diff(track, prepend=-1)), np.diff(track) == 0
    labels, mixed = _labels(table, columns, order.rows, track, starts)
    if id_is_guess and columns.id and columns.label and 2 * mixed > len(starts):
        raise ReadError(
            f"Most tracks have several values of {columns.label!r}: ids may start again for each "
            "label, or the label may change along a track.",
            {"id": [columns.label, columns.id]},
            {"id": columns.id},
        )
    steps = lengths(np.diff(points[:, :2], axis=0))[same]
    counted = order.counts | Counter(
        {
            "Rows at the same time as another in their track": (
                (np.diff(order.t)[same] == 0) & (steps > 0)
            ).sum(),
            "Rows kept with a gap (NaN) in some coordinates": np.isnan(points).any(axis=1).sum(),
            "Tracks with several labels, given their commonest": mixed,
        }
    )
    notes += [f"{what}: {count:,}." for what, count in counted.items()]
    if (
        geographic is None
        and not in_degrees
        and positions.look_like_degrees(points, steps[steps > 0])
    ):
        notes.append(
            f"{coords[0]!r} and {coords[1]!r} look like degrees, but were read as plain numbers. "
            "If they are longitude and latitude, in that order, pass geographic=True."
        )
    kind: ClockKind = "dates" if times and times.dated else "numbers"
    clocks: list = np.where(np.isin(track[starts], order.untimed), "none", kind).tolist()
    ids = values.typed([sieve.ids[code] for code in track[starts]])
    empty = len(sieve.ids) - len(ids) + table.attrs.get("empty_tracks", 0)
    return Rows(
        columns,
        in_degrees,
        points,
        order.t,
        starts,
        ids,
        labels,
        clocks,
        +sieve.dropped,
        empty,
        notes,
    )


class _Sieve:
    """The rows that are usable under one choice of columns, in order, and why others are not."""

    def __init__(
        self,
        table: pd.DataFrame,
        columns: Columns,
        points: Array,
        times: Times | None,
        degrees: bool,
    ) -> None:
        self.table, self.columns, self.points = table, columns, points.copy()
        self.track, self.ids = _track_ids(table, columns)
        self.dropped = Counter(table.attrs.get("dropped_rows", {}))
        self.usable = np.ones(len(table), dtype=bool)
        self._needed = 2 if degrees else points.shape[1]
        fixed = table.attrs.get("ordered", False)

        self._drop("no id", self.track < 0)
        if times and not fixed:
            self._drop("no readable time", np.isnan(times.t))
        self._blank(marks.NO_POSITION, np.isnan(points))
        for reason, cells in marks.marked(table, columns.coords):
            self._blank(reason, cells)
        if degrees:
            self._drop("longitude or latitude out of range", positions.off_the_map(self.points))
        order = in_order(np.flatnonzero(self.usable), self.track, times, self.points, fixed)
        self._drop("a stray time", np.bincount(order.rows, minlength=len(table)) == 0)
        rows = order.rows
        for reason, cells in marks.placeholders(
            self.points[rows], self.track[rows], columns.coords
        ):
            everywhere = np.zeros(points.shape, dtype=bool)
            everywhere[rows] = cells
            self._blank(reason, everywhere)
        kept = self.usable[rows]
        self.order: Order = order._replace(rows=rows[kept], t=order.t[kept])

    def _drop(self, reason: str, bad: Array | np.bool_) -> None:
        self.dropped[reason] += int((self.usable & bad).sum())
        self.usable &= ~bad
        if not self.usable.any():
            cause = f"No row is usable: {dict(+self.dropped)}."
            raise ReadError(cause, check=["id", "time", "coords"])

    def _blank(self, reason: str, cells: Array) -> None:
        # Past three coordinates the columns are joints or markers, which go missing one at a time.
        if not cells.any():
            return
        self.points[cells] = np.nan
        missing = np.isnan(self.points[:, : self._needed])
        self._drop(reason, missing.all(axis=1) if self._needed > 3 else missing.any(axis=1))

    def checked_id(self) -> tuple[str, ...]:
        rows, columns = self.order.rows, self.columns
        in_file = np.argsort(rows)
        t = self.order.t[in_file] if len(self.order.untimed) == 0 else rows[in_file].astype(float)
        others = self.table.drop(columns=[*columns.coords, *listed(columns.time)], errors="ignore")
        others = others if self.usable.all() else others[self.usable]
        try:
            return check_id(others, t, self.points[self.usable], columns.label)
        except ReadError as error:
            if not error.fixes:  # with no better id at hand, the clock may be to blame
                self.check_clock()
            raise

    def check_clock(self) -> None:
        if (row := self.order.backward) is not None:
            raise ReadError(
                f"In row {row + 1} the time steps back while the motion carries on, so sorting by "
                "time would scramble the track. Its rows can be read in the file's order.",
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
