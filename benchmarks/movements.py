"""Movements: via-points against ProMP, samples, elastic alignment against fdasrsf, whole bands.

Needs movement_primitives. The comparison with fdasrsf runs where that is installed.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import gptraj_nb as gt
from common import by_route, seconds, table
from gptraj_nb.lessons.peers import fit_promp

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from demonstrations import KINDS, U, sample_acceleration, swing, whole_share

SEEDS = range(3)
VIA_ROWS = ([0, 100, 200], [50, 100, 150], [20, 80, 160])
# ProMP's noise at a via-point, as shares of the demonstrations' variance. The best one counts.
NOISES = (1e-6, 1e-3, 1e-2, 1e-1, 1)


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def via_points(kind: str) -> list:
    ours, theirs, swings = [], [], []
    for seed in SEEDS:
        tracks = KINDS[kind](seed, 11)
        model, promp = gt.learn(tracks[:6]), fit_promp(tracks[:6])
        variance = model.exact(U)[1].mean() * np.eye(model.dimensions)
        for path in model.placed(tracks[6:]).at(U):
            for rows in VIA_ROWS:
                ours.append(rms(model.through(U[rows], path[rows]).mean(U) - path))
                for noise in NOISES:
                    adapted = promp
                    for row in rows:
                        adapted = adapted.condition_position(path[row], noise * variance, U[row])
                    theirs.append(rms(adapted.mean_trajectory(U.copy()) - path))
        moves = np.sqrt(variance) * 3
        swings += [swing(model, [u], [move]) for u in (0, 0.3, 1) for move in moves]
    best = np.reshape(theirs, (-1, len(NOISES))).mean(axis=0).min()
    drag = seconds(lambda: [model.through(U[rows], path[rows]).band(U) for _ in range(10)]) / 10
    return [kind, f"{np.mean(ours) / best:.2f}x", f"{max(swings):.2f}x", f"{1000 * drag:.1f} ms"]


def samples(kind: str) -> list:
    hardest = (
        max(sample_acceleration(KINDS[kind](seed, 7), align) for seed in SEEDS)
        for align in ("time", "distance", "elastic")
    )
    return [kind, *(f"{ratio:.2f}x" for ratio in hardest)]


def elastic(kind: str) -> list:
    rows = []
    for seed in SEEDS:
        tracks = KINDS[kind](seed, 60)
        seen, unseen = tracks[:20], tracks[20:]
        warped, timed = gt.learn(seen, align="elastic"), gt.learn(seen)
        widths = [np.diff(model.band(U, exact=True), axis=0).mean() for model in (warped, timed)]
        height = np.mean([track.points[:, -1].max() for track in seen])
        kept = [model.exact(U)[0][:, -1].max() / height for model in (warped, timed)]
        rows.append([widths[0] / widths[1], gt.coverage(warped.band, unseen), *kept])
    width, *shares = np.mean(rows, axis=0)
    return [kind, f"{width:.2f}x", *(f"{share:.1%}" for share in shares)]


def against_fdasrsf(kind: str) -> list:
    from fdasrsf import fdawarp

    tracks = KINDS[kind](0, 20)
    even = np.linspace(0, 1, len(tracks[0]))
    signals = gt.learn(tracks).placed(tracks).at(even)[:, :, 0].T.copy()
    ours = seconds(lambda: gt.learn(tracks, align="elastic"), 2)
    theirs = seconds(lambda: fdawarp(signals, even).srsf_align(parallel=False, verbose=False), 2)
    return [kind, f"{1000 * ours:.0f} ms", f"{theirs:.1f} s", f"{theirs / ours:.0f}x"]


def whole(name: str, routes: list, align: str = "time") -> list:
    """Learned from 20 and from 50 tracks of each route, and tried on the others."""
    shares = (
        np.mean([whole_share(gt.learn(r[:count], align=align), r[count:]) for r in routes])
        for count in (20, 50)
    )
    return [name, align, *(f"{share:.1%}" for share in shares)]


def whole_rows():
    rng = np.random.default_rng(0)
    for name, tracks, shuffles in (
        ("CROSS", gt.datasets.cross(), 1),
        ("CASIA", gt.datasets.casia(), 1),
        ("ferry", gt.datasets.ferry(), 10),
    ):
        routes = [route for route in by_route(tracks) if len(route) > 70] * shuffles
        routes = [[route[i] for i in rng.permutation(len(route))] for route in routes]
        yield from (whole(name, routes, align) for align in ("time", "distance"))
    for kind, simulate in KINDS.items():
        routes = [simulate(seed, 100) for seed in range(15)]
        yield from (whole(kind, routes, align) for align in ("time", "elastic"))


if __name__ == "__main__":
    table(["via-points", "error against ProMP", "swing", "a drag"], map(via_points, KINDS))
    table(["hardest of 100 samples", "by time", "by distance", "elastic"], map(samples, KINDS))
    header = ["elastic", "band against time's", "coverage", "height kept", "height kept by time"]
    table(header, map(elastic, ("gait", "peaks", "forces")))
    if find_spec("fdasrsf"):
        header = ["20 signals", "elastic learn", "fdasrsf's registration", "ratio"]
        table(header, map(against_fdasrsf, ("peaks", "forces")))
    table(["whole tracks in the 95% band", "aligned by", "20 tracks", "50 tracks"], whole_rows())
