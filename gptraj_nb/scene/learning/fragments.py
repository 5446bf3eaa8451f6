"""Learning from trips that cover only a stretch of their route."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from gptraj_nb.arrays import Array
from gptraj_nb.model.matching import PROBES, readings
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import Paths, on_grid
from gptraj_nb.model.slices import GRID, combine_joint
from gptraj_nb.scene.scoring.calibration import FALSE_ALARM, FEWEST_TRACKS, threshold
from gptraj_nb.scene.scoring.course import Scorer
from gptraj_nb.scene.scoring.judging import judge
from gptraj_nb.tracks.place import Placed

# A stretch that lacks less than this of a route is the whole of it.
SLACK = PROBES[1] / 2
# A fragment that covers less of a route than this could be any trip that happens to pass by.
LEAST_TO_LEARN = 0.2
# A group's width over that of the route it lies along. Under the first it is a route of its own,
# and over the second it is made of fragments. In between, its number of trips decides.
SHARP, RAGGED = 0.5, 2.0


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
    count, slices = central.shape[:2]
    lengths = np.linalg.norm(np.diff(central, axis=1), axis=2).sum(axis=1)
    u = np.tile(np.linspace(0, 1, slices), count)
    as_trips = Placed(u, np.concatenate(central), u * np.nan, np.full(count, slices), lengths)
    flat = central.reshape(count, -1) / np.sqrt(slices)
    overlapping = (cdist(flat, flat) < lengths[:, None] / 2) & ~np.eye(count, dtype=bool)
    longer, limit = (
        lengths[:, None] < (1 - SLACK) * lengths,
        threshold(np.empty(0), scorer, FALSE_ALARM),
    )

    mere, along, unsettled = np.full(count, False), np.full(count, False), np.full(count, True)
    host = np.arange(count)
    # A route that lies along a mere stretch is tried again without it.
    while len(short := np.flatnonzero(unsettled & (longer & ~mere).any(axis=1))):
        found = judge(scorer, as_trips.take(short), longer[short] & ~mere)
        host[short] = found.route
        along[short] = is_fragment(found.stretch) & (found.course.score <= limit)
        mere |= along & ~_regular(scorer, host, overlapping & along)
        unsettled = mere[host] & ~mere
    return mere


def _regular(scorer: Scorer, host: Array, rivals: Array) -> Array:
    """Whether each route is one in its own right, though it lies along its `host`.

    Fragments can fall into a tight group by chance, but then `rivals` (R, R), the groups that
    cover nearly the same stretch, hold about as many, and its host far more.
    """
    counts = scorer.counts
    variances = np.array([(r.variance.mean(axis=0) + r.noise).sum() for r in scorer.routes])
    widths = np.sqrt(variances * (counts + 1) / np.maximum(counts - 1, 1))
    sharp, ragged = widths < SHARP * widths[host], widths > RAGGED * widths[host]
    by_chance = np.minimum((rivals & ~sharp) @ counts, counts[host] / 3)
    return sharp | (~ragged & (counts >= FEWEST_TRACKS + by_chance))
