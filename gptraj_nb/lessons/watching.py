"""Chapters 0 and 9: tracks seen against a scene."""

from collections.abc import Sequence

import numpy as np

from gptraj_nb.lessons.explorer import Explorer, menu, slider
from gptraj_nb.lessons.layout import BAND, PROGRESS, ground, paths, plane, view
from gptraj_nb.model.learn import learn
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import BLUE, GREY, INK, RED, colour
from gptraj_nb.plots.traces import Trace
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.track import Track

MOST_IN_A_MENU = 30


def _routes(scene: Scene) -> Trace:
    means = [model.exact(np.linspace(0, 1, 50))[0][:, :2] for model in scene.values()]
    return traces.polylines(means, GREY, "routes", 0.6)


def plot_alignments(tracks: Sequence[Track], names: Sequence[str]) -> Figure:
    """The same tracks learned by time and by distance."""
    result = []
    for align in "time", "distance":
        route = traces.route_path(learn(tracks, align=align), BLUE, BAND)
        result.append(plane([paths(tracks), *route], names, f"Progress by {align}", **view(tracks)))
    return panels(*result, height=320)


def plot_strays(scene: Scene, tracks: Sequence[Track]) -> Figure:
    """Odd tracks on the map, and how far from their nearest route they are along the way."""
    on_map, along = [_routes(scene)], []
    for k, track in enumerate(tracks):
        name = f"track {track.id}" + (f" ({track.label})" if track.label else "")
        x, y = track.points.T[:2]
        on_map += [traces.line(x, y, colour(k), name), traces.dots(x[:1], y[:1], colour(k), size=9)]
        along.append(traces.line(*scene.strays(track), colour(k), name))
    return panels(
        plane(on_map, scene.names, "A dot marks the start", ground=ground(scene)),
        Panel(along, "Distance from the nearest route", PROGRESS, "standard deviations", log="y"),
        height=330,
    )


def explore_forecast(scene: Scene, tracks: Sequence[Track], seen: int = 40) -> Explorer:
    """A menu picks a track; a slider sets how much of it the scene is shown."""
    by_id = {track.id: track for track in tracks[:MOST_IN_A_MENU]}
    routes, frame = _routes(scene), view(tracks)
    reach = np.ptp(frame["y_range"]) * np.array([-0.15, 0.15])

    def draw(id: object, percent: int) -> Figure:
        track = by_id[id]
        start = track.head(percent / 100)
        forecast = scene.forecast(start)
        known, rest = start.points.T, track.points[len(start) :].T
        data = [
            routes,
            *traces.route_path(forecast, RED, "forecast and 95% band"),
            traces.dots(known[0], known[1], INK, "seen"),
            traces.dots(rest[0], rest[1], INK, "still to come", symbol="circle-open"),
        ]
        ranked = sorted(forecast.probabilities.items(), key=lambda pair: -pair[1])[:3]
        odds = "; ".join(f"{label}: {share:.0%}" for label, share in ranked if share > 0.01)
        east, north = known[:2, -1]
        close = frame | {"x_range": east + reach, "y_range": north + reach}
        return panels(
            plane(data, scene.names, "The scene", **frame),
            plane(data, scene.names, "Around the last position seen", **close),
            height=350,
            title=odds,
            key=f"{id} {percent}",
        )

    return Explorer(draw, id=menu("track", by_id), percent=slider("seen (%)", seen, 10, 95, 5))
