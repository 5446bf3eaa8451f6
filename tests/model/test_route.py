import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import reduce
from multiprocessing import get_context

import numpy as np
import pytest
from distributed import Client, LocalCluster

import gptraj_nb as gt
from samples import U, assert_same_model, bend, bends

TRACKS = bends(30) + bends(10, even=True, seed=1)
MODEL = gt.learn(TRACKS)


def test_merging_two_halves_equals_learning_the_whole():
    merged = gt.learn(TRACKS[:7]).merge(gt.learn(TRACKS[7:]))
    assert_same_model(merged, MODEL)
    np.testing.assert_allclose(merged.sample(U, 3, seed=0), MODEL.sample(U, 3, seed=0), atol=1e-4)


def test_adding_returns_a_new_model():
    before = gt.learn(TRACKS[:-1])
    assert_same_model(before.add(TRACKS[-1]), MODEL)
    assert before.count == len(TRACKS) - 1


def test_a_stream_gives_a_model_of_the_same_size():
    few, many = gt.learn(TRACKS), gt.learn(track for _ in range(50) for track in TRACKS)
    assert many.count == 2000
    assert len(pickle.dumps(many)) <= len(pickle.dumps(few)) + 8
    np.testing.assert_allclose(many.exact(U), few.exact(U), atol=1e-6)


@pytest.mark.parametrize("support", [None, 10])
@pytest.mark.parametrize("at", [0.1, 0.4, 0.83])
def test_split_then_join_gives_the_model_back(at, support):
    model = MODEL.with_support(support)
    first, second = model.split(at)
    np.testing.assert_allclose(first.exact(U), model.exact(at * U), atol=1e-3)
    np.testing.assert_allclose(second.exact(U), model.exact(at + (1 - at) * U), atol=1e-3)
    assert_same_model(first.join(second), model, 1e-3)
    np.testing.assert_allclose(first.join(second).band(U), model.band(U), atol=1e-3)


def test_routes_learned_apart_join_without_a_jump():
    def stretch(rows, seed):
        tracks = bends(10, (41, 42), seed=seed, even=True)
        return gt.learn(gt.Track(track.points[rows], track.t[rows]) for track in tracks)

    first, second = stretch(slice(0, 11), 1), stretch(slice(10, 41), 2)
    mean = first.join(second).predict(U)[0]
    np.testing.assert_allclose(mean, bend(U), atol=2.5)
    assert abs(np.diff(mean, 2, axis=0)).max() < 0.3
    assert np.isfinite(first.join(second).sample(U, 2)).all()
    with pytest.raises(ValueError, match="too far to join"):
        second.join(first)


def test_samples_are_smooth_and_keep_the_covariance_across_slices_and_dimensions():
    offsets = np.random.default_rng(0).normal(0, 3, 200)
    model = gt.learn(gt.Track(bend(U[::5]) + offset * np.array([1, -1])) for offset in offsets)
    samples, (mean, variance) = model.sample(U, 3000, seed=0), model.predict(U)
    np.testing.assert_allclose(samples.mean(axis=0), mean, atol=0.2)
    np.testing.assert_allclose(samples.var(axis=0), variance, rtol=0.1)
    assert np.corrcoef(samples[:, 10, 0], samples[:, 90, 1])[0, 1] < -0.95
    assert abs(np.diff(samples - mean, 2, axis=1)).max() < 0.1
    np.testing.assert_allclose(
        model.covariance([0.5])[0], offsets.var() * np.array([[1, -1], [-1, 1]]), rtol=0.01
    )


@pytest.mark.parametrize("dimensions", [1, 3, 12, 50, 70])
def test_any_number_of_dimensions(dimensions):
    columns = np.arange(dimensions) % 2
    tracks = [gt.Track(track.points[:, columns].squeeze(), track.t) for track in TRACKS]
    model = gt.learn(tracks, support=10)
    np.testing.assert_allclose(model.predict(U)[0], MODEL.predict(U)[0][:, columns], atol=0.15)
    assert model.sample(U, 2).shape == (2, len(U), dimensions)
    assert model.complete(tracks[0].head(0.5)).band(U)[0].shape == (len(U), dimensions)


@pytest.mark.parametrize("progress", [0.5, None])
def test_a_completion_beats_the_mean_and_its_band_holds(progress):
    model, errors, shares = gt.learn(bends(100)), [], []
    for track in bends(40, (41, 42), seed=5, even=True):
        completion, u = model.complete(track.head(0.5), progress), np.linspace(0.5, 1, 21)
        errors.append(
            [abs(m.predict(u)[0] - track.points[20:]).mean() for m in (completion, model)]
        )
        lower, upper = completion.band(u)
        shares.append(((lower < track.points[20:]) & (track.points[20:] < upper)).mean())
        assert completion.progress == pytest.approx(0.5, abs=0.03)
    ours, route_mean = np.mean(errors, axis=0)
    assert ours < 0.5 * route_mean
    assert np.mean(shares) > 0.9


def test_too_few_support_points_widen_the_band_instead_of_missing():
    assert gt.coverage(MODEL.with_support(2).band, bends(100, seed=3)) > 0.93


def dask_executor():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        yield client.get_executor()


@pytest.fixture(params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        yield from dask_executor()
        return
    threads = request.param == "threads"
    with ThreadPoolExecutor(2) if threads else ProcessPoolExecutor(2, get_context("spawn")) as pool:
        yield pool


@pytest.mark.filterwarnings("ignore:These tracks seem to follow several routes")
def test_an_executor_gives_the_serial_result(executor):
    tracks = gt.datasets.crossing(per_route=60)
    assert_same_model(gt.learn(iter(tracks), executor=executor), gt.learn(tracks), 1e-9)
    parallel, serial = gt.learn_scene(tracks, executor=executor), gt.learn_scene(tracks)
    np.testing.assert_allclose(parallel.anomaly(tracks), serial.anomaly(tracks))


def test_tables_and_displays():
    table = MODEL.to_frame(U)
    np.testing.assert_array_equal(table[["x mean", "y mean"]], MODEL.predict(U)[0])
    np.testing.assert_array_equal(table[["x upper", "y upper"]], MODEL.band(U)[1])
    assert "40 tracks" in repr(MODEL)
    assert "<td>40</td>" in MODEL._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.predict([1.5]), "from 0 to 1"),
        (lambda: MODEL.predict([np.nan]), "NaN"),
        (lambda: MODEL.band(U, 95), "level"),
        (lambda: MODEL.split(1), "between 0 and 1"),
        (lambda: MODEL.complete(TRACKS[0], 0), "progress"),
        (lambda: MODEL.add(gt.Track(U)), "1 dimensions where 2"),
        (lambda: MODEL.merge(gt.learn(TRACKS, align="distance")), "aligned by"),
        (lambda: MODEL.with_support(1), "support"),
        (lambda: MODEL.to_degrees([0, 0]), "longitude"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_real_uneven_tracks_give_the_same_model_one_by_one():
    first, *rest = tracks = gt.datasets.ferry().labelled("to Manhattan")
    online = reduce(gt.RouteModel.add, rest, gt.learn([first]))
    np.testing.assert_allclose(online.exact(U)[0], gt.learn(tracks).exact(U)[0], rtol=0, atol=1e-6)
