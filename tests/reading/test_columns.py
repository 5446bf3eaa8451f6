import numpy as np
import pandas as pd
import pytest

from gptraj_nb.reading import Columns, guess_columns, read_tracks


def table_of(header, id, time):
    """Two tracks of three points under a real header; other columns hold distinct numbers."""
    table = pd.DataFrame({name: [0.5, 1.5, 2.5, 3.5, 4.5, 5.5] for name in header.split(",")})
    return table.assign(**({id: [1, 1, 1, 2, 2, 2], time: [0, 1, 2] * 2} if id else {}))


@pytest.mark.parametrize(
    ("others", "id", "time", "coords"),
    [
        ("width,xVelocity,yVelocity,precedingId,laneId", "id", "frame", "x,y"),
        ("lonVelocity,latVelocity,xAcceleration", "trackId", "frame", "xCenter,yCenter"),
        ("Time_Headway,Lane_ID,Frame_ID", "Vehicle_ID", "Global_Time", "Local_X,Local_Y"),
        ("SOG,VesselName,IMO,ETA", "MMSI", "# Timestamp", "Longitude,Latitude"),
        ("callsign,lastcontact,geoaltitude", "icao24", "time", "lon,lat"),
        (
            "event-id,utm-easting,utm-northing,study-local-timestamp,tag-local-identifier",
            "individual-local-identifier",
            "timestamp",
            "location-long,location-lat",
        ),
        ("LABEL,ID,FRAME", "TRACK_ID", "POSITION_T", "POSITION_X,POSITION_Y,POSITION_Z"),
        (
            "field.header.seq,field.header.stamp,field.pose.orientation.x,field.pose.orientation.y",
            None,
            "%time",
            "field.pose.position.x,field.pose.position.y,field.pose.position.z",
        ),
        ("qx,qy,qz,qw", None, "timestamp", "tx,ty,tz"),
        ("id,vx,vy", "trip_id", "time_s", "x_m,y_m"),
        ("id", None, "t", "x1,x2,x3,x4"),
        ("speed", "Track ID", "Time (s)", "X [m]"),
    ],
)
def test_real_headers(others, id, time, coords):
    table = table_of(f"{others},{time},{coords}", id, time)
    expected = Columns(id, time, tuple(coords.split(",")))
    assert guess_columns(table) == read_tracks(table).report.columns == expected


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("Local_X,Local_Y,Global_X,Global_Y", "Local_X.*Global_X.*coords="),
        ("x,y,lon,lat", "lon.*coords="),
        ("x,y,timestamp", "timestamp.*time="),
        ("a,b", "No coordinates.*coords="),
        ("lon", "No coordinates"),
    ],
)
def test_doubt_is_an_error_for_reading_but_not_for_guessing(header, message):
    table = table_of(header, "id", "t")
    with pytest.raises(ValueError, match=message):
        read_tracks(table)
    assert guess_columns(table).id == "id"


def test_guessing_takes_any_table():
    assert guess_columns(pd.DataFrame()) == Columns()
    assert guess_columns(pd.DataFrame([[[1], {}, None]] * 2, columns=[0, 0, "id"])) == Columns()


def test_a_point_number_called_id_is_not_the_track(read):
    tracks = read("id,trip_id,x,y\n0,a,0,0\n1,a,1,0\n0,b,5,5\n1,b,6,5\n")
    assert [(track.id, track.t.tolist()) for track in tracks] == [("a", [0, 1]), ("b", [0, 1])]


def test_trip_numbers_that_start_again_for_each_vehicle(read):
    text = "vehicle,trip,t,x\na,1,0,0\na,1,1,1\nb,1,2,5\nb,1,3,6\nb,2,4,7\nb,2,5,8\n"
    with pytest.raises(ValueError, match=r"id=\['vehicle', 'trip'\]"):
        read(text)
    assert [track.id for track in read(text, id=["vehicle", "trip"])] == ["a/1", "b/1", "b/2"]


def test_ids_that_start_again_for_each_label(read):
    text = "label,id,t,x\nup,1,0,0\nup,1,1,1\nup,1,2,2\ndown,1,5,1\ndown,1,6,0\n"
    with pytest.raises(ValueError, match=r"id=\['label', 'id'\]"):
        read(text)
    assert read(text, id=["label", "id"]).labels == ["down", "up"]
    assert read(text, id="id").labels == ["up"]
    assert read(text, label=False).labels == [None]


@pytest.mark.parametrize("rows", ["a,0,0\na,1,1\nb,2,5\nb,3,6\n", "a,0,0\nb,0,5\na,1,1\nb,1,6\n"])
def test_an_id_under_an_unknown_name_is_not_read_as_one_track(read, rows):
    text = f"Fahrzeug,t,x\n{rows}"
    with pytest.raises(ValueError, match="Pass id='Fahrzeug'.$"):
        read(text)
    assert [track.id for track in read(text, id="fahrzeug")] == ["a", "b"]
    assert len(read(text, id=False)) == 1


def test_an_unknown_column_lists_the_real_ones(read):
    with pytest.raises(ValueError, match="time='when'.*'t', 'x'"):
        read("t,x\n0,1\n", time="when")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,time,x\n2020-01-01,5,0\n2020-01-02,2,1\n", r"time=\['date', 'time'\]"),
        ("hour,min,sec,x\n1,0,59,0\n1,1,0,1\n", "spread over"),
        ("when [s],x,y\n2,0,0\n1,1,1\n", r"when \[s\].*time=False"),
        ("t,x\n21-03-20 10:00,0\n21-03-21 10:00,1\n", "year first or last"),
    ],
)
def test_times_that_could_put_rows_out_of_order_are_not_guessed(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_longitudinal_and_lateral_metres_are_not_degrees(read):
    tracks = read("t,long_pos_m,lat_pos_m\n0,1,0.5\n1,20,0.75\n")
    assert tracks[0].points.tolist() == [[1, 0.5], [20, 0.75]]


def test_an_integer_is_a_position_even_if_a_column_has_it_for_a_name(read):
    text = "id,t,0,1\n1,0,5,6\n1,1,7,8\n"
    for coords in ([2, 3], ["0", "1"], np.arange(2, 4)):
        assert read(text, coords=coords)[0].points.tolist() == [[5, 6], [7, 8]]
    with pytest.raises(ValueError, match="Pass coords='15'"):
        read("t,15_x,15_y\n0,1,2\n", coords=15)


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_ais_takes_the_mmsi_over_a_changing_name(read, case):
    rows = "A,7,2020-06-30T00:00:00,4,50,IMO7702774\nB,7,2020-06-30T00:01:00,4,51,IMO7702774\n"
    tracks = read(case("VesselName,MMSI,BaseDateTime,LON,LAT,IMO\n") + rows)
    assert [(track.id, track.t[1] - track.t[0]) for track in tracks] == [(7, 60)]
