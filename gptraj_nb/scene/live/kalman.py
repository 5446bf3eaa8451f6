"""An extended Kalman filter for a *guess*: that some object is on some route.

The state is the phase, the logarithm of the pace, the surge, the offset from the mean in standard
deviations, and the offset's drift. Guesses are rows of a record array, filtered all at once.
"""

import numpy as np
from scipy.special import gammaln

from gptraj_nb.arrays import Array
from gptraj_nb.model.paths import on_grid
from gptraj_nb.scene.live.timetable import SURGE_RATE, Timetable

PHASE, PACE, SURGE = 0, 1, 2
FIELDS = [
    ("owner", int),  # the number of its object
    ("route", int),
    ("weight", float),  # its log probability
    ("prior", float),  # what that was before any fix
    ("claim", float),  # the same from the path alone, however oddly it was timed
    ("entry", float),  # the phase at which it began
    ("taken", float),  # the time since then, in route durations, and
    ("covered", float),  # the phase; both weighted by how steady the route is there
    ("coasting", bool),  # whether it took the last fix for a wild one
]
# Of the Student t by which a fix may miss its prediction.
DEGREES = 12.0
# Over a trip, the pace's variance is renewed this many times.
PACE_RENEWAL = 1.0
# A miss of more standard deviations moves the state less, and the pace stays within this factor:
# a guess that has lost its object must not run away.
FURTHEST, MOST_PACE = 15.0, 10.0
# In phase: how far from the route's own end a trip's may lie.
OVERRUN = 0.05


def parts(table: Timetable) -> tuple[Array, Array]:
    """Where the offset and its drift lie in the state."""
    offset = 3 + np.arange(table.mean.shape[-1])
    return offset, offset + len(offset)


def guessed(table: Timetable, owner: Array, route: Array, phase: Array, sd: Array) -> Array:
    """New guesses, at `phase` give or take `sd`, and otherwise like any trip on their route."""
    z, v = parts(table)
    size = v[-1] + 1
    guesses = np.zeros(
        len(owner), [*FIELDS, ("state", float, size), ("covariance", float, (size, size))]
    )
    guesses["owner"], guesses["route"] = owner, route
    state, P = guesses["state"], guesses["covariance"]
    state[:, PHASE], state[:, PACE] = phase, table.pace[route] / 2
    P[:, PHASE, PHASE], P[:, PACE, PACE], P[:, SURGE, SURGE] = sd**2, table.pace[route], 1
    slow, quick = table.rates[route].T[..., None]
    P[:, z, z], P[:, z, v], P[:, v, z], P[:, v, v] = 1, slow, slow, slow * (slow + quick)
    return guesses


def predict(table: Timetable, guesses: Array, elapsed: Array) -> None:
    """Move the guesses on in time: x = f(x), P = F P F' + Q."""
    route, state = guesses["route"], guesses["state"]
    h = elapsed / table.duration[route] * np.exp(state[:, PACE])
    F, Q = np.zeros((2, *guesses["covariance"].shape))

    # The surge is an Ornstein-Uhlenbeck process, and the phase its integral.
    reach = on_grid(table.surge, state[:, PHASE] + h / 2, route)[:, 0] / SURGE_RATE
    lost = -np.expm1(-SURGE_RATE * h)
    F[:, PHASE, PHASE] = F[:, PACE, PACE] = 1
    F[:, PHASE, SURGE], F[:, SURGE, SURGE] = reach * lost, 1 - lost
    Q[:, PHASE, PHASE] = reach**2 * (2 * (SURGE_RATE * h - lost) - lost**2)
    Q[:, PHASE, SURGE] = Q[:, SURGE, PHASE] = reach * lost**2
    Q[:, SURGE, SURGE] = lost * (2 - lost)
    Q[:, PACE, PACE] = PACE_RENEWAL * table.pace[route] * h

    # So is the drift, and the offset a leaky integral of it. Q keeps their variance steady.
    (z, v), (slow, quick) = parts(table), table.rates[route].T[..., None]
    a, b = np.exp(-slow * h[:, None]), np.exp(-quick * h[:, None])
    carried, variance = (a - b) / (quick - slow), slow * (slow + quick)
    F[:, z, z], F[:, z, v], F[:, v, v] = a, carried, b
    Q[:, z, z] = -np.expm1(-2 * slow * h[:, None]) - carried * (2 * a * slow + carried * variance)
    Q[:, z, v] = Q[:, v, z] = slow * (1 - a * b) - carried * b * variance
    Q[:, v, v] = variance * (1 - b**2)

    state[:] = np.einsum("gij,gj->gi", F, state)
    state[:, PHASE] += h * (table.tracks[route] > 0)
    F[:, PHASE, PACE] = h
    guesses["covariance"] = F @ guesses["covariance"] @ F.mT + Q


