"""Where objects stand still, and how long a stop must last to end a trip."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.motion import CLEAR, FEWEST_FOR_JITTER, STILL, WANDERING, Motion, swings
from gptraj_nb.tracks.stack import Stack, ratio, runs

# A wait of this many times a leg looks like the end of a trip. A lone one must be long, as it may
# be a red light, or a pause in one movement. Less will do where a recording has several.
LONE_ON_THE_WAY, LONE_TURNING = 30.0, 0.35
SEVERAL_ON_THE_WAY, SEVERAL_TURNING = 5.0, 0.07
# An object has turned back if two legs take it under this share of their length. A U takes 0.6.
TURNED_BACK = 0.4
# A track roams if its path is this many times its extent. Out and back is 2, and a circle 2.2.
ROAMING = 2.5
# Stops of some length all end trips if this share of them look it: a van seldom turns back.
QUORUM = 0.25


class Spells(NamedTuple):
    """Tracks as alternating legs and stops, each from row `start` to row `end`."""

    start: Array
    end: Array
    still: Array


def spells(stack: Stack, motion: Motion, breaks: Array, on_earth: bool) -> Spells:
    """Split the tracks at the steps marked in `breaks`, and wherever they stop or set off."""
    still = motion.speeds <= STILL * motion.cruise[stack.owner]
    start, end, stopped = _grouped(still, breaks)
    # A move is part of a stop if it is under half a step, or small and within the jitter's drift.
    size, owner = stack.extents(start, end) * ~stopped, stack.owner[start]
    usual = ratio(np.bincount(owner, size**3), np.bincount(owner, size**2))[owner]
    drift = np.minimum(4 * CLEAR * motion.jitter[owner], usual / 10)
    stopped |= size < np.maximum((motion.cruise * stack.interval)[owner] / 2, drift)
    stopped |= on_earth & swings(size, stack.t[end] - stack.t[start])
    stopped &= ~_advances(stack, start, end)
    still[~breaks] = np.repeat(stopped, end - start)
    return _grouped(still, breaks)


def _advances(stack: Stack, start: Array, end: Array) -> Array:
    """Whether some coordinate steadily crosses much of its range in each spell.

    In mixed units the speed is that of the largest: level flight must not pass for a stop.
    """
    ranges = np.maximum.reduceat(stack.points, stack.first) - np.minimum.reduceat(
        stack.points, stack.first
    )
    travelled = np.cumsum(np.abs(stack.steps), axis=0) - np.abs(stack.steps)
    gained, path = (
        np.abs(stack.points[end] - stack.points[start]),
        travelled[end] - travelled[start],
    )
    steady = (gained > ranges[stack.owner[start]] / 4) & (WANDERING * gained > path)
    return steady.any(axis=1) & (end - start >= FEWEST_FOR_JITTER)


def shortest_stop(stack: Stack, motion: Motion, spells: Spells, long: float) -> float | None:
    """The duration that best parts the stops that look like ends of trips from the others.

    A stop over `long` looks like one by its length alone. None means that no stop ends a trip.
    """
    start, end, still = spells
    time, owner = stack.t[end] - stack.t[start], stack.owner[start]
    stops = still & (_beside(spells, ~still) > 0)
    telling = stops & (_look_like_ends(stack, motion, spells) | (time > long))
    # A few among many whole trips, such as cars that wait to make a U-turn, are no habit.
    if not time[np.isin(owner, owner[telling])].sum() > QUORUM * time.sum():
        return None
    waits, same = np.unique(time[stops], return_inverse=True)
    gains = np.cumsum(np.bincount(same, telling[stops] - QUORUM)[::-1])[::-1]
    # Of the durations within one vote of the best, the longest cuts least.
    if not len(good := waits[(gains > 0) & (gains >= gains.max() - 1)]):
        return None
    # Somewhat shorter stops may be of the same kind: draw the line where durations lie far apart.
    best = good[-1]
    near = np.append(best / 16, waits[(waits > best / 16) & (waits <= best)])
    # A duration is only known to within the time between fixes.
    widest = np.diff(np.log(near + np.median(stack.interval[owner]))).argmax()
    return float(np.sqrt(near[widest] * near[widest + 1]))


def _look_like_ends(stack: Stack, motion: Motion, spells: Spells) -> Array:
    """Whether each spell is a long wait for its recording, or one after which it turns back."""
    start, end, still = spells
    time, owner = stack.t[end] - stack.t[start], stack.owner[start]

    def in_track(values: Array) -> Array:
        return np.bincount(owner, values)[owner]

    def several(marked: Array, count: int) -> Array:
        return marked & (in_track(marked) >= count)

    travelled = np.append(0, np.cumsum(motion.speeds * stack.durations))
    length = (travelled[end] - travelled[start]) * ~still
    extent = stack.extents(stack.first, stack.last)[owner]
    roams = in_track(length) > ROAMING * extent
    sides, moving = _beside(spells, np.ones(len(time))), in_track(time * ~still)
    direct = stack.apart(np.roll(start, 1), np.roll(end, -1))
    turning = (sides == 2) & (direct < TURNED_BACK * _beside(spells, length))
    # Only the time that creeping does not explain is a wait: a slow turn has next to none.
    wait = still * (time - ratio(stack.extents(start, end), 1.5 * STILL * motion.cruise[owner]))
    wait *= time > 1.5 * stack.interval[owner]  # One slow step shows no more than a bend.
    # A move up a queue counts as half a usual leg.
    usual = ratio(in_track(time**2 * ~still), moving)
    leg = np.maximum(ratio(_beside(spells, time), sides), usual / 2)
    if stack.points.shape[1] == 1:  # A signal turns back and lingers at every peak.
        return several(roams & (wait > LONE_TURNING * leg), 6)
    # A circular line never turns back, but keeps waiting where it waits longest.
    longest = np.lexsort((wait, owner))[np.searchsorted(owner, owner, side="right") - 1]
    at_home = stack.apart(start, start[longest]) < extent / 20
    return (
        (wait > np.where(turning, LONE_TURNING, LONE_ON_THE_WAY) * moving / 2)
        | several(roams & at_home & (wait > leg), 3)
        | several(wait > SEVERAL_ON_THE_WAY * leg, 3)
        | several(roams & turning & (wait > SEVERAL_TURNING * leg), 2)
    )


def _beside(spells: Spells, values: Array) -> Array:
    """The sum of the values of the spells just before and after each, where there is no break."""
    joined = spells.start == np.roll(spells.end, 1)
    return np.roll(values, 1) * joined + np.roll(values * joined, -1)


def _grouped(still: Array, breaks: Array) -> Spells:
    start, end = runs(np.diff(np.where(breaks, 2, still), prepend=-1) != 0)
    kept = ~breaks[start]
    return Spells(start[kept], end[kept], still[start[kept]])
