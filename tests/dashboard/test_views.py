"""The widgets, worked from Python."""

import re

import numpy as np
import pytest

import gptraj_nb as gt
from gptraj_nb.dashboard import edits
from gptraj_nb.plots.widget import Gesture
from gptraj_nb.saving import to_json


def calm(app):
    assert 'role="alert"' not in app.shell.status.value, app.shell.status.value


def visit(app, title):
    app.tabs[title].click()
    calm(app)
    return app.view


def drawn(app):
    return {trace.get("name"): trace for trace in app.shell.plot.figure.panels[0].traces}


def empty_views(app):
    return [title for title in app.tabs if visit(app, title) and not app.shell.plot.figure.panels]


@pytest.mark.parametrize("coords", [["y"], "xy", "xyz", ["x1", "x2", "x3", "x4", "x5"]])
def test_every_view_draws_any_number_of_dimensions(opened, lanes, coords):
    app = opened(lanes(coords=coords))
    assert app.view.title == "Routes" and app.session.scene.dimensions == len(coords)
    app.view.dots.value = app.view.samples.value = True
    app.view.strange.index = 1
    assert {"near", "far", "samples", "support points", "the trip picked"} < set(drawn(app))
    if len(coords) > 2:
        app.view.axes.index = len(app.view.axes.options) - 1
        assert len(drawn(app)["samples"]["z"]) > 100
    assert empty_views(app) == (["Live"] if len(coords) == 1 else [])
    app.view.learn.click()
    assert app.session.scene.dimensions == len(coords) and app.session.past


@pytest.mark.parametrize("name", ["Simulated fan (1-D)", "Simulated handwriting", "Simulated gait"])
def test_every_view_draws_the_simulated_sets_in_any_alignment(app, name):
    visit(app, "Data").dataset.choice = name
    app.view.align.choice = "elastic"
    calm(app)
    assert app.session.work.name == name and set(empty_views(app)) <= {"Live"}


def test_a_model_without_tracks_says_which_views_need_them(opened):
    app = opened(to_json(gt.learn(gt.datasets.ferry().labelled("to Manhattan"))).encode())
    assert empty_views(app) == ["Live", "Pooled vs combined", "Online", "Data"]
    assert "Upload some" in app.shell.plot.figure.title


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (bytes(range(256)), "is not"),
        (b'{"format": "gptraj_nb", "vers', "damaged"),
        (b"track_id,t,x,y\n1,0,1,1\n2,1,3,3\n", "two points"),
        (b"\x89PNG", "pixels"),
        (b"\x93NUMPY", "NumPy file"),
    ],
)
def test_a_bad_file_keeps_the_model_and_gets_no_python(opened, content, message):
    app = opened(content)
    assert message in app.shell.status.value and 'role="alert"' in app.shell.status.value
    assert app.session.work is app.session.first.work
    assert not re.search(r"=|numpy\.|\w\(", app.shell.status.value.partition(">")[2])


def test_a_doubtful_file_waits_for_its_picker(opened):
    rows = "".join(f"{id},0{day}/02/2024,{day},{id}\n" for id in (1, 2) for day in range(3, 9))
    app = opened(f"id,time,x,y\n{rows}".encode())
    data = app.view
    data.learn.click()
    assert app.view is data and "Date order" in app.shell.status.value
    data.form.pickers["dayfirst"][0].choice = True
    data.learn.click()
    assert np.diff(app.session.work.trips[0].t).tolist() == [86400] * 5


def test_an_answer_by_positions_fills_the_pickers(opened):
    app = opened("".join(f"{t} {k} {t + k}.5 {k}.5 7\n" for k in (1, 2) for t in range(9)).encode())
    form = app.view.form
    app.shell.act(lambda: form._choose({"id": 1, "time": 0, "coords": [2, 3]}))
    calm(app)
    assert [picker.label for picker in form.pickers["time"]] == ["0", "none"]
    assert "2 tracks" in app.view.readout.value


def test_a_failed_download_keeps_the_work(app, monkeypatch, tmp_path):
    monkeypatch.setenv("GPTRAJ_DATA", str(tmp_path))
    before = app.session.work
    visit(app, "Data").dataset.choice = "CROSS traffic"
    assert "cross.mat" in app.shell.status.value and app.session.work is before


def test_a_fault_in_an_action_is_shown_and_keeps_the_work(app, monkeypatch):
    monkeypatch.setattr(edits, "merge", lambda *_: 1 / 0)
    before = app.session.work
    visit(app, "Edit").merge.click()
    assert "did not work" in app.shell.status.value and app.session.work is before


def test_every_coordinate_has_its_label(app):
    layout = app.shell.plot.figure.to_dict()["layout"]
    labels = [layout[f"yaxis{n}"]["title"]["text"] for n in ("", 2, 3)]
    assert labels == ["latitude", "east (m)", "north (m)"]


def test_k_is_fixed_by_its_slider_and_freed_by_its_box(app):
    routes, chosen = app.view, [model.support for model in app.session.scene.values()]
    routes.dots.value, routes.support.value = True, 6
    assert not routes.automatic.value and len(drawn(app)["support points"]["x"]) == 2 * 4
    routes.automatic.value = True
    assert len(drawn(app)["support points"]["x"]) == sum(chosen) - 2 * 2


def test_every_flagged_trip_is_marked_and_answers_a_click(app):
    app.view.false_alarm.choice = 0.1
    table = app.session.work.results(0.1)
    rows, marks = table.index[table["flagged"]], app.shell.plot.figure.panels[0].painted[0]
    starts = np.flatnonzero(np.isnan(marks["x"]))[:-1] + 1
    trips = app.session.work.assessment.trips
    assert marks["x"][starts].tolist() == [trips[row].points[0, 0] for row in rows]
    click = Gesture(0, np.zeros((1, 2)), np.zeros(1), "flagged", starts[3])
    app.shell.act(lambda: app.view.on_click(click))
    assert app.view.strange.choice == rows[3]
    assert f"flagged, {table['reason'][rows[3]]}" in app.view.strange.verdict.value


def test_a_drawn_track_joins_its_route_and_keeps_the_dates(app):
    mean = app.session.scene["to Manhattan"].mean(np.linspace(0, 1, 40))
    draw = visit(app, "Draw")
    app.shell.act(lambda: draw.on_stroke(Gesture(0, mean, np.zeros(40))))
    before = app.session.scene["to Manhattan"].count
    draw.add.click()
    assert app.session.scene["to Manhattan"].count == before + 1
    assert app.session.work.results(0.01)["start"].dtype.kind == "M"


def test_only_the_pooled_function_band_collapses(app):
    pooled, widths = visit(app, "Pooled vs combined"), []
    for count in (10, 70):
        pooled.count.value = count
        halves = app.shell.plot.figure.panels
        bands = (trace["y"].reshape(2, -1) for trace in (halves[0].traces[1], halves[1].traces[0]))
        widths.append([upper.mean() - lower.mean() for lower, upper in bands])
    function, combined = np.divide(widths[1], widths[0])
    assert function < 0.8 * combined
