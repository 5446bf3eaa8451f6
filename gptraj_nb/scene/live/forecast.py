"""Where and when a partial track will go on, when its route is not known."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from gptraj_nb.arrays import Array, as_seconds, as_share, as_vector
from gptraj_nb.model.band import Band
from gptraj_nb.model.conditioned import Completion
from gptraj_nb.model.slices import GRID
from gptraj_nb.scene.live import kalman
from gptraj_nb.scene.live.following import Follower, thinned
from gptraj_nb.scene.live.kalman import PHASE
from gptraj_nb.scene.live.outlook import Outlook, quantiles
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.fixes import without_wild_fixes
from gptraj_nb.tracks.place import interpolated
from gptraj_nb.tracks.track import Track

if TYPE_CHECKING:
    from gptraj_nb.scene.scene import Scene

# A band leaves out the routes that are less likely than this share of what it may miss.
LEFT_OUT = 0.1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Forecast(Completion):
    """The completion of `partial` on its likeliest route, with a band over all likely routes.

    On no route, `route` is None and the completion is on the `nearest`.
    """

    route: Hashable
    nearest: Hashable
    probabilities: Mapping[Hashable, float]
    partial: Track
    _scene: "Scene"
    _outlook: Outlook
    _guesses: Array
    _told: float | None  # the progress, if it was given

    def at(self, times: Any) -> tuple[Array, Array]:
        """Where the object will be at `times` on the track's clock, over all likely routes, and
        the variance of a fix about that. Each has shape (len(times), D)."""
        self._check_clock()
        times, seen = as_vector(as_seconds(times), "times"), self.partial
        if (times < seen.t[0]).any():
            raise ValueError(
                f"times are on the track's clock, which starts at {seen.times()[0]}. "
                "To look ahead, add a span to its last time."
            )
        mean = interpolated(seen.t, seen.points, times).reshape(-1, self.dimensions)
        variance = np.tile(self.noise, (len(times), 1))
        if (ahead := times > seen.t[-1]).any():
            found = self._outlook.positions(self._guesses, times[ahead] - seen.t[-1])
            mean[ahead], variance[ahead] = found[0][0], found[1][0]
        return mean, variance

    def arrival(self, level: float = 0.9) -> tuple[Any, Any, Any]:
        """(early, likeliest, late) on the track's clock. On no route they are NaN or NaT."""
        self._check_clock()
        (spans,) = self._outlook.remaining(self._guesses, as_share(level, "level"))
        times = self.partial.t[-1] + spans * (np.nan if self.route is None else 1)
        return tuple(self.partial.times(times))

    def band(
        self, u: ArrayLike, level: float = 0.95, whole: bool = False, exact: bool = False
    ) -> Band:
        """(lower, upper) that hold each coordinate at progress `u`, whichever route is taken."""
        own, least = super().band(u, level, whole), LEFT_OUT * (1 - level)
        others = [key for key, p in self.probabilities.items() if p > least and key != self.nearest]
        if not others or not own[0].size:
            return own
        shares = np.array([self.probabilities[key] for key in [self.nearest, *others]])
        bands = np.array([own, *(self._on(key).band(u, level) for key in others)])
        lower, upper = bands.reshape(len(shares), 2, -1).swapaxes(0, 1)
        sd = np.maximum(upper - lower, 1e-300) / (2 * ndtri((1 + level) / 2))
        mixture = np.zeros(len(shares), int), shares / shares.sum(), (lower + upper) / 2, sd
        lower, upper = (quantiles(*mixture, 0.5 + side * level) for side in (-0.5, 0.5))
        middle, reach = np.reshape([lower + upper, upper - lower], (2, *own[0].shape)) / 2
        return Band.around(middle, reach, self)

    @property
    def probability(self) -> float:
        """Of `route`, or that the track is on none."""
        none = 1 - sum(self.probabilities.values())
        return none if self.route is None else self.probabilities[self.route]

    @cached_property
    def anomaly(self) -> float:
        """The scene's score for the stretch seen so far."""
        return float(self._scene.anomaly([self.partial])[0])

    @property
    def flagged(self) -> bool:
        """Whether `anomaly` is past the scene's threshold for 1% of false alarms."""
        return self.anomaly > self._scene.threshold()

    def summary(self) -> dict[str, Any]:
        return {"route": self.route, "probability": self.probability} | super().summary()

    def __repr__(self) -> str:
        if self.route is None:
            return "Forecast(no route)"
        return (
            f"Forecast(route {self.route!r} with probability {self.probability:.2f}, "
            f"from progress {self.progress:.2f})"
        )

    def _on(self, label: Hashable) -> Completion:
        made = self.__dict__.setdefault("_completions", {})
        if label not in made:
            made[label] = self._scene[label].complete(self.partial, self._told)
        return made[label]

    def _check_clock(self) -> None:
        if self.partial.clock == "none":
            raise ValueError(f"{self.partial.name} has no clock. Give it times: Track(points, t).")
        if not self._outlook.follower.table.timed.all():
            raise ValueError(
                "A route has no clock: its tracks had no times, or its file is of format "
                "version 1. Learn it from tracks that have t."
            )


@one_blas_thread()
def forecast(scene: "Scene", partial: Track, route: Hashable, progress: float | None) -> Forecast:
    """Follow `partial`, on the given `route` and to the given `progress` unless they are None."""
    if progress is not None and not 0 < progress <= 1:
        raise ValueError(f"progress must be above 0 and at most 1, not {progress!r}.")
    labels, timed = list(scene), partial.clock != "none"
    (partial,), _ = without_wild_fixes(scene.adopted([partial]))
    outlook = scene.outlook(timed)
    follower, track = outlook.follower, thinned(partial)
    only = None if route is None else labels.index(route)
    guesses = follower.run([track], only)
    guesses = guesses[guesses["owner"] == len(track) - 1]
    guesses["owner"] = 0
    if only is not None:
        guesses = guesses[guesses["route"] == only]
    if progress is not None:
        _pin(follower, guesses, progress)
    ((*shares, none),) = outlook.probabilities(guesses).tolist()
    (on_routes,) = outlook.probabilities(guesses[guesses["route"] != follower.free])
    nearest = labels[on_routes.argmax()]
    path = scene[nearest].complete(partial, progress)
    return Forecast(
        path.moments,
        align=path.align,
        frame=path.frame,
        progress=progress or path.progress,
        periods=path.periods,
        route=None if none else nearest,
        nearest=nearest,
        probabilities=dict(zip(labels, shares, strict=True)) if route is None else {route: 1.0},
        partial=partial,
        _scene=scene,
        _outlook=outlook,
        _guesses=guesses,
        _told=progress,
    )


def _pin(follower: Follower, guesses: Array, progress: float) -> None:
    """Move the guesses to a progress that is known, and weigh them by how far that is."""
    places = follower.table.progress[guesses["route"], :, 0]
    phase = np.array([np.interp(progress, place, GRID) for place in places])
    state, P = guesses["state"], guesses["covariance"]
    miss = np.where(guesses["route"] == follower.free, 0, phase - state[:, PHASE])
    guesses["weight"] += kalman.student(miss**2 / (P[:, PHASE, PHASE] + kalman.OVERRUN**2), 1)
    state[:, PHASE] += miss
