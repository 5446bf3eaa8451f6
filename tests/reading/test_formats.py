import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gptraj_nb.reading import guess_columns, limits, read_table, read_tracks

CLEAN = """id,t,x,y,label
1,0,0.5,10.25,Süd
1,1,1.5,11.25,Süd
2,0,7.5,20.25,None
2,1,8.5,21.25,None
"""
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)
EXPECTED = [
    (1, "Süd", [0, 1], [[0.5, 10.25], [1.5, 11.25]]),
    (2, "None", [0, 1], [[7.5, 20.25], [8.5, 21.25]]),
]
SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on rows only": HEADER + BODY.replace("\n", ",\n"),
    "title": "Tracks, by time, x and y\nExported: 2024-01-05\n\n" + CLEAN,
    "group names": "who,when,position,position,\n" + CLEAN,
    "commented header": "# recorded at 30 Hz\n# " + CLEAN.replace(",", " "),
    "capitals and units": " ID ,Time (s),X [m],Y [m],LABEL\n" + BODY,
    "empty rows": HEADER + "\n  \n,,,,\n".join(LINES) + ",,,,\n\n",
    "shuffled": HEADER + "".join(LINES[::-1]),
    "ids as floats": CLEAN.replace("\n1,", "\n1.0,").replace("\n2,", "\n2.000e+00,"),
}


def contents(tracks):
    return [(track.id, track.label, track.t.tolist(), track.points.tolist()) for track in tracks]


