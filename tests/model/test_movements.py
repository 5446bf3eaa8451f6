"""Via-points, time, samples and elastic alignment."""

import numpy as np
import pytest

import gptraj_nb as gt
from demonstrations import KINDS, U, peak_acceleration, peaks, reaches, sample_acceleration, swing

LETTERS = gt.datasets.handwriting(count=27)
MODEL = gt.learn(LETTERS[:7])
PEAKS = peaks(count=80)
ELASTIC = gt.learn(PEAKS[:20], align="elastic")


@pytest.mark.parametrize("u", [[0.0], [0, 0.37, 1], [0.5, 0.505], np.linspace(0, 1, 50)])
def test_the_mean_hits_its_via_points(u):
    points = MODEL.exact(u)[0] + np.random.default_rng(0).normal(0, 5, (len(u), 2))
    np.testing.assert_allclose(MODEL.through(u, points).mean(u), points, atol=1e-8)


def test_samples_hit_them_too_and_vary_between():
    u, points = [1, 0, 0.43], np.array([[-25, -25], [4, 4], [-9, -9]])
    adapted = MODEL.through(u, points)
    np.testing.assert_allclose(adapted.sample(u, 9, seed=0) - points, 0, atol=0.01)
    assert adapted.predict(u)[1].max() < 1e-4
    assert adapted.sample(0.7, 50, seed=0).std(axis=0).min() > 0.5
    assert adapted.duration == MODEL.duration


def test_later_via_points_keep_the_earlier_or_replace_them():
    adapted = MODEL.through([0, 1], [[3, 3], [0, 0]]).through(1, [-20, -20]).through(0.5, [0, -9])
    np.testing.assert_allclose(adapted.mean([0, 0.5, 1]), [[3, 3], [0, -9], [-20, -20]], atol=1e-8)


@pytest.mark.parametrize("count", [1, 2, 7, 60])
@pytest.mark.parametrize("kind", ["letter S", "reaches", "homing"])
def test_a_move_swings_the_path_little_even_where_no_track_varied(kind, count):
    model, rng = gt.learn(KINDS[kind](0, count)), np.random.default_rng(0)
    for u in ([0], [1], [0.02], [0, 1], [0.4, 0.42], [0, 0.5, 1]):
        for size in (1e-3, 1, 1e3):
            assert swing(model, u, rng.normal(0, size, (len(u), model.dimensions))) <= 1.5


def test_three_points_of_an_unseen_letter_tell_more_than_a_line_through_them():
    rows, mean, errors = [40, 100, 160], MODEL.exact(U)[0], []
    for path in MODEL.placed(LETTERS[7:]).at(U):
        line = np.transpose([np.interp(U, U[rows], moves) for moves in (path - mean)[rows].T])
        adapted = MODEL.through(U[rows], path[rows])
        errors.append([np.abs(guess - path).mean() for guess in (adapted.mean(U), mean + line)])
    ours, plain = np.mean(errors, axis=0)
    assert ours < 0.7 * plain


@pytest.mark.parametrize(("align", "tolerance"), [("time", 1), ("distance", 3), ("elastic", 3)])
def test_velocity_and_acceleration_are_those_of_a_known_curve(align, tolerance):
    t, rng = np.linspace(0, 4, 120), np.random.default_rng(0)

    def circle(t, order=0):  # At a growing pace.
        angle, pace = 0.5 * t + 0.1 * t**2, 0.5 + 0.2 * t
        place = np.exp(1j * angle) * [1, 1j * pace, 0.2j - pace**2][order]
        return np.column_stack([place.real, place.imag])

    tracks = [gt.Track(circle(t) + rng.normal(0, 0.01, 2), t + 100) for _ in range(8)]
    model, u = gt.learn(tracks, align=align), U[10:-10]
    for order in (1, 2):
        expected = circle(model.times(u), order)
        np.testing.assert_allclose(model.mean(u, order), expected, atol=0.02 * tolerance)


@pytest.mark.parametrize("align", ["time", "distance", "elastic"])
def test_the_duration_is_the_tracks_own(align):
    durations = [track.t[-1] for track in LETTERS[:10]]
    merged = gt.learn(LETTERS[:4], align=align).merge(gt.learn(LETTERS[4:9], align=align))
    model = merged.add(LETTERS[9])
    assert model.duration == pytest.approx((np.mean(durations), np.std(durations)))
    assert model.times([0, 1]) == pytest.approx([0, np.mean(durations)])
    first, second = model.split(0.3)
    assert first.duration[0] == pytest.approx(model.times(0.3)[0], rel=0.02)
    assert first.join(second).duration[0] == pytest.approx(model.duration[0])
    assert first.join(second).duration[1] == pytest.approx(model.duration[1], rel=0.3)


