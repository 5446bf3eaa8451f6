"""From one source or several to tracks."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gptraj_nb.reading.columns import Choice, choose_columns
from gptraj_nb.reading.names import numbered
from gptraj_nb.reading.report import Report
from gptraj_nb.reading.rows import Rows, sort_rows
from gptraj_nb.reading.tables import Source, name_of, read_table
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
    """Tracks from delimited text, xlsx, Parquet, GPX or a DataFrame, or from several of them.

    Columns left as None are found by their usual names; False says that there is no such
    column. `coords` also takes a marker's name. The keywords settle what a file leaves open,
    and the error says when one is needed. Longitude and latitude become metres. The result's
    `report` says what was chosen and what was dropped.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    sources = _each(source)
    parts: list[Rows] = []
    for item, name in zip(sources, _short_names(sources), strict=True):
        try:
            table = read_table(item, sheet=sheet, layout=layout)
            given = {"id": id, "time": time, "coords": coords, "label": label}
            columns = choose_columns(table, given)
            part = sort_rows(table, columns, id is None, geographic, decimal, dayfirst)
            _check_alike(part, parts[0] if parts else part)
        except ValueError as error:
            if len(sources) == 1:
                raise
            raise ValueError(f"{name_of(item) or f'Source {name}'}: {error}") from error
        if columns.id is None:
            part = replace(part, ids=[name])
        elif len(sources) > 1:
            part = replace(part, ids=[f"{name}/{key}" for key in part.ids])
        parts.append(part)

    names, frame = list(parts[0].columns.coords), None
    if parts[0].geographic:
        names[:2] = "east (m)", "north (m)"
        frame = Frame.around(np.vstack([part.points for part in parts]))
    tracks = [track for part in parts for track in _tracks(part, frame)]
    report = _report(parts, tracks)
    if report.dropped_rows:
        warnings.warn(report.losses, stacklevel=2)
    return Tracks(tracks, names=names, report=report)


def _each(source: Any) -> list[Source]:
    single = isinstance(source, str | bytes | os.PathLike | pd.DataFrame | np.ndarray)
    if single or hasattr(source, "read") or not isinstance(source, Iterable):
        return [source]
    if sources := list(source):
        return sources
    raise ValueError("The list of files is empty. Check the folder and the pattern.")


def _short_names(sources: list[Source]) -> list[str]:
    """File names without extensions, with their folders if that tells them apart."""
    paths = [Path(name_of(item) or str(index + 1)) for index, item in enumerate(sources)]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) < len(stems):
        folders = [path.absolute().parent for path in paths]
        shared = len(os.path.commonprefix([folder.parts for folder in folders]))
        stems = ["/".join([*f.parts[shared:], s]) for f, s in zip(folders, stems, strict=True)]
    return numbered(stems)


def _check_alike(part: Rows, first: Rows) -> None:
    if part.geographic != first.geographic or part.points.shape[1] != first.points.shape[1]:
        raise ValueError(
            f"Its coordinates {part.columns.coords} are unlike the first file's "
            f"{first.columns.coords}. Name the same ones for all with coords=."
        )


def _tracks(part: Rows, frame: Frame | None) -> Iterator[Track]:
    points = part.points if frame is None else frame.to_metres(part.points)
    ends = [*part.starts[1:], len(points)]
    for start, end, id, label in zip(part.starts, ends, part.ids, part.labels, strict=True):
        yield Track(points[start:end], part.t[start:end], id, label, frame)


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
