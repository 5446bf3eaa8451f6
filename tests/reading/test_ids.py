"""A guessed id is checked against the motion that it gives."""

import numpy as np
import pandas as pd
import pytest

from gptraj_nb.reading import guess_columns, read_tracks

pytestmark = pytest.mark.filterwarnings("ignore:Dropped")


def walkers(count=3, frames=30, apart=50.0, stagger=0.0, seed=0):
    """Objects that move side by side, a row for each in every frame."""
    rng = np.random.default_rng(seed)
    frame, who = np.divmod(np.arange(count * frames), count)
    x, y = np.array([frame, apart * who]) + rng.normal(0, 0.05, (2, len(who)))
    return pd.DataFrame({"who": who, "t": frame + stagger * who, "x": x, "y": y})


def sizes(tracks):
    return {track.id: len(track) for track in tracks}


def test_a_course_called_track_is_not_the_id(read, case):
    content = case("adsb_track_angle.csv")
    for spelling in (content, content.replace(b",", b";").replace(b".", b",")):
        assert sizes(read(spelling)) == {"abc001": 12, "abc002": 12}


@pytest.mark.parametrize(
    "course", [lambda t: 45 + t // 8, lambda t: 45.3 + t / 7, lambda t: t % 7 * 9]
)
@pytest.mark.parametrize("count", [1, 3])
def test_courses_of_all_kinds(read, course, count):
    table = walkers(count).assign(track=lambda rows: course(rows["t"]))
    table = table.rename(columns={"who": "icao24"}) if count > 1 else table.drop(columns="who")
    assert list(map(len, read(table))) == [30] * count


@pytest.mark.parametrize("stagger", [0, 100])
def test_track_numbers_that_could_be_degrees_stay_ids(read, stagger):
    table = walkers(stagger=stagger).assign(track=lambda rows: 17 + 90 * rows.pop("who"))
    assert sizes(read(table)) == {17: 30, 107: 30, 197: 30}


@pytest.mark.parametrize("name", ["track", "Track (quality)", "object"])
def test_a_quality_column_is_not_the_id(read, name):
    table = walkers().rename(columns={"who": "id"})
    table[name] = np.random.default_rng(1).integers(1, 4, len(table))
    tracks = read(table)
    assert (tracks.report.columns.id, sizes(tracks)) == ("id", {0: 30, 1: 30, 2: 30})
    assert guess_columns(table).id == "id"


@pytest.mark.parametrize("shuffled", [True, False])
def test_a_number_that_restarts_in_every_frame_is_not_the_id(read, fixes, shuffled):
    table = walkers(6)
    table = table[table["t"] < 30 - 4 * (5 - table["who"])]  # the first rows' objects leave first
    table = table.sample(frac=1, random_state=0).sort_values("t") if shuffled else table
    table["ObjectNumber"] = table.groupby("t").cumcount() + 1
    right = [10, 14, 18, 22, 26, 30]
    assert list(map(len, read(table.rename(columns={"who": "id"})))) == right
    assert fixes(table) == [{"id": "who"}]
    assert fixes(table.drop(columns="who")) == []


@pytest.mark.parametrize(("apart", "stagger"), [(50, 0), (50, 0.3), (1, 0), (50, 100), (50, 30)])
@pytest.mark.parametrize("count", [2, 3, 40])
def test_only_the_true_id_is_offered_under_an_unusual_name(fixes, count, apart, stagger):
    table = walkers(count, apart=apart, stagger=stagger).rename(columns={"who": "tag"})
    table["quality"] = np.arange(len(table)) % 7
    table["battery"] = 100 - table["t"] // 10
    assert fixes(table)[0] == {"id": "tag"}
    assert all(fix["id"] in ("tag", False) for fix in fixes(table))
    assert stagger == 100 or len(fixes(table)) == 1


def test_one_object_with_a_state_in_blocks_is_one_track(read):
    table = walkers(1).assign(who=["walk"] * 10 + ["run"] * 20)
    assert list(map(len, read(table))) == [30]


@pytest.mark.parametrize("stagger", [0, 0.5])
def test_ids_that_are_used_again_in_each_scene(read, fixes, stagger):
    first = walkers().rename(columns={"who": "id"})
    second = first.assign(y=first["y"] + 20, t=first["t"] + stagger)
    table = pd.concat([first.assign(video="a"), second.assign(video="b")])
    assert fixes(table) == [{"id": ["video", "id"]}]
    assert fixes(table.drop(columns="video")) == []
    assert len(read(table, id="id")) == 3


def test_trials_that_lie_close_together_are_still_told_apart(fixes):
    table = walkers(4, apart=0.01).sort_values(["who", "t"])
    table = table.assign(subject=table["who"] // 2, trial=table.pop("who") % 2)
    assert fixes(table) == [{"id": ["subject", "trial"]}]


@pytest.mark.parametrize("stagger", [0, 100])
def test_trip_numbers_are_not_lost_to_the_vehicle(fixes, stagger):
    table = walkers(stagger=stagger).rename(columns={"who": "vehicle"})
    table["trip"] = 1 + table.groupby("vehicle").cumcount() // 15
    offered = fixes(table)
    assert offered[0] == {"id": ["vehicle", "trip"]}
    assert {"id": "trip"} not in offered


def test_an_id_that_returns_or_a_wild_fix_is_no_teleport(read, case):
    tracks = read(case("ngsim_reused_ids.csv"), coords=["Local_X", "Local_Y"])
    assert sizes(tracks) == {2: 11, 5: 11}
    assert set(map(len, read(case("one_bad_fix.csv")))) == {21}


@pytest.mark.parametrize("seed", range(10))
def test_rough_motion_is_no_teleport(seed):
    rng = np.random.default_rng(seed)
    count, frames = rng.integers(1, 30), rng.integers(5, 60)
    table = walkers(count, frames).rename(columns={"who": "id"})
    table["state"] = rng.integers(0, 3, len(table))
    table[["x", "y"]] = rng.normal(size=(len(table), 2))
    assert len(read_tracks(table)) == count
    table[["x", "y"]] = table.groupby("id")[["x", "y"]].cumsum()
    assert len(read_tracks(table)) == count


def test_a_follower_that_takes_the_leaders_place_is_no_teleport():
    table = walkers(5, apart=0).rename(columns={"who": "id"})
    assert len(read_tracks(table.assign(x=table["t"] + table["id"], y=0))) == 5


def test_large_files_are_checked_too(fixes):
    in_turn = walkers(3, 7000, stagger=7000).rename(columns={"who": "tag"})
    assert fixes(in_turn) == [{"id": "tag"}]
    trips = walkers(3, 7000).rename(columns={"who": "vehicle"}).eval("trip = t // 6500")
    assert fixes(trips)[0] == {"id": ["vehicle", "trip"]}
    assert fixes(walkers(20, 1500).rename(columns={"who": "tag"})) == [{"id": "tag"}]


@pytest.mark.parametrize("name", ["stanford_drone.txt", "tum_whole_stamps.txt"])
def test_other_files_with_no_header_are_not_taken_for_mot_or_eth(fixes, case, name):
    assert fixes(case(name)) == []


@pytest.mark.parametrize(
    "row",
    [
        lambda t: [t, t // 4, t / 2, 1.5],  # t, x, y, z
        lambda t: [t, 0, 0.1 * t, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7],  # t and eight joints
        lambda t: [t // 2, t % 2, 10, 20 + t, 30, 40, t, 0, 0, 1],
    ],
)
def test_numbers_that_only_resemble_a_layout(fixes, row):
    assert fixes("".join(" ".join(map(str, row(t))) + "\n" for t in range(12))) == []


def test_positions_read_a_file_with_no_header(read, case):
    (track,) = read(case("tum_whole_stamps.txt"), time=0, coords=[1, 2, 3])
    assert track.points.tolist() == [[0, y / 2, 0] for y in range(8)]


def test_a_bus_seen_only_at_its_stops_is_no_teleport():
    stop = np.abs(np.arange(200) % 20 - 10)
    table = pd.DataFrame({"bus": 7, "t": range(200), "stop_id": stop, "x": stop, "y": stop**2 / 9})
    assert sizes(read_tracks(table)) == sizes(read_tracks(table[::-1])) == {7: 200}


def test_noisy_curves_that_each_start_again_are_not_merged(fixes):
    rng = np.random.default_rng(0)
    t = np.sort(rng.random((5, 40)))
    table = pd.DataFrame({"rep": np.repeat(range(5), 40), "t": t.ravel(), "x": rng.random(200)})
    assert fixes(table)[0] == {"id": "rep"}
