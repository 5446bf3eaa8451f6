"""The profile likelihood: Eq. 4 at one length scale, maximised over the amplitude and the noise.

Call the noise variance over the squared amplitude the `ratio`. Once the kernel matrix is
diagonalised, Eq. 4 costs O(n) at any ratio, and the best noise for that ratio has a closed form.
"""

from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array

# As shares of the span, in steps of √2; above 1 they differ so little that steps of 2 do.
LENGTH_SCALES = np.concatenate([[8.0, 4.0, 2.0], 2.0 ** (-np.arange(60) / 2)])
# Where a search starts: the shortest of them that five even points allow.
FIRST = 7
# For each point of a curve, from where rounding takes over up to pure noise.
RATIOS, FINE_RATIOS = np.logspace(-11, 3, 29), np.logspace(-11, 3, 113)
# Down to this length scale a trial costs little, so the search may cross a dip this deep.
CHEAP_LENGTH_SCALE, DIP = 0.06, 2.0
# Up to this many points, the likelihood often has several peaks, and every one of FINE_STEPS
# length scales is tried.
SHORT, FINE_STEPS = 48, 20


def fine_length_scales(shortest: float) -> Array:
    """Evenly spaced in the log of 1 + 1 / scale, since those longer than the span differ little."""
    first, last = np.log1p([1 / LENGTH_SCALES[0], 1 / shortest])
    return 1 / np.expm1(np.linspace(first, last, FINE_STEPS))


class Profile(NamedTuple):
    """Each curve's best `likelihood`, up to a constant, and the logs of its ratio and noise."""

    likelihood: Array
    log_ratio: Array
    log_noise: Array


def profile(
    eigenvalues: Array,
    loads: Array,
    energy: Array,
    sizes: Array,
    noise: float | None = None,
    grid: Array = RATIOS,
) -> Profile:
    """For B kernel matrices with D curves each, shape (B, D). A `noise` that is given is kept.

    `eigenvalues` (B, rank) are those of K at unit amplitude, and `loads` (B, D, rank) the parts of
    y'Ky along their eigenvectors. `energy` (B, D) is y'y, and `sizes` (B,) counts the points.
    """
    n, ratios = sizes[:, None, None], np.multiply.outer(sizes, grid)[:, None]
    inverse = 1 / (eigenvalues[:, :, None] + ratios)
    # With V = noise (I + K / ratio), the two terms of Eq. 4 at unit noise, for each point.
    misfit = (loads / -n) @ inverse  # (B, D, ratios)
    misfit += energy[:, :, None] / n
    log_determinant = -np.log(inverse * ratios).sum(axis=1, keepdims=True) / n
    if noise is None:  # The likeliest noise is the misfit.
        log_noise = np.log(np.maximum(misfit, 1e-17, out=misfit), out=misfit)
        place, best = peak(-log_determinant - log_noise)
    else:
        log_noise = np.full_like(misfit, np.log(noise))
        place, best = peak(-log_determinant - misfit / noise)
    log_ratio = np.log(ratios[:, :, 0]) + place * np.log(grid[1] / grid[0])
    return Profile(best * n[:, 0] / 2, log_ratio, read(log_noise, place))


def promising(
    here: Profile,
    best: Array,
    length_scale: float,
    roughness: Array,
    sizes: Array,
    dip: float = DIP,
) -> Array:
    """Whether a search that has found `best` before should go on past this length scale."""
    # Residuals larger than the point-to-point roughness hold a faster signal, worth up to this
    # much likelihood. Chance alone gives a standard deviation of about √n / 2; three are allowed.
    unresolved = sizes / 2 * (here.log_noise - np.log(roughness)) - 1.5 * np.sqrt(sizes)
    # Where the likelihood is flat, as for pure noise, a gain under 1/2 is no reason to go on.
    needed = -dip if length_scale > CHEAP_LENGTH_SCALE else 0.5
    return here.likelihood + np.maximum(unresolved, 0) - best > needed


def peak(values: Array) -> tuple[Array, Array]:
    """Where the last axis peaks, as a fractional index, and how high, by a parabola through the
    three highest neighbours. A peak at an end, or beside -inf, stays where it is."""
    index, last = values.argmax(axis=-1), values.shape[-1] - 1
    left, top, right = _take(values, [abs(index - 1), index, last - abs(last - 1 - index)])
    known = left + right > -np.inf
    left, right = np.where(known, [left, right], top)
    shift = (right - left) / np.maximum(4 * top - 2 * (left + right), 1e-12)
    return index + shift, top + shift * (right - left) / 4


def read(values: Array, place: Array) -> Array:
    """The last axis of `values` at a fractional index, by linear interpolation."""
    below, above = _take(values, [place.astype(int), np.ceil(place).astype(int)])
    return below + place % 1 * (above - below)


def _take(values: Array, indices: list[Array]) -> Array:
    rows = np.arange(0, values.size, values.shape[-1]).reshape(values.shape[:-1])
    return values.take(rows + indices)
