"""Where tracks and models come from: the built-in sets, and users' files."""

import io
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from gptraj_nb import datasets
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots.ground import Tiles
from gptraj_nb.reading import ReadError, files_in, read_table, read_tracks, sheet_names
from gptraj_nb.saving import from_json
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.collection import Tracks

HARBOUR, FERRY = "New York Harbor, a raw week", "Staten Island Ferry"
BUILT_IN: dict[str, Callable[[], Tracks]] = {
    HARBOUR: datasets.harbour,
    FERRY: datasets.ferry,
    "Simulated crossing": datasets.crossing,
    "Simulated fan (1-D)": partial(datasets.fan, count=150),
    "Simulated handwriting": datasets.handwriting,
    "Simulated gait": datasets.gait,
    "CROSS traffic": datasets.cross,
    "CASIA traffic": datasets.casia,
    "Motion capture (3-D)": datasets.mocap,
}
PREVIEW_ROWS = 30_000

File = tuple[str, bytes]  # Its name and content. Two files may have one name.


@dataclass(frozen=True, eq=False)
class Files:
    """Track files, and the arguments of `read_tracks` that the user has chosen for them.

    `tables` is empty until a sheet is chosen, where the reader cannot tell which is meant.
    """

    contents: Sequence[File]
    choices: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[pd.DataFrame] = ()

    @property
    def name(self) -> str:
        return f"{len(self.contents)} files" if self.contents[1:] else self.contents[0][0]

    @property
    def rows(self) -> int:
        return sum(map(len, self.tables))

    @cached_property
    def sheets(self) -> list[str]:
        return sheet_names(files_in(_opened(*self.contents[0]))[0])

    def choosing(self, **choices: Any) -> "Files":
        """With these choices too. Another sheet has other columns, so it starts afresh."""
        if "sheet" in choices:
            return Files(self.contents, choices, _tables(self.contents, choices["sheet"]))
        return replace(self, choices={**self.choices, **choices})

    def read(self, rows: int | None = None) -> Tracks:
        """The tracks, or those in the first `rows`, which is quick for a file of any size."""
        tables = self.tables or _tables(self.contents, None)
        if rows:
            tables = [table.head(max(rows // len(tables), 2)) for table in tables]
        return read_tracks(tables, **{**self.choices, "sheet": None})


def tiles() -> Tiles:
    """OpenStreetMap's street tiles, or those at the address in GPTRAJ_TILES."""
    url = os.environ.get("GPTRAJ_TILES")
    return Tiles(url, f"Tiles from {urlsplit(url).hostname}") if url else Tiles()


def is_image(content: bytes) -> bool:
    return content.startswith((b"\x89PNG", b"\xff\xd8\xff"))


def parse(contents: Sequence[File]) -> Scene | Files:
    """One saved model, or any number of track files."""
    name, content = contents[0]
    if len(contents) == 1 and re.match(rb'\s*\{\s*"format"', content):
        return _named(name, lambda: _as_scene(from_json(content)))
    try:
        return Files(contents, tables=_tables(contents, None))
    except ReadError as error:
        if "sheet" not in error.arguments:
            raise
        return Files(contents)


def _tables(contents: Sequence[File], sheet: str | None) -> list[pd.DataFrame]:
    def read(file: File) -> list[pd.DataFrame]:
        return [read_table(part, sheet=sheet) for part in files_in(_opened(*file))]

    return [table for file in contents for table in _named(file[0], partial(read, file))]


def _opened(name: str, content: bytes) -> io.BytesIO:
    file = io.BytesIO(content)
    file.name = name
    return file


def _named(name: str, read: Callable[[], Any]) -> Any:
    """An error says which file it is about."""
    try:
        return read()
    except ReadError as error:
        raise ReadError(f"{name}: {error.cause}", *error.fixes, check=error.arguments) from error
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _as_scene(saved: object) -> Scene:
    if isinstance(saved, RouteModel):
        return Scene({"route 1": saved})
    if not isinstance(saved, Scene):
        raise ValueError("A compact model has no band and cannot score. Save it in full.")
    return saved
