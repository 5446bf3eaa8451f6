"""The id column, guessed from the names and checked against the motion that it gives."""

from functools import cache, cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading import names, values
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.motion import Cuts, Motion, combined
from gptraj_nb.reading.names import Names
from gptraj_nb.reading.values import codes, mostly, numbers_rows, small_numbers

_SAMPLE = 6000  # rows of a large file that the test is run on
_MOST_RIVALS = 40


def named_ids(table: pd.DataFrame) -> list[str]:
    """The columns that are named like an id, the likeliest first."""
    journeys, movers, plain, weak = (values.named(table, tier) for tier in names.ID)
    strong = journeys + movers + plain
    if len(strong) == 1 and not plain:
        return strong
    if repeating := [name for name in strong if not numbers_rows(codes(table[name]))]:
        return repeating
    strong = [name for name in strong if name not in plain or not table[name].is_unique]
    return strong or [name for name in weak if not numbers_rows(codes(table[name]))]


def check_id(table: pd.DataFrame, t: Array, points: Array, label: str | None) -> Names:
    """The first named id whose tracks do not teleport. If none will do, an error with what would.

    `table` holds the usable rows in the file's order, without their time and coordinates.
    """
    named = named_ids(table)
    trial = _Trial(table, t, points, named)
    if courses := [name for name in named if trial.is_course(name)]:
        return check_id(table.drop(columns=courses), t, points, label)
    guesses: list[Names] = [(name,) for name in named] or [()]
    for id in guesses:
        if not trial.teleports(id):
            trial.check_cuts(id)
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
        self.table, self.motion, self.named = table, Motion(t, points), named
        self.ids = cache(self._ids)

    def _ids(self, id: Names) -> Array:
        if len(id) < 2:
            return codes(self.table[id[0]]) if id else np.zeros(len(self.table), dtype=int)
        return pd.factorize(combined(self.ids(id[:1]), self.ids(id[1:])))[0]

    def count(self, id: Names) -> int:
        return len(pd.unique(self.ids(id)))

    def sample(self, id: Names) -> "_Trial":
        """Four spells of time, and as many tracks as leaves each of them some twenty rows."""
        t, points = self.motion.t, self.motion.points
        if len(t) <= _SAMPLE:
            return self
        rows = np.flatnonzero(self.ids(id) < _SAMPLE / 20)
        spells = np.array_split(rows[np.argsort(t[rows], kind="stable")], 4)
        rows = np.sort(np.concatenate([spell[: _SAMPLE // 4] for spell in spells]))
        return _Trial(self.table.iloc[rows], t[rows], points[rows], self.named)

    @cached_property
    def rivals(self) -> list[str]:
        """The named ids, and other columns that repeat their values and have no fractions."""
        others = [n for n in self.table if n not in self.named and not names.axis_of(n)[0]]
        return self.named + [
            name
            for name in others[:_MOST_RIVALS]
            if not mostly(self.table[name], r"-?\d*[.,]\d*[1-9]\d*")
            and 1 < self.count((name,)) <= len(self.table) / 2
        ]

    def teleports(self, id: Names) -> bool:
        trial = self.sample(id)
        ids, motion = trial.ids(id), trial.motion
        finer = [name for name in trial.rivals if trial.count((*id, name)) > trial.count(id)]
        others = [(*id, name) for name in finer] + [(name,) for name in finer if id]
        return (
            motion.in_two_places(ids)
            or motion.beaten(ids, [motion.runs(ids), *map(trial.ids, others)])
            or (len(id) == 1 and trial._counts_within_frames(*id) and motion.swaps_objects(ids))
        )

    def _counts_within_frames(self, name: str) -> bool:
        if len(np.unique(self.motion.t)) > len(self.table) / 2:
            return False
        frames = pd.Series(small_numbers(self.table[name])).groupby(self.motion.t)
        return bool((frames.max() - frames.min() + 1 == frames.size()).all())

    def breaks(self, id: Names, finer: Names) -> bool:
        return any(self.motion.cuts(self.ids(id), self.ids(finer)) or ())

    def is_course(self, name: str) -> bool:
        """'Track' is also the navigator's word for a course, which changes in mid-motion."""
        if names.words(name) != "track" or not mostly(self.table[name], r"-?\d{1,3}([.,]\d*)?"):
            return False
        degrees = np.unique(pd.Series(small_numbers(self.table[name])).dropna())
        counts = degrees[0] in (0, 1) and (np.diff(degrees) == 1).all() and len(degrees) < 360
        if counts or degrees[-1] > 360 or self.motion.points.shape[1] < 2:
            return False
        if (degrees % 1).any():
            return True
        rest = self.table.drop(columns=name)
        trial = _Trial(rest, self.motion.t, self.motion.points, named_ids(rest))
        for id in [(), *((rival,) for rival in trial.rivals)]:
            is_rival = {*id} & {*trial.named} or self.count((*id, name)) > self.count(id)
            if is_rival and not self.breaks(id, (name,)) and not trial.teleports(id):
                return True
        return False

    def check_cuts(self, id: Names) -> None:
        """Refuse an id whose tracks another column cuts into what look like separate tracks."""
        for name in self.named if id else self.rivals:
            pair = (*id, name)
            if name in id or numbers_rows(self.ids(pair)):
                continue
            splits = self.count(pair) > 1.01 * self.count(id)  # by more than a few slips
            cuts = self.motion.cuts(self.ids(id), self.ids((name,))) if splits else None
            if not id and self.motion.starts_again(self.ids(pair)):
                cuts = Cuts(jump=True, pause=True)
            numbers_trips = bool(names.matching([name], names.ID[0] if id else ".* id"))
            if cuts is None or not (any(cuts) or numbers_trips):
                continue
            # One object may be anywhere after a pause, but it cannot jump without one.
            uncut = [id[0] if id else False] if cuts.pause or not cuts.jump else []
            if not id:
                cause = f"No column has a usual name for a track id, but {name!r} could be one."
                raise ReadError(cause, *({"id": fix} for fix in [name, *uncut]))
            cause = f"Rows with one {id[0]!r} have several values of {name!r}."
            fixes = [list(pair), *uncut] if numbers_trips else [[name, *id]]
            raise ReadError(cause, *({"id": fix} for fix in fixes))

    def passing(self, likely: list[str]) -> list[Names]:
        """The ids that pass with the fewest tracks: single columns, or else pairs."""
        pairs = [(b, a) for a, b in combinations(self.rivals, 2) if a in likely or b in likely]
        for options in ([(name,) for name in self.rivals], pairs):
            good = [i for i in options if not numbers_rows(self.ids(i)) and not self.teleports(i)]
            smooth = {id: self.motion.straightness(self.ids(id)) for id in good}
            good = [id for id in good if smooth[id] >= 0.9 * max(smooth.values())]
            # An attribute that several objects share in turn passes too, but another cuts it.
            uncut = [id for id in good if not any(self.breaks(id, other) for other in good)]
            if good := uncut or good:
                fewest = min(map(self.count, good))
                return [id for id in good if self.count(id) == fewest]
        return []
