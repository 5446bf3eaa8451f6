from datetime import timedelta

import numpy as np
import pytest

import gptraj_nb as gt
import recordings as raw
from gptraj_nb.tracks.trips import cut
from samples import bends

AIRPORTS = 1e5 * np.array([[0, 0], [8, 1], [20, -3], [10, 10], [-5, 6]])
U = np.linspace(0, 1, 200)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def week():
    return gt.datasets.harbour()


def counts(tracks, limits=None):
    return np.bincount(cut(tracks, limits).recording, minlength=len(tracks)).tolist()


def unchanged(tracks):
    return len(set(tracks) & set(gt.trips(tracks))) / len(tracks)


RECORDINGS = {
    "bus": (8, lambda rng: raw.bus(rng, raw.bus_line(rng), 8)),
    "bus on a circle": (8, lambda rng: raw.bus(rng, raw.bus_line(rng, circular=True), 8)),
    "bus seen twice a minute": (8, lambda rng: raw.bus(rng, raw.bus_line(rng), 8, every=30)),
    "bus with drift": (8, lambda rng: raw.bus(rng, raw.bus_line(rng), 8, sd=8, memory=0.95)),
    "car in town": (4, lambda rng: raw.car_in_town(rng, trips=4)),
    "van": (8, raw.van),
    "van that jitters as fast as it drives": (8, lambda rng: raw.van(rng, 8, 1, 10, 0)),
    "shuttle": (10, raw.shuttle),
    "shuttle that hardly waits": (10, lambda rng: raw.shuttle(rng, wait=0.1, fixes=100)),
    "shuttle that mostly waits": (10, lambda rng: raw.shuttle(rng, wait=30, sd=0.005)),
    "there and back": (2, lambda rng: raw.shuttle(rng, 2, wait=1)),
    "aircraft": (4, lambda rng: raw.aircraft(rng, AIRPORTS)),
}


@pytest.mark.parametrize("name", RECORDINGS)
@pytest.mark.parametrize("recordings", [1, 4])
def test_recordings_are_cut_at_the_ends_of_their_trips(name, recordings, rng):
    expected, make = RECORDINGS[name]
    assert counts([make(rng) for _ in range(recordings)]) == [expected] * recordings


def test_a_bus_seen_once_a_minute_is_not_cut_at_every_stop(rng):
    """Two stops with a short hop between them can merge into one as long as a layover."""
    found = [counts([raw.bus(rng, raw.bus_line(rng), 8, every=60)])[0] for _ in range(10)]
    assert np.median(found) == 8
    assert max(found) <= 10


WHOLE = {
    "bus": lambda rng: raw.bus(rng, raw.bus_line(rng)),
    "bus on a circle": lambda rng: raw.bus(rng, raw.bus_line(rng, circular=True)),
    "car in town": raw.car_in_town,
    "red light": raw.car_at_a_red_light,
    "flight out of coverage": lambda rng: raw.aircraft(rng, AIRPORTS, 1),
    "stride": lambda rng: gt.datasets.gait(rng, 1)[0],
    "letter": lambda rng: gt.datasets.handwriting(rng, 1, "W")[0],
    "random walk": lambda rng: gt.Track(rng.normal(size=(100, 2)).cumsum(axis=0)),
    "wave": lambda rng: gt.Track(rng.normal(np.sin(30 * U), 0.02)),
    "step": lambda rng: gt.Track(rng.normal(U > 0.5, 0.01)),
    "heading": lambda rng: gt.Track(rng.normal(330 + 60 * U, 1) % 360),
    "two points": lambda rng: gt.Track(rng.normal([[0, 0], [9, 9]])),
}


@pytest.mark.parametrize("name", WHOLE)
def test_whole_trips_come_back_as_they_are(name, rng):
    assert unchanged([WHOLE[name](rng) for _ in range(20)]) == 1


@pytest.mark.parametrize("name", ["cross", "casia", "mocap"])
def test_recorded_trips_stay_whole(name, request):
    assert unchanged(request.getfixturevalue(name)) > 0.99


def test_the_ferry_is_found_in_the_raw_week(week):
    assert unchanged(gt.datasets.ferry()) == 1
    assert sum(trip is not None for _, trip in raw.ferry_crossings(gt.trips(week))) >= 215


def test_units_do_not_matter(week):
    in_miles_and_hours = [gt.Track(track.points / 1852, track.t / 3600) for track in week]
    assert len(gt.trips(in_miles_and_hours)) == pytest.approx(len(gt.trips(week)), rel=0.01)


def test_given_the_limits_a_recording_is_cut_alike_alone(week):
    limits = gt.trips(week).report.limits
    assert [counts([track], limits)[0] for track in week[:40]] == counts(week)[:40]


def test_limits_from_whole_trips_still_cut_a_recording_but_not_a_stall(week):
    ferry = gt.datasets.ferry()
    limits, track = gt.trips(ferry).report.limits, ferry[0]
    assert limits.stop is None
    busiest = week[int(np.argmax(counts(week)))]
    assert counts([busiest], limits)[0] == pytest.approx(max(counts(week)), rel=0.05)
    rows = np.sort(np.append(np.arange(len(track)), [6] * 15))
    stalled = gt.Track(track.points[rows], 70.0 * np.arange(len(rows)), clock="dates")
    assert (counts([stalled], limits), counts([stalled])) == ([1], [2])


