"""Where an object may be on the routes, from its position alone."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene.live.kalman import student
from gptraj_nb.scene.live.timetable import Timetable

PHASES = np.linspace(0, 1, 33)


class Entries:
    """A Gaussian at each of PHASES on each route, drawn out to meet its neighbours."""

    def __init__(self, table: Timetable) -> None:
        route, phase = np.meshgrid(np.arange(len(table.tracks) - 1), PHASES, indexing="ij")
        self.mean, self.velocity = on_grid(table.mean, phase, route), table.velocity(route, phase)
        self.covariance = table.covariance(route, phase, PHASES[1] / np.sqrt(2))
        sd = np.sqrt(np.einsum("rgaa->rga", self.covariance).mean(axis=(0, 1)))
        self.sides = np.ptp(self.mean, axis=(0, 1)) + 4 * sd  # of a box that holds the scene
        self._whitened: dict[bytes, tuple[Array, Array, Array]] = {}

    def fit(self, points: Array) -> tuple[Array, Array]:
        """Each point's squared distance in standard deviations from each Gaussian, and its log
        likelihood: both (points, routes, phases). Missing coordinates are left out."""
        squares, fits = np.empty((2, len(points), *self.mean.shape[:2]))
        seen = ~np.isnan(points)
        for known in seen[:1] if seen.all() else np.unique(seen, axis=0):
            (W, centres, heights), rows = self._on(known), (seen == known).all(axis=1)
            white = np.tensordot(points[rows][:, known], W, (1, 3)) - centres
            squares[rows] = np.einsum("parg,parg->prg", white, white)
            fits[rows] = student(squares[rows], known.sum()) + heights
        return squares, fits

    def anywhere(self, points: Array) -> Array:
        """The log likelihood of each point for an object that may be anywhere in the scene."""
        return -(~np.isnan(points) @ np.log(self.sides))

    def _on(self, known: Array) -> tuple[Array, Array, Array]:
        if (key := known.tobytes()) not in self._whitened:
            W = np.linalg.inv(np.linalg.cholesky(self.covariance[..., known, :][..., known]))
            W = np.moveaxis(W, -2, 0).copy()
            heights = np.log(np.einsum("arga->rga", W)).sum(axis=-1)
            self._whitened[key] = W, (W * self.mean[..., known]).sum(axis=-1), heights
        return self._whitened[key]
