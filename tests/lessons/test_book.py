"""The book, built as `make site` builds it, and read from disk."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
CHAPTERS = [path.stem for path in sorted(ROOT.glob("notebooks/[0-9][0-9]_*.ipynb"))]
NEED_DATA = {"04": "mocap", "07": "cross"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("myst_nb", reason="needs the book extra")
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, ROOT / "book" / "build.py", folder], check=True)
    return folder


@pytest.fixture
def page(browser):
    """A tab that must raise nothing, and find all its files on disk."""
    tab, problems = browser.new_page(offline=True), []
    tab.on("pageerror", problems.append)
    tab.on("requestfailed", lambda request: problems.append(request.url))
    yield tab
    tab.close()
    assert problems == []


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_slider_moves_each_figure(site, page, chapter, request):
    if data_set := NEED_DATA.get(chapter[:2]):
        request.getfixturevalue(data_set)
    path = site / "notebooks" / f"{chapter}.html"
    assert path.stat().st_size < 5_000_000
    page.goto(path.as_uri())
    assert (explorers := page.locator(".frames").all())
    for explorer in explorers:
        drawn = set()
        for key in ("Home", "End"):
            explorer.get_by_role("slider").last.press(key)
            lines = explorer.locator(".js-line, .js-fill, .point")
            drawn.add(str(lines.evaluate_all("all => all.map(e => e.outerHTML)")))
        assert len(drawn) == 2
    assert "$" not in page.locator("article").inner_text()


def test_it_has_navigation_maths_and_search(site, page):
    page.goto((site / "index.html").as_uri())
    parts = ["Part I: the papers", "Part II: their use", "Manual"]
    expect(page.locator(".bd-links .caption-text")).to_have_text(parts)
    page.locator(".bd-links").get_by_text("3. Fusion").click()
    expect(page.locator("math[display=block] mfrac").first).to_be_visible()
    page.wait_for_load_state()  # Leaving sooner would abort the request for plotly.js.
    page.goto(f"{(site / 'search.html').as_uri()}?q=Brissonneau")
    expect(page.locator("#search-results").get_by_text("4. One kernel or many?")).to_be_visible()


def test_plotly_is_there_once(site):
    assert [path.name for path in site.rglob("*") if path.stat().st_size > 3e6] == ["plotly.min.js"]
