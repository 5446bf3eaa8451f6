"""Speed against ProMP, gmr and scikit-learn, as ratios in one run. Takes under two minutes.

python benchmarks/speed.py

Every method runs on one BLAS thread, once to warm up and then twice, of which the better counts.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import gptraj_nb as gt
from common import U, by_route, seconds, simulated, table
from gptraj_nb.lessons import peers

# scikit-learn fits each curve apart, so it is timed on curves of about this many points in all,
# taken evenly from the set, and its time is scaled up by their share of the points.
SCIKIT_LEARN_POINTS = 400
# ProMP's time grows with the cube of the dimensions; past this many it takes minutes.
PROMP_DIMENSIONS = 10


def timed(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def handwriting(letters: int, demonstrations: int) -> Iterator[gt.Track]:
    """Pen strokes of 100 to 200 points that all start at the origin, each at its own pace."""
    rng, waves = np.random.default_rng(0), np.arange(1, 9)
    for letter in range(letters):
        shape = rng.normal(0, 3, (8, 2)) / (2 + waves[:, None])
        for size in rng.integers(100, 201, demonstrations):
            s = np.linspace(0, 1, size)
            s = s + np.sin(np.pi * np.outer(s, [1, 2])) @ rng.normal(0, [0.03, 0.015])
            stroke = np.cos(np.pi * np.outer(s, waves) + waves) @ rng.normal(shape, abs(shape) / 12)
            stroke = rng.normal(stroke, 0.002)
            yield gt.Track(stroke - stroke[0], label=letter)


def pedestrians(routes: int, people: int) -> Iterator[gt.Track]:
    """Walks of about 300 video frames between a few corners, with drift, sway and jitter."""
    rng = np.random.default_rng(0)
    for route in range(routes):
        corners = rng.normal(2, 3, (4, 2)).cumsum(axis=0)
        for size in rng.integers(250, 351, people):
            t, s = np.arange(size) / 25, np.exp(rng.normal(0, 0.02, size).cumsum()).cumsum()
            stops = np.linspace(s[0], s[-1], 4)
            way = np.transpose([np.interp(s, stops, c) for c in rng.normal(corners, 0.4).T])
            sway = np.outer(np.sin(rng.normal(5.5, 0.6) * t), rng.normal(0, 0.03, 2))
            drift = rng.normal(0, 0.01, (size, 2)).cumsum(axis=0)
            yield gt.Track(rng.normal(way + sway + drift, 0.02), t, label=route)


def learning() -> Iterator[list]:
    """Learn every route at default settings, and predict it at 100 places."""
    sets = {
        "CROSS": gt.datasets.cross(),
        "CASIA": gt.datasets.casia(),
        "ferry": gt.datasets.ferry(),
        "motion capture, 5 trials": gt.datasets.mocap(),
        "handwriting, 10 letters of 7 strokes": handwriting(10, 7),
        "handwriting, 2 letters of 80 strokes": handwriting(2, 80),
        "100 pedestrians of 300 points": pedestrians(4, 25),
        "50 uneven tracks of 100 to 600 points": simulated(50, (100, 600), routes=2),
        "1,000 uneven tracks of 8 to 25 points": simulated(1000, (8, 25)),
        "100 even 1-D tracks of 50 to 100 points": simulated(100, (50, 100), 1, even=True),
        "20 uneven 50-D tracks of 50 to 100 points": simulated(20, (50, 100), 50),
    }
    for name, tracks in sets.items():
        yield [name, *learning_ratios(by_route(tracks))]


def learning_ratios(routes: list[list[gt.Track]]) -> list[str]:
    def on_all(method: peers.Method) -> Callable[[], object]:
        return lambda: [method(tracks, U) for tracks in routes]

    learn = on_all(lambda tracks, u: gt.learn(tracks).predict(u)[0])
    first, ours = seconds(learn, 1), timed(learn)
    promp = timed(on_all(peers.promp)) if routes[0][0].dimensions <= PROMP_DIMENSIONS else None
    rivals = [promp, timed(on_all(peers.gmr)), scikit_learn(routes), timed(on_all(peers.averaged))]
    ratios = (f"{rival / ours:.3g}x" if rival else "not run" for rival in rivals)
    return [f"{ours:.3f}", f"{first:.3f}", *ratios]


def scikit_learn(routes: list[list[gt.Track]]) -> float:
    pairs = (gt.aligned(track)[:2] for tracks in routes for track in tracks)
    curves = [(u, y) for u, points in pairs for y in points.T]
    total = sum(len(u) for u, _ in curves)
    some = curves[:: max(total // SCIKIT_LEARN_POINTS, 1)]
    took = timed(lambda: [peers.scikit_learn_gp(u, y).predict(U) for u, y in some])
    return took * total / sum(len(u) for u, _ in some)


def single_fits() -> Iterator[list]:
    """One GP for each of some curves, with every fifth point held out."""
    trial = gt.datasets.mocap()[0]
    sets = {
        "10 ferry crossings": gt.datasets.ferry()[::22],
        "6 CASIA tracks": gt.datasets.casia()[::250],
        "600 motion-capture frames": [gt.Track(trial.points[:600], trial.t[:600])],
    }
    for name, tracks in sets.items():
        for kernel in ("squared_exponential", "matern32"):
            fits = (partial(fit, kernel=kernel) for fit in (gt.fit_gp, peers.scikit_learn_gp))
            (ours, error), (theirs, their_error) = (held_out(fit, tracks) for fit in fits)
            yield [
                name,
                kernel,
                f"{ours:.3f}",
                f"{theirs / ours:.1f}x",
                f"{error / their_error:.2f}",
            ]


def held_out(fit: Callable, tracks: list[gt.Track]) -> tuple[float, float]:
    """The time to fit the tracks' first coordinates, and the error at the points held out."""
    curves = [(gt.aligned(t)[0], t.points[:, 0], np.arange(len(t)) % 5 == 2) for t in tracks]
    errors = [fit(x[~held], y[~held]).predict(x[held])[0] - y[held] for x, y, held in curves]
    took = timed(lambda: [fit(x[~held], y[~held]) for x, y, held in curves])
    return took, np.sqrt(np.mean(np.concatenate(errors) ** 2))


