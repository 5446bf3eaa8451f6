"""Joining two stretches of route end to start."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import fuse_slices
from gptraj_nb.curves.gp import matrix_root
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.slices import GRID, between_slices, resampled

# Each piece bends to the seam over this share of its own progress.
BLEND = 0.2


def joined(first: Moments, second: Moments) -> Moments:
    """One route, in which each piece's share of the progress is its share of the extent."""
    _check_they_meet(first, second)
    total = first.extent + second.extent
    seam = float(np.clip(first.extent / total, 1e-3, 1 - 1e-3)) if total > 0 else 0.5
    before, after = GRID[seam >= GRID] / seam, (GRID[seam < GRID] - seam) / (1 - seam)

    # Both ends describe the same place, so they are fused (Eq. 10-11).
    ends = np.array([first.at(GRID[-1:]), second.at(GRID[:1])])[:, :, 0]
    counts = np.array([[first.count], [second.count]])
    meeting = ends.mean(axis=0)
    meeting[0] = fuse_slices(ends[:, 0], ends[:, 1] + ends[:, 2], counts)[0]
    pieces = [
        _bent(np.array(first.at(before)), meeting - ends[0], 1 - before),
        _bent(np.array(second.at(after)), meeting - ends[1], after),
    ]
    mean, spread, doubt = np.hstack(pieces)
    return Moments(
        min(first.count, second.count),
        mean,
        np.maximum(spread, 0),
        np.maximum(doubt, 0),
        seam * first.noise + (1 - seam) * second.noise,
        _joined_covariance(first.covariance, second.covariance, seam),
        total,
        first.clock and second.clock and first.clock.then(second.clock, seam),
    )


def _check_they_meet(first: Moments, second: Moments) -> None:
    gap = np.linalg.norm(first.mean[-1] - second.mean[0])
    width = np.sqrt((first.variance[-1] + second.variance[0] + first.noise + second.noise).sum())
    size = np.linalg.norm(np.ptp(np.vstack([first.mean, second.mean]), axis=0))
    if gap > 4 * width + 0.15 * size:
        raise ValueError(
            f"The second route starts {gap:.3g} from where the first ends, too far to join. "
            "Check their order; use merge for routes that run side by side."
        )


def _bent(values: Array, change: Array, distance: Array) -> Array:
    """`values` (3, n, D), moved by `change` at the seam and by less and less away from it."""
    fade = np.cos(np.pi / 2 * np.minimum(distance / BLEND, 1)) ** 2
    return values + change[:, None] * fade[:, None]


def _joined_covariance(first: Array, second: Array, seam: float) -> Array:
    """Each piece's own covariance; across the seam, what passes through the place they share."""
    slices = len(first)
    u = np.linspace(0, 1, slices)
    before = between_slices(slices)(u[u <= seam] / seam)
    after = between_slices(slices)((u[u > seam] - seam) / (1 - seam))
    cut = len(before)
    leaving = resampled(first, before, np.eye(slices)[-1:])[:, :, 0] @ _whitener(first[-1, :, -1])
    arriving = resampled(second, after, np.eye(slices)[:1])[:, :, 0] @ _whitener(second[0, :, 0])
    covariance = np.empty_like(first)
    covariance[:cut, :, :cut] = resampled(first, before)
    covariance[cut:, :, cut:] = resampled(second, after)
    covariance[:cut, :, cut:] = np.tensordot(leaving, arriving, axes=(2, 2))
    covariance[cut:, :, :cut] = np.tensordot(arriving, leaving, axes=(2, 2))
    return covariance


def _whitener(covariance: Array) -> Array:
    return np.linalg.pinv(matrix_root(covariance), rtol=1e-6, hermitian=True)
