"""A read-only sequence of tracks that knows where it came from."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.track import ClockKind, Track, shown_times

if TYPE_CHECKING:
    import pandas as pd


class Tracks(Sequence[Track]):
    """What `read_tracks` and the data sets return. Arrays of points become tracks with no clock.

    `names` are the coordinates' names with their units, for axes. `report` says how the tracks
    were read; its text is part of the display.
    """

    def __init__(
        self, tracks: Iterable[Any], names: Sequence[str] | None = None, report: object = None
    ) -> None:
        self._tracks = tuple(
            track if isinstance(track, Track) else Track(track, id=index)
            for index, track in enumerate(tracks)
        )
        dimensions = self._tracks[0].dimensions if self._tracks else 0
        self.names = tuple(names or default_names(dimensions, self.frame))
        self.report = report

    @overload
    def __getitem__(self, index: int) -> Track: ...
    @overload
    def __getitem__(self, index: slice) -> "Tracks": ...
    def __getitem__(self, index: int | slice) -> "Track | Tracks":
        if isinstance(index, slice):
            return Tracks(self._tracks[index], self.names)
        return self._tracks[index]

    def __len__(self) -> int:
        return len(self._tracks)

    def __iter__(self) -> Iterator[Track]:
        return iter(self._tracks)

    def __add__(self, other: Iterable[Track]) -> "Tracks":
        return Tracks([*self, *other], self.names)

    def __repr__(self) -> str:
        points = sum(len(track) for track in self)
        summary = f"{len(self):,} tracks, {points:,} points: {', '.join(self.names)}"
        return summary if self.report is None else f"{summary}\n{self.report}"

    @property
    def frame(self) -> Frame | None:
        return self._tracks[0].frame if self._tracks else None

    @property
    def clock(self) -> ClockKind:
        """The tracks' kind of clock; "numbers" if they differ."""
        kinds = {track.clock for track in self}
        return kinds.pop() if len(kinds) == 1 else "numbers"

    @property
    def labels(self) -> list:
        """One label for each track."""
        return [track.label for track in self]

    def labelled(self, label: object) -> "Tracks":
        """The tracks that carry this label."""
        return Tracks((track for track in self if track.label == label), self.names)

    def unlabelled(self) -> "Tracks":
        """The same tracks without their labels."""
        return Tracks((track.with_label(None) for track in self), self.names)

    def usable(self) -> "Tracks":
        """The tracks that a curve can be fitted to. Warns if that leaves any out."""
        flawed = [track for track in self if track.flaw]
        if flawed:
            warnings.warn(
                f"Left out {len(flawed):,} of {len(self):,} tracks that are too short to learn "
                f"from. {flawed[0].name} has {flawed[0].flaw}.",
                stacklevel=3,
            )
            return Tracks((track for track in self if not track.flaw), self.names)
        return self

    def to_frame(self) -> "pd.DataFrame":
        """One row a point. Geographic tracks come back as longitude and latitude."""
        import pandas as pd

        points = np.vstack([track.in_frame(self.frame).points for track in self])
        names = list(self.names)
        if self.frame is not None:
            points, names[:2] = self.frame.to_degrees(points), ["longitude", "latitude"]
        ids = [index if track.id is None else track.id for index, track in enumerate(self)]
        table = pd.DataFrame({"id": ids, "label": self.labels})
        table = table.loc[table.index.repeat([len(track) for track in self])]
        times = shown_times(np.concatenate([track.t for track in self]), self.clock)
        table = table.reset_index(drop=True).assign(t=times)
        table = pd.concat([table, pd.DataFrame(points, columns=names)], axis=1)
        table.attrs["roles"] = {"id": ("id",), "coords": tuple(names)}  # for `read_tracks`
        return table.drop(columns="t") if self.clock == "none" else table


def default_names(dimensions: int, frame: Frame | None = None) -> list[str]:
    """x, y, z up to three dimensions; x1, x2, ... past that; east and north on a map."""
    names = (
        list("xyz"[:dimensions]) if dimensions <= 3 else [f"x{d + 1}" for d in range(dimensions)]
    )
    return names if frame is None else ["east (m)", "north (m)", *names[2:]]
