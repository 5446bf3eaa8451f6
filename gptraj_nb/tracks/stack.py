"""Many tracks end to end, so that one NumPy call serves all while each is judged by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.angles import SMALL_STEP, TURNS
from gptraj_nb.tracks.track import Track

# A step that takes this many of its track's usual intervals is a silence.
SILENCE = 10


@dataclass(frozen=True)
class Stack:
    """Fixes at `points` (n, D) and times `t` (n,); `owner` numbers their tracks 0, 1, ... in order.

    What belongs to a step is stored at the fix that it leaves, and is 0 at a track's last fix.
    """

    points: Array
    t: Array
    owner: Array

    @classmethod
    def of(cls, tracks: Sequence[Track]) -> "Stack":
        """A row for each row of the tracks, with missing values filled and angles unwrapped."""
        for track in tracks:
            if track.dimensions != tracks[0].dimensions:
                raise ValueError(
                    f"{track.name} has {track.dimensions} dimensions, but the first has "
                    f"{tracks[0].dimensions}."
                )
        owner = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
        t = np.concatenate([track.t for track in tracks])
        given = cls(np.concatenate([track.points for track in tracks]), t, owner)
        return cls(given._filled(), t, owner)._unwrapped()

    def __getitem__(self, rows: Array) -> "Stack":
        """Some rows, among which every track must have one."""
        return Stack(self.points[rows], self.t[rows], self.owner[rows])

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.owner)

    @cached_property
    def first(self) -> Array:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def last(self) -> Array:
        return self.first + self.sizes - 1

    @cached_property
    def ahead(self) -> Array:
        """The row that each step leads to."""
        return np.minimum(np.arange(len(self.t)) + 1, self.last[self.owner])

    @cached_property
    def steps(self) -> Array:
        return self.points.take(self.ahead, axis=0) - self.points

    @cached_property
    def lengths(self) -> Array:
        return norms(self.steps)

    @cached_property
    def durations(self) -> Array:
        return self.t[self.ahead] - self.t

    @cached_property
    def interval(self) -> Array:
        """Each track's usual time between fixes: the upper quartile, as fixes come in bursts."""
        usual = self.quantile(self.durations, 0.75, self.durations > 0)
        return np.where(usual > 0, usual, 1.0)

    @cached_property
    def silent(self) -> Array:
        return self.durations > SILENCE * self.interval[self.owner]

    @cached_property
    def stretches(self) -> tuple[Array, Array]:
        """The `runs` of fixes between silences."""
        return self.pieces(self.silent)

    def pieces(self, breaks: Array) -> tuple[Array, Array]:
        """The `runs` of fixes that are left when the tracks are broken at these steps."""
        begins = np.roll(breaks, 1)
        begins[self.first] = True
        return runs(begins)

    def apart(self, rows: Array, others: Array) -> Array:
        """The distances between two lists of rows."""
        return norms(self.points.take(rows, axis=0) - self.points.take(others, axis=0))

    def extents(self, start: Array, end: Array) -> Array:
        """The diagonal of the box around the rows from each `start` to its `end`, in row order."""
        edges = np.column_stack([start, end]).ravel()
        low, high = (
            side(side.reduceat(self.points, edges)[::2], self.points[end])
            for side in (np.minimum, np.maximum)
        )
        return norms(high - low)

    def total(self, values: Array) -> Array:
        """The sum over each track."""
        return np.add.reduceat(values, self.first, dtype=float)

    def quantile(self, values: Array, share: float | Array, where: Array) -> Array:
        """Each track's quantile, rounded down, of its values `where` true; 0 if it has none."""
        order = np.argsort(np.where(where, values, np.inf))
        # NumPy's stable sort is linear for small integer types.
        owners = self.owner[order].astype(np.min_scalar_type(len(self.sizes)))
        order = order[np.argsort(owners, kind="stable")]
        counts = self.total(where)
        rank = (share * np.maximum(counts - 1, 0)).astype(int)
        return np.where(counts > 0, values[order[self.first + rank]], 0.0)

    def around(self, marked: Array) -> tuple[Array, Array]:
        """For each row, its track's nearest marked rows at or before it, and at or after it.

        Where one side has none, the other stands in; where neither has, the row itself.
        """
        rows = np.arange(len(marked))
        before = np.maximum.accumulate(np.where(marked, rows, -1))
        after = np.minimum.accumulate(np.where(marked, rows, len(rows))[::-1])[::-1]
        has_before, has_after = before >= self.first[self.owner], after <= self.last[self.owner]
        before = np.where(has_before, before, np.where(has_after, after, rows))
        return before, np.where(has_after, after, before)

    def _filled(self) -> Array:
        points = self.points.copy()
        for column in points.T if np.isnan(points).any() else ():
            before, after = self.around(~np.isnan(column))
            span = self.t[after] - self.t[before]
            share = ratio(self.t - self.t[before], span)
            column[:] = column[before] + share * (column[after] - column[before])
        return np.nan_to_num(points, copy=False)

    def _unwrapped(self) -> "Stack":
        """A coordinate that fills one turn and leaps across nearly all of it is an angle."""
        points = self.points
        low, high = (side.reduceat(points, self.first) for side in (np.minimum, np.maximum))
        for turn in TURNS:
            inside = ((low >= 0) & (high <= turn)) | ((low >= -turn / 2) & (high <= turn / 2))
            leap = (1 - SMALL_STEP) * turn
            if (angle := inside & (high - low > leap)).any():
                leaps = angle[self.owner] & (np.abs(self.steps) > leap) & ~self.silent[:, None]
                wraps = np.sign(self.steps) * leaps
                turns = np.cumsum(wraps, axis=0) - wraps
                points = points - turn * (turns - turns[self.first[self.owner]])
        return Stack(points, self.t, self.owner)


def runs(begins: Array) -> tuple[Array, Array]:
    """The first row of each run and the row after its last, from a mask of where runs begin."""
    starts = np.flatnonzero(begins)
    return starts, np.append(starts, len(begins))[1:]


def norms(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...d,...d->...", vectors, vectors))


def ratio(above: Array, below: Array) -> Array:
    """above / below, and 0 where below is."""
    return above / np.where(below > 0, below, np.inf)
