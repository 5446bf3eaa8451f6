"""Finding routes among unlabelled trips: corridors first, then the lanes in each."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.progress import progress
from gptraj_nb.scene.discovery.corridors import corridors, lengths, members, rms
from gptraj_nb.scene.discovery.lanes import Split, best_split
from gptraj_nb.tracks.place import place
from gptraj_nb.tracks.track import Track

# Two trips can agree by chance, or be the same mistake twice.
FEWEST_TRIPS = 3
CHUNK = 500


def discover(trips: Sequence[Track], routes: int | None = None) -> Array:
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
    # Where even the busiest group is small, those like it are routes too.
    fewest = min(FEWEST_TRIPS, max(map(len, groups)) // 2 + 1)
    found = [rows for rows in groups if len(rows) >= fewest]
    if routes is not None and routes < len(found):
        found = _fewer(paths, found, routes)
    elif routes is not None:
        rare = [rows for rows in groups if len(rows) < fewest]
        found = _more(paths, found, rare, routes, one_unit)
    numbers = np.full(len(trips), -1)
    for number, rows in enumerate(sorted(found, key=len, reverse=True)):
        numbers[order[rows]] = number
    return numbers


def _paths(trips: Sequence[Track]) -> Array:
    """Each trip at even steps of distance, (trips, S, D); of time, for a 1-D signal."""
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
    """Split a corridor until no part has distinct parts."""
    # A trip recorded twice would pass for a lane with no width. The sort has put copies together.
    apart = rms(np.diff(paths[rows], axis=0))
    first = np.append(True, apart > 1e-9 * lengths(paths[rows[0]]))
    distinct, lanes = paths[rows[first]], np.zeros(first.sum(), dtype=int)
    waiting = [np.arange(len(distinct))]
    while waiting:
        some = waiting.pop()
        if (split := best_split(distinct[some], one_unit)).strength >= 1:
            waiting += [some[part] for part in members(split.parts)]
        else:
            lanes[some] = some[0]
    return [rows[lane] for lane in members(lanes[first.cumsum() - 1])]


def _more(
    paths: Array, found: list[Array], rare: list[Array], routes: int, one_unit: bool
) -> list[Array]:
    """Add routes: the clearest split, or the furthest one-offs if they stand further apart."""
    found, splits = list(found), list[Split]()
    costs = _ward(paths, rare, found).min(axis=1) if rare else np.zeros(0)
    waiting = sorted(zip(costs, range(len(rare)), strict=True))
    while len(found) < routes:
        splits += [best_split(paths[rows], one_unit) for rows in found[len(splits) :]]
        best = max(range(len(found)), key=lambda k: (splits[k].strength, len(found[k])))
        parts = [found[best][part] for part in members(splits[best].parts)]
        gain = _ward(paths, parts[:1], parts[1:]).sum() if parts[1:] else -1
        if waiting and waiting[-1][0] > gain:
            found.append(rare[waiting.pop()[1]])
        else:
            del found[best], splits[best]
            found += parts
    return found


def _fewer(paths: Array, found: list[Array], routes: int) -> list[Array]:
    """Join the pair that adds least to the sum of squares, until there are few enough."""
    groups, costs = dict(enumerate(found)), _ward(paths, found, found)
    sizes = np.array([len(rows) for rows in found])
    np.fill_diagonal(costs, np.inf)
    while len(groups) > routes:
        a, b = divmod(int(costs.argmin()), len(costs))
        # Lance and Williams' update.
        joined = (sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * costs[a, b]
        groups[a], sizes[a] = np.append(groups[a], groups.pop(b)), sizes[a] + sizes[b]
        costs[a] = costs[:, a] = joined / (sizes + sizes[a])
        costs[b] = costs[:, b] = np.inf
    return list(groups.values())


def _ward(paths: Array, these: list[Array], those: list[Array]) -> Array:
    """What joining each of these groups to each of those would add to the sum of squares."""
    means = ([paths[rows].mean(axis=0).ravel() for rows in side] for side in (these, those))
    shares = ([1 / len(rows) for rows in side] for side in (these, those))
    return cdist(*means, "sqeuclidean") / np.add.outer(*shares)
