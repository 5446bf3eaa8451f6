import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gptraj_nb as gt
from traffic import buses, detoured, halted, paced, stream

BUSES, NEW = gt.learn_scene(buses(120)), buses(80, seed=1)
UPTOWN, DOWNTOWN = NEW[0], NEW[3]
FERRY = gt.datasets.ferry()
CROSSINGS = gt.learn_scene(FERRY[:150])


def watched(scene, tracks, **options):
    return scene.monitor(**options).update(*stream(tracks))


def chained(*trips, wait=0.0):
    """One recording, which stands for `wait` after each trip."""
    parts = [halted(trip, wait, at=1 - 1e-9) for trip in trips]
    starts = np.cumsum([0, *(np.ptp(part.t) + 20 for part in parts)])
    t = [part.t - part.t[0] + start for part, start in zip(parts, starts, strict=False)]
    return gt.Track(np.concatenate([part.points for part in parts]), np.concatenate(t))


def test_a_row_for_each_fix_in_the_order_given():
    trip = FERRY[160]
    rows = CROSSINGS.monitor().update("boat", trip.times()[::-1], trip.degrees()[::-1])[::-1]
    assert (rows["id"] == "boat").all() and (rows["time"] == trip.times()).all()
    assert (rows["route"] == trip.label).all() and not rows["flagged"].any()
    assert rows["progress"].is_monotonic_increasing and rows["progress"].iloc[-1] > 0.95
    assert (rows["arrival"] - trip.times()[-1]).abs().max() < pd.Timedelta(minutes=3)


def test_the_monitor_and_the_forecast_agree():
    monitor, partial = CROSSINGS.monitor(), FERRY[160].head(0.5)
    last = monitor.update(*stream([partial])).iloc[-1]
    forecast = CROSSINGS.forecast(replace(partial, clock="numbers"))
    assert (last.early, last.arrival, last.late) == pytest.approx(forecast.arrival(), abs=0.5)
    ids, mean, variance = monitor.ahead([60, 180])
    assert ids == [0]
    np.testing.assert_allclose([mean[0], variance[0]], forecast.at(last.time + np.r_[60, 180]))


def test_batches_of_any_size_give_the_same_rows():
    fixes, monitor = stream(NEW[:4]), BUSES.monitor()
    lots = np.array_split(np.arange(len(fixes[0])), 25)
    rows = pd.concat([monitor.update(*(column[lot] for column in fixes)) for lot in lots])
    pd.testing.assert_frame_equal(rows.reset_index(drop=True), watched(BUSES, NEW[:4]))


@pytest.mark.parametrize(("scene", "trips"), [(BUSES, NEW), (CROSSINGS, FERRY[150:])])
def test_normal_trips_seldom_alarm(scene, trips):
    assert watched(scene, trips).groupby("id")["flagged"].any().mean() <= 0.03


def test_a_higher_rate_alarms_sooner():
    trips = [paced(trip, 1.3) for trip in FERRY[150:180]]
    strict, loose = (watched(CROSSINGS, trips, false_alarm=rate) for rate in (0.001, 0.1))
    assert strict["flagged"].mean() < 0.5 * loose["flagged"].mean()


@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        ("too fast", lambda trip: paced(trip, 2)),
        ("too fast", lambda trip: paced(trip, 6)),
        ("too slow", lambda trip: paced(trip, 0.5)),
        ("stopped", lambda trip: halted(trip, 600)),
        ("off course", lambda trip: detoured(trip, 1000)),
        ("no route", lambda trip: replace(trip, points=trip.points + 7e4)),
    ],
)
def test_odd_ferries_are_caught_early_and_explained(reason, spoil):
    trips = [spoil(trip) for trip in FERRY[150:190]]
    rows = watched(CROSSINGS, trips)
    alarms = rows[rows["flagged"]].groupby("id").first()
    assert len(alarms) >= 0.95 * len(trips) and (alarms["reason"] == reason).mean() > 0.8
    shares = [(time - trips[k].t[0]) / np.ptp(trips[k].t) for k, time in alarms["time"].items()]
    assert np.median(shares) < 2 / 3


def test_the_wrong_way_round_a_circle():
    rows = watched(BUSES, [replace(NEW[2], points=NEW[2].points[::-1])])
    assert rows["reason"].iloc[-1] == "wrong way"


@pytest.mark.parametrize("wait", [0, 120, 900])
def test_a_new_trip_begins_at_the_terminus(wait):
    rows = watched(BUSES, [chained(UPTOWN, DOWNTOWN, wait=wait)])
    assert rows.groupby("start")["route"].last().tolist() == ["uptown", "downtown"]
    assert not rows["flagged"].any() and (rows["reason"] == "parked").any() == (wait == 900)


def test_a_parked_object_raises_no_alarm_even_with_wild_fixes():
    points = np.random.default_rng(0).normal(5e3, 6, (300, 2))
    points[100], points[200] = points[100] + 300, points[200] + 9e3
    rows = BUSES.monitor().update("van", 20 * np.arange(300), points)
    assert not rows["flagged"].any() and (rows["reason"] == "parked").mean() > 0.75


