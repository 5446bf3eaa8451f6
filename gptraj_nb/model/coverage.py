"""Checking a band against tracks that the model has not seen."""

from collections.abc import Callable, Iterable

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.tracks.place import aligned
from gptraj_nb.tracks.track import Track


def coverage(
    band: Callable[[Array], tuple[Array, Array]], tracks: Iterable[Track], align: str = "time"
) -> float:
    """The share of the tracks' coordinates inside band(u) -> (lower, upper), such as model.band."""
    pairs = [aligned(track, align)[:2] for track in tracks]
    if not pairs:
        raise ValueError("There are no tracks to check the band against.")
    u, points = (np.concatenate(part) for part in zip(*pairs, strict=True))
    lower, upper = band(u)
    return float(((lower <= points) & (points <= upper))[~np.isnan(points)].mean())
