"""What guesses say of the future: which route, where the object will be, and when it arrives."""

import numpy as np
from scipy.special import ndtr, ndtri

from gptraj_nb.arrays import Array
from gptraj_nb.model.matching import Corridors
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene import kalman
from gptraj_nb.scene.following import Follower, greatest
from gptraj_nb.scene.kalman import PACE, PACE_RENEWAL, PHASE, SURGE
from gptraj_nb.scene.timetable import SURGE_RATE

# A guess less likely than this share of its object's best adds nothing to an outlook.
UNLIKELY = 1e-3
# Evenly likely values of a standard normal, at which an uncertain phase is tried.
NODES = ndtri((np.arange(7) + 0.5) / 7)
NODES /= NODES.std()
# In phase: the time to go is lognormal, so it is never quite nothing.
LEAST_LEFT = 0.01


def probabilities(follower: Follower, guesses: Array) -> Array:
    """Shape (owners, routes + 1). The last column is for no route."""
    table = np.zeros((guesses["owner"].max() + 1, follower.free + 1))
    np.add.at(table, (guesses["owner"], guesses["route"]), np.exp(guesses["weight"]))
    # Once some route is more likely than none, the question is which.
    table[table[:, -1] < 0.5, -1] = 0
    return table / table.sum(axis=1, keepdims=True)


def likely(guesses: Array) -> tuple[Array, Array]:
    """A copy of the guesses that count, and their shares of their owners' probability."""
    owner = guesses["owner"]
    shares = np.exp(guesses["weight"] - greatest(owner, guesses["weight"])[owner])
    keep = shares > UNLIKELY
    return guesses[keep], shares[keep] / np.bincount(owner[keep], shares[keep])[owner[keep]]


def positions(
    follower: Follower, corridors: Corridors, guesses: Array, spans: Array
) -> tuple[Array, Array]:
    """Where fixes taken `spans` (n,) from now will be, and their variance about that: both
    (owners, n, D). A trip that has arrived stays at its destination."""
    table, (z, _), axes = follower.table, kalman.parts(follower.table), follower.axes
    guesses, shares = (values.repeat(len(spans)) for values in likely(guesses))
    column = np.arange(len(guesses)) % len(spans)
    cell, route = guesses["owner"] * len(spans) + column, guesses["route"]
    kalman.predict(table, guesses, spans[column])

    # The route bends, so try the phase at several values, and the offset given each.
    P = guesses["covariance"]
    lean = P[:, PHASE] / np.sqrt(P[:, PHASE, PHASE, None])
    states = guesses["state"] + NODES[:, None, None] * lean
    phase = states[..., PHASE]
    root, rest = (
        table.roots(route, phase),
        P[:, z[:, None], z] - lean[:, z, None] * lean[:, None, z],
    )
    means = kalman.position(table, route, states) @ axes.T
    variances = ((root @ rest * root).sum(axis=-1) + table.noise[route]) @ (axes**2).T
    if len(axes) > len(z):  # Off the filter's axes, a trip is like any other on its route.
        u, on = on_grid(table.progress, phase, route)[..., 0], route % follower.free
        unseen = np.eye(len(axes)) - axes @ axes.T
        means += on_grid(corridors.mean, u, on) @ unseen
        variances += on_grid(corridors.sd, u, on) ** 2 @ unseen**2
    mean, variance = means.mean(axis=0), variances.mean(axis=0) + means.var(axis=0)

    # The mean of two routes lies on neither. Weiszfeld's steps move it to the spatial median.
    centre = total(cell, shares, mean)
    for _ in range(8):
        pulls = shares / np.sqrt(((mean - centre[cell]) ** 2 + variance / 4).sum(axis=1))
        centre = total(cell, pulls / np.bincount(cell, pulls)[cell], mean)
    variance = total(cell, shares, variance + (mean - centre[cell]) ** 2)
    return centre.reshape(-1, len(spans), len(axes)), variance.reshape(-1, len(spans), len(axes))


def remaining(follower: Follower, guesses: Array, level: float) -> Array:
    """The least, the median and the most time still to go, (owners, 3), if on some route."""
    table = follower.table
    guesses, shares = likely(guesses[guesses["route"] != follower.free])
    route, state = guesses["route"], guesses["state"]
    phase = state[:, PHASE]
    left = np.maximum(1 - phase, LEAST_LEFT)
    surge = on_grid(table.surge, phase, route)[:, 0] * -np.expm1(-SURGE_RATE * left) / SURGE_RATE
    slopes = np.column_stack([np.ones(len(left)), left, surge])
    variance = np.einsum("gi,gij,gj->g", slopes, guesses["covariance"][:, :3, :3], slopes)
    variance += on_grid(table.doubt, phase, route)[:, 0]
    variance += PACE_RENEWAL * table.pace[route] * left**3 / 3
    mean = np.log(left * table.duration[route]) - state[:, PACE] - surge * state[:, SURGE] / left
    sd, levels = np.sqrt(np.log1p(variance / left**2)), 0.5 + np.array([-0.5, 0, 0.5]) * level
    return np.exp(quantiles(guesses["owner"], shares, mean[:, None], sd[:, None], levels))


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
