"""What every committed chapter must be like for a reader with no kernel. nbval runs them."""

import pkgutil
import re
import statistics
from pathlib import Path

import nbformat
import pytest

import gptraj_nb as gt

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.ipynb"))
MANUAL = {f"../docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
PAPERS = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")


@pytest.fixture(params=CHAPTERS, ids=lambda path: path.stem)
def path(request):
    return request.param


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def prose(path):
    return "\n".join(cell.source for cell in cells(path, "markdown"))


def test_the_tour_links_to_all_chapters():
    assert [int(path.name[:2]) for path in CHAPTERS] == list(range(14))
    assert all(f"]({path.name})" in prose(CHAPTERS[0]) for path in CHAPTERS[1:])


def test_links_stay_among_the_chapters_and_the_manual(path):
    targets = re.findall(r"\]\((\S+?\.\w+)\)", prose(path))
    assert targets
    assert set(targets) <= {chapter.name for chapter in CHAPTERS} | MANUAL


def test_it_opens_with_a_question_and_closes_with_exercises(path):
    text = prose(path)
    assert "?**" in cells(path, "markdown")[0].source
    for part in ("**Try it.**", "## Where ", "## What to remember", "## Exercises"):
        assert part in text
    answers = re.findall(r"<details>(.*?)</details>", text, re.DOTALL)
    assert 2 <= len(answers) == text.count("**Exercise ") <= 3
    assert all(answer.count("```python") == 1 and "check(" in answer for answer in answers)


def test_cells_are_short(path):
    assert statistics.median(len(cell.source.splitlines()) for cell in cells(path, "code")) <= 8


def test_every_figure_is_stored_as_a_picture(path):
    drawing = [c for c in cells(path, "code") if re.search(r"\.(plot|explore)_", c.source)]
    assert drawing
    for cell in drawing:
        assert any("image/png" in output.get("data", {}) for output in cell.outputs), cell.source


def test_it_is_small_and_holds_nothing_of_the_run(path):
    text = path.read_text(encoding="utf-8")
    assert len(text) < 1_000_000
    assert not re.search(r'vnd\.jupyter\.widget|vnd\.plotly|"iopub\.|"stderr"|"traceback"', text)
    counts = [cell.execution_count for cell in cells(path, "code")]
    assert counts == list(range(1, len(counts) + 1))


def test_only_timings_are_exempt_from_comparison(path):
    for cell in cells(path, "code"):
        assert "NBVAL" not in cell.source
        if any(tag.startswith("nbval") for tag in cell.metadata.get("tags", ())):
            assert re.search(r"cost\.(measure|seconds)|time_ratio", cell.source)


@pytest.mark.parametrize(("kind", "last"), [("Eq.", 24), ("Fig.", 13), ("B Eq.", 7), ("B Fig.", 7)])
def test_the_papers_page_lists_everything(kind, last):
    spans = re.findall(rf"^\| {re.escape(kind)} (\d+)(?:-(\d+))? \|", PAPERS, re.MULTILINE)
    listed = [n for start, end in spans for n in range(int(start), int(end or start) + 1)]
    assert listed == list(range(1, last + 1))


def test_the_papers_page_names_real_code():
    names = set(re.findall(r"`(gt|lessons)\.([\w.]+)", PAPERS))
    assert len(names) > 30
    for root, name in names:
        package = gt.__name__ if root == "gt" else f"{gt.__name__}.lessons"
        assert pkgutil.resolve_name(f"{package}.{name}") is not None
