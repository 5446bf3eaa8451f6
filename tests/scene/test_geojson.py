import json

import numpy as np
import pytest
import shapely
from pyproj import Geod
from shapely.geometry import shape

import gptraj_nb as gt
from gptraj_nb.scene.geojson import features

U = np.linspace(0, 1, 40)
EAST = np.c_[20_000 * U - 10_000, 2000 * np.sin(3 * U)]
CIRCLE = 5000 * np.c_[np.cos(6.5 * U), np.sin(6.5 * U)]


def learned(path, frame, sd=100, t=600 * U):
    rng = np.random.default_rng(0)
    tracks = [gt.Track(path + rng.normal(0, sd, 2), t, frame=frame) for _ in range(30)]
    return gt.learn(tracks), frame.to_degrees(np.vstack([track.points for track in tracks]))


def shapes(model, **settings):
    collection = json.loads(json.dumps(features(model, **settings), allow_nan=False))
    return [shape(feature["geometry"]) for feature in collection["features"]]


def test_the_ferry_is_where_its_fixes_are_with_its_traffic_length_and_duration():
    tracks = gt.datasets.ferry()
    found = features(gt.Scene({name: gt.learn(tracks.labelled(name)) for name in {*tracks.labels}}))
    kinds = [feature["properties"]["kind"] for feature in found["features"]]
    assert kinds == ["route", "route", "band", "band"]
    for line, band in zip(found["features"][:2], found["features"][2:], strict=True):
        facts, own = line["properties"], tracks.labelled(line["properties"]["route"])
        fixes = tracks.frame.to_degrees(np.vstack([track.points for track in own]))
        assert shapely.contains_xy(shape(band["geometry"]), fixes).mean() > 0.93
        assert line["geometry"]["coordinates"][0] == pytest.approx(fixes[0], abs=0.01)
        assert facts["traffic"] == len(own)
        length = Geod(ellps="WGS84").geometry_length(shape(line["geometry"]))
        assert facts["length"] == pytest.approx(length, rel=1e-3)
        assert facts["duration"] == pytest.approx(np.mean([np.ptp(k.t) for k in own]), rel=0.01)


@pytest.mark.parametrize("path", [EAST, EAST[::-1], CIRCLE, 300 * EAST])
@pytest.mark.parametrize("centre", [(10, 50), (180, -17), (-179.99, 60), (30, 89.99), (0, -90)])
def test_a_band_is_valid_wound_rightly_and_of_its_true_size_anywhere(path, centre):
    sd = np.ptp(path) / 100
    model, fixes = learned(path, gt.Frame(*centre), sd)
    line, band = shapes(model)
    assert band.is_valid and band.geom_type in ("Polygon", "MultiPolygon")
    assert shapely.box(-180, -90, 180, 90).covers(shapely.GeometryCollection([line, band]))
    for polygon in shapely.get_parts(band):
        assert polygon.exterior.is_ccw and not any(hole.is_ccw for hole in polygon.interiors)
    assert shapely.contains_xy(band, fixes).mean() > 0.85
    area = Geod(ellps="WGS84").geometry_area_perimeter(shapely.segmentize(band, 0.1))[0]
    assert area == pytest.approx(shapely.LineString(path).length * 4.2 * sd, rel=0.25)


def test_a_route_is_cut_at_the_date_line_and_keeps_its_direction():
    line, band = shapes(learned(EAST, gt.Frame(180, -17))[0])
    west, east = map(shapely.get_coordinates, line.geoms)
    assert (west[-1, 0], east[0, 0], west[-1, 1]) == (180, -180, east[0, 1])
    assert (np.diff(west[:, 0]) >= 0).all() and (np.diff(east[:, 0]) >= 0).all()
    assert len(band.geoms) == 2


def test_a_round_trip_leaves_a_hole_and_a_higher_level_is_wider():
    model = learned(CIRCLE, gt.Frame(10, 50))[0]
    band = shapes(model)[1]
    assert len(band.interiors) == 1 and not band.contains(shapely.Point(10, 50))
    assert band.contains(shapes(model, level=0.5)[1])


def test_labels_are_json_and_a_missing_clock_is_null():
    model = learned(EAST, gt.Frame(10, 50), t=None)[0]
    found = json.loads(json.dumps(features({np.int64(3): model, ("a", 1): model})))["features"]
    facts = [(f["properties"]["route"], f["properties"]["duration"]) for f in found[:2]]
    assert facts == [(3, None), ("('a', 1)", None)]


def test_identical_tracks_still_give_valid_geometry():
    found = features(learned(EAST * [1, 0], gt.Frame(10, 50), sd=0)[0])["features"]
    assert shape(found[0]["geometry"]).is_valid
    assert found[1]["geometry"] is None or shape(found[1]["geometry"]).is_valid


def test_routes_in_other_coordinates_are_refused():
    with pytest.raises(ValueError, match="needs longitude and latitude"):
        features(gt.learn(gt.datasets.fan(count=5)))
