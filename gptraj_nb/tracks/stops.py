"""Where objects stand still, and how long a stop must last to end a trip."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.motion import STILL, Motion
from gptraj_nb.tracks.stack import Stack, norms, runs

# A stop looks like the end of a trip if it lasts this many times the legs beside it.
TELLING_WAIT = np.array(
    [  # on the way, turning back
        [30.0, 0.5],  # in a track that covers its ground once
        [3.0, 0.15],  # in one that covers it again and again
    ]
)
# Path over extent, past which a track covers its ground again and again. A circle has 2.2.
ROAMING = 3
# Stops of some length all end trips if this share of them look it: a van seldom turns back.
TELLING_SHARE = 0.15
# Where the units are known: no red light lasts ten minutes, and a ship swings at anchor within
# 500 m at under half a knot.
LONG_WAIT_SECONDS = 600
SWING_METRES, SWING_SPEED = 500, 0.25


class Spells(NamedTuple):
    """Tracks as alternating legs and stops, each from row `start` to row `end`."""

    start: Array
    end: Array
    still: Array


def spells(stack: Stack, motion: Motion, breaks: Array, on_earth: bool) -> Spells:
    """Split the tracks at the steps marked in `breaks`, and wherever they stop or set off."""
    # Out of sight, an object that made under half its way has waited somewhere.
    still = motion.speeds <= np.where(stack.silent, 0.5, STILL) * motion.cruise[stack.owner]
    legs = _grouped(still, breaks)
    size, owner = extents(stack, legs.start, legs.end), stack.owner[legs.start]
    shuffle = size < (motion.cruise * motion.window)[owner] / 2
    if on_earth:
        time = stack.t[legs.end] - stack.t[legs.start]
        shuffle |= size < np.minimum(SWING_METRES, SWING_SPEED * time)
    still[~breaks] = np.repeat(legs.still | shuffle, legs.end - legs.start)
    return _grouped(still, breaks)


def shortest_stop(stack: Stack, motion: Motion, spells: Spells, dated: bool) -> float:
    """The duration that best parts the stops that look like ends of trips from the others."""
    start, end, still = spells
    time = stack.t[end] - stack.t[start]
    length = np.diff(
        np.append(0, np.cumsum(motion.speeds * stack.durations))[[start, end]], axis=0
    )[0]
    joined = start[1:] == end[:-1]
    has_before, has_after = np.append(False, joined), np.append(joined, False)

    def beside(values: Array) -> Array:
        return np.roll(values, 1) * has_before + np.roll(values, -1) * has_after

    direct = stack.apart(np.roll(start, 1), np.roll(end, -1))
    turning = has_before & has_after & (direct < beside(length) / 2)
    path = np.bincount(stack.owner[start], length * ~still, len(stack.sizes))
    roaming = (path > ROAMING * extents(stack, stack.first, stack.last))[stack.owner[start]]
    legs = beside(time) / np.maximum(beside(np.ones(len(time))), 1)
    telling = time > TELLING_WAIT[roaming.astype(int), turning.astype(int)] * legs
    telling |= dated & (time > LONG_WAIT_SECONDS)

    stops = np.flatnonzero(still & (has_before | has_after))
    waits, group = np.unique(time[stops], return_inverse=True)
    gains = np.cumsum(np.bincount(group, telling[stops] - TELLING_SHARE)[::-1])[::-1]
    if not (gains > 0).any():
        return np.inf
    best = gains.argmax()
    # Leave room below the shortest that was seen, for the next recording.
    return float(max(waits[best] / 2, np.sqrt(waits[best] * waits[best - 1]) if best else 0))


def extents(stack: Stack, start: Array, end: Array) -> Array:
    """The diagonal of the box around each stretch of rows, both ends included."""
    edges = np.column_stack([start, end]).ravel()
    low, high = (
        side(side.reduceat(stack.points, edges)[::2], stack.points[end])
        for side in (np.minimum, np.maximum)
    )
    return norms(high - low)


def _grouped(still: Array, breaks: Array) -> Spells:
    kind = np.where(breaks, 2, still)
    start, end = runs(np.diff(kind, prepend=-1) != 0)
    kept = ~breaks[start]
    return Spells(start[kept], end[kept], still[start[kept]])
