import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import shapely
from numpy.testing import assert_allclose
from pyproj import CRS, Transformer

from gptraj_nb.reading import read_table, read_tracks

DEGREES = np.array([[9.0, 50.0], [9.001, 50.001], [9.002, 50.002]])
UTM = np.transpose(Transformer.from_crs(4326, 32632, always_xy=True).transform(*DEGREES.T))
TIMES = pd.date_range("2024-05-01", periods=3, freq="10s")


def feature(shape, **properties):
    return {"type": "Feature", "geometry": shape.__geo_interface__, "properties": properties}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def assert_the_track(tracks, steps=(10, 10)):
    (track,) = tracks
    assert_allclose(track.degrees(), DEGREES, rtol=0, atol=1e-7)
    assert np.diff(track.t).tolist() == list(steps)


def test_a_geojson_line_with_times(read, case):
    (track,) = read(case("line.geojson"))
    assert (track.id, track.clock, np.diff(track.t).tolist()) == ("run", "dates", [10] * 3)
    assert_allclose(track.degrees()[0], [9, 50])


def test_each_geojson_line_is_a_track(read):
    line = shapely.LineString(DEGREES)
    parts = shapely.MultiLineString([DEGREES[:2], DEGREES[1:]])
    tracks = read(
        collection(
            feature(line, vehicle="a", route="x", start_time="2024-05-01", end_time="2024-05-02"),
            feature(shapely.Point(0, 0), name="depot"),
            feature(parts, vehicle="a", route="y"),
        )
    )
    assert [(t.id, t.label, len(t), t.clock) for t in tracks] == [
        ("a", "x", 3, "none"),
        ("a (2)", "y", 4, "none"),
    ]
    assert_the_track(read(json.dumps(line.__geo_interface__)), steps=(1, 1))
    assert_the_track(read_tracks(line), steps=(1, 1))


def test_times_as_the_fourth_number_or_nested(read):
    line = {"type": "LineString", "coordinates": np.c_[DEGREES, [0] * 3, [0, 10, 20]].tolist()}
    assert_the_track(read(json.dumps({"type": "Feature", "geometry": line})))
    nested = {"times": TIMES.astype(str).tolist()}
    assert_the_track(
        read(collection(feature(shapely.LineString(DEGREES), coordinateProperties=nested)))
    )


def test_geojson_points_with_the_crs_of_the_old_standard(read):
    points = [feature(shapely.Point(p), id=1, time=str(t)) for p, t in zip(UTM, TIMES, strict=True)]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    assert_the_track(read(collection(*points, crs=crs)))
    with pytest.raises(ValueError, match="not longitude and latitude"):
        read(collection(*points))


def test_geoparquet(read, case):
    tracks = read(case("geoparquet.parquet"))
    assert list(map(len, tracks)) == [4, 4]
    assert_allclose([track.degrees()[0] for track in tracks], [[9.1, 50.1], [9.1, 51.1]])


@pytest.mark.parametrize("native", [False, True])
def test_geoparquet_in_a_projection(read, native):
    points = [{"x": x, "y": y} for x, y in UTM] if native else shapely.to_wkb(shapely.points(UTM))
    geo = {"primary_column": "g", "columns": {"g": {"crs": CRS(32632).to_json_dict()}}}
    table = pa.table({"t": TIMES, "g": points}, metadata={"geo": json.dumps(geo)})
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    assert_the_track(read(file.getvalue()))


def test_wkt_and_wkb(read):
    points = shapely.set_srid(shapely.points(UTM), 32632)
    for column in (
        "SRID=32632;" + shapely.to_wkt(points),
        shapely.to_wkb(points, hex=True, include_srid=True),
    ):
        assert_the_track(read(pd.DataFrame({"t": TIMES, "geom": column})))
    plain = pd.DataFrame({"t": TIMES, "geom": shapely.to_wkt(shapely.points(DEGREES))})
    assert "look like degrees" in str(read(plain).report)
    assert_the_track(read(plain, geographic=True))
    (track,) = read('trip,WKT\n7,"LINESTRING M (0 1 10, 2 3 30)"\n')
    assert (track.id, track.t.tolist(), track.points.tolist()) == (7, [10, 30], [[0, 1], [2, 3]])


