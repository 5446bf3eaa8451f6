import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import yaml
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def python(code, **settings):
    return subprocess.check_output([sys.executable, "-c", code], text=True, **settings).strip()


def test_the_conda_environment_has_the_same_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    *packages, _, pip, local = yaml.safe_load((ROOT / "environment.yml").read_text())[
        "dependencies"
    ]
    assert packages == [f"python{project['requires-python']}", *project["dependencies"]]
    assert (pip, local) == ("pip", {"pip": ["--editable ."]})


def test_importing_loads_no_heavy_library():
    heavy = {"plotly", "pandas", "ipywidgets", "pyproj", "pooch", "tqdm"}
    assert python(f"import sys, gptraj_nb; print(sorted({heavy} & set(sys.modules)))") == "[]"


def test_the_wheel_holds_everything_and_works_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    package = tmp_path / "site" / "gptraj_nb"

    def names(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}

    notebooks = {Path("notebooks", path.name) for path in (ROOT / "notebooks").glob("*.ipynb")}
    manual = {"docs" / name for name in names(ROOT / "docs")}
    assert names(package) == names(ROOT / "gptraj_nb") | notebooks | manual
    code = "import gptraj_nb as gt; print(gt.__file__, len(gt.datasets.ferry()))"
    printed = python(code, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(package.parent)})
    assert printed == f"{package / '__init__.py'} 218"
