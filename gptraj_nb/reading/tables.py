"""Any supported source as one table, a row for each observation.

What else the source said goes in the table's `attrs`:

    name          the file's path
    notes         for the report, as are dropped_rows and empty_tracks
    roles         the columns for "id", "time" or "coords", where the format fixes them
    groups        other names for sets of columns, such as the marker above X, Y and Z
    fixes         arguments to offer if no coordinates are found by name
    separator     of a text file
    headerless    whether the columns have only their positions for names
    ordered       whether the format puts points in order, whatever their times
"""

import json
import re
from typing import Any

import pandas as pd
from bs4 import UnicodeDammit
from pandas.api.types import is_list_like

from gptraj_nb.reading import cells, formats, geometry, layouts, names, sources
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.limits import check_size
from gptraj_nb.reading.sources import Source

Sheets = dict[str, pd.DataFrame]

_GDAL = "Convert it to GeoJSON with QGIS, or with ogr2ogr out.geojson FILE"
# Formats that are not read: a pattern for their first bytes, and a way to convert them.
_OTHERS = {
    "KML": (rb"\s*(\xef\xbb\xbf)?<.*<kml|\s*<kml", "Convert it to GPX with GPSBabel or QGIS"),
    "GeoPackage or SQLite": (rb"SQLite format 3", _GDAL),
    "shapefile": (rb"\0\0\x27\x0a|\x03[\0-\xff][\x01-\x0c][\x01-\x1f]...\0", _GDAL),
    "FIT": (rb".{8}\.FIT", "Convert it to GPX with GPSBabel"),
    "TCX": (rb".*<TrainingCenterDatabase", "Convert it to GPX with GPSBabel"),
    "NMEA": (rb"(.{,200}\n)?\$G[A-Z]{4},[^\n]*\*[0-9A-F]{2}", "Convert it to GPX with GPSBabel"),
    "MATLAB .mat": (
        rb"MATLAB \d.\d MAT-file",
        "Load it with scipy.io.loadmat and pass the arrays to gptraj_nb.Tracks, or save it as CSV",
    ),
    "NumPy": (rb"\x93NUMPY", "Load it with numpy.load and pass the array to gptraj_nb.Tracks"),
    "HDF5": (rb"\x89HDF", "Load it with pandas.read_hdf and pass the DataFrame, or save it as CSV"),
}


def read_table(
    source: Source, *, sheet: str | int | None = None, layout: str | None = None, coords: Any = None
) -> pd.DataFrame:
    """The table in a file, to preview and then pass to `read_tracks`.

    Cells of text files and workbooks stay text. With no `sheet`, a marker in `coords` picks one.
    """
    if sources.is_file(source):
        table = _choose(_sheets(source), sheet, coords)
        table.attrs["name"] = sources.name_of(source)
    elif isinstance(source, pd.DataFrame):
        table = pd.DataFrame(source).copy(deep=False)
        table.attrs = source.attrs | {}
    else:
        table = geometry.from_object(source)
    check_size(rows=len(table), columns=table.shape[1])
    if table.empty:
        raise ValueError("The table has no rows of data.")
    if any(table.index.names) or table.index.dtype.kind in "mM":
        levels = [name or "time" for name in table.index.names]
        table = table.reset_index(names=levels, allow_duplicates=True)
        repeats = table.columns.duplicated(keep="last") & table.columns.isin(levels)
        table = table.loc[:, ~repeats]
    joined = ("_".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in table.columns)
    table.columns, table.index = pd.Index(names.numbered(joined)), pd.RangeIndex(len(table))
    return geometry.unpack(layouts.apply(table, layout)).reset_index(drop=True)


def sheet_names(source: Source) -> list[str]:
    """A workbook's sheets or a text file's sections; empty for a file that holds one table."""
    sheets = _sheets(source)
    return list(sheets) if len(sheets) > 1 else []


def _sheets(source: Source) -> Sheets:
    with sources.damage_named():
        content = sources.content_of(source)
        if not content:
            raise ValueError("The file is empty.")
        if sources.is_archive(content):
            raise ValueError("This is a zip archive. Pass it to read_tracks, or unpack it.")
        start = content[:2000] if isinstance(content, bytes) else content[:2000].encode()
        for name, (pattern, remedy) in _OTHERS.items():
            if re.match(pattern, start, re.DOTALL):
                raise ValueError(f"This is a {name} file, which is not read. {remedy}.")
        if start.startswith((sources.ZIP, b"\xd0\xcf\x11\xe0")):
            return formats.workbook(content)
        if start.startswith(b"PAR1"):
            return {"": formats.parquet(content)}
        if re.match(rb"[\x01-\x08]P", start):
            return {"": formats.c3d(content)}
        return _from_text(content, is_xml=start.lstrip().startswith(b"<?xml"))


def _from_text(content: Any, is_xml: bool) -> Sheets:
    decoded = UnicodeDammit(content, user_encodings=[] if is_xml else ["utf-8", "cp1252"])
    text = (decoded.unicode_markup or "").lstrip("\ufeff")
    if re.match(r"\s*<", text) and re.search(r"<(\w+:)?gpx", text[:10_000]):
        return {"": formats.gpx(text)}
    if re.match(r"\s*(\[\s*)?\{", text):
        try:
            return {"": geometry.from_geojson(json.loads(text))}
        except json.JSONDecodeError as error:
            raise ValueError(f"The file is not valid JSON: {error}.") from error
    if re.match(r"\s*<[?!\w][^>]*>\s*<", text) or len(re.findall("[\0-\b\ufffd]", text[:1000])) > 2:
        raise ValueError(
            "This is not delimited text, xlsx, Parquet, GPX, GeoJSON or C3D. Save it as one of "
            "those, with text in UTF-8."
        )
    sheets = cells.sections(text)
    if not (decoded.original_encoding or "utf").startswith("utf"):
        for table in sheets.values():
            table.attrs["notes"].append(
                f"The text is not UTF-8, and was read as {decoded.original_encoding}"
                f"{' (Windows-1252)' if decoded.original_encoding == 'cp1252' else ''}."
            )
    return sheets


def _choose(sheets: Sheets, sheet: str | int | None, coords: Any) -> pd.DataFrame:
    """The sheet asked for, else the only one with the marker, else the only one with positions."""
    every = list(sheets)
    if sheet is not None and every != [""]:
        if sheet not in every and sheet not in range(len(every)):
            raise ReadError(f"No sheet is called {sheet!r}.", *({"sheet": name} for name in every))
        return sheets[sheet if isinstance(sheet, str) else every[sheet]]
    likely = [name for name in every if len(sheets[name])]
    if len(likely) > 1:
        marker = str(next(iter(coords), None) if is_list_like(coords) else coords)
        marked = [n for n in likely if marker in sheets[n] or names.marker(sheets[n], marker)]
        likely = marked or [n for n in likely if names.likely_positions(sheets[n])] or likely
    if len(likely) > 1:
        raise ReadError("Several sheets could hold the tracks.", *({"sheet": n} for n in likely))
    return sheets[likely[0]] if likely else pd.DataFrame()
