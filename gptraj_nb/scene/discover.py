"""Finding routes among unlabelled trips: corridors first, then the lanes in each."""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.progress import progress
from gptraj_nb.scene.corridors import corridors, members, rms
from gptraj_nb.scene.lanes import best_split
from gptraj_nb.tracks.place import place
from gptraj_nb.tracks.track import Track

# Two trips can agree by chance, or be the same mistake twice.
FEWEST_TRIPS = 3
CHUNK = 500


def discover(trips: Sequence[Track], routes: int | None = None, align=None) -> Array:
    """A route number for each trip, 0 for the busiest, or -1 for a one-off.

    routes: exactly how many to find; None finds as many as are distinct.
    """
    if routes is not None:
        as_count(routes, "routes", 1, len(trips))
    paths = _paths(trips)
    # Sorted, so that the order in which the trips came cannot break a tie.
    order = np.lexsort(paths.reshape(len(paths), -1).T)
    paths, one_unit = paths[order], trips[0].frame is not None
    groups = [lane for rows in corridors(paths) for lane in _lanes(paths, rows, one_unit)]
    fewest = min(FEWEST_TRIPS, max(map(len, groups)))
    kept = [rows for rows in groups if len(rows) >= fewest]
    if routes is not None:
        kept = kept if sum(map(len, kept)) >= routes else groups
        kept = _fewer(paths, _more(paths, kept, routes, one_unit), routes)
    numbers = np.full(len(trips), -1)
    for number, rows in enumerate(sorted(kept, key=len, reverse=True)):
        numbers[order[rows]] = number
    return numbers


def _paths(trips: Sequence[Track]) -> Array:
    """Each trip at even steps of distance: (trips, S, D). In one dimension its shape is in time."""
    dimensions = trips[0].dimensions
    u = np.linspace(0, 1, 17 if dimensions <= 8 else 9)
    pieces = []
    with progress("Finding routes", len(trips)) as advance:
        for start in range(0, len(trips), CHUNK):
            chunk = trips[start : start + CHUNK]
            pieces.append(place(chunk, "distance" if dimensions > 1 else "time").at(u))
            advance(len(chunk))
    return np.concatenate(pieces)


def _lanes(paths: Array, rows: Array, one_unit: bool) -> list[Array]:
    lanes, waiting = [], [rows]
    while waiting:
        rows = waiting.pop()
        if len(rows) >= FEWEST_TRIPS and (split := best_split(paths[rows], one_unit)).strength >= 1:
            waiting += [rows[part] for part in members(split.parts.astype(int))]
        else:
            lanes.append(rows)
    return lanes


def _more(paths: Array, groups: list[Array], routes: int, one_unit: bool) -> list[Array]:
    """Make the clearest splits, distinct or not, until there are enough groups."""
    splits: list = []
    while len(groups) < routes:
        splits += [
            best_split(paths[rows], one_unit) if len(rows) > 1 else (-1.0, None)
            for rows in groups[len(splits) :]
        ]
        best = max(range(len(groups)), key=lambda k: (splits[k][0], len(groups[k])))
        rows, parts = groups.pop(best), splits.pop(best)[1]
        groups += [rows[part] for part in members(parts.astype(int))]
    return groups


def _fewer(paths: Array, groups: list[Array], routes: int) -> list[Array]:
    """Join the pair that adds least to the spread (Ward), until there are few enough groups."""
    while len(groups) > routes:
        means = np.array([paths[rows].mean(axis=0) for rows in groups])
        sizes = np.array([len(rows) for rows in groups])
        costs = rms(means[:, None] - means) ** 2 / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        first, second = np.unravel_index(costs.argmin(), costs.shape)
        groups[first] = np.append(groups[first], groups.pop(second))
    return groups
