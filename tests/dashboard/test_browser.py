"""Every view in Chromium. The tests share one server and one page, and each loads its own data."""

import io
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gptraj_nb as gt
from dashboard.driver import GRAPH, Tab, served, wait_for, write_big_csv
from gptraj_nb.dashboard.sources import FERRY, HARBOUR

NORTH, SOUTH = "to Manhattan", "to Staten Island"
VIEWS = ["Live", "Draw", "Adapt", "Edit", "Pooled vs combined", "Online", "Local kernels", "Data"]
# How many pixels of a canvas are painted, and how many of those in the red of a flagged trip.
INK_ON = """(name) => {
    const canvas = document.querySelector(`canvas.${name}`);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const red = (i) => data[i - 3] > 170 && data[i - 2] < 40 && data[i - 1] < 60;
    const painted = data.map((value, i) => i % 4 === 3 && value ? 1 + red(i) : 0);
    return [1, 2].map((least) => painted.filter((value) => value >= least).length);
}"""
CLIPPED = """() => [...document.querySelectorAll(
    ".gptraj :is(button, select, label, .keyed, td, th, .gptraj-side, .gptraj-toolbar), .gptraj"
)].filter((el) => el.clientWidth && !el.closest(".sideways") && (
    el.scrollWidth > el.clientWidth + 1 || el.getBoundingClientRect().right > innerWidth
)).map((el) => el.textContent.slice(0, 60))"""


def png(width, height):
    Image.new("RGB", (width, height), "green").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def results(tab):
    return pd.read_csv(tab.download("Results (CSV)"), encoding="utf-8-sig", dtype={"id": str})


def saved(tab):
    return gt.load(tab.download("Model (JSON)"))


