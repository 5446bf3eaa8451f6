"""Where tracks and models come from: the built-in sets, and users' files."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from gptraj_nb import datasets
from gptraj_nb.model.route import RouteModel
from gptraj_nb.reading import Columns, guess_columns, read_table, read_tracks
from gptraj_nb.saving import from_json
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.collection import Tracks

FERRY = "Staten Island Ferry"
BUILT_IN: dict[str, Callable[[], Tracks]] = {
    FERRY: datasets.ferry,
    "Simulated crossing": datasets.crossing,
    "Simulated fan (1-D)": partial(datasets.fan, count=150),
    "CROSS traffic": datasets.cross,
    "CASIA traffic": datasets.casia,
    "Motion capture (3-D)": datasets.mocap,
}
PREVIEW_ROWS = 30_000


@dataclass(frozen=True, eq=False)
class Tables:
    """Parsed files whose columns are still to be chosen."""

    name: str
    tables: list[pd.DataFrame]

    @cached_property
    def guess(self) -> Columns:
        return guess_columns(self.tables[0])

    @property
    def rows(self) -> int:
        return sum(map(len, self.tables))

    def preview(self, **choices: Any) -> Tracks:
        """The tracks in the first rows, which is quick for a file of any size."""
        each = max(PREVIEW_ROWS // len(self.tables), 2)
        return read_tracks([table.head(each) for table in self.tables], **choices)


def parse(files: Mapping[str, bytes]) -> Scene | Tables:
    """One saved model, or any number of track files, from their contents by name."""
    tables = []
    for name, content in files.items():
        try:
            if len(files) == 1 and content[:100].lstrip().startswith(b"{"):
                return _as_scene(from_json(content))
            file = io.BytesIO(content)
            file.name = name
            tables.append(read_table(file))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    return Tables(next(iter(files)) if len(files) == 1 else f"{len(files)} files", tables)


def _as_scene(saved: object) -> Scene:
    if isinstance(saved, RouteModel):
        return Scene({"route 1": saved})
    if not isinstance(saved, Scene):
        raise ValueError("A compact model has no band and cannot score. Save it in full.")
    return saved
