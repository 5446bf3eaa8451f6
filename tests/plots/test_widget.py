"""The widget in a browser."""

import numpy as np
import pytest

from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Panel, panels, saying
from plots.page import Page

SQUARE = {"x_range": (0, 10), "y_range": (0, 10)}


def square(*data, key="", **settings):
    return panels(Panel(data, **SQUARE, **settings), height=None, key=key)


@pytest.fixture(scope="module")
def opened(browser):
    return Page(browser, saying("Nothing <b>yet</b>"))


@pytest.fixture
def show(opened, request):
    def show(figure):
        opened.plot.show(figure)
        opened.sync()
        return opened

    show(panels(height=None, key=request.node.name))
    return show


def test_a_click_reports_the_place_and_the_nearest_trace(show):
    low = traces.pickable(traces.line([0, 10], [2, 2]), "low", "<b>low</b>")
    high = traces.pickable(traces.line([0, 5, 10], [8, 8, 8]), 7)
    page = show(square(high, painted=[low]))
    clicks = page.heard("click")
    for point in (6, 8.05), (9, 5), (3, 2):
        page.drag(point)
    assert [(click.pick, click.index) for click in clicks] == [(7, 1), (None, None), ("low", 0)]
    np.testing.assert_allclose(clicks[1].point, [9, 5], atol=0.03)
    page.tab.mouse.move(*page.pixel(4, 2))
    assert page.tab.locator(".tip").inner_text() == "<b>low</b>"


def test_a_stroke_has_its_points_and_their_times_and_does_not_zoom(show):
    page = show(square(sketch=True))
    strokes, corner = page.heard("stroke"), page.pixel(10, 10)
    page.drag((1, 1), (4, 2), (8, 7), pause=200)
    assert [stroke.done for stroke in strokes[:1] + strokes[-1:]] == [False, True]
    np.testing.assert_allclose(strokes[-1].points[:3], [(1, 1), (4, 2), (8, 7)], atol=0.03)
    assert strokes[-1].t[0] == 0 and (np.diff(strokes[-1].t[:3]) > 0.19).all()
    assert page.pixel(10, 10) == corner


def test_a_handle_is_dragged(show):
    page = show(square(traces.handles([2, 5], [2, 5], pick="via")))
    drags = page.heard("drag")
    page.drag((5, 5), (6, 6), (7, 3))
    assert (drags[-1].pick, drags[-1].index, drags[-1].done) == ("via", 1, True)
    np.testing.assert_allclose(drags[-1].point, [7, 3], atol=0.03)


def test_the_zoom_lasts_while_the_key_does_and_the_painted_layers_follow(show):
    patch = [traces.area([4, 6, 6, 4], [4, 4, 6, 6], "#ff0000")]
    page = show(square(behind=patch))
    whole = page.pixel(4, 4)
    page.drag((3, 3), (5, 5), (7, 7))
    show(square(traces.dots([5], [5]), behind=patch))
    assert page.pixel(4, 4)[0] < whole[0] - 50
    assert page.colour("behind", 4.1, 4.1)[0] == 255 and page.colour("behind", 3.9, 4.1)[3] == 0
    assert show(square(key="another")).pixel(4, 4) == whole
    assert page.colour("behind", 5, 5)[3] == 0


def test_the_figure_follows_the_width(show):
    page = show(square())
    page.tab.set_viewport_size({"width": 500, "height": 600})
    page.tab.locator(".main-svg[width='500']").first.wait_for()
    page.tab.set_viewport_size({"width": 900, "height": 600})
    page.tab.locator(".main-svg[width='900']").first.wait_for()
    assert 850 < page.pixel(10, 0)[0] < 900


def test_a_panel_in_space_stands_beside_a_flat_one(show):
    helix = np.transpose([np.cos(t := np.linspace(0, 9)), np.sin(t), t])
    space = Panel([traces.polylines([helix])], x="x", y="y", z="z")
    page = show(panels(space, Panel(**SQUARE), height=None))
    page.tab.locator("#scene canvas").wait_for()
    clicks = page.heard("click")
    page.drag((3, 4, 1))
    assert clicks[0].panel == 1
    np.testing.assert_allclose(clicks[0].point, [3, 4], atol=0.05)
