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

    def read(self, u: Array) -> "Clock":
        """The clock of a route whose even progress lies at these rising values of this one's."""
        places = np.interp(PLACES, np.linspace(0, 1, len(u)), u)
        return self._carried(_weights(places) - _weights(places[0]))

    def then(self, other: "Clock", seam: float) -> "Clock":
        """This clock up to progress `seam`, then `other`. A trip that is slow on one is on both."""
        first = self._carried(_weights(np.minimum(PLACES / seam, 1)))
        second = other._carried(_weights(np.maximum((PLACES - seam) / (1 - seam), 0)))
        delays = (
            part.covariance[-1] / (np.sqrt(part.covariance[-1, -1]) or 1.0)
            for part in (first, second)
        )
        shared = np.outer(*delays)
        covariance = first.covariance + second.covariance + shared + shared.T
        return Clock(min(self.count, other.count), first.mean + second.mean, covariance)

    def _carried(self, weights: Array) -> "Clock":
        return Clock(self.count, weights @ self.mean, weights @ self.covariance @ weights.T)


def _weights(u: Array | float) -> Array:
    """Linear interpolation, since a spline could run the clock backwards beside a stop."""
    return np.maximum(1 - np.abs(np.subtract.outer(u, PLACES)) * (len(PLACES) - 1), 0)
