"""Chapter 0: the method in one picture, and a route beside its tracks."""

import numpy as np

from gptraj_nb.curves.fit import fit_gp
from gptraj_nb.datasets import crossing, fan
from gptraj_nb.lessons.layout import BAND, POSITION, PROGRESS, U, plane, view
from gptraj_nb.model.learn import learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREY, RED, colour
from gptraj_nb.scene.learn import learn_scene
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.place import aligned


def plot_ideas() -> Figure:
    """From readings to tracks, from tracks to a route, and from routes to a scene."""
    tracks = fan(seed=3, count=30, points=12, noise=0.2)
    gps = [fit_gp(aligned(track)[0], track.points[:, 0]) for track in tracks]
    means = [np.column_stack([U, gp.predict(U)[0]]) for gp in gps]
    by_end = np.argsort([mean[-1, 1] for mean in means])
    fits = []
    for k, index in enumerate(by_end[[1, len(gps) // 2, -2]]):
        gp = gps[index]
        fits += [*traces.curve(gp, U, colour(k)), traces.dots(gp.x, gp.y, colour(k), size=5)]
    route = [traces.polylines(means, opacity=0.6), *traces.route_signal(learn(tracks), 0)]
    scene = learn_scene(crossing(per_route=30))
    models = enumerate(scene.values())
    routes = [trace for k, model in models for trace in traces.route_path(model, colour(k), u=U)]
    junction, limits = (-19, 19), (-6.8, 4.8)
    return panels(
        Panel(fits, "Fit a GP to each track", PROGRESS, POSITION, y_range=limits),
        Panel(route, "Combine them into a route", PROGRESS, POSITION, y_range=limits),
        plane(routes, scene.names, "Learn every route", x_range=junction, y_range=junction),
        height=250,
    )


def plot_route(model: RouteModel, tracks: Tracks, samples: int = 5) -> Figure:
    """Tracks, and beside them their model with paths drawn from it."""
    drawn = model.sample(U, samples, seed=0)[:, :, :2]
    seen = [traces.polylines(traces.track_paths(tracks), GREY, opacity=0.7)]
    route = [
        *traces.route_path(model, BLUE, BAND),
        traces.polylines(drawn, RED, f"{samples} paths drawn from the model", 1),
    ]
    return panels(
        plane(seen, tracks.names, f"{len(tracks)} tracks", **view(tracks)),
        plane(route, tracks.names, "One model", **view(tracks)),
        height=400,
    )
