"""Choosing the data: a built-in set, or uploaded files with a preview and column pickers."""

import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as w
import pandas as pd

from gptraj_nb.dashboard import markup
from gptraj_nb.dashboard.controls import box
from gptraj_nb.dashboard.drawing import Plane
from gptraj_nb.dashboard.picture import Picture, extent
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.sources import BUILT_IN, PREVIEW_ROWS, Tables
from gptraj_nb.dashboard.views.base import ALIGNMENTS, NothingToShow, View
from gptraj_nb.dashboard.widgets import MAX_UPLOAD_BYTES
from gptraj_nb.dashboard.workspace import parked
from gptraj_nb.plots import traces
from gptraj_nb.plots.style import BLUE
from gptraj_nb.reading.columns import listed
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track

ROWS_SHOWN, COLUMNS_SHOWN, LONGEST_CELL = 5, 40, 60
COLUMNS = {
    "id": "Track id column",
    "time": "Time column",
    "x": "X or longitude",
    "y": "Y or latitude",
    "z": "Z (optional)",
    "label": "Label column",
    "also": "Second id column",
}
SETTINGS: dict[str, tuple[str, dict[str, Any]]] = {
    "geographic": ("Coordinates are", {"degrees": True, "plain numbers": False}),
    "dayfirst": ("Date order", {"day first": True, "month first": False}),
    "decimal": ("Decimal mark", {"point": ".", "comma": ","}),
}
FORMATS = (
    "Press Upload file, or drop files anywhere on this page: CSV or other delimited text, xlsx, "
    f"Parquet or GPX, up to {MAX_UPLOAD_BYTES // 10**6} MB.",
    "A table needs a row for each observation, with a track id, a time and the coordinates. "
    "Longitude and latitude become metres. Without a label column, the routes are discovered.",
    "To use a saved model, upload its JSON file, and then a file of tracks to score against it.",
)


