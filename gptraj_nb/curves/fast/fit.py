"""`fit_gp` for every coordinate of many tracks: the same search, without the final climb."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves import spacing
from gptraj_nb.curves.fast.basis import basis
from gptraj_nb.curves.fast.batch import Batch, Smoothed, pieces
from gptraj_nb.curves.fast.even import fit_even, short_and_even
from gptraj_nb.curves.fast.search import SCALES, length_scales, search
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.likelihood import DIP, peak, read
from gptraj_nb.threads import one_blas_thread

# With fewer points than bumps, less noise than this leaves the weights to rounding, and a track's
# fit would depend on the others in its batch.
LEAST_RATIO = 1e-6


@one_blas_thread()
def fit_many(u: Array, y: Array, sizes: Array, grid: int, members: Array) -> Smoothed:
    """Eq. 5-6 at `grid` even points of [0, 1], for tracks laid end to end: u (N,) and y (N, D).

    `members` (groups, tracks) is 1 where a track is in a group, such as a route, and else 0.
    """
    batch = Batch.standardised(u, y, sizes)
    means, variance, noise = np.empty((*batch.scale.shape, grid)), np.zeros(1), np.zeros(1)
    kinds = np.where(short_and_even(batch), sizes, 0)
    for kind in np.unique(kinds):
        chosen = kinds == kind
        part = (fit_even if kind else _fit_on_basis)(batch.where(chosen), grid, members[:, chosen])
        means[chosen], variance, noise = part.means, variance + part.variance, noise + part.noise
    return Smoothed(means, np.maximum(variance, 0), noise)


@one_blas_thread()
def fit_gps(x: Array, y: Array) -> list[GP]:
    """A GP for each row of sorted `x` and of `y`, such as the windows of one signal."""
    spans, sizes = x[:, -1:] - x[:, :1], np.full(len(x), x.shape[1])
    batch = Batch.standardised(((x - x[:, :1]) / spans).ravel(), y.reshape(-1, 1), sizes)
    # Nothing averages these fits, so a missed peak would show: the search crosses deeper dips.
    found = search(batch, 5 * DIP)[0]
    place = peak(found.likelihood)[0]
    lengths = spans * length_scales(place)
    scale = np.where(batch.scale > 0, batch.scale, 1e-12 * np.maximum(abs(batch.offset), 1))
    noises = scale**2 * np.exp(read(found.log_noise, place))
    amplitudes = np.sqrt(noises / np.exp(read(found.log_ratio, place)))
    settings = np.hstack([amplitudes, lengths, noises, batch.offset]).tolist()
    return [GP(*data, *rest) for *data, rest in zip(x, y, settings, strict=True)]


def _fit_on_basis(batch: Batch, grid: int, members: Array) -> Smoothed:
    """`fit_many` for tracks of any size and spacing."""
    found, sums = search(batch)
    levels = found.likelihood.argmax(axis=2)
    ratios, zigzags = np.exp(read(found.log_ratio, levels)), batch.zigzags()
    last_tried = np.isfinite(found.likelihood[zigzags]).cumsum(axis=1).argmax(axis=1)
    levels[zigzags], ratios[zigzags] = last_tried, spacing.INTERPOLATING_RATIO

    means, variances = np.empty((2, *levels.shape, grid))
    noises = np.empty(levels.shape)
    for level in np.unique(levels):
        bumps, curves = basis(SCALES[level]), np.argwhere(levels == level)
        for piece in pieces(len(curves), len(bumps.centres) ** 2):
            t, d = curves[piece].T
            least = LEAST_RATIO * (batch.sizes[t] < len(bumps.centres))
            equations = sums[level][t, :2], sums[level][t, 2 + d], np.maximum(ratios[t, d], least)
            means[t, d], variance, explained = bumps.posterior(*equations, grid)
            noises[t, d] = np.maximum(batch.energy[t, d] - explained, 0) / batch.sizes[t]
            variances[t, d] = variance * noises[t, d, None]

    at, lengths = np.linspace(0, 1, grid), length_scales(peak(found.likelihood)[0])
    for t, d in np.argwhere(batch.gaps[:, None] > spacing.GAP * lengths):
        u, mean = batch.inputs(t), means[t, d]
        pull = spacing.pull_across_gaps(at, mean, u, np.interp(u, at, mean), lengths[t, d])
        means[t, d] += pull
        variances[t, d] += pull**2

    means *= batch.scale[:, :, None]
    means += batch.offset[:, :, None]
    units = batch.scale**2
    variances *= units[:, :, None]
    return Smoothed(means, np.tensordot(members, variances, 1), members @ (units * noises))
