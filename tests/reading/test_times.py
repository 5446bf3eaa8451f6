"""Times, and the order that they and the file give to the rows."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gptraj_nb.reading import read_tracks

TEN = pd.Timestamp("2024-05-01 10:00", tz="UTC").timestamp()


def timed(**columns):
    table = pd.DataFrame(columns)
    return table.assign(x=np.arange(len(table)), y=1)


def dates(start, count, step="10s"):
    return pd.date_range(start, periods=count, freq=step).astype(str).tolist()


def gpx(*times, kind="trkpt"):
    tags = [
        "" if t is None else f"<time>{pd.Timestamp(t, unit='s').isoformat()}Z</time>" for t in times
    ]
    return "".join(
        f'<{kind} lat="46" lon="{14 - k / 1000}">{t}</{kind}>' for k, t in enumerate(tags)
    )


@pytest.mark.parametrize(
    "text",
    [
        "2024-05-01 12:00 GMT+2",
        "2024-05-01 12:00:00 UTC+02:00",
        "2024-05-01 05:00:00 GMT-5",
        "2024-05-01 15:30:00 GMT+5:30",
        "2024-05-01T12:00:00.000+02",
        "20240501T120000+0200",
        "Wed May 01 2024 12:00:00 GMT+0200 (Central European Summer Time)",
        "May 1, 2024 12:00 PM GMT+2",
        "Wed, 01 May 2024 10:00:00 GMT",
    ],
)
def test_offsets_are_ahead_of_utc(read, text):
    (track,) = read(timed(t=[text]))
    assert (track.t.tolist(), track.clock) == ([TEN], "dates")


@pytest.mark.parametrize(
    "columns",
    [
        {"date": "2024-05-01", "time": ["12:00:00 GMT+2", "12:00:30 GMT+2"]},
        {"Time (GMT+2)": ["2024-05-01 12:00:00", "2024-05-01 12:00:30"]},
        {"date": "2024-05-01T00:00:00+02:00", "time": ["12:00:00", "12:00:30"]},
        {"date": ["2024-05-01 10:00:00", "2024-05-01 10:00:30"], "time": ["10:00:00", "10:00:30"]},
        {"date": ["2024-05-01 10:00:00", "2024-05-01 10:00:30"], "time": ["12:00:00", "12:00:30"]},
        {"date": "2024-05-01 10:00", "time": ["10:00:00", "10:00:30"]},
        {"date": "2024-05-01 10:00", "time": ["00:00:00", "00:00:30"]},
        {"date": "20240501", "time": ["100000", "100030"]},
        {"date": 45413, "time": ["10:00:00", "10:00:30"]},
        {"DateTime": 45413 + np.array([36000, 36030]) / 86400},
    ],
)
def test_a_date_and_a_clock(read, columns):
    assert read(timed(**columns))[0].t.tolist() == [TEN, TEN + 30]


def test_parts_of_a_time_under_any_names(read, fixes):
    table = timed(Uhr=["10:00:00", "10:00:30"], Tag="2024-05-01")
    assert read(table, time=["Uhr", "Tag"])[0].t.tolist() == [TEN, TEN + 30]
    table = timed(year=2024, month=5, day=1, hour=10, minute=[0, 1], second=0)
    assert read(table, **fixes(table)[0])[0].t.tolist() == [TEN, TEN + 60]


@pytest.mark.parametrize(
    ("times", "steps"),
    [
        (["115958", "115959", "120000", "120001"], [1, 1, 1]),
        (["115959", "120000"], [1]),
        (["95959.50", "100000.00", "100000.50"], [0.5, 0.5]),
        (["235958", "235959", "000000", "000001"], [1, 1, 1]),
        (["115800", "115900", "120000"], [60, 60]),
        (["100000", "100100", "100200"], [100, 100]),
        (["100000", "100050", "100100", "100150"], [50, 50, 50]),
        (["115959", "115960", "115961"], [1, 1]),
        (["59:58.0", "59:59.0", "00:00.0", "00:01.0"], [1, 1, 1]),
        (["59:58", "59:59", "00:00", "00:01"], [1, 1, 1]),
        (["12:59:58", "12:59:59", "01:00:00"], [1, 1]),
        (["20:00", "23:00", "02:00", "11:00", "22:00", "01:00"], np.array([3, 3, 9, 11, 3]) * 3600),
    ],
)
def test_clocks_run_on(read, times, steps):
    (track,) = read(timed(t=times))
    assert (np.diff(track.t).tolist(), track.clock) == (list(steps), "numbers")
    assert track.points[:, 0].tolist() == list(range(len(times)))


@pytest.mark.parametrize(
    ("whole", "part", "half"),
    [
        ("sec", "nsec", 5e8),
        ("stamp_s", "stamp_ns", 5e8),
        ("time_sec", "time_usec", 5e5),
        ("seconds", "nanos", 5e8),
        ("seconds", "nanoseconds", 5e8),
        ("timestamp", "ms", 500),
    ],
)
def test_fractions_of_a_second_in_their_own_column(read, whole, part, half):
    table = timed(**{whole: np.array([0, 0, 1]) + int(TEN), part: [0, int(half), 0]})
    for time in (None, [whole, part]):
        assert (read(table, time=time)[0].t - TEN).tolist() == [0, 0.5, 1]


def test_numbers_of_unknown_units_are_not_added(read):
    with pytest.raises(ValueError, match="units of .'a', 'b'. are not known"):
        read(timed(a=[1, 2], b=[500, 0]), time=["a", "b"])


@pytest.mark.parametrize("style", ["h:mm:ss", "[h]:mm:ss"])
def test_a_workbook_clock_past_midnight(style):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["date", "time", "x"])
    for k in range(5):
        book.active.append([datetime.date(2024, 5, 1), 1 + (k - 2) / 1440, k])
        book.active.cell(k + 2, 2).number_format = style
    book.save(file)
    for time, start in [(None, TEN + 14 * 3600), ("time", 86400)]:
        (track,) = read_tracks(io.BytesIO(file.getvalue()), time=time)
        assert_allclose(track.t - start, [-120, -60, 0, 60, 120], atol=0.01)


def test_the_autumn_clock_change(read, case):
    tracks = read(case("dst_local.csv"))
    assert_allclose(tracks[0].degrees()[:, 0], np.linspace(10, 10.09, 10))
    assert set(np.diff(tracks[0].t)) == {660}
    assert "put back an hour" in str(tracks.report)


@pytest.mark.parametrize("step", ["10s", "10min", "30min", "40min", "1h"])
@pytest.mark.parametrize("zone", ["Europe/Oslo", "America/New_York"])
def test_a_fleet_over_the_clock_change(read, step, zone):
    change = "2023-10-29 01:00Z" if zone == "Europe/Oslo" else "2023-11-05 06:00Z"
    true = pd.date_range(pd.Timestamp(change) - 4 * pd.Timedelta(step), periods=400, freq=step)
    table = timed(t=true.tz_convert(zone).tz_localize(None))
    fleet = pd.concat([table.assign(id=1), table.assign(id=2, y=9)]).sort_index(kind="stable")
    assert [track.points[:, 0].tolist() for track in read(fleet)] == [list(range(400))] * 2


@pytest.mark.parametrize("row", [0, 4, 9])
@pytest.mark.parametrize("stray", ["1970-01-01 00:00:00", "1980-01-06 00:00:00", "2080-01-01", 0])
def test_a_stray_stamp_costs_its_row(read, row, stray):
    times = dates("2024-05-01", 10) if stray else [int(TEN) + 10 * k for k in range(10)]
    times[row] = stray
    with pytest.warns(UserWarning, match="stray time: 1"):
        (track,) = read(timed(t=times))
    assert track.points[:, 0].tolist() == [k for k in range(10) if k != row]


@pytest.mark.parametrize("stray", ["2024-05-01 09:00:40", "2024-05-01 11:00:40", "2024-04-01"])
def test_a_stamp_that_the_motion_contradicts_is_stray(read, stray):
    times = dates("2024-05-01 10:00", 10)
    times[4] = stray
    with pytest.warns(UserWarning, match="stray time: 1"):
        assert read(timed(t=times))[0].t.tolist() == [TEN + 10 * k for k in range(10) if k != 4]


def test_a_clock_that_starts_again_in_mid_motion(read, fixes):
    table = timed(t=[*range(10), *range(10)])
    assert fixes(table) == [{"time": False}]


@pytest.mark.parametrize(
    "rows",
    [
        [0, 1, 3, 2, 4, 5, 6, 7],
        [4, 5, 6, 7, 0, 1, 2, 3],
        [7, 6, 5, 4, 3, 2, 1, 0],
        [1, 2, 3, 4, 5, 6, 7, 0],
    ],
)
def test_rows_out_of_order_with_right_times_are_sorted(read, rows):
    (track,) = read(timed(t=dates("2023-10-29 02:00", 8, "7min")).iloc[rows])
    assert track.points[:, 0].tolist() == list(range(8))


def test_points_that_share_a_second_keep_their_order(read):
    table = timed(t=np.arange(50) // 10).assign(x=-np.arange(50))
    assert read(table)[0].points[:, 0].tolist() == table["x"].tolist()


def test_a_stuck_clock_is_no_clock(read, case):
    (track,) = read(case("stuck_clock.gpx"))
    assert_allclose(track.degrees()[:, 0], np.linspace(14, 13.995, 6))
    assert track.clock == read(timed(t=["2024-05-01"] * 4))[0].clock == "none"


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([TEN, TEN, TEN + 1, TEN + 1], [0, 0, 1, 1]),
        ([TEN, None, TEN + 20, None], [0, 10, 20, 30]),
        ([TEN, 0, TEN + 20, TEN + 30], [0, 10, 20, 30]),
        ([0, TEN + 10, TEN + 20, TEN + 30], [0, 10, 20, 30]),
        ([TEN, None, None, None], None),
        ([None] * 4, None),
    ],
)
def test_gpx_is_in_order_whatever_its_times(read, times, expected):
    (track,) = read(f"<gpx><trk><trkseg>{gpx(*times)}</trkseg></trk></gpx>")
    assert_allclose(track.degrees()[:, 0], [14, 13.999, 13.998, 13.997])
    assert track.clock == ("dates" if expected else "none")
    assert (track.t - TEN * bool(expected)).tolist() == (expected or [0, 1, 2, 3])


def test_an_empty_trk_does_not_hide_a_rte(read):
    (track,) = read(f"<gpx><trk><trkseg/></trk><rte>{gpx(None, None, kind='rtept')}</rte></gpx>")
    assert len(track) == 2


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("id,lon,lat\n1,4,50\n1,4.1,50\n2,4,51\n2,4.1,51\n", "none"),
        ("id,t,x,y,label\n1,0,4,5,a\n1,2,5,5,a\n2,0,4,6,\n2,2,5,6,\n", "numbers"),
        ("id,t,lon,lat\n1,2024-05-01 10:00:00.5,4,50\n1,2024-05-01 10:00:01,4.1,50\n", "dates"),
    ],
)
def test_a_frame_of_tracks_reads_back_alike(read, text, clock):
    tracks = read(text)
    for again in (read_tracks(tracks.to_frame()), read(tracks.to_frame())):
        assert again.clock == tracks.clock == clock
        pd.testing.assert_frame_equal(again.to_frame(), tracks.to_frame())
