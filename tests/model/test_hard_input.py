from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gptraj_nb as gt
from measures import rmse
from samples import U, assert_same_model, bend, bends

TRACKS = bends(12) + bends(4, even=True, seed=1)
MODEL = gt.learn(TRACKS)
START = datetime(2024, 3, 1, tzinfo=UTC)


def width(model, u):
    lower, upper = model.band(u)
    return upper - lower


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, 99),
    st.floats(-6, 6),
    st.floats(-1e6, 1e6),
    st.sampled_from(["time", "distance"]),
)
def test_a_model_ignores_order_shift_and_scale(seed, power, shift, align):
    tracks, scale, rng = bends(8, seed=seed, even=seed % 2), 10**power, np.random.default_rng(seed)
    moved = []
    for track in reversed(tracks):
        rows = rng.permutation(len(track))
        moved.append(gt.Track(scale * (track.points[rows] + shift), 3 * track.t[rows] + seed))
    mean, variance = gt.learn(moved, align=align).predict(U)
    expected = gt.learn(tracks, align=align).predict(U)
    np.testing.assert_allclose([mean / scale - shift, variance / scale**2], expected, atol=1e-3)


@pytest.mark.parametrize(("scale", "shift"), [(0.005, 6.5e6), (1e-6, 0)])
def test_utm_centimetres_and_tiny_units(scale, shift):
    model = gt.learn(gt.Track(shift + scale * track.points, track.t) for track in TRACKS)
    np.testing.assert_allclose((np.array(model.band(U)) - shift) / scale, MODEL.band(U), atol=1e-3)


@pytest.mark.parametrize("length", [3, 30, 100])
@pytest.mark.parametrize("points", [30, 200])
def test_a_long_route_with_a_centimetre_of_spread(length, points):
    rng, u = np.random.default_rng(0), np.linspace(0, 1, points)
    path = 6.5e6 + length * np.c_[u, np.sin(2 * u)]
    model = gt.learn(gt.Track(rng.normal(path + rng.normal(0, 0.01, 2), 0.002)) for _ in range(20))
    (mean, variance), exact = model.predict(U), model.exact(U)
    assert (abs(mean - exact[0]) <= 0.05 * exact[1] ** 0.5).all()
    np.testing.assert_allclose(variance**0.5, exact[1] ** 0.5, rtol=0.3)
    assert model.support <= 48


@pytest.mark.parametrize(
    "clock",
    [
        lambda t: (1.7e12 + 1e6 * t).astype("int64"),
        lambda t: np.datetime64("2024-03-01") + (1e6 * t).astype("timedelta64[ms]"),
        lambda t: [START + timedelta(minutes=value) for value in t],
        lambda t: pd.Series(START + pd.to_timedelta(t, "min")).dt.tz_convert("Asia/Tokyo"),
        lambda t: [timedelta(minutes=value) for value in t],
    ],
    ids=["epoch ms", "datetime64", "datetime", "zoned series", "timedelta"],
)
def test_every_kind_of_clock_gives_the_same_model(clock):
    assert_same_model(gt.learn(gt.Track(t.points, clock(t.t)) for t in TRACKS), MODEL, 1e-3)


def test_repeated_times():
    copies = [gt.Track(np.repeat(t.points, 2, axis=0), np.repeat(t.t, 2)) for t in TRACKS]
    assert_same_model(gt.learn(copies), MODEL)
    rng = np.random.default_rng(0)
    remeasured = gt.learn(gt.Track(rng.normal(t.points, 0.3), t.t) for t in copies)
    assert rmse(remeasured.predict(U)[0], MODEL.predict(U)[0]) < 0.1


@pytest.mark.parametrize("align", ["time", "distance"])
@pytest.mark.parametrize("place", [0.0, 6.5e6 + 0.1])
def test_a_constant_coordinate_and_a_parked_object(align, place):
    level = [gt.Track(np.c_[t.points[:, 0], np.full(len(t), place)], t.t) for t in TRACKS]
    parked = [gt.Track(np.full((size, 2), place)) for size in (2, 9, 80)]
    for tracks in (level, parked):
        model = gt.learn(tracks, align=align)
        completion = model.complete(tracks[-1].head(0.5))
        for values in (*model.band(U), *model.sample(U, 2), completion.predict(U)[0]):
            np.testing.assert_allclose(values[:, 1], place, rtol=0, atol=1e-6)
            assert np.isfinite(values).all()
        assert model.support <= 20


@pytest.mark.parametrize("columns", [[0, 1], [1]], ids=["whole rows", "one coordinate"])
def test_the_band_widens_in_a_gap(columns):
    rng = np.random.default_rng(0)
    whole = [rng.normal(np.c_[U, np.sin(12 * U)], 0.05) for _ in range(10)]
    gap = np.outer(abs(U - 0.5) < 0.15, np.isin([0, 1], columns))
    gappy, full = (
        gt.learn(gt.Track(np.where(gap, np.nan, p)) for p in whole),
        gt.learn(map(gt.Track, whole)),
    )
    assert width(gappy, 0.5)[0, 1] > 1.3 * width(full, 0.5)[0, 1]
    assert gappy.predict(0.5)[1][0, 1] > 3 * full.predict(0.5)[1][0, 1]
    assert width(gappy, 0.1)[0, 1] == pytest.approx(width(full, 0.1)[0, 1], rel=0.15)


