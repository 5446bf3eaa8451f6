"""Silences in a recording: which are gaps between trips, and which are holes in one."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.motion import Motion
from gptraj_nb.tracks.stack import SILENCE, Stack, ratio

# A silence for less than this share of a usual unbroken stretch is a dropout.
DROPOUT = 0.5
# Where times are dates: an airliner turns around in half an hour.
LONGEST_DROPOUT_SECONDS = 1_800
# An object has kept its speed if it is within this factor of cruising.
SAME_SPEED = 2


def shortest_gap(stack: Stack, dated: bool) -> float:
    start, after = stack.stretches
    dropout = DROPOUT * np.median(stack.t[after - 1] - stack.t[start])
    dropout = min(dropout, LONGEST_DROPOUT_SECONDS) if dated else dropout
    return float(max(SILENCE * np.median(stack.interval), dropout))


def gaps(stack: Stack, motion: Motion, shortest: float) -> Array:
    """Whether each step is a silence that ends a trip.

    A long one does, unless the object kept its course and speed, as a flight out of coverage
    does. So does any after which it is further off than it could have gone: its id was reused.
    """
    rows = np.flatnonzero(stack.silent)
    owner = stack.owner[rows]
    before = np.maximum(rows - motion.window[owner], stack.first[owner])
    after = np.minimum(rows + 1 + motion.window[owner], stack.last[owner])
    into, across, onward = np.diff(stack.points[np.array([before, rows, rows + 1, after])], axis=0)
    on_course = ((into * across).sum(axis=1) >= 0) & ((across * onward).sum(axis=1) >= 0)
    pace = ratio(motion.speeds[rows], motion.cruise[owner])
    carried_on = on_course & (pace > 1 / SAME_SPEED)
    ends = np.zeros(len(stack.t), dtype=bool)
    ends[rows] = (pace > SAME_SPEED) | ((stack.durations[rows] > shortest) & ~carried_on)
    return ends
