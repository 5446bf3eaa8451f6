"""What guesses say of the future: which route, where the object will be, and when it arrives."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from gptraj_nb.arrays import Array
from gptraj_nb.model.matching import Corridors
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene.live import kalman
from gptraj_nb.scene.live.following import Follower, greatest, normalised
from gptraj_nb.scene.live.kalman import PACE, PACE_RENEWAL, PHASE, SURGE
from gptraj_nb.scene.live.timetable import SURGE_RATE

# A guess less likely than this adds nothing to an outlook.
UNLIKELY = 1e-3
# Log odds that leave little doubt.
DECISIVE = 4.0
# Evenly likely values of a standard normal, at which an uncertain phase is tried.
NODES = ndtri((np.arange(7) + 0.5) / 7)
NODES /= NODES.std()
# In phase: the time to go is lognormal, so it is never quite nothing.
LEAST_LEFT = 0.01


class Factors(NamedTuple):
    """What the model's figures are multiplied by, so that they hold for held-out trips."""

    evidence: float = 1.0  # the log odds between routes, beyond the prior's
    arrival: float = 1.0  # the standard deviation of the time to go on each route
    position: float = 1.0  # that of the position
    # 1 if the trips that a route's clock lacks are known to be fragments, and not merely untimed.
    short: float = 0.0


class Outlook(NamedTuple):
    """Reads the guesses of owners 0, 1, 2 and so on. Results have a row for each owner."""

    follower: Follower
    corridors: Corridors
    factors: Factors

    def shares(self, guesses: Array) -> Array:
        """Each guess's part of its owner's probability."""
        owner, evidence = guesses["owner"], guesses["weight"] - guesses["prior"]
        behind = greatest(owner, evidence)[owner] - evidence
        # It is slight evidence that the model misjudges, so the factor wanes as evidence grows.
        behind *= self.factors.evidence ** (DECISIVE / (DECISIVE + behind))
        return np.exp(normalised(owner, guesses["prior"] - behind))

    def probabilities(self, guesses: Array) -> Array:
        """Shape (owners, routes + 1). The last column is for no route."""
        table = np.zeros((guesses["owner"].max() + 1, self.follower.free + 1))
        np.add.at(table, (guesses["owner"], guesses["route"]), self.shares(guesses))
        # Once some route is more likely than none, the question is which.
        table[table[:, -1] < 0.5, -1] = 0
        return table / table.sum(axis=1, keepdims=True)

    def positions(self, guesses: Array, spans: Array) -> tuple[Array, Array]:
        """Where fixes taken `spans` (n,) or (owners, n) from now will be, and their variance about
        that: both (owners, n, D). A trip that has arrived stays at its destination."""
        count = spans.shape[-1]
        guesses, shares = (values.repeat(count) for values in self._likely(guesses))
        cell = guesses["owner"] * count + np.arange(len(guesses)) % count
        kalman.predict(self.follower.table, guesses, spans.ravel()[cell % spans.size])
        mean, variance = self._fixes(guesses)
        # The mean of two routes lies on neither. Weiszfeld's steps move it to the spatial median.
        centre = total(cell, shares, mean)
        for _ in range(8):
            pulls = shares / np.sqrt(((mean - centre[cell]) ** 2 + variance / 4).sum(axis=1))
            centre = total(cell, pulls / np.bincount(cell, pulls)[cell], mean)
        variance = total(cell, shares, variance + (mean - centre[cell]) ** 2)
        shape = -1, count, mean.shape[1]
        return centre.reshape(shape), self.factors.position**2 * variance.reshape(shape)

    def remaining(self, guesses: Array, level: float) -> Array:
        """The least, the median and the most time still to go, (owners, 3), if on some route."""
        table = self.follower.table
        guesses, shares = self._likely(guesses[guesses["route"] != self.follower.free])
        route, state = guesses["route"], guesses["state"]
        phase, left = state[:, PHASE], np.maximum(1 - state[:, PHASE], LEAST_LEFT)
        surge = (
            on_grid(table.surge, phase, route)[:, 0] * -np.expm1(-SURGE_RATE * left) / SURGE_RATE
        )
        slopes = np.column_stack([np.ones(len(left)), left, surge])
        variance = np.einsum("gi,gij,gj->g", slopes, guesses["covariance"][:, :3, :3], slopes)
        variance += on_grid(table.doubt, phase, route)[:, 0]
        variance += PACE_RENEWAL * table.pace[route] * left**3 / 3
        mean = (
            np.log(left * table.duration[route]) - state[:, PACE] - surge * state[:, SURGE] / left
        )
        sd = self.factors.arrival * np.sqrt(np.log1p(variance / left**2))

        # Where trips have ended short, so may this one, anywhere in what is left. The logarithm
        # of a uniform share has mean -1 and variance 1.
        partial = self.factors.short * table.partial[route]
        short = partial * left / (1 - partial * (1 - left))
        owner, shares = (
            np.tile(guesses["owner"], 2),
            np.append(1 - short, short) * np.tile(shares, 2),
        )
        mean, sd = np.append(mean, mean - 1)[:, None], np.append(sd, np.hypot(sd, 1))[:, None]
        return np.exp(quantiles(owner, shares, mean, sd, 0.5 + np.array([-0.5, 0, 0.5]) * level))

    def _likely(self, guesses: Array) -> tuple[Array, Array]:
        """A copy of the guesses that count, and their shares."""
        guesses = guesses[self.shares(guesses) > UNLIKELY]
        return guesses, self.shares(guesses)

    def _fixes(self, guesses: Array) -> tuple[Array, Array]:
        """The mean and variance (guesses, D) of a fix. The route bends, so the phase is tried at
        several values, with the offset that goes with each."""
        table, axes, route = self.follower.table, self.follower.axes, guesses["route"]
        P, (z, _) = guesses["covariance"], kalman.parts(table)
        lean = P[:, PHASE] / np.sqrt(P[:, PHASE, PHASE, None])
        states = guesses["state"] + NODES[:, None, None] * lean
        root = table.roots(route, states[..., PHASE])
        rest = P[:, z[:, None], z] - lean[:, z, None] * lean[:, None, z]
        means = kalman.position(table, route, states) @ axes.T
        variances = ((root @ rest * root).sum(axis=-1) + table.noise[route]) @ (axes**2).T
        if len(axes) > len(z):  # Off the filter's axes, a trip is like any other on its route.
            u = on_grid(table.progress, states[..., PHASE], route)[..., 0]
            unseen, route = np.eye(len(axes)) - axes @ axes.T, route % self.follower.free
            means += on_grid(self.corridors.mean, u, route) @ unseen
            variances += on_grid(self.corridors.sd, u, route) ** 2 @ unseen**2
        return means.mean(axis=0), variances.mean(axis=0) + means.var(axis=0)


def quantiles(owner: Array, shares: Array, mean: Array, sd: Array, levels: Array | float) -> Array:
    """Of each owner's mixture of normals, by bisection. The last three broadcast to columns."""
    own = mean + sd * ndtri(levels)
    low, high = np.full((2, owner.max() + 1, own.shape[1]), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, owner, own)
    np.maximum.at(high, owner, own)
    for _ in range(12):
        middle = (low + high) / 2
        below = total(owner, shares, ndtr((middle[owner] - mean) / sd)) < levels
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return (low + high) / 2


def total(owner: Array, shares: Array, values: Array) -> Array:
    """Each owner's weighted sum of the rows of `values`."""
    columns = values.shape[1]
    cells = owner[:, None] * columns + np.arange(columns)
    return np.bincount(cells.ravel(), (shares[:, None] * values).ravel()).reshape(-1, columns)
