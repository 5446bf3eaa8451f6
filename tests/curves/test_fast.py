"""The fast path against the plain one, on seeded random tracks."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gptraj_nb as gt
from gptraj_nb.curves.fast import fit_gps
from gptraj_nb.curves.fast.basis import basis
from gptraj_nb.curves.fast.batch import Batch
from gptraj_nb.curves.sparse import bumps
from gptraj_nb.model import reference
from samples import U, bends

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 999)


def wandering(seed, size, even, gap=0.0):
    """A noisy track of up to a cycle for every eight points, unseen for the share `gap` of it."""
    rng = np.random.default_rng(seed)
    u = np.linspace(0, 1, size) + (not even) * np.pad(rng.uniform(-0.45, 0.45, size - 2), 1) / size
    start = rng.uniform(0.2, 0.8 - gap)
    u = u[(u <= start) | (u >= start + gap)]
    cycles = rng.uniform(0.1, min(size / 8, 8), 2)
    path = 10 * u[:, None] + np.sin(2 * np.pi * (np.outer(u, cycles) + rng.random(2)))
    return gt.Track(rng.normal(path, 10 ** rng.uniform(-2, -1)), u)


def differences(tracks):
    """The largest in the mean, over the track's size; and the typical one in the deviation."""
    mean, variance = gt.learn(tracks).exact(U)
    plain = np.transpose([curve.predict(U) for curve in reference.combined(tracks)], (1, 2, 0))
    size = np.ptp(plain[0], axis=0)
    return (abs(mean - plain[0]) / size).max(), np.median(abs(np.log(variance / plain[1]))) / 2


@pytest.mark.parametrize("length_scale", [8, 0.5, 0.07, 0.01])
def test_the_shared_basis_gives_the_kernel_and_the_posterior(length_scale):
    rng, shared = np.random.default_rng(0), basis(length_scale)
    u = np.append(np.sort(rng.random(40)), np.sort(rng.random(400)))
    batch = Batch.standardised(u, rng.normal(size=(440, 1)), np.array([40, 400]))
    phi, sums = bumps(u[40:] / length_scale, shared.centres), shared.sums(batch.runs(), 2)[1:]
    np.testing.assert_allclose(phi @ phi.T, gt.kernel(u[40:], u[40:], 1, length_scale), atol=1e-8)
    np.testing.assert_allclose(shared.gram(sums)[0], phi.T @ phi, atol=1e-10)
    mean, variance, _ = shared.posterior(sums, sums[:, 2], np.array([0.1]), len(U))
    expected = gt.GP(u[40:], batch.y[40:, 0], 1, length_scale, 0.1).predict(U)
    np.testing.assert_allclose([mean[0], 0.1 * variance[0]], expected, atol=1e-6)


@seeded
@given(seeds, st.integers(11, 300), st.booleans())
def test_one_track_is_fitted_as_by_fit_gp(seed, size, even):
    mean, deviation = differences([wandering(seed, size, even)])
    assert mean < 0.01
    assert deviation < 0.2


@seeded
@given(seeds, st.integers(2, 10), st.booleans())
@example(0, 2, True)
def test_so_is_a_short_one(seed, size, even):
    assert differences([wandering(seed, size, even)])[0] < 0.03


@seeded
@given(seeds, st.integers(30, 300), st.floats(0.1, 0.55))
def test_so_is_one_with_a_gap(seed, size, gap):
    assert differences([wandering(seed, size, seed % 2, gap)])[0] < 0.06


@pytest.mark.parametrize("rows", [[0], [-1], [0, -1], [0, 1, 2], [7]], ids=str)
@pytest.mark.parametrize("size", [20, 80])
def test_so_is_one_that_misses_values_of_one_coordinate(size, rows):
    points = wandering(0, size, even=True).points.copy()
    points[rows, 1] = np.nan
    assert differences([gt.Track(points)])[0] < 0.02


@seeded
@given(seeds)
def test_a_tracks_fit_does_not_depend_on_the_others(seed):
    rng = np.random.default_rng(seed)
    tracks = [wandering(seed + k, rng.integers(2, 90), k % 2) for k in range(4)]
    alone = np.mean([gt.learn([track]).exact(U)[0] for track in tracks], axis=0)
    np.testing.assert_allclose(
        gt.learn(tracks).exact(U)[0], alone, atol=1e-6
    )  # Noiseless fits round.


@pytest.mark.parametrize("align", ["time", "distance"])
@pytest.mark.parametrize(
    ("points", "even"), [((8, 25), False), ((12, 40), True), ((100, 300), False)]
)
def test_learn_is_the_reference(points, even, align):
    tracks = bends(8, points, even=even)
    mean, variance = gt.learn(tracks, 13, align).predict(U)
    plain = np.transpose([gp.predict(U) for gp in reference.learn(tracks, 13, align)], (1, 2, 0))
    assert (abs(mean - plain[0]) < 0.08 * plain[1] ** 0.5).all()
    np.testing.assert_allclose(variance**0.5, plain[1] ** 0.5, rtol=0.08)


@pytest.mark.parametrize("size", [20, 120])
def test_windows_fitted_at_once_are_nearly_as_likely(size):
    tracks = [wandering(seed, size, False) for seed in range(20)]
    x, y = np.array([(5 + 3 * track.t, track.points[:, 0]) for track in tracks]).swapaxes(0, 1)
    shortfalls = [gt.fit_gp(gp.x, gp.y).log_likelihood - gp.log_likelihood for gp in fit_gps(x, y)]
    assert np.median(shortfalls) < 0.5
    assert max(shortfalls) < 3
