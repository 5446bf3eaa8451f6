"""Online against batch: tracks are added one by one, by each method of Section VI-B."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.baselines import RecursiveModel
from gptraj_nb.model.learn import learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots.style import BLUE, GREEN, RED
from gptraj_nb.tracks.track import Track

PRINTED, RECURSIVE, EXACT = "recursion, as printed", "recursion, with midpoints", "exact moments"
COLOURS = {PRINTED: RED, RECURSIVE: GREEN, EXACT: BLUE}
U = np.linspace(0, 1, 73)  # At the paper's K = 10, eight steps from one support point to the next.
MEAN, DEVIATION = 0, 1


@dataclass(frozen=True, eq=False)
class Step:
    """Each method's model once `tracks` have been added."""

    tracks: Sequence[Track]
    models: Mapping[str, Any]
    seconds: Mapping[str, float]  # to fit the last track, add it, compress and predict
    predicted: Mapping[str, Array]  # (MEAN or DEVIATION, U, D)

    @cached_property
    def batch(self) -> RouteModel:
        """The same tracks learned at once, with the same K."""
        model = next(iter(self.models.values()))
        return learn(self.tracks, model.support, model.align)

    def error(self, method: str) -> float:
        """The RMS distance of this method's mean from the batch's."""
        apart = self.predicted[method][MEAN] - self.batch.mean(U)
        return float(np.sqrt((apart**2).sum(axis=1).mean()))


def steps(
    tracks: Sequence[Track],
    support: int = 10,
    align: str = "time",
    methods: Iterable[str] = COLOURS,
) -> Iterator[Step]:
    """A step for each track, computed when it is asked for."""
    models: dict[str, Any] = {
        name: None if name == EXACT else RecursiveModel(support, align, name == RECURSIVE)
        for name in methods
    }
    for count, track in enumerate(tracks, start=1):
        seconds, predicted = {}, {}
        for name, model in models.items():
            started = perf_counter()
            models[name] = learn([track], support, align) if model is None else model.add(track)
            predicted[name] = mean_and_deviation(*models[name].predict(U))
            seconds[name] = perf_counter() - started
        yield Step(tracks[:count], dict(models), seconds, predicted)


def mean_and_deviation(mean: Array, variance: Array) -> Array:
    return np.array([mean, np.sqrt(variance)])
