"""A route's paths once some points are known. They are not routes: they learn no more tracks."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_floats
from gptraj_nb.model import via
from gptraj_nb.model.base import PathModel, as_progress
from gptraj_nb.model.slices import GRID
from gptraj_nb.tracks.angles import whole_turns


@dataclass(frozen=True, eq=False, repr=False)
class Completion(PathModel):
    """One track's whole path, given the part of it up to `progress`."""

    progress: float = 0.0

    def ahead(self, points: int = 50) -> Array:
        """Evenly spaced progress from where the track ends to the end of the route."""
        return np.linspace(self.progress, 1, points)

    def summary(self) -> dict[str, Any]:
        return {"progress": self.progress, "sd at the end": float(self.exact(1)[1].mean() ** 0.5)}

    def __repr__(self) -> str:
        return f"Completion(from progress {self.progress:.2f})"


@dataclass(frozen=True, eq=False, repr=False)
class Adapted(PathModel):
    """The paths of `source` that pass through `points` (n, D) at progress `u` (n,)."""

    source: PathModel = field(kw_only=True)
    u: Array = field(kw_only=True)
    points: Array = field(kw_only=True)

    @classmethod
    def of(cls, source: PathModel, u: ArrayLike, points: ArrayLike) -> "Adapted":
        u, points = _via_points(u, points, source.dimensions)
        order = np.argsort(u)
        u, points = u[order], points[order]
        if (np.diff(u) < GRID[1] * (1 - 1e-9)).any():
            raise ValueError(f"Via-points must be at least 1/{len(GRID) - 1} apart in u.")
        points += whole_turns(source.exact(u)[0] - points, source.periods)
        u.flags.writeable = points.flags.writeable = False
        settings = source.fixed_support, source.align, source.frame
        moments = via.through(source.moments, u, points)
        return cls(moments, *settings, periods=source.periods, source=source, u=u, points=points)

    def through(self, u: ArrayLike, points: ArrayLike) -> "Adapted":
        """Through these points as well. One at the same u replaces the earlier one."""
        u, points = _via_points(u, points, self.dimensions)
        kept = np.abs(self.u[:, None] - u).min(axis=1) >= GRID[1]
        return self.of(self.source, np.r_[self.u[kept], u], np.r_[self.points[kept], points])

    def __repr__(self) -> str:
        return f"Adapted({self.count} tracks, {self.dimensions}-D, {len(self.u)} via-points)"


def _via_points(u: ArrayLike, points: ArrayLike, dimensions: int) -> tuple[Array, Array]:
    u, points = as_progress(u).clip(0, 1), as_floats(points)
    shape = (len(u), dimensions)
    if not len(u):
        raise ValueError("There are no via-points. Give at least one.")
    if points.shape != shape and not (points.ndim < 2 and 1 in shape and points.size == max(shape)):
        raise ValueError(f"points must have shape {shape}, a row for each u, not {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError("points holds NaN or infinite values. Give every coordinate.")
    return u, points.reshape(shape)
