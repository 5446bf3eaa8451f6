"""Chapter 9 on files as users have them, with only its path changed."""

import os
from pathlib import Path

import nbformat
import pytest

import gptraj_nb as gt

CHAPTER = Path(__file__).parents[2] / "notebooks" / "09_your_own_tracks.ipynb"
FILES = Path(os.environ.get("GPTRAJ_DATA", "")).resolve().parent / "files"
SAMPLES = [
    "NYHarbor_2020_06_30_first_hour.csv",
    "TUD-Stadtmitte_tracker.txt",
    "biwi_eth_10fps.txt",
    "boat-positions.csv",
    "cerknicko-jezero.gpx",
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_on(path):
    """Run the half that uses the file, and return the names of the scene and the saved one."""
    namespace, cells = {}, nbformat.read(CHAPTER, as_version=4).cells
    for cell in cells:
        if cell.source.startswith("## How far can it be trusted?"):
            break
        if cell.source.startswith("path = "):
            namespace["path"] = str(path)
        elif cell.cell_type == "code":
            exec(cell.source, namespace)
    saved = gt.load(f"{path.stem}-routes.json")
    assert list(saved) == list(namespace["scene"])
    assert saved.names == gt.read_tracks(path).names
    return saved


@pytest.mark.parametrize("name", SAMPLES)
def test_it_leaves_a_model_of_a_public_sample(name):
    if not (FILES / name).is_file():
        pytest.skip("needs the sample files in a folder 'files' beside GPTRAJ_DATA")
    assert len(run_on(FILES / name)) >= 1


def test_it_leaves_a_model_of_one_dimensional_tracks(tmp_path):
    gt.datasets.fan().to_frame().to_csv(tmp_path / "carts.csv", index=False)
    assert sum(model.count for model in run_on(tmp_path / "carts.csv").values()) > 40


def test_the_second_half_does_not_depend_on_the_file():
    cells = nbformat.read(CHAPTER, as_version=4).cells
    half = next(k for k, cell in enumerate(cells) if cell.source.startswith("## How far"))
    code = "\n".join(cell.source for cell in cells[half:] if cell.cell_type == "code")
    assert not {"path", "tracks", "scene", "results"} & set(compile(code, "", "exec").co_names)