@pytest.mark.parametrize(
    "fault",
    [
        lambda t, point: (t, point),
        lambda t, point: (t - 45, point - 300),
        lambda t, point: (t - 1e9, point),
        lambda t, point: (t + 5, point + 3e3),
        lambda t, point: (t + 5, point * np.nan),
        lambda t, point: (t + 5, point + np.inf),
        lambda t, point: (np.nan, point),
    ],
    ids=["repeated", "late", "long ago", "wild", "empty", "infinite", "untimed"],
)
def test_a_bad_fix_changes_nothing(fault):
    monitor, t, points = BUSES.monitor(), UPTOWN.t, UPTOWN.points
    before = monitor.update(0, t[:12], points[:12])
    bad = monitor.update(0, *fault(t[11], points[11]))
    assert bad["arrival"].item() == before["arrival"].iloc[-1]
    rows = pd.concat([before, monitor.update(0, t[12:], points[12:])], ignore_index=True)
    pd.testing.assert_frame_equal(rows, watched(BUSES, [UPTOWN]))


def test_a_wild_first_fix_or_time_is_got_over():
    points, t = UPTOWN.points.copy(), UPTOWN.t.copy()
    points[0], t[8] = points[0] + 5e4, 1e9
    for fixes in ((UPTOWN.t, points), (t, UPTOWN.points)):
        monitor = BUSES.monitor()
        rows = pd.concat([monitor.update(0, *fix) for fix in zip(*fixes, strict=True)])
        assert rows["route"].iloc[-1] == "uptown" and not rows["flagged"].any()


def test_state_does_not_grow_and_the_silent_are_forgotten():
    monitor, sizes = BUSES.monitor(), []
    for lap in range(6):
        t = 100 * lap + np.arange(100.0)  # Round and round, on and off the routes.
        monitor.update("lost", 20 * t, 500 + 700 * np.column_stack([np.cos(t / 4), np.sin(t / 4)]))
        monitor.update([f"{lap} {k}" for k in range(10)], 20 * t[-1], UPTOWN.points[:10])
        sizes.append(len(pickle.dumps(monitor._watches)))
    assert len(monitor) == 11 and max(sizes[3:]) < 1.2 * max(sizes[:3])


def test_a_copy_goes_on_by_itself():
    monitor = BUSES.monitor()
    monitor.update(0, UPTOWN.t[:10], UPTOWN.points[:10])
    rest = 0, UPTOWN.t[10:], UPTOWN.points[10:]
    pd.testing.assert_frame_equal(monitor.copy().update(*rest), monitor.update(*rest))


def test_finished_normal_trips_are_learned_when_asked():
    trips = [halted(trip, 900, at=1 - 1e-9) for trip in (*NEW[:8], paced(NEW[8], 4))]
    for learn, count in ((True, 32), (False, 30)):
        monitor = BUSES.monitor(learn=learn)
        monitor.update(*stream(trips))
        assert [route.count for route in monitor.scene.values()] == [count] * 4


def test_a_scene_with_no_clock_is_followed_by_distance():
    scene = gt.learn_scene([gt.Track(bus.points, label=bus.label) for bus in buses(80)])
    rows = watched(scene, [paced(UPTOWN, 5), detoured(DOWNTOWN, 800)])
    normal, odd = rows[rows["id"] == 0].iloc[-1], rows[rows["id"] == 1].iloc[-1]
    assert (normal.route, normal.flagged, odd.reason) == ("uptown", False, "off course")
    assert rows["arrival"].isna().all()
    with pytest.raises(ValueError, match="no clock"):
        scene.monitor().ahead(60)


def test_nothing_in_gives_nothing_out():
    monitor = BUSES.monitor()
    assert list(monitor.update([], [], [])) == list(watched(BUSES, [UPTOWN]))
    assert monitor.ahead([60]).mean.shape == (0, 1, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BUSES.monitor(2), "false_alarm"),
        (lambda: BUSES.monitor().update([1], [0], [[1, 2, 3]]), r"shape \(fixes, 2\)"),
        (lambda: BUSES.monitor().update([1, 2], [0], [[1, 2]]), "2 ids"),
        (lambda: BUSES.monitor().update([1], ["noon"], [[1, 2]]), "numbers or datetimes"),
        (lambda: BUSES.monitor().ahead(-1), "negative"),
        (lambda: CROSSINGS.monitor().update(1, FERRY[0].t, FERRY[0].points), "longitude"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_routes_that_go_nowhere_do_not_divide_by_zero():
    scene = gt.Scene({"post": gt.learn([gt.Track(np.ones((9, 2)), np.arange(9))] * 3)})
    assert not scene.monitor().update(0, np.arange(9), np.ones((9, 2)))["flagged"].any()
