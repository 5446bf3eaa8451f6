"""Chapter 7: Section VII's experiment. Each class is learned online and compared with its batch."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.lessons.report import rms
from gptraj_nb.model.baselines import RecursiveModel
from gptraj_nb.model.learn import learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.progress import progress
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track

SUPPORT = 10
U = np.linspace(0, 1, 73)  # Eight steps from each support point to the next.
MEAN, DEVIATION = 0, 1
Model = RouteModel | RecursiveModel


def _start_recursion(track: Track, midpoints: bool) -> Model:
    return RecursiveModel(SUPPORT, midpoints=midpoints).add(track)


# Each method's model of a first track.
METHODS: dict[str, Callable[[Track], Model]] = {
    "recursion, as printed": partial(_start_recursion, midpoints=False),
    "recursion, with midpoints": partial(_start_recursion, midpoints=True),
    "exact moments": lambda track: learn([track], SUPPORT),
}


@dataclass(frozen=True, eq=False)
class Run:
    """One method on classes of equally many tracks."""

    labels: list[Hashable]
    truth: Array  # (class, mean or sd, u, coordinate): all its tracks combined, not compressed
    online: Array  # (class, tracks added, mean or sd, u, coordinate)
    seconds: Array  # (class, tracks added): to fit, add and compress the track

    @property
    def errors(self) -> Array:
        return self.online - self.truth[:, None]

    def rmse(self, quantity: int = MEAN) -> Array:
        """Over the route and both coordinates, shape (class, tracks added)."""
        return rms(self.errors[:, :, quantity], axis=(2, 3))

    def along_route(self, quantity: int = MEAN) -> Array:
        """The finished models' RMSE over classes and coordinates, at each u."""
        return rms(self.errors[:, -1, quantity], axis=(0, 2))

    def edge_ratio(self, quantity: int = MEAN) -> float:
        """The error in the outer tenths of the route over the error in the rest."""
        errors, outer = self.along_route(quantity), np.abs(U - 0.5) > 0.4
        return float(rms(errors[outer]) / rms(errors[~outer]))

    def time_ratio(self) -> float:
        """The median time for one of the last ten tracks over that for the 2nd to 11th."""
        return float(np.median(self.seconds[:, -10:]) / np.median(self.seconds[:, 1:11]))


def run(tracks: Tracks) -> dict[str, Run]:
    """Every method on every class, with the tracks in the order given."""
    labels = sorted(set(tracks.labels))
    classes = [tracks.labelled(label) for label in labels]
    if len({len(members) for members in classes}) > 1:
        raise ValueError("The experiment needs equally many tracks in every class.")
    truth = np.array([_mean_and_deviation(*learn(members).exact(U)) for members in classes])
    runs = {}
    with progress("Learning online", len(METHODS) * len(tracks)) as advance:
        for name, start in METHODS.items():
            records = []
            for members in classes:
                records.append(_record(start, members))
                advance(len(members))
            online, seconds = map(np.array, zip(*records, strict=True))
            runs[name] = Run(labels, truth, online, seconds)
    return runs


def _record(start: Callable[[Track], Model], tracks: Sequence[Track]) -> tuple[Array, Array]:
    model: Model | None = None
    predictions, seconds = [], []
    for track in tracks:
        started = time.perf_counter()
        model = start(track) if model is None else model.add(track)
        _ = model.curves  # A RouteModel compresses only when asked.
        seconds.append(time.perf_counter() - started)
        predictions.append(_mean_and_deviation(*model.predict(U)))
    return np.array(predictions), np.array(seconds)


def _mean_and_deviation(mean: Array, variance: Array) -> Array:
    return np.array([mean, np.sqrt(variance)])
