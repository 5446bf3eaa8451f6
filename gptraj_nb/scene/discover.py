"""Finding routes among unlabelled tracks."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import eigh
from scipy.spatial.distance import squareform

from gptraj_nb.arrays import Array
from gptraj_nb.model.summarise import chunks
from gptraj_nb.progress import progress
from gptraj_nb.scene.distances import squared_distances
from gptraj_nb.scene.merging import merged
from gptraj_nb.scene.scoring import Scorer, Shape
from gptraj_nb.scene.slices import sliced
from gptraj_nb.tracks.track import Track

# Distances are quadratic in cost, so they cover a sample; the other tracks are classified.
SAMPLE = 2_000
TRACKS_PER_GROUP = 12
NEIGHBOURS = 7
REFINEMENTS = 3


def discover(tracks: list[Track], routes: int | None = None, align: str = "distance") -> Array:
    """A cluster number for each track. With routes=None, as many clusters as are distinct."""
    if routes == 1 or len(tracks) == 1:
        return np.zeros(len(tracks), dtype=int)
    pieces = []
    with progress("Finding routes", len(tracks)) as advance:
        for chunk in chunks(tracks):
            pieces.append(sliced(chunk, align).positions)
            advance(len(chunk))
    positions = np.concatenate(pieces)
    rows = _sample(positions, max(SAMPLE, 4 * (routes or 0)))
    sample = positions[rows]
    clusters = _clustered(sample, routes)
    everyone = np.empty(len(tracks), dtype=int)
    if len(sample) < len(tracks):
        scorer = _scorer(sample, clusters)
        everyone = np.concatenate(
            [scorer.log_likelihoods(piece).argmax(axis=1) for piece in pieces]
        )
    everyone[rows] = clusters
    return everyone


def _sample(positions: Array, most: int) -> Array:
    """Rows picked by their position, so that the order of the tracks does not matter."""
    order = np.lexsort(positions[:, [0, -1]].reshape(len(positions), -1).T)
    return order[np.random.default_rng(0).permutation(len(order))[:most]]


def _clustered(sample: Array, routes: int | None) -> Array:
    squares = squared_distances(sample)
    tree = linkage(np.sqrt(squareform(squares[0], checks=False)), "ward")
    groups = max(len(sample) // TRACKS_PER_GROUP, min(len(sample) // 2, 20), 2 * (routes or 1))
    # Tracks more than half their own size apart are not on one route.
    reaches = sample.shape[1] * (np.ptp(sample, axis=1) ** 2).sum(axis=1) / 4
    by_gaps = merged(squares, reaches, _cut(tree, groups), routes)
    # Groups that straddle two lanes can bridge them, so every cluster must survive a halving.
    halves = _refined(sample, _halved(sample, by_gaps))
    by_gaps = _refined(sample, merged(squares, reaches, halves, routes))
    if routes is None:
        return by_gaps
    # Gaps find rare routes, but miss lanes that touch. Keep whichever cuts fewest ties.
    affinity = _affinity(squares[0], routes)
    rivals = [
        by_gaps,
        _refined(sample, _cut(tree, routes)),
        _refined(sample, _spectral(affinity, routes)),
    ]
    return min(rivals, key=lambda clusters: (-clusters.max(), _normalised_cut(affinity, clusters)))


def _cut(tree: Array, count: int) -> Array:
    return fcluster(tree, count, "maxclust") - 1


def _halved(sample: Array, clusters: Array) -> Array:
    halves = 2 * clusters
    for cluster in np.flatnonzero(np.bincount(clusters) >= TRACKS_PER_GROUP):
        members = sample[clusters == cluster]
        halves[clusters == cluster] += _cut(linkage(members.reshape(len(members), -1), "ward"), 2)
    return np.unique(halves, return_inverse=True)[1]


def _affinity(squares: Array, routes: int) -> Array:
    """How strongly each two tracks are tied, on the scale of their own nearest neighbours."""
    nth = max(1, min(NEIGHBOURS, len(squares) // routes // 2))
    scales = np.sqrt(np.partition(squares, nth, axis=1)[:, nth] + 1e-12 * squares.max() + 1e-300)
    affinity = np.exp(-np.minimum(squares / np.outer(scales, scales), 50))
    np.fill_diagonal(affinity, 0)
    return affinity


def _spectral(affinity: Array, count: int) -> Array:
    roots = np.sqrt(affinity.sum(axis=1) + 1e-3)
    top = len(affinity) - count, len(affinity) - 1
    places = eigh(affinity / np.outer(roots, roots), subset_by_index=top)[1]
    places /= np.linalg.norm(places, axis=1, keepdims=True) + 1e-300
    return _cut(linkage(places, "ward"), count)


def _normalised_cut(affinity: Array, clusters: Array) -> float:
    """The sum over clusters of the share of their ties that lead outside."""
    members = np.eye(clusters.max() + 1)[clusters]
    ties = members.T @ affinity @ members
    return float((1 - np.diag(ties) / ties.sum(axis=1)).sum())


def _refined(sample: Array, clusters: Array) -> Array:
    """Move tracks to their likeliest cluster a few times, emptying none."""
    for _ in range(REFINEMENTS):
        moved = _scorer(sample, clusters).log_likelihoods(sample).argmax(axis=1)
        if (moved == clusters).all() or len(np.unique(moved)) <= clusters.max():
            break
        clusters = moved
    return clusters


def _scorer(sample: Array, clusters: Array) -> Scorer:
    floor = np.full(sample.shape[1:], (1e-5 * np.ptp(sample, axis=(0, 1)).max() or 1.0) ** 2)
    return Scorer([Shape.of_positions(sample[clusters == k], floor) for k in np.unique(clusters)])
