"""The lessons' own arithmetic, against answers found another way."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import gptraj_nb as gt
from gptraj_nb.lessons import (
    changes,
    check,
    cost,
    experiment,
    following,
    likelihood,
    peers,
    regression,
    rms,
    table,
    windows,
)


def test_check_prints_only_what_holds_everywhere(capsys):
    check("all positive", np.array([1, 2]) > 0)
    with pytest.raises(AssertionError, match="all even"):
        check("all even", np.array([1, 2]) % 2 == 0)
    assert capsys.readouterr().out == "✓ all positive\n"


def test_a_table_never_shows_the_sign_of_a_rounding_error():
    assert "<td>0.00</td><td>1,234.57</td>" in table("", [{"a": -1e-17, "b": 1234.567}]).data


@pytest.mark.parametrize(("row", "column"), [(20, 25), (40, 45), (30, 10)])
def test_the_likelihood_surface_is_eq_4_at_the_best_amplitude(row, column):
    t, y = regression.readings()
    scale, noise = likelihood.LENGTH_SCALES[column], likelihood.NOISES[row] ** 2
    best = minimize_scalar(
        lambda amplitude: -gt.GP(t, y, amplitude, scale, noise, y.mean()).log_likelihood,
        bounds=(0.1, 10),
    )
    assert likelihood.surface(t, y)[row, column] == pytest.approx(-best.fun, abs=0.01)


def test_a_mixed_sample_draws_real_frames_from_every_trial():
    trials = [gt.Track(np.arange(80) + 100 * k) for k in range(5)]
    t, x = windows.mixed_sample(trials, 50)
    np.testing.assert_array_equal(x % 100, t)
    assert set(x // 100) == set(range(5))
    assert len(t) == 50 and (np.diff(t) > 0).all()


def test_the_simulated_signal_changes_where_it_says():
    track = changes.quickening(change=6)
    for rows, length_scale in (track.t < 6, 1.0), (track.t > 6, 0.2):
        gp = gt.fit_gp(track.t[rows], track.points[rows, 0])
        assert gp.length_scale == pytest.approx(length_scale, rel=0.3)


def test_the_experiment_records_each_method_after_each_track():
    every = gt.datasets.crossing(per_route=6)
    tracks = every.labelled("east left") + every.labelled("west right")
    runs = experiment.run(tracks)
    first_four = every.labelled("west right")[:4]
    expected = {
        "recursion, as printed": gt.learn_recursively(first_four, midpoints=False),
        "recursion, with midpoints": gt.learn_recursively(first_four),
        "exact moments": gt.learn(first_four, support=10),
    }
    truth = gt.learn(every.labelled("west right")).exact(experiment.U)[0]
    for name, model in expected.items():
        error = rms(model.predict(experiment.U)[0] - truth)
        assert runs[name].rmse()[1, 3] == pytest.approx(error, rel=1e-4)
    with pytest.raises(ValueError, match="equally many"):
        experiment.run(tracks[1:])


def test_the_exponent_ignores_the_overhead_of_small_sizes():
    sizes = np.array([1, 10, 1000, 2000, 4000])
    assert cost.Growth(sizes, 500 + sizes**2.0).exponent == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("name", peers.installed())
def test_each_installed_peer_finds_the_route(name):
    method = peers.installed()[name]
    tracks, u = gt.datasets.crossing(per_route=10).labelled("south left"), np.linspace(0, 1, 30)
    assert rms(method(tracks, u) - gt.learn(tracks).predict(u)[0]) < 1


def test_peers_that_are_not_installed_are_left_out(monkeypatch):
    monkeypatch.setattr(peers, "find_spec", lambda module: module == "gmr")
    assert peers.installed() == {"gmr": peers.gmr}


def test_reliability_compares_what_was_stated_with_what_came_true():
    stated, right = np.array([0.5, 0.55, 0.9, 1.0]), np.array([True, False, True, True])
    expected = [[0.525, 0.5, 0.5], [0.95, 1, 0.5]]
    np.testing.assert_allclose(following.reliability(stated, right), expected)
