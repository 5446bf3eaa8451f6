"""A route's clock: when its trips reach each place, and how much that varies."""

from dataclasses import dataclass

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.slices import combine_joint
from gptraj_nb.tracks.place import Placed

PLACES = np.linspace(0, 1, 33)


@dataclass(frozen=True, eq=False)
class Clock:
    """Moments of the time since the start at which `count` trips reached each of PLACES."""

    count: int
    mean: Array  # (S,)
    covariance: Array  # (S, S): the population's

    @classmethod
    def of(cls, placed: Placed) -> "Clock | None":
        """From those of the tracks that have a clock; None if none has."""
        timed = ~np.isnan(placed.t[placed.starts])
        if not timed.any():
            return None
        elapsed = placed.at(PLACES, np.nan_to_num(placed.t)[:, None])[timed, :, 0]
        elapsed[:, 0] = 0  # A wait at the start belongs to the first stretch.
        apart = elapsed - elapsed.mean(axis=0)
        return cls(len(elapsed), elapsed.mean(axis=0), apart.T @ apart / len(elapsed))

    def merge(self, other: "Clock | None") -> "Clock":
        if other is None:
            return self
        means, covariances = [self.mean, other.mean], [self.covariance, other.covariance]
        joint = combine_joint(means, covariances, [self.count, other.count])
        return Clock(self.count + other.count, *joint)

    def between(self, start: Array, end: Array) -> tuple[Array, Array]:
        """The mean and variance of the time from progress `start` to `end`, of any one shape."""
        weights = _weights(end) - _weights(start)
        return weights @ self.mean, np.maximum((weights @ self.covariance * weights).sum(-1), 0)

    def section(self, start: float, end: float) -> "Clock":
        """The clock of the stretch from `start` to `end`."""
        return self._read(_weights(start + (end - start) * PLACES) - _weights(start))

    def then(self, other: "Clock", seam: float) -> "Clock":
        """This clock up to progress `seam`, then `other`; the two stretches vary independently."""
        first = self._read(_weights(np.minimum(PLACES / seam, 1)))
        second = other._read(_weights(np.maximum((PLACES - seam) / (1 - seam), 0)))
        count = min(self.count, other.count)
        return Clock(count, first.mean + second.mean, first.covariance + second.covariance)

    def _read(self, weights: Array) -> "Clock":
        return Clock(self.count, weights @ self.mean, weights @ self.covariance @ weights.T)


def _weights(u: Array | float) -> Array:
    """Linear interpolation, since a spline could run the clock backwards beside a stop."""
    return np.maximum(1 - np.abs(np.subtract.outer(u, PLACES)) * (len(PLACES) - 1), 0)
