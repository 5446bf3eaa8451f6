"""Replayed recordings, strokes of a hand, and trips in pieces."""

import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.scene.live.replay import Replay
from gptraj_nb.scene.live.strokes import follow_stroke
from gptraj_nb.scene.pieces import split_trips, whole_trips

NORTH, SOUTH = "to Manhattan", "to Staten Island"
U = np.linspace(0, 1, 60)


@pytest.fixture(scope="module", params=["time", "distance"])
def scene(request):
    return gt.learn_scene(gt.datasets.ferry(), align=request.param)


def test_a_jump_and_playing_on_give_the_same_moment(scene):
    ferry = gt.datasets.ferry()
    trip, seen = ferry[50], []
    now = trip.t[len(trip) // 2]
    for steps in (1, 9):
        replay = Replay(scene, ferry, ferry, 0.01)
        for time in np.linspace(now, trip.t[0], steps)[::-1]:
            replay.go(time)
        seen += [each for each in replay.moving() if each.id == trip.id]
    jumped, played = seen
    np.testing.assert_allclose(jumped.ahead, played.ahead)
    np.testing.assert_array_equal(played.trail, trip.points[trip.t <= now])
    assert played.row.route == trip.label and abs(played.row.arrival - trip.t[-1]) < 180
    then = [np.interp(now + replay.usual / 2, trip.t, values) for values in trip.points.T]
    mean, lower, upper = played.ahead[:, -1]
    assert np.abs(mean - then).max() < 500 and (lower < then).all() and (then < upper).all()


def test_tracks_with_no_clock_set_off_in_turn():
    tracks = [gt.Track(track.points, label=track.label) for track in gt.datasets.crossing()[::5]]
    replay = Replay(gt.learn_scene(tracks), tracks, tracks, 0.01)
    replay.go(replay.t.mean())
    moving = replay.moving()
    assert 3 < len(moving) < 20 and sum(each.ahead is not None for each in moving) > 3


def test_a_stroke_is_judged_by_its_shape_not_its_pace(scene):
    mean = scene[SOUTH].mean(U**3)
    (along, u), (beside, _) = (follow_stroke(scene, mean + [x, 0], [0, 1]) for x in (0, 1500))
    assert along.route == SOUTH and (u[0], u[-1]) == (0, 1)
    assert along.anomaly < 0.5 and beside.flagged


@pytest.mark.parametrize(("start", "end"), [(0, 0.8), (0.3, 0.6)])
def test_a_shaky_stroke_over_any_stretch_is_normal_and_has_a_forecast(scene, start, end):
    path = scene[NORTH].mean(np.linspace(start, end, 600))
    forecast, _ = follow_stroke(scene, np.round(path / 15) * 15, [0, 1])
    assert not forecast.flagged and forecast.progress == pytest.approx(end, abs=0.06)
    np.testing.assert_allclose(forecast.mean([1]), scene[NORTH].mean([1]), atol=100)


def test_coordinates_that_are_not_drawn_come_from_the_route():
    rng = np.random.default_rng(0)
    tracks = [
        gt.Track(np.c_[10 * U, 5 * lane + U, lane + U**2] + rng.normal(0, 0.1, 3), U, label=lane)
        for lane in [1, 2] * 10
    ]
    forecast, u = follow_stroke(gt.learn_scene(tracks), np.c_[10 * U, 2 + U**2][:30], [0, 2])
    assert forecast.route == 2
    np.testing.assert_allclose(forecast.partial.points[:, 1], 10 + u, atol=0.1)


def test_a_signal_is_drawn_from_left_to_right():
    scene = gt.learn_scene(gt.datasets.fan())
    stroke = np.column_stack([U, scene["fan"].mean(U)])
    assert follow_stroke(scene, stroke, [0])[0].anomaly < 0.5
    with pytest.raises(ValueError, match="left to right"):
        follow_stroke(scene, stroke[::-1], [0])


def test_a_fragment_is_cut_where_it_meets_the_routes_seam(scene):
    trip = gt.datasets.ferry().labelled(NORTH)[5]
    trips = [trip, trip.head(0.75), trip.head(0.3)]
    assert whole_trips(scene, NORTH, trips) == [trip]
    whole, most, short = split_trips(scene, NORTH, trips, 0.5)
    np.testing.assert_allclose(most[0].points[-1], whole[1].points[0], atol=300)
    assert short == (trips[2], None)
