"""Calibrating forecasts on trips that the routes have not seen.

The filter is too sure on some data and too shy on other, so its `Factors` are fitted for each
scene. That takes a moment, and so waits until they are first needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtri

from gptraj_nb.arrays import Array
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.summarise import summarise_placed
from gptraj_nb.scene.live.following import Follower, thinned
from gptraj_nb.scene.live.outlook import Factors, Outlook
from gptraj_nb.scene.scoring.calibration import FEWEST_TRACKS
from gptraj_nb.scene.scoring.course import Scorer
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.place import Placed, interpolated
from gptraj_nb.tracks.track import Track

if TYPE_CHECKING:
    from gptraj_nb.scene.learning.fitting import Fitted

MOST_TRIPS, FOLDS = 300, 4
# Factors of 1 weigh as much as this many trips.
PRIOR_TRIPS = 15
CANDIDATES = 2.0 ** np.linspace(-2, 1.5, 15)
ARRIVAL_LEVEL, BAND_LEVEL = 0.9, 0.95
# Positions are tried this share of a trip's duration ahead.
HORIZON = 0.25


class Held(NamedTuple):
    """One route's trips in one fold."""

    trips: list[Track]
    learned: Placed | None  # those of them that were learned whole, as they were placed


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """`factors` from some `folds` of trips on `routes`; with none, the `known` ones."""

    known: Factors = Factors()
    routes: Sequence[Moments] = ()
    folds: Sequence[dict[int, Held]] = ()

    @classmethod
    def of(cls, fitted: "Fitted", trips: Sequence[Track]) -> "Rehearsal":
        """Set aside evenly spaced trips of each route that can spare them."""
        stride = max(FOLDS, -(-(fitted.groups >= 0).sum() // MOST_TRIPS))
        count = np.clip(MOST_TRIPS * stride // max((fitted.groups >= 0).sum(), 1), 1, FOLDS)
        folds: list[dict[int, Held]] = [{} for _ in range(count)]
        for number, route in enumerate(fitted.routes):
            own = np.flatnonzero(fitted.groups == route.group)
            for fold in range(count) if len(route.trips) >= FEWEST_TRACKS else ():
                held = own[(fold + number) % stride :: stride]
                whole = np.flatnonzero(np.isin(route.trips, held))
                if len(held) and 2 * len(whole) < len(route.trips):
                    learned = route.placed.take(whole) if len(whole) else None
                    folds[fold][number] = Held([thinned(trips[row]) for row in held], learned)
        known = Factors(short=float(all(trip.clock != "none" for trip in trips)))
        return cls(known, [route.moments for route in fitted.routes], list(filter(None, folds)))

    @cached_property
    @one_blas_thread()
    def factors(self) -> Factors:
        if not self.folds:
            return self.known
        briers, hits, misses = map(np.concatenate, zip(*map(self._tried, self.folds), strict=True))
        found = np.ones(3)
        # The smallest step from 1 wins a tie, as when the route is never in doubt.
        found[0] = CANDIDATES[np.argmin(briers.mean(axis=0) + 1e-3 * np.log(CANDIDATES) ** 2)]
        if len(hits) and len(misses):
            held = np.maximum.accumulate(hits.mean(axis=0))
            found[1] = np.interp(ARRIVAL_LEVEL, held, CANDIDATES)
            found[2] = np.quantile(misses, BAND_LEVEL) / ndtri((1 + BAND_LEVEL) / 2)
        trips = sum(len(held.trips) for fold in self.folds for held in fold.values())
        found = found.clip(*CANDIDATES[[0, -1]]) ** (trips / (trips + PRIOR_TRIPS))
        return Factors._make([*found.round(3).tolist(), self.known.short])

    def _tried(self, fold: dict[int, Held]) -> tuple[Array, Array, Array]:
        """Follow a fold's trips. For each candidate factor, the Brier score at each fix and whether
        the arrival interval holds; and the misses of positions, in standard deviations."""
        routes = [_without(route, fold.get(k)) for k, route in enumerate(self.routes)]
        scorer = Scorer(routes, "time", ())  # Only its priors and corridors are read.
        trips = [trip for held in fold.values() for trip in held.trips]
        follower = Follower(routes, scorer.priors, all(trip.clock != "none" for trip in trips))
        sizes, guesses = np.array([len(trip) for trip in trips]), follower.run(trips)
        truth = np.repeat([k for k, held in fold.items() for _ in held.trips], sizes)

        def outlook(**factors: float) -> Outlook:
            return Outlook(follower, scorer.corridors, self.known._replace(**factors))

        def brier(evidence: float) -> Array:
            shares = outlook(evidence=evidence).probabilities(guesses)
            scores = (shares**2).sum(axis=1) - 2 * shares[np.arange(len(truth)), truth]
            return np.add.reduceat(scores, sizes.cumsum() - sizes) / sizes

        briers = np.transpose([brier(factor) for factor in CANDIDATES])
        if not follower.table.timed.all():
            return briers, np.empty((0, len(CANDIDATES))), np.empty(0)
        left = np.concatenate([trip.t[-1] - trip.t for trip in trips])
        intervals = [outlook(arrival=k).remaining(guesses, ARRIVAL_LEVEL).T for k in CANDIDATES]
        hits = np.transpose([(early <= left) & (left <= late) for early, _, late in intervals])
        spans = HORIZON * np.repeat([np.ptp(trip.t) for trip in trips], sizes)
        mean, variance = outlook().positions(guesses, spans[:, None])
        later = [interpolated(t.t, t.points, t.t + HORIZON * np.ptp(t.t)) for t in trips]
        misses = np.abs(np.concatenate(later) - mean[:, 0]) / np.sqrt(variance[:, 0])
        return briers, hits[left > 0], misses[spans <= left].ravel()


def _without(route: Moments, held: Held | None) -> Moments:
    """Merging trips with a negative count takes them out again."""
    if held is None or held.learned is None:
        return route
    part = summarise_placed(held.learned)[0]
    clock = part.clock and replace(part.clock, count=-part.clock.count)
    if clock and route.clock and route.clock.count + clock.count == 0:
        clock = None
    rest = route.merge(replace(part, count=-part.count, clock=clock))
    return replace(rest, **{k: np.abs(getattr(rest, k)) for k in ("spread", "doubt", "noise")})
