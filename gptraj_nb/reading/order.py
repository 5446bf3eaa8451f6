"""The order of each track's rows. The file's own order is evidence against a faulty clock."""

from bisect import bisect_right
from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading.dates import DAY, HOUR
from gptraj_nb.reading.motion import JUMP, lengths
from gptraj_nb.reading.times import Times

_DECADE = 3650 * DAY
_PUT_BACK = {
    HOUR: "Tracks whose clock was put back an hour, as in autumn, and was run on",
    DAY: "Tracks taken to run past midnight",
}
_FEW = 0.1  # of a track's rows: as many as may have stray times


class Order(NamedTuple):
    rows: Array  # by track and time
    t: Array  # of those rows
    untimed: Array  # the tracks that have no clock
    counts: Counter[str]  # of what was mended, for the report
    backward: int | None = None  # a row at which a clock steps back for no known reason


def in_order(rows: Array, track: Array, times: Times | None, points: Array, fixed: bool) -> Order:
    """Sort the rows, leaving out those with stray times. If `fixed`, mend the times instead."""
    rows, counts = rows[np.argsort(track[rows], kind="stable")], Counter[str]()
    if times is None:
        return _untimed(rows, track[rows], counts)
    t = _unset_removed(times.t[rows], track[rows], times.dated)
    if fixed:
        ids, starts = np.unique(track[rows], return_index=True)
        filled = [_filled_in(part, counts) for part in np.split(t, starts[1:])]
        parts, timed = zip(*filled, strict=True)
        return Order(rows, np.concatenate(parts), ids[~np.array(timed)], counts)

    rows, t = rows[~np.isnan(t)], t[~np.isnan(t)]
    ids = track[rows]
    same, size = np.diff(ids) == 0, np.bincount(ids)
    t = _unwrapped(t, ids, times.period, counts) if times.period else t
    step = np.diff(t)[same]
    if not step.any() and size.max() > 2:
        counts["Tracks whose time never changes, kept in the file's order"] = (size > 0).sum()
        return _untimed(rows, ids, counts)
    if (step >= 0).all():
        return Order(rows, t, ids[:0], counts)
    if (step < 0).sum() > JUMP * (step > 0).sum():  # newest first
        flipped = np.lexsort((-rows, ids))
        rows, t = rows[flipped], t[flipped]
    back, backward = np.bincount(ids[1:][same & (np.diff(t) < 0)], minlength=len(size)), None
    for id in np.flatnonzero((back > 0) & (back <= 1 + size / 4)):  # more is a shuffled file
        part = slice(*np.searchsorted(ids, [id, id + 1]))
        t[part], row = _mended(t[part], points[rows[part]], times.dated, counts)
        backward = backward if row is None else int(rows[part][row])
    order = np.lexsort((t, ids))
    order = order[~np.isnan(t[order])]
    return Order(rows[order], t[order], ids[:0], counts, backward)


def _untimed(rows: Array, ids: Array, counts: Counter[str]) -> Order:
    number = np.arange(len(ids), dtype=float) - np.searchsorted(ids, ids)
    return Order(rows, number, pd.unique(ids), counts)


def _unset_removed(t: Array, ids: Array, dated: bool) -> Array:
    """NaN for the stamps of a clock that was not yet set, such as 1970 among recent dates."""
    if np.isnan(t).all() or np.nanmax(t) - np.nanmin(t) < _DECADE:
        return t
    at_zero = np.abs(t) < np.nanmax(np.abs(t)) / 100
    others = pd.Series(np.where(at_zero, np.nan, t))
    middle = others.groupby(ids).transform("quantile", 0.5, "lower")
    spread = (others - middle).abs().groupby(ids).transform("quantile", 0.5, "higher")
    far = (np.abs(t - middle) > np.maximum(_DECADE, 100 * spread)) & (spread > 0)
    return np.where(far & (at_zero | dated), np.nan, t)


