"""Accuracy on CROSS and CASIA, and on the ferry and the simulated crossing. Takes two minutes.

python benchmarks/accuracy.py
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import gptraj_nb as gt
from common import table
from gptraj_nb.lessons import peers
from gptraj_nb.tracks.place import place

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import measures
import scenarios


def compression() -> Iterator[list]:
    """The worst route and axis, against Eq. 8-9 over one `fit_gp` a track."""
    sets = {
        "CROSS": gt.datasets.cross(),
        "ferry": gt.datasets.ferry(),
        "motion capture": gt.datasets.mocap(),
    }
    for name, tracks in sets.items():
        routes = measures.by_label(tracks).values()
        errors = np.max([measures.compression_errors(route) for route in routes], axis=0)
        supports = [gt.learn(route).support for route in routes]
        yield [
            name,
            f"{errors[0]:.3f}",
            f"{errors[1]:.3f}",
            f"{min(supports)} to {max(supports)}",
            f"{errors[2]:.1%}",
        ]


def local_kernels() -> Iterator[list]:
    """Held-out error of `fit_local` over that of `fit_gp`, on the 15 motion-capture signals."""
    trials = gt.datasets.mocap()
    for every in (2, 5, 10):
        ratios = measures.local_error_ratios(trials, every)
        yield [f"1 in {every}", f"{np.mean(ratios):.2f}x", f"{max(ratios):.2f}x"]


def nearest_neighbour(learned: gt.Tracks, unseen: gt.Tracks, share: float = 1) -> float:
    """Over every stretch of this share of the learned tracks, in steps of a twentieth."""
    u, starts = np.linspace(0, 1, 33), np.arange(0, 1.001 - share, 0.05)
    known = np.vstack([place(learned).at(start + share * u) for start in starts])
    new = place(unseen).at(u).reshape(len(unseen), -1)
    nearest = cdist(new, known.reshape(len(known), -1)).argmin(axis=1) % len(learned)
    return np.mean(np.array(learned.labels)[nearest] == unseen.labels)


def promp_errors(learned: gt.Tracks, unseen: gt.Tracks) -> np.ndarray:
    """`completion_errors` for ProMP, given the progress and conditioned on the same points.

    It gets the best of four noise levels, chosen on the unseen tracks.
    """
    models = {label: peers.fit_promp(route) for label, route in measures.by_label(learned).items()}
    scale = np.mean([route.moments.variance.mean() for route in gt.learn_scene(learned).values()])

    def errors(track: gt.Track, noise: float) -> list[float]:
        model, u, seen = models[track.label], gt.aligned(track)[0], len(track.head(0.5))
        for row in np.unique(np.linspace(0, seen - 1, 33).round().astype(int)):
            model = model.condition_position(track.points[row], noise * np.eye(2), u[row])
        return measures.path_errors(model.mean_trajectory(measures.FINE.copy()), track)

    noises = scale * np.array([1e-3, 1e-2, 0.1, 1])
    return np.min(
        [np.mean([errors(track, noise) for track in unseen], axis=0) for noise in noises], axis=0
    )


def scene_figures(tracks: gt.Tracks) -> dict[str, str]:
    learned, unseen = tracks[::2], tracks[1::2]
    scene = gt.learn_scene(learned)
    mean, given, inferred = measures.completion_errors(
        gt.learn_scene(learned, align="time"), unseen
    )
    promp = promp_errors(learned, unseen)
    found = len(gt.learn_scene(tracks.unlabelled()))
    halves = [scene.forecast(track.head(0.5)).route for track in unseen]
    fragments = gt.Tracks(scenarios.halves(unseen))
    return {
        "alignment picked": scene.align,
        "unseen points inside the 95% band": f"{measures.scene_coverage(scene, unseen):.1%}",
        "classified right": f"{measures.classified(scene, unseen):.2%}",
        "the same, by nearest neighbour": f"{nearest_neighbour(learned, unseen):.2%}",
        "a route left out, mean AUC": f"{measures.left_out_auc(learned, unseen):.3f}",
        "false alarms at a 1% setting": f"{scene.flag(unseen).mean():.1%}",
        "the same, by `Scene(models)`": f"{gt.Scene(dict(scene)).flag(unseen).mean():.1%}",
        "the same, from 1, 2 and 3 tracks a route": ", ".join(
            f"{measures.false_alarms_from(count, learned, unseen):.1%}" for count in (1, 2, 3)
        ),
        "clustered right, count given": f"{measures.clustered(tracks, len(scene)):.2%}",
        "routes found, count not given": f"{found} of {len(scene)}",
        "clustered right, count not given": f"{measures.clustered(tracks, None):.2%}",
        "a random half classified right": f"{measures.classified(scene, fragments):.1%}",
        "the same, by nearest stored half": f"{nearest_neighbour(learned, fragments, 0.5):.1%}",
        "those halves flagged": f"{scene.flag(fragments).mean():.1%}",
        "route named from the first half": f"{np.mean(np.array(halves) == unseen.labels):.1%}",
        "second half's error, progress given": f"{given[0] / mean[0]:.2f}x",
        "the same, by ProMP": f"{promp[0] / mean[0]:.2f}x",
        "distance to the path, progress inferred": f"{inferred[1] / mean[1]:.2f}x",
        "the same, by ProMP with progress given": f"{promp[1] / mean[1]:.2f}x",
    }


if __name__ == "__main__":
    with threadpool_limits(1):
        header = [
            "tracks",
            "mean RMSE, K = 10",
            "sd RMSE, K = 10",
            "default K",
            "its worst mean error / sd",
        ]
        table(header, compression())
        table(["frames fitted", "mean", "worst signal"], local_kernels())
        loaders = {
            "CROSS": gt.datasets.cross,
            "CASIA": gt.datasets.casia,
            "ferry": gt.datasets.ferry,
            "simulated crossing": gt.datasets.crossing,
        }
        columns = [scene_figures(load()) for load in loaders.values()]
        table(["", *loaders], ([key, *(column[key] for column in columns)] for key in columns[0]))
