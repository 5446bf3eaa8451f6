"""A path drawn by hand, as a track. A hand's timing says nothing about a vehicle's."""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.route import RouteModel
from gptraj_nb.model.slices import GRID
from gptraj_nb.scene.live.forecast import Forecast
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.place import interpolated, place
from gptraj_nb.tracks.track import Track

EVEN = np.linspace(0, 1, 25)
# A stroke may begin and end at any two of these shares of a route's length.
STRETCHES = np.transpose(np.triu_indices(41, 1)) / 40
# A hand stops about this share of a route short of an end that it means to reach.
SLACK = 0.05


def follow_stroke(scene: Scene, stroke: Array, axes: Sequence[int]) -> tuple[Forecast, Array]:
    """The forecast for a stroke (n, 2) on these `axes`, and its points' progress on the route.

    With one axis its columns are progress and value. Coordinates not drawn are the route's own.
    """
    if len(axes) == 1:
        u, values = stroke[stroke[:, 0] == np.maximum.accumulate(stroke[:, 0])].T
        start, end = _snapped(u[[0, -1]])
        if end <= start or len(u) < 2:
            raise ValueError("Draw from left to right: progress only grows.")
        along = start + (end - start) * EVEN
        return scene.forecast(Track(np.interp(along, u, values)), progress=end), along
    drawn = place([Track(stroke)], "distance")
    path, models = drawn.at(EVEN)[0], list(scene.values())
    if scene.dimensions == 2:  # Then the filter can name the route, which is quicker.
        models = [scene[scene.forecast(Track(path)).nearest]]
    fits = [_pace(model, path, axes) for model in models]
    best = int(np.argmin([miss for miss, *_ in fits]))
    model, (_, u, shares) = models[best], fits[best]
    points = model.exact(u)[0].copy()
    points[:, axes] = drawn.at(shares)[0]
    return scene.forecast(Track(points)), u


def _pace(model: RouteModel, path: Array, axes: Sequence[int]) -> tuple[float, Array, Array]:
    """For the stretch of the route nearest to `path`: the squared miss, even progress over the
    stretch, and the share of its length at each."""
    mean = model.moments.mean[:, axes]
    lengths = np.append(0, np.linalg.norm(np.diff(mean, axis=0), axis=1).cumsum())
    lengths = (lengths + 1e-9 * GRID) / (lengths[-1] + 1e-9)  # A route may stand still.
    tried = STRETCHES @ np.array([1 - EVEN, EVEN])
    misses = interpolated(lengths, mean, tried.ravel()).reshape(len(tried), -1) - path.ravel()
    squares = (misses**2).sum(axis=1)
    start, end = _snapped(STRETCHES[squares.argmin()])
    u = np.interp(EVEN, [0, 1], np.interp([start, end], lengths, GRID))
    return squares.min(), u, (np.interp(u, GRID, lengths) - start) / (end - start)


def _snapped(stretch: Array) -> tuple[float, float]:
    start, end = stretch.tolist()
    return 0 if start <= SLACK else start, 1 if end >= 1 - SLACK else end
