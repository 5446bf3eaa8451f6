"""The rows that are usable under one choice of columns, and why the others are not."""

from collections import Counter

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading import marks
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.names import Names
from gptraj_nb.reading.order import Order, in_order
from gptraj_nb.reading.positions import off_the_map
from gptraj_nb.reading.times import Times


def sift(
    table: pd.DataFrame,
    coords: Names,
    track: Array,
    times: Times | None,
    points: Array,
    geographic: bool,
) -> tuple[Order, Array, Counter[str]]:
    """The usable rows in order, their points, and the count of the other rows by reason."""
    points, usable = points.copy(), np.ones(len(table), dtype=bool)
    dropped = Counter[str](table.attrs.get("dropped_rows", {}))
    fixed = table.attrs.get("ordered", False)

    def drop(reason: str, bad: Array) -> None:
        dropped[reason] += int((usable & bad).sum())
        usable[bad] = False
        if not usable.any():
            raise ReadError(f"No row is usable: {dict(+dropped)}.", check=["id", "time", "coords"])

    def blank(reason: str, cells: Array) -> None:
        # Past three coordinates the columns are joints or markers, which go missing one at a time.
        if cells.any():
            points[cells] = np.nan
            missing = np.isnan(points[:, :2] if geographic else points)
            drop(reason, missing.sum(axis=1) >= (missing.shape[1] if missing.shape[1] > 3 else 1))

    drop("no id", track < 0)
    if times and not fixed:
        drop("no readable time", np.isnan(times.t))
    blank(marks.NO_POSITION, np.isnan(points))
    for reason, cells in marks.marked(table, coords):
        blank(reason, cells)
    if geographic:
        drop("longitude or latitude out of range", off_the_map(points))
    order = in_order(np.flatnonzero(usable), track, times, points, fixed)
    drop("a stray time", np.bincount(order.rows, minlength=len(table)) == 0)
    for reason, cells in marks.placeholders(points[order.rows], track[order.rows], coords):
        in_file = np.zeros(points.shape, dtype=bool)
        in_file[order.rows] = cells
        blank(reason, in_file)
    kept = usable[order.rows]
    order = order._replace(rows=order.rows[kept], t=order.t[kept])
    return order, points[order.rows], +dropped