def _unwrapped(t: Array, ids: Array, period: float, counts: Counter[str]) -> Array:
    """Clock times that run on past midnight, or past the hour, where that puts them in order."""
    step = np.where(np.diff(ids, prepend=-1) == 0, np.diff(t, prepend=0), 0)
    wraps = (np.abs(step) > 0.75 * period) & (np.abs(step) <= period)
    turns = pd.Series(-np.sign(step) * wraps).groupby(ids).cumsum()
    mended = t + period * (turns - turns.groupby(ids).transform("min"))
    tracks = mended.groupby(ids)
    compact = tracks.transform("max") - tracks.transform("min") < period / 2
    shuffled = (tracks.diff() < 0).groupby(ids).transform("mean").between(0.25, 0.75)
    mended = np.where(compact | ~shuffled, mended, t)
    moved = len(np.unique(ids[mended > t]))
    counts[_PUT_BACK[DAY] if period == DAY else "Tracks whose clock wraps, and was run on"] = moved
    return mended


def _mended(t: Array, points: Array, dated: bool, counts: Counter[str]) -> tuple[Array, int | None]:
    """Times that step back while the motion carries on; and the first such row, if unexplained."""
    points = np.nan_to_num(points)

    def travel(rows: Array | slice) -> Array:
        return lengths(np.diff(points[rows], axis=0))

    steps = travel(slice(None))
    typical = np.median(steps[steps > 0]) if steps.any() else 0
    beside = np.maximum(np.append(steps[1:], typical), np.append(typical, steps[:-1]))
    back = np.flatnonzero((np.diff(t) < 0) & (steps <= JUMP * np.maximum(beside, typical)))
    detour = travel(np.argsort(t, kind="stable")).sum() - steps.sum()
    if not len(back) or detour <= typical / 2:
        return t, None
    gaps = np.diff(t)
    interval = np.nanmedian(np.abs(gaps))
    for row, (shift, note) in product(back, _PUT_BACK.items()):
        # A stray stamp is left as suddenly as it is reached; a clock that is put back stays back.
        stays = gaps[max(row - 1, 0) : row + 2].max() < 1.5 * interval - gaps[row]
        fits = 0 <= gaps[row] + shift < max(JUMP * interval, 0.8 * HOUR * dated)
        if stays and fits and (dated or shift == DAY):
            counts[note] += 1
            return _mended(t + shift * (np.arange(len(t)) > row), points, dated, counts)
    kept = _longest_rising(t)
    if (~kept).sum() <= max(1, _FEW * len(t)):
        return np.where(kept, t, np.nan), None
    scrambled = len(back) == (gaps < 0).sum() and detour > steps.sum() / 2
    return t, int(back[0]) + 1 if scrambled else None


def _filled_in(t: Array, counts: Counter[str]) -> tuple[Array, bool]:
    """Times for points whose order is given, and whether enough of them had one for a clock."""
    known, number = _longest_rising(t), np.arange(len(t), dtype=float)
    if not known.any() or (np.ptp(t[known]) == 0 and len(t) > 1):
        counts["Tracks with too few times for a clock, kept in the file's order"] += 1
        return number, False
    if known.all():
        return t, True
    counts["Points with a missing or stray time, given one from their neighbours"] += (~known).sum()
    pace = np.ptp(t[known]) / np.ptp(number[known])
    beyond = number - np.clip(number, number[known][0], number[known][-1])
    return np.interp(number, number[known], t[known]) + pace * beyond, True


def _longest_rising(t: Array) -> Array:
    """A mask of the most rows whose times never fall, by patience sorting."""
    if (np.diff(t) >= 0).all():
        return np.isfinite(t)
    ends: list[float] = []
    rank = np.full(len(t), -1)
    for row in np.flatnonzero(np.isfinite(t)).tolist():
        rank[row] = place = bisect_right(ends, t[row])
        ends[place : place + 1] = [t[row]]
    kept, wanted = np.zeros(len(t), dtype=bool), len(ends) - 1
    for row in range(len(t) - 1, -1, -1):
        if rank[row] == wanted >= 0:
            kept[row], wanted = True, wanted - 1
    return kept
