"""Chapter 1, copied out of the checkout and run live in JupyterLab. The tests follow one reader."""

import json
import os
import secrets
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from dashboard.driver import served

CHAPTER = Path(__file__).parents[2] / "notebooks" / "01_gp_regression.ipynb"
PATIENCE = 90_000
# As on a busy computer, no widget loads within the time that anywidget allows.
MISS_DEADLINES = "AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 0)"
# JupyterLab draws only the cells in view unless told otherwise.
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false"},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The address of the chapter in a JupyterLab with settings of its own."""
    tmp_path = tmp_path_factory.mktemp("lab")
    folder = tmp_path / "tutorial"
    folder.mkdir()
    shutil.copy(CHAPTER, folder)
    for name, values in SETTINGS.items():
        file = tmp_path / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    token = secrets.token_hex()
    private = {
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
        "JUPYTER_TOKEN": token,
    }
    options = [
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    launcher = ("-m", "jupyterlab")
    with served(*options, launcher=launcher, cwd=folder, env=os.environ | private) as server:
        yield f"http://127.0.0.1:{server.port}/lab/tree/{CHAPTER.name}?token={token}"


@pytest.fixture(scope="module")
def page(browser, lab):
    """The chapter after Run All, in a narrow window of a browser that is short of time."""
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.set_default_timeout(PATIENCE)
    page.add_init_script(MISS_DEADLINES)
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    browser_tools = page.context.new_cdp_session(page)
    browser_tools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    command(page, "notebook:run-all-cells")
    browser_tools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    yield page
    page.close()


def command(page, name):
    page.evaluate(f"async () => void (await jupyterapp.commands.execute('{name}'))")


def explorer(page):
    found = page.locator(".gp-explorer", has_text="Clear readings")
    found.locator("[data-paints]").scroll_into_view_if_needed()
    return found


def says(explorer, text):
    expect(explorer.locator(".gtitle")).to_contain_text(text, timeout=PATIENCE)


def test_run_all_draws_every_figure_once(page):
    expect(page.locator(".gp-plot[data-paints]:has(.js-fill)")).to_have_count(2, timeout=PATIENCE)
    expect(page.locator(".gp-still:visible")).to_have_count(0)
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    # Plain figures are live too, and no longer the stored pictures.
    expect(page.locator(".jp-RenderedPlotly .main-svg").first).to_be_attached(timeout=PATIENCE)


def test_a_narrow_window_cuts_nothing_off(page):
    output = page.locator(".jp-OutputArea-output", has_text="Clear readings").bounding_box()
    figure = explorer(page).locator(".main-svg").first.bounding_box()
    assert 0.95 * output["width"] < figure["width"] < 800
    assert figure["x"] + figure["width"] <= output["x"] + output["width"] + 1


def test_a_slider_and_a_click_change_the_figure(page):
    live = explorer(page)
    band = live.locator(".js-fill").first
    says(live, "Readings: 3.")
    before = band.get_attribute("d")
    live.get_by_role("slider").first.press("End")
    expect(band).not_to_have_attribute("d", before, timeout=PATIENCE)
    live.get_by_role("button", name="Clear readings").click()
    says(live, "Readings: 0.")
    live.locator(".nsewdrag").click(position={"x": 400, "y": 60}, force=True)
    says(live, "Readings: 1.")
    # What the kernel raises outside a cell appears only in this log.
    command(page, "logconsole:open")
    expect(page.locator(".jp-LogConsolePanel")).to_contain_text("No log messages")
    command(page, "logconsole:open")


def test_after_a_reload_the_figure_agrees_with_its_sliders(page):
    live = explorer(page)
    before = live.locator(".gtitle").text_content()
    live.get_by_role("slider").nth(1).press("End")
    live.locator(".nsewdrag").click(position={"x": 200, "y": 90}, force=True)
    expect(live.locator(".gtitle")).not_to_contain_text(before[:12], timeout=PATIENCE)
    title = live.locator(".gtitle").text_content()
    command(page, "docmanager:save")
    page.reload()
    says(explorer(page), title)
    expect(explorer(page).get_by_role("slider").nth(1)).to_have_attribute("aria-valuenow", "3.0")


def test_with_its_kernel_gone_a_saved_chapter_shows_still_figures(page):
    command(page, "docmanager:save")
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.reload()
    error = page.get_by_text("model not found").first
    error.wait_for(state="attached")
    expect(error).to_be_hidden()
    cell = page.locator(".jp-OutputArea", has_text="Interactive when run: length scale")
    expect(cell.locator(".gp-still")).to_be_visible()
    cell.scroll_into_view_if_needed()
    expect(cell.locator(".main-svg, img.plot-img").locator("visible=true").first).to_be_visible()
