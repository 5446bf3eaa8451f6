"""One observed trajectory."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_floats, as_times
from gptraj_nb.tracks.frame import Frame

MAX_DIMENSIONS = 200

# What `t` holds: row numbers, times in the user's unit, or seconds since 1970 in UTC.
ClockKind = Literal["none", "numbers", "dates"]


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Track:
    """Points of shape (n, D) or (n,), observed at times `t`; NaN marks a missing value.

    Times are numbers in any unit, or datetimes; None means evenly spaced, with no clock. Rows
    are kept in time order, and empty rows at either end are padding. `frame` is set when the
    points are metres projected from degrees. `clock` says what `t` is; None reads that off `t`.
    """

    points: Array
    t: Array
    id: Hashable
    label: Hashable
    frame: Frame | None
    clock: ClockKind
    _complete: bool = field(init=False)  # whether no value is missing

    def __init__(
        self,
        points: Any,
        t: Any = None,
        id: Hashable = None,
        label: Hashable = None,
        frame: Frame | None = None,
        clock: ClockKind | None = None,
    ) -> None:
        self.__dict__.update(id=id, label=None if _is_missing(label) else label, frame=frame)
        try:
            points = as_floats(points)
            points = points[:, None] if points.ndim == 1 else points
            times, dated = as_times(np.arange(len(points)) if t is None else t)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"{self.name} needs numbers as points, and numbers or datetimes as t: {error}"
            ) from error
        self._check_shapes(points, times)
        if not (complete := np.isfinite(points).all()) or not _in_order(times):
            rows = self._rows(points, times)
            points, times = points[rows], times[rows]
        points.flags.writeable = times.flags.writeable = False
        # `replace` passes the old kind with new times, so the times have the last word.
        if dated:
            clock = "dates"
        elif t is None:
            clock = "none"
        elif clock is None or (clock == "none" and not _row_numbers(times)):
            clock = "numbers"
        self.__dict__.update(points=points, t=times, clock=clock, _complete=complete)

    def _check_shapes(self, points: Array, t: Array) -> None:
        if points.ndim != 2 or points.size == 0:
            raise ValueError(f"{self.name} needs points of shape (n, D), not {points.shape}.")
        if points.shape[1] > MAX_DIMENSIONS:
            raise ValueError(
                f"{self.name} has {points.shape[1]} dimensions; the limit is {MAX_DIMENSIONS}. "
                "Rows are times and columns are coordinates: is the array transposed?"
            )
        if t.shape != points.shape[:1]:
            raise ValueError(f"{self.name} has {len(points)} points but times of shape {t.shape}.")

    def _rows(self, points: Array, t: Array) -> Array:
        """The rows to keep, in time order."""
        if np.isinf(points).any():
            row = np.argwhere(np.isinf(points))[0, 0]
            raise ValueError(
                f"{self.name} has an infinite coordinate in row {row}. Use NaN for a missing value."
            )
        empty = np.isnan(points).all(axis=1)
        seen = ~empty | empty.all()  # With no value at all, nothing is trimmed; `flaw` reports it.
        if (untimed := seen & ~np.isfinite(t)).any():
            raise ValueError(
                f"{self.name} has a missing or infinite time in row {untimed.argmax()}. Drop it."
            )
        rows = np.flatnonzero((t >= t[seen].min()) & (t <= t[seen].max()))
        return rows[np.argsort(t[rows], kind="stable")]

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return (
            f"Track({len(self)} points, {self.dimensions}-D, id={self.id!r}, label={self.label!r})"
        )

    @property
    def name(self) -> str:
        """What messages call this track."""
        return "A track" if self.id is None else f"Track {self.id!r}"

    @property
    def dimensions(self) -> int:
        return self.points.shape[1]

    @property
    def flaw(self) -> str | None:
        """Why no curve can be fitted to this track, or None if one can."""
        if len(self.t) == 1:
            return "only one point"
        if self.t[0] == self.t[-1]:
            return "all points at the same time"
        if not self._complete and (~np.isnan(self.points)).sum(axis=0).min() < 2:
            return "a coordinate with fewer than two values"
        return None

    def head(self, share: float) -> "Track":
        """The points in the first `share` of the track's duration: a partial track."""
        seen = self.t - self.t[0] <= share * (self.t[-1] - self.t[0]) * (1 + 1e-12)
        return self.part(seen)

    def part(self, rows: slice | Array) -> "Track":
        """Some of the rows, by a slice, a mask or their numbers, with the same id and clock."""
        points, t = self.points[rows], self.t[rows]
        if self._complete and len(t) and _in_order(t):
            points.flags.writeable = t.flags.writeable = False
            return self._with(points=points, t=t)
        return replace(self, points=points, t=t)

    def times(self, t: ArrayLike | None = None) -> Array:
        """`t`, by default the track's own, as UTC datetimes if the track was given dates."""
        return shown_times(self.t if t is None else t, self.clock)

    def with_label(self, label: Hashable) -> "Track":
        return self._with(label=None if _is_missing(label) else label)

    def _with(self, **checked: Any) -> "Track":
        """`replace` without the checks, which take longer than cutting a short trip does."""
        twin = object.__new__(Track)
        twin.__dict__.update(self.__dict__, **checked)
        return twin

    def degrees(self) -> Array:
        """The points as longitude and latitude."""
        if self.frame is None:
            raise ValueError(f"{self.name} was not read from longitude and latitude.")
        return self.frame.to_degrees(self.points)

    def in_frame(self, frame: Frame | None) -> "Track":
        """The same track in another projection. Plain points are taken to be in it already."""
        if self.frame is None and frame is not None and frame.could_be_degrees(self.points):
            raise ValueError(
                f"{self.name} has plain coordinates that look like longitude and latitude, and "
                "would be taken for metres. Read it with geographic=True."
            )
        if self.frame is None or self.frame == frame:
            return self
        if frame is None:
            raise ValueError(
                f"{self.name} is in longitude and latitude, but the others are in plain "
                "coordinates. Use tracks of one kind."
            )
        return replace(self, points=frame.to_metres(self.degrees()), frame=frame)


def shown_times(t: ArrayLike, clock: ClockKind) -> Array:
    """Times on a clock as users gave them: datetimes in UTC for dates, or else numbers."""
    t = np.asarray(t, dtype=float)
    return np.rint(t * 1e6).astype("datetime64[us]") if clock == "dates" else t


def _in_order(t: Array) -> bool:
    return bool((t[1:] >= t[:-1]).all() and math.isfinite(t[-1] - t[0]))


def _row_numbers(t: Array) -> bool:
    return len(t) == 1 or bool((t % 1 == 0).all() and (np.diff(t) == 1).any())


def _is_missing(label: Hashable) -> bool:
    """NaN and NaT differ from themselves, and pandas' NA refuses to say."""
    try:
        return bool(label != label)
    except TypeError:
        return True
