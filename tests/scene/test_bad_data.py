"""Wild fixes, odd trips and one-offs spoil neither a route nor the threshold."""

from dataclasses import replace

import numpy as np
import pytest

import gptraj_nb as gt
import scenarios
from samples import U, bend, bends

FERRY = gt.datasets.ferry()
NORTH = FERRY.labelled("to Manhattan")
CLEAN = gt.learn_scene(NORTH[:57])


def width(scene):
    lower, upper = next(iter(scene.values())).band(U)
    return (upper - lower).mean()


def with_wild_fix(track):
    return scenarios.sideways(track, 5000.0 * (np.arange(len(track)) == 7))


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "spoil",
    [
        with_wild_fix,
        lambda track: track.head(0.5),
        lambda track: scenarios.sideways(track, 1000.0),
        lambda track: scenarios.stopped(track, 1800),
        scenarios.backwards,
    ],
    ids=["wild fix", "half", "far off", "stopped", "wrong way"],
)
def test_one_spoiled_trip_changes_neither_band_nor_threshold(spoil, labelled):
    tracks = gt.Tracks([spoil(NORTH[0]), *NORTH[1:57]])
    scene = gt.learn_scene(tracks if labelled else tracks.unlabelled())
    assert len(scene) == 1
    assert width(scene) == pytest.approx(width(CLEAN), rel=0.05)
    assert scene.threshold() == pytest.approx(CLEAN.threshold(), rel=0.1)
    assert scene.flag([scenarios.sideways(track, 1000.0) for track in NORTH[57:]]).all()


@pytest.mark.parametrize("label", ["a", None])
@pytest.mark.parametrize("count", [20, 200])
def test_odd_trips_that_agree_do_not_hide_each_other(count, label):
    normal = bends(count, label=label)
    odd = [scenarios.sideways(track, 120.0) for track in bends(2, seed=1, label=label)]
    scene = gt.learn_scene(normal + odd)
    assert width(scene) == pytest.approx(width(gt.learn_scene(normal)), rel=1e-6)
    assert scene.report.odd + scene.report.one_offs == 2
    assert scene.trips.labels[-2:] == [None, None]
    assert list(scene.assess(odd).reason) == ["no route"] * 2


def test_one_off_trips_join_no_route_and_are_flagged():
    lines = scenarios.straight_lines(FERRY, 20)
    scene = gt.learn_scene(FERRY.unlabelled() + lines)
    assert sorted(model.count for model in scene.values()) == [105, 113]
    assert scene.assess(lines).flagged.sum() >= 19


def test_the_reports_count_what_was_done():
    there, back = FERRY.labelled("to Manhattan"), FERRY.labelled("to Staten Island")
    moored = replace(FERRY[0], points=np.zeros(FERRY[0].points.shape), id="moored")
    tracks = gt.Tracks([with_wild_fix(there[0]), *there[1:20], *back[:20], moored])
    scene = gt.learn_scene(tracks)
    assert (scene.report.trips, scene.report.bad_fixes, scene.report.parked) == (40, 1, 1)
    table = scene.assess(tracks)
    assert (table.bad_fixes[0], table.flagged[0]) == (1, False)
    assert table.iloc[-1][["id", "trip", "route", "reason"]].tolist() == [
        "moored",
        0,
        None,
        "parked",
    ]
    assert "Bad fixes: 1" in table.attrs["report"]
    assert scene.assess(tracks, cut=False).flagged[0]


def test_adding_an_odd_trip_leaves_the_scene_as_it_is():
    with pytest.warns(UserWarning, match="left out"):
        assert CLEAN.add(scenarios.sideways(NORTH[60], 3000.0)) is CLEAN


def test_a_label_that_holds_two_routes_is_reported():
    with pytest.warns(UserWarning, match="'ferry' seem to follow several routes"):
        gt.learn_scene(track.with_label("ferry") for track in FERRY)


def test_the_alignment_with_the_tighter_routes_is_picked():
    rng = np.random.default_rng(0)
    paced = [gt.Track(rng.normal(bend(U ** rng.uniform(0.6, 1.6)), 0.05)) for _ in range(20)]
    jittery = [gt.Track(rng.normal(bend(U), 1.0) + rng.normal(0, 0.1, 2)) for _ in range(20)]
    assert gt.learn_scene(paced).align == "distance"
    assert gt.learn_scene(paced, align="time").align == "time"
    assert gt.learn_scene(jittery).align == gt.learn_scene(gt.datasets.fan()).align == "time"


def test_a_wild_fix_does_not_change_the_route_named():
    scene = gt.learn_scene(FERRY[::2])
    assert scene.classify(map(with_wild_fix, FERRY[1::2])) == FERRY[1::2].labels


def test_adding_a_parked_object_teaches_nothing():
    standing = replace(NORTH[60], points=NORTH[60].points[[0]].repeat(3, axis=0), t=[0, 10, 20])
    assert CLEAN.add(standing)["to Manhattan"].count == 57


def test_plain_learn_reports_a_half_trip_and_recordings_in_step():
    with pytest.warns(UserWarning, match="odd or partial"):
        gt.learn([NORTH[0].head(0.5), *NORTH[1:57]])
    rng = np.random.default_rng(0)
    shuttle = np.tile(np.concatenate([U, np.ones(60), U[::-1], np.zeros(60)]), 3)
    with pytest.warns(UserWarning, match="several trips"):
        gt.learn(gt.Track(rng.normal(bend(shuttle), 0.05)) for _ in range(4))


def test_a_scene_holds_routes_only():
    with pytest.raises(ValueError, match="not a Completion"):
        gt.Scene({"a": CLEAN["to Manhattan"].complete(NORTH[0].head(0.5))})
