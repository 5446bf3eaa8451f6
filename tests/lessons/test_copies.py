"""The reader's copy of the tutorial, and what it says with no connection."""

import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from gptraj_nb import cli
from gptraj_nb.lessons.copies import RECORD, update_copy

TOUR, FUSION = "00_tour.ipynb", "03_fusion.ipynb"


@pytest.fixture
def shipped(tmp_path):
    for name in ("notebooks", "docs"):
        shutil.copytree(cli.notebooks().parent / name, tmp_path / "package" / name)
    return tmp_path / "package" / "notebooks"


@pytest.fixture
def copy(shipped, tmp_path):
    assert update_copy(shipped, tmp_path / "copy") == []
    return tmp_path / "copy"


def add_cell(path, source):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(source))
    nbformat.write(notebook, path)


def test_a_chapter_that_was_only_run_gets_its_pictures_back(shipped, copy):
    notebook = nbformat.read(copy / FUSION, as_version=4)
    for cell in notebook.cells:
        cell.get("outputs", []).clear()
    nbformat.write(notebook, copy / FUSION)
    add_cell(copy / FUSION, "")  # Shift-Enter on the last cell does this.
    assert update_copy(shipped, copy) == []
    assert (copy / FUSION).read_bytes() == (shipped / FUSION).read_bytes()


def test_an_upgrade_replaces_only_what_is_unedited(shipped, copy):
    add_cell(copy / TOUR, "mine")
    (copy / "docs" / "api.md").write_text("my notes")
    for name in (TOUR, FUSION):
        add_cell(shipped / name, "upgraded")
    for _ in range(2):
        assert update_copy(shipped, copy) == [TOUR, "docs/api.md"]
    last = [nbformat.read(copy / name, as_version=4).cells[-1].source for name in (TOUR, FUSION)]
    assert last == ["mine", "upgraded"]
    assert (copy / "docs" / "api.md").read_text() == "my notes"


def test_without_its_record_a_file_that_differs_is_kept(shipped, copy):
    (copy / RECORD).write_text("damaged")
    add_cell(shipped / FUSION, "upgraded")
    assert update_copy(shipped, copy) == [FUSION]


def test_the_copy_links_to_its_own_manual(copy):
    for page in [*copy.glob("*.ipynb"), *copy.glob("docs/*.md")]:
        links = re.findall(r"\]\((?!http)([^)#]+\.(?:md|ipynb|png))", page.read_text("utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == [], page.name
    assert "](docs/api.md)" in (copy / TOUR).read_text("utf-8")


@pytest.mark.parametrize("number", ["04", "07", "10"])
def test_offline_a_chapter_stops_with_a_short_message(number, tmp_path, monkeypatch):
    monkeypatch.setenv("GPTRAJ_DATA", str(tmp_path))
    (path,) = cli.notebooks().glob(f"{number}_*.ipynb")
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [c for c in notebook.cells if re.search("gptraj_nb.l|offline", c.source)]
    with pytest.raises(CellExecutionError) as stop:
        NotebookClient(notebook).execute()
    (error,) = [o for c in notebook.cells for o in c.get("outputs", []) if "traceback" in o]
    assert stop.value.ename == "NeedsDownload"
    assert len(error.traceback) == 2
    assert "gptraj tutorial" in error.traceback[1]
