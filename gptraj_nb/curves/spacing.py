"""What the spacing of a curve's points lets a fit resolve, and the rules for where it does not.

Functions that take `sizes` serve several tracks laid end to end, each with sorted inputs `u`.
"""

import numpy as np

from gptraj_nb.arrays import Array

# In typical steps. Below the spacing, Eq. 4 cannot tell signal from noise.
SHORTEST_LENGTH_SCALE = 0.9
# In median steps. A longer step is a silence, and says nothing about the sampling rate.
LONGEST_STEP = 10
# In length scales. Across a wider step the kernel starts to lose its way.
GAP = 2
# With fewer points than this, a GP has as many unknowns as data.
FEWEST_POINTS = 5
# Eq. 4 takes a zigzag for noise. Up to this many points that is too little evidence...
FEW_POINTS = 10
# ...if the noise would exceed this share of the track's standard deviation...
CREDIBLE_NOISE = 0.2
# ...so it is interpolated: at the shortest length scale, and this ratio of noise to amplitude².
INTERPOLATING_RATIO = 1e-4


def shortest_length_scales(u: Array, sizes: Array) -> Array:
    """The shortest length scale that each track's points can resolve."""
    steps, owners = np.diff(u, prepend=u[0]), np.repeat(np.arange(len(sizes)), sizes)
    steps[sizes.cumsum() - sizes] = 0
    counts = np.bincount(owners, steps > 0).astype(int)
    # With steps of at most 1, this one sort orders the steps within each track.
    medians = np.sort(2.0 * owners + steps)[sizes.cumsum() - (counts + 1) // 2 - (counts == 0)] % 2
    sampled = np.bincount(owners, np.minimum(steps, LONGEST_STEP * medians[owners]))
    return SHORTEST_LENGTH_SCALE * np.where(counts > 0, sampled, 1) / np.maximum(counts, 1)


def roughness(u: Array, y: Array, sizes: Array) -> Array:
    """Each curve's noise variance, judged by neighbouring points. y (N, D) gives (tracks, D)."""
    squares = np.add.reduceat(_bends(u, y, sizes) ** 2, sizes.cumsum() - sizes)
    return np.maximum(squares / np.maximum(sizes - 2, 1)[:, None], 1e-15)


def zigzags(u: Array, y: Array, sizes: Array, spreads: Array) -> Array:
    """Which curves (tracks, D) bend sharply one way and then the other, over few points.

    `spreads` holds each track's standard deviation over all coordinates, in the curve's units.
    """
    bends, starts = _bends(u, y, sizes), sizes.cumsum() - sizes
    squares = np.add.reduceat(bends**2, starts)
    alternate = np.add.reduceat(bends * np.roll(bends, 1, axis=0), starts) < -squares / 2
    sharp = squares > (CREDIBLE_NOISE * spreads) ** 2 * (sizes[:, None] - 2)
    # Points much closer together than the rest do show the noise, and cannot be interpolated.
    steps = np.diff(u, append=1)
    steps[starts + sizes - 1] = 1
    apart = np.minimum.reduceat(steps, starts) * (sizes - 1) > 1 / 3
    return alternate & sharp & (apart & (sizes <= FEW_POINTS))[:, None]


def polyline(u: Array, y: Array) -> tuple[Array, Array]:
    """What is fitted for too few points: seven along the lines between them. `y` is (n,) or (n, D).

    Seven put one on each corner of an even track of two, three or four points.
    """
    even = np.linspace(0, 1, 7)
    return even, np.transpose([np.interp(even, u, column) for column in np.eye(len(u))]) @ (
        y - y[0]
    ) + y[0]


def pull_across_gaps(at: Array, mean: Array, u: Array, ends: Array, length_scale: float) -> Array:
    """How far to move a GP's `mean` at `at`, given its values `ends` at the track's points `u`.

    In a gap a GP first swings out, then falls back to the track's centre, and neither is on the
    way. So between one GAP and two, it gives way to the straight line.
    """
    widths = np.diff(np.concatenate([[0], u, [1]])) / (GAP * length_scale)
    return (widths - 1).clip(0, 1)[np.searchsorted(u, at)] * (np.interp(at, u, ends) - mean)


def _bends(u: Array, y: Array, sizes: Array) -> Array:
    """How far each point lies from its neighbours' chord, scaled to the noise; 0 at the ends."""
    before, across = np.abs(u[1:-1] - u[:-2]), np.abs(u[2:] - u[:-2])
    share = np.divide(before, across, out=np.full(len(before), 0.5), where=across > 0)[:, None]
    bends, ends = np.zeros_like(y), sizes.cumsum()
    bends[1:-1] = y[1:-1] - y[:-2] - share * (y[2:] - y[:-2])
    bends[1:-1] /= np.sqrt(1 + share**2 + (1 - share) ** 2)
    bends[ends - sizes] = bends[ends - 1] = 0
    return bends
