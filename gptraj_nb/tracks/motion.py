"""Telling travel from standing still, in any unit and through jitter."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.stack import Stack, norms, ratio

# An object stands still below this share of its cruising speed.
STILL = 0.15
# Speed is taken over a window in which cruising covers this many times the jitter. Then white
# noise seldom passes the still speed.
CLEAR = 30
# In twice the time, the squared distance grows 4 times in travel, 2 in drift and 1 in jitter.
DIRECTED, STRAIGHT = 2.5, 3.5
# A slow track is drift only if its path is this many times its extent.
WANDERING = 1.5
# Fewer fixes cannot show that they are only jitter.
FEWEST_FOR_JITTER = 6
# Where the units are known: a ship at anchor keeps within 500 m and under half a knot.
SWING_METRES, SWING_SPEED = 500, 0.25


class Motion(NamedTuple):
    """`speeds` has a value for each step; the rest have one for each track."""

    speeds: Array
    cruise: Array
    window: Array  # The number of steps that a speed is taken over.
    jitter: Array
    growth: Array  # The most that the squared distance grows by when the time is doubled.
    confined: Array  # It gets no further in all its time than in a small part of it.


def motion(stack: Stack) -> Motion:
    """Double each track's window until its travel stands clear of its jitter."""
    rows, owner, sizes = np.arange(len(stack.t)), stack.owner, stack.sizes
    start, after = stack.stretches  # No window spans a silence.
    first, last = np.repeat(start, after - start), np.repeat(after - 1, after - start)
    jitter = _jitter(stack, (rows > first) & (rows < last))
    centres = stack.total(stack.points) / sizes[:, None]
    spread = stack.total(norms(stack.points - centres[owner]) ** 2) / sizes

    speeds, window = np.zeros(len(rows)), np.ones(len(sizes), dtype=int)
    cruise, growth, previous = np.zeros((3, len(sizes)))
    clear, confined = np.zeros((2, len(sizes)), dtype=bool)
    lag = 1
    while (wanted := ~(clear & (growth > STRAIGHT)) & (lag <= np.maximum(sizes / 4, 2))).any():
        begin = np.maximum(rows - (lag - 1) // 2, first)
        end = np.minimum(rows + lag // 2 + 1, last)
        lengths, whole = stack.apart(begin, end), end - begin == lag
        square = ratio(stack.total(lengths**2 * whole), stack.total(whole))
        growth = np.maximum(growth, wanted * ratio(square, previous))
        confined |= (lag <= np.maximum(sizes / 32, 1)) & (spread < square)
        if (widen := ~clear & (lag <= np.maximum(sizes / 8, 1))).any():
            # A floor on the time keeps a coarse clock from making any speed.
            fresh = lengths / np.maximum(stack.t[end] - stack.t[begin], stack.interval[owner] / 2)
            # A speed counts as far as a window beside it bears it out: a lone leap is no cruising.
            beside = np.maximum(fresh[begin - 1] * (begin > first), fresh[end] * (end < last))
            held = np.where((begin == first) & (end == last), fresh, np.minimum(fresh, beside))
            # Weighted by the squared speed, so that days of parking count for nothing.
            cruise[widen] = ratio(stack.total(held**3), stack.total(held**2))[widen]
            speeds, window[widen] = np.where(widen[owner], fresh, speeds), lag
            clear |= cruise * window * stack.interval >= CLEAR * jitter
        lag, previous = 2 * lag, square
    speeds = np.where(stack.silent, ratio(stack.lengths, stack.durations), speeds)
    return Motion(speeds, cruise, window, jitter, growth, confined)


def still_speed(stack: Stack, motion: Motion) -> float | None:
    """From the cruising speed of the median distance travelled; None if no track travels."""
    weights = stack.total(stack.lengths * ~stack.silent) * (motion.growth > DIRECTED)
    if not weights.any():
        return None
    return STILL * float(np.quantile(motion.cruise, 0.5, weights=weights, method="inverted_cdf"))


def parked(stack: Stack, motion: Motion, still: float | None, on_earth: bool) -> Array:
    """Whether each track only jitters about one place, or drifts slowly and goes nowhere."""
    size, time = (
        stack.extents(stack.first, stack.last),
        stack.total(stack.durations * ~stack.silent),
    )
    jitters = motion.confined & (motion.growth < DIRECTED) & (stack.sizes >= FEWEST_FOR_JITTER)
    slow = on_earth & swings(size, time)
    if still is not None:
        stays = size < still * time
        wanders = stack.total(stack.lengths) > WANDERING * size
        jitters, slow = jitters & stays, slow | (stays & wanders & (motion.cruise < still))
    return jitters | (slow & (motion.growth < STRAIGHT))


def swings(metres: Array, seconds: Array) -> Array:
    """Whether a move is that of a ship at anchor, or of a receiver's error."""
    return metres < np.minimum(SWING_METRES, SWING_SPEED * seconds)


def _jitter(stack: Stack, inner: Array) -> Array:
    """How far the calmest tenth of a track's fixes lie from the line between their neighbours."""
    before = np.roll(stack.durations, 1)
    share = ratio(before, before + stack.durations)[:, None]
    offsets = (1 - share) * np.roll(stack.steps, 1, axis=0) - share * stack.steps
    return stack.quantile(norms(offsets), 0.1, inner)
