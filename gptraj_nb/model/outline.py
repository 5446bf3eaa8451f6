"""A route's band as an area in the plane, for figures and for GeoJSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from gptraj_nb.arrays import Array
from gptraj_nb.model.base import PathModel

CORNERS = 16  # A polygon of this many lies within 2% of its ellipse.


def outline(
    model: PathModel, u: Array, band: Sequence[Array], axes: tuple[int, int] = (0, 1)
) -> Any:
    """The area of `band`, (lower, upper) at `u`, leaning with the model's own correlation."""
    pair = list(axes)
    lower, upper = (edge[:, pair] for edge in band)
    covariance = model.covariance(u)[:, pair][:, :, pair] + np.diag(model.noise[pair])
    scale = np.sqrt(covariance[:, 0, 0] * covariance[:, 1, 1])
    return swept(lower, upper, covariance[:, 0, 1] / np.where(scale > 0, scale, 1.0))


def swept(lower: Array, upper: Array, correlation: Array | float = 0.0) -> Any:
    """The shapely geometry that an ellipse sweeps out as it spans each row of (n, 2) in turn.

    Offsetting the mean sideways would fold on tight turns; a union of shapes cannot.
    """
    # Two cosines that are out of phase by arccos(r) trace an ellipse of correlation r.
    phase = np.arccos(np.clip(correlation, -1, 1)).reshape(-1, 1, 1) * [0.5, -0.5]
    ring = np.cos(np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)[:, None] + phase)
    ellipses = (lower + upper)[:, None] / 2 + ring * (upper - lower)[:, None] / 2
    hulls = shapely.convex_hull(shapely.linestrings(np.hstack([ellipses[:-1], ellipses[1:]])))
    return shapely.union_all(hulls)
