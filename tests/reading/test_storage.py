"""Quoting, decimal marks, encodings, archives, Parquet and workbooks."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from gptraj_nb import Tracks
from gptraj_nb.reading import limits, read_tracks


def parquet(columns, **options):
    pyarrow.parquet.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def xs(tracks):
    return [track.points[:, 0].tolist() for track in tracks]


@pytest.mark.parametrize("header", ["Track ID, Time, X, Y", '"Track ID", "Time", "X", "Y"'])
def test_spaces_in_the_header_only(read, header):
    assert xs(read(f"{header}\n1,0,5,6\n1,1,7,8\n")) == [[5, 7]]


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", " "])
@pytest.mark.parametrize("label", ['route "A"', "a,b;c,d,e", "one\ntwo, three, four, five, six"])
def test_quoted_cells(read, separator, label):
    quoted = '"' + label.replace('"', '""') + '"'
    rows = [["id", "t", "label", "x"], *(["1", str(t), quoted, str(t + 5)] for t in range(3))]
    tracks = read("".join(separator.join(row) + "\n" for row in rows))
    assert (tracks.labels, xs(tracks)) == ([label], [[5, 6, 7]])


def test_thousands_between_semicolons(read, fixes):
    text = "t;x;y\n0;999;{0}\n1;1.000;{0}\n2;1.001;{0}\n"
    assert xs(read(text.format("2,5"))) == [[999, 1000, 1001]]
    assert fixes(text.format(2)) == [{"decimal": ","}, {"decimal": "."}]
    assert xs(read(text.format(2), decimal=",")) == [[999, 1000, 1001]]


def test_each_column_has_its_own_decimal_mark(read):
    (track,) = read("t;x;y\n0.500;1,5;1\n1.000;2,5;2\n1.500;3,5;3\n")
    assert (track.t.tolist(), xs([track])) == ([0.5, 1, 1.5], [[1.5, 2.5, 3.5]])
    assert xs(read("t;x\n0;0.500\n1;1.000\n2;1,5\n")) == [[0.5, 1, 1.5]]
    assert read("lon;lat\n12.345;55.678\n").frame.latitude == 55.678


def test_an_assumed_encoding_is_named(read):
    text = "x,label\n0,Süd\n1,Süd\n"
    assert "Windows-1252" in str(read(text.encode("cp1252")).report)
    assert read(text).report.notes == read("x\n0\n1\n").report.notes == ()


@pytest.mark.parametrize("encoding", ["windows-1251", "Shift_JIS", "UTF-16", "UTF-8"])
def test_gpx_follows_its_declaration(read, encoding):
    route = '<rte><name>Путь</name><rtept lat="1" lon="2"/></rte>'
    text = f'<?xml version="1.0" encoding="{encoding}"?><gpx>{route}</gpx>'
    assert read(text.encode(encoding))[0].id == "Путь"


def test_a_zip_of_files(read, case):
    text = "t,x\n0,1\n1,2\n"
    files = {"d/b.csv": text, "d/a.csv": text, "d/": "", "__MACOSX/d/._a.csv": "\0", "README": "Hi"}
    assert [track.id for track in read(zipped(files))] == ["a", "b"]
    with pytest.raises(ValueError, match="KML"):
        read(zipped({"doc.kml": case("track.kml")}))
    with pytest.raises(ValueError, match="bad.csv: No coordinates"):
        read(zipped(files | {"bad.csv": "a,b\n1,2\n"}))


def test_arrays_padded_with_nan(case):
    assert list(map(len, Tracks(np.load(io.BytesIO(case("nan_padded.npy")))))) == [11, 13, 15, 20]


@pytest.mark.filterwarnings("ignore:Dropped")
def test_64_bit_ids_with_a_null(read):
    ids = [2**62 + 1, 2**62 + 1, 2**62 + 2, 2**62 + 2, None]
    content = parquet({"id": ids, "t": range(5), "x": range(5)})
    assert [track.id for track in read(content)] == [2**62 + 1, 2**62 + 2]
    with pytest.raises(ValueError, match="stored as floats"):
        read_tracks(pd.read_parquet(io.BytesIO(content)))


def test_binary_and_nested_columns(read):
    columns = {
        "id": [b"\xff\x01", b"\xff\x01", b"\xff\x02", b"\xff\x02"],
        "blob": [b"\x80", b"\x81", None, b"\x80"],
        "list": [[1], [], None, [2, 3]],
        "pose": [{"x": float(k), "y": 1.0} for k in range(4)],
    }
    tracks = read(parquet(columns))
    assert ([track.id for track in tracks], xs(tracks)) == (["ff01", "ff02"], [[0, 1], [2, 3]])
    assert len(read(parquet({"x": [0, 1, 2, 3], "blob": columns["blob"]}))) == 1


@pytest.mark.parametrize(
    "values", [["x" * 1000] * 2000, [["x" * 1000]] * 2000, [[0.0] * 100] * 2000, [0.0] * 200_000]
)
def test_parquet_is_measured_unpacked(read, monkeypatch, values):
    content = parquet({"x": values})
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    assert len(content) < 20_000
    with pytest.raises(ValueError, match="1,000,000 bytes"):
        read(content)


@pytest.mark.filterwarnings("ignore:Dropped")
def test_a_stray_cell_in_a_workbook(read):
    def with_stray(cell):
        book, file = openpyxl.Workbook(), io.BytesIO()
        for row in [["t", "x"], [0, 5], [1, 6]]:
            book.active.append(row)
        book.active[cell] = "note"
        book.save(file)
        return file.getvalue()

    for cell in ("A1048576", "D1048576", "XFD9"):
        assert xs(read(with_stray(cell))) == [[5, 6]]
    with pytest.raises(ValueError, match="column XFD and row 1,048,576"):
        read(with_stray("XFD1048576"))
