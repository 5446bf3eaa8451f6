"""Seeded simulators, for lessons that need the truth and for work with no connection."""

from typing import Any

import numpy as np

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track

# Metres. Places are complex numbers, so that turning an arm is a multiplication.
ARM, BOX, INNER, OUTER = 50.0, 11.0, 2.0, 6.0
ARMS = {"south": 1, "east": 1j, "north": -1, "west": -1j}
ODD_KINDS = ("U-turn", "swerve", "wrong way")


def crossing(seed: Any = 0, per_route: int = 100, odd: int = 0) -> Tracks:
    """Cars on the 19 routes of an intersection, shuffled, seen once a second with 0.3 m of noise.

    `odd` more tracks follow them, labelled "U-turn", "swerve" and "wrong way" in turn.
    """
    rng = np.random.default_rng(seed)
    routes = _routes()
    names = list(routes)
    order = rng.permutation(np.repeat(names, as_count(per_route, "per_route", 0))).tolist()
    paths = [(name, routes[name]) for name in order]
    for index in range(as_count(odd, "odd", 0)):
        kind = ODD_KINDS[index % len(ODD_KINDS)]
        paths.append((kind, _odd_path(kind, routes[rng.choice(names)], rng)))
    tracks = (_drive(path, rng, index, label) for index, (label, path) in enumerate(paths))
    return Tracks(tracks, ["x (m)", "y (m)"])


def fan(
    seed: Any = 0,
    count: int = 50,
    points: int = 25,
    spread: tuple[float, float] = (0.1, 2.0),
    noise: float = 0.05,
) -> Tracks:
    """1-D tracks over 10 s whose standard deviation grows from spread[0] to spread[1]."""
    rng = np.random.default_rng(seed)
    tracks = []
    for index in range(as_count(count, "count", 0)):
        u = (np.arange(points) + np.pad(rng.uniform(-0.4, 0.4, points - 2), 1)) / (points - 1)
        first, second = rng.standard_normal(2)
        departure = first * np.cos(1.5 * u) + second * np.sin(1.5 * u)
        path = 3 * np.sin(5 * u) + (spread[0] + (spread[1] - spread[0]) * u**2) * departure
        tracks.append(Track(path + rng.normal(0, noise, points), 10 * u, index, "fan"))
    return Tracks(tracks, ["y (m)"])


def _routes() -> dict[str, Array]:
    """Each route's centre line, drawn as if from the south and then turned to its arm."""
    routes: dict[str, Array] = {}
    for arm, turn in ARMS.items():
        moves = {
            "left": (INNER, 1j, INNER),
            "ahead, inner lane": (INNER, 1, INNER),
            "ahead, outer lane": (OUTER, 1, OUTER),
            "right": (OUTER, -1j, OUTER),
        }
        if arm != "west":
            moves["wide left"] = (OUTER, 1j, OUTER)
        routes |= {f"{arm} {name}": turn * _line(*move) for name, move in moves.items()}
    return routes


def _line(lane: float, turn: complex, exit_lane: float) -> Array:
    """Up a lane to the box, through it on a cubic Bezier curve, and away after turning."""
    s = np.linspace(0, 1, 40)
    enter, leave = lane - BOX * 1j, turn * (exit_lane + BOX * 1j)
    pull = 0.45j * max(abs(leave - enter), 15.0 if turn == -1 else 0.0)
    controls = enter, enter + pull, leave - turn * pull, leave
    weights = (1 - s) ** 3, 3 * (1 - s) ** 2 * s, 3 * (1 - s) * s**2, s**3
    bend = sum(weight * point for weight, point in zip(weights, controls, strict=True))
    road = 1j * (ARM - BOX) * s[1:]
    return np.concatenate([enter - road[::-1], np.asarray(bend), leave + turn * road])


def _odd_path(kind: str, path: Array, rng: np.random.Generator) -> Array:
    if kind == "U-turn":
        return rng.choice(list(ARMS.values())) * _line(INNER, -1, OUTER)
    if kind == "wrong way":
        return path[::-1]
    along = np.linspace(0, 1, len(path)) - rng.choice([0.2, 0.8])
    return path + rng.choice([-5, 5]) * _leftward(path) * np.exp(-((along / 0.08) ** 2))


def _leftward(path: Array) -> Array:
    return 1j * np.exp(1j * np.angle(np.gradient(path)))


def _drive(path: Array, rng: np.random.Generator, index: int, label: str) -> Track:
    """One car: its own speed, its own slowing for the junction, its own drift in the lane."""
    s = np.linspace(0, 1, len(path))
    drift = rng.normal(0, [0.3, 0.2, 0.15]) @ np.cos(np.pi * np.outer([0, 1, 2], s))
    path = path + drift * _leftward(path)
    slowing = rng.uniform(0.2, 0.45) * np.exp(-((np.abs(path) / 18) ** 2))
    speed = rng.uniform(6, 10) * (1 - slowing) * np.exp(rng.normal(0, 0.06) * (2 * s - 1))
    arrivals = np.append(0, np.cumsum(np.abs(np.diff(path)) / speed[1:]))
    t = np.arange(rng.uniform(0, 0.3), arrivals[-1], 1.0)
    places = np.interp(t, arrivals, path)
    points = np.column_stack([places.real, places.imag]) + rng.normal(0, 0.3, (len(t), 2))
    return Track(points, t - t[0], index, label)
