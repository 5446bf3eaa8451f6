"""Learning a scene: one model for each label, or for each route that clustering finds."""

import warnings
from collections.abc import Hashable, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from functools import reduce
from itertools import islice

import numpy as np

from gptraj_nb.arrays import as_count
from gptraj_nb.model.learn import in_order, learnable
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.route import RouteModel, check_settings
from gptraj_nb.model.summarise import as_track, chunks, summarise_placed
from gptraj_nb.progress import progress
from gptraj_nb.scene.calibration import held_out_scores
from gptraj_nb.scene.discover import discover
from gptraj_nb.scene.scene import Scene
from gptraj_nb.scene.scoring import Shape
from gptraj_nb.scene.slices import sliced
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.place import place
from gptraj_nb.tracks.track import Track

MAX_ROUTES = 1_000


@one_blas_thread()
def learn_scene(
    tracks: Iterable[Track],
    routes: int | None = None,
    support: int | None = None,
    align: str = "time",
    executor: Executor | None = None,
) -> Scene:
    """One model for each label. Unlabelled tracks are clustered into routes first.

    routes: how many routes to discover, whatever the labels; None finds the number.
    The other arguments are those of `learn`. Tracks too short to fit are left out with a warning.
    """
    check_settings(support, align)
    if not isinstance(tracks, Tracks):
        tracks = Tracks(map(as_track, tracks))
    stream, frame = learnable(tracks)
    usable = list(stream)
    discovered = routes is not None or all(track.label is None for track in usable)
    groups = _discovered(usable, routes, align) if discovered else _by_label(usable)

    jobs = [list(chunks(group)) for group in groups.values()]
    results = in_order(
        summarise_placed, (place(chunk, align) for job in jobs for chunk in job), executor
    )
    moments, paths = [], []
    with progress("Learning routes", sum(map(len, groups.values()))) as advance:
        for job in jobs:
            parts = []
            for part in islice(results, len(job)):
                parts.append(part)
                advance(part[0].count)
            moments.append(reduce(Moments.merge, (part[0] for part in parts)))
            paths.append(np.concatenate([part[1] for part in parts]))

    slices = [sliced(group, align) for group in groups.values()]
    scores = held_out_scores([Shape.of(route) for route in moments], paths, slices)
    models = (RouteModel(route, support, align, frame) for route in moments)
    return Scene(dict(zip(groups, models, strict=True)), scores, tracks.names, discovered)


def _by_label(tracks: list[Track]) -> dict[Hashable, list[Track]]:
    groups: dict[Hashable, list[Track]] = {}
    for track in tracks:
        groups.setdefault(track.label, []).append(track)
    if unlabelled := groups.pop(None, None):
        warnings.warn(
            f"Left out {len(unlabelled):,} tracks that have no label while others do. "
            "To discover routes among all of them, pass tracks.unlabelled().",
            stacklevel=4,
        )
    if len(groups) > MAX_ROUTES:
        raise ValueError(
            f"The tracks have {len(groups):,} labels; the limit is {MAX_ROUTES:,} routes. "
            "To discover routes instead, pass tracks.unlabelled()."
        )
    with suppress(TypeError):  # Labels of mixed types stay in the order they came in.
        return dict(sorted(groups.items(), key=lambda group: group[0]))  # type: ignore[arg-type,return-value]
    return groups


def _discovered(tracks: list[Track], routes: int | None, align: str) -> dict[Hashable, list[Track]]:
    """Clusters as "route 1", "route 2", ..., the busiest first."""
    if routes is not None:
        as_count(routes, "routes", 1, min(len(tracks), MAX_ROUTES))
    clusters = discover(tracks, routes, align)
    members = sorted(
        (np.flatnonzero(clusters == k) for k in np.unique(clusters)), key=len, reverse=True
    )
    return {f"route {k}": [tracks[i] for i in rows] for k, rows in enumerate(members, start=1)}
