"""Small pieces of HTML. Every value is escaped here, so users' text stays text."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape
from typing import Any

import numpy as np
import pandas as pd


class Html(str):
    """Text that is markup already."""


def tag(name: str, *children: object, **attributes: object) -> Html:
    """`kind` stands for the attribute class."""
    pairs = "".join(
        f' {"class" if key == "kind" else key}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    inside = "".join(child if isinstance(child, Html) else escape(str(child)) for child in children)
    return Html(f"<{name}{pairs}>{inside}</{name}>")


def section(title: str, *children: object) -> Html:
    return tag("section", tag("h2", title), *children)


def note(text: str, kind: str = "") -> Html:
    return tag("p", text, kind=f"note {kind}")


def keyed(text: object, colour: str, shape: str = "line") -> Html:
    """A name behind its key: a "line", "dashed", "band", "dot" or "ring"."""
    key = tag("i", kind=f"key {shape}", style=f"color:{colour}")
    return tag("span", key, text, kind="keyed", title=text)


def legend(*entries: Html) -> Html:
    return section("Key", *(tag("div", entry) for entry in entries))


def link(content: object, *arguments: object, chosen: bool = False) -> Html:
    """A button whose click sends `arguments` as the page's "pick" event."""
    marks = {"data-pick": json.dumps(arguments), "aria-pressed": str(chosen).lower()}
    return tag("button", content, **marks)


def table(head: Sequence[object], rows: Iterable[Iterable[object]], kind: str = "figures") -> Html:
    header = tag("thead", tag("tr", *(tag("th", cell) for cell in head)))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", header, tag("tbody", *body), kind=kind)


def figure(value: str, caption: object, kind: str = "") -> Html:
    """A headline number."""
    return tag("div", tag("b", value), tag("span", caption), kind=f"figure {kind}")


def bar(label: object, share: float, colour: str) -> Html:
    """A share from 0 to 1."""
    filled = tag("i", style=f"width:{100 * share:.1f}%;background:{colour}")
    return tag("div", tag("span", label), tag("b", f"{share:.1%}"), tag("div", filled), kind="bar")


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 'es' if noun.endswith('x') else 's'}"


def time(moment: Any, date: bool = True) -> str:
    """A time as the results give it: a date in UTC, or a number on the tracks' own clock."""
    if isinstance(moment, np.datetime64 | datetime):
        return pd.Timestamp(moment).strftime("%Y-%m-%d %H:%M:%S" if date else "%H:%M:%S")
    return f"{moment:,.10g}" if abs(moment) >= 1e6 else f"{moment:,.6g}"
