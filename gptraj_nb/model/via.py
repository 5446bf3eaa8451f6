"""A route's paths through given points: Eq. 5-6 on the Gaussian over paths, with no noise."""

from dataclasses import replace

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.motion import largest_share, smooth
from gptraj_nb.model.paths import Paths, prior_share, variance_floor
from gptraj_nb.model.slices import GRID, GRID_POINTS, between_slices, on_slices
from gptraj_nb.threads import one_blas_thread

# No part of the mean moves further than this many times the via-point that is moved most.
SWING = 1.45
# A move that the tracks cannot explain fades out over this much progress.
FADE = 0.5


@one_blas_thread()
def through(moments: Moments, u: Array, points: Array) -> Moments:
    """The moments of the paths that pass through `points` (n, D) at rising `u` (n,)."""
    paths, moves = pliable(moments), points - moments.at(u)[0]
    jitter = 1e-10 * np.einsum("idid->id", paths.covariance).max(axis=0)
    shift, covariance = paths.given(u, points, np.broadcast_to(jitter, points.shape))
    # Where the tracks hardly varied, a small move implies a wild one elsewhere. The plain blend
    # of the moves passes through the same points, so any mix of the two does.
    plain = _blend(u, moves)
    learned = paths.weights(GRID) @ shift + _blend(u, moves - paths.weights(u) @ shift)
    limit = SWING * np.linalg.norm(moves, axis=1).max()
    shift = plain + largest_share(plain, learned - plain, limit) * (learned - plain)
    # Via-points lie between grid points, which leaves a last small error to take out.
    weights = between_slices(GRID_POINTS)(u)
    shift += np.linalg.lstsq(weights, moves - weights @ shift)[0]
    spread = replace(paths, covariance=covariance).variance(GRID)
    return replace(
        moments, mean=moments.mean + shift, spread=spread, doubt=0 * spread, covariance=covariance
    )


def pliable(moments: Moments) -> Paths:
    """The tracks' covariance, with room for what so few of them did not happen to do."""
    share, near = prior_share(moments.count), smooth(len(moments.covariance))
    variance = moments.variance.mean(axis=0) + variance_floor(moments)
    # Between distant places, much of a few tracks' correlation is chance.
    covariance = moments.covariance * (1 - share + share * near)[:, None, :, None]
    # Half of the room is for being early or late, along the path, and half for any direction.
    along = on_slices(np.gradient(moments.mean, axis=0) * np.sqrt(GRID * (1 - GRID))[:, None])
    along /= np.sqrt((along**2 / variance).mean()) or 1.0
    room = np.multiply.outer(along, along) + np.diag(variance)[:, None]
    return Paths(moments, covariance + share / 2 * room * near[:, None, :, None])


def _blend(u: Array, moves: Array) -> Array:
    """Minimum-jerk steps from each move to the next, on the grid. It never exceeds them."""
    knots, moves = np.r_[u[0] - FADE, u, u[-1] + FADE], np.pad(moves, ((1, 1), (0, 0)))
    position = np.interp(GRID, knots, np.arange(len(knots)))
    last = np.minimum(position.astype(int), len(u))
    s = (position - last)[:, None]
    return moves[last] + s**3 * (10 - 15 * s + 6 * s**2) * (moves[last + 1] - moves[last])
