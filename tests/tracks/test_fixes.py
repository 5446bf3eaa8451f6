import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.tracks.fixes import without_wild_fixes
from samples import bends

ROWS = np.arange(60.0)


def moved(track, rows, offsets):
    points = track.points.copy()
    points[rows] += offsets
    return gt.Track(points, track.t)


def lost(track):
    (clean,), (count,) = without_wild_fixes([track])
    assert count == len(track) - len(clean)
    return np.flatnonzero(~np.isin(track.t, clean.t)).tolist()


@pytest.mark.parametrize("rows", [[9], [0], [1], [59], [58], [9, 10], [9, 10, 11], [0, 1], [9, 11]])
@pytest.mark.parametrize(("dimensions", "unit"), [(1, 1), (2, 1e-6), (3, 1e6), (50, 1)])
def test_exactly_the_wild_fixes_go(rows, dimensions, unit):
    rng = np.random.default_rng(0)
    path = rng.normal(np.sin(np.add.outer(ROWS / 20, np.arange(dimensions))), 0.005)
    assert lost(moved(gt.Track(unit * path, unit * ROWS), rows, 3 * unit)) == rows


def test_two_in_a_row_may_go_different_ways():
    assert lost(moved(gt.Track(ROWS), [9, 10], [[500], [-300]])) == [9, 10]


def test_a_fix_five_kilometres_off_is_found_in_a_ferry_crossing():
    rng, found = np.random.default_rng(0), []
    for track in gt.datasets.ferry():
        row, angle = rng.integers(1, len(track) - 1), rng.uniform(0, 2 * np.pi)
        found.append(lost(moved(track, row, [5e3 * np.cos(angle), 5e3 * np.sin(angle)])) == [row])
    assert np.mean(found) > 0.98


def test_missing_values_do_not_hide_a_wild_fix():
    track = moved(gt.Track(np.column_stack([ROWS, ROWS])), [5, 30], [[np.nan, 0], [500, 0]])
    assert lost(track) == [30]


CLEAN = {
    "three points": [[0, 0], [1, 500], [2, 0]],
    "zigzag": np.column_stack([ROWS, 20 * (ROWS % 2)]),
    "excursion": ROWS + 500 * ((ROWS > 20) & (ROWS < 26)),
    "narrow peak": ROWS / 1e3 + np.exp(-(((ROWS - 30) / 1.5) ** 2)),
    "step": ROWS + 500 * (ROWS > 30),
    "degrees wrap at the end": (302 + ROWS) % 360,
    "degrees touch north": (360.2 - abs(ROWS - 30) / 2) % 360,
    "radians": np.angle(np.exp(1j * (3.15 - abs(ROWS - 30) / 50))),
    "noise": np.random.default_rng(0).normal(size=(2000, 2)),
    "standing": np.zeros(60),
}


@pytest.mark.parametrize("name", CLEAN)
def test_clean_tracks_are_returned_as_they_are(name):
    track = gt.Track(CLEAN[name])
    assert without_wild_fixes([track])[0][0] is track


@pytest.mark.parametrize("name", ["cross", "casia", "mocap"])
def test_recorded_tracks_are_left_alone(name, request):
    assert without_wild_fixes(request.getfixturevalue(name))[1].astype(bool).mean() < 0.002


def test_a_track_is_judged_alike_in_any_company():
    rng = np.random.default_rng(1)
    tracks = [moved(t, rng.integers(len(t)), rng.normal(0, 20, 2)) for t in bends(60, (4, 30))]
    counts = without_wild_fixes(tracks)[1].tolist()
    assert 0 < sum(counts) < len(tracks)
    assert counts == [len(lost(track)) for track in tracks]
