"""Where objects stand still, and how long a stop must last to end a trip."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.motion import STILL, Motion, swings
from gptraj_nb.tracks.stack import Stack, ratio, runs

# A stop looks like the end of a trip if it lasts this many times a leg, (on the way, turning back).
# A lone stop must be long: it may be a red light, or a pause in one movement.
ALONE = 30.0, 0.35
# Less will do where a recording has several.
HABITUAL, SEVERAL = (2.5, 0.07), 3
# A track roams if its path is this many times its extent. Out and back is 2, and a circle 2.2.
ROAMING = 2.5
# Stops of some length all end trips if this share of them look it: a van seldom turns back.
TELLING_SHARE = 0.25
# Where times are dates: no red light lasts ten minutes.
LONG_WAIT_SECONDS = 600


ST2=2;DRIFT=120;CR=.67
class Spells(NamedTuple):
    """Tracks as alternating legs and stops, each from row `start` to row `end`."""

    start: Array
    end: Array
    still: Array


def spells(stack: Stack, motion: Motion, breaks: Array, on_earth: bool) -> Spells:
    """Split the tracks at the steps marked in `breaks`, and wherever they stop or set off."""
    # Out of sight, an object that made under half its way has waited somewhere.
    still = motion.speeds <= np.where(stack.silent, 0.5, STILL) * motion.cruise[stack.owner]
    start, end, stopped = _grouped(still, breaks)
    # A move is a mere shuffle if it is under half a step, or small and within the jitter's drift.
    size, owner = stack.extents(start, end) * ~stopped, stack.owner[start]
    usual = ratio(np.bincount(owner, size**3), np.bincount(owner, size**2))[owner]
    drift = np.minimum(DRIFT * motion.jitter[owner], usual / 10)
    stopped |= size < np.maximum((motion.cruise * stack.interval)[owner] / 2, drift)
    if on_earth:
        stopped |= swings(size, stack.t[end] - stack.t[start])
    still[~breaks] = np.repeat(stopped, end - start)
    return _grouped(still, breaks)


def shortest_stop(stack: Stack, motion: Motion, spells: Spells, dated: bool) -> float | None:
    """The duration that best parts the stops that look like ends of trips from the others."""
    if not spells.still.any():
        return None
    waits, telling = _telling_stops(stack, motion, spells, dated)
    waits, same = np.unique(waits, return_inverse=True)
    gains = np.cumsum(np.bincount(same, telling - TELLING_SHARE)[::-1])[::-1]
    if not (gains > 0).any():
        return None
    # Somewhat shorter stops may be of the same kind: draw the line where durations lie far apart.
    best = waits[gains.argmax()]
    near = np.append(best / 4, waits[(waits > best / 4) & (waits <= best)])
    widest = np.diff(np.log(near)).argmax()
    return float(np.sqrt(near[widest] * near[widest + 1]))


def _telling_stops(stack: Stack, motion: Motion, spells: Spells, dated: bool) -> tuple[Array, Array]:
    """How long each stop beside a leg lasts, and whether it looks like the end of a trip."""
    start, end, still = spells
    owner, time = stack.owner[start], stack.t[end] - stack.t[start]
    travelled = np.append(0, np.cumsum(motion.speeds * stack.durations))
    length = travelled[end] - travelled[start]
    has_before = start == np.roll(end, 1)

    def beside(values: Array) -> Array:
        return np.roll(values, 1) * has_before + np.roll(values * has_before, -1)

    def in_track(values: Array) -> Array:
        return np.bincount(owner, values)[owner]

    def several(marked: Array, count: int = SEVERAL) -> Array:
        return marked & (in_track(marked) >= count)

    sides, moving = beside(np.ones(len(time))), in_track(time * ~still)
    direct = stack.apart(np.roll(start, 1), np.roll(end, -1))
    turning = (sides == 2) & (direct < beside(length) / 2)
    roams = in_track(length * ~still) > ROAMING * stack.extents(stack.first, stack.last)[owner]
    # Only the time that creeping does not explain is a wait: a slow turn has none.
    wait = still * (time - CR*ratio(stack.extents(start, end), STILL * motion.cruise[owner]))
    # A move up a queue counts as half a usual leg.
    leg = np.maximum(ratio(beside(time), sides), ratio(in_track(time**2 * ~still), moving) / 2)
    if stack.points.shape[1] == 1:  # A signal turns back and lingers at every peak.
        telling = several(roams & (wait > ALONE[1] * leg), 2 * SEVERAL)
    else:
        telling = wait > np.where(turning, ALONE[1], ALONE[0]) * moving / 2
        telling |= several(wait > HABITUAL[0] * leg)
        telling |= several(roams & turning & (wait > HABITUAL[1] * leg), ST2)
    # A wait at a track's end has no way on to judge it by, so it does not count against.
    # A few among many whole trips, such as cars that wait to make a U-turn, are no habit.
    telling &= time[in_track(telling) > 0].sum() >= TELLING_SHARE * time.sum()
    telling |= still & dated & (time > LONG_WAIT_SECONDS)
    stops = still & (sides + telling >= 2)
    return time[stops], telling[stops]


def _grouped(still: Array, breaks: Array) -> Spells:
    start, end = runs(np.diff(np.where(breaks, 2, still), prepend=-1) != 0)
    kept = ~breaks[start]
    return Spells(start[kept], end[kept], still[start[kept]])
