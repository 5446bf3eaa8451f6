"""Small additions to ipywidgets' controls."""

from collections.abc import Iterable
from typing import Any

import ipywidgets as w

# To ipywidgets a value of None means that nothing is selected, and it blanks the control.
_NONE = object()


class _Choosing:
    """Options that follow the data, one of which may be None."""

    options: tuple[tuple[str, Any], ...]
    index: int | None
    value: Any

    @property
    def choice(self) -> Any:
        return None if self.value is _NONE else self.value

    @choice.setter
    def choice(self, value: Any) -> None:
        self.value = _NONE if value is None else value

    def offer(self, options: Iterable[tuple[str, Any]], keep: bool = True) -> Any:
        """Set the options. Returns the choice: the old one if kept and on offer, else the first."""
        options = tuple((text, _NONE if value is None else value) for text, value in options)
        if options != self.options:
            old, values = self.value, [value for _, value in options]
            self.index = None  # Or the page would lose a choice that has kept its position.
            self.options = options
            if values:
                self.index = values.index(old) if keep and old in values else 0
        return self.choice


class Picker(_Choosing, w.Dropdown):
    pass


class ListPicker(_Choosing, w.Select):
    pass


def box(kind: str, *children: w.Widget) -> w.Box:
    return w.Box(children).add_class(f"gptraj-{kind}")


def show(widget: w.Widget, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def mark(widget: w.DOMWidget, kind: str, wanted: bool) -> None:
    (widget.add_class if wanted else widget.remove_class)(kind)
