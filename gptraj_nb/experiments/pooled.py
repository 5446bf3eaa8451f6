"""Pooled against combined: bands learned from the same tracks, and checked on others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from gptraj_nb.arrays import Array
from gptraj_nb.model.baselines import learn_pooled
from gptraj_nb.model.learn import learn
from gptraj_nb.plots.style import BLUE, GREEN, ORANGE, RED
from gptraj_nb.plots.traces import evenly
from gptraj_nb.tracks.place import Placed, place
from gptraj_nb.tracks.track import Track

Band = Callable[[Array], tuple[Array, Array]]
FUNCTION, NOISE = "pooled, function", "pooled, with noise"
EQUATION_9, COMBINED = "combined, Eq. 9", "combined, model.band"
COLOURS = {FUNCTION: RED, NOISE: ORANGE, EQUATION_9: GREEN, COMBINED: BLUE}


def bands(
    tracks: Sequence[Track], support: int | None = None, align: str = "time", level: float = 0.95
) -> dict[str, Band]:
    """The four bands that are compared, each as a function of progress."""
    pooled, model = learn_pooled(tracks, align), learn(tracks, support, align)

    def equation_9(u: Array) -> tuple[Array, Array]:
        mean, variance = model.predict(u)
        reach = ndtri((1 + level) / 2) * np.sqrt(variance)
        return mean - reach, mean + reach

    return {
        FUNCTION: partial(pooled.band, level=level, noise=False),
        NOISE: partial(pooled.band, level=level),
        EQUATION_9: equation_9,
        COMBINED: partial(model.band, level=level),
    }


def parted(tracks: Sequence[Track]) -> tuple[list[Track], list[Track]]:
    """Tracks to learn from, and every third one to check on."""
    return [track for index, track in enumerate(tracks) if index % 3 != 1], list(tracks[1::3])


@dataclass(frozen=True, eq=False)
class Checked:
    """Unseen tracks against one band."""

    unseen: Placed
    inside: Array  # (points, D): 1 or 0, and NaN where a value is missing

    @classmethod
    def of(cls, band: Band, tracks: Sequence[Track], align: str = "time") -> "Checked":
        unseen = place(tracks, align)
        (lower, upper), points = band(unseen.u), unseen.points
        inside = (lower <= points) & (points <= upper)
        return cls(unseen, np.where(np.isnan(points), np.nan, inside))

    @property
    def coverage(self) -> Array:
        """The share of points inside the band, for each coordinate."""
        return np.nanmean(self.inside, axis=0)

    def by_stretch(self, stretches: int) -> Array:
        """The same in equal stretches of progress: shape (stretches, D)."""
        stretch = np.minimum((self.unseen.u * stretches).astype(int), stretches - 1)
        return np.array([np.nanmean(self.inside[stretch == k], axis=0) for k in range(stretches)])

    def some(self, most: int) -> Array:
        """About `most` rows to draw, spread evenly over each track from its start to its end."""
        each, tracks = max(most // len(self.unseen), 3), (self.unseen.starts, self.unseen.sizes)
        return np.concatenate([s + evenly(n, each) for s, n in zip(*tracks, strict=True)])
