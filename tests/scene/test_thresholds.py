"""The false-alarm rate is the one asked for, or lower where the data are few."""

import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.scene.scoring import calibration
from samples import bends

UNSEEN = bends(400, seed=99)


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
@pytest.mark.parametrize("count", [30, 300])
def test_the_quantile_is_exceeded_at_the_rate_asked_for(rate, count):
    samples = 1 + np.random.default_rng(0).exponential(size=(2000, count))
    limits = np.array([calibration.threshold(scores, None, rate) for scores in samples])
    assert np.exp(1 - limits).mean() == pytest.approx(rate, rel=0.1)


@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_unseen_trips_are_flagged_at_the_rate_asked_for(rate):
    scenes, unseen = (
        [gt.learn_scene(gt.datasets.crossing(s, 60)) for s in (1, 2, 3)],
        gt.datasets.crossing(0, 150),
    )
    assert np.mean([scene.flag(unseen, rate) for scene in scenes]) == pytest.approx(rate, rel=0.25)


def test_held_out_scores_are_those_of_routes_learned_without_the_trip():
    tracks = bends(25, even=True, label="a")
    scene = gt.learn_scene(tracks, align="time")
    without = (gt.Scene({"a": gt.learn(tracks[:k] + tracks[k + 1 :])}) for k in range(25))
    slow = [others.anomaly(track)[0] for others, track in zip(without, tracks, strict=True)]
    np.testing.assert_allclose(np.sort(scene.normal_scores), np.sort(slow), rtol=0.07)


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("at_once", [False, True])
def test_the_threshold_follows_added_tracks(seed, at_once):
    tracks = bends(104, seed=seed, even=True, label="a")
    scene = gt.learn_scene(tracks[:4], align="time")
    for track in [tracks[4:]] if at_once else tracks[4:]:
        scene = scene.add(track)
    assert scene["a"].count == 104
    assert scene.threshold() == pytest.approx(
        gt.learn_scene(tracks, align="time").threshold(), rel=0.2
    )


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_few_tracks_make_it_cautious_but_not_blind(count):
    scenes = [gt.learn_scene(bends(count, seed=seed, label="a")) for seed in range(15)]
    assert np.mean([scene.flag(UNSEEN).mean() for scene in scenes]) <= 0.03
    assert all(scene.flag(gt.Track(UNSEEN[0].points + 300))[0] for scene in scenes)


def test_a_scene_of_bare_models_keeps_the_rate_on_real_tracks():
    ferry = gt.datasets.ferry()
    models = {label: gt.learn(ferry[::2].labelled(label)) for label in set(ferry.labels)}
    assert gt.Scene(models).flag(ferry[1::2]).mean() <= 0.02
