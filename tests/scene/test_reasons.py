"""Why, when and where a trip is odd."""

from dataclasses import replace

import numpy as np
import pytest

import gptraj_nb as gt
import scenarios
from samples import U, bend, bends

FERRY = gt.datasets.ferry()
SCENES = {align: gt.learn_scene(FERRY[::2], align=align) for align in ("time", "distance")}
FAULTS = {
    "too fast": lambda track: scenarios.slowed(track, 0.5),
    "too slow": lambda track: scenarios.slowed(track, 2),
    "stopped": lambda track: scenarios.stopped(track, 600),
    "off course": lambda track: scenarios.detour(track, 1000),
    "no route": lambda track: scenarios.sideways(track, 70_000.0),
}


@pytest.mark.parametrize("align", SCENES)
@pytest.mark.parametrize("reason", FAULTS)
def test_a_fault_is_caught_and_named(reason, align):
    table = SCENES[align].assess([FAULTS[reason](track) for track in FERRY[1::2]])
    assert len(table) == 109
    assert (table.flagged & (table.reason == reason)).mean() >= 0.95
    assert table.route.isna().all() == (reason == "no route")


def test_the_wrong_way_names_the_route_that_is_run_backwards():
    scene, unseen = gt.learn_scene(gt.datasets.crossing(0, 40)), gt.datasets.crossing(1, 3)
    table = scene.assess([scenarios.backwards(track) for track in unseen])
    assert ((table.reason == "wrong way") & (table.route == unseen.labels)).mean() > 0.9


def test_a_stop_is_placed_in_time_as_a_date_and_on_the_route():
    track = scenarios.stopped(FERRY[1], 600)
    (row,) = SCENES["distance"].assess(track).itertuples()
    begins = track.times()[len(FERRY[1]) // 2]
    assert begins <= row.strays_when <= begins + np.timedelta64(600, "s")
    assert row.strays_at == pytest.approx(0.5, abs=0.15)
    assert (row.start, row.end) == (track.times()[0], track.times()[-1])


def test_a_halt_in_mid_route_is_no_end_of_a_trip_even_where_shorter_stops_are():
    scene = SCENES["distance"]
    scene = replace(scene, limits=scene.limits._replace(stop=120.0))
    tracks = [FERRY[3], scenarios.stopped(FERRY[1], 600), scenarios.slowed(FERRY[5], 0.5)]
    assert len(gt.trips(tracks, stop=120)) == 4
    table = scene.assess(tracks)
    assert list(table.reason) == ["", "stopped", "too fast"]
    assert list(table.route) == [track.label for track in tracks]


def test_an_excursion_between_the_slices_counts():
    scene, u = gt.learn_scene(bends(60, label="bend")), np.linspace(0, 1, 1001)
    excursion = np.outer(abs(u - 16.5 / 32) < 0.004, [0, 100])
    assert list(scene.flag([gt.Track(bend(u)), gt.Track(bend(u) + excursion)])) == [False, True]


def test_a_track_with_no_clock_is_not_timed():
    scene = gt.learn_scene(bends(30, label="bend"))
    assert list(scene.flag([gt.Track(bend(U)), gt.Track(bend(U), 100 * U)])) == [False, True]


@pytest.mark.parametrize("labelled", [True, False])
def test_headings_are_scored_the_short_way_round(labelled):
    def turning(middle, count, seed):
        rng, label = np.random.default_rng(seed), middle if labelled else None
        headings = (
            rng.normal(middle + rng.normal(0, 2) + 60 * (U - 0.5), 0.3) for _ in range(count)
        )
        return [gt.Track(heading % 360, label=label) for heading in headings]

    with pytest.warns(UserWarning, match="angle in degrees"):
        scene = gt.learn_scene(turning(0, 30, 0) + turning(120, 30, 1) + turning(240, 30, 2))
    assert [model.count for model in scene.values()] == [30] * 3
    assert max(model.summary()["path sd"] for model in scene.values()) < 3
    unseen = [track for middle in (0, 120, 240) for track in turning(middle, 20, 3)]
    assert scene.flag(unseen).mean() < 0.1
    assert len(set(scene.classify(unseen))) == 3


def test_an_elastic_scene_scores_by_shape():
    def peaks(count, seed, height):
        rng = np.random.default_rng(seed)
        bumps = (np.exp(-(((U - rng.normal(0.5, 0.05)) / 0.07) ** 2)) for _ in range(count))
        signals = (rng.normal(height * rng.normal(1, 0.03) * bump, 0.01) for bump in bumps)
        return [gt.Track(signal, label=height) for signal in signals]

    scene = gt.learn_scene(peaks(25, 0, 1) + peaks(25, 1, 2), align="elastic")
    unseen = peaks(20, 2, 1) + peaks(20, 3, 2)
    assert scene.classify(unseen) == [1] * 20 + [2] * 20
    assert scene.flag(unseen).mean() <= 0.05
    assert scene.flag(peaks(10, 4, 1.45)).all()


@pytest.mark.parametrize("end", [0, -1])
def test_a_wait_before_or_after_a_trip_is_no_part_of_it(end):
    track = FERRY[1]
    rows = np.sort(np.append(np.arange(len(track)), np.full(40, end % len(track))))
    t = np.append(track.t, track.t[end] + np.arange(1, 41) * (70 if end else -70))
    (row,) = (
        SCENES["distance"]
        .assess(replace(track, points=track.points[rows], t=np.sort(t)))
        .itertuples()
    )
    assert (row.reason, row.start, row.end) == ("", *track.times()[[0, -1]])