def correct(table: Timetable, guesses: Array, points: Array) -> tuple[Array, Array, Array]:
    """Each guess's state and covariance once its fix is seen, and the fix's log likelihood."""
    route, prior, P = guesses["route"], guesses["state"], guesses["covariance"]
    seen, (z, _) = ~np.isnan(points), parts(table)
    noise = np.where(seen, table.noise[route], 1)[..., None] * np.eye(len(z))
    H, state = np.zeros((*points.shape, prior.shape[1])), prior
    for _ in range(2):  # The route is straightened where the last pass put the object.
        phase = np.clip(state[:, PHASE], 0, 1)
        H[..., PHASE], H[..., z] = table.velocity(route, phase), table.roots(route, phase)
        H[~seen] = 0
        miss = np.where(seen, points - on_grid(table.mean, phase, route), 0)
        miss += H[..., PHASE] * phase[:, None] - np.einsum("gas,gs->ga", H, prior)
        HP = H @ P
        S = HP @ H.mT + noise
        inverse = np.linalg.inv(S)
        pull = np.einsum("gab,gb->ga", inverse, miss)
        square = (miss * pull).sum(axis=1)
        pull /= np.maximum(square * (table.tracks[route] > 0) / FURTHEST**2, 1)[:, None]
        state = prior + np.einsum("gas,ga->gs", HP, pull)
        state[:, PACE] = state[:, PACE].clip(-np.log(MOST_PACE), np.log(MOST_PACE))
    P = P - HP.mT @ inverse @ HP
    size = seen.sum(axis=1)
    fit = student(square, size) - np.linalg.slogdet(S)[1] / 2

    # A trip that is still going is not past its route's end.
    over = state[:, PHASE] - np.clip(state[:, PHASE], 0, 1)
    variance = P[:, PHASE, PHASE] + OVERRUN**2
    state -= P[:, PHASE] * (over / variance)[:, None]
    return state, (P + P.mT) / 2, fit + student(over**2 / variance, 1) - student(0, 1)


def marginal(table: Timetable, guesses: Array, points: Array, sd: float) -> Array:
    """The log likelihood of each fix for any trip at its guess's phase, give or take `sd`."""
    route, phase, seen = guesses["route"], guesses["state"][:, PHASE], ~np.isnan(points)
    miss = np.where(seen, points - on_grid(table.mean, phase, route), 0)
    S = np.where(
        seen[:, None] & seen[..., None], table.covariance(route, phase, sd), np.eye(seen.shape[1])
    )
    square = (miss * np.linalg.solve(S, miss[..., None])[..., 0]).sum(axis=1)
    return student(square, seen.sum(axis=1)) - np.linalg.slogdet(S)[1] / 2


def position(table: Timetable, route: Array, state: Array) -> Array:
    """Where states (..., guesses, size) put their objects."""
    phase, offset = state[..., PHASE], state[..., parts(table)[0], None]
    return on_grid(table.mean, phase, route) + (table.roots(route, phase) @ offset)[..., 0]


def student(square: Array | float, size: Array | int) -> Array:
    """The log density of a standard Student t in `size` dimensions, at a squared distance."""
    height = (
        gammaln((DEGREES + size) / 2) - gammaln(DEGREES / 2) - size / 2 * np.log(DEGREES * np.pi)
    )
    return height - (DEGREES + size) / 2 * np.log1p(np.maximum(square, 0) / DEGREES)
