import numpy as np
import pytest

import gptraj_nb as gt
from samples import U

FERRY = gt.datasets.ferry()


def test_the_date_line_is_no_edge():
    degrees = np.array([[179.99, 0, 5], [-179.99, 0, 6], [np.nan, 0, 7]])
    frame = gt.Frame.around(degrees)
    metres = frame.to_metres(degrees)
    np.testing.assert_allclose(metres[:2], [[-1113.2, 0, 5], [1113.2, 0, 6]], atol=0.1)
    np.testing.assert_allclose(frame.to_degrees(metres)[:2], degrees[:2], atol=1e-9)
    assert np.isnan(metres[2, :2]).all()


def test_tracks_and_models_from_another_frame_move_into_the_models():
    tracks = FERRY.labelled("to Manhattan")
    elsewhere = [track.in_frame(gt.Frame(-74.1, 40.6)) for track in tracks[40:]]
    whole, start = gt.learn(tracks), gt.learn(tracks[:40])
    np.testing.assert_allclose(
        gt.learn([*tracks[:40], *elsewhere]).exact(U)[0], whole.exact(U)[0], atol=0.01
    )
    np.testing.assert_allclose(
        start.merge(gt.learn(elsewhere)).exact(U)[0], whole.exact(U)[0], atol=2
    )
    scene = gt.learn_scene(FERRY)
    np.testing.assert_allclose(scene.anomaly(elsewhere), scene.anomaly(tracks[40:]), atol=1e-6)
    np.testing.assert_allclose(
        whole.to_degrees(whole.predict(1)[0]), [[-74.013, 40.7005]], atol=0.004
    )


def test_frames_that_cannot_be_reconciled_are_refused():
    model, plain = gt.learn(FERRY[:3]), gt.learn(gt.Track(track.points) for track in FERRY[:3])
    with pytest.raises(ValueError, match="too far apart"):
        model.merge(gt.learn([FERRY[0].in_frame(gt.Frame(-50, 40))]))
    with pytest.raises(ValueError, match="plain coordinates"):
        plain.add(FERRY[0])
    with pytest.raises(ValueError, match="geographic"):
        plain.merge(model)


def test_tracks_return_to_a_table_in_degrees():
    again = gt.read_tracks(FERRY[:5].to_frame())
    assert again.labels == FERRY[:5].labels
    np.testing.assert_allclose(again[4].degrees(), FERRY[4].degrees(), atol=1e-9)
