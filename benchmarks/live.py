"""Forecasts and alarms: the harbour's last two days on a scene of its first five, and other sets.

python benchmarks/live.py
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import gptraj_nb as gt
from common import table
from gptraj_nb.tracks.place import interpolated
from gptraj_nb.tracks.trips import cut

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import traffic

SHARES = (0.1, 0.25, 0.5, 0.75)
SPOILERS = {
    "normal": lambda trip: trip,
    "twice as fast": lambda trip: traffic.paced(trip, 2),
    "twice as slow": lambda trip: traffic.paced(trip, 0.5),
    "stopped 10 minutes": lambda trip: traffic.halted(trip, 600),
    "1 km detour": lambda trip: traffic.detoured(trip, 1000),
}


def harbour():
    """The scene, the last two days' recordings, and those of their trips that are normal."""
    week = gt.datasets.harbour()
    split = min(track.t[0] for track in week) + 5 * 86_400
    scene = gt.learn_scene([one.part(one.t < split) for one in week if one.t[0] < split])
    later = scene.adopted([one.part(one.t >= split) for one in week if one.t[-1] >= split])
    trips = cut(later, scene.limits).trips
    rows = scene.assess(trips, cut=False)
    found = zip(trips, rows["route"], rows["flagged"], strict=True)
    return scene, later, [trip.with_label(route) for trip, route, odd in found if not odd]


def followed(scene, trips):
    """What `scene.forecast` would say after each fix, for all the trips at once."""
    outlook = scene.outlook(trips[0].clock != "none")
    return outlook, outlook.follower.run(trips)


def history(trips, horizon):
    """At each fix but the first and last: the neighbours' features, the time to go, the move over
    the horizon, and that move at constant velocity."""
    parts = []
    for trip in trips:
        t, points = trip.t[1:-1], trip.points[1:-1]
        velocity = (points - trip.points[:-2]) / (t - trip.t[:-2])[:, None]
        origin = np.broadcast_to(trip.points[0], points.shape)
        features = np.hstack([points, velocity * horizon * 100 / 180, 0.3 * origin])
        move = interpolated(trip.t, trip.points, t + horizon).reshape(points.shape) - points
        parts.append((features, trip.t[-1] - t, move, velocity * horizon))
    return map(np.concatenate, zip(*parts, strict=True))


def accuracy(name, scene, trips, horizon):
    known, known_left, known_move, _ = history([t for t in scene.trips if t.label], horizon)
    features, left, move, straight = history(trips, horizon)
    near = KDTree(known).query(features, 10)[1]
    outlook, guesses = followed(scene, trips)
    inner = np.concatenate([np.r_[False, np.ones(len(t) - 2, bool), False] for t in trips])
    early, likeliest, late = outlook.remaining(guesses, 0.9)[inner].T
    mean, variance = (part[inner, 0] for part in outlook.positions(guesses, np.array([horizon])))
    miss = mean - np.concatenate([trip.points for trip in trips])[inner] - move
    under_way = left >= horizon
    ours, theirs, constant = (
        np.linalg.norm(error[under_way], axis=1)
        for error in (miss, np.median(known_move[near], axis=1) - move, straight - move)
    )

    def ratio(errors, others):
        return f"{errors.mean() / others.mean():.2f} / {np.median(errors) / np.median(others):.2f}"

    return [
        name,
        ratio(np.abs(likeliest - left), np.abs(np.median(known_left[near], axis=1) - left)),
        ratio(ours, theirs),
        ratio(ours, constant),
        f"{np.mean((early <= left) & (left <= late)):.1%}",
        f"{np.mean((np.abs(miss) <= 1.96 * np.sqrt(variance))[under_way]):.1%}",
    ]


def calibration(name, scene, trips):
    outlook, guesses = followed(scene, trips)
    probabilities, sizes = outlook.probabilities(guesses), np.array(list(map(len, trips)))
    truth = np.repeat([list(scene).index(trip.label) for trip in trips], sizes)
    sure, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth

    def error(rows):
        bins = np.minimum(10 * sure[rows], 9).astype(int)
        return f"{np.abs(np.bincount(bins, (sure - right)[rows])).sum() / len(bins):.3f}"

    seen = [sizes.cumsum() - sizes + [len(t.head(share)) - 1 for t in trips] for share in SHARES]
    return [name, len(trips), *map(error, seen), error(slice(None))]


