"""The few traces and panels that many chapters share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Panel, extent
from gptraj_nb.plots.ground import Map
from gptraj_nb.plots.style import GREY
from gptraj_nb.plots.traces import Trace
from gptraj_nb.tracks.track import Track

PROGRESS, POSITION = "progress u", "position (m)"
BAND, INSIDE, LEARNED = "mean and 95% band", "unseen points inside (%)", "tracks learned"
U = np.linspace(0, 1, 201)


def padded(values: Array, share: float = 0.1) -> Array:
    """An axis range that holds the values. Explorers fix their ranges so that the data moves."""
    return extent([values.reshape(-1, 1)], share)[0]


def paths(tracks: Sequence[Track], name: str | None = "tracks", colour: str = GREY) -> Trace:
    """Tracks in the plane, as a background."""
    return traces.polylines(traces.track_paths(tracks), colour, name)


def signals(tracks: Sequence[Track], name: str | None = "tracks", dimension: int = 0) -> Trace:
    """One coordinate of the tracks against progress, as a background."""
    return traces.polylines(traces.track_signals(tracks, dimension), name=name)


def plane(data: Sequence[Trace], names: Sequence[str], title: str = "", **settings: Any) -> Panel:
    """A panel for paths, whose axes share one scale."""
    return Panel(data, title, names[0], names[1], equal=True, **settings)


def view(tracks: Sequence[Track]) -> dict[str, Any]:
    """The ranges of a plane that holds the tracks, and its map if they are geographic."""
    x, y = extent((track.points[:, :2] for track in tracks), 0.1)
    return {"x_range": x, "y_range": y, "ground": ground(tracks[0])}


def ground(thing: Any) -> Map | None:
    """The map that a geographic track, model or scene lies on."""
    return thing.frame and Map(thing.frame)


@dataclass(frozen=True)
class Coordinate:
    """One coordinate of a route, before compression, as a curve."""

    model: RouteModel
    dimension: int = 0

    def predict(self, u: Array) -> tuple[Array, Array]:
        mean, variance = self.model.exact(u)
        return mean[:, self.dimension], variance[:, self.dimension]
