"""Any supported source as one table, a row for each observation."""

import csv
import gzip
import io
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, TypeAlias

import gpxpy
import gpxpy.gpx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from bs4 import UnicodeDammit
from python_calamine import CalamineError

from gptraj_nb.reading import cells, layouts
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.limits import check_size
from gptraj_nb.reading.names import likely_positions, numbered

Source: TypeAlias = str | os.PathLike[str] | IO[Any] | pd.DataFrame

_DAMAGE = (
    *(OSError, EOFError, UnicodeError, csv.Error, zlib.error, zipfile.BadZipFile),
    *(pa.ArrowException, CalamineError, gpxpy.gpx.GPXException),
)


def read_table(
    source: Source, *, sheet: str | int | None = None, layout: str | None = None
) -> pd.DataFrame:
    """The table in a file, to preview and then pass to `read_tracks`.

    Cells of text files and workbooks stay text. `attrs` holds what else the file said.
    """
    if isinstance(source, pd.DataFrame):
        table = source.copy(deep=False)
    else:
        try:
            table = _parse(_content(source), sheet)
        except _DAMAGE as error:
            raise ValueError(f"The file cannot be read: {error}") from error
        table.attrs["name"] = name_of(source)
    check_size(rows=len(table), columns=table.shape[1])
    if table.empty:
        raise ValueError("The table has no rows of data.")
    if any(table.index.names) or table.index.dtype.kind in "mM":
        levels = [name or "time" for name in table.index.names]
        table = table.reset_index(names=levels, allow_duplicates=True)
        repeats = table.columns.duplicated(keep="last") & table.columns.isin(levels)
        table = table.loc[:, ~repeats]
    names = ("_".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in table.columns)
    table.columns, table.index = pd.Index(numbered(names)), pd.RangeIndex(len(table))
    return layouts.apply(table, layout)


def sheet_names(source: Source) -> list[str]:
    """The values that `sheet` can take; empty for a file that holds one table."""
    content = _content(source)
    if content[:4] != b"PK\x03\x04":
        return []
    return list(map(str, pd.ExcelFile(io.BytesIO(content), engine="calamine").sheet_names))


def files_in(source: Source) -> list[Source]:
    """The files in a zip archive; for anything else, the source alone."""
    return [source]


def name_of(source: Source) -> str | None:
    """The source's path, if it has one."""
    if isinstance(source, pd.DataFrame):
        return source.attrs.get("name")
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else None


def _content(source: Any) -> bytes | str:
    if isinstance(source, str | os.PathLike):
        if "://" in str(source):
            raise ValueError("URLs are not fetched. Download the file and pass its path.")
        path = Path(source).expanduser()
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            return _content(file)
    if not hasattr(source, "read"):
        raise ValueError(
            f"source must be a path, a file object or a DataFrame, not {type(source).__name__}."
        )
    pieces, size = [source.read(0)], 0
    while piece := source.read(1 << 22):
        pieces.append(piece)
        check_size(size := size + len(piece))
    return pieces[0].join(pieces)


def _parse(content: Any, sheet: str | int | None) -> pd.DataFrame:
    if content[:2] == b"\x1f\x8b":
        content = _content(gzip.open(io.BytesIO(content)))  # noqa: SIM115
    if content[:4] == b"PAR1":
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), file.metadata.num_rows)
        return file.read().to_pandas()
    if content[:4] == b"PK\x03\x04":
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_size(sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" not in archive.namelist():
            raise ValueError("This is a zip archive, not an xlsx workbook. Unpack it first.")
        return _from_workbook(content, sheet)
    if not content:
        raise ValueError("The file is empty.")
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    text = (decoded or "").lstrip("\ufeff")
    markup = text[:1000].lstrip().startswith(("<", "{", "[{"))
    if markup and "<gpx" in text[:10_000]:
        return _from_gpx(text)
    if markup or len(re.findall("[\0-\b\ufffd]", text[:1000])) > 2:
        raise ValueError(
            "This is not delimited text, xlsx, Parquet or GPX. For text that is not in UTF-8, "
            "UTF-16 or Windows-1252, pass open(path, encoding=...)."
        )
    return cells.from_text(text)


def _from_workbook(content: bytes, sheet: str | int | None) -> pd.DataFrame:
    book = pd.ExcelFile(io.BytesIO(content), engine="calamine")
    tables = {}
    for name in book.sheet_names if sheet is None else [sheet]:
        rows = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
        if not rows.empty:
            tables[name] = cells.from_sheet(rows)
    likely = [name for name in tables if likely_positions(tables[name].columns)] or list(tables)
    if len(likely) > 1:
        raise ReadError("Several sheets could hold the tracks.", *({"sheet": n} for n in likely))
    return tables[likely[0]] if likely else pd.DataFrame()


def _from_gpx(text: str) -> pd.DataFrame:
    gpx = gpxpy.parse(text.lstrip())
    paths = [(track.name, list(track.walk(only_points=True))) for track in gpx.tracks]
    paths = paths or [(route.name, route.points) for route in gpx.routes]
    if not any(points for _, points in paths):
        raise ValueError("The GPX file has no track or route with points; waypoints are not read.")
    names = numbered(name or str(index + 1) for index, (name, _) in enumerate(paths))
    rows = []
    for name, (_, points) in zip(names, paths, strict=True):
        timed = any(point.time for point in points)
        for index, point in enumerate(points):
            time = point.time if timed else pd.Timestamp(index, unit="s")
            rows.append((name, time, point.longitude, point.latitude, point.elevation))
    table = pd.DataFrame(rows, columns=["track", "time", "longitude", "latitude", "elevation"])
    table["time"] = pd.to_datetime(table["time"], utc=True)
    table.attrs["empty_tracks"] = sum(not points for _, points in paths)
    return table
