from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

import gptraj_nb as gt
from gptraj_nb.curves.markov import MarkovGP
from gptraj_nb.curves.sparse import SparseGP

rng = np.random.default_rng(0)
X = np.sort(rng.uniform(0, 10, 30))
Y = 5 + 2 * np.sin(X) + rng.normal(0, 0.2, 30)
AT = np.linspace(-5, 15, 80)
PEERS = {"squared_exponential": RBF(1.3), "matern32": Matern(1.3, nu=1.5)}
KINDS = [*zip([gt.GP, gt.GP], PEERS, strict=True), *zip([SparseGP, MarkovGP], PEERS, strict=True)]


@pytest.mark.parametrize(("kind", "kernel"), KINDS)
@pytest.mark.parametrize("noise", [0.04, np.linspace(0.01, 0.3, 30)], ids=["one", "per point"])
def test_posterior_and_likelihood_match_scikit_learn(kind, kernel, noise):
    gp = kind(X, Y, amplitude=1.7, length_scale=1.3, noise=noise, offset=5.0, kernel=kernel)
    peer = GaussianProcessRegressor(
        ConstantKernel(1.7**2) * PEERS[kernel], alpha=noise, optimizer=None
    )
    mean, covariance = peer.fit(X[:, None], Y - 5).predict(AT[:, None], return_cov=True)
    np.testing.assert_allclose(gp.predict(AT), [mean + 5, np.diag(covariance)], rtol=0, atol=1e-6)
    assert gp.log_likelihood == pytest.approx(peer.log_marginal_likelihood_value_, abs=1e-6)
    np.testing.assert_allclose(gp.covariance(AT), covariance, rtol=0, atol=1e-6)


@pytest.mark.parametrize(("kind", "kernel"), KINDS)
def test_gradient_matches_finite_differences(kind, kernel):
    gp = kind(X, Y, 1.7, 1.3, 0.1, 5.0, kernel)

    def likelihood(steps):
        variance, length, noise = np.exp(steps)
        settings = {"amplitude": 1.7 * variance**0.5, "length_scale": 1.3 * length}
        return replace(gp, noise=0.1 * noise, **settings).log_likelihood

    numeric = [(likelihood(step) - likelihood(-step)) / 2e-4 for step in 1e-4 * np.eye(3)]
    np.testing.assert_allclose(gp.gradient(), numeric, rtol=1e-4)


def test_the_filter_takes_repeated_and_unsorted_inputs():
    x = np.concatenate([X, X[:5], X[5:10] + 1e-10])
    settings = x, np.append(Y, Y[:10] + 0.1), 1.7, 1.3, 0.04, 5.0, "matern32"
    np.testing.assert_allclose(
        MarkovGP(*settings).predict(x), gt.GP(*settings).predict(x), atol=1e-9
    )


def test_samples_have_the_priors_and_the_posteriors_moments():
    prior = gt.GP(amplitude=2, length_scale=3)
    for gp in (prior, prior.condition(X, Y - 5, 0.04)):
        samples = gp.sample(AT, 4000, seed=1)
        np.testing.assert_allclose(samples.mean(axis=0), gp.predict(AT)[0], atol=0.15)
        np.testing.assert_allclose(np.cov(samples.T), gp.covariance(AT), atol=0.35)
    np.testing.assert_array_equal(prior.sample(AT, 2, seed=3), prior.sample(AT, 2, seed=3))


def test_conditioning_in_two_steps_equals_one():
    stepwise = gt.GP().condition(X[:10], Y[:10], 0.1).condition(X[10:], Y[10:], 0.1)
    np.testing.assert_allclose(stepwise.predict(AT), gt.GP(X, Y, noise=0.1).predict(AT), atol=1e-10)


def test_a_gp_does_not_share_its_arrays():
    y = Y.copy()
    gp = gt.GP(X, y, noise=0.1)
    y[:] = 0
    np.testing.assert_array_equal(gp.y, Y)
    with pytest.raises(ValueError, match="read-only"):
        gp.y[0] = 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"amplitude": 0}, "positive"), ({"noise": -1}, "negative"), ({"noise": [1, 2]}, "2 values")],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        gt.GP(X, Y, **settings)
