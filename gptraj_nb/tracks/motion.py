"""Telling travel from standing still, in any unit and through jitter."""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.stack import Stack, norms, ratio, runs

# An object stands still below this share of its cruising speed.
STILL = 0.15
# Speed is taken over a window in which cruising covers this many times the jitter. Then white
# noise passes the still speed in about one window of twenty.
CLEAR = 40
# In twice the time, the squared distance grows 4 times in travel, 2 in drift and 1 in jitter.
DIRECTED = 2.5


class Motion(NamedTuple):
    """`speeds` has a value for each step; the rest have one for each track."""

    speeds: Array
    cruise: Array
    window: Array  # The time that speeds are taken over.
    directed: Array  # Over some span of time, it goes somewhere.
    confined: Array  # It gets no further in all its time than in a small part of it.


def motion(stack: Stack) -> Motion:
    """Double each track's window until its travel stands clear of its jitter."""
    rows, owner = np.arange(len(stack.t)), stack.owner
    # No window spans a silence.
    starts, stops = runs(np.roll(stack.silent | (stack.ahead == rows), 1))
    first, last = np.repeat(starts, stops - starts), np.repeat(stops - 1, stops - starts)
    jitter = _jitter(stack, (rows > first) & (rows < last))
    centres = stack.total(stack.points) / stack.sizes[:, None]
    spread = stack.total(norms(stack.points - centres[owner]) ** 2) / stack.sizes

    speeds = np.zeros(len(rows))
    cruise, window, previous = np.zeros((3, len(stack.sizes)))
    clear, directed, confined = np.zeros((3, len(stack.sizes)), dtype=bool)
    lag, wanted = 1, np.ones(len(stack.sizes), dtype=bool)
    while wanted.any():
        begin = np.maximum(rows - (lag - 1) // 2, first)
        end = np.minimum(rows + lag // 2 + 1, last)
        lengths, whole = stack.apart(begin, end), end - begin == lag
        square = ratio(stack.total(lengths**2 * whole), stack.total(whole))
        directed |= wanted & (lag > 1) & (square > DIRECTED * previous)
        confined |= (lag <= np.maximum(stack.sizes / 32, 1)) & (spread < square)

        update = wanted & ~clear & (lag <= np.maximum(stack.sizes / 8, 1))
        if update.any():
            # A floor on the time keeps a coarse clock from making any speed.
            fresh = lengths / np.maximum(stack.t[end] - stack.t[begin], stack.interval[owner] / 2)
            speeds = np.where(update[owner], fresh, speeds)
            window = np.where(update, lag * stack.interval, window)
            cruise = np.where(update, _cruise(stack, fresh, begin - 1, end, first, last), cruise)
            clear |= cruise * window >= CLEAR * jitter
        lag, previous = 2 * lag, square
        wanted = ~(clear & directed) & (lag <= np.maximum(stack.sizes / 4, 2))
    speeds = np.where(stack.silent, ratio(stack.lengths, stack.durations), speeds)
    return Motion(speeds, cruise, window, directed, confined)


def _jitter(stack: Stack, inner: Array) -> Array:
    """How far the calmest tenth of a track's fixes lie from the line between their neighbours."""
    steps = stack.points[stack.ahead] - stack.points
    before = np.roll(stack.durations, 1)
    share = ratio(before, before + stack.durations)[:, None]
    offsets = (1 - share) * np.roll(steps, 1, axis=0) - share * steps
    return stack.quantile(norms(offsets), 0.1, inner)


def _cruise(
    stack: Stack, speeds: Array, before: Array, after: Array, first: Array, last: Array
) -> Array:
    """The mean speed weighted by its square, so that days of parking count for nothing."""
    # A speed counts as far as a window beside it bears it out: a lone leap is not cruising.
    beside = np.maximum(
        speeds[np.maximum(before, first)] * (before >= first), speeds[after] * (after < last)
    )
    held = np.where((before < first) & (after >= last), speeds, np.minimum(speeds, beside))
    return ratio(stack.total(held**3), stack.total(held**2))
