"""Simulated timed traffic of kinds unlike the harbour's, and ways to make a trip odd."""

from dataclasses import replace

import numpy as np

import gptraj_nb as gt

EAST, NORTH = 1, 1j
TRUNK = [600 * EAST, 400 * NORTH, 800 * EAST, 500 * NORTH, 300 * EAST]
STREETS = {
    "uptown": [*TRUNK, 900 * NORTH, 500 * EAST, 700 * NORTH],
    "docks": [*TRUNK, 700 * EAST, -900 * NORTH, 800 * EAST],
    "circle": [-1500 * NORTH, -1200 * EAST, 1500 * NORTH, 1200 * EAST],
}
LINES = {name: np.append(0, np.cumsum(legs)) for name, legs in STREETS.items()}
LINES["downtown"] = LINES["uptown"][::-1]


def buses(count, seed=0, every=20):
    """Buses on four lines, two of which share a trunk. They dwell at stops 400 m apart."""
    rng, tracks = np.random.default_rng(seed), []
    for index in range(count):
        label = list(LINES)[index % len(LINES)]
        arc = np.append(0, np.abs(np.diff(LINES[label])).cumsum())
        s = np.arange(0, arc[-1] + 1, 10.0)
        jams = np.convolve(rng.normal(size=len(s) + 39), np.ones(40) / 40**0.5, "valid")
        steps = 10 / (8 * np.exp(rng.normal(0, 0.07) + 0.2 * jams))
        steps[40:-20:40] += rng.exponential(12, len(steps[40:-20:40]))
        places = np.interp(s, arc, LINES[label])
        points = np.column_stack([places.real, places.imag])
        tracks.append(_sampled(points, steps, every, 6, rng, index, label))
    return tracks


def flights(count, seed=0):
    """Flights in three dimensions between three airports, with heavy-tailed doglegs."""
    rng, tracks, u = np.random.default_rng(seed), [], np.linspace(0, 1, 400)
    ports = np.array([[0, 0], [4e5, 1e5], [1e5, 3e5]])
    pairs = [(a, b) for a in range(3) for b in range(3) if a != b]
    for index in range(count):
        a, b = pairs[index % len(pairs)]
        way, waves = ports[b] - ports[a], np.arange(1, 5)
        bends = 0.012 * rng.standard_t(5, 4) / waves + [0.04, 0, 0, 0]
        aside = np.outer(bends @ np.sin(np.pi * np.outer(waves, u)), [way[1], -way[0]])
        aloft = np.minimum(1, np.minimum(u / 0.2, (1 - u) / 0.3))
        height = aloft * rng.choice([9e3, 1e4, 1.1e4])
        points = np.column_stack([ports[a] + np.outer(u, way) + aside, height])
        winds = rng.normal(0, [0.06, 0.04, 0.12]) @ [1 + 0 * u, np.cos(3 * u), u > 0.9]
        lengths = np.linalg.norm(np.gradient(points, axis=0), axis=1)
        steps = lengths / ((80 + 150 * aloft) * np.exp(winds))
        tracks.append(_sampled(points, steps, 60, [30, 30, 8], rng, index, f"{a} to {b}"))
    return tracks


def paced(trip, speed):
    return replace(trip, t=trip.t[0] + (trip.t - trip.t[0]) / speed)


def halted(trip, wait, at=0.45):
    """Standing for `wait` at this share of its fixes, and reporting all the while."""
    row, interval = int(at * len(trip)), np.median(np.diff(trip.t))
    still = trip.t[row] + np.linspace(0, wait, int(wait / interval) + 1)
    t = np.concatenate([trip.t[:row], still, trip.t[row + 1 :] + wait])
    repeats = np.where(np.arange(len(trip)) == row, len(still), 1)
    return replace(trip, points=trip.points.repeat(repeats, axis=0), t=t)


def detoured(trip, reach):
    """Bulging `reach` to one side over the middle three fifths of its time."""
    share = np.clip(((trip.t - trip.t[0]) / np.ptp(trip.t) - 0.2) / 0.6, 0, 1)
    east, north = trip.points[-1, :2] - trip.points[0, :2]
    aside = np.zeros(trip.dimensions)
    aside[:2] = np.array([north, -east]) * reach / np.hypot(east, north)
    return replace(trip, points=trip.points + np.outer(np.sin(np.pi * share) ** 2, aside))


def stream(tracks):
    """The arguments of `Monitor.update` in time order. Each track's id is its place in the list."""
    ids = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
    t = np.concatenate([track.t for track in tracks])
    points = np.concatenate([track.degrees() if track.frame else track.points for track in tracks])
    order = np.argsort(t, kind="stable")
    return ids[order], t[order], points[order]


def _sampled(points, steps, every, noise, rng, index, label):
    arrivals = np.append(0, steps[1:].cumsum())
    t = np.append(np.arange(0, arrivals[-1] - 1, every), arrivals[-1])
    seen = np.transpose([np.interp(t, arrivals, column) for column in points.T])
    return gt.Track(rng.normal(seen, noise), t + 60.0 * index, index, label)
