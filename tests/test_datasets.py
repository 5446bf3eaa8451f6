import hashlib
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.datasets import DataUnavailable, download

SOURCE = download.Source("set/a.bin", "some folder/a.bin", hashlib.sha256(b"tracks").hexdigest())


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback stand-in for the public host, with an empty download cache."""
    (tmp_path / "some folder").mkdir()
    (tmp_path / SOURCE.path).write_bytes(b"tracks")
    host = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=host.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{host.server_port}")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GPTRAJ_DATA", raising=False)
    yield host
    stop(host)


def stop(host):
    host.shutdown()
    host.server_close()


def test_a_file_is_downloaded_once(server):
    assert download.fetch(SOURCE).read_bytes() == b"tracks"
    stop(server)
    assert download.fetch(SOURCE).read_bytes() == b"tracks"


def test_a_changed_file_is_refused_and_not_kept(server, tmp_path):
    (tmp_path / SOURCE.path).write_bytes(b"other")
    with pytest.raises(DataUnavailable, match="SHA-256 is wrong"):
        download.fetch(SOURCE)
    assert not list((tmp_path / "cache").iterdir())


def test_offline_it_says_what_is_missing(server):
    stop(server)
    with pytest.raises(DataUnavailable, match=r"Could not download cross\.mat.*GPTRAJ_DATA"):
        gt.datasets.cross()


def test_a_data_folder_replaces_the_download(server, tmp_path, monkeypatch):
    monkeypatch.setenv("GPTRAJ_DATA", str(tmp_path))
    with pytest.raises(DataUnavailable, match="not in GPTRAJ_DATA"):
        download.fetch(SOURCE)
    (tmp_path / "set").mkdir()
    (tmp_path / SOURCE.name).write_bytes(b"other")
    with pytest.raises(DataUnavailable, match="wrong SHA-256"):
        download.fetch(SOURCE)
    (tmp_path / SOURCE.name).write_bytes(b"tracks")
    assert download.fetch(SOURCE) == tmp_path / SOURCE.name


def test_the_ferry_crosses_eight_kilometres_in_under_35_minutes():
    ferry = gt.datasets.ferry()
    assert (len(ferry), set(ferry.labels)) == (218, {"to Manhattan", "to Staten Island"})
    for track in ferry:
        assert 7000 < np.linalg.norm(track.points[-1] - track.points[0]) < 8800
        assert np.ptp(track.t) < 35 * 60


def test_the_harbour_has_a_week_of_fixes_for_each_vessel():
    week = gt.datasets.harbour()
    assert (len({track.id for track in week}), sum(map(len, week))) == (140, 172_679)
    assert week.clock == "dates"
    assert max(np.ptp(track.t) for track in week) == pytest.approx(7 * 86_400, rel=0.05)
    assert (week.frame.longitude, week.frame.latitude) == pytest.approx((-74.0, 40.7), abs=0.1)


def test_the_crossing_is_seeded_and_has_19_routes():
    tracks = gt.datasets.crossing(seed=1, per_route=3, odd=6)
    assert list(Counter(tracks[:57].labels).values()) == [3] * 19
    assert tracks[57:].labels == ["U-turn", "swerve", "wrong way"] * 2
    np.testing.assert_array_equal(tracks[0].points, gt.datasets.crossing(1, 3, 6)[0].points)
    assert tracks[0].points[0, 0] != gt.datasets.crossing(2, 3, 6)[0].points[0, 0]


def test_the_downloaded_sets(cross, casia, mocap):
    assert list(Counter(cross.labels).values()) == [100] * 19
    assert (len(casia), len(set(casia.labels))) == (1500, 15)
    assert [(trial.dimensions, round(np.ptp(trial.t))) for trial in mocap] == [(3, 17)] * 5
    assert all(abs(np.diff(trial.points, axis=0)).max() < 0.5 for trial in mocap)