def clean_table():
    return pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_give_the_same_tracks(read, spelling):
    assert contents(read(SPELLINGS[spelling])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert contents(read_tracks(io.BytesIO(CLEAN.encode(encoding)))) == EXPECTED


def test_containers(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    clean_table().to_parquet(tmp_path / "a.parquet")
    clean_table().to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    for path in tmp_path.iterdir():
        for source in (path, str(path), io.BytesIO(path.read_bytes()), read_table(path)):
            assert contents(read_tracks(source)) == EXPECTED
    assert contents(read_tracks(io.StringIO(CLEAN))) == EXPECTED


def test_a_data_frame_is_left_alone_and_its_index_is_read():
    for table in (clean_table(), clean_table().set_index(["id", "t"]), clean_table()[::-1]):
        before = table.copy()
        assert contents(read_tracks(table)) == EXPECTED
        pd.testing.assert_frame_equal(table, before)
        assert table.attrs == {}


def test_the_sheet_with_coordinates_is_read_and_two_need_a_choice(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["A survey"]}).to_excel(book, sheet_name="Notes")
        clean_table().to_excel(book, sheet_name="Monday", index=False)
    assert contents(read_tracks(path)) == EXPECTED
    with pd.ExcelWriter(path, mode="a") as book:
        clean_table().head(2).to_excel(book, sheet_name="Tuesday", index=False)
    with pytest.raises(ValueError, match="sheet=.Monday. or sheet=.Tuesday."):
        read_tracks(path)
    assert contents(read_tracks(path, sheet="Tuesday")) == EXPECTED[:1]


def test_gpx_keeps_tracks_of_one_name_apart_and_counts_empty_ones(read):
    point = '<trkpt lat="45.{0}" lon="14"><time>1970-01-01T01:00:0{0}+01:00</time></trkpt>'
    walk = f"<trk><name>walk</name><trkseg>{point.format(1)}{point.format(2)}</trkseg></trk>"
    tracks = read(f'<gpx version="1.1"><wpt lat="1" lon="1"/>{walk}<trk/>{walk}</gpx>')
    assert [track.id for track in tracks] == ["walk", "walk (2)"]
    assert tracks[0].t.tolist() == [1, 2]
    assert_allclose(tracks[0].degrees(), [[14, 45.1], [14, 45.2]])
    assert tracks.report.dropped_tracks == {"no usable row": 1}


def test_eth_layout_and_its_look_alike(read):
    rows = [(frame, id, frame / 20, 5 * id) for frame in (10, 20, 30) for id in (1, 2)]
    tracks = read("".join(f"{f}.0\t{id}.0\t{x}\t{y}\n" for f, id, x, y in rows))
    assert contents(tracks)[1] == (2, None, [10, 20, 30], [[0.5, 10], [1, 10], [1.5, 10]])
    id_first = "".join(f"{id} {f} {x} {y}\n" for f, id, x, y in rows)
    with pytest.raises(ValueError, match="no header.*id=0"):
        read(id_first)
    assert contents(read(id_first, id=0, time=1, coords=[2, 3])) == contents(tracks)


@pytest.mark.parametrize("tail", ["-1,-1,-1,-1", "1,1,0.8"])
def test_mot_layout_gives_box_centres(read, tail):
    text = f"1,7,100,50,20,40,{tail}\n2,7,104,50,20,40,{tail}\n"
    expected = [(7, None, [1, 2], [[110, 70], [114, 70]])]
    assert contents(read(text)) == expected
    assert contents(read_tracks(read_table(io.StringIO(text)))) == expected
    assert contents(read(text.replace(f",{tail}", ""), layout="mot")) == expected
    with pytest.raises(ValueError, match="detections"):
        read(text.replace(",7,", ",-1,"))


def test_porto_polylines(read):
    tracks = read(
        '"TRIP_ID","TAXI_ID","TIMESTAMP","POLYLINE"\n'
        '"1372636858620000589","20","1000","[[-8.61,41.14],[-8.62,41.15]]"\n"2","20","2000","[]"\n'
    )
    assert [(track.id, track.t.tolist()) for track in tracks] == [
        (1372636858620000589, [1000, 1015])
    ]
    assert_allclose(tracks[0].degrees(), [[-8.61, 41.14], [-8.62, 41.15]])
    assert tracks.report.dropped_tracks == {"no usable row": 1}


def test_several_files_keep_their_ids_apart(tmp_path):
    paths = [tmp_path / day / "tracks.csv" for day in ("mon", "tue")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(CLEAN, encoding="utf-8")
    ids = [track.id for track in read_tracks(paths)]
    assert ids == ["mon/tracks/1", "mon/tracks/2", "tue/tracks/1", "tue/tracks/2"]
    paths[1].write_text("id,t,lon,lat\n1,0,4,50\n")
    with pytest.raises(ValueError, match="tue.*unlike the first"):
        read_tracks(paths)


@pytest.mark.parametrize("coords", ["15", [6, 7, 8], ["15_x", "15_y", "15_z"]])
def test_motion_capture_trials(tmp_path, coords):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(
            "frame,elapsed_time,1_x,1_y,1_z,1_c,15_x,15_y,15_z,15_c\n"
            "0,0.1,9,9,9,1,1,2,3,5.5\n1,0.2,9,9,9,1,0,0,0,-1\n2,0.4,9,9,9,1,4,5,6,5.5\n"
        )
    paths = sorted(tmp_path.iterdir())
    with pytest.warns(UserWarning, match="Dropped 2 rows"):
        tracks = read_tracks(paths, coords=coords)
    assert contents(tracks) == [(id, None, [0.1, 0.4], [[1, 2, 3], [4, 5, 6]]) for id in "ab"]
    both = read_tracks(paths[0], coords=["1", "15"])[0]
    assert np.isnan(both.points[1]).tolist() == [False] * 3 + [True] * 3
    with pytest.raises(ValueError, match="1_x.*15_x.*coords="):
        read_tracks(paths)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"id,t,x,y\n", "no rows"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\x03\x04 and no more", "cannot be read"),
        (b"<gpx><trk>", "cannot be read"),
        (b't,x,note\n0,1,"a\n1,2,b\n2,3,c\n', "not closed"),
        (b"<html><body>404</body></html>", "not delimited text"),
        (bytes(range(256)), "not delimited text"),
        (b"id,t,x,y\n1,0,1,5,2,5\n1,1,1,6,2,6\n", "has 4 fields, but most rows have 6"),
    ],
)
def test_bad_files_name_the_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read_tracks(io.BytesIO(content))


def test_bad_sources_name_the_cause(tmp_path):
    cases = [("file:///tracks.csv", "not fetched"), (tmp_path / "gone", "gone"), ([], "empty")]
    for source, message in [*cases, (np.zeros((3, 2)), "must be a path")]:
        with pytest.raises(ValueError, match=message):
            read_tracks(source)


def test_limits_hold_for_unpacked_data(monkeypatch):
    large = (HEADER + BODY * 200).encode()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("sheet.xml", large)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_BYTES", 1000)
        for content in (large, gzip.compress(large), archive.getvalue()):
            with pytest.raises(ValueError, match="1,000 bytes"):
                read_table(io.BytesIO(content))
    monkeypatch.setattr(limits, "MAX_ROWS", 799)
    with pytest.raises(ValueError, match="799 rows"):
        read_table(io.BytesIO(large))
    with pytest.raises(ValueError, match="1 to 200 columns"):
        read_tracks(pd.DataFrame(np.zeros((2, 201))), coords=range(201))


def test_guesses_can_be_passed_back():
    table = read_table(io.StringIO(CLEAN))
    assert contents(read_tracks(table, **vars(guess_columns(table)))) == EXPECTED


def test_symbols_in_utf_8_are_not_taken_for_a_windows_encoding(read):
    assert read("id,x,route\n1,0,N→S\n1,1,N→S\n").labels == ["N→S"]