@pytest.fixture(scope="module")
def neighbour():
    """Another site on this machine. It answers with a tile, and `asked` lists the paths."""

    class Tile(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(png(256, 256) if self.path.endswith(".png") else b"<html></html>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Tile) as site:
        site.asked, site.url = [], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture(scope="module")
def server(neighbour):
    tiles = {"GPTRAJ_TILES": neighbour.url + "/{z}/{x}/{y}.png"}
    with served("dashboard", env=os.environ | tiles) as running:
        yield running


@pytest.fixture(scope="module")
def shared(browser, server):
    tab = Tab(browser, server.url)
    tab.opened_on = tab.says("trips", ".summary")
    yield tab
    tab.close()


@pytest.fixture
def tab(shared, server):
    shared.faults.clear()
    yield shared
    assert shared.faults == [] and "Traceback" not in server.log.read_text()


@pytest.fixture
def harbour(tab):
    if HARBOUR not in tab.says("trips", ".summary"):
        tab.load(HARBOUR)
    tab.visit("Routes")
    tab.pick("Route", "All routes")
    tab.says("All routes", ".gp-plot")
    return tab


@pytest.fixture
def ferry(tab):
    tab.load(FERRY)
    return tab


def test_it_opens_on_the_harbours_network(harbour):
    tab = harbour
    assert HARBOUR in tab.opened_on
    assert re.search(r"140 recordings gave [\d,]+ trips: .*stops.*one-offs", tab.says("gave"))
    counts = list(map(int, tab.page.locator("tr:has([data-pick]) td + td").all_inner_texts()))
    assert len(counts) > 100 and counts == sorted(counts, reverse=True)
    assert tab.page.evaluate(INK_ON, "behind")[0] > 5000

    red = tab.page.evaluate(INK_ON, "painted")[1]
    tab.control("Flagged trips").uncheck()
    wait_for(lambda: tab.page.evaluate(INK_ON, "painted")[1] < red / 10)
    tab.control("Flagged trips").check()
    flagged = []
    for rate in ("10%", "1%"):
        tab.pick("False alarms", rate)
        flagged.append(results(tab)["flagged"].sum())
        tab.says(f"Flagged: {flagged[-1]:,}.")
    assert flagged[0] > 1.5 * flagged[1] > 0


def test_a_route_is_picked_in_the_list_or_on_the_map(ferry):
    middle = np.median(ferry.drawn(SOUTH), axis=0, keepdims=True)
    ferry.page.locator("[data-pick]", has_text=NORTH).click()
    ferry.says(NORTH, ".gp-plot")
    ferry.pick("Route", "All routes")
    mean = ferry.drawn(SOUTH)
    ferry.page.mouse.click(*ferry.pixels(mean[[np.abs(mean - middle).sum(axis=1).argmin()]])[0])
    ferry.says(SOUTH, "[aria-pressed=true]")
    assert ferry.control("Route").input_value().replace("\xa0", " ") == SOUTH


def test_a_click_on_the_ferry_picks_it_among_the_flagged_trips(harbour):
    middle = gt.datasets.ferry()[0].degrees().mean(axis=0)
    harbour.page.mouse.click(*harbour.pixels([middle])[0])
    harbour.says("This route, in metres")
    assert int(harbour.page.locator("tr:has([aria-pressed=true]) td + td").inner_text()) > 50


def test_downloads_have_dates_every_id_and_geojson(harbour):
    table = results(harbour)
    assert set(table["id"]) == {str(track.id) for track in gt.datasets.harbour()}
    assert (pd.to_datetime(table["start"]).dt.year == 2020).all()
    features = json.loads(harbour.download("Routes (GeoJSON)").read_text())["features"]
    lines = [each["geometry"] for each in features if each["geometry"]["type"] == "LineString"]
    assert f"{len(lines)} routes" in harbour.says("routes", ".summary")
    np.testing.assert_allclose(lines[0]["coordinates"][0], [-74, 40.7], atol=0.3)


def test_street_tiles_come_only_when_asked_for(ferry, neighbour):
    assert not [path for path in neighbour.asked if path.endswith(".png")]
    ferry.control("Street map (reveals the place)").check()
    wait_for(lambda: ferry.page.evaluate(INK_ON, "images")[0] > 50_000)
    ferry.load(FERRY)
    wait_for(lambda: ferry.page.evaluate(INK_ON, "images")[0] == 0)
    assert all(url.startswith(neighbour.url) for url in ferry.faults)
    ferry.faults.clear()


def test_nothing_is_clipped_at_1024_pixels(harbour):
    harbour.page.set_viewport_size({"width": 1024, "height": 768})
    try:
        for title in [*VIEWS, "Routes"]:
            harbour.visit(title)
            assert harbour.page.evaluate(CLIPPED) == [], title
            assert harbour.page.locator("[role=alert]").count() == 0, title
    finally:
        harbour.page.set_viewport_size({"width": 1366, "height": 768})


def test_k_samples_and_alignments(ferry):
    tab = ferry
    tab.pick("Route", SOUTH)
    tab.says(SOUTH, ".gp-plot")
    tab.control("Support points").check()
    rings = tab.drawn("support points")
    tab.slide("Support points K", 6)
    assert len(tab.drawn("support points", unlike=rings)) == 4
    tab.control("Support points").uncheck()
    tab.control("Strangest trips").select_option(index=1)
    assert len(tab.drawn("the trip picked")) > 5
    tab.pick("Alignment", "elastic")
    tab.says("aligned by elastic")
    assert saved(tab).align == "elastic"


def test_the_teaching_views_use_only_the_routes_own_trips(ferry):
    tab = ferry
    tab.visit("Edit")
    tab.pick("Route", NORTH)
    tab.click("Remove")
    tab.visit("Pooled vs combined")
    band = tab.drawn("Pooled, function band")
    tab.slide("Number of trips", 60)
    assert tab.drawn("Pooled, function band", unlike=band)[:, 1].std() < band[:, 1].std()
    east = re.findall(r"([\d.]+)%", tab.says("Learned from 60 trips", ".gptraj-side"))
    assert float(east[0]) < 50 and float(east[2]) > 90
    tab.pick("Coordinate", "north (m)")
    assert re.findall(r"([\d.]+)%", tab.says("checked on north", ".gptraj-side")) != east
    assert (tab.drawn("unseen, inside")[:, 0] == 1).sum() > 25

    tab.visit("Online")
    tab.click("Reset")
    total = int(re.search(r"1 of (\d+)", tab.says("1 of ", ".figure"))[1])
    assert 100 <= total <= 105
    tab.slide("Support points K", 5)
    tab.says("5 of ", ".figure")
    for _ in range(27):
        tab.click("Step")
    side = tab.says("32 of ", ".gptraj-side")
    errors = wait_for(lambda: (e := tab.drawn("error, paper's recursion").tolist())[31:] and e)
    assert errors[-1][0] == 32 and f"{errors[-1][1]:.2g}" in side.split()
    tab.click("Play")
    wait_for(lambda: len(tab.drawn("error, exact update")) > 36)
    tab.click("Pause")

    tab.visit("Local kernels")
    scales = tab.drawn("Length scale")
    assert scales[:, 1].max() > 3 * scales[:, 1].min()
    tab.slide("Step (points)", 10)
    assert len(tab.drawn("Length scale", unlike=scales)) > len(scales)


def test_a_name_and_its_trips_stay_together(tab, lanes):
    table = pd.read_csv(io.BytesIO(lanes(list("abcd")))).drop(columns="label")
    tab.learn(("lanes.csv", table.to_csv(index=False).encode()))
    tab.visit("Edit")
    tab.pick("Route", "route 3")
    tab.control("New name").fill("Köln")
    tab.click("Rename")
    before = results(tab)
    tab.click("Split")
    tab.says("40 trips · 5 routes", ".summary")
    tab.click("Join")
    tab.says("32 trips · 4 routes", ".summary")
    tab.visit("Routes")
    tab.pick("Alignment", "elastic")
    tab.says("aligned by elastic")
    after = results(tab)
    assert after["id"].is_unique and (before["route"] == "Köln").sum() == 8
    assert after["route"].tolist() == before["route"].replace("Köln", "Köln (1)").tolist()
    assert tab.download("Results (CSV)").read_bytes().startswith(b"\xef\xbb\xbfid,")


def test_a_double_click_is_one_action(tab, lanes):
    def twice(name, summary):
        tab.button(name).dblclick()
        tab.visit("Local kernels")
        assert summary in tab.says("trips", ".summary")
        assert tab.page.locator("[role=alert]").count() == 0

    tab.load(FERRY)
    tab.upload(("lanes.csv", lanes(list("abcd"))))
    twice("Learn routes", "32 trips · 4 routes")
    tab.click("Undo learn lanes.csv")
    tab.says(FERRY, ".summary")
    tab.click("Redo learn lanes.csv")
    for action, route, summary in [
        ("Split", "a", "40 trips · 5 routes"),
        ("Join", "a (1)", "32 trips · 4 routes"),
        ("Merge", "b", "32 trips · 3 routes"),
        ("Remove", "d", "32 trips · 2 routes"),
    ]:
        tab.visit("Edit")
        tab.pick("Route", route)
        if action == "Merge":
            tab.says(route, "[aria-pressed=true]")
            tab.pick("Second route", "c")
        twice(action, summary)
    tab.visit("Draw")
    tab.draw(np.linspace([3, 5], [27, 6], 12))
    twice("Add to model", "33 trips")


def test_undo_takes_back_the_last_thing_and_names_it(ferry):
    tab = ferry
    tab.visit("Edit")
    tab.pick("Route", NORTH)
    tab.control("New name").fill("inbound")
    tab.click("Rename")
    tab.visit("Routes")
    for support in (4, 5):
        tab.slide("Support points K", support)
    tab.upload(("wrong.csv", b"name,age\nA,3\nB,4\n"))
    tab.click("Undo upload wrong.csv")
    tab.says("Undid: upload wrong.csv")
    assert not tab.button("Learn routes").count() and saved(tab)["inbound"].support == 5
    tab.click("Undo change of K")
    assert saved(tab)["inbound"].fixed_support is None
    tab.click(f"Undo renaming of {NORTH}")
    assert NORTH in saved(tab)
    tab.click(f"Redo renaming of {NORTH}")
    assert "inbound" in saved(tab)


def test_opposite_routes_are_neither_merged_nor_joined(ferry):
    ferry.visit("Edit")
    ferry.pick("Route", NORTH)
    ferry.says(NORTH, "[aria-pressed=true]")
    ferry.pick("Second route", SOUTH)
    for action, refusal in [("Merge", "opposite"), ("Join", "No trip runs on")]:
        ferry.click(action)
        ferry.says(refusal, "[role=alert]")
    ferry.says("218 trips · 2 routes", ".summary")


def test_live_replays_objects_arrivals_and_alarms(ferry):
    tab, day = ferry, gt.datasets.ferry()[:3]
    table = day.to_frame()
    table.loc[table["id"] == day[1].id, "longitude"] += 0.03
    table["t"] -= table.groupby("id")["t"].transform("min") - table["t"][0]
    table["t"] += pd.to_timedelta(table["id"].factorize()[0], "min")
    tab.upload(("now.csv", table.drop(columns="label").to_csv(index=False).encode()))
    tab.says("now.csv", "h3")
    tab.click("Score against model")
    tab.visit("Live")
    handle = tab.slider("Time").get_by_role("slider")
    tab.slider("Time").locator(".noUi-base").click()
    side = tab.says(re.compile(rf"1 alarm.*{day[1].id}: no route", re.S), ".gptraj-side")
    assert "3 under way" in side.lower() and tab.page.evaluate(INK_ON, "painted")[0] > 1000
    arrivals = pd.to_timedelta(re.findall(r"(\d\d:\d\d:\d\d)\n", side)[:2])
    ends = table.groupby("id")["t"].max().drop(day[1].id).sort_values()
    assert abs(arrivals - (ends - ends.dt.normalize()).array).max() < pd.Timedelta(minutes=4)

    objects, middle = tab.drawn("objects"), float(handle.get_attribute("aria-valuenow"))
    tab.click("Play")
    assert len(tab.drawn("objects", unlike=objects))
    wait_for(lambda: float(handle.get_attribute("aria-valuenow")) > 1.9 * middle)


def test_a_slow_stroke_gets_a_forecast_and_a_shared_lane_shared_odds(ferry):
    tab, mean = ferry, ferry.drawn(NORTH)
    tab.visit("Draw")
    steps = np.linspace(0, 0.8 * (len(mean) - 1), 150)
    path = np.transpose([np.interp(steps, np.arange(len(mean)), each) for each in mean.T])
    tab.draw(path + np.random.default_rng(0).normal(0, 1.5e-4, path.shape), pause=10)
    wait_for(lambda: np.allclose(tab.drawn("your track")[-1], path[-1], atol=1e-3))
    np.testing.assert_allclose(tab.drawn("forecast")[-1], mean[-1], atol=3e-3)
    assert re.search(rf"{NORTH}\s+(100|9\d)", tab.says("normal: within", ".gptraj-side"))

    rng, u = np.random.default_rng(0), np.linspace(0, 1, 30)
    fork = [
        gt.Track(np.c_[100 * u, 60 * turn * np.maximum(u - 0.5, 0)] + noise, u, label=turn)
        for turn in (-1, 0, 1)
        for noise in rng.normal(0, 1, (40, 1, 2)) + rng.normal(0, 0.2, (40, 30, 2))
    ]
    tab.learn(("fork.csv", gt.Tracks(fork).to_frame().to_csv(index=False).encode()))
    tab.visit("Draw")
    tab.draw(np.linspace([0, 0], [35, 0], 20))
    wait_for(lambda: abs(tab.drawn("your track")[-1, 0] - 35) < 1)
    shares = [float(text[:-1]) for text in tab.page.locator(".bar b").all_inner_texts()]
    assert len(shares) == 3 and 20 < min(shares) <= max(shares) < 50


def test_via_points_are_dragged_and_tracks_turn_in_3d(tab, lanes):
    tab.learn(("solid.csv", lanes(coords="xyz")))
    tab.visit("Adapt")
    mean = tab.drawn("adapted")
    goal = mean[-1] + [0, 2]
    tab.draw(np.linspace(mean[-1], goal, 5))
    wait_for(lambda: np.allclose(tab.drawn("adapted")[[0, -1]], [mean[0], goal], atol=0.1))
    tab.visit("Routes")
    tab.pick("Plane", "x, y, z in 3-D")
    tab.page.wait_for_selector(".gl-container canvas")
    assert tab.page.evaluate(f"{GRAPH}.data.find((trace) => trace.name === 'far').z.length") > 20
    tab.control("Plane").select_option(index=0)
    tab.page.wait_for_selector(".gl-container canvas", state="detached")


def test_an_image_lies_behind_a_cameras_tracks(tab, lanes):
    tab.learn(("pixels.csv", lanes()))
    tab.upload(("street.png", png(40, 30)))
    wait_for(lambda: tab.page.evaluate(INK_ON, "images")[0] > 50_000)
    top, bottom = tab.pixels([[0, 0], [0, 30]])
    assert top[1] < bottom[1]
    tab.control("Camera view, with y down").uncheck()
    wait_for(lambda: tab.page.evaluate(INK_ON, "images")[0] == 0)


def test_big_bad_and_saved_files(ferry, tmp_path, lanes):
    tab = ferry
    tab.upload(("empty.csv", b""))
    tab.says("empty.csv: The file is empty", "[role=alert]")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(251_000_000)
    tab.upload(tmp_path / "huge.csv")
    tab.says("huge.csv is too large", "[role=alert]")
    tab.says("218 trips", ".summary")

    count = write_big_csv(tmp_path / "big.csv", 11)
    assert (tmp_path / "big.csv").stat().st_size > 10 * 2**20
    tab.learn(tmp_path / "big.csv")
    tab.says(f"{count:,} trips · 2 routes", ".summary")
    learned, model = tab.drawn("route 1"), tab.download("Model (JSON)")
    tab.load(FERRY)
    tab.upload(model)
    np.testing.assert_allclose(tab.drawn("route 1"), learned)

    tab.upload(("day.csv", lanes()), ("day.csv", lanes(["other"])))
    tab.says("2 files: 480 rows")
    tab.click("Score against model")
    tab.says("24 trips", ".summary")
    table = results(tab)
    assert table["flagged"].all() and table["id"].nunique() == 24


def test_pickers_settle_what_the_reader_cannot(tab, lanes):
    table = pd.read_csv(io.BytesIO(lanes())).drop(columns="label")
    moments = pd.Timestamp("2024-05-01 23:59:00") + pd.to_timedelta(10 * (table.index % 20), "s")
    odd = table.drop(columns="t").assign(dag=moments.date, klokke=moments.time)
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        table[:160].to_excel(writer, sheet_name="Monday", index=False)
        odd.astype({"dag": str, "klokke": str}).to_excel(writer, sheet_name="Tuesday", index=False)
    tab.upload(("week.xlsx", book.getvalue()))
    tab.says("Choose under “Sheet”", "[role=alert]")
    tab.pick("Sheet", "Tuesday")
    tab.says("week.xlsx: 320 rows")
    tab.pick("Time column", "dag")
    tab.says("Undo choice of Time column")
    tab.pick("Second time column", "klokke")
    tab.click("Learn routes")
    tab.says("16 trips · 2 routes", ".summary")
    assert set(results(tab)["end"]) == {"2024-05-02 00:02:10"}

    restarting = table.assign(vehicle_id=table["id"] // 4, trip_id=table["id"] % 4)
    tab.upload(("fleet.csv", restarting.drop(columns="id").to_csv(index=False).encode()))
    tab.says("fleet.csv: 320 rows")
    tab.click("Learn routes")
    assert "=" not in tab.says("'trip_id' as the id", "[role=alert]")
    tab.page.locator(".gptraj-doubt button", has_text="+").click()
    tab.says("16 tracks", ".gptraj-side")


def test_users_text_stays_text(tab, lanes):
    image, link = "<img src=x onerror=alert(1)>", "<a href='x'>$a$</a>"
    content = lanes([image, link], ids={0: image}).replace(b",x,", b",<b>x</b>,", 1)
    tab.upload((f"{image}.csv", content))
    tab.says(image, ".preview")
    for label, column in [("X or longitude", "<b>x</b>"), ("Y or latitude", "y")]:
        tab.pick(label, column)
    tab.pick("Z (optional)", "none")
    tab.click("Learn routes")
    tab.says(f"{image}.csv", ".summary")
    tab.says("<b>x</b>", ".gp-plot")
    tab.pick("Route", link)
    tab.says(link, ".gp-plot")
    for title in ("Edit", "Live", "Draw", "Adapt", "Routes"):
        tab.visit(title)
        assert tab.page.locator(".gptraj :is(img, a[href], .gp-plot a)").count() == 0


def test_another_site_gets_no_kernel(browser, server, neighbour):
    page = browser.new_page()
    page.goto(neighbour.url)
    for script in ("new Image().src = url", "location = url"):
        with page.expect_event("request") as asked:
            page.evaluate(f"(url) => {{ {script} }}", server.url)
        reply = asked.value.response()
        assert reply is None or reply.status == 403
    page.get_by_role("link", name="Open the dashboard").wait_for()
    page.close()


def test_a_reload_asks_first_and_reads_the_file_again(browser, tmp_path, lanes):
    file = tmp_path / "lanes.csv"
    file.write_bytes(lanes(["old"]))
    with served("dashboard", file) as server:
        file.write_bytes(lanes(["a", "b"]))
        # As on a busy CPU, every widget's script misses anywidget's deadline.
        tab = Tab(
            browser, server.url, "AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 0)"
        )
        tab.says("16 trips · 2 routes", ".summary")
        tab.visit("Edit")
        tab.pick("Route", "a")
        tab.click("Split")
        tab.says("3 routes", ".summary")

        tab.leave = False
        tab.page.evaluate("setTimeout(() => location.reload())")
        wait_for(lambda: tab.page.evaluate("1") and tab.asked)
        tab.click("Join")
        tab.says("2 routes", ".summary")

        tab.download("Model (JSON)")
        tab.says("Downloaded")
        file.write_bytes(lanes(["a", "b", "c"]))
        tab.page.reload(wait_until="commit")
        tab.says("24 trips · 3 routes", ".summary")
        assert tab.asked == 1
        tab.close()