def operations() -> Iterator[list]:
    """What has no counterpart in the other libraries."""
    trips = by_route(trip for trip in gt.learn_scene(gt.datasets.harbour()).trips if trip.label)
    harbour = [gt.learn(tracks) for tracks in trips]
    crossing = gt.learn_scene(gt.datasets.cross())
    track, x = gt.datasets.cross()[0], np.linspace(0, 1, 1200)
    y = np.random.default_rng(0).normal(np.sin(40 * x**2), 0.05)
    jobs = {
        f"fit the harbour's {sum(map(len, trips)):,} trips, route by route": lambda: [
            gt.learn(tracks) for tracks in trips
        ],
        f"compress its {len(trips)} routes at default K": lambda: [
            model.with_support(None).curves for model in harbour
        ],
        "compress CROSS's 19 routes at K = 30": lambda: crossing.with_support(30),
        "add a track to a CROSS route, and predict": lambda: (
            crossing[track.label].add(track).predict(U)
        ),
        "fit_local on 1,200 points": lambda: gt.fit_local(x, y),
    }
    for name, work in jobs.items():
        yield [name, f"{timed(work):.4f}"]


if __name__ == "__main__":
    # Every library is at its quickest on these small matrices with one BLAS thread.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        rivals = ["ProMP", "gmr", "scikit-learn", "interpolate and average"]
        table(["tracks", "ours (s)", "its first run (s)", *rivals], learning())
        header = ["curves", "kernel", "fit_gp (s)", "scikit-learn", "held-out error, ours / theirs"]
        table(header, single_fits())
        table(["operation", "ours (s)"], operations())
