"""What fits together, and what is refused or warned of."""

from functools import partial

import numpy as np
import pytest

import gptraj_nb as gt
from demonstrations import KINDS
from samples import U, assert_same_model, bend, bends

pytestmark = pytest.mark.filterwarnings("error")
FERRY = gt.datasets.ferry()
THERE, BACK = FERRY.labelled("to Manhattan"), FERRY.labelled("to Staten Island")


def test_a_one_dimensional_route_is_a_curve():
    model = gt.learn(gt.datasets.fan())
    mean, variance = (part[:, 0] for part in model.predict(U))
    for curve in (gt.sigpr(model, 20), gt.combine([model, gt.sigpr(model, 20)]), gt.fuse([model])):
        np.testing.assert_allclose(curve.predict(U)[0], mean, atol=0.03)
        np.testing.assert_allclose(curve.predict(U)[1] ** 0.5, variance**0.5, atol=0.05)


def test_completions_and_adapted_movements_are_not_routes():
    model = gt.learn(THERE)
    for paths in (model.complete(THERE[0].head(0.5)), model.through(0, [0, 0])):
        assert len(paths.to_frame(U)) == len(paths.sample(U)[0]) == len(paths.covariance(U)) == 101
        assert "<table>" in paths._repr_html_()
        assert not hasattr(paths, "add")
        for edit in (model.merge, model.join):
            with pytest.raises(ValueError, match="Expected a route model"):
                edit(paths)


def test_a_band_knows_its_alignment_and_frame():
    model = gt.learn(THERE[::2], align="distance")
    share = gt.coverage(model.band, THERE[1::2])
    assert 0.92 < share < 0.98
    elsewhere = [track.in_frame(gt.Frame(-74.2, 40.5)) for track in THERE[1::2]]
    for band in (model.band, partial(model.band, level=0.95), lambda u: model.band(u)):
        assert gt.coverage(band, elsewhere) == pytest.approx(share, abs=0.002)
    with pytest.raises(ValueError, match="aligned by distance"):
        gt.coverage(model.band, THERE, "time")


def test_opposite_routes_do_not_merge_and_join_as_a_round_trip():
    there, back = gt.learn(THERE), gt.learn(BACK)
    with pytest.raises(ValueError, match="opposite directions"):
        there.merge(back)
    both = there.join(back)
    assert both.duration[0] == pytest.approx(there.duration[0] + back.duration[0])
    lengths = [model.summary()["length"] for model in (both, there, back)]
    assert lengths[0] == pytest.approx(sum(lengths[1:]), rel=0.02)


def test_the_surer_end_decides_where_two_stretches_meet():
    def stretch(start, y, sd):
        return gt.learn(gt.Track(np.c_[start + 100 * U, 0 * U + y + k]) for k in (-sd, sd))

    joined = stretch(0, 0, 1).join(stretch(100, 10, 3))
    assert joined.exact(0.5)[0][0, 1] == pytest.approx(10 * (1 / 9) / (1 + 1 / 9), abs=0.01)


@pytest.mark.parametrize("align", ["time", "distance", "elastic"])
@pytest.mark.parametrize("row", [0, 7, -1])
def test_a_wild_fix_is_left_out(align, row):
    tracks = bends(20, even=True)
    points = tracks[3].points.copy()
    points[row, 1] = 50_000
    kept = np.delete(np.arange(len(points)), row)
    wild, clean = gt.Track(points, tracks[3].t), tracks[3].part(kept)
    model, expected = (
        gt.learn([*tracks[4:], one, *tracks[:3]], None, align) for one in (wild, clean)
    )
    assert_same_model(model, expected)
    np.testing.assert_allclose(model.band(U, whole=True), expected.band(U, whole=True))
    assert_same_model(model.add(wild), expected.add(clean))


def test_learn_says_when_tracks_are_several_routes_or_trips():
    lanes = [gt.Track(x.points + [0, 60 * (k % 2)], x.t) for k, x in enumerate(bends(12))]
    for tracks in (FERRY, FERRY[:8], gt.datasets.crossing(per_route=4), lanes):
        with pytest.warns(UserWarning, match="several routes.*learn_scene"):
            gt.learn(tracks)
    with pytest.warns(UserWarning, match="several trips.*learn_scene"):
        gt.learn(gt.datasets.harbour()[5:10])


def test_learn_is_silent_on_one_route():
    waits = [np.interp(U, [0, 0.2, 0.2 + wait, 1], [0, 0.5, 0.5, 1]) for wait in (0.01, 0.6) * 5]
    red_light = [gt.Track(bend(u) + k / 5, 60 * U) for k, u in enumerate(waits)]
    routes = [THERE, BACK[:1], gt.datasets.fan(), red_light, *(k(0, 6) for k in KINDS.values())]
    for tracks in routes:
        assert gt.learn(tracks).count == len(tracks)
