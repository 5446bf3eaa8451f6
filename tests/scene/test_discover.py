import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import gptraj_nb as gt
from gptraj_nb.scene.discovery.discover import discover
from measures import clustered
from recordings import ferry_crossings, lane, network, scattered
from samples import bends

U = np.linspace(0, 1, 30)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def agreement(tracks, routes=None):
    return adjusted_rand_score([str(track.label) for track in tracks], discover(tracks, routes))


def test_the_ferry_has_two_directions():
    ferry = gt.datasets.ferry()
    assert list(gt.learn_scene(ferry.unlabelled())) == ["route 1", "route 2"]
    assert clustered(ferry, None) == 1


@pytest.mark.parametrize("count", [2, 5, 60])
@pytest.mark.parametrize("align", ["time", "distance"])
def test_opposite_directions_are_different_routes(count, align):
    back = [gt.Track(track.points, -track.t) for track in bends(count, seed=1)]
    scene = gt.learn_scene(bends(count) + back, align=align)
    assert [model.count for model in scene.values()] == [count, count]


@pytest.mark.parametrize("count", [1, 2, 3, 5, 12, 40, 300])
def test_one_route_stays_one(count):
    assert len(gt.learn_scene(bends(count))) == 1


@pytest.mark.parametrize("routes", [None, 19])
def test_the_lanes_of_a_busy_crossing_are_found(routes):
    assert clustered(gt.datasets.crossing(seed=3, per_route=120), routes) > 0.999


@pytest.mark.parametrize("routes", [None, 19])
def test_rare_routes_are_found_beside_busy_ones(routes):
    tracks = gt.datasets.crossing(seed=4, per_route=60)
    labels = sorted(set(tracks.labels))
    kept = [
        track
        for k, label in enumerate(labels)
        for track in tracks.labelled(label)[: [60, 6, 20][k % 3]]
    ]
    assert clustered(gt.Tracks(kept), routes) > 0.99


def test_the_order_of_the_tracks_does_not_matter():
    tracks = gt.datasets.crossing(per_route=8).unlabelled()
    assert gt.learn_scene(tracks).classify(tracks) == gt.learn_scene(tracks[::-1]).classify(tracks)


@pytest.mark.parametrize("routes", [2, 3, 7])
def test_a_given_count_is_kept_whatever_the_labels(routes):
    assert len(gt.learn_scene(bends(7, label="a"), routes=routes)) == routes


@pytest.mark.parametrize("points", [np.zeros((5, 2)), np.arange(8.0)], ids=["parked", "1-D"])
def test_identical_tracks_make_one_route(points):
    tracks = [gt.Track(points)] * 30
    scene = gt.learn_scene(tracks)
    assert len(scene) == 1
    assert not scene.flag(tracks).any()
    assert scene.flag(gt.Track(points + 1)).all()


@pytest.mark.parametrize("routes", [0, 8, 2.5])
def test_an_impossible_count_is_refused(routes):
    with pytest.raises(ValueError, match="routes must be a whole number from 1 to 7"):
        gt.learn_scene(bends(7), routes=routes)


@pytest.mark.parametrize("length", [100, 1_000, 10_000])
def test_many_lanes_of_few_trips_are_told_apart(length, rng):
    tracks = [track for k in range(25) for track in lane(rng, 5, 20 * k, 1, length, k)]
    assert discover(tracks).max() + 1 == 25
    assert agreement(tracks) > 0.98


def test_hundreds_of_routes_of_any_length_and_traffic(rng):
    tracks = network(rng)
    found = discover(tracks + scattered(rng, 100, 0, 2e4))
    assert found.max() + 1 == pytest.approx(200, abs=2)
    assert adjusted_rand_score([track.label for track in tracks], found[:-100]) > 0.99
    assert (found[-100:] == -1).mean() > 0.9
    assert (np.diff(np.bincount(found[found >= 0])) <= 0).all()


@pytest.mark.parametrize("odd", [{"offset": 60}, {"length": -1000}, {"length": 500}], ids=str)
def test_a_pair_of_odd_trips_is_no_route_unless_the_count_needs_it(odd, rng):
    tracks = lane(rng, 200) + lane(rng, 2, **odd)
    assert discover(tracks).tolist() == discover(tracks, 1).tolist() == [0] * 200 + [-1] * 2
    assert discover(tracks, 2).tolist() == [0] * 200 + [1] * 2


def test_a_few_trips_that_all_differ_are_each_a_route(rng):
    assert sorted(discover(scattered(rng, 4, 0, 1))) == [0, 1, 2, 3]


def test_fewer_routes_than_there_are_join_the_nearest(rng):
    tracks = [t for y in (0, 30, 500, 530, 2000) for t in lane(rng, 10, y, label=y // 100)]
    assert agreement(tracks, 3) == 1


def test_routes_may_differ_only_in_radians_beside_millimetres(rng):
    def arm(turn):
        path = np.column_stack([1e4 * U, 1e3 * np.sin(3 * U), turn * U])
        return gt.Track(rng.normal(path + rng.normal(0, [100, 100, 0.02]), 0.01), label=turn)

    assert agreement([arm(turn) for turn in (0, 1, 2) for _ in range(15)]) == 1


def test_loops_and_round_trips_from_one_place_are_told_apart(rng):
    circle = np.column_stack([np.sin(2 * np.pi * U), 1 - np.cos(2 * np.pi * U)])
    shapes = [30 * circle, 45 * circle, 30 * circle[::-1], np.outer(np.sin(np.pi * U), [100, 0])]
    paths = [(k, shape + rng.normal(0, 1, 2)) for k, shape in enumerate(shapes) for _ in range(8)]
    assert agreement([gt.Track(rng.normal(path, 0.3), label=k) for k, path in paths]) == 1


def test_letters_that_share_a_start_are_told_apart():
    assert agreement([t for name in "SWlG" for t in gt.datasets.handwriting(letter=name)]) == 1


@pytest.mark.parametrize("dimensions", [1, 50])
def test_routes_in_other_dimensions(dimensions, rng):
    waves, shapes = np.cos(2 * np.outer(U, np.arange(5))), rng.normal(0, 30, (4, 5, dimensions))
    assert (
        agreement([gt.Track(waves @ rng.normal(shapes[k % 4]), label=k % 4) for k in range(60)])
        == 1
    )


def test_a_wide_signal_is_one_route():
    assert not discover(gt.datasets.fan(count=200)).any()


def test_lanes_that_touch_are_found_with_no_count_given(casia):
    assert clustered(casia, None) >= 0.8


def test_each_direction_of_the_ferry_is_one_route_of_the_raw_week():
    trips = gt.trips(gt.datasets.harbour())
    route = dict(zip(trips, discover(trips), strict=True))
    pairs = {(way, route[trip]) for way, trip in ferry_crossings(trips) if trip is not None}
    assert len(pairs) == len({number for _, number in pairs} - {-1}) == 2
    assert np.mean([number >= 0 for number in route.values()]) > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_trips_recorded_twice_are_no_lanes(seed):
    assert [model.count for model in gt.learn_scene(bends(5, seed=seed) * 2).values()] == [10]


def test_the_unit_of_a_known_angle_does_not_split_a_route():
    rng, u = np.random.default_rng(0), np.linspace(0, 1, 40)
    walks = [np.c_[10 * u, 0 * u, 90 + 0 * u] + rng.normal(0, [0.1, 0.1, 3]) for _ in range(40)]
    tracks = [gt.Track(rng.normal(walk, [0.01, 0.01, 0.5])) for walk in walks]
    assert len(gt.learn_scene(tracks, period=[None, None, 360])) == 1
