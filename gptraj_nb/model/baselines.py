"""The two methods that the tutorial compares with: the paper's recursion, and pooled GPR."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from gptraj_nb.arrays import Array, as_share
from gptraj_nb.curves.combine import combine_slices
from gptraj_nb.curves.fast.compress import compress_many, layout
from gptraj_nb.curves.fit import fit_gp
from gptraj_nb.curves.gp import GP
from gptraj_nb.model.base import as_progress, check_settings
from gptraj_nb.model.learn import learnable
from gptraj_nb.model.summarise import checked, smooth_tracks
from gptraj_nb.model.support import predictions
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.place import aligned, place
from gptraj_nb.tracks.track import Track


@dataclass(frozen=True, eq=False)
class RecursiveModel:
    """Section VI-B: each track is combined with the compressed model, which is compressed again.

    Compression errors feed back, so the result depends a little on the order of the tracks.
    """

    support: int = 10
    align: str = "time"
    midpoints: bool = True
    frame: Frame | None = None
    curves: tuple[GP, ...] = ()
    count: int = 0

    def __post_init__(self) -> None:
        check_settings(self.support, self.align)

    def add(self, track: Track) -> "RecursiveModel":
        frame = self.frame if self.curves else track.frame
        tracks = list(checked([track], len(self.curves) or track.dimensions, frame))
        u = np.linspace(0, 1, 2 * self.support - 1)
        new = smooth_tracks(place(tracks, self.align), len(u))
        mean, variance = new.means[0].T, new.variance[0].T
        if self.curves:
            both = np.stack([self.predict(u), (mean, variance)], axis=1)
            mean, variance = combine_slices(
                both[0], both[1], np.reshape([self.count, 1], (2, 1, 1))
            )
        points = layout(self.support, len(u), overhang=False, midpoints=self.midpoints)
        curves = tuple(compress_many(mean.T, variance.T, points)[0])
        return replace(self, frame=frame, curves=curves, count=self.count + 1)

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        if not self.curves:
            raise ValueError("The model has no tracks yet. Add one first.")
        return predictions(self.curves, as_progress(u))


def learn_recursively(
    tracks: Iterable[Track], support: int = 10, align: str = "time", midpoints: bool = True
) -> RecursiveModel:
    """The paper's online algorithm, run over `tracks` in order."""
    model = RecursiveModel(support, align, midpoints)
    for track in learnable(tracks)[0]:
        model = model.add(track)
    return model


@dataclass(frozen=True, eq=False)
class PooledModel:
    """One GP for each dimension through all tracks' points, as if they were one noisy track."""

    curves: tuple[GP, ...]

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        """The mean and the variance of the one function behind all the points."""
        return predictions(self.curves, as_progress(u))

    def band(self, u: ArrayLike, level: float = 0.95, noise: bool = True) -> tuple[Array, Array]:
        """The band for new points; with noise=False, for the function alone."""
        mean, variance = self.predict(u)
        variance = variance + noise * np.array([gp.noise for gp in self.curves])
        reach = ndtri((1 + as_share(level, "level")) / 2) * np.sqrt(variance)
        return mean - reach, mean + reach


def learn_pooled(tracks: Iterable[Track], align: str = "time") -> PooledModel:
    """The traditional approach of Section IV."""
    inputs, points, _ = zip(*(aligned(track, align) for track in learnable(tracks)[0]), strict=True)
    u = np.concatenate(inputs)
    return PooledModel(tuple(fit_gp(u, y) for y in np.concatenate(points).T))
