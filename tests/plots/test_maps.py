"""Maps, street tiles and cameras' images."""

import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from threading import Thread

import numpy as np
import pytest
from PIL import Image
from pyproj import Geod, Transformer

import gptraj_nb as gt
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Panel, panels
from gptraj_nb.plots.ground import Camera, Map, Tiles
from plots.page import Page, plain

OSLO = gt.Frame(10.75, 59.9)
AROUND = {"x_range": (-3000, 3000), "y_range": (-2000, 2000)}
LINE = traces.line([-2000, 2000], [0, 1000])


def on(ground, **settings):
    return panels(Panel([LINE], ground=ground, **AROUND | settings), height=None)


def tile_at(longitude, latitude, zoom):
    x, y = Transformer.from_crs(4326, 3857, always_xy=True).transform(longitude, latitude)
    return (np.array([x, -y]) / (2 * np.pi * 6_378_137) + 0.5) * 2**zoom


@pytest.fixture
def provider():
    """Tiles on this computer, red and blue like a chessboard. `asked` has each (z, x, y)."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(tile := tuple(map(int, re.findall(r"\d+", self.path))))
            file = BytesIO()
            Image.new("RGB", (256, 256), "red" if sum(tile[1:]) % 2 else "blue").save(file, "PNG")
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(file.getvalue())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}" + "/{z}/{x}/{y}.png"
        yield Tiles(url, "© <b>Chess</b>"), asked
        server.shutdown()


def test_a_map_is_in_degrees_with_a_true_shape_and_scale_bar():
    tracks = gt.datasets.ferry()
    figure = gt.plots.paths(model := gt.learn(tracks.labelled("to Manhattan")), tracks)
    (mean,), (bar,), layout = (
        figure.select_traces({"name": "mean"}),
        figure.layout.shapes,
        figure.layout,
    )
    np.testing.assert_allclose([mean.x[-1], mean.y[-1]], model.to_degrees(model.mean(1))[0])
    assert (layout.xaxis.title.text, layout.yaxis.title.text) == ("longitude", "latitude")
    assert layout.yaxis.scaleratio == pytest.approx(1 / np.cos(np.radians(40.67)), rel=1e-3)
    middle = np.mean(layout.yaxis.range)
    length = Geod(ellps="WGS84").line_length([bar.x0, bar.x1], [middle, middle])
    assert layout.annotations[0].text == "2 km" and length == pytest.approx(2000, rel=0.005)


def test_a_map_is_not_torn_at_the_date_line():
    figure = on(Map(gt.Frame(179.999, -17))).to_dict()
    assert 0 < np.diff(figure["data"][0]["x"])[0] < 0.05
    assert {"179.98°", "180°", "−179.98°"} <= set(figure["layout"]["xaxis"]["ticktext"])


def test_the_scale_bar_of_a_continent_says_where_it_holds():
    figure = on(Map(gt.Frame(0, 45)), x_range=(-1e5, 1e5), y_range=(-2e6, 2e6))
    assert figure.to_dict()["layout"]["annotations"][0]["text"].endswith(" km at latitude 45°")


def test_street_tiles_are_off_by_default_and_credited_when_on():
    tracks = gt.datasets.ferry()[:3]
    assert "://" not in gt.plots.paths(tracks=tracks).to_json().replace("\\u002f", "/")
    layout = gt.plots.paths(tracks=tracks, tiles=True).layout
    assert 4 <= len(layout.images) <= 40
    assert layout.annotations[-1].text == "© OpenStreetMap contributors"


@pytest.mark.parametrize("view", [[[10.7, 10.8], [59.9, 59.93]], [[170, 195], [-30, -10]]])
def test_tiles_cover_the_view_and_lie_where_web_mercator_has_them(view):
    images = Tiles("{z} {x} {y}").images(np.array(view))
    for image in images:
        zoom, x, y = map(int, image["source"].split())
        inside = image["x"] + 1e-7, image["y"]
        np.testing.assert_allclose(tile_at(*inside, zoom), [x, y], atol=1e-3)
    first, last = images[0], images[-1]
    assert first["x"] <= view[0][0] and last["x"] + last["sizex"] >= view[0][1]
    assert first["y"] >= view[1][1] and last["y"] - last["sizey"] <= view[1][0]


def test_by_default_a_map_requests_nothing_and_reports_clicks_in_metres(browser):
    page = Page(browser, on(Map(OSLO)))
    clicks = page.heard("click")
    page.drag((1500, -500))
    np.testing.assert_allclose(clicks[0].point, [1500, -500], atol=15)
    assert page.requests == []
    assert plain(browser, gt.plots.paths(tracks=gt.datasets.ferry()[:3])) == []


def test_tiles_and_the_scale_bar_follow_the_zoom(browser, provider):
    tiles, asked = provider
    page = Page(browser, on(Map(OSLO, tiles)))
    notes = page.tab.locator(".annotation-text")
    assert notes.all_text_contents() == ["1 km", "© <b>Chess</b>"]
    page.wait_for_images()
    first = max(asked)[0]
    page.drag((-300, -200), (0, 0), (300, 200))
    page.wait_for_images()
    zoom = max(asked)[0]
    assert zoom >= first + 3 and notes.first.text_content() == "100 m"
    for point in (-250, -150), (0, 50), (200, 0), (100, 150):
        odd = tile_at(*OSLO.to_degrees(point), zoom).astype(int).sum() % 2
        assert page.colour("images", *point)[:3] == ([255, 0, 0] if odd else [0, 0, 255])


def test_a_plain_figure_fetches_the_same_tiles(browser, provider):
    tiles, asked = provider
    figure = gt.plots.paths(tracks=gt.datasets.ferry()[:3], tiles=tiles)
    assert set(plain(browser, figure)) == {image.source for image in figure.layout.images}


def test_a_cameras_image_lies_under_its_pixels_with_y_down(browser, tmp_path):
    pixels = np.zeros((300, 4000, 3), np.uint8)
    pixels[:150, :, 0] = pixels[150:, 2000:, 2] = 255
    Image.fromarray(pixels).save(tmp_path / "frame.png")
    page = Page(browser, on(Camera(tmp_path / "frame.png"), x_range=(0, 4000), y_range=(0, 300)))
    page.wait_for_images()
    assert page.pixel(0, 300)[1] > page.pixel(0, 0)[1]
    for point in (100, 50), (1900, 250), (2100, 250):
        np.testing.assert_allclose(page.colour("images", *point)[:3], pixels[point[::-1]], atol=9)
    assert page.requests == []


def test_paths_frames_the_image_and_y_down_needs_none():
    tracks = [np.array([[10, 20], [30, 40]])]
    layout = gt.plots.paths(tracks=tracks, image=np.ones((48, 64))).layout
    assert (layout.xaxis.range, layout.yaxis.range) == ((0, 64), (48, 0))
    assert np.diff(gt.plots.paths(tracks=tracks, y_down=True).layout.yaxis.range) < 0
    with pytest.raises(ValueError, match="in pixels"):
        gt.plots.paths(tracks=gt.datasets.ferry()[:1], y_down=True)
