from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import expm

import gptraj_nb as gt
from gptraj_nb.scene.live import kalman
from gptraj_nb.scene.live.outlook import Factors, quantiles
from gptraj_nb.scene.live.rehearsal import Held, _without
from traffic import buses, flights, paced

BUSES, NEW = gt.learn_scene(buses(120)), buses(60, seed=1)
UPTOWN, DOCKS, CIRCLE, DOWNTOWN = NEW[:4]
CARS = gt.learn_scene(gt.datasets.crossing(per_route=30))


def middle(track, start, end):
    return track.part(slice(int(start * len(track)), int(end * len(track))))


def test_a_shared_trunk_splits_the_probability_until_the_fork():
    before = [BUSES.forecast(bus.head(0.3)).probabilities for bus in NEW[:24:4]]
    assert np.mean([p["uptown"] for p in before]) == pytest.approx(0.5, abs=0.15)
    assert all(p["uptown"] + p["docks"] > 0.99 for p in before)
    assert BUSES.forecast(UPTOWN.head(0.8)).probabilities["uptown"] > 0.99


@pytest.mark.parametrize("bus", [UPTOWN, DOCKS, CIRCLE, DOWNTOWN], ids=lambda bus: bus.label)
def test_a_track_may_begin_anywhere(bus):
    partial = middle(bus, 0.45, 0.8)
    forecast = BUSES.forecast(partial)
    assert (forecast.route, forecast.flagged) == (bus.label, False)
    assert forecast.progress == pytest.approx(0.8, abs=0.1)
    assert forecast.arrival()[1] == pytest.approx(bus.t[-1], abs=50)


def test_the_start_of_a_circle_is_not_its_end():
    early, likeliest, late = BUSES.forecast(CIRCLE.head(0.1)).arrival()
    assert early < likeliest < late and likeliest == pytest.approx(CIRCLE.t[-1], abs=200)


@pytest.mark.parametrize("traffic", [buses, flights])
def test_intervals_hold_what_they_promise(traffic):
    scene, rng = gt.learn_scene(traffic(120)), np.random.default_rng(0)
    arrived, inside = [], []
    for trip in traffic(160, seed=2):
        forecast = scene.forecast(trip.part(slice(0, row := rng.integers(2, len(trip) - 5), 2)))
        early, _, late = forecast.arrival(0.9)
        mean, variance = forecast.at(trip.t[row + 4])
        arrived.append(early <= trip.t[-1] <= late)
        inside.append(np.abs(trip.points[row + 4] - mean) <= 1.96 * np.sqrt(variance))
    assert 0.84 <= np.mean(arrived) <= 0.96
    assert 0.91 <= np.mean(inside) <= 0.99


def test_the_objects_own_pace_carries_on():
    scene, (flight,) = gt.learn_scene(flights(60)), flights(1, seed=3)
    left = []
    for speed in (0.85, 1.15):
        partial = paced(flight, speed).head(0.5)
        left.append(scene.forecast(partial).arrival()[1] - partial.t[-1])
    assert left[0] / left[1] > 1.15


def test_the_band_covers_every_likely_route_before_a_junction():
    held, alone = [], []
    for car in gt.datasets.crossing(seed=1, per_route=2):
        forecast = CARS.forecast(car.head(0.3))
        own = CARS[forecast.route].complete(car.head(0.3))
        for found, (lower, upper) in ((held, forecast.band(1)), (alone, own.band(1))):
            found.append(((lower <= car.points[-1]) & (car.points[-1] <= upper)).all())
    assert np.mean(held) > 0.85 and np.mean(alone) < 0.65


def test_probabilities_are_no_surer_than_they_are_right():
    cars = gt.datasets.crossing(seed=1, per_route=12)
    forecasts = [CARS.forecast(car.head(0.3)) for car in cars]
    right = np.mean([one.route == car.label for one, car in zip(forecasts, cars, strict=True)])
    assert np.mean([one.probability for one in forecasts]) == pytest.approx(right, abs=0.09)


@pytest.mark.parametrize("away", [7e4, 7e6])
def test_a_track_far_away_is_on_no_route_and_goes_straight_on(away):
    t = np.arange(6) * 20.0
    forecast = BUSES.forecast(gt.Track(np.column_stack([away + 8 * t, away + 0 * t]), t))
    assert forecast.route is None and forecast.flagged and forecast.probability > 0.99
    assert max(forecast.probabilities.values()) < 0.01 and np.isnan(forecast.arrival()).all()
    np.testing.assert_allclose(forecast.at(130)[0], [[away + 1040, away]], atol=30)
    assert repr(forecast) == "Forecast(no route)"


def test_a_given_route_and_progress_are_taken_as_true():
    partial = UPTOWN.head(0.3)
    early, late = (BUSES.forecast(partial, "docks", progress) for progress in (0.3, 0.8))
    assert (late.route, late.progress, late.probabilities) == ("docks", 0.8, {"docks": 1})
    assert late.arrival()[1] < early.arrival()[1] - 200
    np.testing.assert_allclose(early.at(1e5)[0], BUSES["docks"].mean(1), atol=40)
    with pytest.raises(ValueError, match="progress must be"):
        BUSES.forecast(partial, progress=np.nan)


