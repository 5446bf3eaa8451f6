"""Online learning a track at a time, by the exact update and by the paper's recursion."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from gptraj_nb.model.baselines import RecursiveModel
from gptraj_nb.model.learn import learn
from gptraj_nb.tracks.track import Track

EXACT, RECURSIVE = "exact update", "paper's recursion"
PROGRESS = np.linspace(0, 1, 101)
# A batch costs as much as all its tracks, so it is learned again only once they have grown so.
GROWTH = 1.1


class Playback:
    """Starts after the first track. For each method, `seconds` has the time of every step and
    `errors` the RMS distance of its mean from the batch's at each count in `compared`."""

    def __init__(self, tracks: Sequence[Track], support: int, align: str) -> None:
        self.tracks, self.support, self.align = tracks, support, align
        self.count = 0
        self.models: dict[str, Any] = {EXACT: None, RECURSIVE: RecursiveModel(support, align)}
        self.seconds: dict[str, list[float]] = {method: [] for method in self.models}
        self.errors: dict[str, list[float]] = {method: [] for method in self.models}
        self.compared: list[int] = []
        self.step()

    @property
    def finished(self) -> bool:
        return self.count == len(self.tracks)

    def step(self) -> None:
        """Add the next track, if there is one, and predict."""
        if self.finished:
            return
        track, means = self.tracks[self.count], {}
        for method, model in self.models.items():
            started = perf_counter()
            model = learn([track], self.support, self.align) if model is None else model.add(track)
            means[method] = model.predict(PROGRESS)[0]
            self.seconds[method].append(perf_counter() - started)
            self.models[method] = model
        self.count += 1
        if self.finished or self.count >= GROWTH * max(self.compared, default=0):
            batch = learn(self.tracks[: self.count], self.support, self.align).predict(PROGRESS)[0]
            self.compared.append(self.count)
            for method, mean in means.items():
                self.errors[method].append(float(((mean - batch) ** 2).sum(axis=1).mean() ** 0.5))
