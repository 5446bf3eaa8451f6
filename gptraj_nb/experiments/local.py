"""One kernel against a kernel for each window, checked on points that neither was fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve
from gptraj_nb.curves.fit import fit_gp
from gptraj_nb.curves.gp import GP
from gptraj_nb.plots.traces import evenly
from gptraj_nb.tracks.track import Track

HELD_OUT_EVERY, FEWEST_POINTS = 5, 8


@dataclass(frozen=True, eq=False)
class Signal:
    """One coordinate of a track. Both parts are times and values, of shape (2, n)."""

    fitted: Array
    held_out: Array

    @classmethod
    def of(cls, track: Track, dimension: int, most: int) -> "Signal":
        """From at most `most` points, spread from the track's start to its end."""
        signal = np.array([track.t - track.t[0], track.points[:, dimension]])
        signal = signal[:, ~np.isnan(signal[1])]
        signal = signal[:, evenly(signal.shape[1], most)]
        if signal.shape[1] < FEWEST_POINTS:
            raise ValueError(f"This signal has under {FEWEST_POINTS} points. Pick a longer one.")
        held = np.arange(signal.shape[1]) % HELD_OUT_EVERY == HELD_OUT_EVERY // 2
        return cls(signal[:, ~held], signal[:, held])

    @cached_property
    def whole(self) -> GP:
        """The fit with one kernel."""
        return fit_gp(*self.fitted)

    def error(self, fit: Curve) -> float:
        """The RMS error on the held-out points."""
        t, y = self.held_out
        return float(np.sqrt(np.mean((fit.predict(t)[0] - y) ** 2)))
