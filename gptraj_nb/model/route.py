"""The model of one route."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from gptraj_nb.arrays import Array, as_count, as_share, as_vector
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.sigpr import MAX_SUPPORT
from gptraj_nb.model import matching
from gptraj_nb.model.display import html_table
from gptraj_nb.model.join import joined
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths
from gptraj_nb.model.summarise import checked, summarise
from gptraj_nb.model.support import compressed, predictions
from gptraj_nb.tracks.collection import default_names
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.place import check_alignment, place
from gptraj_nb.tracks.track import Track

if TYPE_CHECKING:
    import pandas as pd

# Real tracks stray further than a Gaussian expects, however many have been seen.
HEAVY_TAIL_DEGREES = 20


@dataclass(frozen=True, eq=False, repr=False)
class RouteModel:
    """A distribution over the paths of one route, as a function of progress u from 0 to 1.

    It keeps exact moments, and compresses them by SiGPR when first asked to predict.
    Results have shape (len(u), D). Every operation returns a new model.
    """

    moments: Moments
    fixed_support: int | None = None
    align: str = "time"
    frame: Frame | None = None

    def __post_init__(self) -> None:
        check_settings(self.fixed_support, self.align)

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

    @cached_property
    def paths(self) -> Paths:
        """The Gaussian over whole paths."""
        return Paths.of(self.moments)

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        """The mean and variance of the paths: Eq. 8-9 through SiGPR."""
        return predictions(self.curves, as_progress(u))

    def mean(self, u: ArrayLike) -> Array:
        """The mean of `predict` alone, which costs less."""
        u = as_progress(u)
        return np.transpose([gp.mean(u) for gp in self.curves])

    def exact(self, u: ArrayLike) -> tuple[Array, Array]:
        """The same before compression."""
        mean, spread, doubt = self.moments.at(as_progress(u))
        return mean, spread + doubt

    def covariance(self, u: ArrayLike) -> Array:
        """The paths' covariance across dimensions at each u, shape (len(u), D, D)."""
        return self.moments.blocks(as_progress(u))

    def band(self, u: ArrayLike, level: float = 0.95) -> tuple[Array, Array]:
        """(lower, upper) that hold each coordinate of a new track's points with this probability.

        Wider than Eq. 9 by the sensor's noise, by how little a few tracks say about the route
        (Student's t), and by whatever of the mean too few support points have lost.
        """
        u, level = as_progress(u), as_share(level, "level")
        mean = self.mean(u)
        exact, spread, doubt = self.moments.at(u)
        between = spread * (self.count + 1) / max(self.count - 1, 1)
        # Noise in the tracks is in `spread` and `doubt` as well; a plain sum counts it thrice.
        variance = between + np.hypot(doubt, self.noise) + (mean - exact) ** 2
        degrees = 1 / (1 / max(self.count - 1, 1) + 1 / HEAVY_TAIL_DEGREES)
        # Welch-Satterthwaite: only the part between tracks rests on so few samples.
        share = np.divide(between, variance, out=np.zeros_like(between), where=variance > 0)
        reach = stdtrit(degrees / np.maximum(share, 1e-3) ** 2, (1 + level) / 2) * np.sqrt(variance)
        return mean - reach, mean + reach

    def sample(self, u: ArrayLike, count: int = 1, seed: Any = None) -> Array:
        """Smooth paths, shape (count, len(u), D), with the mean and variance of `predict`."""
        u, count = as_progress(u), as_count(count, "count", 0)
        mean, variance = self.predict(u)
        deviations = self.paths.unit_samples(u, count, np.random.default_rng(seed))
        return mean + np.sqrt(variance) * deviations

    def add(self, track: Track) -> "RouteModel":
        """The model with one more track. The order of adding does not matter."""
        tracks = list(checked([track], self.dimensions, self.frame))
        return replace(self, moments=self.moments.merge(summarise(tracks, self.align)))

    def merge(self, other: "RouteModel") -> "RouteModel":
        """The model of both models' tracks, as if they had been learned together."""
        return self._with(other, self.moments.merge(self.comparable(other).moments))

    def split(self, at: float) -> tuple["RouteModel", "RouteModel"]:
        """The stretches before and after progress `at`, each with its own u from 0 to 1."""
        at = as_share(at, "The place to split")
        before, after = self.moments.section(0, at), self.moments.section(at, 1)
        return replace(self, moments=before), replace(self, moments=after)

    def join(self, other: "RouteModel") -> "RouteModel":
        """This route followed by `other`, which starts where this one ends."""
        return self._with(other, joined(self.moments, self.comparable(other).moments))

    def complete(self, partial: Track, progress: float | None = None) -> "Completion":
        """A model of the whole of a track that starts with `partial`.

        `progress` is the share of the route that `partial` covers; None infers it.
        """
        found = self.match(partial, progress)
        return Completion(found.completion(), None, self.align, self.frame, found.progress)

    def match(self, partial: Track, progress: float | None = None) -> matching.Match:
        """How `partial`, which may begin anywhere, fits the route."""
        if progress is not None and not 0 < progress <= 1:
            raise ValueError(f"progress must be above 0 and at most 1, not {progress!r}.")
        (partial,) = checked([partial], self.dimensions, self.frame, fit=False)
        return matching.match(self.paths, place([partial], self.align), progress)

    def with_support(self, support: int | None) -> "RouteModel":
        """The same tracks with another K; None chooses it. Nothing is learned again."""
        return replace(self, fixed_support=support)

    def comparable(self, other: "RouteModel") -> "RouteModel":
        """`other` in this model's frame. Raises if the two cannot describe the same tracks."""
        if not isinstance(other, RouteModel):
            raise ValueError(f"Expected a route model, not {type(other).__name__}.")
        if (other.dimensions, other.align) != (self.dimensions, self.align):
            raise ValueError(
                f"One model is {self.dimensions}-D and aligned by {self.align}, the other "
                f"{other.dimensions}-D and aligned by {other.align}. Learn them alike."
            )
        if other.frame == self.frame:
            return other
        if other.frame is None or self.frame is None:
            raise ValueError("Only one of the models is geographic. Learn them alike.")
        mean = self.frame.adopt(other.moments.mean, other.frame)
        return replace(other, moments=replace(other.moments, mean=mean), frame=self.frame)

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
            "tracks": self.count,
            "support points": self.support,
            "length": float(steps.sum()),
            "path sd": float(np.sqrt(self.moments.variance.mean())),
            "noise sd": float(np.sqrt(self.noise.mean())),
        }

    def __repr__(self) -> str:
        return (
            f"RouteModel({self.count} tracks, {self.dimensions}-D, "
            f"{self.support} support points, aligned by {self.align})"
        )

    def _repr_html_(self) -> str:
        return html_table(
            f"Route model: {self.dimensions}-D, aligned by {self.align}", [self.summary()]
        )

    def _compressed_as(self, curves: Iterable[GP]) -> "RouteModel":
        """Fill in `curves` with a result that is known already."""
        self.__dict__["curves"] = tuple(curves)
        return self

    def _with(self, other: "RouteModel", moments: Moments) -> "RouteModel":
        """New moments, with the finer of two models' settings for K."""
        both = self.fixed_support and other.fixed_support
        return replace(
            self, moments=moments, fixed_support=both and max(self.support, other.support)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Completion(RouteModel):
    """One track's whole path, given the first `progress` of it."""

    progress: float = 0.0

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        """Not compressed: the variance leaps where the track ends, which takes a large K."""
        return self.exact(u)

    def mean(self, u: ArrayLike) -> Array:
        return self.exact(u)[0]

    def ahead(self, points: int = 50) -> Array:
        """Evenly spaced progress from where the track ends to the end of the route."""
        return np.linspace(self.progress, 1, points)

    def summary(self) -> dict[str, Any]:
        return {"progress": self.progress, "sd at the end": float(self.exact(1)[1].mean() ** 0.5)}

    def __repr__(self) -> str:
        return f"Completion(from progress {self.progress:.2f})"


def check_settings(support: int | None, align: str) -> None:
    check_alignment(align)
    if support is not None:
        as_count(support, "support", 2, MAX_SUPPORT)


def as_progress(u: ArrayLike) -> Array:
    u = as_vector(u, "u")
    if len(u) and not (u.min() >= -1e-9 and u.max() <= 1 + 1e-9):
        raise ValueError(f"u is progress from 0 to 1, but runs from {u.min():g} to {u.max():g}.")
    return u
