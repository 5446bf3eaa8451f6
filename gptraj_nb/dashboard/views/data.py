"""Choosing the data: a built-in set, or uploaded files with a preview and column pickers."""

import warnings
from collections.abc import Callable
from functools import lru_cache, partial

import ipywidgets as w
import pandas as pd

from gptraj_nb.dashboard import drawing, markup
from gptraj_nb.dashboard.advice import plain
from gptraj_nb.dashboard.controls import box
from gptraj_nb.dashboard.form import Form
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.sources import BUILT_IN, PREVIEW_ROWS, Files
from gptraj_nb.dashboard.views.base import ALIGNMENTS, NothingToShow, View
from gptraj_nb.dashboard.widgets import MAX_UPLOAD_BYTES
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.plots.drawing import Plane, limits
from gptraj_nb.plots.figure import Figure
from gptraj_nb.plots.ground import Map
from gptraj_nb.plots.style import BLUE
from gptraj_nb.tracks.collection import Tracks

ROWS_SHOWN, COLUMNS_SHOWN, LONGEST_CELL = 5, 40, 60
FORMATS = (
    "Press Upload file, or drop files anywhere on this page: CSV or other delimited text, xlsx, "
    f"Parquet, GPX and more, up to {MAX_UPLOAD_BYTES // 10**6} MB.",
    "A table needs a row for each observation, with a track id, a time and the coordinates. "
    "Long recordings are cut into trips. Without a label column, the routes are discovered.",
    "To use a saved model, upload its JSON file, and then a file of tracks to score against it.",
    "For tracks in a camera's pixels, upload a PNG or JPEG of the scene to go behind them.",
)


class DataView(View):
    title = "Data"
    hint = "Pick a built-in data set, or upload your own tracks and check their columns."

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.dataset = self.picker("Built-in data set", action=self._load).add_class("wide")
        numbers = [("automatic", None), *((str(n), n) for n in range(1, 51))]
        self.routes = self.picker("Number of routes", numbers)
        self.align = self.picker("Alignment", [("automatic", None), *ALIGNMENTS])
        self.learn = shell.once("Learn routes", self._learn, "Make a new model", main=True)
        self.score = shell.once("Score against model", self._score, "Keep the present model")
        self.actions = [self.routes, self.align, box("group", self.learn, self.score)]
        self.form, self.table = Form(shell), w.HTML()
        self.above = [self.table]
        self._contents: object = None

    def redraw(self) -> Figure:
        work, files = self.session.work, self.session.state.files
        self.dataset.offer([("Choose…", None), *((name, name) for name in BUILT_IN)])
        self.dataset.choice = work.name if work.name in BUILT_IN and not files else None
        self.side = [self.form.doubt, self.form, self.readout] if files else [self.readout]
        self.toolbar = [self.dataset, *(self.actions if files else ())]
        self.readout.value, self.table.value = self.about(), ""
        if files:
            return self._preview(files)
        if not work.recordings:
            raise NothingToShow("The model came without tracks. Upload some to score them.")
        self.table.value = _table(work.name, work.recordings[:1].to_frame())
        return _figure(work.recordings)

    def about(self) -> str:
        if self.session.state.files:
            return ""
        return markup.section("Your own data", *map(markup.note, FORMATS))

    def _preview(self, files: Files) -> Figure:
        self.form.show(files)
        if files.contents is not self._contents:
            self.routes.choice, self.align.choice, self._contents = None, None, files.contents
        if files.tables:
            title = f"{files.name}: {markup.count(files.rows, 'row')}"
            self.table.value = _table(title, files.tables[0])
        with warnings.catch_warnings(action="ignore"):  # The report says the same.
            tracks = self.form.read(PREVIEW_ROWS)
        part = f"In the first {PREVIEW_ROWS:,} rows: " if files.rows > PREVIEW_ROWS else ""
        found = f"{part}{markup.count(len(tracks), 'track')}."
        remarks = map(plain, str(tracks.report).splitlines()[1:])
        self.readout.value = markup.section("Preview", *map(markup.note, [found, *remarks]))
        return _figure(tracks)

    def _load(self) -> None:
        if (name := self.dataset.choice) is not None:
            self.shell.progress(f"Loading {name}")
            work = Workspace.learned(name, BUILT_IN[name]())
            self.session.saved.add(work)
            self.session.start("change of data set", work, files=None, camera=None)
            self.shell.go("Routes")

    def _learn(self) -> str:
        learned = partial(Workspace.learned, routes=self.routes.choice, align=self.align.choice)
        return self.use("learn", learned)

    def _score(self) -> str:
        return self.use("score", self.session.work.scoring)

    def use(self, verb: str, make: Callable[[str, Tracks], Workspace]) -> str:
        """Read the waiting files, and go on with the workspace that `make` gives for them."""
        self.shell.progress("Reading tracks")
        files, tracks = self.session.files, self.form.read()
        self.session.start(f"{verb} {files.name}", make(files.name, tracks))
        self.shell.go("Routes")
        return str(tracks.report)


def _table(title: str, table: pd.DataFrame) -> str:
    first = table.iloc[:ROWS_SHOWN, :COLUMNS_SHOWN]
    rows = ([_cell(value) for value in row] for row in first.itertuples(index=False))
    cells = markup.table(list(first), rows, "preview")
    return markup.tag("h3", title) + markup.tag("div", cells, kind="sideways")


def _cell(value: object) -> str:
    value = "" if value is None else value
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:LONGEST_CELL]


@lru_cache(maxsize=2)
def _figure(tracks: Tracks) -> Figure:
    plane = Plane() if len(tracks.names) > 1 else Plane(None, 0)
    ground, lines = Map(tracks.frame) if tracks.frame else None, plane.traffic(tracks, BLUE)
    panel = plane.panel([], tracks.names, limits({}, tracks), ground, behind=lines)
    return drawing.figure(panel, title="The tracks as read", key=tracks)
