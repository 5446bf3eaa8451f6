import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.tracks.angles import find_periods, unwrapped
from samples import U, assert_same_model

pytestmark = pytest.mark.filterwarnings("error")
RAMP = np.linspace(0, 1, 40)


def headings(count=12, start=340, turn=360, low=0, seed=0):
    """A turn through 40 degrees, in the unit of `turn`, wrapped to lie above `low`."""
    rng = np.random.default_rng(seed)
    degrees = start + 40 * RAMP + rng.normal(0, 2, (count, 1)) + rng.normal(0, 0.3, (count, 40))
    return [gt.Track((row * turn / 360 - low) % turn + low, RAMP) for row in degrees]


@pytest.mark.parametrize("turn", [360, 2 * np.pi])
@pytest.mark.parametrize(("start", "low"), [(340, 0), (160, -0.5), (0, 0)])
def test_a_coordinate_that_wraps_is_learned_and_scored_as_an_angle(turn, start, low):
    with pytest.warns(UserWarning, match="coordinate 1 as an angle"):
        model = gt.learn(headings(30, start, turn, low * turn))
    mean, variance = model.predict(0.5)
    assert np.cos((mean.item() * 360 / turn - start - 20) * np.pi / 180) > np.cos(0.02)
    assert variance.item() ** 0.5 * 360 / turn == pytest.approx(2, abs=0.6)
    assert gt.coverage(model.band, headings(50, start, turn, low * turn, seed=1)) > 0.85


def test_angles_learn_the_same_online_and_merged():
    tracks = headings(start=0)  # Some start below north, and some never wrap.
    batch = gt.learn(tracks, period=360)
    online = gt.learn(tracks[:1], period=360)
    for track in tracks[1:]:
        online = online.add(track)
    assert_same_model(online, batch)
    below = next(track for track in tracks if track.points[0] > 180)
    above = next(track for track in tracks if track.points[0] < 180)
    merged = gt.learn([above], period=360).merge(gt.learn([below], period=360))
    assert_same_model(merged, gt.learn([above, below], period=360))


def test_a_model_learns_of_its_period_from_a_later_track():
    model = gt.learn(headings(start=310))
    late = headings(1, start=325)[0]
    assert model.placed([late]).points.max() > 360
    with pytest.warns(UserWarning, match="angle in degrees"):
        assert model.add(late).mean(1).item() == pytest.approx(351, abs=2)


def test_period_settles_doubt():
    either_side = [gt.Track(np.c_[100 * RAMP, 0 * RAMP + angle]) for angle in (358, 2, 359, 1)]
    np.testing.assert_allclose(
        gt.learn(either_side, period=[None, 360]).mean(1), [[100, 360]], 1e-3
    )
    sawtooth = gt.learn(headings(), period=[None])
    assert sawtooth.periods == (0,)
    assert sawtooth.mean(0.9).item() < 30
    with pytest.raises(ValueError, match="periods"):
        sawtooth.merge(gt.learn(headings(), period=360))


def test_stretches_join_across_north_and_via_points_take_the_short_way():
    first, second = (gt.learn(headings(start=start), period=360) for start in (330, 10))
    route = first.join(second)
    np.testing.assert_allclose(route.mean(U)[:, 0], 330 + 80 * U, atol=1.5)
    assert route.through(1, 55).mean(1).item() == pytest.approx(415)
    completion = route.complete(gt.Track((330 + 50 * RAMP) % 360, RAMP))
    assert completion.progress == pytest.approx(5 / 8, abs=0.05)


def test_gaps_and_several_turns_are_unwrapped():
    spin = 1000 * RAMP
    (track,) = unwrapped([gt.Track(np.where(np.arange(40) == 14, np.nan, spin % 360))], (360.0,))
    np.testing.assert_allclose(np.delete(track.points, 14), np.delete(spin, 14))


def test_a_flipped_heading_is_a_wild_fix_and_no_turn():
    tracks = headings()
    flipped = gt.Track((tracks[0].points[:, 0] + 180 * (np.arange(40) == 9)) % 360, RAMP)
    model, clean = (gt.learn([first, *tracks[1:]], period=360) for first in (flipped, tracks[0]))
    assert_same_model(model, clean, 0.1)


NOISE = np.random.default_rng(0).random(200)
PLAIN = {
    "pixels across the picture": gt.Track(360 * RAMP),
    "there and back": gt.Track(180 + 180 * np.sin(9 * RAMP)),
    "two points": gt.Track([0, 360]),
    "three points": gt.Track([0, 20, 360]),
    "a gap in time": gt.Track(np.delete(360 * RAMP, np.s_[3:-3]), np.delete(RAMP, np.s_[3:-3])),
    "a gap in values": gt.Track(np.where(abs(RAMP - 0.5) < 0.45, np.nan, 360 * RAMP)),
    "a switch": gt.Track(360.0 * (RAMP > 0.5)),
    "white noise": gt.Track(360 * NOISE),
    "dice": gt.Track(np.floor(7 * NOISE)),
    "metres": gt.Track(6.28 * RAMP),
    "one dropped value": gt.Track(np.where(np.arange(40) == 20, 0, 320 + 20 * RAMP)),
}


@pytest.mark.parametrize("name", PLAIN)
def test_plain_data_is_no_angle(name):
    assert find_periods([PLAIN[name]] * 5) == (None,)


@pytest.mark.parametrize("period", [0, -1, np.nan, "360", [360, 360]])
def test_a_bad_period_is_refused(period):
    with pytest.raises(ValueError, match="period must be"):
        gt.learn(headings(), period=period)
