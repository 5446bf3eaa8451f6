"""Spoiled and partial tracks with a known truth, for the tests and benchmarks/scenes.py."""

from dataclasses import replace

import numpy as np

import gptraj_nb as gt


def halves(tracks, seed=0):
    """A random half of each track's steps."""
    rng, sizes = np.random.default_rng(seed), [len(track) // 2 + 1 for track in tracks]
    starts = [
        rng.integers(len(track) - size + 1) for track, size in zip(tracks, sizes, strict=True)
    ]
    return [t.part(slice(a, a + n)) for t, a, n in zip(tracks, starts, sizes, strict=True)]


def sideways(track, offsets):
    """Moved across the line from its start to its end."""
    east, north = track.points[-1] - track.points[0]
    across = np.array([-north, east]) / np.hypot(east, north)
    return replace(track, points=track.points + np.multiply.outer(offsets, across))


def detour(track, size):
    """Out by `size` and back, over the middle half of its duration."""
    u = gt.aligned(track)[0]
    return sideways(track, size * np.cos(np.pi * np.clip(2 * u - 1, -0.5, 0.5)) ** 2)


def slowed(track, factor):
    return replace(track, t=track.t[0] + factor * (track.t - track.t[0]))


def stopped(track, duration):
    """Standing at its middle fix, and reporting as often as before."""
    middle, count = len(track) // 2, int(duration / np.median(np.diff(track.t)))
    rows = np.sort(np.append(np.arange(len(track)), np.full(count, middle)))
    delays = np.clip(np.arange(len(rows)) - middle, 0, count) * duration / count
    return replace(track, points=track.points[rows], t=track.t[rows] + delays)


def backwards(track):
    return replace(track, points=track.points[::-1])


def straight_lines(like, count, seed=0):
    """Between random places in the area of these tracks, at their pace."""
    rng, points = np.random.default_rng(seed), np.vstack([track.points for track in like])
    ends = rng.uniform(points.min(axis=0), points.max(axis=0), (count, 2, points.shape[1]))
    first = like[0]
    return [
        replace(first, points=np.linspace(*pair, len(first)), id=None, label=None) for pair in ends
    ]


def bus_line(whole, partial, seed=0, label=None):
    """Whole trips on a winding 9 km line, and trips recorded for 30 to 80% of it."""
    rng, s = np.random.default_rng(seed), np.linspace(0, 1, 2000)
    heading = 1.2 * np.sin(5 * s) + 0.8 * np.tanh(30 * (s - 0.6))
    road = np.cumsum(4.5 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    trips = []
    for index in range(whole + partial):
        pace, traffic = rng.uniform(1100, 1400), 0.15 * rng.normal(size=3)
        pace *= np.exp(traffic @ np.sin(np.outer([3, 8, 17], s) + rng.uniform(0, 6, (3, 1))))
        arrivals = np.cumsum(pace) / len(s)
        t = np.linspace(arrivals[0], arrivals[-1], int(arrivals[-1] / 15))
        u = np.interp(t, arrivals, s)
        drift = np.cos(np.outer(u, [0, 4, 9])) @ rng.normal(0, 5, (3, 2))
        points = np.transpose([np.interp(u, s, axis) for axis in road.T]) + drift
        trip = gt.Track(rng.normal(points, 4), 3600 * index + t, index, label)
        if index >= whole:
            share = rng.uniform(0.3, 0.8)
            start = rng.choice([0, 1 - share, rng.uniform(0, 1 - share)])
            trip = trip.part((u >= start) & (u <= start + share))
        trips.append(trip)
    return trips
