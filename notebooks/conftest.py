"""How nbval runs the chapters. Readers do not need this file.

After a chapter's own cells, its kernel also runs each folded answer and moves every control.
An answer sees the chapter's names, but not those of another answer.
"""

import os
import re
from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from gptraj_nb import datasets
from gptraj_nb.lessons.peers import PEERS

# Editors' terminals would otherwise pick a renderer of their own, with other outputs.
os.environ["PLOTLY_RENDERER"] = "plotly_mimetype"

PICTURE = "application/vnd.plotly.v1+json"
ANSWER = re.compile(r"<details>.*?```python\n(.*?)```.*?</details>", re.DOTALL)
DOWNLOAD = re.compile(r"datasets\.(cross|casia|mocap)\b")
EXTRAS = ["distributed", *(module for module, _ in PEERS.values())]
DRIVER = Path(__file__).parents[1] / "tests" / "lessons" / "controls.py"


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed and collector.path.name[0].isdigit():
        collector.skip_compare += (PICTURE,)
        prose = "\n".join(c.source for c in collector.nb.cells if c.cell_type == "markdown")
        answers = enumerate(ANSWER.findall(prose), start=1)
        extras = {f"Answer {k}": f"exec({code!r}, globals().copy())" for k, code in answers}
        extras["Controls"] = f"import runpy; runpy.run_path({str(DRIVER)!r})['drive_all']()"
        for name, code in extras.items():
            cell, number = nbformat.v4.new_code_cell(code), len(report.result)
            report.result.append(
                IPyNbCell.from_parent(
                    collector, name=name, cell_num=number, cell=cell, options=defaultdict(bool)
                )
            )
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if isinstance(item, IPyNbCell):
        for name in DOWNLOAD.findall("\n".join(cell.source for cell in item.parent.nb.cells)):
            if reason := why_unavailable(name):
                pytest.skip(reason)
        # These cells still run without the optional libraries, but then print what to install.
        if "needs-extras" in item.cell.metadata.get("tags", ()) and not all(map(find_spec, EXTRAS)):
            item.options["check"] = False


@cache
def why_unavailable(name):
    try:
        getattr(datasets, name)()
    except datasets.DataUnavailable as error:
        return str(error)
    return None
