import json
from base64 import b64decode

import numpy as np
import pytest
import shapely

import gptraj_nb as gt
from gptraj_nb.model.outline import outline, swept
from gptraj_nb.plots import traces
from gptraj_nb.plots.drawing import Plane, limits
from gptraj_nb.plots.figure import Panel, panels
from samples import U, bends


def lanes(count):
    """Straight routes side by side; the k-th has k + 3 tracks."""
    rng = np.random.default_rng(0)

    def lane(k):
        return gt.learn(
            gt.Track(np.c_[100 * U, 0 * U + 10 * k + rng.normal()]) for _ in range(k + 3)
        )

    return gt.Scene({f"lane {k}": lane(k) for k in range(count)})


def test_the_outline_does_not_fold_on_a_turn_tighter_than_the_band():
    rng, turn = np.random.default_rng(0), np.c_[np.cos(np.pi * U), 10 * np.sin(np.pi * U)]
    model = gt.learn(gt.Track(turn + rng.normal(0, 1.5, 2)) for _ in range(50))
    shape = outline(model, U, model.band(U))
    assert shape.is_valid
    assert shapely.contains_xy(shape, *model.predict(U)[0].T).all()


def test_the_outline_leans_so_that_timing_does_not_widen_a_diagonal_route():
    rng = np.random.default_rng(0)
    lines = (
        np.c_[U, U] * 100 + rng.normal(0, 8) + rng.normal(0, 1) * np.array([1, -1])
        for _ in range(200)
    )
    model = gt.learn(map(gt.Track, lines))
    x, y = shapely.get_coordinates(outline(model, U, model.band(U))).T
    assert abs(x - y).max() / 2 == pytest.approx(2.1, rel=0.2)


def test_a_circle_sweeps_out_a_stadium():
    centres = np.array([[0, 0], [10, 0]])
    assert swept(centres - 1, centres + 1).area == pytest.approx(20 + np.pi, rel=0.01)


def test_a_figure_draws_each_routes_mean_with_its_label_as_text():
    tracks = gt.Tracks(bends(8, label="<b>x</b>"), ["east <i>", "north"])
    scene = gt.learn_scene(tracks)
    figure = gt.plots.paths(scene, tracks)
    (mean,) = figure.select_traces({"name": "&lt;b&gt;x&lt;/b&gt;"})
    ends = scene["<b>x</b>"].predict([0, 1])[0]
    np.testing.assert_allclose(np.c_[mean.x, mean.y][[0, -1]], ends)
    assert figure.layout.xaxis.title.text == "east &lt;i&gt;"
    assert figure.layout.yaxis.scaleanchor == "x"


def test_every_title_is_text():
    text = "<a href='x'>$1$</a>"
    space = Panel([traces.polylines([np.eye(3)], name=text)], text, text, text, z=text)
    written = panels(Panel([], text, text, text), space, title=text).to_json()
    assert "<a" not in written and "$" not in written and written.count("&lt;a") >= 9


def test_one_dimension_is_drawn_against_progress():
    tracks = gt.datasets.fan(count=5)
    layout = gt.plots.paths(gt.learn(tracks), tracks).layout
    assert (layout.xaxis.title.text, layout.yaxis.title.text) == ("progress by time", "y (m)")


def test_three_axes_are_drawn_in_space():
    tracks = [gt.Track(np.c_[np.cos(6 * U), np.sin(6 * U), U + k / 50]) for k in range(5)]
    model = gt.learn(tracks)
    figure = gt.plots.paths(model, tracks, axes=(0, 1, 2))
    (mean,) = figure.select_traces({"name": "mean"})
    assert {trace.type for trace in figure.data} == {"scatter3d"}
    np.testing.assert_allclose(mean.z[[0, -1]], [0.04, 1.04], atol=0.01)


def test_completions_and_forecasts_are_drawn_from_where_the_track_ends():
    tracks = gt.datasets.crossing(per_route=10)
    scene, start = gt.learn_scene(tracks), tracks[0].head(0.5)
    completion, forecast = scene[start.label].complete(start), scene.forecast(start)
    for ahead, name in (completion, "mean"), (forecast, forecast.route):
        (mean,) = gt.plots.paths(ahead, [start]).select_traces({"name": name})
        np.testing.assert_allclose([mean.x[0], mean.y[0]], start.points[-1], atol=3)
        _, y = gt.plots.coordinates(ahead).select_traces({"name": name})
        assert (y.x[0], y.x[-1]) == (ahead.progress, 1)


