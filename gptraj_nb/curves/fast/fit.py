"""`fit_gp` for every coordinate of many tracks: the same search, without the final climb."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves import spacing
from gptraj_nb.curves.fast.basis import basis
from gptraj_nb.curves.fast.batch import Batch, Smoothed, pieces
from gptraj_nb.curves.fast.even import fit_even, short_and_even
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.likelihood import (
    DIP,
    FIRST,
    LENGTH_SCALES,
    Profile,
    peak,
    profile,
    promising,
    read,
)
from gptraj_nb.threads import one_blas_thread

# Down to 1/128, two steps of the grid on which a route is kept.
SCALES = LENGTH_SCALES[LENGTH_SCALES >= 1 / 128]


@one_blas_thread()
def fit_many(u: Array, y: Array, sizes: Array, grid: int) -> Smoothed:
    """Eq. 5-6 at `grid` even points of [0, 1], for tracks laid end to end: u (N,) and y (N, D)."""
    batch = Batch.standardised(u, y, sizes)
    means, variance, noise = np.empty((*batch.scale.shape, grid)), np.zeros(1), np.zeros(1)
    groups = np.where(short_and_even(batch), sizes, 0)
    for group in np.unique(groups):
        chosen = groups == group
        part = (fit_even if group else _fit_on_basis)(batch.where(chosen), grid)
        means[chosen], variance, noise = part.means, variance + part.variance, noise + part.noise
    return Smoothed(means, np.maximum(variance, 0), noise)


@one_blas_thread()
def fit_gps(x: Array, y: Array) -> list[GP]:
    """A GP for each row of sorted `x` and of `y`, such as the windows of one signal."""
    spans, sizes = x[:, -1:] - x[:, :1], np.full(len(x), x.shape[1])
    batch = Batch.standardised(((x - x[:, :1]) / spans).ravel(), y.reshape(-1, 1), sizes)
    # Nothing averages these fits, so a missed peak would show: the search crosses deeper dips.
    found = _search(batch, 5 * DIP)[0]
    place = peak(found.likelihood)[0]
    lengths = spans * _length_scales(place)
    scale = np.where(batch.scale > 0, batch.scale, 1e-12 * np.maximum(abs(batch.offset), 1))
    noises = scale**2 * np.exp(read(found.log_noise, place))
    amplitudes = np.sqrt(noises / np.exp(read(found.log_ratio, place)))
    settings = np.hstack([amplitudes, lengths, noises, batch.offset]).tolist()
    return [GP(*data, *rest) for *data, rest in zip(x, y, settings, strict=True)]


def _length_scales(place: Array) -> Array:
    """At fractional indices of SCALES."""
    return np.exp(np.interp(place, np.arange(len(SCALES)), np.log(SCALES)))


def _search(batch: Batch, dip: float = DIP) -> tuple[Profile, dict[int, Array]]:
    """Each curve's profile at SCALES, (tracks, D, scales), with a likelihood of -inf where it was
    not tried. Also the tracks' sums on the basis of each scale that was."""
    found = np.full((len(SCALES), 3, *batch.scale.shape), -np.inf)
    # A constant curve has nothing to gain, so it must not keep its track in the search.
    best, runs, sums = np.where(batch.scale > 0, -np.inf, np.inf), batch.runs(), {}

    def attempt(level: int, wanted: Array) -> Array:
        """Try these tracks at one scale, and return those for which it is worth going on."""
        if not (tried := wanted & (batch.shortest <= SCALES[level])).any():
            return tried
        scale, bumps, sizes = SCALES[level], basis(SCALES[level]), batch.sizes[tried]
        sums[level] = bumps.sums(runs.of(tried), len(batch))
        spectrum = bumps.spectrum(
            sums[level][tried], sizes, batch.gaps[tried] > spacing.GAP * scale
        )
        found[level][:, tried] = here = profile(*spectrum, batch.energy[tried], sizes)
        more = promising(here, best[tried], scale, batch.roughness[tried], sizes[:, None], dip)
        best[tried] = np.maximum(best[tried], here.likelihood)
        tried[tried] = more.any(axis=1)
        return tried

    going = np.full(len(batch), True)
    for level in range(FIRST, len(SCALES)):
        going = attempt(level, going)
    for level in range(FIRST - 1, -1, -1):
        last = found[level + 1, 0]
        attempt(level, (last > best - DIP).any(axis=1) | (batch.shortest > SCALES[level + 1]))
    return Profile(*found.transpose(1, 2, 3, 0).copy()), sums


def _fit_on_basis(batch: Batch, grid: int) -> Smoothed:
    """`fit_many` for tracks of any size and spacing."""
    found, sums = _search(batch)
    levels = found.likelihood.argmax(axis=2)
    ratios, zigzags = np.exp(read(found.log_ratio, levels)), batch.zigzags()
    levels[zigzags] = np.isfinite(found.likelihood[zigzags]).cumsum(axis=1).argmax(axis=1)
    ratios[zigzags] = spacing.INTERPOLATING_RATIO

    (means, variances), noises = np.empty((2, *levels.shape, grid)), np.empty(levels.shape)
    for level in np.unique(levels):
        bumps, curves, known = basis(SCALES[level]), np.argwhere(levels == level), sums[level]
        for piece in pieces(len(curves), len(bumps.centres) ** 2):
            t, d = curves[piece].T
            mean, variance, explained = bumps.posterior(
                known[t, :2], known[t, 2 + d], ratios[t, d], grid
            )
            noises[t, d] = np.maximum(batch.energy[t, d] - explained, 0) / batch.sizes[t]
            means[t, d], variances[t, d] = mean, variance * noises[t, d, None]
    at, lengths = np.linspace(0, 1, grid), _length_scales(peak(found.likelihood)[0])
    for t, d in np.argwhere(batch.gaps[:, None] > spacing.GAP * lengths):
        u, mean = batch.inputs(t), means[t, d]
        pull = spacing.pull_across_gaps(at, mean, u, np.interp(u, at, mean), lengths[t, d])
        means[t, d] += pull
        variances[t, d] += pull**2
    means *= batch.scale[:, :, None]
    means += batch.offset[:, :, None]
    units = batch.scale**2
    return Smoothed(means, np.einsum("td,tdg->dg", units, variances), (units * noises).sum(axis=0))
