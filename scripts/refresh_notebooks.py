"""Run the chapters and store their outputs, with a PNG in place of every figure.

    python scripts/refresh_notebooks.py          every chapter
    python scripts/refresh_notebooks.py 02 7     some of them, by number or by path

The cell tagged readme-picture also becomes docs/images/harbour.png.
Needs the dev extra and a Chromium (on PATH, or named by BROWSER_PATH).
"""

import argparse
import base64
import io
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import kaleido
import nbformat
from nbclient import NotebookClient
from PIL import Image

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
README_PICTURE = NOTEBOOKS.parent / "docs" / "images" / "harbour.png"
PLOTLY = "application/vnd.plotly.v1+json"
WIDTH, SCALE, COLOURS, CAPTION_HEIGHT = 880, 1.5, 255, 26
ENVIRONMENT = {"PLOTLY_RENDERER": "plotly_mimetype", "TQDM_DISABLE": "1"}
# Runs in the kernel first, so that an explorer is displayed as its figure and not as a widget.
STILL_EXPLORERS = f"""
def _still(explorer):
    figure = __import__("json").loads(explorer.drawing().to_json())
    display({{"text/plain": repr(explorer), "{PLOTLY}": figure}}, raw=True)

get_ipython().display_formatter.ipython_display_formatter.for_type_by_name(
    "gptraj_nb.lessons.explorer", "Explorer", _still
)
"""


def chapters(names: list[str]) -> list[Path]:
    everything = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    numbers = {Path(name).name.split("_")[0].zfill(2) for name in names}
    if unknown := numbers - {path.name[:2] for path in everything}:
        sys.exit(f"There is no chapter {', '.join(sorted(unknown))} in {NOTEBOOKS}.")
    return [path for path in everything if not names or path.name[:2] in numbers]


def run(path: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(STILL_EXPLORERS))
    client = NotebookClient(
        notebook, store_widget_state=False, record_timing=False, coalesce_streams=True
    )
    with TemporaryDirectory() as folder:  # for the files that a chapter saves
        client.execute(cwd=folder, env=os.environ | ENVIRONMENT)
    del notebook.cells[0]
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    return notebook


def store_pictures(notebook: nbformat.NotebookNode) -> None:
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, start=1):
        cell.execution_count = count
        for output in cell.outputs:
            if output.get("name") == "stderr":
                sys.exit(f"Cell {count} warned, and warnings hold local paths:\n{output.text}")
            if "execution_count" in output:
                output.execution_count = count
            if figure := output.get("data", {}).pop(PLOTLY, None):
                png = picture(figure, output.data.get("text/plain"))
                output.data["image/png"] = base64.b64encode(png).decode()
                output.metadata = {"image/png": {"width": WIDTH}}
                if "readme-picture" in cell.metadata.get("tags", ()):
                    README_PICTURE.write_bytes(png)


def picture(figure: dict[str, Any], caption: str | None) -> bytes:
    """The figure as a palette PNG, which is a third of the size of a full-colour one."""
    image = _render(figure["data"], figure["layout"])
    if caption:
        note = {"text": caption, "showarrow": False, "font": {"size": 13, "color": "#52606d"}}
        layout = {
            "annotations": [note | {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}],
            "xaxis": {"visible": False},
            "yaxis": {"visible": False},
            "margin": dict.fromkeys("lrtb", 0),
            "plot_bgcolor": "#eef1f4",
            "font": figure["layout"]["template"]["layout"]["font"],
            "height": CAPTION_HEIGHT,
        }
        strip, below = _render([], layout), image
        image = Image.new("RGB", (below.width, strip.height + below.height))
        image.paste(strip)
        image.paste(below, (0, strip.height))
    file = io.BytesIO()
    small = image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(file, "PNG", optimize=True)
    return file.getvalue()


def _render(data: list[Any], layout: dict[str, Any]) -> Image.Image:
    options = {"format": "png", "width": WIDTH, "height": layout.get("height", 450), "scale": SCALE}
    png = kaleido.calc_fig_sync({"data": data, "layout": layout}, opts=options)
    return Image.open(io.BytesIO(png)).convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chapter", nargs="*")
    paths = chapters(parser.parse_args().chapter)
    kaleido.start_sync_server(mathjax=False)
    try:
        for path in paths:
            started = time.monotonic()
            notebook = run(path)
            seconds = time.monotonic() - started
            store_pictures(notebook)
            nbformat.write(nbformat.from_dict(notebook), path)
            print(f"{path.name}: ran in {seconds:.0f} s, {path.stat().st_size / 1000:.0f} kB")
    finally:
        kaleido.stop_sync_server()


if __name__ == "__main__":
    main()
