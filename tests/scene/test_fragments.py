"""Trips that start and end anywhere on a route."""

import numpy as np
import pytest

import gptraj_nb as gt
import scenarios
from samples import U, bend, bends


@pytest.mark.parametrize("label", ["line 5", None])
@pytest.mark.parametrize(("whole", "partial", "seed"), [(7, 9, 0), (7, 9, 1), (30, 70, 2)])
def test_a_line_whose_trips_are_mostly_partial_is_one_route(whole, partial, seed, label):
    trips = scenarios.bus_line(whole, partial, seed, label)
    (model,) = gt.learn_scene(trips).values()
    truth = gt.learn(trips[:whole], align=model.align).summary()
    assert model.count >= 0.9 * len(trips)
    assert model.summary()["length"] == pytest.approx(truth["length"], rel=0.01)
    assert model.summary()["path sd"] == pytest.approx(truth["path sd"], rel=0.2)


def test_a_short_route_that_is_regular_stays_one():
    short = [track.part(slice(30, 70)) for track in bends(20, (101, 102), seed=1, even=True)]
    scene = gt.learn_scene(bends(20, (101, 102), even=True) + short)
    assert [model.count for model in scene.values()] == [20, 20]
    assert len(set(scene.classify(short))) == 1


def test_fragments_move_the_stretch_that_they_cover():
    scene = before = gt.learn_scene(bends(8, (101, 102), even=True, label="a"), align="time")
    offset = np.outer(np.sin(np.pi * np.clip((U - 0.6) / 0.4, 0, 1)), [0, 2])
    for _ in range(8):
        scene = scene.add(gt.Track((before["a"].mean(U) + offset)[60:], 10 * U[60:]))
    moved = (scene["a"].mean(U) - before["a"].mean(U))[:, 1]
    assert scene["a"].count == 16
    assert moved[80] > 0.5 > abs(moved[:30]).max()
    assert scene["a"].duration == before["a"].duration


def test_normal_halves_are_named_and_not_flagged():
    scene, unseen = gt.learn_scene(gt.datasets.crossing(0, 40)), gt.datasets.crossing(1, 20)
    halves = scenarios.halves(unseen)
    assert np.mean(np.array(scene.classify(halves)) == unseen.labels) > 0.95
    assert scene.flag(halves).mean() <= 0.01


@pytest.mark.parametrize("rows", [slice(0, 30), slice(35, 75), slice(70, 101)])
def test_a_fragment_is_placed_on_a_loop(rows):
    rng, ring = np.random.default_rng(0), 50 * np.c_[np.cos(2 * np.pi * U), np.sin(2 * np.pi * U)]
    laps = [gt.Track(rng.normal(ring * rng.normal(1, 0.02), 0.2), label="lap") for _ in range(30)]
    progress, distances = gt.learn_scene(laps).strays(gt.Track(ring[rows]))
    np.testing.assert_allclose(progress, U[rows], atol=0.02)
    assert distances.max() < 1


def test_a_completion_may_begin_anywhere():
    model, path = gt.learn(bends(60)), bend(U) + np.array([0, 3])
    completion = model.complete(gt.Track(path[40:71]))
    assert completion.progress == pytest.approx(0.7, abs=0.04)
    assert abs(completion.mean([0.8]) - path[80])[0, 1] < 1.5


def test_a_long_broad_route_does_not_swallow_short_trips():
    def lane(count, length, spread, label):
        rng, line = np.random.default_rng(0), np.outer(U, [length, 0])
        return [
            gt.Track(rng.normal(line + [0, rng.normal(0, spread)], 1), label=label)
            for _ in range(count)
        ]

    scene = gt.learn_scene(lane(100, 1000, 10, "narrow") + lane(10, 50_000, 1500, "broad"))
    short = gt.Track(np.outer(U, [800, 300]) + np.array([20_000, 1000]))
    half = gt.Track(np.outer(U, [25_000, 0]) + np.array([20_000, 1000]))
    assert list(scene.flag([short, half])) == [True, False]


def test_one_fix_is_a_fragment():
    ferry = gt.datasets.ferry()
    fixes = [track.part(slice(k % 10, k % 10 + 1)) for k, track in enumerate(ferry[1::2])]
    assert gt.learn_scene(ferry[::2]).flag(fixes).mean() <= 0.03


def test_halves_that_fall_into_tight_groups_by_chance_make_no_routes():
    tracks = gt.datasets.crossing(5, 60).unlabelled()
    mixed = [*tracks[:1000], *scenarios.halves(tracks[1000:])]
    assert len(gt.learn_scene(mixed)) == 19
