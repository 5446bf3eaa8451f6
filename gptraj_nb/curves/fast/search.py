"""The two sweeps of `curves.search`, for many tracks at once on the shared basis."""

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.fast.basis import basis
from gptraj_nb.curves.fast.batch import Batch
from gptraj_nb.curves.likelihood import DIP, FIRST, LENGTH_SCALES, Profile, profile, promising
from gptraj_nb.curves.spacing import GAP

# Down to 1/128, two steps of the grid on which a route is kept. A level is an index of these.
SCALES = LENGTH_SCALES[LENGTH_SCALES >= 1 / 128]


def search(batch: Batch, dip: float = DIP) -> tuple[Profile, dict[int, Array]]:
    """Each curve's profile, (tracks, D, levels), with a likelihood of -inf where it was not tried.

    Also the tracks' `Basis.sums` at each level that was.
    """
    found = np.full((len(SCALES), 3, *batch.scale.shape), -np.inf)
    # A constant curve has nothing to gain, so it must not keep its track in the search.
    best = np.where(batch.scale > 0, -np.inf, np.inf)
    runs, sums = batch.runs(), {}

    def attempt(level: int, wanted: Array) -> Array:
        """Try these tracks at one level, and return those for which it is worth going on."""
        scale = SCALES[level]
        tried = wanted & (batch.shortest <= scale)
        if not tried.any():
            return tried
        sizes, gappy = batch.sizes[tried], batch.gaps[tried] > GAP * scale
        sums[level] = basis(scale).sums(runs.of(tried), len(batch))
        spectrum = basis(scale).spectrum(sums[level][tried], sizes, gappy)
        found[level][:, tried] = here = profile(*spectrum, batch.energy[tried], sizes)
        more = promising(here, best[tried], scale, batch.roughness[tried], sizes[:, None], dip)
        best[tried] = np.maximum(best[tried], here.likelihood)
        tried[tried] = more.any(axis=1)
        return tried

    going = np.full(len(batch), True)
    for level in range(FIRST, len(SCALES)):
        going = attempt(level, going)
    for level in reversed(range(FIRST)):
        holding = (found[level + 1, 0] > best - DIP).any(axis=1)
        attempt(level, holding | (batch.shortest > SCALES[level + 1]))
    return Profile(*found.transpose(1, 2, 3, 0).copy()), sums


def length_scales(levels: Array) -> Array:
    """At levels that need not be whole."""
    return np.exp(np.interp(levels, np.arange(len(SCALES)), np.log(SCALES)))