@pytest.mark.parametrize(("points", "crs"), [(DEGREES, 4326), (UTM, 32632)])
def test_geopandas_and_movingpandas(points, crs):
    geopandas = pytest.importorskip("geopandas")
    frame = geopandas.GeoDataFrame({"boat": "a"}, TIMES, geometry=shapely.points(points), crs=crs)
    assert_the_track(read_tracks(frame))
    assert_the_track(read_tracks(read_table(frame)))
    assert list(frame) == ["boat", "geometry"]
    movingpandas = pytest.importorskip("movingpandas")
    paths = movingpandas.TrajectoryCollection(frame, "boat")
    for source in (paths, paths.trajectories[0], paths.trajectories):
        assert_the_track(read_tracks(source))
        assert read_tracks(source)[0].id == "a"


def test_latitude_and_longitude_in_one_column(read, fixes, case):
    for coords in (None, "Position"):
        (track,) = read(case("flightradar24.csv"), coords=coords)
        assert_allclose(track.degrees()[[0, -1]], [[8, 50], [8.15, 50.1]])
        assert np.diff(track.t).tolist() == [30] * 5
    pairs = [f"{x}, {y}" for x, y in DEGREES]
    assert_the_track(read(pd.DataFrame({"t": TIMES, "lon_lat": pairs})))
    bracketed = pd.DataFrame({"t": TIMES, "coordinates": [f"[{pair}]" for pair in pairs]})
    assert_the_track(read(bracketed, **fixes(bracketed)[0]))


@pytest.mark.parametrize(
    "text",
    [
        "lat,ns,lon,ew\n33.5,S,70.25,W\n",
        "Latitude,Longitude,N/S,E/W\n33.5,70.25,S,W\n",
        "lat,a,lon,b,variation\n3330.000,S,07015.000,W,E\n",
        "lat,lat_dir,lon,lon_dir\n-33.5,South,-70.25,West\n",
        "lat,lon\n33.5S,70.25 W\n",
        "lat;lon\n33°30'00.0\"S;70°15'W\n",
        "lat,lon,direction\n-33.5,-70.25,N\n",
    ],
)
def test_hemispheres(read, text):
    assert_allclose(read(text)[0].degrees(), [[-70.25, -33.5]])


def test_a_direction_of_travel_is_no_hemisphere(read):
    assert_allclose(read("lon,lat,direction\n4,50,S\n")[0].degrees(), [[4, 50]])


def test_x_and_y_that_look_like_degrees_get_a_note(read):
    table = pd.DataFrame(DEGREES, columns=["X", "Y"])
    assert "geographic=True" in str(read(table).report)
    for tracks in (read(table, geographic=False), read(table * 1000), read(table - DEGREES[0])):
        assert tracks.report.notes == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"SQLite format 3\0" + bytes(52) + b"GPKG", "GeoPackage.*ogr2ogr"),
        (b"\x0e\x10\x43\x08\x78\x06\x09\x00.FIT\x85\x00", "FIT.*GPSBabel"),
        (b"MATLAB 5.0 MAT-file, Platform: posix", r"\.mat.*loadmat"),
        (b"$GPRMC,123519,A,4807.038,N,01131.000,E,022.4,084.4,230394,003.1,W*6A\n", "NMEA"),
        (b'[{"x": 1}]', "not GeoJSON"),
        (b'{"type": "Polygon", "coordinates": [[[0,0],[1,0],[0,1],[0,0]]]}', "no valid points"),
        (b'{"type": "FeatureCollection", "features": [1]}', "malformed"),
        (b'{"type": ', "not valid JSON"),
    ],
)
def test_other_formats_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_kml_is_named(read, case):
    with pytest.raises(ValueError, match="KML.*Convert it to GPX"):
        read(case("track.kml"))
