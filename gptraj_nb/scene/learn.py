"""From recordings to a scene: cut, group, screen, fit, and calibrate."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.model.base import check_settings
from gptraj_nb.model.learn import learnable
from gptraj_nb.model.mixtures import several_routes
from gptraj_nb.model.route import RouteModel
from gptraj_nb.model.summarise import as_track
from gptraj_nb.model.whole import Calibration
from gptraj_nb.scene.discovery.discover import discover
from gptraj_nb.scene.learning.fitting import Fitted, fit_routes
from gptraj_nb.scene.learning.report import SceneReport
from gptraj_nb.scene.live.rehearsal import Rehearsal
from gptraj_nb.scene.scene import Scene
from gptraj_nb.threads import one_blas_thread
from gptraj_nb.tracks.angles import Periods, as_periods, find_periods, note_periods, unwrapped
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
    period: Any = None,
) -> Scene:
    """Cut the tracks into trips, and learn a route for each label or for each group found.

    routes: how many routes to discover, whatever the labels; None finds the number.
    align: None picks whichever of time and distance gives the tighter routes.
    The other arguments are those of `learn`. The scene's `report` says what was done.
    """
    check_settings(support, align or "time")
    given = tracks if isinstance(tracks, Tracks) else Tracks(map(as_track, tracks))
    recordings = list(learnable(given)[0])
    asked = as_periods(period, recordings[0].dimensions)
    periods = find_periods(recordings, asked)
    note_periods(asked, periods, stacklevel=4)
    trips = cut(Tracks(unwrapped(recordings, periods), given.names)).trips
    if not trips:
        _warn("No track travels anywhere, so each is learned as it stands.")
        trips = Tracks(recordings, given.names)

    if routes is None and any(label is not None for label in trips.labels):
        if unlabelled := trips.labels.count(None):
            _warn(
                f"Left out {unlabelled:,} tracks that have no label while others do. "
                "To discover routes among all of them, pass tracks.unlabelled()."
            )
        return labelled_scene(trips, support, align, executor, periods)

    if routes is not None:
        as_count(routes, "routes", 1, min(len(trips), MAX_ROUTES))
    groups = discover(_in_radians(unwrapped(trips, periods), periods), routes)
    groups[groups >= MAX_ROUTES] = -1  # They are numbered from the busiest.
    together = _on_one_turn(trips, groups, periods)
    fitted = fit_routes(
        together, groups, align, periods, executor, discovered=True, dissolve=routes is None
    )
    busiest = sorted(fitted.routes, key=lambda route: -route.moments.count)
    names = {route.group: f"route {rank}" for rank, route in enumerate(busiest, start=1)}
    return _scene(trips, groups, fitted, names, support, periods, discovered=True)


@one_blas_thread()
def labelled_scene(
    trips: Tracks,
    support: int | None = None,
    align: str | None = None,
    executor: Executor | None = None,
    periods: Periods = (),
) -> Scene:
    """A route for each label of these trips, which are not cut. Those with no label join none."""
    labels: list[Any] = [label for label in dict.fromkeys(trips.labels) if label is not None]
    if len(labels) > MAX_ROUTES:
        raise ValueError(
            f"The tracks have {len(labels):,} labels; the limit is {MAX_ROUTES:,} routes. "
            "To discover routes instead, pass tracks.unlabelled()."
        )
    with suppress(TypeError):  # Labels of mixed types stay in the order they came in.
        labels = sorted(labels)
    numbers = {label: number for number, label in enumerate(labels)}
    groups = np.array([numbers.get(label, -1) for label in trips.labels])
    periods = find_periods(trips, periods)
    fitted = fit_routes(_on_one_turn(trips, groups, periods), groups, align, periods, executor)
    if mixed := [labels[r.group] for r in fitted.routes if several_routes(r.moments, r.smooth)]:
        _warn(
            f"The trips labelled {mixed[0]!r} seem to follow several routes, which are averaged. "
            "To discover routes instead, pass tracks.unlabelled()."
        )
    return _scene(trips, groups, fitted, dict(enumerate(labels)), support, periods)


def _in_radians(trips: list[Track], periods: Periods) -> list[Track]:
    """So that the unit of an angle does not decide how much it counts beside the position."""
    scales = np.array([2 * np.pi / period if period else 1.0 for period in periods])
    return [replace(trip, points=trip.points * scales) for trip in trips] if any(periods) else trips


def _on_one_turn(trips: Tracks, groups: Array, periods: Periods) -> list[Track]:
    """The trips, with each group's angles as close together as whole turns can bring them."""
    moved = list(trips)
    for group in np.unique(groups) if any(periods) else ():
        rows = np.flatnonzero(groups == group).tolist()
        for row, trip in zip(rows, unwrapped([trips[row] for row in rows], periods), strict=True):
            moved[row] = trip
    return moved


def _scene(
    trips: Tracks,
    groups: Array,
    fitted: Fitted,
    labels: Mapping[int, Hashable],
    support: int | None,
    periods: Periods,
    discovered: bool = False,
) -> Scene:
    """`groups` numbers each trip's group before the fit, and `labels` names those that remain."""
    settings = support, fitted.align, trips.frame
    models = {
        route.group: RouteModel(
            route.moments,
            *settings,
            periods=periods,
            calibration=Calibration.of(trips[row] for row in route.trips.tolist()),
        )
        for route in fitted.routes
    }
    cutting = trips.report
    if not isinstance(cutting, TripReport):
        cutting = TripReport(len(trips), len(trips))
    off = fitted.groups < 0
    report = SceneReport(
        **vars(cutting),
        routes=len(models),
        fragments=fitted.fragments,
        one_offs=int((off & (groups < 0)).sum()),
        odd=int((off & (groups >= 0)).sum()),
    )
    pairs = zip(trips, fitted.groups.tolist(), strict=True)
    on_routes = Tracks((trip.with_label(labels.get(k)) for trip, k in pairs), trips.names, cutting)
    routes = {label: models[group] for group, label in labels.items()}
    learned = report, on_routes, Rehearsal.of(fitted, _on_one_turn(trips, fitted.groups, periods))
    return Scene(routes, fitted.scores, trips.names, discovered, cutting.limits, *learned)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)
