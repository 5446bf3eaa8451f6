import pickle

import numpy as np
import pytest

import gptraj_nb as gt
from demonstrations import KINDS, U, whole_share
from samples import bends

TRACKS = bends(260)
MODEL = gt.learn(TRACKS[:60])


@pytest.mark.parametrize("kind", ["letter W", "gait", "forces"])
def test_it_holds_whole_movements_from_twenty_tracks_on(kind):
    unseen = KINDS[kind](99, 100)
    shares = [whole_share(gt.learn(KINDS[kind](seed, 20)), unseen) for seed in range(12)]
    assert 0.92 <= np.mean(shares) <= 0.99


@pytest.mark.parametrize("count", [20, 60])
def test_it_holds_whole_ferry_crossings(count):
    ferry, rng, shares = gt.datasets.ferry().labelled("to Manhattan"), np.random.default_rng(0), []
    for _ in range(15):
        tracks = [ferry[index] for index in rng.permutation(len(ferry))]
        shares.append(whole_share(gt.learn(tracks[:count]), tracks[count:]))
    assert 0.92 <= np.mean(shares) <= 0.99


@pytest.mark.parametrize("level", [0.5, 0.8])
def test_it_follows_its_level(level):
    assert whole_share(gt.learn(TRACKS), bends(500, seed=1), level) == pytest.approx(
        level, abs=0.08
    )


def test_it_is_the_same_online_merged_and_in_any_order():
    whole = gt.learn(TRACKS).band(U, whole=True)
    merged = gt.learn(TRACKS[:100:-1]).merge(gt.learn(TRACKS[:100])).add(TRACKS[100])
    np.testing.assert_allclose(merged.band(U, whole=True), whole, atol=1e-6)
    assert len(merged.calibration.tracks) == 199


def test_a_pickle_keeps_the_band_but_no_track():
    copy = pickle.loads(pickle.dumps(MODEL))
    assert not copy.calibration.tracks
    np.testing.assert_array_equal(copy.band(U, whole=True), MODEL.band(U, whole=True))
    assert copy.add(TRACKS[60]).tally().sum() == 61


def test_a_saved_model_keeps_the_band_and_goes_on(tmp_path):
    gt.save(MODEL, tmp_path / "model.json")
    loaded = gt.load(tmp_path / "model.json")
    np.testing.assert_allclose(loaded.band(U, whole=True), MODEL.band(U, whole=True))
    assert whole_share(loaded.merge(gt.learn(TRACKS[60:90])), TRACKS[90:]) >= 0.92


def test_split_and_join_never_narrow_it():
    first, second = MODEL.split(0.4)
    width = np.diff(MODEL.band(U, whole=True), axis=0)
    assert (np.diff(first.join(second).band(U, whole=True), axis=0) > 0.99 * width).all()
    np.testing.assert_allclose(
        first.band(U, whole=True), MODEL.band(0.4 * U, whole=True), atol=0.01
    )


def test_it_refuses_what_it_cannot_calibrate():
    with pytest.raises(ValueError, match=r"takes 19 or more tracks.* has 18"):
        gt.learn(TRACKS[:18]).band(U, whole=True)
    with pytest.raises(ValueError, match="takes 99 or more"):
        MODEL.band(U, 0.99, whole=True)
    with pytest.raises(ValueError, match="Only a route"):
        MODEL.complete(TRACKS[0].head(0.5)).band(U, whole=True)
