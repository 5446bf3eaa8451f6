"""From recordings to a scene: cut, group, screen, fit, and calibrate."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.model.learn import learnable
from gptraj_nb.model.route import RouteModel, check_settings
from gptraj_nb.model.summarise import as_track
from gptraj_nb.scene.discover import discover
from gptraj_nb.scene.fitting import fit_routes
from gptraj_nb.scene.report import SceneReport
from gptraj_nb.scene.scene import Scene
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import TripReport, cut

MAX_ROUTES = 1_000


@one_blas_thread()
def learn_scene(
    tracks: Iterable[Track],
    routes: int | None = None,
    support: int | None = None,
    align: str | None = None,
    executor: Executor | None = None,
) -> Scene:
    """Cut the tracks into trips, and learn a route for each label or for each group found.

    routes: how many routes to discover, whatever the labels; None finds the number.
    align: None picks whichever of time and distance gives the tighter routes.
    The other arguments are those of `learn`. The scene's `report` says what was done.
    """
    check_settings(support, align or "time")
    given = tracks if isinstance(tracks, Tracks) else Tracks(map(as_track, tracks))
    recordings = Tracks(learnable(given)[0], given.names)
    trips = cut(recordings).trips
    if not trips:
        warnings.warn("No track travels anywhere, so each is learned as it stands.", stacklevel=3)
        trips = Tracks(recordings, given.names, TripReport(len(recordings), len(recordings)))
    if routes is None and any(label is not None for label in trips.labels):
        if unlabelled := trips.labels.count(None):
            warnings.warn(
                f"Left out {unlabelled:,} tracks that have no label while others do. "
                "To discover routes among all of them, pass tracks.unlabelled().",
                stacklevel=3,
            )
        return labelled_scene(trips, support, align, executor)
    if routes is not None:
        as_count(routes, "routes", 1, min(len(trips), MAX_ROUTES))
    groups = discover(list(trips), routes)
    groups[groups >= MAX_ROUTES] = -1  # They are numbered from the busiest.
    return _scene(trips, groups, None, routes is None, support, align, executor)


def labelled_scene(
    trips: Tracks, support: int | None, align: str | None, executor: Executor | None = None
) -> Scene:
    """A route for each label of these trips. Those with no label join none."""
    labels: list[Any] = [label for label in dict.fromkeys(trips.labels) if label is not None]
    if len(labels) > MAX_ROUTES:
        raise ValueError(
            f"The tracks have {len(labels):,} labels; the limit is {MAX_ROUTES:,} routes. "
            "To discover routes instead, pass tracks.unlabelled()."
        )
    with suppress(TypeError):  # Labels of mixed types stay in the order they came in.
        labels = sorted(labels)
    numbers = {label: k for k, label in enumerate(labels)}
    groups = np.array([numbers.get(label, -1) for label in trips.labels])
    return _scene(trips, groups, labels, False, support, align, executor)


def _scene(
    trips: Tracks,
    groups: Array,
    labels: Sequence[Hashable] | None,
    fluid: bool,
    support: int | None,
    align: str | None,
    executor: Executor | None,
) -> Scene:
    """`groups` numbers each trip's label, or with labels=None its discovered group."""
    fitted = fit_routes(trips, groups, align, labels is None, fluid, executor)
    moments = fitted.routes
    if labels is None:
        busiest = sorted(moments, key=lambda k: -moments[k].count)
        names: dict[int, Hashable] = {k: f"route {n}" for n, k in enumerate(busiest, start=1)}
    else:
        names = {k: labels[k] for k in moments}
    cutting = trips.report if isinstance(trips.report, TripReport) else TripReport(trips=len(trips))
    off = fitted.groups < 0
    report = SceneReport(
        **vars(cutting),
        routes=len(names),
        fragments=fitted.fragments,
        one_offs=int((off & (groups < 0)).sum()),
        odd=int((off & (groups >= 0)).sum()),
    )
    on_routes = (
        trip.with_label(names.get(k)) for trip, k in zip(trips, fitted.groups.tolist(), strict=True)
    )
    return Scene(
        {
            name: RouteModel(moments[k], support, fitted.align, trips.frame)
            for k, name in names.items()
        },
        fitted.scores,
        trips.names,
        labels is None,
        cutting.limits,
        report,
        Tracks(on_routes, trips.names, cutting),
    )