def alarms(scene, trips):
    rows = scene.monitor().update(*traffic.stream(trips))
    first = rows[rows["flagged"]].groupby("id").first()
    shares = [(t - trips[k].t[0]) / np.ptp(trips[k].t) for k, t in first["time"].items()]
    return f"{len(first) / len(trips):.1%}", f"{np.median(shares):.2f}" if shares else ""


def replayed(scene, recordings, normal):
    """The share of the normal trips that alarm, or just after which their vessel does."""
    rows = scene.monitor().update(*traffic.stream(recordings))
    first = rows[rows["flagged"]].groupby(["id", "start"], as_index=False).first()
    ids = np.array([recording.id for recording in recordings])[first["id"]]
    start, raised = first["start"].to_numpy(), first["time"].to_numpy()
    return np.mean([((ids == t.id) & (start < t.t[-1]) & (raised > t.t[0])).any() for t in normal])


def cost(scene, tracks, batch):
    """Microseconds a fix."""
    monitor, fixes = scene.monitor(), traffic.stream(tracks)
    start = time.process_time()
    for row in range(0, len(fixes[0]), batch):
        monitor.update(*(column[row : row + batch] for column in fixes))
    return f"{(time.process_time() - start) / len(fixes[0]) * 1e6:.0f}"


def main():
    port, recordings, normal = harbour()
    ferry, cars = gt.datasets.ferry(), gt.datasets.crossing(seed=1, per_route=50)
    sets = {
        "harbour": (port, normal, 180.0),
        "ferry": (gt.learn_scene(ferry[:150]), ferry[150:], 180.0),
        "buses": (gt.learn_scene(traffic.buses(160)), traffic.buses(600, seed=1), 180.0),
        "flights": (gt.learn_scene(traffic.flights(180)), traffic.flights(300, seed=1), 180.0),
        "cars": (gt.learn_scene(gt.datasets.crossing(per_route=50)), cars, 3.0),
    }
    print("Errors are ratios of means / of medians; positions are 3 minutes (cars: 3 s) ahead.")
    header = ["arrival to neighbours'", "position to neighbours'", "to constant velocity's"]
    rows = (accuracy(name, *parts) for name, parts in sets.items())
    table(["set", *header, "90% arrival holds", "95% band holds"], rows)

    labelled = {name: parts[:2] for name, parts in sets.items()}
    for name, tracks in (("CROSS", gt.datasets.cross()), ("CASIA", gt.datasets.casia())):
        labelled[name] = gt.learn_scene(tracks[::2]), tracks[1::2]
    header = [f"calibration error at {share:.0%}" for share in SHARES]
    rows = (calibration(name, *parts) for name, parts in labelled.items())
    table(["set", "trips", *header, "all fixes"], rows)

    rows = [[name, alarms(*parts)[0]] for name, parts in labelled.items()]
    rows.insert(0, ["harbour, uncut recordings", f"{replayed(port, recordings, normal):.1%}"])
    table(["set", "normal trips that alarm at 1%"], rows)

    # Few crossings fall in the last two days, so the harbour's scene has seen these.
    rows = (
        [name, *(cell for scene, trips in ((port, ferry), sets["ferry"][:2]) for cell in
                 alarms(scene, [spoil(trip) for trip in trips]))]
        for name, spoil in SPOILERS.items()
    )  # fmt: skip
    table(["ferry", "alarms on the harbour", "median share seen", "on its own", "seen"], rows)

    junction = sets["cars"][0]
    u = np.linspace(0, 1, 400)
    dense = [
        replace(car, points=interpolated(car.t, car.points, u * car.t[-1]), t=u * car.t[-1])
        for car in cars[:50]
    ]
    rows = [
        ["19 routes", 100, cost(junction, cars, 100)],
        ["19 routes", 1000, cost(junction, cars, 1000)],
        ["19 routes, tracks of 400 fixes", 1000, cost(junction, dense, 1000)],
        ["harbour", 100, cost(port, recordings, 100)],
        ["harbour", 1000, cost(port, recordings, 1000)],
    ]
    table(["scene", "fixes a batch", "microseconds a fix"], rows)


if __name__ == "__main__":
    main()
