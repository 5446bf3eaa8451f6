"""Sliding-window kernels (Brissonneau), chained into one curve by fusion (Eq. 10-11)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.curves.combine import fuse_slices
from gptraj_nb.curves.fast import fit_gps
from gptraj_nb.curves.fit import SPARSE_ABOVE, fit_gp, observations
from gptraj_nb.curves.gp import GP, as_inputs, row_slices
from gptraj_nb.curves.kernel import SQUARED_EXPONENTIAL


@dataclass(frozen=True, eq=False)
class LocalGP:
    """One GP for each window of the sorted inputs `x`; window j begins at x[starts[j]]."""

    windows: list[GP]
    x: Array
    starts: Array

    def __repr__(self) -> str:
        return f"LocalGP({len(self.windows)} windows of {len(self.windows[0].x)} points)"

    @property
    def centres(self) -> Array:
        """The middle of each window's span."""
        return np.array([(gp.x[0] + gp.x[-1]) / 2 for gp in self.windows])

    def weights(self, x: ArrayLike) -> Array:
        """N_j(x) of Eq. 10, shape (windows, len(x)): 1 mid-window, fading to 0 just outside it.

        With constant weights, windows far from x would inflate the variance there.
        """
        return self._weights(self._ranks(as_inputs(x)), self.starts)

    def predict(self, x: ArrayLike) -> tuple[Array, Array]:
        x = as_inputs(x)
        result, order = np.empty((2, len(x))), np.argsort(x)
        for piece in row_slices(len(x)):
            rows = order[piece]
            ranks = self._ranks(x[rows])
            reach = [ranks[0] - len(self.windows[0].x), ranks[-1] + 1]
            near = slice(*np.searchsorted(self.starts, reach))
            weights = self._weights(ranks, self.starts[near])
            means, variances = np.zeros_like(weights), np.ones_like(weights)
            for j, gp in enumerate(self.windows[near]):
                inside = weights[j] > 0
                means[j, inside], variances[j, inside] = gp.predict(x[rows][inside])
            result[:, rows] = fuse_slices(means, variances, weights)
        return result[0], result[1]

    def _ranks(self, x: Array) -> Array:
        return np.interp(x, self.x, np.arange(len(self.x)))

    def _weights(self, ranks: Array, starts: Array) -> Array:
        share = (ranks - starts[:, None] + 1) / (len(self.windows[0].x) + 1)
        return np.sin(np.pi * share) ** 2 * ((share > 0) & (share < 1))


def fit_local(
    x: ArrayLike, y: ArrayLike, window: int = 30, step: int = 10, kernel: str = SQUARED_EXPONENTIAL
) -> LocalGP:
    """Fit a GP to every `window` consecutive points, moving `step` points at a time.

    The last window always ends at the last point.
    """
    window = as_count(window, "window", 3)
    step = as_count(step, "step", 1, window)
    x, y, _ = observations(x, y, None)
    last = max(len(x) - window, 0)
    starts = np.append(np.arange(0, last, step), last)
    if len(x) > window and (x[starts] == x[starts + window - 1]).any():
        raise ValueError(f"{window} points in a row have the same x. Use a larger window.")
    rows = starts[:, None] + np.arange(min(window, len(x)))
    if kernel == SQUARED_EXPONENTIAL and window <= SPARSE_ABOVE:
        return LocalGP(fit_gps(x[rows], y[rows]), x, starts)  # The same, all at once.
    return LocalGP([fit_gp(x[each], y[each], kernel=kernel) for each in rows], x, starts)
