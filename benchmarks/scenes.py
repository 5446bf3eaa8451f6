"""Scenes on odd and partial trips.

python benchmarks/scenes.py
"""

import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import numpy as np

import gptraj_nb as gt
from common import table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import scenarios
from samples import bends

FAULTS = {
    "none": ("", lambda track: track),
    "twice as fast": ("too fast", lambda track: scenarios.slowed(track, 0.5)),
    "twice as slow": ("too slow", lambda track: scenarios.slowed(track, 2)),
    "stopped 10 minutes": ("stopped", lambda track: scenarios.stopped(track, 600)),
    "1 km detour": ("off course", lambda track: scenarios.detour(track, 1000)),
}


def faults() -> Iterator[list]:
    """Unseen ferry crossings, spoiled: the share flagged, and the share given the right reason."""
    ferry, week = gt.datasets.ferry(), gt.datasets.harbour()
    unseen = ferry[len(ferry) // 2 :]
    first, last = unseen[0].t[0], max(track.t[-1] for track in unseen)
    others = [(vessel, (vessel.t < first) | (vessel.t > last)) for vessel in week]
    harbour = [vessel.part(rows) for vessel, rows in others if rows.sum() > 1]
    scenes = gt.learn_scene(ferry[: len(ferry) // 2]), gt.learn_scene(harbour)
    for name, (reason, spoil) in FAULTS.items():
        rows = [scene.assess(map(spoil, unseen)) for scene in scenes]
        shares = ((one.groupby("id").flagged.any(), one.reason == reason) for one in rows)
        yield [name, *(f"{share.mean():.0%}" for pair in shares for share in pair)]


def bus_lines() -> Iterator[list]:
    """Unlabelled, against a model of the whole trips alone; the range over ten simulations."""
    for whole, partial in [(7, 9), (30, 70)]:
        rows = []
        for seed in range(10):
            trips = scenarios.bus_line(whole, partial, seed)
            scene = gt.learn_scene(trips)
            ours, truth = (
                scene["route 1"].summary(),
                gt.learn(trips[:whole], align=scene.align).summary(),
            )
            rows.append([len(scene), *(ours[key] / truth[key] for key in ("length", "path sd"))])
        ranges = zip(np.min(rows, axis=0), np.max(rows, axis=0), (0, 3, 2), strict=True)
        yield [
            f"{whole} whole, {partial} partial",
            *(f"{a:.{n}f} to {b:.{n}f}" for a, b, n in ranges),
        ]


def added() -> Iterator[list]:
    """Four simulated tracks and then a hundred more, over ten simulations."""
    unseen, rows = bends(1000, seed=99, even=True), []
    for seed in range(10):
        tracks = bends(104, seed=seed, even=True, label="a")
        online = reduce(gt.Scene.add, tracks[4:], gt.learn_scene(tracks[:4], align="time"))
        scenes = online, gt.learn_scene(tracks, align="time")
        rows.append([[scene.threshold(), scene.flag(unseen).mean()] for scene in scenes])
    for name, (limits, alarms) in zip(
        ("added", "at once"), np.transpose(rows, (1, 2, 0)), strict=True
    ):
        yield [name, f"{limits.min():.1f} to {limits.max():.1f}", f"{alarms.mean():.1%}"]


if __name__ == "__main__":
    table(["fault", "flagged: ferry", "named", "flagged: harbour", "named"], faults())
    table(["bus trips", "routes", "length", "path sd"], bus_lines())
    table(["104 tracks", "threshold", "false alarms at 1%"], added())
