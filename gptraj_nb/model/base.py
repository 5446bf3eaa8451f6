"""What a route, a completion and an adapted movement share: a Gaussian at each progress."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_count, as_share, as_vector
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.sigpr import MAX_SUPPORT
from gptraj_nb.model import motion
from gptraj_nb.model.band import Band, half_width, scatter
from gptraj_nb.model.clock import Clock
from gptraj_nb.model.display import html_table
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.placing import placed_on
from gptraj_nb.model.summarise import checked
from gptraj_nb.model.support import compressed
from gptraj_nb.tracks.angles import Periods, find_periods, unwrapped
from gptraj_nb.tracks.collection import default_names
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.place import Placed, check_alignment
from gptraj_nb.tracks.track import Track

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class PathModel:
    """A distribution over paths, as a function of progress u from 0 to 1.

    Results have shape (len(u), D). Every operation returns a new model.
    """

    moments: Moments
    fixed_support: int | None = None
    align: str = "time"
    frame: Frame | None = None
    periods: Periods = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        check_settings(self.fixed_support, self.align)
        self.__dict__["periods"] = tuple(self.periods) or (None,) * self.dimensions

    @property
    def count(self) -> int:
        """The number of tracks learned."""
        return self.moments.count

    @property
    def dimensions(self) -> int:
        return self.moments.mean.shape[1]

    @property
    def noise(self) -> Array:
        """The sensor's noise variance in each dimension."""
        return self.moments.noise

    @property
    def support(self) -> int:
        """K, the number of support points, as given or as chosen."""
        return self.fixed_support or len(self.curves[0].x)

    @cached_property
    def curves(self) -> tuple[GP, ...]:
        """The SiGPR result for each dimension."""
        return tuple(compressed(self.moments, self.fixed_support))

    @property
    def duration(self) -> tuple[float, float]:
        """The mean and standard deviation of the time from start to end."""
        clock = self._clock()
        return float(clock.mean[-1]), float(np.sqrt(max(clock.covariance[-1, -1], 0)))

    def times(self, u: ArrayLike) -> Array:
        """The mean time since the start at each u: when to be where, to follow a path."""
        return motion.timetable(self._clock(), as_progress(u))[0]

    def exact(self, u: ArrayLike) -> tuple[Array, Array]:
        """The mean and variance of the paths, without compression."""
        mean, spread, doubt = self.moments.at(as_progress(u))
        return mean, spread + doubt

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        """The mean and variance of the paths."""
        return self.exact(u)

    def mean(self, u: ArrayLike, derivative: int = 0) -> Array:
        """The mean path; its velocity with derivative=1 and acceleration with 2, at `times(u)`."""
        if as_count(derivative, "derivative", 0, 2) == 0:
            return self._mean(as_progress(u))
        return motion.rates(self.moments.mean, self._clock(), as_progress(u), derivative)

    def covariance(self, u: ArrayLike) -> Array:
        """The paths' covariance across dimensions at each u, shape (len(u), D, D)."""
        return self.moments.blocks(as_progress(u))

    def band(
        self, u: ArrayLike, level: float = 0.95, whole: bool = False, exact: bool = False
    ) -> Band:
        """(lower, upper) that hold each coordinate of a new track's points with this probability.

        whole: hold all of the track's points at once.
        exact: centre it on `exact`, which takes no compression.
        """
        u, level = as_progress(u), as_share(level, "level")
        centre, spread, doubt = self.moments.at(u)
        about = scatter(doubt, self.noise)
        if whole:
            return Band.around(centre, self._whole_reach(spread, about, level), self)
        mean = centre if exact else self._mean(u)
        # Whatever of the mean too few support points have lost widens the band.
        reach = half_width(self.count, spread, about + (mean - centre) ** 2, level)
        return Band.around(mean, reach, self)

    def sample(self, u: ArrayLike, count: int = 1, seed: Any = None) -> Array:
        """Paths (count, len(u), D) that vary as the tracks do, and are as smooth."""
        u, count = as_progress(u), as_count(count, "count", 0)
        return motion.samples(self.moments, u, count, np.random.default_rng(seed))

    def adopted(self, tracks: Iterable[Track]) -> list[Track]:
        """The tracks in this model's frame, with their angles unwrapped onto its turn."""
        tracks = [tracks] if isinstance(tracks, Track) else tracks
        tracks = list(checked(tracks, self.dimensions, self.frame, fit=False))
        if not tracks:
            raise ValueError("There are no tracks. Give at least one.")
        periods = find_periods(tracks, self.periods)
        return unwrapped(tracks, periods, self.moments.mean.mean(axis=0))

    def placed(self, tracks: Iterable[Track]) -> Placed:
        """Whole tracks as this model sees them: `adopted`, with progress by its alignment."""
        return placed_on(self.moments, self.adopted(tracks), self.align)

    def to_degrees(self, points: ArrayLike) -> Array:
        """Points of shape (..., D), such as the mean or samples, as longitude and latitude."""
        if self.frame is None:
            raise ValueError("This model was not learned from longitude and latitude.")
        return self.frame.to_degrees(points)

    def to_frame(self, u: ArrayLike | None = None, level: float = 0.95) -> "pd.DataFrame":
        """The mean, standard deviation and band of each coordinate, one row for each u."""
        import pandas as pd

        u = np.linspace(0, 1, 101) if u is None else as_progress(u)
        (mean, variance), (lower, upper) = self.predict(u), self.band(u, level)
        parts = {"mean": mean, "sd": np.sqrt(variance), "lower": lower, "upper": upper}
        table = pd.DataFrame(
            {
                f"{name} {part}": values[:, d]
                for d, name in enumerate(default_names(self.dimensions, self.frame))
                for part, values in parts.items()
            },
            index=pd.Index(u, name="u"),
        )
        if self.frame is not None:
            table[["longitude", "latitude"]] = self.to_degrees(mean)[:, :2]
        return table

    def summary(self) -> dict[str, Any]:
        """A few figures that describe the model, in the data's units."""
        steps = np.linalg.norm(np.diff(self.moments.mean, axis=0), axis=1)
        return {
            "length": float(steps.sum()),
            "path sd": float(np.sqrt(self.moments.variance.mean())),
            "noise sd": float(np.sqrt(self.noise.mean())),
        }

    def _repr_html_(self) -> str:
        caption = f"{type(self).__name__}: {self.dimensions}-D, aligned by {self.align}"
        return html_table(caption, [self.summary()])

    def _compressed_as(self, curves: Iterable[GP]) -> Self:
        """Fill in `curves` with a result that is known already."""
        self.__dict__["curves"] = tuple(curves)
        return self

    def _mean(self, u: Array) -> Array:
        return self.moments.at(u)[0]

    def _whole_reach(self, spread: Array, about: Array, level: float) -> Array:
        raise ValueError(
            "Only a route has the tracks to calibrate a band for whole tracks. Leave whole=False."
        )

    def _clock(self) -> Clock:
        if self.moments.clock is None:
            raise ValueError(
                "This model has no clock: its tracks had no times, or its file is of format "
                "version 1. Learn it from tracks that have t."
            )
        return self.moments.clock


def check_settings(support: int | None, align: str) -> None:
    check_alignment(align)
    if support is not None:
        as_count(support, "support", 2, MAX_SUPPORT)


def as_progress(u: ArrayLike) -> Array:
    u = as_vector(u, "u")
    if len(u) and not (u.min() >= -1e-9 and u.max() <= 1 + 1e-9):
        raise ValueError(f"u is progress from 0 to 1, but runs from {u.min():g} to {u.max():g}.")
    return u
