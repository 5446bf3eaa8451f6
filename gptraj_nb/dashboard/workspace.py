"""A scene with the tracks that are shown and scored against it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from gptraj_nb.scene.learn import learn_scene
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track

Edit = Callable[["Workspace"], "Workspace"]
PARKED_SHARE = 0.01
FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True, eq=False)
class Selection:
    """Named tracks, parted into the `usable` ones and the `skipped` ones with their reasons."""

    name: str
    usable: Tracks
    skipped: tuple[tuple[Track, str], ...]

    @classmethod
    def of(cls, name: str, tracks: Tracks, skip_parked: bool = False) -> "Selection":
        still = parked(tracks) if skip_parked else set()
        reasons = {
            track: track.flaw or ("hardly moves" if track in still else "") for track in tracks
        }
        usable = Tracks((track for track in tracks if not reasons[track]), tracks.names)
        if not usable:
            raise ValueError(f"No track is usable: {reasons[tracks[0]]}. Check the columns.")
        return cls(name, usable, tuple(pair for pair in reasons.items() if pair[1]))


@dataclass(frozen=True, eq=False)
class Workspace:
    """`source` is what the scene was learned from; None for a loaded or a scoring model.

    `edits` are kept to be made again if the scene is learned again.
    """

    name: str
    scene: Scene
    tracks: tuple[Track, ...] = ()
    skipped: tuple[tuple[Track, str], ...] = ()
    source: Selection | None = None
    routes: int | None = None
    edits: tuple[Edit, ...] = ()

    @classmethod
    def learned(
        cls, selection: Selection, routes: int | None = None, align: str = "time"
    ) -> "Workspace":
        scene = learn_scene(selection.usable, routes, align=align)
        return cls(
            selection.name, scene, tuple(selection.usable), selection.skipped, selection, routes
        )

    def scoring(self, selection: Selection) -> "Workspace":
        """Other tracks against the same scene."""
        if len(selection.usable.names) != self.scene.dimensions:
            raise ValueError(
                f"The model's coordinates are {', '.join(self.scene.names)}, but those of "
                f"{selection.name} are {', '.join(selection.usable.names)}. "
                "Pick as many as the model has."
            )
        tracks = tuple(track.in_frame(self.scene.frame) for track in selection.usable)
        return Workspace(f"{selection.name} (scored)", self.scene, tracks, selection.skipped)

    def edited(self, edit: Edit) -> "Workspace":
        return replace(edit(self), edits=(*self.edits, edit))

    def realigned(self, align: str) -> "Workspace":
        if self.source is None:
            raise ValueError("The model was learned from other tracks, so its alignment is fixed.")
        result = Workspace.learned(self.source, self.routes, align)
        for edit in self.edits:
            result = result.edited(edit)
        return result

    @cached_property
    def results(self) -> pd.DataFrame:
        """`Scene.assess` of the tracks."""
        return self.scene.assess(self.tracks)

    @cached_property
    def homes(self) -> list[Hashable]:
        """Each track's route: the one it was learned into, or else the likeliest."""
        by_label = self.source is not None and not self.scene.discovered
        return [
            track.label if by_label and track.label in self.scene else route
            for track, route in zip(self.tracks, self.results["route"], strict=True)
        ]

    def tracks_of(self, route: Hashable) -> list[Track]:
        return [track for track, home in zip(self.tracks, self.homes, strict=True) if home == route]

    def strangest(self, route: Hashable = None, most: int = 20) -> list[int]:
        """Positions of the tracks with the highest anomaly scores, of one route or of all."""
        order = self.results["anomaly"].sort_values(ascending=False).index
        return [row for row in order if route is None or self.homes[row] == route][:most]

    def to_csv(self) -> str:
        """One row a track. Skipped ones have a note and no figures."""
        if not self.tracks:
            raise ValueError("There are no tracks to give results for. Upload a file to score.")
        notes = [*((track, "") for track in self.tracks), *self.skipped]
        given = [(track.id, track.label, len(track), note) for track, note in notes]
        table = pd.DataFrame(given, columns=["id", "label", "points", "note"], dtype=object)
        scores = self.results.drop(columns="id").astype(object)
        table = table.join(scores)[["id", "label", "points", *scores, "note"]]
        return table.map(_inert).to_csv(index=False, lineterminator="\r\n")


def parked(tracks: Tracks) -> set[Track]:
    """The tracks that stay within a small share of the whole scene, such as moored vessels."""
    lows = np.array([np.fmin.reduce(track.points) for track in tracks])
    highs = np.array([np.fmax.reduce(track.points) for track in tracks])
    whole = np.linalg.norm(np.fmax.reduce(highs) - np.fmin.reduce(lows))
    still = np.linalg.norm(highs - lows, axis=1) < PARKED_SHARE * whole
    return {track for track in compress(tracks, still) if not track.flaw}


def _inert(cell: object) -> str:
    """A cell as text that a spreadsheet will not run as a formula."""
    if isinstance(cell, str):
        return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell
    return "" if cell is None or cell != cell else str(cell)
