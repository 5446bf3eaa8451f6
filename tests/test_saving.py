import io
import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb import saving
from samples import U, assert_same_model, bends

FIXTURES = Path(__file__).parent / "fixtures"
FERRY = gt.datasets.ferry()
SCENE = gt.learn_scene(FERRY[:60])
MODEL = gt.learn(bends(6), support=8, align="distance")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def test_a_loaded_model_predicts_the_same_and_goes_on_learning(path):
    gt.save(MODEL, path)
    loaded, track = gt.load(str(path)), bends(1, seed=9)[0]
    assert_same_model(loaded, MODEL, tolerance=0)
    np.testing.assert_array_equal(loaded.band(U), MODEL.band(U))
    assert_same_model(loaded.add(track), MODEL.add(track))
    assert (loaded.fixed_support, loaded.align) == (8, "distance")


def test_a_loaded_scene_answers_the_same(path):
    gt.save(SCENE, path)
    loaded = gt.load(io.BytesIO(path.read_bytes()))
    assert (loaded.frame, loaded.names) == (SCENE.frame, SCENE.names)
    assert loaded.threshold() == SCENE.threshold()
    assert loaded.classify(FERRY) == SCENE.classify(FERRY)
    np.testing.assert_allclose(loaded.anomaly(FERRY), SCENE.anomaly(FERRY))
    assert saving.to_json(loaded) == path.read_text()


def test_labels_keep_their_type(path):
    labels = [1, "1", 2.5, ("a", 3), np.int64(7), "Ω \ud800"]
    gt.save(gt.Scene(dict.fromkeys(labels, MODEL)), path)
    assert list(gt.load(path)) == labels


def test_the_compact_export_holds_only_the_support_points(path):
    gt.save(MODEL, path, compact=True)
    assert path.stat().st_size < 2000
    np.testing.assert_array_equal(gt.load(path).predict(U), MODEL.predict(U))


def test_version_1_files_still_open():
    scene, compact = (gt.load(FIXTURES / f"{name}-v1.json") for name in ("scene", "compact"))
    saved_then = [2.810096, -1.485333, 0.048432, 1.088795]
    for model in (scene["fan"], compact["fan"]):
        np.testing.assert_allclose(np.ravel(model.predict([0.25, 0.75])), saved_then, atol=1e-5)
    assert scene.add(gt.datasets.fan(1, 1)[0])["fan"].count == 9
    assert len(scene.normal_scores) == 8


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path.write_text("old")
    with pytest.raises(ValueError, match="cannot be saved"):
        gt.save(gt.Scene({date(2024, 1, 1): MODEL}), path)
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        gt.save(MODEL, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def edited(change):
    content = json.loads(saving.to_json(MODEL))
    change(content)
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged"),
        (b"\x80\x04pickle", "damaged"),
        (b"[" * 100_000, "damaged"),
        (saving.to_json(MODEL)[:5000].encode(), "damaged"),
        (b"[1, 2]", "not a model"),
        (edited(lambda c: c.update(version=3)), "version 3.*Upgrade"),
        (edited(lambda c: c["model"].pop("moments")), "'moments' is missing"),
        (edited(lambda c: c["model"].update(count=-1)), "count"),
        (edited(lambda c: c["model"].update(frame=[1])), "damaged"),
        (edited(lambda c: c["model"].update(align="up")), "align"),
        (edited(lambda c: c["model"]["moments"]["mean"].pop()), "mean has shape"),
        (edited(lambda c: c["model"]["moments"].update(noise=[-1, 1])), "noise"),
        (edited(lambda c: c["model"]["moments"].update(extent=float("nan"))), "extent"),
        (
            edited(lambda c: c["model"]["moments"]["covariance"][0][0][5].__setitem__(0, 1e9)),
            "covariance",
        ),
        (edited(lambda c: c["model"]["curves"][0]["y"].pop()), "y has shape"),
    ],
    ids=range(15),
)
def test_a_damaged_or_newer_file_gets_a_clear_error(path, content, message):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        gt.load(path)


def test_an_oversized_file_is_refused(path, monkeypatch):
    gt.save(MODEL, path)
    monkeypatch.setattr(saving, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="at most"):
        gt.load(path)


def test_a_route_keeps_its_clock_angles_and_whole_band(path):
    model = gt.learn(bends(30), period=[None, 360])
    gt.save(model, path)
    loaded = gt.load(path)
    assert (loaded.duration, loaded.periods) == (model.duration, model.periods)
    np.testing.assert_array_equal(loaded.band(U, whole=True), model.band(U, whole=True))


def test_a_loaded_scene_cuts_recordings_as_before(path):
    scene = replace(SCENE, limits=SCENE.limits._replace(stop=np.inf, gap=300.0))
    gt.save(scene, path)
    assert gt.load(path).limits == scene.limits


def test_version_1_says_what_it_lacks_and_learns_it(path):
    scene = gt.load(FIXTURES / "scene-v1.json")
    with pytest.raises(ValueError, match="no clock"):
        _ = scene["fan"].duration
    with pytest.raises(ValueError, match="to calibrate"):
        scene["fan"].band(U, whole=True)
    assert scene.flag(gt.datasets.fan(1, 100)).mean() <= 0.03
    gt.save(scene.add(gt.datasets.fan(1, 1)[0]), path)
    assert json.loads(path.read_text())["version"] == 2
    assert gt.load(path)["fan"].duration[0] == pytest.approx(10)


@pytest.mark.parametrize(
    "label", [np.datetime64(0, "ns"), np.timedelta64(5, "ns"), np.inf, (1, b"a")]
)
def test_a_label_that_would_not_come_back_is_refused(path, label):
    with pytest.raises(ValueError, match="cannot be saved"):
        gt.save(gt.Scene({label: MODEL}), path)


def test_a_scene_that_would_not_load_cannot_be_made():
    with pytest.raises(ValueError, match="3 names for 2"):
        gt.Scene({"a": MODEL}, names=["x", "y", "z"])


def test_errors_name_the_target_and_a_read_only_file_stays(path):
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"model\.json: the file is read-only"):
        gt.save(MODEL, path)
    with pytest.raises(FileNotFoundError, match=r"a\.json: there is no folder"):
        gt.save(MODEL, path.parent / "missing" / "a.json")
    assert path.read_text() == "old"


def test_a_byte_order_mark_is_passed_over(path):
    path.write_text(saving.to_json(MODEL), encoding="utf-8-sig")
    with path.open(encoding="utf-8") as file:
        assert gt.load(file).count == gt.load(path).count == 6


def test_a_geojson_name_gets_geojson(tmp_path):
    path = tmp_path / "routes.GeoJSON"
    gt.save(SCENE, path)
    assert json.loads(path.read_text()) == SCENE.__geo_interface__
    assert SCENE.__geo_interface__["type"] == "FeatureCollection"
    with pytest.raises(ValueError, match="GeoJSON"):
        gt.load(path)


def test_version_2_files_still_open():
    scene = gt.load(FIXTURES / "scene-v2.json")
    model, saved_then = scene["fan"], [2.792001, -1.644774, 0.036162, 1.102852]
    np.testing.assert_allclose(np.ravel(model.predict([0.25, 0.75])), saved_then, atol=1e-5)
    np.testing.assert_allclose(np.ravel(model.band([0.5], whole=True)), [0.3, 3.177], atol=1e-3)
    assert (model.duration, scene.threshold()) == ((10, 0), pytest.approx(2.933497))
