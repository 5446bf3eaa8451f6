"""Workbooks, Parquet, GPX and C3D as tables, each through its library."""

import csv
import datetime
import io
import json
import re
import tempfile
import warnings
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet
from python_calamine import CalamineWorkbook

from gptraj_nb.reading import cells, geometry, limits
from gptraj_nb.reading.limits import check_size
from gptraj_nb.reading.names import numbered
from gptraj_nb.reading.sources import ZIP

_CELL_BYTES = 32  # calamine holds every cell up to the last used row and column, empty or not
_DAY_ZERO = datetime.datetime(1899, 12, 31)


def workbook(content: bytes) -> dict[str, pd.DataFrame]:
    """Each sheet's table, found in the same way as in delimited text."""
    if content.startswith(ZIP):
        _check_extents(zipfile.ZipFile(io.BytesIO(content)))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    tables = {}
    for name in book.sheet_names:
        with warnings.catch_warnings(action="ignore"):  # newer releases warn about merged cells
            sheet = book.get_sheet_by_name(name)
        rows = [row for row in sheet.iter_rows() if row.count("") < len(row)] if sheet.end else []
        used = [column for column in zip(*rows, strict=True) if column.count("") < len(column)]
        text = io.StringIO()
        csv.writer(text).writerows(zip(*(map(_cell, column) for column in used), strict=True))
        tables[name] = cells.table_in(text.getvalue(), separators=",")
    return tables


def _cell(value: object) -> object:
    """A clock time of 24 hours or more comes as a date in 1900."""
    if isinstance(value, datetime.date) and value.year <= 1900:
        return pd.Timestamp(value).to_pydatetime() - _DAY_ZERO
    return int(value) if isinstance(value, float) and value % 1 == 0 and value < 1e15 else value


def _check_extents(archive: zipfile.ZipFile) -> None:
    for name in archive.namelist():
        if name.startswith("xl/worksheets/sheet"):
            xml = archive.read(name)
            columns = set(re.findall(rb'<c r="([A-Z]+)[^>]*[^/]>', xml)) or {b"A"}
            column = max(columns, key=lambda letters: (len(letters), letters)).decode()
            last = re.search(rb'<row r="(\d+)', xml[xml.rfind(b"<row ", 0, xml.rfind(b"</c>")) :])
            row = int(last[1]) if last else 1
            width = sum(26**k * (ord(letter) - 64) for k, letter in enumerate(column[::-1]))
            if row * width * _CELL_BYTES > limits.MAX_BYTES:
                raise ValueError(
                    f"A sheet has cells as far out as column {column} and row {row:,}, which "
                    f"exceeds the limit of {limits.MAX_BYTES:,} bytes. Delete any stray cells."
                )


def parquet(content: bytes) -> pd.DataFrame:
    """Repeated values are stored once, so their full size is added up before they are unpacked."""
    meta = pyarrow.parquet.read_metadata(io.BytesIO(content))
    check_size(rows=meta.num_rows, columns=meta.num_columns)
    size, coded = 0, {column.path for column in meta.schema}
    for group in map(meta.row_group, range(meta.num_row_groups)):
        for index, chunk in enumerate(map(group.column, range(group.num_columns))):
            width = max(8, meta.schema.column(index).length)
            size += max(chunk.num_values * width, chunk.total_uncompressed_size)
            if not chunk.has_dictionary_page:
                coded.discard(chunk.path_in_schema)
    check_size(size)
    table = pyarrow.parquet.ParquetFile(io.BytesIO(content), read_dictionary=coded).read()
    check_size(sum(_unpacked(chunk) for column in table.columns for chunk in column.chunks))
    metadata = table.schema.metadata or {}
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    # Integers with a null would otherwise become floats, which round 64-bit ids together.
    integers = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame = table.to_pandas(types_mapper=integers.get)
    if b"geo" in metadata:
        geo = json.loads(metadata[b"geo"])
        name = geo.get("primary_column")
        crs = geo.get("columns", {}).get(name, {}).get("crs", geometry.WGS84)
        return geometry.from_stored(frame, name, crs)
    return frame


def _unpacked(array: pa.Array) -> int:
    if pa.types.is_struct(array.type):
        return sum(map(_unpacked, array.flatten()))
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return _unpacked(array.flatten())
    if pa.types.is_dictionary(array.type) and re.search("string|binary", str(array.type)):
        lengths = pyarrow.compute.binary_length(array.dictionary).take(array.indices)
        return pyarrow.compute.sum(lengths).as_py() or 0
    return array.nbytes


def gpx(text: str) -> pd.DataFrame:
    """A track for each `trk`, or for each `rte` if no `trk` has points."""
    root = ElementTree.fromstring(text.lstrip())
    kinds = (
        [(path.findtext("{*}name"), path.findall(point)) for path in root.findall(kind)]
        for kind, point in [("{*}trk", "{*}trkseg/{*}trkpt"), ("{*}rte", "{*}rtept")]
    )
    paths = next((paths for paths in kinds if any(points for _, points in paths)), None)
    if paths is None:
        raise ValueError("The GPX file has no track or route with points; waypoints are not read.")
    names = numbered(name or str(index + 1) for index, (name, _) in enumerate(paths))
    table = pd.DataFrame(
        [
            (name, p.findtext("{*}time"), p.get("lon"), p.get("lat"), p.findtext("{*}ele"))
            for name, (_, points) in zip(names, paths, strict=True)
            for p in points
        ],
        columns=["track", "time", "longitude", "latitude", "elevation"],
    )
    empty = sum(not points for _, points in paths)
    table.attrs = {"roles": {"id": ("track",)}, "ordered": True, "empty_tracks": empty}
    return table


def c3d(content: bytes) -> pd.DataFrame:
    try:
        import ezc3d
    except ImportError as error:
        raise ValueError('C3D files need ezc3d: pip install "gptraj_nb[c3d]".') from error
    # ezc3d can crash on a file that ends before its data, whose block is the header's ninth word.
    block = min(int.from_bytes(content[16:18], "little"), int.from_bytes(content[16:18], "big"))
    if len(content) <= 512 * max(block - 1, 1):
        raise ValueError("The C3D file is cut short: it ends before its data begins.")
    with tempfile.TemporaryDirectory() as folder:  # ezc3d only opens paths
        path = Path(folder, "markers.c3d")
        path.write_bytes(content)
        file = ezc3d.c3d(str(path))
    header, points = file["header"]["points"], file["data"]["points"][:3].T
    labels = file["parameters"]["POINT"]["LABELS"]["value"][: points.shape[1]]
    table = pd.DataFrame(
        points[:, : len(labels)].reshape(len(points), 3 * len(labels)),
        columns=[f"{label} {axis}" for label in labels for axis in "XYZ"],
    )
    table.insert(0, "time", (header["first_frame"] + np.arange(len(table))) / header["frame_rate"])
    return table
