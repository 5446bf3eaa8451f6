"""Headers of several rows, and points that a file marks as bad."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gptraj_nb.reading import read_table, read_tracks, sheet_names

pytestmark = pytest.mark.filterwarnings("ignore:Dropped")

MOTIVE = """\
Format Version,1.23,Take Name,walk,Capture Frame Rate,120.000000,Length Units,Meters

,Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body\
,Marker,Marker,Marker,Marker,Marker,Marker
,Name,Wand,Wand,Wand,Wand,Wand,Wand,Wand,Wand,Wand:Tip,Wand:Tip,Wand:Tip,Al:HIP,Al:HIP,Al:HIP
,ID,1,1,1,1,1,1,1,1,"1:1","1:1","1:1",9F3A,9F3A,9F3A
,,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Mean Marker Error\
,Position,Position,Position,Position,Position,Position
Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,,X,Y,Z,X,Y,Z
0,0.00,0,0,0,1,1.0,2,3,0.001,4.0,5,6,7.0,8,9
1,0.01,0,0,0,1,1.1,2,3,0.001,4.1,5,6,,,
2,0.02,0,0,0,1,1.2,2,3,0.001,4.2,5,6,7.2,8,9
"""
ANIMALS = """\
scorer,net,net,net,net,net,net,net,net,net
individuals,m1,m1,m1,m1,m1,m1,m2,m2,m2
bodyparts,nose,nose,nose,tail,tail,tail,nose,nose,nose
coords,x,y,likelihood,x,y,likelihood,x,y,likelihood
0,10,20,1.0,30,40,0.01,50,60,0.9
1,11,20,0.3,31,40,0.99,51,60,0.9
2,12,20,1.0,32,40,0.99,52,60,0.9
"""


def line(count=10, **columns):
    t = np.arange(count)
    return pd.DataFrame({"t": t, "x": 100.0 + t, "y": 200.0 + t, **columns})


@pytest.mark.parametrize(
    ("name", "coords"), [("markers.trc", "HIP"), ("markers.trc", [2, 3, 4]), ("markers.c3d", "hip")]
)
def test_trc_and_c3d(read, case, name, coords):
    if name.endswith("c3d"):
        pytest.importorskip("ezc3d")
    (track,) = read(case(name), coords=coords)
    assert track.points.tolist() == [[100 + 10 * k, 900 + k, -50] for k in range(6)]
    assert_allclose(track.t, np.arange(6) / 100)


def test_deeplabcut(read, fixes, case):
    assert fixes(case("deeplabcut.csv")) == [{"coords": "nose"}]
    tracks = read(case("deeplabcut.csv"), coords="nose")
    assert tracks[0].t.tolist() == [0, 1, 2, 3, 5, 6, 7]
    assert tracks[0].points[0].tolist() == [100, 200]
    assert tracks.report.dropped_rows == {"'nose likelihood' below 0.6": 1}


def test_deeplabcut_with_several_animals_or_one_point(read, fixes):
    assert fixes(ANIMALS, coords="nose") == [{"coords": "m1 nose"}, {"coords": "m2 nose"}]
    assert read(ANIMALS, coords="m1 nose")[0].points[:, 0].tolist() == [10, 12]
    assert read(ANIMALS, coords="tail")[0].points[:, 0].tolist() == [31, 32]
    frame = pd.read_csv(io.StringIO(ANIMALS), header=[0, 1, 2, 3], index_col=0)
    assert read_tracks(frame, coords="m1 nose")[0].points[:, 0].tolist() == [10, 12]
    single = "".join(",".join(row.split(",")[:4]) + "\n" for row in ANIMALS.splitlines())
    for coords in (None, "nose"):
        assert read(single, coords=coords)[0].t.tolist() == [0, 2]


def test_vicon_sections_are_sheets(read, case):
    content = case("vicon_two_sections.csv")
    assert sheet_names(io.BytesIO(content)) == ["Model Outputs", "Trajectories"]
    tracks = read(content, coords="HIP")
    assert tracks[0].points.tolist() == [[200 + k, 400 + k, 600 + k] for k in range(6)]
    assert (tracks.report.columns.time, tracks.report.dropped_rows) == ("Frame", {})
    assert read(content, coords="HipAngles")[0].points[0].tolist() == [5, 10, 15]
    assert "S:HIP X" in read_table(io.BytesIO(content))


@pytest.mark.parametrize(
    ("coords", "x"), [("Wand", [1, 1.1, 1.2]), ("Tip", [4, 4.1, 4.2]), ("HIP", [7, 7.2])]
)
def test_motive(read, coords, x):
    tracks = read(MOTIVE, coords=coords)
    assert tracks[0].points[:, 0].tolist() == x
    assert tracks.report.columns.time == "Time (Seconds)"


def test_a_marker_header_in_a_workbook(case):
    rows = [row.split("\t") for row in case("markers.trc").decode().splitlines()]
    pd.DataFrame(rows).to_excel(file := io.BytesIO(), header=False, index=False)
    assert len(read_tracks(io.BytesIO(file.getvalue()), coords="KNEE")[0]) == 6


def test_movebank(read, case):
    tracks = read(case("movebank_outlier.csv"))
    assert list(map(len, tracks)) == [5, 6]
    assert tracks.report.dropped_rows == {"marked by 'visible'": 1}


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("visible", True, False),
        ("is_valid", 1, 0),
        ("algorithm-marked-outlier", "", "TRUE"),
        ("lost", 0, 1),
        ("status", "A", "V"),
        ("fix_quality", 2, 0),
        ("likelihood", 0.9, 0.2),
        ("confidence", 0.4, 0.01),
    ],
)
def test_flags_and_confidences(read, name, good, bad):
    table = line(**{name: [good] * 3 + [bad] + [good] * 6})
    for tracks in (read(table), read_tracks(table)):
        assert tracks[0].t.tolist() == [0, 1, 2, 4, 5, 6, 7, 8, 9]
        assert [name in reason for reason in tracks.report.dropped_rows] == [True]


@pytest.mark.parametrize(
    "columns", [{"status": [0, 5] * 5}, {"score": range(10)}, {"visible": [0, 3] * 5}, {"conf": -1}]
)
def test_columns_that_only_resemble_flags(read, columns):
    assert len(read(line(**columns))[0]) == 10


def test_a_hidden_marker_at_the_origin(read, case):
    tracks = read(case("marker_zero_gap.csv"))
    assert list(map(len, tracks)) == [10, 11, 11]
    assert tracks.report.dropped_rows == {"exactly 0, 0, 0": 1}


@pytest.mark.parametrize("rows", [[0], [4], [3, 4, 5], [9]])
@pytest.mark.parametrize(
    ("columns", "value"),
    [(["x"], -9999), (["y"], 99999), (["x", "y"], -999.9), (["x", "y"], 0), (["x", "y"], -1)],
)
def test_placeholders(read, rows, columns, value):
    table = line()
    table.loc[rows, columns] = value
    tracks = read(table)
    assert tracks[0].t.tolist() == [t for t in range(10) if t not in rows]
    assert sum(tracks.report.dropped_rows.values()) == len(rows)


@pytest.mark.parametrize("start", [0, -4, -9, 995, -1003])
def test_values_that_a_track_passes_through_are_kept(read, start):
    along = np.arange(10.0) + start
    assert len(read(line().assign(x=along, y=along, z=along))[0]) == 10


def test_one_hidden_marker_of_several_leaves_a_gap(read):
    table = line(z=5.0).rename(columns=lambda name: name if name == "t" else f"a_{name}")
    table = table.assign(b_x=table["a_x"], b_y=50.0, b_z=50.0)
    table.loc[4, ["b_x", "b_y", "b_z"]] = 0
    (track,) = read(table, coords=["a", "b"])
    assert np.isnan(track.points).sum(axis=0).tolist() == [0, 0, 0, 1, 1, 1]


def test_mot_rows_to_ignore(read):
    rows = [
        (f, id, 100 * id + f, 50, 20, 40, int(id != 2), 1, 0.9) for id in (1, 2) for f in (1, 2)
    ]
    tracks = read("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert [track.id for track in tracks] == [1]
    assert tracks.report.dropped_rows == {"marked by 'ignore'": 2}


def test_porto_trips_with_missing_data(read):
    trip = '"{}","1000","{}","[[-8.61,41.14],[-8.62,41.15]]"\n'
    header = '"TRIP_ID","TIMESTAMP","MISSING_DATA","POLYLINE"\n'
    tracks = read(header + trip.format(1, False) + trip.format(2, True))
    assert ([track.id for track in tracks], tracks.clock) == ([1], "dates")
    assert tracks.report.dropped_rows == {"marked by 'MISSING_DATA'": 2}


@pytest.mark.parametrize("absent", ["NA", "NaN", "N/A", "null", "", np.nan, pd.NA, None])
def test_words_for_no_label(read, absent):
    table = pd.DataFrame({"id": [1, 1, 2, 2], "x": range(4), "label": [3, 3, absent, absent]})
    assert read(table).labels == read_tracks(table).labels == [3, None]


@pytest.mark.parametrize("size", [4, 520, 1100])
def test_a_c3d_file_that_is_cut_short(read, case, size):
    pytest.importorskip("ezc3d")
    with pytest.raises(ValueError, match="cut short"):
        read(case("markers.c3d")[:size])


@pytest.mark.parametrize("style", ["{marker}_{kind}", "{kind}_{marker}"])
def test_a_confidence_belongs_to_its_own_marker(read, style):
    columns = {}
    for row, marker in enumerate(["ear", "left_ear"]):
        for kind, values in line(likelihood=np.arange(10) != row).astype(float).iloc[:, 1:].items():
            columns[style.format(marker=marker, kind=kind)] = values
    assert read(pd.DataFrame(columns), coords="ear")[0].points[:2, 0].tolist() == [101, 102]
    assert read(pd.DataFrame(columns), coords="left_ear")[0].points[:2, 0].tolist() == [100, 102]