def test_time_runs_on_through_a_stop():
    t = np.arange(100.0)
    x = np.interp(t, [0, 20, 80, 99], [0, 50, 50, 100])
    model = gt.learn(
        [gt.Track(np.column_stack([x, 0 * x + k]), t) for k in range(3)], None, "distance"
    )
    assert (np.diff(model.times(U)) > 0).all()
    np.testing.assert_allclose(model.times([0.25, 0.75]), [10, 89.5], atol=0.1)
    np.testing.assert_allclose(model.mean(0.25, 1), [[2.5, 0]], atol=0.01)


@pytest.mark.parametrize("align", ["time", "elastic"])
@pytest.mark.parametrize("kind", KINDS)
def test_samples_accelerate_at_most_twice_as_hard_as_the_demonstrations(kind, align):
    assert sample_acceleration(KINDS[kind](5, 4), align) <= 2


def test_adapted_samples_are_as_gentle():
    tracks = reaches()
    model, hardest = gt.learn(tracks), max(peak_acceleration(x.t, x.points) for x in tracks)
    adapted = model.through([0, 1], model.exact([0, 1])[0] + [[0.03, 0, 0], [0, 0, 0.05]])
    for path in adapted.sample(U, 50, seed=0):
        assert peak_acceleration(adapted.times(U), path) <= 2 * hardest


def test_elastic_alignment_keeps_peaks_and_narrows_the_band():
    widths = [np.diff(m.band(U), axis=0).mean() for m in (ELASTIC, gt.learn(PEAKS[:20]))]
    assert widths[0] < 0.3 * widths[1]
    assert ELASTIC.mean(U).max() > 0.98 * np.mean([track.points.max() for track in PEAKS[:20]])
    assert 0.93 <= gt.coverage(ELASTIC.band, PEAKS[20:]) <= 0.98


def test_the_clock_keeps_the_timing_that_elastic_alignment_takes_out():
    when = [track.t[track.points.argmax()] for track in PEAKS[:20]]
    mean, variance = ELASTIC.moments.clock.between(0.0, U[ELASTIC.mean(U).argmax()])
    assert (mean, variance**0.5) == pytest.approx((np.mean(when), np.std(when)), rel=0.1)


def test_elastic_models_add_and_merge_by_shape():
    late = [gt.Track(track.points, track.t**0.8) for track in PEAKS[20:30]]
    added = ELASTIC
    for track in late:
        added = added.add(track)
    for model in (added, gt.learn(late, align="elastic").merge(ELASTIC)):
        assert model.count == 30
        np.testing.assert_allclose(model.exact(U)[0], ELASTIC.exact(U)[0], atol=0.05)
        assert model.exact(U)[1].mean() < 2 * ELASTIC.exact(U)[1].mean()


def test_a_long_elastic_stream_is_warped_onto_its_first_tracks():
    model = gt.learn(iter(peaks(1, 130)), align="elastic")
    assert model.count == 130
    assert model.exact(U)[1].mean() < 2 * ELASTIC.exact(U)[1].mean()


def test_elastic_alignment_ignores_units_and_constant_coordinates():
    strides = gt.datasets.gait(count=8)
    scaled = [gt.Track(np.c_[x.points * [1e4, 1e-3] + 1e3, 0 * x.t], x.t) for x in strides]
    first, second = (gt.learn(x, align="elastic").placed(x).u for x in (strides, scaled))
    np.testing.assert_allclose(first, second, atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.through([0, 1], [0, 0]), "shape"),
        (lambda: MODEL.through([], []), "no via-points"),
        (lambda: MODEL.through([0.5, 0.5], [[0, 0], [1, 1]]), "apart"),
        (lambda: MODEL.through(0, [np.nan, 0]), "NaN"),
        (lambda: MODEL.through(2, [0, 0]), "from 0 to 1"),
        (lambda: MODEL.mean(U, 3), "derivative"),
        (lambda: gt.learn([gt.Track(U)]).duration, "no clock"),
        (lambda: gt.learn([gt.Track(U)]).mean(U, 1), "no clock"),
        (lambda: gt.datasets.handwriting(letter="?"), "letter"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_peaks_that_do_not_overlap_are_aligned():
    shifts = np.linspace(-0.25, 0.25, 7)
    tracks = [gt.Track(np.exp(-(((U - 0.5 - shift) / 0.05) ** 2)), U) for shift in shifts]
    assert gt.learn(tracks, align="elastic").exact(U)[0].max() > 0.98


def test_an_elastic_model_completes_a_stride():
    strides = gt.datasets.gait(count=32)
    model, errors = gt.learn(strides[:20], align="elastic"), []
    for stride in strides[20:]:
        completion, path = model.complete(stride.head(0.5)), model.placed([stride]).at(U)[0]
        errors.append([np.abs(m.exact(U)[0] - path)[120:].mean() for m in (completion, model)])
    ours, route_mean = np.mean(errors, axis=0)
    assert ours < 0.85 * route_mean
