"""What views share: the session, the figure, the status line, and the running of actions."""

import os
import warnings
from collections.abc import Callable
from typing import Any

import ipywidgets as w

from gptraj_nb.dashboard.advice import explained, plain
from gptraj_nb.dashboard.markup import tag
from gptraj_nb.dashboard.session import Session
from gptraj_nb.dashboard.widgets import Page
from gptraj_nb.plots.widget import Plot
from gptraj_nb.progress import report_progress
from gptraj_nb.threads import one_blas_thread

# An action may return what to tell the user.
Action = Callable[[], str | None]


class Shell:
    """`redraw` runs after every action. `go` opens the view with a given title."""

    def __init__(self, session: Session, redraw: Action, go: Callable[[str], None]) -> None:
        self.session, self.page, self.status = session, Page(), w.HTML()
        self.plot = Plot(library="VOILA_PREHEAT" not in os.environ)
        self.go = go
        self._redraw, self._acting = redraw, False

    @one_blas_thread()
    def act(self, action: Action = lambda: None) -> None:
        """Run an action and redraw. Its result, warnings or error go to the status line."""
        if self._acting:  # Redrawing sets controls, which is not the user's doing.
            return
        self._acting, said, failed = True, [], []
        try:
            with warnings.catch_warnings(record=True) as caught, report_progress(self.progress):
                warnings.simplefilter("always", UserWarning)
                for step in (action, self._redraw):
                    try:
                        said.append(step() or "")
                    except Exception as error:
                        failed.append(explained(error))
        finally:
            self._acting = False
        said += [str(warning.message) for warning in caught if warning.category is UserWarning]
        lines = dict.fromkeys(plain(line) for text in said for line in text.splitlines())
        self.say(" · ".join(failed[:1] or lines), error=bool(failed))

    def say(self, text: str, error: bool = False) -> None:
        kind, role = ("error", "alert") if error else ("message", "status")
        self.status.value = tag("div", text, kind=kind, role=role, title=text) if text else ""

    def progress(self, task: str, done: float = 0, total: float | None = None) -> None:
        """Without a total the bar only shows that work is going on."""
        amounts = {"value": done, "max": total} if total else {}
        text = f"{task}: {done / total:.0%}" if total else f"{task}…"
        self.status.value = tag("div", tag("progress", **amounts), text, kind="busy", role="status")

    def button(self, text: str, action: Action, tooltip: str = "", main: bool = False) -> w.Button:
        button = w.Button(description=text, tooltip=tooltip, button_style="primary" if main else "")
        button.on_click(lambda _: self.act(action))
        return button

    def once(self, text: str, action: Action, tooltip: str = "", main: bool = False) -> w.Button:
        """A button that takes no second click until the result of the first is on the page."""
        button = self.button(text, action, tooltip, main).add_class("once")
        button.on_click(lambda _: self.page.release())
        return button

    def watch(self, control: Any, action: Action = lambda: None) -> Any:
        """Act whenever the user changes the control."""
        control.observe(lambda _: self.act(action), "value")
        return control
