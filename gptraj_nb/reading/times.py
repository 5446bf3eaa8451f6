"""Which columns hold the time, and one time from them: a date and a clock, or seconds and less."""

import re
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array, as_seconds
from gptraj_nb.reading import names
from gptraj_nb.reading.dates import (
    DAY,
    hhmmss,
    is_clock,
    is_date,
    read_clock,
    read_dates,
    without_zone,
)
from gptraj_nb.reading.errors import Guess, ReadError, either
from gptraj_nb.reading.names import Names, seconds_in, words
from gptraj_nb.reading.values import check_readable, mostly, named, numbers, plain_numbers, sample


class Times(NamedTuple):
    t: Array
    dated: bool = False
    period: float = 0  # after which a clock with no date starts again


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


def read_times(
    table: pd.DataFrame, parts: list[str], decimal: str | None, dayfirst: bool | None
) -> Times:
    """The sum of a date, a clock time, and numbers in the units that end their names."""
    date, clock, period = None, None, 0.0
    offset, counts = np.zeros(len(table)), {}
    calendar = {words(name): name for name in parts if words(name) in ("year", "month", "day")}
    if len(calendar) == 3:
        fields = {unit: plain_numbers(table[name]) for unit, name in calendar.items()}
        date = as_seconds(pd.to_datetime(fields, errors="coerce"))
        parts = [name for name in parts if name not in calendar.values()]
    for name in sorted(parts, key=lambda name: not is_date(table[name])):
        column = table[name]
        if is_clock(column) or is_date(column):
            column, zone = without_zone(column)
            offset = np.where(offset == 0, zone, offset)
            if is_clock(column):
                values, period = read_clock(column)
                clock = values if clock is None else clock + values
            elif date is None:
                values = date = read_dates(column, dayfirst)
            else:  # a spreadsheet's clock, on a day of its own
                values = clock = read_dates(column, dayfirst) % DAY
        elif (digits := hhmmss(column, beside_date=date is not None)) is not None:
            values, clock, period = digits, digits, DAY
        else:
            values = counts[name] = numbers(table, name, decimal)
        check_readable(column, values, "times", "time")

    if len(counts) == len(parts) == 1 and date is None:
        return Times(values)
    rest = _in_seconds(counts) - offset
    if date is None:
        return Times(rest if clock is None else clock + rest, period=period)
    return Times((date if clock is None else _on_date(date, clock)) + rest, dated=True)


def _in_seconds(counts: dict[str, Array]) -> Array | float:
    if sum(seconds_in(name) is None for name in counts) > 1:
        raise ReadError(
            f"The units of {list(counts)} are not known, so they cannot be added. End their names "
            "with s, ms, us or ns.",
            check=["time"],
        )
    return sum(values * (seconds_in(name) or 1) for name, values in counts.items())


def _on_date(date: Array, clock: Array) -> Array:
    """A date may have a clock of its own: the same one, another zone's, or the track's start."""
    own = date % DAY
    known = np.isfinite(own + clock)
    if not known.any() or not own[known].any():
        return date + clock
    if (np.abs(own - clock)[known] < 60).mean() > 0.5:  # the same, perhaps without seconds
        return date - own + clock
    if 2 * len(np.unique(date[known])) > len(np.unique((date + clock)[known])):
        return date
    return date + clock if clock[known].min() < own[known].min() else date - own + clock
