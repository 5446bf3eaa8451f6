"""Learning more trips in a scene that exists."""

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.learn import learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.model.summarise import checked
from gptraj_nb.scene.learning.fragments import is_fragment, teaches, with_fragments
from gptraj_nb.scene.scoring import calibration
from gptraj_nb.scene.scoring.judging import judge
from gptraj_nb.tracks.fixes import without_wild_fixes
from gptraj_nb.tracks.track import Track

if TYPE_CHECKING:
    from gptraj_nb.scene.scene import Scene


def added(scene: "Scene", tracks: Iterable[Track]) -> tuple[dict[Hashable, RouteModel], Array]:
    """The routes that these trips change or start, and the scene's normal scores after them."""
    trips, _ = without_wild_fixes(scene.adopted(checked(tracks, scene.dimensions, scene.frame)))
    starting: dict[Hashable, list[Track]] = {}
    known = []
    for trip in trips:
        if trip.label is None or trip.label in scene or scene.discovered:
            known.append(trip)
        else:
            starting.setdefault(trip.label, []).append(trip)
    support = next(iter(scene.values())).fixed_support
    routes = {
        label: replace(learn(own, support, scene.align), frame=scene.frame)
        for label, own in starting.items()
    }
    if not known:
        return routes, scene.normal_scores

    labels = list(scene)
    allowed = np.array([[t.label not in scene or t.label == key for key in labels] for t in known])
    found = judge(scene.scorer, scene.placed(known), allowed)
    odd = found.anomaly > calibration.fence(scene.normal_scores, scene.scorer)
    if odd.any():
        first = odd.argmax()
        warnings.warn(
            f"Odd trips are left out: {odd.sum():,}. {known[first].name} is "
            f"{found.anomaly[first]:.0f} standard deviations off {labels[found.route[first]]!r}.",
            stacklevel=3,
        )
    whole, on_stretches = ~is_fragment(found.stretch), found.trips.within(*found.stretch.T)
    for route in np.unique(found.route[~odd]):
        own = ~odd & (found.route == route)
        model = reduce(
            RouteModel.add, (known[k] for k in np.flatnonzero(own & whole)), scene[labels[route]]
        )
        if len(parts := np.flatnonzero(own & ~whole & teaches(found.stretch))):
            model = replace(model, moments=with_fragments(model.moments, on_stretches.take(parts)))
        routes[labels[route]] = model
    rows = whole & ~odd
    new = found.anomaly[rows]
    return routes, calibration.renewed(scene.normal_scores, new, scene.scorer, found.route[rows])
