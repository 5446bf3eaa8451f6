"""State and actions, with no widgets."""

import csv
import io

import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.dashboard import downloads, edits, sources
from gptraj_nb.dashboard.advice import plain
from gptraj_nb.dashboard.session import Session, State
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.saving import to_json

NORTH, SOUTH = "to Manhattan", "to Staten Island"
U = np.linspace(0, 1, 60)


def read(content):
    return sources.parse([("file", content)]).read()


def results(work):
    text = downloads.results(Session(State(work)))[1].decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_a_compact_model_is_refused(work):
    with pytest.raises(ValueError, match="small.json: A compact"):
        sources.parse([("small.json", to_json(work.scene, compact=True).encode())])


def test_a_saved_model_keeps_its_k_and_scores_a_new_file(lanes):
    session = Session(State(Workspace.learned("lanes", read(lanes())), support=6))
    session.start("upload", Workspace.loaded("model", sources.parse([downloads.model(session)])))
    assert session.state.support == session.scene["near"].support == 6 and not session.work.trips

    scored = session.work.scoring("new", read(lanes(["a", "b", "c"])))
    rows = results(scored)
    assert [row["route"] for row in rows] == ["near"] * 8 + ["far"] * 8 + [""] * 8
    assert [row["reason"] for row in rows[16:]] == ["no route"] * 8
    assert len(scored.trips_of("near")) == 8
    with pytest.raises(ValueError, match="alignment is fixed"):
        scored.realigned("distance")


def test_scoring_needs_the_models_dimensions(work, lanes):
    with pytest.raises(ValueError, match="as many as the model"):
        work.scoring("solid", read(lanes(coords="xyz")))


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("split", [False, True])
def test_results_keep_formulas_as_text_and_list_every_id(lanes, split):
    moored = b"".join(b"moored,%d,5,5.00%d,@x\n" % (t, t % 2) for t in range(10))
    tracks = read(lanes(["=1+1", "@x"], ids={0: "-2+3"}) + moored + b"once,0,1,1,@x\n")
    work = Workspace.learned("lanes", tracks)
    rows = {row["id"]: row for row in results(edits.split(work, "@x", 0.5) if split else work)}
    assert rows["'-2+3"]["label"] == rows["'-2+3"]["route"] == "'=1+1"
    assert (rows["moored"]["reason"], rows["moored"]["anomaly"]) == ("parked", "")
    assert rows["once"]["reason"] == "too short"
    assert rows["15"]["trip"] == ("2" if split else "1")
    assert len(rows) == 18 and work.scene["@x"].count == 8


def test_split_cuts_the_trips_and_join_mends_them(work):
    split = edits.split(work, NORTH, 0.4)
    assert len(split.trips_of(f"{NORTH} (2)")) == len(work.trips_of(NORTH))
    assert split.results(0.01)["flagged"].mean() < 0.05
    joined = edits.join(split, f"{NORTH} (1)", f"{NORTH} (2)")
    assert [(t.id, t.t[-1]) for t in joined.trips] == [(t.id, t.t[-1]) for t in work.trips]
    np.testing.assert_allclose(
        joined.scene[f"{NORTH} (1)"].exact(U)[0], work.scene[NORTH].exact(U)[0], atol=10
    )


def test_edits_and_colours_outlast_a_change_of_alignment(work):
    edited = edits.split(edits.rename(work, NORTH, "inbound"), SOUTH, 0.5).realigned("elastic")
    assert set(edited.scene) == {"inbound", f"{SOUTH} (1)", f"{SOUTH} (2)"}
    assert edited.scene.align == "elastic" and edited.colours["inbound"] == work.colours[NORTH]
    assert len({edited.colours[label] for label in edited.scene}) == 3


@pytest.mark.parametrize("name", ["", SOUTH])
def test_a_name_must_be_new(work, name):
    with pytest.raises(ValueError, match="name"):
        edits.rename(work, NORTH, name)


def test_a_change_after_undo_leaves_nothing_to_redo(work):
    session = Session(State(work))
    session.change("removal", work=edits.remove(work, NORTH))
    assert session.unsaved and session.undo() == "Undid: removal." and not session.unsaved
    session.adjust("change of K", support=4)
    assert not session.future and session.work is work


def test_advice_for_python_stays_off_the_page():
    with pytest.warns(UserWarning, match=r"unlabelled\(\)") as caught:
        gt.learn_scene([*gt.datasets.ferry()[:20], *gt.datasets.ferry()[20:22].unlabelled()])
    shown = plain(str(caught[0].message))
    assert "no label" in shown and "(" not in shown