def test_times_are_on_the_tracks_own_clock():
    ferry = gt.datasets.ferry()
    trip, partial = ferry[100], ferry[100].head(0.5)
    forecast = gt.learn_scene(ferry[:60]).forecast(partial)
    assert abs(forecast.arrival()[1] - trip.times()[-1]) < np.timedelta64(3, "m")
    mean, _ = forecast.at(trip.times())
    np.testing.assert_allclose(mean[: len(partial)], partial.points)
    np.testing.assert_allclose(mean, trip.points, atol=600)
    with pytest.raises(ValueError, match="track's clock"):
        forecast.at(180)


def test_a_wild_fix_and_missing_values_change_little():
    partial = UPTOWN.head(0.8)
    points = partial.points.copy()
    points[5], points[9, 0], points[12] = points[5] + 5e4, np.nan, np.nan
    spoiled = BUSES.forecast(replace(partial, points=points))
    assert spoiled.route == "uptown" and not spoiled.flagged
    assert spoiled.arrival()[1] == pytest.approx(BUSES.forecast(partial).arrival()[1], abs=10)


def test_without_a_clock_there_is_a_path_but_no_time():
    stroke = gt.Track(UPTOWN.head(0.8).points)
    untimed = gt.learn_scene([gt.Track(bus.points, label=bus.label) for bus in buses(40)])
    for forecast in (BUSES.forecast(stroke), untimed.forecast(UPTOWN.head(0.8))):
        assert forecast.route == "uptown"
        np.testing.assert_allclose(forecast.mean(1), UPTOWN.points[-1:], atol=60)
        for call in (forecast.arrival, lambda forecast=forecast: forecast.at(1e3)):
            with pytest.raises(ValueError, match="no clock"):
                call()


@pytest.mark.parametrize("align", ["time", "distance", "elastic"])
@pytest.mark.parametrize("dimensions", [1, 3, 40])
def test_any_alignment_in_any_dimension(align, dimensions):
    rng, u = np.random.default_rng(0), np.linspace(0, 1, 20)
    shapes = rng.normal(0, 1, (2, 3, dimensions)) + np.array([[[9], [0], [0]], [[-9], [0], [0]]])
    basis = np.column_stack([u, np.sin(3 * u), u**2])
    tracks = [
        gt.Track(rng.normal(basis @ rng.normal(shapes[k % 2], 0.1), 0.03), 10 * u, label=k % 2)
        for k in range(25)
    ]
    forecast = gt.learn_scene(tracks[:24], align=align).forecast(tracks[24].head(0.6))
    assert forecast.route == 0 and forecast.arrival()[1] == pytest.approx(10, abs=1)
    np.testing.assert_allclose(forecast.at(tracks[24].t[15])[0][0], tracks[24].points[15], atol=0.7)


def test_one_track_a_route_is_enough():
    scene = gt.Scene({bus.label: gt.learn([bus], align="distance") for bus in NEW[4:8]})
    early, _, late = (forecast := scene.forecast(DOWNTOWN.head(0.6))).arrival()
    assert forecast.route == "downtown" and early < DOWNTOWN.t[-1] < late


def test_the_calibration_outlasts_saving_and_edits(tmp_path):
    assert CARS.rehearsal.factors.evidence < 0.8
    gt.save(BUSES, tmp_path / "buses.json")
    loaded, partial = gt.load(tmp_path / "buses.json"), UPTOWN.head(0.3)
    assert loaded.rehearsal.factors == BUSES.without("circle").rehearsal.factors != Factors()
    assert loaded.forecast(partial).arrival() == pytest.approx(BUSES.forecast(partial).arrival())


def test_holding_trips_out_equals_learning_without_them():
    trips = buses(48)[::4]
    whole, rest = (gt.learn(some, align="distance") for some in (trips, trips[3:]))
    left = _without(whole.moments, Held(trips[:3], whole.placed(trips[:3])))
    assert left.count == left.clock.count == 9
    np.testing.assert_allclose(left.covariance, rest.moments.covariance, atol=1e-3)
    np.testing.assert_allclose(left.clock.covariance, rest.moments.clock.covariance, atol=1e-6)


def test_the_offsets_step_is_that_of_its_differential_equation():
    table, first = BUSES.outlook(True).follower.table, np.zeros(1, dtype=int)
    guess = kalman.guessed(table, first, first, np.zeros(1), np.ones(1))
    pair, (slow, quick) = [part[0] for part in kalman.parts(table)], table.rates[0]
    guess["state"][:, kalman.PACE], guess["state"][0, pair] = 0, [1, 2]
    steady = guess["covariance"][0][np.ix_(pair, pair)]
    kalman.predict(table, guess, 0.1 * table.duration[:1])
    step = expm(0.1 * np.array([[-slow, 1], [0, -quick]]))
    np.testing.assert_allclose(guess["state"][0, pair], step @ [1, 2])
    np.testing.assert_allclose(guess["covariance"][0][np.ix_(pair, pair)], steady)
    assert guess["state"][0, kalman.PHASE] == pytest.approx(0.1)


def test_quantiles_of_a_mixture():
    mixture = np.zeros(2, int), np.full(2, 0.5), np.array([[0.0], [20]]), np.ones((2, 1))
    found = quantiles(*mixture, np.array([0.025, 0.25, 0.975]))
    np.testing.assert_allclose(found, [[-1.645, 0, 21.645]], atol=0.01)
