"""Pickers for the arguments of `read_tracks`. One left on automatic keeps the reader's doubts."""

from functools import partial
from typing import Any

import ipywidgets as w

from gptraj_nb.dashboard import markup
from gptraj_nb.dashboard.advice import PICKERS, plain
from gptraj_nb.dashboard.controls import Picker, box, show
from gptraj_nb.dashboard.shell import Shell
from gptraj_nb.dashboard.sources import Files
from gptraj_nb.reading import Columns, ReadError, guess_columns
from gptraj_nb.tracks.collection import Tracks

# An argument's first column has the picker named in PICKERS. These are for its others.
MORE_COLUMNS = {
    "id": ["Second id column"],
    "time": ["Second time column"],
    "coords": ["Y or latitude", "Z (optional)"],
    "label": [],
}
SETTINGS: dict[str, dict[Any, str]] = {
    "geographic": {True: "degrees", False: "plain numbers"},
    "dayfirst": {True: "day first", False: "month first"},
    "decimal": {".": "point", ",": "comma"},
}
AUTOMATIC = ("automatic", None)
MOST_FIXES = 6


class Form(w.Box):
    """`doubt` holds the reader's last question about the waiting files, and its answers."""

    def __init__(self, shell: Shell) -> None:
        self.shell, self.session, self.doubt = shell, shell.session, box("doubt")
        self.pickers = {
            name: [
                shell.watch(Picker(description=label), partial(self._picked, name))
                for label in (first, *MORE_COLUMNS.get(name, ()))
            ]
            for name, first in PICKERS.items()
        }
        self._files: Files | None = None
        self._guess = Columns()
        super().__init__([picker for pickers in self.pickers.values() for picker in pickers])
        self.add_class("gptraj-form")

    def show(self, files: Files) -> None:
        if files is self._files:
            return
        if self._files is None or files.tables is not self._files.tables:
            self._guess = guess_columns(files.tables[0]) if files.tables else Columns()
        self._files, self.doubt.children = files, []
        show(self.pickers["sheet"][0], len(files.sheets) > 1)
        for name, options in {"sheet": {s: s for s in files.sheets}, **SETTINGS}.items():
            (picker,) = self.pickers[name]
            picker.offer([AUTOMATIC, *((text, value) for value, text in options.items())])
            picker.choice = files.choices.get(name)
        singles = [(), *((column,) for table in files.tables[:1] for column in table)]
        for name in MORE_COLUMNS:
            pickers, chosen = self.pickers[name], files.choices.get(name)
            guesses = _shared(getattr(self._guess, name), len(pickers))
            choices = _shared(chosen, len(pickers))
            for picker, guess, choice in zip(pickers, guesses, choices, strict=True):
                columns = dict.fromkeys([*singles, guess, choice])
                automatic = f"{_words(guess)} (auto)", None
                picker.offer([automatic, *((_words(each), each) for each in columns)])
                picker.choice = None if chosen is None else choice

    def read(self, rows: int | None = None) -> Tracks:
        """The tracks of the waiting files, or of their first `rows`."""
        files = self.session.files
        self.show(files)
        try:
            return files.read(rows)
        except ReadError as error:
            answers = [
                self.shell.once(_answer(fix), partial(self._choose, fix), _answer(fix))
                for fix in error.fixes[:MOST_FIXES]
            ]
            self.doubt.children = [w.HTML(markup.note(plain(error.cause))), *answers]
            raise

    def _picked(self, name: str) -> None:
        pickers = self.pickers[name]
        choice = pickers[0].choice
        if name in MORE_COLUMNS:
            given = self.session.files.choices.get(name) is not None
            guesses = _shared(getattr(self._guess, name), len(pickers))
            parts = [picker.choice for picker in pickers]
            pairs = zip(parts, guesses, strict=True)
            columns = [c for part, guess in pairs for c in (guess if part is None else part)]
            # Setting one of an argument's pickers back to automatic frees them all.
            choice = None if given and None in parts else list(dict.fromkeys(columns)) or False
        self._choose({name: choice})

    def _choose(self, choices: dict[str, Any]) -> None:
        name = f"choice of {PICKERS.get(next(iter(choices)), 'layout')}"
        self.session.change(name, files=self.session.files.choosing(**choices))


def _listed(columns: Any) -> tuple:
    """An argument may hold no column, one or several, each by its name or its position."""
    if columns is None or columns is False:
        return ()
    return tuple(columns) if isinstance(columns, list | tuple) else (columns,)


def _shared(columns: Any, pickers: int) -> list[tuple[str, ...]]:
    """An argument's columns, one for each picker. The last takes all that are left."""
    names = _listed(columns)
    return [*(names[index : index + 1] for index in range(pickers - 1)), names[pickers - 1 :]]


def _words(columns: Any) -> str:
    return " + ".join(map(str, _listed(columns))) or "none"


def _answer(fix: dict[str, Any]) -> str:
    labels = PICKERS | {"coords": "Position"}
    return "; ".join(
        f"{labels.get(name, name)}: {SETTINGS[name][value] if name in SETTINGS else _words(value)}"
        for name, value in fix.items()
    )
