"""Checking a band against tracks that the model has not seen."""

from collections.abc import Callable, Iterable

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.band import Band
from gptraj_nb.tracks.place import place
from gptraj_nb.tracks.track import Track


def coverage(
    band: Callable[[Array], tuple[Array, Array]], tracks: Iterable[Track], align: str | None = None
) -> float:
    """The share of the tracks' coordinates inside band(u) -> (lower, upper), such as model.band.

    A model's band knows its alignment and frame. For any other, `align` is by default "time".
    """
    if not (tracks := list(tracks)):
        raise ValueError("There are no tracks to check the band against.")
    if not isinstance(probe := band(np.array([0.0, 1.0])), Band):
        placed = place(tracks, align or "time")
    elif align in (None, probe.model.align):
        placed = probe.model.placed(tracks)
    else:
        raise ValueError(f"The band is aligned by {probe.model.align}. Leave align out.")
    (lower, upper), points = band(placed.u), placed.points
    return float(((lower <= points) & (points <= upper))[~np.isnan(points)].mean())