def test_a_long_silence_is_crossed_straight_and_does_not_fling_the_mean():
    rng, t = np.random.default_rng(0), np.append(np.arange(80), np.arange(280, 300))
    tracks = [gt.Track(np.cumsum(rng.normal(1, 1, 100)) + 200 * (t > 100), t) for _ in range(20)]
    rough = gt.learn(gt.Track(track.points + 30 * np.sin(t / 2)[:, None], t) for track in tracks)
    mean, variance = rough.predict(U)
    np.testing.assert_allclose(mean[:, 0], 300 * U, atol=40)
    assert variance[10] < variance[60] < 300**2


def test_identical_noiseless_tracks_with_nearly_coincident_times():
    t = np.sort(np.append(U[::5], U[5:-1:5] + 1e-11))
    mean, variance = gt.learn([gt.Track(bend(t), t)] * 3).predict(U)
    np.testing.assert_allclose(mean, bend(U), atol=0.01)
    assert 0 <= variance.min() <= variance.max() < 1e-3


@pytest.mark.parametrize(("size", "cycles"), [(40, 5), (200, 15), (600, 40)])
def test_a_fast_wiggle(size, cycles):
    rng, u = np.random.default_rng(0), np.linspace(0, 1, size)
    truth = np.sin(2 * np.pi * cycles * u)
    model = gt.learn(gt.Track(rng.normal(truth, 0.05)) for _ in range(6))
    assert rmse(model.predict(u)[0][:, 0], truth) < 0.04


@pytest.mark.parametrize("support", [None, 10])
def test_spread_that_grows_twentyfold(support):
    model = gt.learn(gt.datasets.fan(count=400, noise=0.01), support)
    np.testing.assert_allclose(model.predict(U)[1][:, 0] ** 0.5, 0.1 + 1.9 * U**2, rtol=0.2)


def test_sparse_and_dense_tracks_weigh_the_same():
    sparse, dense = (np.linspace(0, 1, size) for size in (15, 300))
    mean, variance = gt.learn([gt.Track(bend(sparse) + 1), gt.Track(bend(dense) - 1)]).predict(U)
    np.testing.assert_allclose([mean - bend(U), variance**0.5 - 1], 0, atol=0.05)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_distance_alignment_ignores_a_pause(noise):
    rng, u = np.random.default_rng(0), np.linspace(0, 1, 60)
    waits = [np.sort(np.append(u, np.full(150, u[k]))) for k in (0, 12, 30, 45, 59)]
    steady = gt.learn([gt.Track(rng.normal(bend(u), noise)) for _ in waits], align="distance")
    pausing = [gt.Track(rng.normal(bend(where), noise)) for where in waits]
    model = gt.learn(pausing, align="distance")
    assert rmse(model.predict(U)[0], steady.predict(U)[0]) < 0.05 + 2 * noise
    assert model.predict(U)[1].max() < gt.learn(pausing).predict(U)[1].max() / 100


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_very_short_tracks_still_go_somewhere(size):
    u = np.linspace(0, 1, size)
    np.testing.assert_allclose(gt.learn([gt.Track(bend(u))]).predict(u)[0], bend(u), atol=3)


@pytest.mark.parametrize("size", [5, 6, 9])
@pytest.mark.parametrize("jitter", [0, 0.1], ids=["even", "uneven"])
@pytest.mark.parametrize("turn", [1, np.exp(0.8j)], ids=["along x", "diagonal"])
def test_a_zigzag_that_tracks_agree_on_is_not_called_noise(size, jitter, turn):
    rng, steps = np.random.default_rng(0), np.arange(size)
    places = 10 * turn * (steps + 1.5j * (steps % 2))
    zigzag = np.c_[places.real, places.imag]
    tracks = [
        gt.Track(rng.normal(zigzag, 0.2), steps + rng.uniform(-jitter, jitter, size))
        for _ in range(50)
    ]
    model = gt.learn(tracks)
    np.testing.assert_allclose(model.mean(steps / (size - 1)), zigzag, atol=1)
    assert model.noise.max() < 1


def test_close_points_that_disagree_are_noise_and_no_zigzag():
    t = np.array([0, 9.55, 9.58, 9.581, 9.99, 9.995, 9.996, 9.998, 10])
    mean, variance = gt.learn([gt.Track((-1.0) ** np.arange(9), t)]).exact(U)
    assert abs(mean).max() < 1.5
    assert variance.max() < 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gt.learn([]), "no tracks"),
        (lambda: gt.learn([*TRACKS, gt.Track([[1, 2]], id="lone")]), "'lone' has only one point"),
        (lambda: gt.learn([*TRACKS, gt.Track(U)]), "position 16 has 1 dimensions where 2"),
        (lambda: gt.learn([gt.Track([1, 2], [5, 5])]), "same time"),
        (lambda: gt.learn([gt.Track([np.nan] * 3)]), "fewer than two values"),
        (lambda: gt.learn([bend(U)]), "Wrap it"),
        (lambda: gt.learn(TRACKS, align="speed"), "align"),
        (lambda: gt.Track([0, np.inf], id=7), "Track 7 has an infinite coordinate in row 1"),
        (lambda: gt.Track([0, 1], [0, np.nan]), "time in row 1"),
        (lambda: gt.Track([0, 1], [0]), "2 points but times"),
        (lambda: gt.Track([]), "shape"),
        (lambda: gt.Track(["a", "b"]), "numbers"),
        (lambda: gt.Track(np.zeros((2, 500))), "transposed"),
    ],
)
def test_unusable_input_gets_a_clear_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_files_single_fixes_do_not_sink_it():
    with pytest.warns(UserWarning, match="Left out 1 of 17"):
        assert_same_model(gt.learn(gt.Tracks([*TRACKS, gt.Track([[1, 2]])])), MODEL)
