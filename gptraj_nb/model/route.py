"""The model of one route."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_share
from gptraj_nb.model import matching, whole
from gptraj_nb.model.band import half_width
from gptraj_nb.model.base import PathModel, as_progress
from gptraj_nb.model.conditioned import Adapted, Completion
from gptraj_nb.model.join import joined
from gptraj_nb.model.mixtures import check_same_way
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths, variance_floor
from gptraj_nb.model.placing import placed_to_learn, retimed_like, warped_to
from gptraj_nb.model.summarise import checked, summarise_placed
from gptraj_nb.model.support import predictions
from gptraj_nb.model.whole import Calibration
from gptraj_nb.tracks.angles import common_periods, find_periods, note_periods, whole_turns
from gptraj_nb.tracks.place import place
from gptraj_nb.tracks.track import Track


@dataclass(frozen=True, eq=False, repr=False)
class RouteModel(PathModel):
    """The paths of one route, learned from tracks.

    It keeps exact moments, and compresses them by SiGPR when first asked to predict.
    """

    calibration: Calibration = field(default_factory=Calibration, kw_only=True)

    @cached_property
    def paths(self) -> Paths:
        """The Gaussian over whole paths."""
        return Paths.of(self.moments)

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        """The mean and variance of the paths: Eq. 8-9 through SiGPR."""
        return predictions(self.curves, as_progress(u))

    def through(self, u: ArrayLike, points: ArrayLike) -> Adapted:
        """A model of the paths that pass through `points` (len(u), D) at progress `u`."""
        return Adapted.of(self, u, points)

    def add(self, track: Track) -> "RouteModel":
        """The model with one more track. The order does not matter, unless it is elastic."""
        tracks = list(checked([track], self.dimensions, self.frame))
        periods = find_periods(tracks, self.periods)
        note_periods(self.periods, periods)
        placed = placed_to_learn(self.moments, self.adopted(tracks), self.align)
        moments = self.moments.merge(summarise_placed(placed)[0])
        calibration = self.calibration.merge(Calibration.of(tracks))
        return replace(self, moments=moments, periods=periods, calibration=calibration)

    def merge(self, other: "RouteModel") -> "RouteModel":
        """The model of both models' tracks, as if they had been learned together."""
        other = self.comparable(other)
        first, second = self.moments, other.moments
        check_same_way(first, second)
        if self.align == "elastic":
            first, second = sorted([first, second], key=lambda moments: -moments.count)
            second = retimed_like(first, second)
        return self._with(other, first.merge(second), self.calibration.merge(other.calibration))

    def split(self, at: float) -> tuple["RouteModel", "RouteModel"]:
        """The stretches before and after progress `at`, each with its own u from 0 to 1."""
        at = as_share(at, "The place to split")
        before, after = self.moments.section(0, at), self.moments.section(at, 1)
        settled = replace(self, calibration=Calibration(tally=self.tally()))
        return replace(settled, moments=before), replace(settled, moments=after)

    def join(self, other: "RouteModel") -> "RouteModel":
        """This route followed by `other`, which starts where this one ends."""
        other = self.comparable(other)
        calibration = Calibration(tally=whole.in_series(self.tally(), other.tally()))
        second = other._turned(self.moments.mean[-1] - other.moments.mean[0]).moments
        return self._with(other, joined(self.moments, second), calibration)

    def complete(self, partial: Track, progress: float | None = None) -> Completion:
        """A model of the whole of a track, given a part of it.

        `progress` is where on the route `partial` ends; None infers it.
        """
        found = self.match(partial, progress)
        return Completion(
            found.completion(), None, self.align, self.frame, found.progress, periods=self.periods
        )

    def match(self, partial: Track, progress: float | None = None) -> matching.Match:
        """How `partial`, which may begin anywhere, fits the route."""
        if progress is not None and not 0 < progress <= 1:
            raise ValueError(f"progress must be above 0 and at most 1, not {progress!r}.")
        placed = place(self.adopted([partial]), self.align)
        found = matching.match(self.paths, placed, progress)
        if self.align == "elastic":  # Now that its stretch is known, it can be warped onto it.
            start = found.u[found.log_odds.argmax(), 0]
            placed = warped_to(self.moments.section(start, found.progress), placed)
            found = matching.match(self.paths, placed, progress)
        return found

    def with_support(self, support: int | None) -> "RouteModel":
        """The same tracks with another K; None chooses it. Nothing is learned again."""
        return replace(self, fixed_support=support)

    def comparable(self, other: "RouteModel") -> "RouteModel":
        """`other` in this model's frame, with its angles on this model's turn.

        Raises if the two cannot describe the same tracks.
        """
        if not isinstance(other, RouteModel):
            raise ValueError(f"Expected a route model, not {type(other).__name__}.")
        if (other.dimensions, other.align) != (self.dimensions, self.align):
            raise ValueError(
                f"One model is {self.dimensions}-D and aligned by {self.align}, the other "
                f"{other.dimensions}-D and aligned by {other.align}. Learn them alike."
            )
        if (other.frame is None) != (self.frame is None):
            raise ValueError("Only one of the models is geographic. Learn them alike.")
        if self.frame and other.frame and other.frame != self.frame:
            mean = self.frame.adopt(other.moments.mean, other.frame)
            other = replace(other, moments=replace(other.moments, mean=mean), frame=self.frame)
        if other.periods != self.periods:
            other = replace(other, periods=common_periods(self.periods, other.periods))
        return other._turned((self.moments.mean - other.moments.mean).mean(axis=0))

    def tally(self) -> Array:
        """How many of the route's tracks need each widening of the band to lie wholly in it."""
        return self._tally.copy()

    def summary(self) -> dict[str, Any]:
        return {"tracks": self.count, "support points": self.support} | super().summary()

    def __repr__(self) -> str:
        return (
            f"RouteModel({self.count} tracks, {self.dimensions}-D, "
            f"{self.support} support points, aligned by {self.align})"
        )

    def __getstate__(self) -> dict[str, Any]:
        """Like a saved file, a pickle holds the tracks' scores and not the tracks."""
        state = {name: value for name, value in vars(self).items() if name != "_tally"}
        return state | {"calibration": Calibration(tally=self.tally())}

    @cached_property
    def _tally(self) -> Array:
        tally, tracks = self.calibration.tally, self.calibration.tracks.values()
        if not tracks or self.count < whole.FEWEST_TO_SCORE:
            return tally
        placed = placed_to_learn(self.moments, self.adopted(tracks), self.align)
        return tally + whole.tally_of(self.moments, placed)

    def _whole_reach(self, spread: Array, about: Array, level: float) -> Array:
        about = about + variance_floor(self.moments)
        reach = half_width(self.count, spread, about, whole.BASE_LEVEL)
        return whole.widening(self._tally, level) * reach

    def _mean(self, u: Array) -> Array:
        return np.transpose([gp.mean(u) for gp in self.curves])

    def _turned(self, gap: Array) -> "RouteModel":
        """With its angles moved by the whole turns that come nearest to `gap`."""
        if not (turns := whole_turns(gap, self.periods)).any():
            return self
        return replace(self, moments=replace(self.moments, mean=self.moments.mean + turns))

    def _with(self, other: "RouteModel", moments: Moments, tracks: Calibration) -> "RouteModel":
        """New moments, with a `comparable` model's periods and the finer of the settings for K."""
        support = self.fixed_support and other.fixed_support and max(self.support, other.support)
        settings = support, self.align, self.frame
        return RouteModel(moments, *settings, periods=other.periods, calibration=tracks)
