"""The accuracy targets of one route's model."""

import numpy as np
import pytest

import gptraj_nb as gt
from measures import by_label, compression_errors, rmse, scene_coverage
from samples import U, bends


def test_compression_matches_the_exact_combination_on_cross(cross):
    mean, deviation, default = np.max([*map(compression_errors, by_label(cross).values())], axis=0)
    assert mean <= 0.1
    assert deviation <= 0.25
    assert default <= 0.05


def test_default_support_follows_motion_capture_where_ten_points_cannot(mocap):
    at_ten, _, default = compression_errors(mocap)
    assert default <= 0.05
    assert at_ten > 0.05


@pytest.mark.parametrize("points", [(8, 25), (100, 600)])
def test_default_support_follows_uneven_tracks(points):
    assert compression_errors(bends(10, points, noise=0.05))[2] <= 0.05


def test_online_equals_batch_in_any_order_on_cross(cross):
    rng = np.random.default_rng(0)
    for tracks in by_label(cross).values():
        first, *rest = (tracks[index] for index in rng.permutation(len(tracks)))
        online = gt.learn([first], support=10)
        for track in rest:
            online = online.add(track)
        np.testing.assert_allclose(
            online.predict(U), gt.learn(tracks, 10).predict(U), atol=0.02, rtol=0
        )


@pytest.mark.parametrize("name", ["cross", "casia"])
def test_the_band_holds_unseen_real_points(name, request):
    tracks = request.getfixturevalue(name)
    assert 0.93 <= scene_coverage(gt.learn_scene(tracks[::2]), tracks[1::2]) <= 0.98


@pytest.mark.parametrize("noise", [0.01, 0.5, 5])
def test_the_band_holds_unseen_points_after_five_tracks(noise):
    unseen = bends(100, noise=noise, seed=999)
    shares = [gt.coverage(gt.learn(bends(5, noise=noise, seed=s)).band, unseen) for s in range(60)]
    assert 0.93 <= np.mean(shares) <= 0.98


def test_the_papers_recursion_stays_within_its_two_pixels(cross):
    tracks = cross.labelled(3)
    recursive, batch = gt.learn_recursively(tracks), gt.learn(tracks, support=10)
    assert recursive.count == 100
    assert rmse(recursive.predict(U)[0], batch.predict(U)[0]) < 2
    assert rmse(recursive.predict(U)[1] ** 0.5, batch.predict(U)[1] ** 0.5) < 2


def test_pooled_bands_miss_a_growing_spread():
    tracks, unseen = gt.datasets.fan(0, 60), gt.datasets.fan(1, 200)
    pooled = gt.learn_pooled(tracks)
    lower, upper = pooled.band([0.05, 0.95])
    assert (upper - lower)[1] == pytest.approx((upper - lower)[0], rel=0.05)
    assert gt.coverage(lambda u: pooled.band(u, noise=False), unseen) < 0.5
    assert 0.93 <= gt.coverage(gt.learn(tracks).band, unseen) <= 0.98


def test_the_recursion_takes_eq_13_as_printed_like_sigpr():
    (track,) = bends(1, (60, 61), noise=0.5, even=True)
    slices, model = np.linspace(0, 1, 19), gt.learn([track])
    exact = model.exact(slices)[0]
    printed, fitted = (
        abs(gt.learn_recursively([track], midpoints=choice).predict(slices)[0] - exact)
        for choice in (False, True)
    )
    assert printed[::2].max() < 1e-3
    assert printed[1::2].max() > 5 * fitted.max()
