"""How far trips run ahead of their routes' clocks, or behind them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.clock import PLACES
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.paths import prior_share
from gptraj_nb.tracks.place import Placed

# A trip is timed over its whole, its halves and its quarters: pairs of these marks.
MARKS = np.linspace(0, 1, 5)
FROM, TO = np.array([[0, 0, 2, 0, 1, 2, 3], [4, 2, 4, 1, 2, 3, 4]])
# The share by which times are taken to vary on a route with few trips.
PRIOR_SPREAD = 0.2
# The worst of those seven stretches runs this much higher than one score of the same rarity.
WORST_OF_SEVEN = 1.25


class Timing(NamedTuple):
    """For each trip; all zero for one that has no clock, or whose route has none."""

    score: Array  # in standard deviations: positive if slow
    where: Array  # the middle of its worst stretch, as a share of its own progress
    delay: Array  # over the whole trip


def timing(
    routes: Sequence[Moments],
    trips: Placed,
    route: Array,
    stretch: Array,
    doubt: Array,
    learned: bool = False,
) -> Timing:
    """Time `trips`, with their own progress, on the `stretch` (T, 2) of their `route`.

    `doubt` (T,) is the variance of the stretch's length. `learned` says that the clocks hold these
    trips, and judges each as if it had been left out.
    """
    elapsed = trips.at(MARKS, np.nan_to_num(trips.t)[:, None])[:, :, 0]
    elapsed[:, 0] = 0
    taken, u = elapsed[:, TO] - elapsed[:, FROM], stretch[:, :1] + np.diff(stretch) * MARKS
    scores, delay = np.zeros(taken.shape), np.zeros(len(trips))
    timed = trips.t[trips.ends] > 0
    for index in np.unique(route[timed]):
        if (clock := routes[index].clock) is None:
            continue
        rows, count = np.flatnonzero(timed & (route == index)), clock.count
        mean, variance = clock.between(u[rows][:, FROM], u[rows][:, TO])
        if learned and count > 1:
            apart, count = taken[rows] - mean, count - 1
            mean = np.maximum(mean - apart / count, 0)
            variance = np.maximum(variance - apart**2 / count, 0) * (count + 1) / count
        # Logarithms treat twice as fast and twice as slow alike. The clock resolves one tick.
        tick, share = clock.mean[-1] * PLACES[1], prior_share(count)
        variance = (1 - share) * variance + tick**2 + (doubt[rows] * clock.mean[-1] ** 2)[:, None]
        spread = np.sqrt(variance / (mean + tick) ** 2 + share * PRIOR_SPREAD**2)
        scores[rows] = np.log((taken[rows] + tick) / (mean + tick)) / spread
        delay[rows] = taken[rows, 0] - mean[:, 0]
    worst = np.abs(scores).argmax(axis=1)
    where = (MARKS[FROM] + MARKS[TO])[worst] / 2
    return Timing(scores[np.arange(len(worst)), worst] / WORST_OF_SEVEN, where, delay)
