"""The page: a header with the views' tabs, the open view around the figure, and a status line."""

import os
from functools import partial
from pathlib import Path
from typing import cast

import ipywidgets as w

from gptraj_nb.dashboard import downloads, markup, sources
from gptraj_nb.dashboard.controls import box, mark
from gptraj_nb.dashboard.session import Session, State
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.views import VIEWS
from gptraj_nb.dashboard.views.base import NothingToShow, View
from gptraj_nb.dashboard.views.data import DataView
from gptraj_nb.dashboard.widgets import Upload
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.plots.figure import saying
from gptraj_nb.plots.ground import Camera
from gptraj_nb.reading.limits import check_size
from gptraj_nb.scene.scene import Scene


class Dashboard(w.Box):
    """The whole dashboard as one widget. `file` holds tracks or a saved model."""

    def __init__(self, file: str | os.PathLike | None = None) -> None:
        # Until a file is learned there must be some model, and the ferry's is quick to learn.
        name = sources.FERRY if file else sources.HARBOUR
        self.session = session = Session(State(Workspace.learned(name, sources.BUILT_IN[name]())))
        self.shell = shell = Shell(session, self._redraw, self._go)
        self.views: dict[str, View] = {view.title: view(shell) for view in VIEWS}
        self.view = self.views["Routes"]
        self.tabs = {title: shell.button(title, partial(self._go, title)) for title in self.views}
        self.undo, self.redo = (
            shell.button("Undo", session.undo),
            shell.button("Redo", session.redo),
        )
        self.downloads = {
            name: shell.once(name, partial(self._download, name)) for name in downloads.FILES
        }
        self.upload, self.hint, self.summary = self._uploader(), w.HTML(), w.HTML()
        self.toolbar, self.above, self.side = box("toolbar"), box("above"), box("side")
        brand = w.HTML(markup.tag("h1", "GP trajectories"))
        menu = box("menu", w.Button(description="Download"), box("items", *self.downloads.values()))
        files = box("files", menu, self.upload)
        super().__init__(
            [
                box("header", brand, box("tabs", *self.tabs.values()), files),
                box("hint", self.hint, self.undo, self.redo),
                box("body", box("stage", self.toolbar, self.above, shell.plot), self.side),
                box("footer", self.summary, shell.status, shell.page),
            ]
        )
        self.add_class("gptraj")
        for event in ("click", "stroke", "drag", "tick"):
            shell.plot.on(event, partial(self._pass_on, event))
        shell.page.on("pick", partial(self._pass_on, "pick"))
        self._version: object = None
        if file:
            self._follow(Path(file))
            # The server runs this before a page is asked for, and the file may have changed since.
            shell.page.on("opened", partial(self._follow, Path(file)))
        else:
            shell.act()

    def _pass_on(self, event: str, *arguments: object) -> None:
        """To the open view's method `on_<event>`, if it has one."""
        if handler := getattr(self.view, f"on_{event}", None):
            self.shell.act(partial(handler, *arguments))

    def _uploader(self) -> Upload:
        upload, shell = Upload(), self.shell
        upload.on("start", lambda: shell.progress("Uploading"))
        upload.on("piece", lambda _, name, share, __: shell.progress(f"Uploading {name}", share, 1))
        upload.on("sent", lambda: shell.act(lambda: self.take(upload.take())))
        upload.on("failed", partial(shell.say, error=True))
        return upload

    def take(self, contents: list[sources.File]) -> str:
        """Take in a background image, a saved model, or files of tracks."""
        self.shell.progress("Reading")
        name, content = contents[0]
        if sources.is_image(content):
            return self._background(name, content, alone=len(contents) == 1)
        found = sources.parse(contents)
        if isinstance(found, Scene):
            self.session.start(f"upload {name}", Workspace.loaded(name, found))
            self.session.saved.add(self.session.work)
            self._go("Routes")
            return "Loaded the model. Upload a file of tracks to score them against it."
        self.session.change(f"upload {found.name}", files=found)
        self._go("Data")
        return "Check the columns, then learn routes or score the tracks against the model."

    def _background(self, name: str, content: bytes, alone: bool) -> str:
        scene = self.session.scene
        if not alone or scene.frame is not None or scene.dimensions == 1:
            raise ValueError(
                "An image goes behind tracks in pixels. Learn those first, then upload it alone."
            )
        self.session.change(f"upload {name}", camera=Camera(content))
        self._go("Routes")
        return f"{name} now lies behind the tracks, with y counted down from its top."

    def _follow(self, path: Path) -> None:
        """Open the file, unless it is as it was when last opened."""
        version = path.is_file() and (path.stat().st_mtime_ns, path.stat().st_size)
        if version != self._version:
            self._version = version
            self.shell.act(partial(self._open_path, path))

    def _open_path(self, path: Path) -> str:
        """Tracks are learned at once, unless their columns are in doubt."""
        session = self.session
        session.state = session.first
        self._go("Data")
        try:
            check_size(path.stat().st_size)
            message = self.take([(path.name, path.read_bytes())])
            if session.state.files:
                message = cast(DataView, self.view).use("learn", Workspace.learned)
            return message
        finally:
            session.past.clear()
            session.saved.add(session.work)

    def _download(self, name: str) -> str:
        file, content = downloads.FILES[name](self.session)
        self.shell.page.download(file, content)
        return f"Downloaded {file}."

    def _go(self, title: str) -> None:
        self.shell.plot.playing = False
        self.view = self.views[title]

    def _redraw(self) -> None:
        view = self.view
        try:
            self.shell.plot.show(view.redraw())
        except Exception as error:
            expected = isinstance(error, NothingToShow)
            self.shell.plot.playing, view.readout.value = False, view.about()
            self.shell.plot.show(saying(str(error) if expected else "Nothing to show."))
            if not expected:
                raise
        finally:
            self._frame(view)

    def _frame(self, view: View) -> None:
        """Everything around the figure."""
        session, work = self.session, self.session.work
        for title, tab in self.tabs.items():
            mark(tab, "open", title == view.title)
        mark(self, "unsaved", session.unsaved)
        self.hint.value = markup.tag("p", view.hint)
        self.toolbar.children, self.above.children = view.toolbar, view.above
        self.side.children = [view.ground, *view.side]
        for verb, button, steps in [
            ("Undo", self.undo, session.past),
            ("Redo", self.redo, session.future),
        ]:
            button.description = button.tooltip = f"{verb} {steps[-1][0]}" if steps else verb
            button.disabled = not steps
        amounts = markup.count(len(work.trips), "trip"), markup.count(len(work.scene), "route")
        name = markup.tag("b", work.name, title=work.name)
        self.summary.value = markup.tag("div", name, " · ".join(amounts), kind="summary")
