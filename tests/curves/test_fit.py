import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

import gptraj_nb as gt
from gptraj_nb.curves.sparse import SparseGP
from gptraj_nb.lessons.regression import readings
from measures import rmse
from samples import U

SIZES = [25, 120, 700]  # One for each way of fitting.


def wave(size, noise=0.1, seed=0, cycles=1.0):
    rng = np.random.default_rng(seed)
    x = np.sort(np.append([0, 1], rng.random(size - 2)))
    return x, rng.normal(np.sin(2 * np.pi * cycles * x), noise)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_likelihood_is_as_good_as_five_restarts_on_cross(cross):
    shortfalls = []
    for y in (column for track in cross[::12] for column in track.points.T):
        u, kernel = np.linspace(0, 1, len(y)), ConstantKernel() * RBF(0.3) + WhiteKernel(0.01)
        peer = GaussianProcessRegressor(
            kernel, normalize_y=True, n_restarts_optimizer=5, random_state=0
        )
        best = peer.fit(u[:, None], y).log_marginal_likelihood_value_ - len(y) * np.log(y.std())
        shortfalls.append(best - gt.fit_gp(u, y).log_likelihood)
    assert np.mean(np.array(shortfalls) <= 0.1) >= 0.97


@pytest.mark.parametrize("size", SIZES)
def test_learned_noise_and_mean_are_near_the_truth(size):
    gp = gt.fit_gp(*wave(size))
    assert gp.noise**0.5 == pytest.approx(0.1, rel=0.3)
    assert rmse(gp.predict(U)[0], np.sin(2 * np.pi * U)) < 0.4 / size**0.5
    assert isinstance(gp, SparseGP) == (size > 200)


@pytest.mark.parametrize("noise", [None, 0.02, np.linspace(0.005, 0.05, 300)], ids=range(3))
def test_the_sparse_fit_agrees_with_the_exact_one(noise):
    sparse, exact = (
        gt.fit_gp(*wave(300, cycles=4), noise, sparse=choice) for choice in (None, False)
    )
    assert sparse.log_likelihood > exact.log_likelihood - 0.5
    np.testing.assert_allclose(sparse.predict(U)[0], exact.predict(U)[0], atol=0.01)


@pytest.mark.parametrize("size", SIZES)
def test_noise_can_be_fixed_zero_or_per_point(size):
    x, y = wave(size, noise=0)
    assert gt.fit_gp(x, y, noise=0.25).noise == 0.25
    np.testing.assert_allclose(gt.fit_gp(x, y, noise=0).predict(x)[0], y, atol=1e-4)
    spoiled, noises = y.copy(), np.full(size, 1e-4)
    spoiled[7], noises[7], noises[3] = 50, 1e4, 0
    order = np.random.default_rng(0).permutation(size)
    gp = gt.fit_gp(x[order], spoiled[order], noises[order])
    np.testing.assert_allclose(gp.predict(x)[0], y, atol=0.02)


@pytest.mark.parametrize("size", [12, 40, 150])
def test_zero_noise_passes_through_rough_values(size):
    x, y = np.arange(size), np.random.default_rng(0).normal(size=size)
    np.testing.assert_allclose(gt.fit_gp(x, y, noise=0).predict(x), [y, 0 * y], atol=1e-3)


@pytest.mark.parametrize(("size", "cycles"), [(40, 6), (150, 20), (600, 40), (3000, 120)])
@pytest.mark.parametrize("trend", [0, 20])
def test_a_fast_wiggle_is_not_fitted_flat(size, cycles, trend):
    x = np.linspace(0, 1, size)
    truth = trend * x**2 + np.sin(2 * np.pi * cycles * x)
    gp = gt.fit_gp(x, np.random.default_rng(0).normal(truth, 0.05))
    assert rmse(gp.predict(x)[0], truth) < 0.06


@pytest.mark.parametrize("noise", [None, 0])
def test_nearly_coincident_noiseless_points_keep_the_variance_positive(noise):
    x = np.sort(np.concatenate([np.linspace(0, 1, 12), np.linspace(0, 1, 12) + 1e-10]))
    mean, variance = gt.fit_gp(x, np.sin(4 * x), noise).predict(U)
    assert variance.min() >= 0
    np.testing.assert_allclose(mean, np.sin(4 * U), atol=1e-3)


@pytest.mark.parametrize("size", SIZES)
def test_rows_recorded_twice_change_nothing(size):
    x, y = wave(size)
    twice = gt.fit_gp(np.tile(x, 2), np.tile(y, 2))
    np.testing.assert_allclose(twice.predict(U), gt.fit_gp(x, y).predict(U), atol=1e-9)


@pytest.mark.parametrize("size", SIZES)
def test_the_band_widens_in_a_gap(size):
    x, y = wave(size, cycles=2)
    y[abs(x - 0.5) < 0.15] = np.nan
    variance = gt.fit_gp(x, y).predict([0.2, 0.5])[1]
    assert variance[1] > 2 * variance[0]


