"""Chapter 12: a filter's belief as fixes arrive, and whether its probabilities come true."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.lessons.explorer import Explorer, slider
from gptraj_nb.lessons.layout import PROGRESS, U, plane, view
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import GREY, INK, colour
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.track import Track


def _routes(scene: Scene) -> list[traces.Trace]:
    models = enumerate(scene.items())
    return [
        part for k, (name, model) in models for part in traces.route_path(model, colour(k), name)
    ]


def _view(scene: Scene) -> dict[str, Any]:
    return view([Track(model.exact(U)[0], frame=model.frame) for model in scene.values()])


def plot_sighting(scene: Scene, track: Track) -> Figure:
    """The routes, and the first fix of a track."""
    fix = traces.dots(track.points[:1, 0], track.points[:1, 1], INK, "first fix", 10)
    return panels(plane([*_routes(scene), fix], scene.names, **_view(scene)), height=320)


def explore_belief(scene: Scene, track: Track, beliefs: Array) -> Explorer:
    """A slider sets how many fixes have arrived. `beliefs` is (fixes, routes, places)."""
    routes, places = _routes(scene), np.linspace(0, 1, beliefs.shape[2])
    frame = _view(scene)

    def draw(count: int) -> Figure:
        belief = dict(zip(scene, beliefs[count - 1], strict=True))
        seen = traces.dots(track.points[:count, 0], track.points[:count, 1], INK, "fixes so far")
        along = [traces.line(places, belief[name], colour(k), name) for k, name in enumerate(scene)]
        return panels(
            plane([*routes, seen], scene.names, **frame),
            Panel(along, "", PROGRESS, "belief", y_range=(0, 1.05 * beliefs.max())),
            height=300,
            title="; ".join(f"{name}: {share.sum():.0%}" for name, share in belief.items()),
        )

    return Explorer(draw, count=slider("fixes", 1, 1, len(track)))


def reliability(stated: Array, right: Array, bins: int = 5) -> Array:
    """Rows of the mean stated probability, the share right and the share of cases, by bin."""
    index = np.minimum((stated * bins).astype(int), bins - 1)
    members = (index == k for k in np.unique(index))
    return np.array([(stated[rows].mean(), right[rows].mean(), rows.mean()) for rows in members])


def plot_reliability(results: Mapping[str, tuple[Array, Array]]) -> Figure:
    """For each method, how often it is right against how sure it says that it is."""
    data = [traces.line([0.2, 1], [0.2, 1], GREY, "honest", 1.5, "dash")]
    for k, (name, result) in enumerate(results.items()):
        stated, right, _ = reliability(*result).T
        data += [traces.line(stated, right, colour(k), name), traces.dots(stated, right, colour(k))]
    return panels(Panel(data, "", "stated probability", "share right"), height=280)
