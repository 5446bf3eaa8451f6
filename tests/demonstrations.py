"""Kinds of demonstrations, each made in its own way, and the measures of a movement's model."""

from functools import partial

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

import gptraj_nb as gt

U = np.linspace(0, 1, 201)


def reaches(seed=0, count=7):
    """Minimum-jerk reaches in 3-D over an obstacle, from one start to one goal, without noise."""
    rng, tracks = np.random.default_rng(seed), []
    for _ in range(count):
        t = np.linspace(0, rng.uniform(1.5, 2.5), 150)
        s = np.linspace(0, 1, 150)
        s = s + rng.normal(0, 0.04) * np.sin(np.pi * s)
        s = 10 * s**3 - 15 * s**4 + 6 * s**5
        arcs = np.sin(np.pi * np.outer(s, [1, 2]))
        lift = rng.normal([[0, 0, 0.2], [0, 0, 0]], [[0.02], [0.008]])
        tracks.append(gt.Track([0.3, -0.2, 0.1] + np.outer(s, [0.2, 0.5, 0]) + arcs @ lift, t))
    return tracks


def homing(seed=0, count=7, points=400):
    """Pen strokes from scattered starts that come to rest at the origin, each with its wobble."""
    rng, tracks = np.random.default_rng(seed), []
    knots = np.linspace(0, 1, 12)
    shape = 40 * (1 - knots[:, None]) * np.column_stack([np.cos(5 * knots), np.sin(7 * knots + 1)])
    for _ in range(count):
        wander = rng.normal(0, 0.9, (12, 2))
        wander[-1] = 0
        stroke = CubicSpline(knots, shape + wander[::-1].cumsum(axis=0)[::-1])
        s = np.linspace(0, 1, points)
        s = s + np.sin(np.pi * np.outer(s, [1, 2, 4])) @ rng.normal(0, [0.04, 0.015, 0.005])
        tracks.append(gt.Track(stroke(np.sin(np.pi * s / 2)), np.linspace(0, 4, points)))
    return tracks


def peaks(seed=0, count=20, noise=0.01):
    """Two narrow peaks, each shifted by about its own width."""
    rng, tracks = np.random.default_rng(seed), []
    t = np.linspace(0, 1, 120)
    for _ in range(count):
        places, heights = rng.normal([0.3, 0.7], 0.045), rng.normal([1, 0.7], 0.06)
        signal = np.exp(-0.5 * ((t[:, None] - places) / 0.045) ** 2) @ heights
        tracks.append(gt.Track(rng.normal(signal, noise), 2 * t))
    return tracks


def forces(seed=0, count=20):
    """A foot's vertical force: two humps, a pace that changes abruptly, and heavy-tailed sizes."""
    rng, tracks = np.random.default_rng(seed), []
    for _ in range(count):
        t = np.linspace(0, 1, rng.integers(60, 90))
        marks = np.append(0, rng.dirichlet([25] * 4).cumsum())
        s = PchipInterpolator(marks, np.linspace(0, 1, 5))(t)
        sizes = [800, 260] + 15 * rng.standard_t(5, 2)
        force = np.sin(np.pi * np.outer(s, [1, 3])) @ sizes
        tracks.append(gt.Track(rng.normal(force, 4), 0.01 * np.arange(len(t))))
    return tracks


KINDS = {
    "letter S": gt.datasets.handwriting,
    "letter W": partial(gt.datasets.handwriting, letter="W"),
    "reaches": reaches,
    "homing": homing,
    "gait": gt.datasets.gait,
    "peaks": peaks,
    "forces": forces,
}


def swing(model, u, moves):
    """How far the mean moves anywhere, over how far the via-points at `u` are moved."""
    shift = model.through(u, model.exact(u)[0] + moves).mean(U) - model.exact(U)[0]
    return np.linalg.norm(shift, axis=1).max() / np.linalg.norm(moves, axis=1).max()


def peak_acceleration(t, points):
    return np.linalg.norm(CubicSpline(t, points)(t, 2), axis=1).max()


def sample_acceleration(tracks, align="time"):
    """The peak acceleration of 100 samples, over that of the tracks once noise is smoothed out."""
    alone = [gt.learn([track]) for track in tracks]
    own = max(peak_acceleration(each.times(U), each.exact(U)[0]) for each in alone)
    model = gt.learn(tracks, align=align)
    return max(peak_acceleration(model.times(U), path) for path in model.sample(U, 100, 0)) / own


def whole_share(model, tracks, level=0.95):
    """The share of the tracks that lie inside the whole-curve band from end to end."""
    placed = model.placed(tracks)
    lower, upper = model.band(placed.u, level, whole=True)
    outside = ((placed.points < lower) | (placed.points > upper)).any(axis=1)
    return 1 - np.logical_or.reduceat(outside, placed.starts).mean()
