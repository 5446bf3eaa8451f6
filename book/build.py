"""Build the chapters and the manual into one static book.

    python book/build.py [FOLDER]        default: site

The pages show the chapters' stored outputs. Each chapter is also run as far as its last explorer,
whose frames go into the page. Needs the book extra.
"""

import argparse
import ast
import io
import os
import shutil
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from frames import as_html
from sphinx.cmd.build import build_main

from gptraj_nb.datasets import DataUnavailable

ROOT = Path(__file__).resolve().parents[1]
FIRST_OF_PART_TWO = 9


def last_value(source: str, namespace: dict[str, Any]) -> Any:
    """Run a cell that ends in an expression, and return the value of that."""
    *statements, last = map(ast.unparse, ast.parse(source).body)
    exec("\n".join(statements), namespace)
    return eval(last, namespace)


def add_frames(notebook: nbformat.NotebookNode) -> None:
    """Replace the stored picture of each explorer with its frames."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    while ".explore_" not in cells[-1].source:
        cells.pop()
    namespace: dict[str, Any] = {"display": lambda *_: None}
    for cell in cells:
        if ".explore_" in cell.source:
            shown = {"text/html": as_html(last_value(cell.source, namespace))}
            cell.outputs[-1] = nbformat.v4.new_output("display_data", shown)
        else:
            exec(cell.source, namespace)


def write_chapter(path: Path, folder: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    print(f"Running {path.name}", flush=True)
    try:
        with TemporaryDirectory() as scratch, chdir(scratch), redirect_stdout(io.StringIO()):
            add_frames(notebook)
    except DataUnavailable as error:
        print(f"  It keeps its still pictures. {error}", file=sys.stderr)
    nbformat.write(notebook, folder / path.name)


def contents(chapters: list[Path], manual: list[Path]) -> str:
    """The navigation, as Sphinx's tables of contents."""
    parts = {
        "": chapters[:1],
        "Part I: the papers": chapters[1:FIRST_OF_PART_TWO],
        "Part II: their use": chapters[FIRST_OF_PART_TWO:],
        "Manual": manual,
    }
    lines = []
    for caption, pages in parts.items():
        options = [":hidden:", f":caption: {caption!r}" if caption else ""]
        names = [page.relative_to(ROOT).with_suffix("").as_posix() for page in pages]
        lines += ["", "```{toctree}", *options, "", *names, "```"]
    return "\n".join(lines)


def gather(source: Path) -> None:
    """Lay the pages out as in the repository, so that their links to each other hold."""
    chapters = sorted(ROOT.glob("notebooks/[0-9][0-9]_*.ipynb"))
    manual = [*sorted(ROOT.glob("docs/*.md")), ROOT / "CHANGELOG.md"]
    shutil.copytree(ROOT / "docs", source / "docs")
    for path in [ROOT / "CHANGELOG.md", *ROOT.glob("LICENSE"), *ROOT.glob("gptraj_nb/*/*.txt")]:
        copy = source / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    (source / "notebooks").mkdir()
    for path in chapters:
        write_chapter(path, source / "notebooks")
    readme = (ROOT / "README.md").read_text("utf-8")
    (source / "index.md").write_text(readme + contents(chapters, manual), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "site")
    site = parser.parse_args().folder.resolve()
    if data := os.environ.get("GPTRAJ_DATA"):
        os.environ["GPTRAJ_DATA"] = str(Path(data).resolve())
    with TemporaryDirectory() as temporary:
        source = Path(temporary, "source")
        gather(source)
        folders = ["-c", ROOT / "book", "-d", Path(temporary, "doctrees"), source, site]
        if status := build_main(["-q", "-W", *map(str, folders)]):  # -W: a dead link fails
            sys.exit(status)
    print(f"Open {site / 'index.html'}")


if __name__ == "__main__":
    main()
