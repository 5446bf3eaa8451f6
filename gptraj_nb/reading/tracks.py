"""From one source or several to tracks."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from gptraj_nb.reading.columns import Choice, Columns, choose_columns
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.names import numbered
from gptraj_nb.reading.report import Report
from gptraj_nb.reading.rows import Rows, sort_rows
from gptraj_nb.reading.sources import Source, files_in, listed_sources, name_of, short_names
from gptraj_nb.reading.tables import read_table
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.track import Track


def read_tracks(
    source: Source | Iterable[Source],
    id: Choice = None,
    time: Choice = None,
    coords: Choice = None,
    label: str | int | None = None,
    *,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    geographic: bool | None = None,
    sheet: str | int | None = None,
    layout: str | None = None,
) -> Tracks:
    """Tracks from a file, a zip of files, a DataFrame or a GeoDataFrame, or from several of them.

    Columns left as None are found by their usual names; False says that there is no such
    column. `coords` also takes a marker's name. The keywords settle what a file leaves open,
    and a `ReadError` says when one is needed. Longitude and latitude become metres. The
    result's `report` says what was chosen and what was dropped.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    given = {"id": id, "time": time, "coords": coords, "label": label}
    sources = listed_sources(source)
    parts: list[Rows] = []
    paths: list[str | None] = []
    for item in sources:
        with _blamed(name_of(item) or f"Source {len(parts) + 1}", len(sources) > 1):
            files = files_in(item)
        for file in files:
            paths.append(name_of(file))
            with _blamed(paths[-1] or f"Source {len(paths)}", len(sources) + len(files) > 2):
                table = read_table(file, sheet=sheet, layout=layout, coords=coords)
                parts.append(sort_rows(table, given, geographic, decimal, dayfirst))
                _check_alike(parts[-1], parts[0])
    for index, (part, name) in enumerate(zip(parts, short_names(paths), strict=True)):
        if part.columns.id is None:
            parts[index] = replace(part, ids=[name])
        elif len(parts) > 1:
            parts[index] = replace(part, ids=[f"{name}/{key}" for key in part.ids])

    names, frame = list(parts[0].columns.coords), None
    if parts[0].geographic:
        names[:2] = "east (m)", "north (m)"
        frame = Frame.around(np.vstack([part.points for part in parts]))
    tracks = [track for part in parts for track in _tracks(part, frame)]
    report = _report(parts, tracks)
    if report.dropped_rows:
        warnings.warn(report.losses, stacklevel=2)
    return Tracks(tracks, names=names, report=report)


def guess_columns(table: pd.DataFrame) -> Columns:
    """Best guesses for a table from `read_table`, even where `read_tracks` would ask."""
    table = table.set_axis(numbered(map(str, table.columns)), axis=1).reset_index(drop=True)
    given: dict[str, Choice] = dict.fromkeys(("id", "time", "coords", "label"))
    guess = choose_columns(table, given, strict=False)
    try:
        given |= {"time": guess.time or False, "coords": guess.coords, "label": False}
        return replace(guess, id=sort_rows(table.head(50_000), given).columns.id)
    except ValueError:
        return guess


@contextmanager
def _blamed(name: str, among_several: bool) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if not among_several:
            raise
        if isinstance(error, ReadError):
            raise ReadError(
                f"{name}: {error.cause}", *error.fixes, check=error.arguments
            ) from error
        raise ValueError(f"{name}: {error}") from error


def _check_alike(part: Rows, first: Rows) -> None:
    if part.geographic != first.geographic or part.points.shape[1] != first.points.shape[1]:
        raise ReadError(
            f"Its coordinates {part.columns.coords} are unlike the first file's "
            f"{first.columns.coords}.",
            check=["coords"],
        )


def _tracks(part: Rows, frame: Frame | None) -> Iterator[Track]:
    points = part.points if frame is None else frame.to_metres(part.points)
    spans = map(slice, part.starts, [*part.starts[1:], len(points)])
    for rows, id, label, clock in zip(spans, part.ids, part.labels, part.clocks, strict=True):
        yield Track(points[rows], part.t[rows], id, label, frame, clock)


def _report(parts: list[Rows], tracks: list[Track]) -> Report:
    dropped = sum((part.dropped_rows for part in parts), Counter[str]())
    empty = sum(part.empty_tracks for part in parts)
    flaws = {track.id: flaw for track in tracks if (flaw := track.flaw)}
    notes = [note for part in parts for note in part.notes]
    notes += [f"Some files had {p.columns}." for p in parts if p.columns != parts[0].columns]
    return Report(
        columns=parts[0].columns,
        rows=sum(map(len, tracks)) + dropped.total(),
        dropped_rows=dict(dropped),
        dropped_tracks={"no usable row": empty} if empty else {},
        short_tracks=dict(Counter(flaws.values())),
        short_ids=tuple(flaws),
        notes=tuple(dict.fromkeys(notes)),
    )
