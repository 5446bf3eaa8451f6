"""Wild fixes: one, or a very short run, that jumps away from its track and comes back."""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.stack import Stack, ratio
from gptraj_nb.tracks.track import Track

# A fix is out of reach at this many times its track's top speed.
TOO_FAST = 3
# A longer run is a real excursion.
LONGEST_RUN = 3
# A Gaussian peak that is sampled once a standard deviation has shoulders of over twice this share.
SHOULDER = 0.1


def without_wild_fixes(tracks: Sequence[Track]) -> tuple[list[Track], Array]:
    """The tracks without their wild fixes, and how many each lost. Clean ones are not copied."""
    if not tracks:
        return [], np.zeros(0, dtype=int)
    stack = Stack.of(tracks)
    bad = wild(stack)
    counts, clean = stack.total(bad).astype(int), list(tracks)
    for index in np.flatnonzero(counts).tolist():
        clean[index] = tracks[index].part(~bad[stack.first[index] : stack.last[index] + 1])
    return clean, counts


def wild(stack: Stack) -> Array:
    """Whether each fix is out of reach of the sound fixes around it, while they reach each other.

    Each track is judged by itself alone.
    """
    owner, interval = stack.owner, stack.interval[stack.owner]
    # Over less than the usual interval, noise and a coarse clock make any speed.
    speeds = stack.lengths / np.maximum(stack.durations, interval)
    top = _top_speed(stack, speeds)[owner]
    jumps = speeds > TOO_FAST / 2 * top
    if not jumps.any():
        return jumps

    # Jumps, silences and ends break a track into pieces. All but the very short ones are sound.
    starts, stops = stack.pieces(jumps | stack.silent)
    longest = np.minimum(LONGEST_RUN, (stack.sizes - 1) // 4)[owner]
    before, after = stack.around(np.repeat(stops - starts, stops - starts) > longest)

    def too_far(rows: Array, others: Array) -> Array:
        time = np.maximum(np.abs(stack.t[rows] - stack.t[others]), interval)
        return stack.apart(rows, others) > TOO_FAST * top * time

    rows = np.arange(len(owner))
    far = too_far(rows, before) | too_far(rows, after)
    # The fixes of one piece stand or fall together.
    far = np.repeat(np.logical_or.reduceat(far, starts), stops - starts) & ~too_far(before, after)
    # An excursion that is made in several jumps is travelled, so each further jump counts too.
    changes = far != far[stack.ahead]
    starts, stops = stack.pieces(changes)
    count = stops - starts + np.add.reduceat(jumps & ~changes, starts)
    # A narrow peak has shoulders: the steps beside its jumps go some of the same way.
    jump = stack.steps[np.array([starts - 1, stops - 1])]
    beside = stack.steps.take([starts - 2, stops], axis=0, mode="wrap")
    peak = ((jump * beside).sum(axis=2) > SHOULDER * (jump**2).sum(axis=2)).all(axis=0)
    flank = (count == 1) & ((jump[0] * jump[1]).sum(axis=1) > 0)
    return far & np.repeat((count <= LONGEST_RUN) & ~peak & ~flank, stops - starts)


def _top_speed(stack: Stack, speeds: Array) -> Array:
    """The upper quartile of each track's speeds, or more if it keeps that up in one direction."""
    # A short track takes a lower quantile, so that the steps of two wild fixes lie above it.
    share = np.clip((stack.sizes - 5.5) / np.maximum(stack.sizes - 2, 1), 0.5, 0.75)
    onward = np.einsum("nd,nd->n", stack.steps, stack.steps.take(stack.ahead, axis=0)) >= 0
    # Steps that turn back are noise, whose tail is long, so they count double.
    weighted = ratio(stack.lengths, stack.durations) * np.where(onward, 1, 2)
    usual = stack.quantile(weighted, share, stack.durations > 0)
    two_steps = onward * np.minimum(speeds, speeds[stack.ahead])
    three_steps = np.minimum(two_steps, two_steps[stack.ahead])
    return np.maximum(usual, np.maximum.reduceat(three_steps, stack.first))
