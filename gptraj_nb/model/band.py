"""The band that holds a new track's points: Eq. 9, widened for noise and for few tracks."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from gptraj_nb.arrays import Array

# Real tracks stray further than a Gaussian expects, however many have been seen. At this many
# degrees of freedom a 95% band is 6% wider than a Gaussian's.
HEAVY_TAIL_DEGREES = 20


class Band(tuple[Array, Array]):
    """(lower, upper). Its `model` tells `coverage` where a track's points belong."""

    model: Any

    @classmethod
    def around(cls, mean: Array, reach: Array, model: Any) -> "Band":
        band = cls((mean - reach, mean + reach))
        band.model = model
        return band


def half_width(count: int, spread: Array, scatter: Array, level: float) -> Array:
    """Student's prediction interval for a new track, from the `spread` of `count` others.

    `scatter` is the variance of a recorded point about its own track's curve.
    """
    # n / (n - 1) makes the spread unbiased, and (n + 1) / n adds the error of the mean.
    between = spread * (count + 1) / max(count - 1, 1)
    variance = between + scatter
    degrees = 1 / (1 / max(count - 1, 1) + 1 / HEAVY_TAIL_DEGREES)
    # Welch-Satterthwaite: only the part between tracks rests on so few samples.
    share = np.divide(between, variance, out=np.zeros_like(between), where=variance > 0)
    shares = np.linspace(1e-3, 1, 65)  # A table, since the quantile function is slow.
    quantiles = stdtrit(degrees / shares**2, (1 + level) / 2)
    return np.interp(share, shares, quantiles) * np.sqrt(variance)


def scatter(doubt: Array, noise: Array) -> Array:
    """The variance of a recorded point about its track's fitted curve.

    Among points that is the noise: the fit's own error comes from the same noise, and is in the
    spread of the fits already. In a gap it is the fit's doubt. So the larger of the two counts.
    """
    return np.maximum(doubt, noise)
