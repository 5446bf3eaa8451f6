"""Seeded simulators of demonstrated movements, which agree in shape and differ in timing."""

from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track

# Millimetres: places that the pen passes, as complex numbers.
LETTERS = {
    "S": [0, -9 + 4j, -19 - 3j, -10 - 14j, 1 - 25j, -9 - 34j, -21 - 29j],
    "W": [0, 4 - 17j, 9 - 30j, 17 - 9j, 25 - 30j, 30 - 17j, 34],
    "l": [0, 12 + 9j, 21 + 28j, 17 + 40j, 12 + 27j, 16 + 5j, 28 + 1j],
    "G": [0, -13 + 3j, -24 - 12j, -17 - 29j, -2 - 27j, 1 - 17j, -11 - 15j],
}
RATE = 100  # Samples a second.


def handwriting(seed: Any = 0, count: int = 7, letter: str = "S", noise: float = 0.02) -> Tracks:
    """A letter written `count` times from one start, from rest to rest in about 1.5 s."""
    if letter not in LETTERS:
        raise ValueError(f"letter must be one of {', '.join(LETTERS)}, not {letter!r}.")
    rng, places = np.random.default_rng(seed), np.array(LETTERS[letter])
    tracks = []
    for index in range(as_count(count, "count", 0)):
        slips = rng.normal(0, 0.7, (len(places), 2)) @ [1, 1j]
        slips[0] = 0
        own = places * np.exp(rng.normal(0, 0.06) + 1j * rng.normal(0, 0.05)) + slips
        t, s = _timing(rng, 1.5)
        pen = CubicSpline(np.linspace(0, 1, len(own)), own)(s**2 * (3 - 2 * s))
        points = rng.normal(np.column_stack([pen.real, pen.imag]), noise)
        tracks.append(Track(points, t, index, letter))
    return Tracks(tracks, ["x (mm)", "y (mm)"])


def gait(seed: Any = 0, count: int = 20, noise: float = 0.3) -> Tracks:
    """Hip and knee angles over strides of about 1.1 s, whose peaks come early or late."""
    rng, tracks = np.random.default_rng(seed), []
    for index in range(as_count(count, "count", 0)):
        t, s = _timing(rng, 1.1)
        swing, stance, stride = rng.normal([60, 17, 20], [2.5, 1.5, 1.2])
        hip = 10 + stride * np.cos(2 * np.pi * s) + 5 * np.exp(-(((s - 0.82) / 0.1) ** 2))
        knee = 4 + stance * np.exp(-(((s - 0.16) / 0.09) ** 2))
        knee += swing * np.exp(-(((s - 0.72) / 0.12) ** 2))
        angles = np.column_stack([hip, knee]) + rng.normal(0, 1, 2)
        tracks.append(Track(rng.normal(angles, noise), t, index, "stride"))
    return Tracks(tracks, ["hip (degrees)", "knee (degrees)"])


def _timing(rng: np.random.Generator, seconds: float) -> tuple[Array, Array]:
    """Sample times, and how far the movement has come at each: its pace rises and falls."""
    t = np.arange(round(RATE * seconds * np.exp(rng.normal(0, 0.12)))) / RATE
    waves = np.cos(np.pi * np.outer((t[1:] + t[:-1]) / (2 * t[-1]), [1, 2, 3]))
    done = np.append(0, np.exp(waves @ rng.normal(0, [0.15, 0.12, 0.08])).cumsum())
    return t, done / done[-1]
