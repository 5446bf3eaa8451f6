"""Which columns hold the id, the time, the coordinates and the label, going by their names."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

from gptraj_nb.reading import names
from gptraj_nb.reading.errors import Guess, ReadError, either
from gptraj_nb.reading.ids import named_ids
from gptraj_nb.reading.limits import MAX_DIMENSIONS
from gptraj_nb.reading.names import Names, matching
from gptraj_nb.reading.times import check_days, guess_time
from gptraj_nb.reading.values import (
    codes,
    filled,
    mostly,
    named,
    numbers_rows,
    small_numbers,
)

Choice = str | int | Sequence[str | int] | None  # None guesses; False says that there is none


@dataclass(frozen=True)
class Columns:
    """Column names by role. An id or a time that takes several columns is a tuple."""

    id: str | Names | None = None
    time: str | Names | None = None
    coords: Names = ()
    label: str | None = None


def listed(choice: str | Names | None) -> list[str]:
    return [choice] if isinstance(choice, str) else list(choice or ())


def unlisted(found: Names) -> Any:
    return found[0] if len(found) == 1 else found or None


def choose_columns(table: pd.DataFrame, given: dict[str, Choice], strict: bool = True) -> Columns:
    """The given columns, and guesses for the rest. If `strict`, a doubtful guess is an error."""
    chosen = fixed_roles(table)
    chosen |= {role: _find(table, role, name) for role, name in given.items() if name is not None}
    guessers = {"coords": _coords, "time": guess_time, "id": _id, "label": _label}
    for role, guesser in guessers.items():
        if role not in chosen:
            # One column may be both the id and the label.
            taken = {name for r in chosen if {r, role} != {"id", "label"} for name in chosen[r]}
            chosen[role], doubt = guesser(table.drop(columns=list(taken)))
            if doubt and strict:
                raise doubt
    if strict and not 0 < len(chosen["coords"]) <= MAX_DIMENSIONS:
        raise ReadError(f"Coordinates take from 1 to {MAX_DIMENSIONS} columns.", check=["coords"])
    if strict and given["time"] is None and len(chosen["time"]) == 1:
        check_days(table, chosen["id"], *chosen["time"])
    if len(chosen["label"]) > 1:
        raise ReadError("A label takes one column.", check=["label"])
    id, time, label = (unlisted(chosen[role]) for role in ("id", "time", "label"))
    return Columns(id, time, chosen["coords"], label)


def fixed_roles(table: pd.DataFrame) -> dict[str, Names]:
    """The columns whose role the format fixes, unless they have since been removed."""
    roles = table.attrs.get("roles", {})
    return {role: tuple(found) for role, found in roles.items() if set(found) <= set(table.columns)}


def _find(table: pd.DataFrame, role: str, choice: Any) -> Names:
    """The columns that an argument means."""
    if choice is False:
        return ()
    found: list[str] = []
    for name in choice if pd.api.types.is_list_like(choice) else [choice]:
        matches = _matches(table, role, name)
        if len(matches) > 1:
            fixes = [{role: _shortest(table, match)} for match in matches]
            raise ReadError(f"{name!r} fits several columns.", *fixes)
        if not matches:
            cause = f"{role}={name!r} does not name one column of {_some(list(table))}."
            as_name = name is choice and _matches(table, role, str(name))
            raise ReadError(cause, *([{role: str(name)}] if as_name else []))
        found += matches[0]
    if len(set(found)) < len(found):
        raise ReadError(f"For the {role}, a column is named twice: {found}.", check=[role])
    return tuple(found)


def _matches(table: pd.DataFrame, role: str, name: Any) -> list[Names]:
    """By position from 0, by name, or by marker."""
    every = list(table.columns)
    if isinstance(name, Integral):
        return [(every[int(name)],)] if name in range(len(every)) and name is not True else []
    name = str(name)
    found: list[Names] = [(column,) for column in every if column == name]
    found = found or [(column,) for column in every if _loosely(column) == _loosely(name)]
    if role == "coords" and (not found or name in table.attrs.get("groups", ())):
        return names.marker(table, name)
    return found


def _loosely(name: str) -> str:
    return name.lower().replace("_", "").replace(" ", "").lstrip("#%")


def _some(items: Sequence, most: int = 20) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(repr, items[:most])) + more


def _shortest(table: pd.DataFrame, found: Names) -> str | list[str]:
    """The argument that means these columns: a marker's name if it has one."""
    name = found[0] if len(found) == 1 else found[0][:-1].rstrip(" _.")
    means = len(found) == 1 or (name not in table and names.marker(table, name) == [found])
    return name if means else list(found)


def _coords(table: pd.DataFrame) -> Guess:
    options = [
        (*found[:2], *(z for z in found[2:] if filled(table[z])))
        for found in names.likely_positions(table.columns)
    ]
    if len(options) > 1:
        # Hidden markers and fixed landmarks are no tracks, so they are not offered.
        moving = [o for o in options if not _is_marker(o) or _moves(table, o)] or options
        cause = f"The position could be any of {_some([option[0] for option in options], 6)}."
        return moving[0], ReadError(cause, *({"coords": _shortest(table, o)} for o in moving))
    if options:
        return options[0], None
    series = matching(table.columns, r"x( \d+)?|y|value")
    if series and (len(series) == 1 or series == matching(series, r"x \d+")):
        return tuple(series), None
    others = [name for name in table.columns if not names.is_usual(name)]
    numeric = tuple(name for name in others if mostly(table[name], r"[-+\d.,eE]+"))
    if table.attrs.get("headerless"):
        return numeric[-2:], ReadError(
            "The file has no header and is not clearly in the ETH or MOT layout. Its columns go "
            "by their positions, counted from 0.",
            *table.attrs.get("fixes", ()),
            check=["id", "time", "coords"],
        )
    return numeric[:3], ReadError(
        f"No coordinates, such as x and y or longitude and latitude, among {_some(list(table))}.",
        *table.attrs.get("fixes", ()),
        check=["coords"],
    )


def _is_marker(position: Names) -> bool:
    return not names.is_plain(names.axis_of(position[0])[1])


def _moves(table: pd.DataFrame, position: Names) -> bool:
    """Whether a position drifts further than jitter does, which spans some five of its steps."""
    rows = table.iloc[:: len(table) // 1000 + 1]
    cells = pd.DataFrame({n: small_numbers(rows[n]) for n in position})
    jitter = min(len(cells) / 3, 10) * cells.diff().abs().median()
    return bool((cells.max() - cells.min() > jitter).any())


def _id(table: pd.DataFrame) -> Guess:
    """By name alone: `check_id` has the last word."""
    return tuple(named_ids(table)[:1]), None


def _label(table: pd.DataFrame) -> Guess:
    tiers = ([n for n in named(table, p) if not numbers_rows(codes(table[n]))] for p in names.LABEL)
    options = next(filter(None, tiers), [])
    return tuple(options[:1]), either("label", options)
