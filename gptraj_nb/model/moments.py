"""What a route model remembers of its tracks: running moments on a fixed grid.

Eq. 8-9 need nothing else, so learning online, in batch or in parallel gives the same model, and
its size does not depend on the number of tracks.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import combine_slices
from gptraj_nb.model.clock import Clock
from gptraj_nb.model.slices import (
    GRID,
    between_slices,
    blocks_at,
    combine_joint,
    on_slices,
    resampled,
)
from gptraj_nb.tracks.place import Placed


@dataclass(frozen=True, eq=False)
class Moments:
    """Averages over `count` tracks. Eq. 8 is `mean`; Eq. 9 is `spread` + `doubt`."""

    count: int
    mean: Array  # (grid, D): of the tracks' posterior means
    spread: Array  # (grid, D): their variance about it
    doubt: Array  # (grid, D): the tracks' posterior variance
    noise: Array  # (D,): their noise variance
    covariance: Array  # (slices, D, slices, D): of the posterior means
    extent: float  # the tracks' duration or length, as aligned
    clock: Clock | None = None  # None if no track had one

    def __post_init__(self) -> None:
        for array in (self.mean, self.spread, self.doubt, self.noise, self.covariance):
            array.flags.writeable = False

    @classmethod
    def of(cls, placed: Placed, means: Array, variance: Array, noise: Array) -> "Moments":
        """From the tracks' GP `means` (tracks, D, grid), and their summed variance and noise."""
        count = len(placed)
        mean, spread = combine_slices(means, np.zeros(1), np.ones((count, 1, 1)))
        apart = on_slices(means.mT) - on_slices(mean.T)
        flat = apart.reshape(count, -1)
        return cls(
            count,
            mean.T,
            spread.T,
            variance.T / count,
            noise / count,
            (flat.T @ flat / count).reshape(apart.shape[1:] * 2),
            float(placed.extents.mean()),
            Clock.of(placed),
        )

    def merge(self, other: "Moments") -> "Moments":
        """Eq. 8-9 with the counts as weights."""
        counts = np.array([self.count, other.count])

        def both(name: str) -> Array:
            return np.array([getattr(self, name), getattr(other, name)])

        def average(name: str) -> Array:
            return both(name).T @ counts / counts.sum()

        mean, spread = combine_slices(both("mean"), both("spread"), counts[:, None, None])
        return Moments(
            self.count + other.count,
            mean,
            spread,
            average("doubt").T,
            average("noise"),
            combine_joint(on_slices(both("mean")), both("covariance"), counts)[1],
            float(average("extent")),
            self.clock.merge(other.clock) if self.clock else other.clock,
        )

    def at(self, u: Array) -> tuple[Array, Array, Array]:
        """`mean`, `spread` and `doubt` between grid points, each of shape (len(u), D)."""
        mean, spread, doubt = self._spline(u).swapaxes(0, 1)
        return self.mean[0] + mean, np.maximum(spread, 0), np.maximum(doubt, 0)

    def blocks(self, u: Array) -> Array:
        """The covariance across dimensions, (len(u), D, D); its diagonal is Eq. 9."""
        blocks = blocks_at(self.covariance, u)
        _, spread, doubt = self.at(u)
        # The slices give the correlation; the finer grid knows the variance better.
        carried = np.einsum("udd->ud", blocks)
        scale = np.sqrt(np.divide(spread, carried, out=np.zeros_like(spread), where=carried > 0))
        blocks *= scale[:, :, None] * scale[:, None]
        carried[...] = spread + doubt
        return blocks

    def section(self, start: float, end: float) -> "Moments":
        """The stretch from `start` to `end`, with its own progress from 0 to 1."""
        return self.read(start + (end - start) * GRID)

    def read(self, u: Array) -> "Moments":
        """The moments whose grid lies at these rising values of progress."""
        weights = between_slices(len(self.covariance))(
            u[:: (len(u) - 1) // (len(self.covariance) - 1)]
        )
        mean, spread, doubt = self.at(u)
        return replace(
            self,
            mean=mean,
            spread=spread,
            doubt=doubt,
            covariance=resampled(self.covariance, weights),
            extent=float(self.extent * (u[-1] - u[0])),
            clock=self.clock and self.clock.read(u),
        )

    @property
    def variance(self) -> Array:
        return self.spread + self.doubt

    @cached_property
    def _spline(self) -> CubicSpline:
        return CubicSpline(GRID, np.stack([self.mean - self.mean[0], self.spread, self.doubt], 1))
