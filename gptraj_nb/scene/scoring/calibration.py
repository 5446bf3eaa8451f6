"""From the anomaly scores of normal trips to the threshold for a false-alarm rate."""

import numpy as np
from scipy.special import fdtri

from gptraj_nb.arrays import Array
from gptraj_nb.scene.scoring.course import Scorer
from gptraj_nb.scene.scoring.judging import ORDINARY, judge
from gptraj_nb.scene.scoring.timing import timing
from gptraj_nb.tracks.place import Placed

MOST_SCORES = 2_000
# While a scene is learned, a trip fits a route if it would not be flagged at this rate.
FALSE_ALARM = 0.01
# Fewer scores say less about their tail than the routes' own covariance does.
FEWEST_SCORES = 20
# A route with fewer tracks, less the one held out, gives scores too rough to keep.
FEWEST_TRACKS = 5
# A trip is odd, not merely unusual, at this many times the median trip's score.
FENCE = 6.0
# Of Student's t: with no scores to go by, allow for the heavy tails of real tracks.
TAIL_DEGREES = 8
# Identical noiseless tracks all score about 0, and rounding must not flag them.
LEAST_THRESHOLD = 0.1


def threshold(scores: Array, scorer: Scorer, false_alarm: float) -> float:
    """The score that this share of new normal trips exceed."""
    if len(scores) < FEWEST_SCORES:
        # A squared distance in an estimated covariance follows Fisher's F. Routes lend each other
        # their spread, but differ in it too, so the loan is worth one track at most.
        counts = scorer.counts
        degrees = np.clip(min((counts - 1).sum(), np.median(counts)), 2, TAIL_DEGREES)
        return float(np.sqrt(fdtri(scorer.priors.shape[1], degrees, 1 - false_alarm)))
    return max(_quantile(np.sort(scores), false_alarm), LEAST_THRESHOLD)


def held_out_scores(scorer: Scorer, trips: Placed, smooth: Array) -> Array:
    """Anomaly scores of the routes' own trips, each as if it had not been learned.

    `trips` come route by route, and `smooth` (T, S, D) holds their GP means at the slices.
    """
    route = np.repeat(np.arange(len(scorer.routes)), scorer.counts)
    rows = np.flatnonzero(scorer.counts[route] >= FEWEST_TRACKS)
    if not len(rows := rows[:: len(rows) // MOST_SCORES + 1]):
        return np.empty(0)
    trips, route, smooth = trips.take(rows), route[rows], smooth[rows]
    stretch, doubt = np.tile([0.0, 1.0], (len(rows), 1)), np.zeros(len(rows))
    # As in `judge`, a trip that strays may turn out to be a fragment.
    if len(far := np.flatnonzero(scorer.held_out(trips, route, smooth).score > ORDINARY)):
        found = judge(scorer, trips.take(far), route[far, None] == np.arange(len(scorer.routes)))
        stretch[far], doubt[far] = found.stretch, found.doubt
    course = scorer.held_out(trips.within(*stretch.T), route, smooth).score
    late = timing(scorer.routes, trips, route, stretch, doubt, learned=True).score
    scores = np.sort(np.maximum(course, np.abs(late)))
    return np.random.default_rng(0).permutation(scores[scores <= FENCE * np.median(scores)])


def fence(scores: Array, scorer: Scorer) -> float:
    """The score past which one more trip is odd."""
    typical = np.median(scores) if len(scores) else 1.0
    return max(FENCE * typical, threshold(scores, scorer, FALSE_ALARM / 10))


def renewed(scores: Array, new: Array, scorer: Scorer, route: Array) -> Array:
    """With the `new` scores of trips that each `route` is about to learn.

    For every four, the oldest score goes, since scores against routes of few tracks are rough.
    """
    new = new[scorer.counts[route] + 1 >= FEWEST_TRACKS]
    stale = (scorer.counts.sum() % 4 + len(new)) // 4
    return np.append(scores[stale:], new)[-MOST_SCORES:]


def _quantile(scores: Array, false_alarm: float) -> float:
    count = int(np.sqrt(len(scores)))
    share = (count + 1) / (len(scores) + 1)
    if false_alarm >= share:
        return float(np.quantile(scores, 1 - false_alarm, method="weibull"))
    # The few highest scores are an exponential tail. Its scale is itself uncertain, which this
    # predictive quantile allows for: the fewer the scores, the more cautious it is.
    base = scores[-count - 1]
    return float(base + (scores[-count:] - base).sum() * ((share / false_alarm) ** (1 / count) - 1))
