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
    """The shapely geometry that the band's ellipses sweep out as progress runs through `u`.

    Offsetting the mean sideways would fold on tight turns; a union of shapes cannot. Each ellipse
    spans `band`, (lower, upper) at `u`, on both axes and leans with the coordinates' correlation.
    """
    pair = list(axes)
    lower, upper = (edge[:, pair] for edge in band)
    covariance = model.covariance(u)[:, pair][:, :, pair] + np.diag(model.noise[pair])
    scale = np.sqrt(covariance[:, 0, 0] * covariance[:, 1, 1])
    lean = np.arccos(np.clip(covariance[:, 0, 1] / np.where(scale > 0, scale, 1.0), -1, 1))
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    ring = np.cos(angles[:, None] + lean[:, None, None] / 2 * np.array([1, -1]))
    ellipses = (lower + upper)[:, None] / 2 + ring * (upper - lower)[:, None] / 2
    hulls = shapely.convex_hull(shapely.linestrings(np.hstack([ellipses[:-1], ellipses[1:]])))
    return shapely.union_all(hulls)
