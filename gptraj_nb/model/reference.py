"""`learn` as the paper tells it: a GP for each track, combined, then compressed by SiGPR.

This is for reading, and for the tests that hold `learn` to it. `learn` is many times quicker.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves import spacing
from gptraj_nb.curves.combine import Curve, combine
from gptraj_nb.curves.fit import fit_gp, observations
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.sigpr import sigpr
from gptraj_nb.tracks.place import aligned
from gptraj_nb.tracks.track import Track


def learn(tracks: Sequence[Track], support: int = 10, align: str = "time") -> list[GP]:
    """A small GP for each dimension (Section VI-A)."""
    return [sigpr(curve, support, overhang=True) for curve in combined(tracks, align)]


def combined(tracks: Sequence[Track], align: str = "time") -> list[Curve]:
    """Eq. 8-9 over the tracks' GPs, for each dimension."""
    fits = [fit_track(*aligned(track, align)[:2]) for track in tracks]
    return [combine(curves) for curves in zip(*fits, strict=True)]


def fit_track(u: Array, points: Array) -> list[Curve]:
    """A GP for each coordinate, with the rules of `spacing` for few points and for gaps."""
    curves: list[Curve] = []
    size = np.sqrt(np.nanvar(points, axis=0).sum())
    for values in points.T:
        x, y, _ = observations(u, values, None)
        if len(x) < spacing.FEWEST_POINTS:
            x, y = spacing.polyline(x, y)
        gp = fit_gp(x, y)
        if spacing.zigzags(x, y[:, None], np.array([len(x)]), np.array([[size]])):
            gp = interpolating(gp)
        curves.append(Bridged(gp))
    return curves


def interpolating(gp: GP) -> GP:
    """The GP through the same points at the shortest length scale, with its likeliest amplitude."""
    shortest = spacing.shortest_length_scales(gp.x, np.array([len(gp.x)])).item()
    unit = replace(gp, amplitude=1, length_scale=shortest, noise=spacing.INTERPOLATING_RATIO)
    flat = replace(unit, y=np.full(len(gp.y), gp.offset))
    variance = 2 * (flat.log_likelihood - unit.log_likelihood) / len(gp.y)  # y' V⁻¹ y / n
    return replace(unit, amplitude=np.sqrt(variance), noise=variance * unit.noise)


@dataclass(frozen=True)
class Bridged:
    """A track's GP, whose mean keeps to the way across gaps, and whose variance allows for that."""

    gp: GP

    def predict(self, u: Array) -> tuple[Array, Array]:
        gp, (mean, variance) = self.gp, self.gp.predict(u)
        pull = spacing.pull_across_gaps(u, mean, gp.x, gp.mean(gp.x), gp.length_scale)
        return mean + pull, variance + pull**2
