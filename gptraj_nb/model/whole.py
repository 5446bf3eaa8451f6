"""How much wider a band must be to hold whole tracks: leave-one-out conformal calibration.

A track's score is the factor by which the pointwise band of the other tracks must grow to hold
all of it. A new track is one more like them, so its score is as likely to take any rank.
"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.band import half_width, scatter
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import on_grid, variance_floor
from gptraj_nb.model.summarise import smooth_tracks
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.place import Placed
from gptraj_nb.tracks.track import Track

# Enough for a level of 0.995, and for a 95% band that holds 95% give or take 1.5.
KEPT_TRACKS = 199
# The level of the pointwise band that is widened.
BASE_LEVEL = 0.95
# Scores are rounded up to these, 3% apart, so that a tally of them has a fixed size.
FACTORS = np.geomspace(0.25, 400, 256)
# With fewer tracks, the others' band is a matter of luck, and a score says nothing.
FEWEST_TO_SCORE = 5


@dataclass(frozen=True, eq=False)
class Calibration:
    """A sample of a route's tracks, to score when asked, and a tally of those no longer at hand.

    The sample is the tracks with the lowest checksums: random, but the same in any order.
    """

    tracks: Mapping[int, Track] = field(default_factory=dict)
    tally: Array = field(default_factory=lambda: np.zeros(len(FACTORS), dtype=int))

    @classmethod
    def of(cls, tracks: Iterable[Track]) -> "Calibration":
        return cls(_lowest({zlib.crc32(track.points.tobytes()): track for track in tracks}))

    def merge(self, other: "Calibration") -> "Calibration":
        return Calibration(_lowest({**self.tracks, **other.tracks}), self.tally + other.tally)


@one_blas_thread()
def tally_of(moments: Moments, placed: Placed) -> Array:
    """How many of these tracks, which the moments have learned, score each of FACTORS."""
    count = moments.count
    mean, spread, doubt = moments.at(placed.u)
    own = on_grid(smooth_tracks(placed).means.mT - moments.mean, placed.u, placed.owners)
    # Eq. 8-9 without the track itself.
    mean = mean - own / (count - 1)
    spread = np.maximum(spread - own**2 / (count - 1), 0) * count / (count - 1)
    about = scatter(doubt, moments.noise) + variance_floor(moments)
    misses = np.abs(placed.points - mean) / half_width(count - 1, spread, about, BASE_LEVEL)
    scores = np.fmax.reduceat(np.fmax.reduce(misses, axis=1), placed.starts)
    return np.bincount(np.searchsorted(FACTORS[:-1], scores), minlength=len(FACTORS))


def widening(tally: Array, level: float) -> float:
    """The factor that a new track's score exceeds with a probability of at most 1 - level."""
    rank = np.ceil(level * (tally.sum() + 1) - 1e-9)
    if rank > tally.sum():
        fewest = max(np.ceil(level / (1 - level) - 1e-9), FEWEST_TO_SCORE)
        raise ValueError(
            f"A band for whole tracks at level {level:g} takes {fewest:.0f} "
            f"or more tracks to calibrate, and this model has {tally.sum()} to do it with "
            f"(it keeps at most {KEPT_TRACKS}). Add tracks, or lower the level."
        )
    return float(FACTORS[np.searchsorted(tally.cumsum(), rank)])


def in_series(first: Array, second: Array) -> Array:
    """The tally for two stretches in a row: of the larger of two independent scores."""
    below = first.cumsum() * second.cumsum() // max(first.sum(), second.sum(), 1)
    return np.diff(below, prepend=0)


def _lowest(tracks: dict[int, Track]) -> dict[int, Track]:
    return {key: tracks[key] for key in sorted(tracks)[:KEPT_TRACKS]}
