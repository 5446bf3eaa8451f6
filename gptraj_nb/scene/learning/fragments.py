"""Learning from trips that cover only a stretch of their route."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.matching import PROBES, readings
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths, on_grid
from gptraj_nb.model.slices import GRID, combine_joint
from gptraj_nb.scene.scoring.calibration import FALSE_ALARM, threshold
from gptraj_nb.scene.scoring.course import Scorer
from gptraj_nb.scene.scoring.judging import judge
from gptraj_nb.tracks.place import Placed

# A stretch that lacks less than this of a route is the whole of it.
SLACK = PROBES[1] / 2
# A fragment that covers less of a route than this could be any trip that happens to pass by.
LEAST_TO_LEARN = 0.2
# Fragments that begin and end at random spread wider than their route, by at least this factor.
RAGGED = 1.5


def is_fragment(stretch: Array) -> Array:
    return np.diff(stretch)[..., 0] < 1 - SLACK


def teaches(stretch: Array) -> Array:
    return np.diff(stretch)[..., 0] >= LEAST_TO_LEARN


def with_fragments(route: Moments, trips: Placed) -> Moments:
    """The route with these trips, placed on it already, each completed from what it covers.

    Off its stretch a completion repeats the route's own mean and spread, so it changes neither.
    """
    paths, slopes = Paths.of(route), np.gradient(route.mean, GRID, axis=0)
    completions = []
    for index in range(len(trips)):
        u, points = readings(trips.take(np.array([index])), len(paths.covariance))
        # The stretch was fitted to the points, so their offset along the route is not known.
        slides = np.array([1 - u, u])[:, :, None] * on_grid(slopes, u) * SLACK
        completions.append(paths.given(u, points, loose=slides))
    means, covariances = zip(*completions, strict=True)
    together = paths.moved(*combine_joint(means, covariances, np.ones(len(trips))))
    return route.merge(replace(together, count=len(trips), clock=None))


def mere_stretches(scorer: Scorer, smooth: Sequence[Array]) -> Array:
    """Whether each route only gathers fragments of a longer one, which begin or end at random.

    `smooth` holds each route's trips at the slices. The most central one speaks for the rest,
    since the mean of unlike stretches cuts corners.
    """
    apart = (((own - own.mean(axis=0)) ** 2).sum(axis=(1, 2)) for own in smooth)
    central = np.array([own[far.argmin()] for own, far in zip(smooth, apart, strict=True)])
    limit = threshold(np.empty(0), scorer, FALSE_ALARM)
    count, slices = central.shape[:2]
    lengths = np.linalg.norm(np.diff(central, axis=1), axis=2).sum(axis=1)
    u = np.tile(np.linspace(0, 1, slices), count)
    as_trips = Placed(u, np.concatenate(central), u * np.nan, np.full(count, slices), lengths)
    widths = np.sqrt([(route.variance.mean(axis=0) + route.noise).sum() for route in scorer.routes])
    mere, host = np.zeros(count, dtype=bool), np.arange(count)
    longer, unsettled = lengths[:, None] < (1 - SLACK) * lengths, np.ones(count, dtype=bool)
    # A route that lies along a mere stretch is tried again without it.
    while len(short := np.flatnonzero(unsettled & (longer & ~mere).any(axis=1))):
        found = judge(scorer, as_trips.take(short), longer[short] & ~mere)
        host[short] = found.route
        ragged = widths[short] > RAGGED * widths[found.route]
        mere[short] = is_fragment(found.stretch) & (found.course.score <= limit) & ragged
        unsettled = mere[host] & ~mere
    return mere
