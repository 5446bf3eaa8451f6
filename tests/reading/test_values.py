import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gptraj_nb.reading import read_tracks

NOON = pd.Timestamp("2021-03-20 12:00", tz="UTC").timestamp()


def with_times(*times):
    return "t;x\n" + "".join(f"{time};{index}\n" for index, time in enumerate(times))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2021-03-20T12:00:00", "2021-03-20 13:00:00.000"),
        ("2021-03-20T13:00:00+01:00", "2021-03-20T08:00:00-0500"),
        ("2021-03-20T13:00:00+01:00", "2021-03-20 13:00:00"),
        ("2021/03/20 12:00 UTC", "2021/03/20 13:00 UTC"),
        ("20/03/2021 12:00", "20/03/2021 13:00"),
        ("20.3.21 12:00:00,0", "20.3.21 13:00:00,0"),
        ("3/20/2021 12:00:00 PM", "3/20/2021 1:00:00 PM"),
        ("20-Mar-2021 12:00:00", "March 20, 2021 1:00 pm"),
        ("20210320120000", "20210320130000"),
        (int(NOON), int(NOON) + 3600),
    ],
)
def test_dates_become_epoch_seconds(read, first, second):
    assert read(with_times(first, second))[0].t.tolist() == [NOON, NOON + 3600]


def test_typed_times():
    times = pd.date_range("2021-03-20 13:00", periods=2, freq="h", tz="Europe/Oslo")
    indexed = pd.DataFrame({"x": [0, 1]}, index=times)
    assert read_tracks(indexed)[0].t.tolist() == [NOON, NOON + 3600]
    spans = pd.DataFrame({"t": times - times[0], "x": [0, 1]})
    assert read_tracks(spans)[0].t.tolist() == [0, 3600]


def test_dates_that_read_both_ways_are_never_guessed(read):
    text = with_times("01/02/2024 10:00", "02/02/2024 10:00")
    with pytest.raises(ValueError, match="01/02/2024.*dayfirst=True"):
        read(text)
    assert np.diff(read(text, dayfirst=True)[0].t) == 86400
    assert np.diff(read(text, dayfirst=False)[0].t) == 31 * 86400
    with pytest.raises(ValueError, match="one way"):
        read(with_times("13/02/2024", "02/13/2024"))
    with pytest.raises(ValueError, match="dayfirst=True"):
        read(with_times("13/02/2024", "14/02/2024"), dayfirst=False)


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        (["00:00:01.5", "01:00:00"], [1.5, 3600]),
        (["11:59 AM", "12:01 PM"], [43140, 43260]),
        (["59:58.5", "59:59.5"], [3598.5, 3599.5]),
        (["23:59:59", "00:00:01"], [86399, 86401]),
        (["19991231", "19991232"], [19991231, 19991232]),
    ],
)
def test_clock_times_and_counters(read, times, seconds):
    assert read(with_times(*times))[0].t.tolist() == seconds


def test_times_in_two_columns(read):
    tracks = read("Date,Time,x\n21/03/2021,00:00:00,1\n20/03/2021,12:00:00,0\n")
    assert tracks[0].t.tolist() == [NOON, NOON + 43200]
    tracks = read("header.stamp.sec,header.stamp.nanosec,x\n5,0,0\n5,500000000,1\n")
    assert tracks[0].t.tolist() == [5, 5.5]


def test_a_comma_that_could_mark_thousands(read):
    text = "t\tx\n0\t1,234\n1\t2,500\n"
    with pytest.raises(ValueError, match="row 1.*1,234.*decimal="):
        read(text)
    assert read(text, decimal=",")[0].points.ravel().tolist() == [1.234, 2.5]
    assert read(text, decimal=".")[0].points.ravel().tolist() == [1234, 2500]
    assert read(text + "2\t1,000.5\n")[0].points.ravel().tolist() == [1234, 2500, 1000.5]
    assert read("t;x\n0;1.234,5\n1;−2,5\n")[0].points.ravel().tolist() == [1234.5, -2.5]


def test_ids_and_labels_are_plain_and_keep_their_spelling(read):
    tracks = read("track,x,label\n7,0,None\n7,1,None\n007,0,NA\n007,1,\n4e1234,0,\n")
    assert [(t.id, t.label) for t in tracks] == [("4e1234", None), ("007", None), ("7", "None")]
    table = pd.DataFrame({"id": [10.0, 10.0, 9.0, 9.0], "x": 0, "class": [3, 3, 4, 4]})
    assert repr([(track.id, track.label) for track in read_tracks(table)]) == "[(9, 4), (10, 3)]"


def test_repeated_times_keep_the_order_of_the_file_or_of_its_reverse():
    table = pd.DataFrame({"id": 1, "t": [0, 1, 1, 2], "x": [0, 5, 4, 6]})
    for rows in (table, table[::-1]):
        assert read_tracks(rows)[0].points.ravel().tolist() == [0, 5, 4, 6]


def test_every_loss_is_counted_and_warned_of_once(read):
    text = "id,t,x,y\n,s,m,m\n1,0,0,0\n1,1,1,1\n1,,2,2\n1,3,inf,3\nNaN,4,4,4\n2,0,,\n3,0,1,1\n3,1"
    with pytest.warns(UserWarning, match="Dropped 6 rows") as caught:
        tracks = read(text)
    assert len(caught) == 1
    assert [(track.id, len(track)) for track in tracks] == [(1, 2), (3, 1)]
    assert tracks.report.rows == 9
    assert tracks.report.dropped_rows == {
        "units, subheadings or totals": 1,
        "not 4 fields": 1,
        "no id": 1,
        "no readable time": 1,
        "no readable position": 2,
    }
    assert tracks.report.dropped_tracks == {"no usable row": 1}
    assert "1 track too short to learn from (only one point: 1): 3" in str(tracks.report)


def test_a_column_of_something_else_is_refused(read):
    with pytest.raises(ValueError, match="'x' does not hold numbers: row 1 has 'left'"):
        read("t,x,y\n0,left,1\n1,right,2\n")
    with pytest.raises(ValueError, match="'t' does not hold times"):
        read("t,x,y\nMay,0,1\nnow,1,2\n")


@pytest.mark.parametrize("coords", [None, ["lat", "lon"], ["lon", "lat"]])
@pytest.mark.parametrize("east", [-179.99, 180.01])
def test_the_date_line(read, coords, east):
    tracks = read(f"t,lat,lon\n0,0,179.99\n1,0,{east}\n", coords=coords)
    assert tracks.names == ("east (m)", "north (m)")
    assert_allclose(tracks[0].points, [[-1113.195, 0], [1113.195, 0]], atol=0.01)


def test_positions_that_mean_no_fix_are_dropped(read):
    with pytest.warns(UserWarning, match="out of range: 4"):
        tracks = read("t,lon,lat\n0,10,55\n1,181,91\n2,181,55\n3,0,0\n4,10,-95\n5,10.1,55\n")
    assert_allclose(tracks[0].degrees(), [[10, 55], [10.1, 55]])


def test_geographic_overrides_the_names(read):
    metres = "t,lon,lat\n0,500000,6000000\n1,500010,6000000\n"
    with pytest.raises(ValueError, match="geographic=False"):
        read(metres)
    assert read(metres, geographic=False).frame is None
    assert read("t,x,y\n0,10,55\n1,10,55\n", geographic=True).frame.latitude == 55
