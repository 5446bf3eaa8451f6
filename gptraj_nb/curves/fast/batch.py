"""Many tracks laid end to end, so that each step of their GP fits is one array operation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves import spacing

# Arrays of about this size stay in the processor's cache.
NUMBERS_AT_ONCE = 60_000
# Points in a run: enough to sum quickly, and few enough to lie close together.
RUN = 16


def pieces(count: int, numbers_each: int) -> Iterator[slice]:
    """Slices of `count` things, as many at a time as fit in the cache."""
    step = max(NUMBERS_AT_ONCE // numbers_each, 1)
    return (slice(start, start + step) for start in range(0, count, step))


class Smoothed(NamedTuple):
    """Posterior `means` (tracks, D, grid), and for each group of tracks the sum of their posterior
    `variance` (groups, D, grid) and of their `noise` variance (groups, D)."""

    means: Array
    variance: Array
    noise: Array


class Runs(NamedTuple):
    """Tracks cut into runs of consecutive points. Each last one is padded, far outside [0, 1]."""

    u: Array  # (RUN, runs)
    y: Array  # (D, RUN, runs)
    end: Array  # (runs,): the last input that is not padding
    owners: Array  # (runs,): the track

    def of(self, chosen: Array) -> "Runs":
        """The runs of the tracks that this mask picks."""
        kept = chosen[self.owners]
        return self if kept.all() else Runs(*(part.compress(kept, axis=-1) for part in self))


@dataclass(frozen=True, eq=False)
class Batch:
    """Sorted inputs `u` (N,) in [0, 1], values `y` (N, D), and each track's number of points.

    A curve is one coordinate of one track. Its values are `offset` + `scale` y, both (tracks, D).
    """

    u: Array
    y: Array
    sizes: Array
    offset: Array
    scale: Array

    @classmethod
    def standardised(cls, u: Array, y: Array, sizes: Array) -> "Batch":
        """With every curve centred on its mean, and scaled to unit variance unless constant."""
        starts = sizes.cumsum() - sizes
        # Taking the first value off first leaves a constant coordinate exactly zero.
        y = y - (first := y[starts]).repeat(sizes, axis=0)
        y -= (shift := np.add.reduceat(y, starts) / sizes[:, None]).repeat(sizes, axis=0)
        scale = np.sqrt(np.add.reduceat(y**2, starts) / sizes[:, None])
        y /= np.where(scale > 0, scale, 1.0).repeat(sizes, axis=0)
        return cls(u, y, sizes, first + shift, scale)

    def __len__(self) -> int:
        return len(self.sizes)

    def where(self, chosen: Array) -> "Batch":
        """The tracks that this mask picks."""
        if chosen.all():
            return self
        rows, kept = chosen.repeat(self.sizes), (self.sizes, self.offset, self.scale)
        return Batch(self.u[rows], self.y.compress(rows, axis=0), *(part[chosen] for part in kept))

    def zigzags(self) -> Array:
        """Which curves are to be interpolated."""
        if self.sizes.min() > spacing.FEW_POINTS:
            return np.full(self.scale.shape, False)
        spreads = np.linalg.norm(self.scale, axis=1, keepdims=True)
        spreads = spreads / np.where(self.scale > 0, self.scale, 1.0)
        return spacing.zigzags(self.u, self.y, self.sizes, spreads)

    def inputs(self, track: int) -> Array:
        return self.u[self.starts[track] : self.ends[track] + 1]

    def runs(self) -> Runs:
        counts = -(-self.sizes // RUN)
        shifts = RUN * (counts.cumsum() - counts) - self.starts
        table = np.full((1 + self.y.shape[1], RUN * counts.sum()), -1000.0)
        table[:, np.arange(len(self.u)) + shifts.repeat(self.sizes)] = [self.u, *self.y.T]
        table = table.reshape(len(table), -1, RUN).mT.copy()
        return Runs(table[0], table[1:], table[0].max(axis=0), np.arange(len(self)).repeat(counts))

    @cached_property
    def starts(self) -> Array:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def ends(self) -> Array:
        return self.sizes.cumsum() - 1

    @cached_property
    def energy(self) -> Array:
        """y'y for each curve."""
        return self.sizes[:, None] * (self.scale > 0.0)

    @cached_property
    def shortest(self) -> Array:
        """The shortest length scale for each track."""
        return spacing.shortest_length_scales(self.u, self.sizes)

    @cached_property
    def roughness(self) -> Array:
        return spacing.roughness(self.u, self.y, self.sizes)

    @cached_property
    def gaps(self) -> Array:
        """Each track's longest stretch with no point."""
        steps = np.diff(self.u, prepend=0)
        steps[self.starts] = np.maximum(self.u[self.starts], 1 - self.u[self.ends])
        return np.maximum.reduceat(steps, self.starts)
