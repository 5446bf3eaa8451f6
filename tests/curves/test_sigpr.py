from types import SimpleNamespace

import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.curves.sigpr import Deviations
from measures import rmse
from samples import U, bends

TARGET = SimpleNamespace(predict=lambda x: (300 * x + 40 * np.sin(4 * x), (2 + 4 * x**2) ** 2))


def test_the_result_is_a_real_gp_that_follows_the_curve():
    gp = gt.sigpr(TARGET, support=10)
    np.testing.assert_allclose(gp.x, np.linspace(0, 1, 10))
    assert gp.y.shape == gp.noise.shape == (10,)
    cross = gt.kernel(U, gp.x, gp.amplitude, gp.length_scale)
    inverse = np.linalg.inv(
        gt.kernel(gp.x, gp.x, gp.amplitude, gp.length_scale) + np.diag(gp.noise)
    )
    mean = gp.offset + cross @ inverse @ (gp.y - gp.offset)
    variance = gp.amplitude**2 - np.diag(cross @ inverse @ cross.T)
    np.testing.assert_allclose(gp.predict(U), [mean, variance], atol=1e-6)
    assert rmse(mean, TARGET.predict(U)[0]) < 0.05
    assert rmse(variance**0.5, TARGET.predict(U)[1] ** 0.5) < 0.1


def test_eq_13_as_printed_leaves_the_mean_free_between_support_points():
    printed, fitted = (gt.sigpr(TARGET, midpoints=choice) for choice in (False, True))
    np.testing.assert_allclose(
        printed.predict(printed.x)[0], TARGET.predict(printed.x)[0], atol=1e-3
    )
    errors = [rmse(gp.predict(U)[0], TARGET.predict(U)[0]) for gp in (printed, fitted)]
    assert errors[0] > 5 * errors[1]


def test_any_span_gives_the_same_shape():
    moved = SimpleNamespace(predict=lambda x: TARGET.predict((x - 100) / 50))
    result = gt.sigpr(moved, span=(100, 150)).predict(100 + 50 * U)
    np.testing.assert_allclose(result, gt.sigpr(TARGET).predict(U), atol=1e-5)


def test_the_jacobian_matches_finite_differences():
    x, logs = np.linspace(0, 1, 6), np.random.default_rng(0).normal(size=7)
    problem = gt.kernel(x, x, 1, 0.3), gt.kernel(x, U, 1, 0.3), 1 + U, np.array([0.1])
    steps = 1e-6 * np.eye(7)
    ahead, behind = (Deviations(logs + sign * steps, *problem).errors for sign in (1, -1))
    np.testing.assert_allclose(
        Deviations(logs, *problem).slopes(), (ahead - behind) / 2e-6, atol=1e-7
    )


@pytest.mark.parametrize(
    "settings", [{"support": 1}, {"support": 2.5}, {"support": 10**6}, {"span": (1, 0)}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        gt.sigpr(TARGET, **settings)


def test_a_route_of_one_dimension_is_a_curve():
    model = gt.learn(gt.datasets.fan())
    mean, variance = np.squeeze(model.exact(U))
    for curve in (gt.sigpr(model), gt.combine([model, model.curves[0]]), gt.fuse([model])):
        assert rmse(curve.predict(U)[0], mean) < 0.01
        assert rmse(curve.predict(U)[1] ** 0.5, variance**0.5) < 0.06
    with pytest.raises(ValueError, match="one finite mean"):
        gt.sigpr(gt.learn(bends(3)))


def test_an_even_spread_is_followed_closely():
    even = SimpleNamespace(predict=lambda x: (np.sin(3 * x), np.full(len(x), 0.25)))
    mean, variance = gt.sigpr(even).predict(U)
    assert rmse(mean, np.sin(3 * U)) < 0.002
    assert rmse(variance**0.5, 0.5) < 0.007
