"""How each accuracy figure is measured, for the tests and for benchmarks/accuracy.py."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score
from sklearn.metrics.cluster import contingency_matrix

import gptraj_nb as gt

FINE = np.linspace(0, 1, 401)


def by_label(tracks):
    return {label: tracks.labelled(label) for label in sorted(set(tracks.labels))}


def rmse(a, b):
    """The worst axis's root mean square difference."""
    return np.sqrt(np.mean((a - b) ** 2, axis=0)).max()


def compression_errors(tracks):
    """Against Eq. 8-9 over one `fit_gp` a track: the RMSE of the mean and of the standard
    deviation at K = 10, and the mean's largest error at default K in standard deviations."""
    pairs = [gt.aligned(track)[:2] for track in tracks]
    exact = [
        gt.combine([gt.fit_gp(u, points[:, d]) for u, points in pairs]).predict(FINE)
        for d in range(tracks[0].dimensions)
    ]
    mean, variance = np.transpose(exact, (1, 2, 0))
    ten, default = gt.learn(tracks, support=10).predict(FINE), gt.learn(tracks).predict(FINE)
    worst = (abs(default[0] - mean) / variance**0.5).max()
    return rmse(ten[0], mean), rmse(ten[1] ** 0.5, variance**0.5), worst


def local_error_ratio(x, y, truth, used):
    """Held-out error of the local fit over that of the global one."""
    held = ~used & (x > x[used].min()) & (x < x[used].max())
    local, whole = (fit(x[used], y[used]).predict(x[held])[0] for fit in (gt.fit_local, gt.fit_gp))
    return rmse(local, truth[held]) / rmse(whole, truth[held])


def local_error_ratios(tracks, every):
    signals = [(track.t, y) for track in tracks for y in track.points.T]
    return [local_error_ratio(x, y, y, np.arange(len(x)) % every == 0) for x, y in signals]


def scene_coverage(scene, unseen):
    groups = by_label(unseen)
    shares = [gt.coverage(scene[label].band, group) for label, group in groups.items()]
    return np.average(shares, weights=[sum(map(len, group)) for group in groups.values()])


def classified(scene, unseen):
    return np.mean(np.array(scene.classify(unseen)) == unseen.labels)


def left_out_auc(learned, unseen):
    """How well the anomaly score finds each route in turn when it was not learned."""
    areas = []
    for label in by_label(learned):
        scene = gt.learn_scene(track for track in learned if track.label != label)
        areas.append(roc_auc_score(np.array(unseen.labels) == label, scene.anomaly(unseen)))
    return np.mean(areas)


def false_alarms_from(count, learned, unseen):
    """At a 1% setting, over five scenes that each learn `count` random tracks of every route."""
    rng, routes, shares = np.random.default_rng(0), by_label(learned).values(), []
    for _ in range(5):
        few = [route[k] for route in routes for k in rng.permutation(len(route))[:count]]
        shares.append(gt.learn_scene(few).flag(unseen).mean())
    return np.mean(shares)


def clustered(tracks, routes):
    """The share of tracks on the right route, under the best one-to-one matching of names."""
    found = gt.learn_scene(tracks.unlabelled(), routes).classify(tracks)
    counts = contingency_matrix(tracks.labels, found)
    return counts[linear_sum_assignment(-counts)].sum() / len(tracks)


def path_errors(path, track, align="time"):
    """From the track's second half to `path` on FINE: at equal progress, and at its nearest."""
    seen = len(track.head(0.5))
    u, rest = gt.aligned(track, align)[0][seen:], track.points[seen:]
    matched = np.transpose([np.interp(u, FINE, column) for column in path.T])
    return [np.linalg.norm(matched - rest, axis=1).mean(), cdist(rest, path).min(axis=1).mean()]


def completion_errors(scene, unseen):
    """Mean `path_errors` of the route's mean, and of completions with progress given and not."""
    errors = []
    for track in unseen:
        model, half = scene[track.label], track.head(0.5)
        progress = gt.aligned(track, scene.align)[0][len(half) - 1]
        guesses = model, model.complete(half, progress), model.complete(half)
        errors.append(
            [path_errors(guess.predict(FINE)[0], track, scene.align) for guess in guesses]
        )
    return np.mean(errors, axis=0)
