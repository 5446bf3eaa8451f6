"""Pooled GPR and the combined model, learned from the same tracks and checked on others."""

from collections.abc import Callable, Sequence
from functools import partial

from gptraj_nb.arrays import Array
from gptraj_nb.model.baselines import learn_pooled
from gptraj_nb.model.coverage import coverage
from gptraj_nb.model.learn import learn
from gptraj_nb.tracks.track import Track

FUNCTION, NOISE, COMBINED = "Pooled, function band", "Pooled, noise band", "Combined"
MOST_LEARNED, MOST_UNSEEN = 200, 60


def parted(tracks: Sequence[Track]) -> tuple[list[Track], list[Track]]:
    """Tracks to learn from, and every third one to check on."""
    learnable = [track for index, track in enumerate(tracks) if index % 3 != 1]
    return learnable[:MOST_LEARNED], list(tracks[1::3][:MOST_UNSEEN])


class Comparison:
    """`bands` maps each band's name to its function of progress; `coverage` to its share."""

    def __init__(
        self, seen: list[Track], unseen: list[Track], support: int | None, align: str, level: float
    ) -> None:
        pooled, combined = learn_pooled(seen, align), learn(seen, support, align)
        self.bands: dict[str, Callable[[Array], tuple[Array, Array]]] = {
            FUNCTION: partial(pooled.band, level=level, noise=False),
            NOISE: partial(pooled.band, level=level),
            COMBINED: partial(combined.band, level=level),
        }
        self.coverage = {name: coverage(band, unseen, align) for name, band in self.bands.items()}
