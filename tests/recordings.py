"""Simulated raw recordings whose trips are known. Metres and seconds."""

import numpy as np
from scipy.signal import lfilter

import gptraj_nb as gt


def journey(places, waits, speed, every=1.0, ramp=0.1):
    """Wait at each place for its time, then go straight to the next. Returns t and points."""
    places, clock, knots, path = np.array(places, dtype=float), 0.0, [], []
    for here, there, wait in zip(places, [*places[1:], places[-1]], waits, strict=True):
        time = np.linalg.norm(there - here) / speed
        # The first and last `ramp` of the time is at half speed.
        shares = np.array([0, 0, ramp / 2, 1 - 1.5 * ramp]) / (1 - ramp)
        knots += [clock, *(clock + wait + time * np.array([0, ramp, 1 - ramp]))]
        path += list(here + np.outer(shares, there - here))
        clock += wait + time
    t = np.arange(0, clock, every)
    return t, np.transpose([np.interp(t, knots, column) for column in np.transpose(path)])


def jittered(rng, points, sd, memory=0.0):
    """GPS error, which `memory` makes drift from fix to fix."""
    noise = rng.normal(0, sd * np.sqrt(1 - memory**2), points.shape)
    return points + lfilter([1], [1, -memory], noise, axis=0)


def bus_line(rng, stops=12, circular=False):
    turns = np.linspace(0, 2 * np.pi, stops + 1)[:-1]
    turns = turns if circular else np.cumsum(rng.choice([-np.pi / 3, 0, 0, np.pi / 3], stops))
    steps = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(300, 700, (stops, 1))
    line = np.vstack([[0, 0], np.cumsum(steps, axis=0)])
    return line - circular * np.outer(np.linspace(0, 1, stops + 1), line[-1])


def bus(rng, line, trips=1, every=1.0, sd=3.0, memory=0.0):
    """Stops and red lights of up to 90 s, and a layover of 5 to 15 minutes between trips."""
    places, waits = [line[0]], [0.0]
    for _ in range(trips):
        line = line if np.allclose(places[-1], line[0]) else line[::-1]
        places += list(line[1:])
        waits += [*rng.choice([0, 15, 20, 30, 45, 90], len(line) - 2), rng.uniform(300, 900)]
    t, points = journey(places, [*waits[:-1], 0], rng.uniform(8, 11), every)
    return gt.Track(jittered(rng, points, sd, memory), t)


def van(rng, trips=8, every=5.0, sd=8.0, memory=0.9):
    """Deliveries of 5 to 40 minutes at random places, with a red light at a corner on the way."""
    places, waits = [np.zeros(2)], [3600.0]
    for _ in range(trips):
        step = rng.uniform(500, 2500, 2) * rng.choice([-1, 1], 2)
        places += [places[-1] + step * [1, 0], places[-1] + step]
        waits += [rng.uniform(0, 60), rng.uniform(300, 2400)]
    t, points = journey(places, waits, 10, every)
    return gt.Track(jittered(rng, points, sd, memory), t)


def shuttle(rng, trips=10, wait=0.5, fixes=30, sd=0.001, speed=1.0):
    """Back and forth over a unit length, waiting about `wait` times as long as a trip takes."""
    places = [[k % 2, 0.3 * (k % 2)] for k in range(trips + 1)]
    waits = wait / speed * rng.uniform(0.7, 1.3, trips + 1)
    t, points = journey(places, waits, speed, 1 / fixes / speed)
    return gt.Track(jittered(rng, points, sd), t)


def car_at_a_red_light(rng, longest=90.0):
    """Seen by a camera for about ten seconds of driving."""
    places = [[0, 0], [rng.uniform(40, 50), 0], rng.choice([[100, 0], [55, 50]])]
    t, points = journey(places, [0, rng.uniform(0, longest), 0], rng.uniform(8, 12), 0.2)
    return gt.Track(jittered(rng, points, 0.1), t)