def test_slow_and_fast_objects_are_each_cut_at_their_own_speed(rng):
    assert counts([raw.shuttle(rng, speed=speed) for speed in (1, 10, 0.1)]) == [10] * 3


@pytest.mark.parametrize(("fixes", "memory"), [(1, 0), (10, 0), (500, 0), (5000, 0.95)])
def test_parked_objects_give_no_trip(fixes, memory, rng):
    still = raw.parked(rng, fixes, memory=memory)
    assert counts([still]) == [0]
    report = gt.trips([raw.van(rng), still]).report
    assert (report.recordings, report.trips, report.stops, report.parked) == (2, 8, 9, 1)


def test_slow_drift_on_a_map_is_parked(rng):
    drift, frame = raw.parked(rng, 100, memory=0.9), gt.datasets.ferry().frame
    assert counts([gt.Track(drift.points, drift.t, frame=frame, clock="dates")]) == [0]


@pytest.mark.parametrize("gap", [15, 40, 1e4])
def test_an_id_that_returns_starts_a_new_trip(gap):
    t = np.add.outer((39 + gap) * np.arange(3), np.arange(40)).ravel()
    found = gt.trips(gt.Track(np.tile(np.linspace([0, 0], [100, 5], 40), (3, 1)), t, "car", "east"))
    assert [(len(trip), trip.id, trip.label) for trip in found] == [(40, "car", "east")] * 3
    assert found.report.gaps == 2


def test_wild_fixes_are_dropped_and_charged_to_their_trips(rng):
    clean = raw.shuttle(rng, 4)
    third = np.searchsorted(clean.t, gt.trips(clean)[2].t[10])
    points = clean.points + 50 * (np.arange(len(clean)) == third)[:, None]
    found = cut([gt.Track(points, clean.t)])
    assert (found.bad_fixes.tolist(), found.trips.report.bad_fixes) == ([0, 0, 1, 0], 1)
    assert max(trip.points.max() for trip in found.trips) < 2


def test_given_durations_are_obeyed(rng):
    bus, flight = raw.bus(rng, raw.bus_line(rng), 3), raw.aircraft(rng, AIRPORTS[[0, 2]], 1)
    assert len(gt.trips(bus, stop=np.inf)) == 1
    assert len(gt.trips(bus, stop=timedelta(minutes=3))) == 3
    assert len(gt.trips(bus, stop=10)) > 20
    assert (len(gt.trips(flight)), len(gt.trips(flight, gap=np.timedelta64(90, "s")))) == (1, 2)


@pytest.mark.parametrize("value", [0, -1, np.nan, "5 min", [1, 2]])
def test_a_bad_duration_is_refused(value):
    with pytest.raises(ValueError, match="stop must be a positive number or timedelta"):
        gt.trips(bends(2), stop=value)


def test_tracks_of_different_dimensions_are_refused():
    with pytest.raises(ValueError, match="has 1 dimensions, but the first has 2"):
        gt.trips([*bends(1), gt.Track(U)])


def test_nothing_to_cut():
    assert len(gt.trips([])) == 0
    assert gt.trips([gt.Track(np.full((5, 2), np.nan)), *bends(1)]).report.parked == 1


def test_a_slow_boat_that_gets_somewhere_is_not_parked():
    ferry = gt.datasets.ferry()
    line = np.linspace([0, 0], [900, 0], len(ferry[0]))
    noisy = (np.random.default_rng(seed).normal(line, 20) for seed in range(10))
    slow = [gt.Track(points, ferry[0].times(), frame=ferry.frame) for points in noisy]
    assert gt.trips(ferry + slow).report.parked == 0


def test_level_flight_is_no_stop_when_height_has_the_largest_numbers():
    rng, u = np.random.default_rng(0), np.linspace(0, 1, 70)
    path = np.c_[800 * u, 100 * u, 35_000 * np.interp(u, [0, 0.15, 0.85, 1], [0, 1, 1, 0])]
    flights = [gt.Track(rng.normal(path, [0.05, 0.05, 20]), 4000 * u) for _ in range(10)]
    assert list(gt.trips(flights)) == flights


def test_a_circular_line_is_cut_at_its_layovers():
    rng, stops = np.random.default_rng(0), np.linspace(0, 1, 11)
    # Each lap has ten legs of 90 s with 25 s at each stop, and a layover of four minutes.
    waits = np.tile(np.append(np.tile([90, 25], 10)[:-1], 240), 8)
    reached = np.concatenate([lap + stops[1:].repeat(2) for lap in range(8)])
    t = np.arange(0, waits.sum(), 10.0)
    angle = 2 * np.pi * np.interp(t, np.append(0, waits.cumsum()), np.append(0, reached))
    ring = 1000 * np.c_[np.cos(angle), np.sin(angle)]
    assert len(gt.trips([gt.Track(rng.normal(ring, 4), t) for _ in range(3)])) == 24
