"""Chapter 7: Section VII's experiment. Each class is learned online and compared with its batch."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.experiments.online import COLOURS, DEVIATION, MEAN, U, mean_and_deviation, steps
from gptraj_nb.lessons.report import rms
from gptraj_nb.model.learn import learn
from gptraj_nb.progress import progress
from gptraj_nb.tracks.collection import Tracks

__all__ = ["DEVIATION", "MEAN", "Run", "U", "run"]

SUPPORT = 10


@dataclass(frozen=True, eq=False)
class Run:
    """One method on classes of equally many tracks."""

    labels: list[Hashable]
    truth: Array  # (class, mean or sd, u, coordinate): all its tracks combined, not compressed
    online: Array  # (class, tracks added, mean or sd, u, coordinate)
    seconds: Array  # (class, tracks added): to fit the track, add it, compress and predict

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
    truth = np.array([mean_and_deviation(*learn(members).exact(U)) for members in classes])
    records: dict[str, list] = {name: [] for name in COLOURS}
    with progress("Learning online", len(tracks)) as advance:
        for members in classes:
            taken = list(steps(members, SUPPORT))
            for name, record in records.items():
                record.append(
                    ([s.predicted[name] for s in taken], [s.seconds[name] for s in taken])
                )
            advance(len(members))
    return {
        name: Run(labels, truth, *map(np.array, zip(*record, strict=True)))
        for name, record in records.items()
    }
