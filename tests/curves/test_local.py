import numpy as np
import pytest

import gptraj_nb as gt
from measures import local_error_ratio, local_error_ratios


@pytest.mark.parametrize(("size", "windows"), [(100, 8), (104, 9), (30, 1), (12, 1)])
def test_windows_cover_every_point(size, windows):
    x = np.arange(size)
    local = gt.fit_local(x, np.sin(x / 5))
    assert len(local.windows) == windows
    assert (local.windows[0].x[0], local.windows[-1].x[-1]) == (0, size - 1)
    np.testing.assert_allclose(local.predict(x[::-1])[0], np.sin(x[::-1] / 5), atol=1e-3)


@pytest.mark.parametrize("step", [10, 30])
def test_far_windows_do_not_inflate_the_variance(step):
    x = np.arange(200)
    local = gt.fit_local(x, np.random.default_rng(0).normal(5 * np.sin(x / 8), 0.1), step=step)
    assert local.predict(np.arange(0, 199, 0.25))[1].max() < 0.1**2
    assert local.predict([400])[1] > 1


def test_it_beats_one_kernel_where_smoothness_changes():
    x = np.linspace(0, 10, 600)
    truth = np.sin(x) + (x > 6) * np.sin(9 * (x - 6)) ** 2
    y = np.random.default_rng(0).normal(truth, 0.05)
    assert local_error_ratio(x, y, truth, np.arange(600) % 2 == 0) < 1


def test_it_keeps_up_with_one_kernel_on_motion_capture(mocap):
    assert max(local_error_ratios(mocap, every=2)) <= 1.2
    # With 100 points one glitch decides a signal's error, so here the mean counts.
    assert np.mean(local_error_ratios(mocap, every=10)) <= 1.2


def test_a_step_past_the_window_is_refused():
    with pytest.raises(ValueError, match="step"):
        gt.fit_local(np.arange(50), np.arange(50), window=10, step=11)


def test_windows_fade_so_the_curve_has_no_steps():
    x = np.arange(90)
    local = gt.fit_local(x, np.random.default_rng(0).normal(np.sin(x / 6), 0.3))
    mean, variance = local.predict(np.arange(0, 89, 0.01))
    assert abs(np.diff(mean)).max() < 0.005
    assert abs(np.diff(np.log(variance))).max() < 0.02
    np.testing.assert_allclose(local.weights([9, 10, 24.5, 39, 40])[1], [0, 0, 1, 0, 0], atol=0.02)


def test_windows_take_the_kernel_that_is_asked_for():
    x = np.arange(50)
    local = gt.fit_local(x, abs(x - 20.5), kernel="matern32")
    assert {gp.kernel for gp in local.windows} == {"matern32"}
    np.testing.assert_allclose(local.predict(x)[0], abs(x - 20.5), atol=0.05)


def test_a_signal_may_rest_for_whole_windows():
    x = np.arange(100)
    y = 6.5e6 + np.sin(np.maximum(x - 60, 0) / 9) ** 3
    np.testing.assert_allclose(gt.fit_local(x, y).predict(x)[0], y, rtol=0, atol=0.01)
