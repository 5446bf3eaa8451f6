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
# The steps beside a real peak go this share of the way of its jumps; twice that for a Gaussian
# that is sampled once a standard deviation.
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
    # Over less than the usual interval, noise and a coarse clock make any speed.
    speeds = stack.lengths / np.maximum(stack.durations, stack.interval[stack.owner])
    limit = TOO_FAST * _top_speed(stack, speeds)[stack.owner]
    jumps = speeds > limit / 2
    if not jumps.any():
        return jumps
    far = _out_of_reach(stack, jumps, limit)
    return far & ~_travelled(stack, far, jumps)


def _out_of_reach(stack: Stack, jumps: Array, limit: Array) -> Array:
    """Jumps and silences break a track into pieces. All but the very short ones are sound."""
    start, stop = stack.pieces(jumps | stack.silent)
    longest = np.minimum(LONGEST_RUN, (stack.sizes - 1) // 4)[stack.owner]
    before, after = stack.around(np.repeat(stop - start, stop - start) > longest)

    def too_far(rows: Array, others: Array) -> Array:
        time = np.maximum(np.abs(stack.t[rows] - stack.t[others]), stack.interval[stack.owner])
        return stack.apart(rows, others) > limit * time

    rows = np.arange(len(jumps))
    # The fixes of one piece stand or fall together.
    far = np.logical_or.reduceat(too_far(rows, before) | too_far(rows, after), start)
    return np.repeat(far, stop - start) & ~too_far(before, after)


def _travelled(stack: Stack, far: Array, jumps: Array) -> Array:
    """Whether each fix is in a run that shows signs of a real, quick movement."""
    edges = far != far[stack.ahead]
    start, stop = stack.pieces(edges)
    # A run that is made in several jumps counts as that much longer.
    length = stop - start + np.add.reduceat(jumps & ~edges, start)
    jump = stack.steps[np.array([start - 1, stop - 1])]  # into the run, and out of it
    beside = stack.steps.take([start - 2, stop], axis=0, mode="wrap")
    shoulders = ((jump * beside).sum(axis=2) > SHOULDER * (jump**2).sum(axis=2)).all(axis=0)
    on_the_way = (length == 1) & ((jump[0] * jump[1]).sum(axis=1) > 0)
    return np.repeat((length > LONGEST_RUN) | shoulders | on_the_way, stop - start)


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
