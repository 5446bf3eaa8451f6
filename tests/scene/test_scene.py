from functools import partial

import numpy as np
import pytest
from tqdm import tqdm

import gptraj_nb as gt
from samples import U, assert_same_model, bend, bends

LEARNED, UNSEEN = gt.datasets.crossing(0, 40), gt.datasets.crossing(1, 60)
SCENE = gt.learn_scene(LEARNED)
LEFT, RIGHT = "south left", "south right"


def test_a_scene_is_a_read_only_mapping_of_models():
    assert list(SCENE) == sorted(set(LEARNED.labels))
    assert_same_model(SCENE[LEFT], gt.learn(LEARNED.labelled(LEFT), align=SCENE.align))
    with pytest.raises(TypeError):
        SCENE["new"] = SCENE[LEFT]


def test_the_table_agrees_with_the_single_answers():
    table, shares = SCENE.assess(UNSEEN), SCENE.probabilities(UNSEEN)
    assert list(table.route) == SCENE.classify(iter(UNSEEN)) == UNSEEN.labels
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(table.probability, shares.max(axis=1))
    np.testing.assert_array_equal(table.anomaly, SCENE.anomaly(UNSEEN))
    np.testing.assert_array_equal(table.flagged, SCENE.flag(UNSEEN))
    assert (SCENE.classify([]), len(SCENE.anomaly([])), len(SCENE.assess([]))) == ([], 0, 0)


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_the_threshold_keeps_its_false_alarm_rate(rate):
    assert 0.3 * rate <= SCENE.flag(UNSEEN, rate).mean() <= 2 * rate
    assert SCENE.threshold(1e-6) > SCENE.threshold(1e-4) > SCENE.normal_scores.max()


def test_a_scene_of_bare_models_sets_its_threshold_from_samples():
    scene = gt.Scene({"bend": gt.learn(bends(50))})
    assert 0.02 <= scene.flag(bends(300, seed=1), 0.1).mean() <= 0.2


def test_odd_tracks_are_flagged():
    odd = gt.datasets.crossing(2, per_route=0, odd=90)
    assert SCENE.flag(odd.labelled("U-turn") + odd.labelled("wrong way")).all()
    assert SCENE.flag(odd.labelled("swerve")).mean() > 0.7


def test_it_says_where_a_track_strays_and_forgives_a_gap():
    scene, path = gt.learn_scene(bends(60, label="bend")), bend(U)
    swerving = gt.Track(path + np.outer(np.exp(-(((U - 0.7) / 0.06) ** 2)), [0, 40]))
    gappy = gt.Track(np.where(abs(U - 0.5)[:, None] < 0.35, np.nan, path))
    table = scene.assess([swerving, gappy])
    assert list(table.flagged) == [True, False]
    assert table.strays_at[0] == pytest.approx(0.7, abs=0.04)
    u, distances = scene.strays(swerving)
    assert u[distances.argmax()] == table.strays_at[0]


def test_single_fixes_are_left_out_of_learning_but_still_scored():
    tracks = [*bends(10, label="a"), gt.Track([[500, 500]], label="a")]
    with pytest.warns(UserWarning, match="Left out 1 of 11"):
        scene = gt.learn_scene(tracks)
    assert scene["a"].count == 10
    assert scene.anomaly(tracks).argmax() == 10


def test_tracks_with_no_label_beside_labelled_ones_are_reported():
    with pytest.warns(UserWarning, match="3 tracks that have no label"):
        assert gt.learn_scene(bends(4, label="a") + bends(3))["a"].count == 4


def test_a_forecast_is_unsure_before_the_junction_and_sure_after():
    track = UNSEEN.labelled(RIGHT)[0]
    early, late = SCENE.forecast(track.head(0.25)), SCENE.forecast(track.head(0.7))
    assert 0.1 < early.probabilities[RIGHT] < 0.8
    assert sum(early.probabilities.values()) == pytest.approx(1)
    assert (late.route, late.probabilities[RIGHT]) == (RIGHT, pytest.approx(1, abs=0.01))
    assert late.progress == pytest.approx(0.7, abs=0.1)
    lower, upper = late.band(late.ahead())
    assert (lower[-1] < track.points[-1]).all() and (track.points[-1] < upper[-1]).all()
    known = SCENE.forecast(track.head(0.25), route=LEFT, progress=0.2)
    assert (known.route, known.progress) == (LEFT, 0.2)


def test_one_point_is_enough_to_forecast():
    assert SCENE.forecast(UNSEEN.labelled(RIGHT)[0].head(0)).route.startswith("south")


def test_add_updates_the_matching_route():
    track = UNSEEN.labelled(LEFT)[0]
    for added in (SCENE.add(track), SCENE.add(track.with_label(None))):
        assert_same_model(added[LEFT], SCENE[LEFT].add(track))
        assert added[RIGHT] is SCENE[RIGHT]
    assert SCENE[LEFT].count == 40
    assert SCENE.add(track.with_label("new"))["new"].count == 1
    assert len(gt.learn_scene(LEARNED[:200], routes=19).add(track)) == 19


def test_routes_can_be_edited():
    pieces = SCENE.split(LEFT, 0.4)
    assert len(pieces) == 20
    rejoined = pieces.join(f"{LEFT} (1)", f"{LEFT} (2)").rename(f"{LEFT} (1)", LEFT)
    assert list(rejoined) == list(SCENE)
    assert_same_model(rejoined[LEFT], SCENE[LEFT], 0.01)
    assert rejoined.classify(UNSEEN) == UNSEEN.labels
    assert SCENE.merge(LEFT, RIGHT)[LEFT].count == 80
    assert RIGHT not in SCENE.without(RIGHT)
    assert set(SCENE.with_support(6).to_frame()["support points"]) == {6}
    assert_same_model(SCENE.with_support(30)[RIGHT], SCENE[RIGHT].with_support(30))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SCENE.rename(LEFT, RIGHT), "already"),
        (lambda: SCENE.merge(LEFT, LEFT), "two different"),
        (lambda: SCENE.forecast(UNSEEN[0], route="up"), "no route 'up'"),
        (lambda: SCENE.classify([gt.Track(U)]), "1 dimensions where 2"),
        (lambda: SCENE.threshold(0), "false_alarm"),
        (lambda: gt.learn_scene([]), "no tracks"),
        (lambda: gt.learn_scene(gt.Track(U, label=k) for k in range(1001)), "limit is 1,000"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_labels_stay_text_in_the_display():
    scene = SCENE.rename(LEFT, "<img onerror=x>")
    for shown in (scene, scene.forecast(UNSEEN[0], route="<img onerror=x>")):
        assert "&lt;img onerror=x&gt;" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()


def test_long_work_reports_its_progress(monkeypatch, capsys):
    calls = []
    with gt.report_progress(lambda *call: calls.append(call)):
        gt.learn_scene(LEARNED)
    assert calls[-1] == ("Learning routes", 760, 760)
    monkeypatch.setattr("gptraj_nb.progress.QUIET_SECONDS", -1)
    monkeypatch.setattr("tqdm.tqdm", partial(tqdm, disable=False))
    gt.learn(LEARNED)
    assert "Learning" in capsys.readouterr().err