def car_in_town(rng, lights=10, trips=1):
    """Blocks of 100 to 600 m with waits of up to 90 s, and half an hour or more between trips."""
    blocks = rng.uniform(100, 600, (lights, 1)) * np.eye(2)[rng.integers(2, size=lights)]
    steps = np.vstack([[0, 0], *((-1) ** k * blocks[:: (-1) ** k] for k in range(trips))])
    waits = rng.uniform(0, 90, len(steps))
    waits[lights:-1:lights] = rng.uniform(1800, 7200, trips - 1)
    t, points = journey(steps.cumsum(axis=0), waits, 12)
    return gt.Track(jittered(rng, points, 3, 0.8), t)


def aircraft(rng, airports, trips=4):
    """Seen once a minute, but not on the ground, nor for up to a third of each flight."""
    times, paths, clock, here = [], [], 0.0, 0
    for _ in range(trips):
        there = (here + rng.integers(1, len(airports))) % len(airports)
        t, ground = journey(airports[[here, there]], [0, 0], 220, 60.0)
        height = np.minimum(rng.choice([9e3, 1e4, 11e3]), 10 * np.minimum(t, t[-1] - t))
        lost = rng.uniform(0.2, 0.45) + np.array([0, rng.uniform(0, 0.33)])
        seen = (height > 1000) & ((t < lost[0] * t[-1]) | (t > lost[1] * t[-1]))
        times.append(clock + t[seen])
        paths.append(np.column_stack([jittered(rng, ground, 100), height])[seen])
        clock, here = clock + t[-1] + rng.uniform(1800, 7200), there
    return gt.Track(np.vstack(paths), np.concatenate(times))


def parked(rng, fixes=500, sd=5.0, memory=0.0, every=5.0):
    return gt.Track(jittered(rng, np.full((fixes, 2), 1e3), sd, memory), every * np.arange(fixes))


def lane(rng, count, offset=0.0, sd=1.0, length=1000.0, label=None):
    """Straight tracks, each with its own offset from the lane. A negative length runs backwards."""
    u = np.linspace(0, 1, 30)
    line = np.column_stack([length * (u - 0.5), np.full(len(u), offset)])
    paths = (line + rng.normal(0, sd, 2) for _ in range(count))
    return [gt.Track(rng.normal(path, sd / 4), u, label=label) for path in paths]


def scattered(rng, count, low, high):
    """Straight tracks between random places in a box."""
    return [gt.Track(np.linspace(*rng.uniform(low, high, (2, 2)), 15)) for _ in range(count)]


def network(rng, routes=200):
    """Bent routes of 200 m to 20 km, with 3 to 150 trips each, all over one square."""
    tracks = []
    for label in range(routes):
        start = rng.uniform(0, 2e4, 2) @ [1, 1j]
        way = 10 ** rng.uniform(2.3, 4.3) * np.exp(2j * np.pi * rng.random())
        bend, sd = rng.normal(0, 0.15), rng.uniform(0.002, 0.02)
        for _ in range(int(3 * 50 ** rng.random())):
            u = np.linspace(0, 1, rng.integers(10, 40))
            aside = bend * np.sin(np.pi * u) + rng.normal(0, sd, 3) @ np.cos(np.outer([0, 3, 6], u))
            path = start + way * (u + 1j * aside)
            tracks.append(gt.Track(np.column_stack([path.real, path.imag]), label=label))
    return tracks


def ferry_crossings(trips):
    """For each labelled ferry crossing, the trip of the raw week that matches it, or None.

    A match begins and ends within five minutes of it, and holds its middle fix.
    """
    spans = np.array([trip.t[[0, -1]] for trip in trips])
    matches = []
    for crossing in gt.datasets.ferry():
        middle = crossing.in_frame(trips.frame).points[len(crossing) // 2]
        near = (trips[k] for k in np.flatnonzero(abs(spans - crossing.t[[0, -1]]).max(1) <= 300))
        found = (trip for trip in near if abs(trip.points - middle).sum(axis=1).min() < 1)
        matches.append((crossing.label, next(found, None)))
    return matches
