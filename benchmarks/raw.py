"""From raw recordings to routes: cutting, bad data and discovery, with default settings.

python benchmarks/raw.py
python benchmarks/raw.py --peers    also times MovingPandas, which takes a minute or more
"""

import sys
import time
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from importlib.resources import files
from pathlib import Path

import numpy as np

import gptraj_nb as gt
from common import U, seconds, table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from measures import clustered
from recordings import ferry_crossings, lane, scattered
from scenarios import sideways

WEEK = str(files("gptraj_nb.datasets") / "harbour.csv.gz")


def path_sd(model: gt.RouteModel) -> float:
    """The root mean square distance of the route's trips from its mean."""
    return np.sqrt(model.predict(U)[1].sum(axis=1).mean())


def length(model: gt.RouteModel) -> float:
    return np.linalg.norm(np.diff(model.predict(U)[0], axis=0), axis=1).sum()


def band_change(scene: gt.Scene, clean: gt.Scene) -> str:
    """The busiest route's path sd against that of the scene without the bad data."""
    spoiled, sound = (path_sd(next(iter(routes.values()))) for routes in (scene, clean))
    return f"band {spoiled / sound - 1:+.1%}"


def week() -> Iterator[list]:
    scene = gt.learn_scene(gt.read_tracks(WEEK))
    found = [(way, trip.label) for way, trip in ferry_crossings(scene.trips) if trip is not None]
    yield ["ferry crossings found in the raw week", f"{len(found)} of 218"]
    for way in sorted({way for way, _ in found}):
        routes = [route for other, route in found if other == way]
        route = max(set(routes) - {None}, key=routes.count)
        share = f"{routes.count(route)} of {len(routes)}"
        yield [f"those {way} on one route", f"{share}; path sd {path_sd(scene[route]):.0f} m"]
    widths = {route: path_sd(model) / length(model) for route, model in scene.items()}
    tight = np.mean([widths.get(route, np.inf) <= 0.1 for route in scene.trips.labels])
    yield ["the week's trips, and routes", f"{len(scene.trips):,}; {len(scene)}"]
    yield ["trips on routes with a path sd of at most 10% of their length", f"{tight:.1%}"]
    yield ["the widest route's path sd over its length", f"{max(widths.values()):.1%}"]


def whole_trips() -> Iterator[list]:
    sets = {"CROSS": "cross", "CASIA": "casia", "ferry": "ferry", "motion capture": "mocap"}
    for name, load in sets.items():
        tracks = getattr(gt.datasets, load)()
        same = len(set(tracks) & set(gt.trips(tracks))) / len(tracks)
        yield [f"{name} unchanged by `trips`", f"{same:.1%}"]


def bad_data() -> Iterator[list]:
    rng, ferry = np.random.default_rng(0), gt.datasets.ferry()
    points = np.vstack([track.points for track in ferry])
    odd = scattered(rng, 20, points.min(axis=0), points.max(axis=0))
    scene = gt.learn_scene(ferry.unlabelled() + odd)
    flagged = f"{scene.flag(odd).sum()} flagged; {len(scene)} routes"
    yield ["the ferry and 20 random straight tracks", flagged]

    north = ferry.labelled("to Manhattan").unlabelled()
    (first, *rest), off = north[:57], [sideways(track, 1000) for track in north[57:]]
    clean, wild = gt.learn_scene(north[:57]), sideways(first, 5000 * (np.arange(len(first)) == 6))
    for name, spoiled in {"one fix 5 km off": wild, "one half trip": first.head(0.5)}.items():
        scene = gt.learn_scene([spoiled, *rest])
        caught = f"{scene.flag(off).mean():.0%} caught; {band_change(scene, clean)}"
        yield [f"{name} among 57, then tracks 1 km off", caught]

    pairs = {
        "200 tracks, and 2 that lie 60 sd away": (lane(rng, 200), lane(rng, 2, 60)),
        "188 walkers, and 2 who go the wrong way": (
            lane(rng, 188, sd=0.5, length=20),
            lane(rng, 2, sd=0.5, length=-20),
        ),
    }
    for name, (usual, odd) in pairs.items():
        scene, clean = gt.learn_scene(usual + odd), gt.learn_scene(usual)
        yield [name, f"{scene.flag(odd).sum()} flagged; {band_change(scene, clean)}"]


def lanes() -> Iterator[list]:
    sets = {
        "25 lanes of 5 tracks, 20 sd apart": [(20 * k, 1000) for k in range(25)],
        "2 opposite lanes of 5": [(0, 100), (4, -100)],
    }
    for name, layout in sets.items():
        counts = []
        for rng in map(np.random.default_rng, range(10)):
            tracks = [track for y, size in layout for track in lane(rng, 5, y, length=size)]
            counts.append(len(gt.learn_scene(tracks)))
        yield [name, f"{len(layout)} routes in {counts.count(len(layout))} of 10 draws"]
    for name, tracks in {"CROSS": gt.datasets.cross(), "CASIA": gt.datasets.casia()}.items():
        routes = len(gt.learn_scene(tracks.unlabelled()))
        yield [f"{name}, count not given", f"{routes} routes; {clustered(tracks, None):.1%} right"]


def cost(tracks: gt.Tracks) -> np.ndarray:
    """Seconds and peak bytes of learning a scene."""
    elapsed = seconds(lambda: gt.learn_scene(tracks), 1)
    tracemalloc.start()
    gt.learn_scene(tracks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([elapsed, peak])


def speed(peers: bool) -> Iterator[list]:
    ours = seconds(lambda: gt.learn_scene(gt.read_tracks(WEEK)), 2)
    yield ["the week, from file to scene", f"{ours:.1f} s"]
    if peers:
        theirs = moving_pandas()
        yield ["MovingPandas' gap and stop splitters", f"{theirs:.0f} s, {theirs / ours:.0f}x ours"]
    # Ten fleets sail the first two days again, each with its own errors of position.
    rng, days = np.random.default_rng(0), [track.head(2 / 7) for track in gt.datasets.harbour()]
    fleets = gt.Tracks(replace(t, points=rng.normal(t.points, 3)) for _ in range(10) for t in days)
    more = cost(fleets) / cost(fleets[: len(days)])
    yield ["ten times the trips", f"{more[0]:.1f}x the time; {more[1]:.1f}x the memory"]


def moving_pandas() -> float:
    """Seconds to split the week at gaps of 15 minutes, then at stops of 2 minutes within 100 m."""
    import movingpandas as mpd
    import pandas as pd

    fixes = pd.read_csv(WEEK, parse_dates=["time"])
    vessels = mpd.TrajectoryCollection(fixes, "mmsi", t="time", x="longitude", y="latitude")
    start = time.perf_counter()
    pieces = mpd.ObservationGapSplitter(vessels).split(gap=timedelta(minutes=15))
    mpd.StopSplitter(pieces).split(max_diameter=100, min_duration=timedelta(minutes=2))
    return time.perf_counter() - start


if __name__ == "__main__":
    with gt.report_progress(lambda *_: None):
        parts = week(), whole_trips(), bad_data(), lanes(), speed("--peers" in sys.argv)
        table(["measure", "result"], (row for part in parts for row in part))
