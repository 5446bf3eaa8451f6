"""What goes into a monitor and what comes out: checked fixes, and a table with a row for each."""

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gptraj_nb.arrays import Array, as_floats, as_times
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.track import shown_times

if TYPE_CHECKING:
    import pandas as pd


class Row(NamedTuple):
    """The answer to one fix; by default, that of an object with no trip."""

    start: float = math.nan
    route: Hashable = None
    probability: float = math.nan
    progress: float = math.nan
    early: float = math.nan
    arrival: float = math.nan
    late: float = math.nan
    anomaly: float = math.nan
    flagged: bool = False
    reason: str = "parked"


class Batch(NamedTuple):
    """Fixes in the order given, in a scene's units."""

    ids: list
    t: Array
    dated: bool
    points: Array

    @classmethod
    def of(cls, ids: Any, t: Any, points: Any, dimensions: int, frame: Frame | None) -> "Batch":
        try:
            (t, dated), points = as_times(t), as_floats(points)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Give numbers as points, numbers or datetimes as t: {error}"
            ) from error
        if points.ndim < 2 and (dimensions == 1 or points.size in (0, dimensions)):
            points = points.reshape(-1, dimensions)
        if points.ndim != 2 or points.shape[1] != dimensions:
            raise ValueError(f"points must have shape (fixes, {dimensions}), not {points.shape}.")
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        one = isinstance(ids, str) or not hasattr(ids, "__len__")
        ids = [ids] * len(points) if one else list(ids)
        t = np.full(len(points), t) if t.ndim == 0 else t
        if not (len(points),) == (len(ids),) == t.shape:
            raise ValueError(
                f"There are {len(points)} points, {len(ids)} ids and times of shape {t.shape}. "
                "Give one of each for every fix."
            )
        return cls(ids, t, dated, points if frame is None else _in_metres(points, frame))

    @property
    def usable(self) -> Array:
        """The numbers of the fixes that have a time and a position, in time order."""
        placed = ~np.isinf(self.points).any(axis=1) & ~np.isnan(self.points).all(axis=1)
        rows = np.flatnonzero(placed & np.isfinite(self.t))
        return rows[np.argsort(self.t[rows], kind="stable")]

    def table(self, rows: list[Row]) -> "pd.DataFrame":
        import pandas as pd

        columns: dict[str, Any] = {"id": self.ids, "time": self.t}
        columns |= {name: [row[k] for row in rows] for k, name in enumerate(Row._fields)}
        for name in ("probability", "progress", "anomaly"):
            columns[name] = np.array(columns[name], dtype=float)
        for name in ("time", "start", "early", "arrival", "late"):
            columns[name] = shown_times(columns[name], "dates" if self.dated else "numbers")
        columns["flagged"] = np.array(columns["flagged"], dtype=bool)
        columns["route"] = pd.Series(columns["route"], dtype=object)
        return pd.DataFrame(columns)


def _in_metres(degrees: Array, frame: Frame) -> Array:
    """A place off the Earth, such as AIS's latitude 91, is a missing one."""
    off_earth: Any = (np.abs(degrees[:, :2]) > [360, 90]).any(axis=1)
    if len(degrees) > 1 and off_earth.all() and np.abs(degrees[:, :2]).max() > 360:
        raise ValueError("This scene is geographic. Give longitude and latitude, not metres.")
    return frame.to_metres(np.where(off_earth[:, None], np.nan, degrees))
