"""Learning from trips that cover only a stretch of their route."""

from dataclasses import replace
from functools import reduce

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.matching import PROBES, readings
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths
from gptraj_nb.model.slices import GRID, on_slices
from gptraj_nb.scene.calibration import FEWEST_TRACKS
from gptraj_nb.scene.judging import judge
from gptraj_nb.scene.scoring import Scorer
from gptraj_nb.tracks.place import Placed

# A stretch that lacks less than this of a route is the whole of it.
SLACK = PROBES[1] / 2
# A short route's ends scatter at most this many times as far as those of the route it runs along.
REGULAR_ENDS = 2.0


def is_fragment(stretch: Array) -> Array:
    return np.diff(stretch)[..., 0] < 1 - SLACK


def with_fragments(route: Moments, trips: Placed) -> Moments:
    """The route with these trips, placed on it already, each completed from what it covers.

    Off its stretch a completion repeats the route's own mean and spread, so it changes neither.
    """
    paths = Paths.of(route)
    completed = (
        paths.moved(*paths.given(*readings(trips.take(np.array([k])), len(paths.covariance))))
        for k in range(len(trips))
    )
    return reduce(Moments.merge, (replace(one, count=1, clock=None) for one in completed), route)


def mere_stretches(scorer: Scorer, limit: float) -> Array:
    """Whether each route only gathers fragments of a longer one, which begin or end at random."""
    means, counts = scorer.corridors.mean, scorer.counts
    lengths = np.linalg.norm(np.diff(on_slices(means), axis=1), axis=2).sum(axis=1)
    longer = lengths[:, None] < (1 - SLACK) * lengths
    short, mere = np.flatnonzero(longer.any(axis=1)), np.zeros(len(means), dtype=bool)
    if not len(short):
        return mere
    u, points = np.tile(GRID, len(short)), np.concatenate(means[short])
    as_trips = Placed(u, points, u * np.nan, np.full(len(short), len(GRID)), lengths[short])
    found = judge(scorer, as_trips, longer[short])
    scatter = np.array(
        [(route.variance[[0, -1]] + route.noise).sum(axis=1).max() for route in scorer.routes]
    )
    regular = (counts[short] >= FEWEST_TRACKS) & (
        scatter[short] <= REGULAR_ENDS**2 * scatter[found.route]
    )
    mere[short] = is_fragment(found.stretch) & (found.course.score <= limit) & ~regular
    return mere
