"""The compressed route against the exact one, and the choice of K."""

import numpy as np
import pytest

import gptraj_nb as gt
from samples import U, bend, bends


def deviations(model):
    return model.predict(U)[1] ** 0.5, model.exact(U)[1] ** 0.5


@pytest.mark.parametrize("settings", [{}, {"count": 400, "noise": 0.01}, {"seed": 3, "count": 8}])
def test_the_deviation_is_within_a_tenth_where_the_spread_grows_twentyfold(settings):
    model = gt.learn(gt.datasets.fan(**settings))
    np.testing.assert_allclose(*deviations(model), rtol=0.1)
    assert model.support <= 22


@pytest.mark.parametrize("support", [None, 10, 30])
def test_an_even_spread_has_no_dip_near_the_ends(support):
    model = gt.learn([gt.Track(bend(U) + offset) for offset in (-3, 0, 3)], support)
    np.testing.assert_allclose(*deviations(model), rtol=0.03)


@pytest.mark.parametrize("noise", [0, 0.002])
@pytest.mark.parametrize("end", [0, -1], ids=["start", "goal"])
def test_a_shared_end_does_not_drive_up_the_support(end, noise):
    rng, tracks = np.random.default_rng(0), []
    for size in rng.integers(100, 200, 7):
        s = np.linspace(0, 1, size)
        s = s + rng.normal(0, 0.03) * np.sin(np.pi * s)
        path = rng.normal(rng.normal(1, 0.1, 2) * np.sin(np.outer(s, [7, 11])), noise)
        tracks.append(gt.Track(path - path[end]))
    model = gt.learn(tracks)
    compressed, exact = deviations(model)
    assert model.support <= 65
    assert (abs(compressed - exact) <= 0.1 * np.maximum(exact, exact.mean(axis=0))).all()
    assert (compressed[end] < 0.1 * exact.mean(axis=0)).all()


@pytest.mark.parametrize("support", [None, 13, 180])
def test_the_tracks_own_uncertainty_is_part_of_the_variance(support):
    """Copies of one track have no spread, so Eq. 9 is that track's posterior variance."""
    (track,) = bends(1, (30, 31), noise=1, even=True)
    fitted = np.transpose([gt.fit_gp(track.t / 10, y).predict(U)[1] for y in track.points.T])
    variance = gt.learn([track] * 3, support).predict(U)[1]
    np.testing.assert_allclose(variance**0.5, fitted**0.5, rtol=0.2)


@pytest.mark.parametrize("support", [2, 3, 4, 5, 128, 129, 257])
def test_any_support_gives_that_many_points(support):
    model = gt.learn(bends(5), support)
    assert [len(gp.x) for gp in model.curves] == [support, support]
    error = abs(model.mean(U) - model.exact(U)[0]).max()
    assert error < (0.05 if support > 100 else 30)
