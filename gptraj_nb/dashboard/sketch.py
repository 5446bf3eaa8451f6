"""A stroke of the mouse as a track, and what a scene makes of it."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array
from gptraj_nb.scene.forecast import Forecast
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.place import interpolated
from gptraj_nb.tracks.track import Track

POINTS = 30
PROGRESS = np.linspace(0, 1, 201)
# A stroke that covers this share of a route counts as a whole track.
WHOLE = 0.93


@dataclass(frozen=True, eq=False)
class Sketch:
    """A partial track has a `forecast`, and its `anomaly` is that of the stretch drawn."""

    track: Track
    probabilities: dict[Hashable, float]
    anomaly: float
    forecast: Forecast | None

    @property
    def route(self) -> Hashable:
        return max(self.probabilities, key=self.probabilities.__getitem__)


def judge(scene: Scene, stroke: ArrayLike, axes: tuple[int, int] = (0, 1)) -> Sketch:
    """`stroke` (n, 2) lies in the plane of `axes`; for a 1-D scene it is progress and value."""
    stroke = np.asarray(stroke, dtype=float).reshape(-1, 2)
    if len(stroke) < 2 or not np.ptp(stroke, axis=0).any():
        raise ValueError("To draw a track, drag the mouse in the panel marked “Draw here”.")
    track = _signal(stroke) if scene.dimensions == 1 else _paced(scene, stroke, list(axes))
    covered = float(track.t[-1])
    if covered == 1:
        shares = dict(zip(scene, scene.probabilities([track])[0].tolist(), strict=True))
        return Sketch(track, shares, float(scene.anomaly([track])[0]), None)
    forecast = scene.forecast(track, progress=covered if scene.dimensions == 1 else None)
    stretch = scene[forecast.route].split(min(forecast.progress, 0.999))[0]
    anomaly = Scene({forecast.route: stretch}).anomaly([track])[0]
    return Sketch(track, dict(forecast.probabilities), float(anomaly), forecast)


def _signal(stroke: Array) -> Track:
    furthest = np.maximum.accumulate(stroke[:, 0])
    u, values = stroke[stroke[:, 0] == furthest].T
    if u[-1] <= max(u[0], 0):
        raise ValueError("Draw from left to right: progress only grows.")
    t = np.linspace(0, 1 if u[-1] >= WHOLE else u[-1], POINTS)
    return Track(np.interp(t, u, values), t)


def _paced(scene: Scene, stroke: Array, axes: list[int]) -> Track:
    """The stroke at the pace of the nearest route, with progress as its time.

    A hand's timing says nothing about a vehicle's. Coordinates not drawn are the route's own.
    """
    drawn = _lengths(stroke)
    candidates = []
    for model in scene.values():
        mean = model.exact(PROGRESS)[0]
        along = _lengths(mean[:, axes])
        whole = drawn[-1] >= WHOLE * along[-1]
        t = np.linspace(0, 1 if whole else np.interp(drawn[-1], along, PROGRESS), POINTS)
        reached = np.interp(t, PROGRESS, along)
        points = interpolated(PROGRESS, mean, t)
        shares = reached / reached[-1] if reached[-1] else t
        placed = interpolated(drawn, stroke, shares * drawn[-1])
        distance = np.linalg.norm(placed - points[:, axes], axis=1).mean()
        points[:, axes] = placed
        candidates.append((distance, Track(points, t, frame=scene.frame)))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def _lengths(path: Array) -> Array:
    return np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