def test_a_network_shows_traffic_by_width_and_the_chosen_route_in_full():
    scene = lanes(25)
    painted, (arrows,) = Plane().routes(scene)
    means = {trace["meta"]["pick"]: trace for trace in painted if "meta" in trace}
    assert (np.diff([means[k]["line"]["width"] for k in range(25)]) > 0).all()
    assert sum("fill" in trace for trace in painted) == 25
    assert (np.diff(arrows["x"])[::2] > 0).all()
    painted, (mean, _) = Plane().routes(
        scene, chosen=["lane 3"], colours=dict.fromkeys(scene, "#123456")
    )
    assert (mean["meta"]["pick"], mean["line"]["color"]) == (3, "#123456")
    assert sum("fill" in trace for trace in painted) == 1


def test_a_large_network_opens_on_its_traffic_and_compresses_no_route():
    scene = lanes(45)
    figure = gt.plots.paths(scene)
    assert sum(trace.fill == "toself" for trace in figure.data) == 40
    assert "the 40 busiest of 45 routes" in figure.layout.title.text
    assert 200 < figure.layout.yaxis.range[0] < 260
    assert not any("curves" in vars(model) for model in scene.values())


def test_angles_and_elastic_tracks_are_drawn_as_their_route_sees_them():
    tracks = [gt.Track((340 + 60 * U ** (1 + k / 8)) % 360) for k in range(8)]
    model = gt.learn(tracks, align="elastic", period=360)
    for trace in gt.plots.coordinates(model, tracks).select_traces({"name": "tracks"}):
        u, angles = np.array([trace.x, trace.y])[:, 1:-1]
        np.testing.assert_allclose(angles, model.mean(u)[:, 0], atol=4)


def test_a_wild_fix_does_not_shrink_the_routes_to_a_dot():
    near, wild = gt.Track([[0, 0], [50, 60]]), gt.Track([[0, 0], [1e7, 0]])
    x, y = limits(lanes(2), [near, wild])
    assert x[1] < 250 and y[1] > 60


def test_traffic_keeps_its_corners_and_is_broken_at_gaps():
    corner = np.r_[np.c_[U, 0 * U], np.c_[1 + 0 * U, U], [[5, 5], [6, 5]]]
    t = np.r_[np.arange(2 * len(U)), 9000, 9001]
    lone, blank = gt.Track([[3, 3]]), gt.Track([[0, 9], [np.nan, 9], [1, 9]])
    drawn = [
        np.c_[k["x"], k["y"]][1:-1].tolist()
        for k in Plane().traffic([gt.Track(corner, t), lone, blank])
    ]
    assert drawn == [[[0, 0], [1, 0], [1, 1]], [[5, 5], [6, 5]], [[3, 3], [3, 3]], [[0, 9], [1, 9]]]


def test_a_large_background_is_thinned_and_keeps_each_end():
    shown = traces.thinned([np.c_[np.arange(100), np.zeros(100)]] * 50_000)
    assert traces.MOST_POINTS / 2 < sum(map(len, shown)) <= traces.MOST_POINTS
    assert {(path[0, 0], path[-1, 0]) for path in shown} == {(0, 99)}


def test_large_coordinates_keep_their_detail_on_the_way_to_the_page():
    y = 5_000_000 + U
    (trace,) = json.loads(panels(Panel([traces.line(U, y)])).to_json())["data"]
    for sent, values in (trace["x"], U), (trace["y"], y):
        np.testing.assert_allclose(
            np.frombuffer(b64decode(sent["bdata"]), sent["dtype"]) - values, 0, atol=1e-6
        )


def test_a_y_label_is_not_repeated_beside_itself():
    layout = panels(*(Panel(y=name) for name in "aabaa"), columns=4).to_dict()["layout"]
    labels = [layout[f"yaxis{n}"]["title"]["text"] for n in ("", 2, 3, 4, 5)]
    assert labels == ["a", "", "b", "a", "a"]


def test_stacked_panels_and_columns_do_not_overlap():
    stack = [Panel(title="a", x="t"), Panel(title="b"), Panel()]
    layout = panels(Panel(), stack, widths=(2, 1), height=500).to_dict()["layout"]
    left, right = layout["xaxis"]["domain"], layout["xaxis2"]["domain"]
    assert left[1] < right[0] and np.ptp(left) == pytest.approx(2 * np.ptp(right))
    edges = np.ravel([layout[f"yaxis{n}"]["domain"] for n in (4, 3, 2)])
    assert (np.diff(edges) > 0).all() and edges[[0, -1]] == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"routes": None}, "nothing to draw"),
        ({"routes": bends(2)}, "Give tracks as tracks="),
        ({"tracks": [np.zeros((4, 3))]}, "number of dimensions"),
        ({"axes": (0, 2)}, "axes"),
        ({"axes": (0,)}, "two or three"),
        ({"level": 95}, "level"),
        ({"tiles": True}, "longitude and latitude"),
        ({"image": b"not a picture"}, "not an image"),
    ],
)
def test_what_cannot_be_drawn_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        gt.plots.paths(**{"routes": gt.learn(bends(3))} | settings)
