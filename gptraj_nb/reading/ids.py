"""The id column, guessed from the names and checked against the motion that it gives."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading import names, values
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.motion import Motion, combined
from gptraj_nb.reading.names import Names
from gptraj_nb.reading.values import as_text, mostly, plain_numbers

_WINDOW = 5000  # rows that the rivals of an id are tried on
_MOST_RIVALS = 40


def codes(column: pd.Series) -> Array:
    return pd.factorize(as_text(column) if column.dtype == object else column)[0]


def numbers_rows(ids: Array) -> bool:
    return len(ids) > 1 and len(pd.unique(ids)) > 0.95 * len(ids)


def named_ids(table: pd.DataFrame) -> list[str]:
    """The columns that are named like an id, the likeliest first."""
    journeys, movers, plain, weak = (values.named(table, tier) for tier in names.ID)
    strong = [name for name in journeys + movers + plain if not _is_course(table, name)]
    repeating = [name for name in strong + weak if not numbers_rows(codes(table[name]))]
    sure = [name for name in strong if name not in plain or not table[name].is_unique]
    return repeating if set(repeating) & set(strong) else sure or repeating


def _is_course(table: pd.DataFrame, name: str) -> bool:
    """'Track' is also the navigator's word for a course: degrees, which unlike ids have fractions.

    Whole degrees are told from ids by the motion: see `_Trial.is_measurement`.
    """
    return _may_be_course(table, name) and bool((plain_numbers(table[name]) % 1 > 0).any())


def _may_be_course(table: pd.DataFrame, name: str) -> bool:
    if names.words(name) != "track" or not mostly(table[name], r"-?\d{1,3}(\.\d*)?"):
        return False
    degrees = np.unique(pd.Series(plain_numbers(table[name])).dropna())
    counts = degrees[0] in (0, 1) and (np.diff(degrees) == 1).all() and len(degrees) < 360
    return degrees[-1] <= 360 and not counts


def check_id(table: pd.DataFrame, t: Array, points: Array, label: str | None) -> Names:
    """The first named id whose tracks do not teleport. If none will do, an error with what would.

    `table` holds the usable rows in the file's order, without their time and coordinates.
    """
    named = named_ids(table)
    trial = _Trial(table, t, points, named)
    named = [name for name in named if not trial.is_measurement(name, named)]
    guesses: list[Names] = [(name,) for name in named] or [()]
    for id in guesses:
        if not trial.teleports(id):
            if id and id[0] != named[0] and not trial.is_needed(named[0], id):
                return id
            trial.check_cuts(id, named)
            return id
    fixes = trial.passing([*named, *filter(None, [label])])
    subject = f"With {named[0]!r} as the id," if named else "No column is named like an id, and"
    raise ReadError(
        f"{subject} tracks jump from one object to another.",
        *({"id": id[0] if len(id) == 1 else list(id)} for id in fixes),
        check=["id"],
    )


class _Trial:
    """Ids, each a tuple of column names, tried on the same rows."""

    def __init__(self, table: pd.DataFrame, t: Array, points: Array, named: list[str]) -> None:
        if len(t) > _WINDOW:
            rows = _window(t, codes(table[named[0]]) if named else np.zeros(len(t), dtype=int))
            table, t, points = table.iloc[rows], t[rows], points[rows]
        self.table, self.motion, self.ids = table, Motion(t, points), cache(self._ids)
        others = [name for name in table if name not in named and not names.axis_of(name)[0]]
        self.rivals = named + [name for name in others[:_MOST_RIVALS] if self._groups(name)]

    def _ids(self, id: Names) -> Array:
        if len(id) < 2:
            return codes(self.table[id[0]]) if id else np.zeros(len(self.table), dtype=int)
        return pd.factorize(combined(self.ids(id[:1]), self.ids(id[1:])))[0]

    def _count(self, id: Names) -> int:
        return len(pd.unique(self.ids(id)))

    def _groups(self, name: str) -> bool:
        """Whether a column repeats its values, and is no measurement."""
        if not 1 < self._count((name,)) <= len(self.table) / 2:
            return False
        return not mostly(self.table[name], r"-?\d*[.,]\d*[1-9]\d*")

    def teleports(self, id: Names) -> bool:
        ids, motion = self.ids(id), self.motion
        rivals = [(*own, name) for name in self.rivals if name not in id for own in {id, ()}]
        # A time that steps back in the file may mark where another object begins.
        order = np.argsort(ids, kind="stable")
        runs = np.empty_like(ids)
        runs[order] = np.append(0, np.cumsum(np.diff(motion.t[order]) < 0))
        return (
            motion.in_two_places(ids)
            or any(motion.beaten(ids, self.ids(rival)) for rival in rivals)
            or motion.beaten(ids, combined(ids, runs))
            or (self._numbers_frames(ids, id) and motion.swaps_objects(ids))
        )

    def _numbers_frames(self, ids: Array, id: Names) -> bool:
        """Whether the id only counts the rows of each frame."""
        if len(id) != 1:
            return False
        frames = pd.Series(plain_numbers(self.table[id[0]])).groupby(self.motion.t)
        return bool((frames.max() - frames.min() + 1 == frames.size()).all())

    def is_measurement(self, name: str, named: list[str]) -> bool:
        """Whether 'track' changes in the middle of the motion, as a course in degrees does."""
        if self.motion.points.shape[1] < 2 or not _may_be_course(self.table, name):
            return False
        for other in [(), *((rival,) for rival in self.rivals if rival != name)]:
            changes = self._count((*other, name)) > self._count(other)
            seamless = (changes or {*other} & {*named}) and not self._breaks(other, (name,))
            if seamless and not self.teleports(other):
                return True
        return False

    def _breaks(self, id: Names, finer: Names) -> bool:
        return any(self.motion.cuts(self.ids(id), self.ids(finer)) or ())

    def is_needed(self, name: str, id: Names) -> bool:
        """Whether a column that failed as the id still numbers the trips of each object."""
        return bool(names.matching([name], names.ID[0])) or self._breaks(id, (name,))

    def check_cuts(self, id: Names, named: list[str]) -> None:
        """Refuse an id whose tracks another column cuts into what look like separate tracks."""
        strong = names.matching(named, "|".join(names.ID[:3]))
        for name in (strong or named) if id else self.rivals:
            pair = (*id, name)
            if name in id or numbers_rows(self.ids(pair)):
                continue
            cuts = self.motion.cuts(self.ids(id), self.ids((name,)))
            if cuts is None or self._count(pair) <= 1.01 * self._count(id):
                continue
            jumps, pauses = cuts
            trips = bool(names.matching([name], names.ID[0] if id else ".* id"))
            if not (jumps or pauses or trips):
                continue
            whole = [id[0] if id else False] if pauses or not jumps else []
            if not id:
                cause = f"No column has a usual name for a track id, but {name!r} could be one."
                raise ReadError(cause, *({"id": fix} for fix in [name, *whole]))
            cause = f"Rows with one {id[0]!r} have several values of {name!r}."
            fixes = [list(pair), *whole] if trips else [list(pair[::-1])]
            raise ReadError(cause, *({"id": fix} for fix in fixes))

    def passing(self, likely: list[str]) -> list[Names]:
        """The ids that pass with the fewest tracks: single columns, or else pairs."""
        pairs = [(b, a) for a, b in combinations(self.rivals, 2) if a in likely or b in likely]
        for options in ([(name,) for name in self.rivals], pairs):
            good = [i for i in options if not numbers_rows(self.ids(i)) and not self.teleports(i)]
            # An attribute that several objects share in turn passes too, but another cuts it.
            whole = [id for id in good if not any(self._breaks(id, other) for other in good)]
            if good := whole or good:
                fewest = min(map(self._count, good))
                return [id for id in good if self._count(id) == fewest]
        return []


def _window(t: Array, ids: Array) -> Array:
    """The earliest rows, of as many tracks as leaves each of them some twenty."""
    rows = np.flatnonzero(ids < _WINDOW / 20)
    return np.sort(rows[np.argsort(t[rows], kind="stable")[:_WINDOW]])
