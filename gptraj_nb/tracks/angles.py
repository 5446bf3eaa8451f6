"""Coordinates that wrap, such as headings: finding their period, and unwrapping them."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.track import Track

# For each coordinate: its period; 0 if it is known not to wrap; None if it has not been seen to.
Periods = tuple[float | None, ...]

TURNS = {360.0: "degrees", 2 * np.pi: "radians"}
# An angle that is followed closely enough to unwrap mostly moves less than this share of a turn.
SMALL_STEP = 1 / 8
# A step is ordinary up to this many times the usual one, in time and in size.
ORDINARY = 3


def as_periods(period: Any, dimensions: int) -> Periods:
    """A user's `period`: None to find out, one for all coordinates, or one or None for each."""
    if period is None:
        return (None,) * dimensions
    each = list(period) if np.ndim(period) else [period] * dimensions
    valid = (p is None or (isinstance(p, Real) and 0 < float(p) < np.inf) for p in each)
    if len(each) != dimensions or not all(valid):
        raise ValueError(
            f"period must be a positive number, or a list with one for each of the {dimensions} "
            f"coordinates and None for those that are not angles, not {period!r}."
        )
    return tuple(float(p or 0) for p in each)


def find_periods(tracks: Sequence[Track], known: Periods | None = None) -> Periods:
    """`known`, with a period for each open coordinate that plainly wraps in these tracks."""
    periods = list(known or (None,) * tracks[0].dimensions)
    if tracks[0].frame is not None:
        periods[:2] = [period or 0.0 for period in periods[:2]]
    if None not in periods:
        return tuple(periods)
    columns = np.concatenate([track.points for track in tracks]).T.copy()
    low, high = np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)
    for turn in TURNS:
        # From 0 to a turn, or half a turn either way, give or take rounding.
        slack = turn / 1000
        within = (low >= -slack) & (high <= turn + slack)
        within |= np.maximum(-low, high) <= turn / 2 + slack
        for d in np.flatnonzero(within & (high - low > (1 - SMALL_STEP) * turn)):
            if periods[d] is None and _wraps(tracks, columns[d], turn):
                periods[d] = turn
    return tuple(periods)


def common_periods(first: Periods, second: Periods) -> Periods:
    """What either knows of each coordinate. Raises if they disagree."""
    pairs = list(zip(first, second, strict=True))
    if any(None not in pair and pair[0] != pair[1] for pair in pairs):
        raise ValueError("The models differ in the periods of their angles. Learn them alike.")
    return tuple(b if a is None else a for a, b in pairs)


def note_periods(before: Periods, after: Periods, stacklevel: int = 3) -> None:
    """Warn of the coordinates that have been found to be angles."""
    found = [
        f"coordinate {d + 1} as an angle in {TURNS[new]}"
        for d, (old, new) in enumerate(zip(before, after, strict=True))
        if new and old is None
    ]
    if found:
        warnings.warn(
            f"Treated {' and '.join(found)}, since its values wrap around. To say which are "
            "angles, give period= a number or None for each coordinate.",
            stacklevel=stacklevel,
        )


def unwrapped(
    tracks: Sequence[Track], periods: Periods, centre: Array | None = None
) -> list[Track]:
    """The tracks with no jumps in their angles, each moved by whole turns to lie nearest `centre`.

    With no centre they lie as close together as they can, and the first keeps its start.
    """
    if not any(periods):
        return list(tracks)
    points = [track.points.copy() for track in tracks]
    for d, period in enumerate(periods):
        if not period:
            continue
        for values in points:
            seen = ~np.isnan(values[:, d])
            values[seen, d] = _continuous(values[seen, d], period)
        means = np.array([np.nanmean(values[:, d]) for values in points])
        middle = _middle(means, period) if centre is None else centre[d]
        for values, turns in zip(points, np.rint((middle - means) / period), strict=True):
            values[:, d] += turns * period
    return [replace(track, points=values) for track, values in zip(tracks, points, strict=True)]


def whole_turns(gap: Array, periods: Periods) -> Array:
    """The whole turns that come nearest to `gap` (D,); 0 for coordinates that are not angles."""
    turns = np.array([period or 0.0 for period in periods])
    return turns * np.rint(gap / np.where(turns > 0, turns, np.inf))


def _wraps(tracks: Sequence[Track], values: Array, turn: float) -> bool:
    """Whether the jumps of over half a turn are ordinary steps when taken the short way round."""
    seen = ~np.isnan(values)
    owners = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])[seen]
    inside = np.diff(owners) == 0
    steps = np.abs(np.diff(values[seen]))[inside]
    jumps = steps > turn / 2
    if not jumps.any() or (~jumps).sum() < 2 * len(tracks):  # Too few steps to call any usual.
        return False
    # Across a gap in time, anything can move that far.
    waits = np.diff(np.concatenate([track.t for track in tracks])[seen])[inside]
    sudden = jumps & (waits <= ORDINARY * np.median(waits))
    # Steps of nothing, as of a heading in whole degrees that is held, say nothing of their size.
    moves = steps[~jumps & (steps > 0)]
    if not sudden.any() or not len(moves):
        return False
    usual, large = np.quantile(moves, [0.5, 0.9])
    short_way = np.median(turn - steps[sudden])
    return bool(short_way <= ORDINARY * large and max(short_way, usual) < SMALL_STEP * turn)


def _continuous(angles: Array, period: float) -> Array:
    """`np.unwrap`, but one value that is flipped by half a turn does not add a whole one."""
    angles = np.unwrap(angles, period=period)
    slips = np.trunc((angles[2:] - angles[:-2]) / ((1 - SMALL_STEP) * period))
    angles[2:] -= period * slips.cumsum()
    return angles


def _middle(means: Array, period: float) -> float:
    """The angle opposite the widest gap between `means`, on the first one's turn."""
    ahead = np.append(np.sort((means - means[0]) % period), period)
    widest = np.diff(ahead).argmax()
    return float(means[0] + ahead[widest : widest + 2].mean() - period / 2)