class DataView(View):
    title = "Data"
    hint = "Pick a built-in data set, or upload your own tracks and check their columns."

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.dataset = self.picker("Built-in data set", action=self._load).add_class("wide")
        self.pickers = {role: self.picker(label) for role, label in COLUMNS.items()}
        for name, (label, options) in SETTINGS.items():
            self.pickers[name] = self.picker(label, [("automatic", None), *options.items()])
        numbers = [("automatic", None), *((str(n), n) for n in range(1, 51))]
        self.routes = self.picker("Number of routes", numbers)
        self.align = self.picker("Alignment", ALIGNMENTS)
        self.learn = shell.button("Learn routes", self._learn, "Make a new model", main=True)
        self.score = shell.button("Score against model", self._score, "Keep the present model")
        self.form = box("form", *self.pickers.values())
        self.skip = self.checkbox("Leave out tracks that hardly move", False)
        self.actions = [
            self.routes,
            self.align.add_class("narrow"),
            box("group", self.learn, self.score),
        ]
        self.table = w.HTML()
        self.above = [self.table]
        self._prefilled: Tables | None = None

    def redraw(self) -> Picture:
        work, files = self.session.work, self.session.pending
        self.dataset.offer([("Choose…", None), *((name, name) for name in BUILT_IN)])
        self.dataset.choice = work.name if work.name in BUILT_IN and not files else None
        self.side = [self.form, self.skip, self.readout] if files else [self.readout]
        self.toolbar = [self.dataset, *(self.actions if files else ())]
        if files:
            return self._preview(files)
        self.readout.value, self.table.value = self.about(), ""
        if not work.tracks:
            raise NothingToShow("The model came without tracks. Upload some to score them.")
        first = Tracks(work.tracks[:ROWS_SHOWN], work.scene.names).to_frame()
        self.table.value = _table(work.name, first)
        return _picture(work.tracks, work.scene.names, f"data {id(work)}")

    def about(self) -> str:
        if self.session.pending:
            return ""
        return markup.section("Your own data", *map(markup.note, FORMATS))

    def _preview(self, files: Tables) -> Picture:
        self.table.value = _table(
            f"{files.name}: {markup.count(files.rows, 'row')}", files.tables[0]
        )
        if files is not self._prefilled:
            self._prefill(files)
        with warnings.catch_warnings(action="ignore"):  # The report says the same.
            tracks = self._with_choices(files.preview)
        part = f"In the first {PREVIEW_ROWS:,} rows: " if files.rows > PREVIEW_ROWS else ""
        found = f"{part}{markup.count(len(tracks), 'track')}."
        remarks = str(tracks.report).splitlines()[1:]
        if still := len(parked(tracks)):
            remarks.append(f"{markup.count(still, 'track')} hardly moving, as if parked.")
        self.readout.value = markup.section("Preview", *map(markup.note, [found, *remarks]))
        return _picture(tracks, tracks.names, f"data {id(files)} {self._choices()}")

    def _prefill(self, files: Tables) -> None:
        guess = files.guess
        x, y, z = guess.coords[:1], guess.coords[1:2], guess.coords[2:]
        guesses = {"id": guess.id, "time": guess.time, "x": x, "y": y, "z": z, "label": guess.label}
        for role, picker in self.pickers.items():
            if role in COLUMNS:
                guessed = tuple(listed(guesses.get(role)))
                choices = dict.fromkeys([(), *((name,) for name in files.tables[0]), guessed])
                picker.offer([(" + ".join(names) or "none", names) for names in choices])
            picker.choice = guessed if role in COLUMNS else None
        self.routes.choice, self.skip.value, self._prefilled = None, False, files

    def _choices(self) -> dict[str, Any]:
        """The pickers as arguments of `read_tracks`."""
        picked = {role: picker.choice for role, picker in self.pickers.items()}
        coords = picked.pop("x") + picked.pop("y") + picked.pop("z")
        if not coords:
            raise ValueError("Pick the columns that hold the coordinates.")
        picked["id"] += picked.pop("also")
        columns = {role: picked[role] or False for role in ("id", "time", "label")}
        return picked | columns | {"coords": coords}

    def _with_choices(self, read: Callable[..., Any], **more: Any) -> Any:
        """The reader's errors name its arguments; this adds the pickers that stand for them."""
        try:
            return read(**self._choices(), **more)
        except ValueError as error:
            named = dict.fromkeys(re.findall(r"\b(\w+)=", str(error)))
            labels = [f"“{self.pickers[key].description}”" for key in named if key in self.pickers]
            advice = f" On this page, use {' and '.join(labels)}." if labels else ""
            raise ValueError(f"{error}{advice}") from error

    def _load(self) -> None:
        if self.dataset.choice is not None:
            self.shell.progress(f"Loading {self.dataset.choice}")
            self.session.load(self.dataset.choice)
            self.shell.go("Routes")

    def _learn(self) -> str:
        return self._finish(self.session.learn, routes=self.routes.choice, align=self.align.choice)

    def _score(self) -> str:
        return self._finish(self.session.score)

    def _finish(self, action: Callable[..., str], **more: Any) -> str:
        self.shell.progress("Reading tracks")
        report = self._with_choices(action, skip_parked=self.skip.value, **more)
        self.shell.go("Routes")
        return report


def _table(title: str, table: pd.DataFrame) -> str:
    first = table.iloc[:ROWS_SHOWN, :COLUMNS_SHOWN]
    rows = ([_cell(value) for value in row] for row in first.itertuples(index=False))
    cells = markup.table(list(first), rows, "preview")
    return markup.tag("h3", title) + markup.tag("div", cells, kind="sideways")


def _cell(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:LONGEST_CELL]


def _picture(tracks: Sequence[Track], names: Sequence[str], key: str) -> Picture:
    plane, picture = Plane(0, 1) if len(names) > 1 else Plane(None, 0), Picture(key)
    limits = extent(track.points for track in tracks)
    panel = plane.panel(picture, names, limits, title="The tracks, with a dot where each starts")
    panel.behind(plane.tracks(tracks, BLUE, len(tracks)))
    x, y = zip(*(path[0] for path in plane.paths(tracks[:: 1 + len(tracks) // 500])), strict=True)
    panel.add(traces.dots(x, y, BLUE, "starts", 4))
    return picture
