from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import gptraj_nb as gt
from gptraj_nb.tracks.place import place
from samples import U, bend, bends

FERRY = gt.datasets.ferry()


def test_a_track_knows_its_kind_of_clock_and_keeps_it():
    dates = [datetime(2024, 3, 1, 12, minute) for minute in range(3)]
    tracks = [gt.Track([0, 1, 2], t) for t in (None, [0, 5, 9], dates)]
    assert [track.head(0.6).with_label("a").clock for track in tracks] == [
        "none",
        "numbers",
        "dates",
    ]
    assert tracks[2].times().tolist() == dates == gt.Tracks(tracks[2:]).to_frame().t.tolist()


def test_padding_at_the_ends_is_not_time():
    padded = np.full((3, 120, 2), np.nan)
    for row, size in zip(padded, (40, 70, 120), strict=True):
        row[:size] = bend(np.linspace(0, 1, size))
    tracks = gt.Tracks(padded)
    assert [len(track) for track in tracks] == [40, 70, 120]
    np.testing.assert_allclose(gt.learn(tracks).mean(U), bend(U), atol=0.05)
    assert gt.Track([np.nan, 1, np.nan, 2, np.nan], [0, 1, 2, 3, np.nan]).t.tolist() == [1, 2, 3]


def test_masked_values_and_nan_labels_are_missing():
    track = gt.Track(np.ma.masked_equal([0, -9999, 2], -9999))
    np.testing.assert_array_equal(track.points[:, 0], [0, np.nan, 2])
    assert [track.with_label(label).label for label in (np.nan, pd.NA, pd.NaT, 0)] == [None] * 3 + [
        0
    ]
    assert gt.Track([0, 1], label=float("nan")).label is None


def test_plain_degrees_are_not_scored_as_metres():
    scene = gt.learn_scene(FERRY[:20])
    with pytest.raises(ValueError, match="longitude and latitude"):
        scene.anomaly(gt.Track(FERRY[0].degrees(), FERRY[0].t))
    assert scene.anomaly(gt.Track(FERRY[0].points, FERRY[0].t)) == scene.anomaly(FERRY[0])


@pytest.mark.parametrize("align", ["time", "distance"])
def test_placing_many_tracks_is_placing_each(align):
    gappy = gt.Track(np.where((U[:, None] > 0.3) & (U[:, None] < [0.5, 0.6]), np.nan, bend(U)))
    tracks = [*bends(3), gt.Track([[1, 2]]), gappy, gt.Track(np.ones((4, 2))), *bends(2, (2, 4))]
    placed = place(tracks, align)
    each = [gt.aligned(track, align) for track in tracks]
    np.testing.assert_allclose(placed.u, np.concatenate([u for u, _, _ in each]), atol=1e-12)
    np.testing.assert_allclose(placed.extents, [extent for _, _, extent in each])
    ends = [track.points[[0, -1]] for track in tracks]
    np.testing.assert_allclose(placed.at(np.array([0.0, 1.0])), ends, atol=1e-9)


def test_new_times_bring_their_own_kind_of_clock():
    untimed, dates = gt.Track([0, 1, 2]), np.datetime64("2024-03-01") + np.arange(3)
    changes = [{"points": [3, 4, 5]}, {"t": [0, 10, 20]}, {"t": dates}]
    assert [replace(untimed, **change).clock for change in changes] == ["none", "numbers", "dates"]
    assert replace(FERRY[0], t=FERRY[0].t + 60).clock == "dates"
