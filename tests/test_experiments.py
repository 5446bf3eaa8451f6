import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.experiments import online, pooled
from gptraj_nb.experiments.local import Signal


def unit_band(u):
    return np.full((len(u), 2), -1), np.ones((len(u), 2))


def test_each_step_has_its_own_error_against_a_batch():
    tracks = gt.datasets.ferry().labelled("to Manhattan")[:12]
    errors = set()
    for count, step in enumerate(online.steps(tracks, support=5), start=1):
        batch = gt.learn(tracks[:count], support=5).mean(online.U)
        recursion = gt.learn_recursively(tracks[:count], 5).predict(online.U)[0]
        expected = np.sqrt(((recursion - batch) ** 2).sum(axis=1).mean())
        assert step.error(online.RECURSIVE) == pytest.approx(expected, rel=1e-6, abs=1e-6)
        assert step.error(online.EXACT) < 0.05
        errors.add(step.error(online.RECURSIVE))
    assert len(errors) == 12


def test_coverage_is_counted_for_each_coordinate_and_stretch():
    track = gt.Track(np.transpose([[0, 0, 0, 5, 5, 5], [0, 0, np.nan, 0, 0, 5]]))
    checked = pooled.Checked.of(unit_band, [track])
    np.testing.assert_array_equal(checked.coverage, [0.5, 0.8])
    np.testing.assert_array_equal(checked.by_stretch(3), [[1, 1], [0.5, 1], [0, 0.5]])


def test_the_points_drawn_hold_both_ends_of_every_track():
    checked = pooled.Checked.of(unit_band, [gt.Track(np.zeros((15, 2)))] * 60)
    u = checked.unseen.u[checked.some(300)]
    assert (len(u), (u == 0).sum(), (u == 1).sum()) == (300, 60, 60)


def test_only_the_combined_band_holds_its_share_all_along_a_fan():
    seen, unseen = pooled.parted(gt.datasets.fan(count=240))
    assert not set(seen) & set(unseen) and len(unseen) == 80
    held = {
        name: pooled.Checked.of(band, unseen).by_stretch(3)[:, 0]
        for name, band in pooled.bands(seen, level=0.8).items()
    }
    assert held[pooled.COMBINED] == pytest.approx(0.8, abs=0.1)
    assert held[pooled.NOISE][0] > 0.95 and held[pooled.NOISE][-1] < 0.7
    assert held[pooled.FUNCTION].max() < 0.5


def test_a_signal_is_checked_on_points_that_were_not_fitted():
    t = np.linspace(0, 10, 1000)
    signal = Signal.of(
        gt.Track(np.sin(t) + np.random.default_rng(0).normal(0, 0.1, 1000), t), 0, 200
    )
    assert not set(signal.fitted[0]) & set(signal.held_out[0])
    assert signal.fitted[0, [0, -1]].tolist() == [0, 10]
    assert signal.error(signal.whole) == pytest.approx(0.1, rel=0.3)
