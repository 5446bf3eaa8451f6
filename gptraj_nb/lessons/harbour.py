"""Chapter 11: a week of vessels, cut into trips and grouped into routes."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster

from gptraj_nb.arrays import Array
from gptraj_nb.lessons.explorer import Explorer, steps
from gptraj_nb.lessons.layout import U
from gptraj_nb.plots import traces
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.ground import Map
from gptraj_nb.plots.style import BLUE, GREY, INK, PALETTE, RED, colour
from gptraj_nb.plots.traces import Trace
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.track import Track

# West, south, east and north of the Upper Bay and the two rivers, where most of the traffic is.
INNER_HARBOUR = [[-74.1, 40.63], [-73.92, 40.79]]
SPEED = "speed (m/s)"


def _map(data: Sequence[Trace], frame: Frame | None, title: str) -> Panel:
    assert frame is not None
    x, y = frame.to_metres(np.array(INNER_HARBOUR)).T
    return Panel(data, title, x_range=x, y_range=y, equal=True, ground=Map(frame))


def plot_week(week: Tracks, speeds: Array) -> Figure:
    """The recordings on the map, beside a histogram of their steps' speeds."""
    counts, edges = np.histogram(speeds, np.arange(0, 18, 0.25))
    x, y = np.repeat(edges, 2)[1:-1], np.repeat(counts, 2)
    histogram = [traces.band(x, 0 * y, y), traces.line(x, y, width=1.5)]
    return panels(
        _map(Plane().traffic(week), week.frame, f"{len(week)} recordings"),
        Panel(histogram, "Steps from one fix to the next", SPEED, "steps"),
        height=380,
        gap=0.12,
    )


def explore_cut(recording: Track, cut: Callable[[Track, float], list[Track]]) -> Explorer:
    """A slider sets the speed below which `cut` takes the vessel to be standing."""

    def speeds(track: Track) -> tuple[Array, Array]:
        speed = np.linalg.norm(np.diff(track.points, axis=0), axis=1) / np.diff(track.t)
        return np.repeat(track.t - recording.t[0], 2)[1:-1] / 60, np.repeat(speed, 2)

    minutes, speed = speeds(recording)

    def draw(still: float) -> Figure:
        trips = cut(recording, still)
        data = [
            traces.line(minutes, speed, GREY, "left out", 1),
            traces.line(minutes[[0, -1]], [still, still], INK, "still", 1, "dash"),
            *(traces.line(*speeds(trip), colour(k)) for k, trip in enumerate(trips)),
        ]
        return panels(Panel(data, "", "minutes", SPEED), height=220, title=f"Trips: {len(trips)}")

    return Explorer(draw, still=steps("still (m/s)", 1, [0, 0.01, 0.03, 0.1, 0.5, 1, 2, 4, 6, 8]))


def explore_groups(outlines: Array, tree: Array, frame: Frame) -> Explorer:
    """A slider sets the height at which the linkage `tree` of these outlines is cut."""

    def draw(height: float) -> Figure:
        groups = fcluster(tree, height, "distance")
        sizes = np.bincount(groups)
        ranked = np.argsort(-sizes, kind="stable")[: (sizes >= 5).sum()]
        alone = traces.polylines(outlines[sizes[groups] < 5], GREY, "in no group of five", 0.5)
        coloured = [
            traces.polylines(outlines[np.isin(groups, ranked[k :: len(PALETTE)])], colour(k))
            for k in range(len(PALETTE))
        ]
        largest = outlines[groups == sizes.argmax()]
        ends = [
            traces.dots(largest[:, 0, 0], largest[:, 0, 1], BLUE, "starts", 5),
            traces.dots(largest[:, -1, 0], largest[:, -1, 1], RED, "ends", 5),
        ]
        return panels(
            _map([alone, *coloured], frame, "All groups"),
            _map(
                [traces.polylines(largest, INK), *ends], frame, f"The largest: {len(largest)} trips"
            ),
            height=380,
            gap=0.12,
            title=f"{len(ranked)} groups of five or more hold {np.mean(sizes[groups] >= 5):.0%}",
        )

    return Explorer(draw, height=steps("cut at", 0.2, [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 4]))


def plot_network(scene: Scene, week: Tracks) -> Figure:
    """The raw recordings beside the routes learned from them, whose width shows their traffic."""
    models = sorted(scene.values(), key=lambda model: model.count)
    routes = [
        Plane().line(model.exact(U)[0], colour(k), width=0.3 * model.count**0.5)
        for k, model in enumerate(models)
    ]
    return panels(
        _map(Plane().traffic(week), week.frame, f"A raw week of {len(week)} vessels"),
        _map(routes, week.frame, f"The {len(scene)} routes learned from it"),
        height=400,
        gap=0.12,
    )