def test_datetimes_and_epoch_milliseconds_fit_alike():
    y = wave(30)[1]
    times = np.datetime64("2024-03-01T12:00") + np.arange(30) * np.timedelta64(250, "ms")
    plain = gt.fit_gp(np.arange(30), y).predict(np.arange(30))
    for x in (times, times.astype("int64"), times.tolist()):
        np.testing.assert_allclose(gt.fit_gp(x, y).predict(x), plain, atol=1e-5)


@pytest.mark.parametrize("value", [0.0, 6.5e6])
def test_a_constant_stays_constant(value):
    gp = gt.fit_gp(np.arange(10), np.full(10, value))
    np.testing.assert_allclose(gp.predict([4.5]), [[value], [0]], rtol=0, atol=1e-9)
    assert np.isfinite(gp.log_likelihood)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SIZES), st.integers(0, 99), st.floats(-6, 6), st.floats(-6.5e8, 6.5e8))
def test_the_fit_ignores_order_shift_and_scale(size, seed, power, shift):
    (x, y), scale = wave(size, seed=seed), 10**power
    order = np.random.default_rng(seed).permutation(size)
    mean, variance = gt.fit_gp(7 + 60 * x[order], scale * (y[order] + shift)).predict(7 + 60 * U)
    expected = gt.fit_gp(x, y).predict(U)
    np.testing.assert_allclose([mean / scale - shift, variance / scale**2], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([], [], "two or more"),
        ([1], [1], "two or more"),
        ([1, 1], [1, 2], "two or more"),
        ([1, 2], [1, np.inf], "infinite"),
        ([1, np.nan], [1, 2], "finite"),
        ([1, 2, 3], [1, 2], "equally long"),
    ],
)
def test_unusable_input_is_refused(x, y, message):
    with pytest.raises(ValueError, match=message):
        gt.fit_gp(x, y)


@pytest.mark.parametrize("size", [10, 40, 400])
@pytest.mark.parametrize("kernel", ["squared_exponential", "matern32"])
def test_two_bursts_far_apart_are_not_called_noise(size, kernel):
    burst = np.linspace(0, 1, size)
    x = np.append(burst, 5000 + burst)
    truth = np.sin(7 * x)
    gp = gt.fit_gp(x, np.random.default_rng(0).normal(truth, 0.02), kernel=kernel)
    assert rmse(gp.mean(x), truth) < 0.03


@pytest.mark.parametrize("fit", [gt.fit_gp, gt.fit_local])
def test_masked_values_are_missing(fit):
    x, y = wave(40)
    hidden = np.arange(40) % 7 == 3
    masked = np.ma.masked_array(np.where(hidden, -999, y), hidden)
    np.testing.assert_array_equal(fit(x, masked).predict(U), fit(x[~hidden], y[~hidden]).predict(U))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", [25, 120, 300])
def test_a_matern_fit_is_as_likely_as_scikit_learns(size):
    x, y = wave(size, cycles=2)
    peer = GaussianProcessRegressor(
        ConstantKernel() * Matern(nu=1.5) + WhiteKernel(), normalize_y=True
    )
    best = peer.fit(x[:, None], y).log_marginal_likelihood_value_ - size * np.log(y.std())
    gp = gt.fit_gp(x, y, kernel="matern32")
    assert gp.kernel == "matern32"
    assert gp.log_likelihood > best - 0.01


def test_a_matern_fit_takes_a_series_too_long_for_the_kernel_matrix():
    rng, x = np.random.default_rng(0), np.arange(10_500)
    truth = np.cumsum(np.cumsum(rng.normal(0, 0.1, len(x))))
    gp = gt.fit_gp(x, rng.normal(truth, 1), kernel="matern32")
    mean, variance = gp.predict(x)
    assert gp.noise == pytest.approx(1, rel=0.1)
    assert np.mean(abs(mean - truth) < 1.96 * variance**0.5) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("fit", [gt.GP, gt.fit_gp, gt.fit_local])
def test_an_unknown_kernel_is_refused(fit):
    with pytest.raises(ValueError, match="matern32"):
        fit(*wave(40), kernel="rbf")


@pytest.mark.parametrize("size", SIZES)
def test_many_readings_at_two_places(size):
    x = np.arange(size) % 2
    gp = gt.fit_gp(x, np.random.default_rng(0).normal(x, 0.1))
    np.testing.assert_allclose(gp.mean([0, 1]), [0, 1], atol=0.1)


@pytest.mark.parametrize("noise", [0.05, 0.2, 0.3, 0.5, 0.7, 1.5])
def test_a_climb_from_afar_ends_on_a_peak(noise):
    x, y = readings()
    for length_scale in (0.5, 1.5, 2, 5, 8, 15):
        end = gt.climb(gt.GP(x, y, y.std(), length_scale, noise**2, y.mean()), (0.1, 20))
        assert abs(end.gradient()).max() < 0.02
        assert end.length_scale > 0.5
