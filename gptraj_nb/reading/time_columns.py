"""Which columns hold the time: one, or a date and a clock, or seconds and their fractions."""

import re
from itertools import product

import numpy as np
import pandas as pd

from gptraj_nb.reading import names
from gptraj_nb.reading.errors import Guess, ReadError, either
from gptraj_nb.reading.names import Names, seconds_in, words
from gptraj_nb.reading.times import hhmmss, is_clock, is_date
from gptraj_nb.reading.values import mostly, named, plain_numbers, sample


def guess_time(table: pd.DataFrame) -> Guess:
    options = next(filter(None, (named(table, pattern) for pattern in names.TIME)), [])
    dates = [
        name for name in (named(table, names.DATE) if options else table) if is_date(table[name])
    ]
    options = options or dates + [name for name in table if is_clock(table[name])]
    fractions = [name for name in table if _is_fraction(table, name)]
    parts = named(table, names.CALENDAR)
    if len(parts) > 2 and set(options) <= {*parts, *fractions, *dates}:
        parts = list(dict.fromkeys([*dates[:1], *parts, *fractions]))
        return tuple(parts), ReadError(f"The time is spread over {parts}.", {"time": parts})
    wholes = [name for name in options if name not in fractions]
    wholes = wholes or [name for name in table if seconds_in(name) == 1]
    if len(fractions) == len(wholes) == 1 and _is_to_the_second(table[wholes[0]]):
        options = wholes
    else:
        fractions = []
    if not options:
        timed = [name for name in table.columns if names.has_unit(name, "s|sec|ms")]
        doubt = ReadError(f"The time could be in {timed}.", *({"time": t} for t in [*timed, False]))
        return tuple(timed[:1]), doubt if timed else None

    clocks = [name for name in table if dates and is_clock(table[name])]
    clocks += [name for name in options if dates and hhmmss(table[name], True) is not None]
    if clocks and set(options) <= {*clocks, *dates}:
        pairs = [[date, clock, *fractions] for date, clock in product(dates, clocks)]
        # 'UTC date' goes with 'UTC time', and not with 'local time'.
        pairs = [p for p in pairs if words(p[0]).split()[:-1] == words(p[1]).split()[:-1]] or pairs
        return tuple(pairs[0]), either("time", pairs)
    # Beside a time that runs, one that seldom changes is a date or the start of a trip.
    if len(options) > 1:
        distinct = table[options].head(10_000).nunique()
        options = list(distinct.index[3 * distinct >= distinct.max()])
    return (options[0], *fractions), either("time", options)


def _is_fraction(table: pd.DataFrame, name: str) -> bool:
    """Whether the column counts the milli-, micro- or nanoseconds within a second."""
    unit = seconds_in(name) or 1
    if unit >= 1 or not re.fullmatch(names.FRACTION, name) or not mostly(table[name], r"\d+(\.0)?"):
        return False
    return np.nanmax(plain_numbers(table[name])) * unit < 1


def _is_to_the_second(column: pd.Series) -> bool:
    """Whether the times are whole seconds, with no fraction of their own."""
    if seconds_in(str(column.name)) != 1 and not mostly(column, r".*:\d\d:\d\d.*|\d{10}"):
        return False
    return not any(re.search(r"[.,]\d*[1-9]\d*\D*$", text) for text in sample(column))


def check_days(table: pd.DataFrame, id: Names, time: str) -> None:
    """Refuse a small number as the time of tracks that span several dates: it may start again."""
    for date in named(table, names.DATE):
        if date != time and is_date(table[date]) and mostly(table[time], r"\d{1,6}([.,]\d*)?"):
            tracks = len(table[list(id)].drop_duplicates()) if id else 1
            if len(table[[*id, date]].drop_duplicates()) > tracks:
                raise ReadError(
                    f"Tracks span several values of {date!r}, and {time!r} could count seconds "
                    "within the day, or run on.",
                    {"time": [date, time]},
                    {"time": time},
                )
