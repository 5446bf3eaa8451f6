import numpy as np
import pandas as pd
import pytest

import gptraj_nb as gt
from gptraj_nb.dashboard import Dashboard
from gptraj_nb.dashboard.sources import FERRY
from gptraj_nb.dashboard.workspace import Workspace


@pytest.fixture(scope="session")
def work():
    return Workspace.learned(FERRY, gt.datasets.ferry())


@pytest.fixture
def opened(tmp_path):
    """Makes a dashboard on a file with this content."""

    def make(content):
        (tmp_path / "file").write_bytes(content)
        return Dashboard(tmp_path / "file")

    return make


@pytest.fixture
def app(opened):
    return opened(gt.datasets.ferry().to_frame().to_csv(index=False).encode())


@pytest.fixture
def lanes():
    """Makes a CSV of eight tracks for each label, each label in its own lane."""

    def make(labels=("near", "far"), coords="xy", ids=None):
        rng, u, parts = np.random.default_rng(0), np.linspace(0, 1, 20), []
        for index, label in enumerate(np.repeat(labels, 8)):
            lane = 10 * (index // 8) + np.sin(3 * u) + rng.normal(0, 0.3)
            values = {name: lane + rng.normal(0, 0.05, 20) for name in coords}
            if len(coords) > 1:
                values[coords[0]] = 30 * u + rng.normal(0, 0.2, 20)
            id = (ids or {}).get(index, index)
            parts.append(pd.DataFrame({"id": id, "t": 10 * u, **values, "label": label}))
        return pd.concat(parts).to_csv(index=False).encode()

    return make
