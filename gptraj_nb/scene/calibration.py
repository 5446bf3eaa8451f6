"""From the anomaly scores of normal trips to the threshold for a false-alarm rate."""

import numpy as np
from scipy.special import fdtri

from gptraj_nb.arrays import Array
from gptraj_nb.scene.scoring import Scorer

MOST_SCORES = 2_000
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
        # A squared distance in an estimated covariance follows Fisher's F.
        degrees = min(2 * (scorer.counts - 1).sum() or TAIL_DEGREES, TAIL_DEGREES)
        return float(np.sqrt(fdtri(scorer.priors.shape[1], degrees, 1 - false_alarm)))
    return max(_quantile(np.sort(scores), false_alarm), LEAST_THRESHOLD)


def kept(scores: Array) -> Array:
    """A bounded sample of held-out scores, without those of odd trips."""
    normal = scores[scores <= FENCE * np.median(scores)] if len(scores) else scores
    return np.random.default_rng(0).permutation(np.sort(normal))[:MOST_SCORES]


def fence(scores: Array, scorer: Scorer) -> float:
    """The score past which one more trip is odd."""
    return (
        threshold(scores, scorer, 1e-4)
        if len(scores) < FEWEST_SCORES
        else max(FENCE * np.median(scores), threshold(scores, scorer, 1e-3))
    )


def renewed(scores: Array, score: float, scorer: Scorer, route: int) -> Array:
    """With the score of a trip that `route` is about to learn.

    Every fourth time the oldest goes, since scores against routes of few tracks are rough.
    """
    if scorer.counts[route] + 1 < FEWEST_TRACKS:
        return scores
    return np.append(scores[int(scorer.counts.sum() % 4 == 0) :], score)[-MOST_SCORES:]


def _quantile(scores: Array, false_alarm: float) -> float:
    count = int(np.sqrt(len(scores)))
    share = (count + 1) / (len(scores) + 1)
    if false_alarm >= share:
        return float(np.quantile(scores, 1 - false_alarm, method="weibull"))
    # The few highest scores are an exponential tail. Its scale is itself uncertain, which this
    # predictive quantile allows for: the fewer the scores, the more cautious it is.
    base = scores[-count - 1]
    return float(base + (scores[-count:] - base).sum() * ((share / false_alarm) ** (1 / count) - 1))
