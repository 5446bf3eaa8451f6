"""Dates and clock times, however they are written, as seconds."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from gptraj_nb.arrays import Array, as_seconds
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.names import DATE, matching
from gptraj_nb.reading.values import as_text, mostly, sample, small_numbers

HOUR, DAY = 3600, 86400

_SERIAL_1970 = 25569
_HALF_DAY = r" ?[aApP][mM]$"
_OFFSET = r"(?P<sign>[-+−])(?P<hours>\d\d?):?(?P<minutes>\d\d)?"
_ZONE = rf" ?(?:(?:UTC|GMT)? ?{_OFFSET}|Z|UTC|GMT)(?: \([^()]*\))?$"
_ZONED = rf"(:\d\d(?:[.,]\d+)?(?: ?[aApP][mM])?|T\d{{6}}(?:[.,]\d+)?){_ZONE}"
_CLOCK = r"(?i)(\d+ days?,? )?\d+:\d\d(:\d\d)?([.,]\d+)?( ?[ap]m)?"
_HHMMSS = r"\d{5,6}([.,]\d*)?|\d{8,9}"  # the longer kind ends with milliseconds
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b,?"
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
_MONTH = r"(?i:\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b)"
_DATE = rf"\d{{4}}[-/.]\d\d?[-/.]\d|{_YEAR_LAST}|{_MONTH}.*\d{{4}}|\d[- ]{_MONTH}[- ]\d"


def is_clock(column: pd.Series) -> bool:
    return column.dtype.kind == "m" or mostly(column, f"{_CLOCK}({_ZONE})?")


def is_date(column: pd.Series) -> bool:
    # 20240131 on its own could be a counter, unless the column is called a date.
    optional = "?" if matching([str(column.name)], DATE) else ""
    compact = rf"{_COMPACT}([T ]?\d{{6}}([.,]\d+)?({_ZONE})?){optional}"
    written = mostly(column, rf"{compact}|.*({_DATE}).*")
    return column.dtype.kind == "M" or written or _is_serial(column)


def _is_serial(column: pd.Series) -> bool:
    """Whether a column that is called a date counts a spreadsheet's days, from 1982 to 2064."""
    return "date" in str(column.name).lower() and mostly(column, r"[3-5]\d{4}([.,]\d+)?")


def without_zone(column: pd.Series) -> tuple[pd.Series, Array | float]:
    """Local times, and their seconds ahead of UTC as the values or the column's name give them."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        local = column.dt.tz_localize(None)
        return local, np.nan_to_num(as_seconds(local - column.dt.tz_convert(None)))
    named = _seconds_ahead(re.search(f"(UTC|GMT) ?{_OFFSET}", str(column.name)))
    if column.dtype.kind in "mM":
        return column, named
    text = as_text(column)
    found = (re.search(_ZONED, value) for value in sample(text))
    endings = {zone[0].removeprefix(zone[1]) if zone else "" for zone in found}
    if endings == {""} and not text.str.contains(r"(?:[ZCT)]|:.*[-+−][\d:]+)$").any():
        return text, named
    ending = max(endings, default="")
    if ending and text.str.endswith(ending).all():  # one zone throughout needs no pattern
        return text.str.removesuffix(ending), _seconds_ahead(re.search(_OFFSET, ending))
    codes, offsets = pd.factorize(text.str.replace(f"^.*?{_ZONED}|^.*$", r"\2\3\4", regex=True))
    ahead = [_seconds_ahead(re.fullmatch(_OFFSET, zone)) if zone else named for zone in offsets]
    return text.str.replace(_ZONED, r"\1", regex=True), np.array(ahead)[codes]


def _seconds_ahead(offset: re.Match | None) -> float:
    if offset is None:
        return 0
    seconds = int(offset["hours"]) * HOUR + int(offset["minutes"] or 0) * 60
    return seconds if offset["sign"] == "+" else -seconds


def hhmmss(column: pd.Series, beside_date: bool) -> Array | None:
    """Seconds, if numbers such as 115959 and 120000 are valid as clock times and more even so."""
    named = "hhmmss" in str(column.name).lower()
    if not named and not any(re.fullmatch(_HHMMSS, text) for text in sample(column)):
        return None
    written = small_numbers(column)
    written = written / (1000 if mostly(column, r"\d{8,9}") else 1)
    hours, minutes, seconds = written // 10000, written // 100 % 100, written % 100
    if ((hours < 0) | (hours >= 24) | (minutes >= 60) | (seconds >= 60)).any():
        return None
    clock = hours * HOUR + minutes * 60 + seconds
    plain, timed = (np.diff(np.unique(t[np.isfinite(t)])) for t in (written, clock))
    if named or (beside_date and (np.nanmin(written) > DAY or mostly(column, r"0\d{5}.*"))):
        return clock
    if len(plain) != len(timed) or np.allclose(plain, timed):
        return None
    if len(plain) == 1:
        return clock if plain[0] > 10 * timed[0] else None
    evener = timed.std() / timed.mean() < plain.std() / plain.mean() - 1e-6
    return clock if evener or len(plain) > 60 else None


def read_clock(column: pd.Series) -> tuple[Array, float]:
    """Seconds, and the period of the clock."""
    if column.dtype.kind == "m":
        return as_seconds(column), 0
    codes, distinct = pd.factorize(column.where(column.str.fullmatch(_CLOCK), ""))
    written = pd.Series(distinct)
    text = written.str.replace(_HALF_DAY, "", regex=True)
    text = text.str.replace(r"(\d),(\d)", r"\1.\2", regex=True)
    # Two parts are hours and minutes, unless one has a fraction or is too large for a day.
    minutes = text.str.fullmatch(r"\d+:\d\d\.\d+|(2[5-9]|[3-9]\d):\d\d").any()
    text = text.str.replace(r"^(\d+:[\d.]+)$", r"0:\1" if minutes else r"\1:00", regex=True)
    seconds = _in_24_hours(as_seconds(pd.to_timedelta(text, errors="coerce")), written)
    on_dial = not ((seconds < HOUR) | (seconds >= 13 * HOUR)).any()
    return seconds[codes], HOUR if minutes else DAY / 2 if on_dial else DAY


def _in_24_hours(seconds: Array, text: pd.Series) -> Array:
    """Times that were parsed without their AM or PM, moved to the half of the day it names."""
    am, pm = (text.str.lower().str.endswith(half).to_numpy(bool) for half in ("am", "pm"))
    return np.where(am | pm, seconds - seconds % DAY + seconds % (DAY / 2) + pm * DAY / 2, seconds)


def read_dates(column: pd.Series, dayfirst: bool | None) -> Array:
    if column.dtype.kind == "M":
        return as_seconds(column)
    if _is_serial(column):
        return ((small_numbers(column) - _SERIAL_1970) * DAY).round(3)
    try:  # ISO 8601 throughout is the usual case, and Arrow reads it many times faster
        return as_seconds(pa.array(column).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        codes, distinct = pd.factorize(column)
    text = pd.Series(distinct).str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    text = text.str.replace(_HALF_DAY, "", regex=True)
    text = text.where(text.str.match(f".*?(?:{_DATE})|{_COMPACT}"), "")
    if text.str.match(_YEAR_LAST).any():
        order = r"\3-\2-\1" if _is_day_first(text, column.name, dayfirst) else r"\3-\1-\2"
        text = text.str.replace(_YEAR_LAST, order, regex=True)
        text = text.str.replace(r"^([0-6]\d-\d)", r"20\1", regex=True)
        text = text.str.replace(r"^(\d\d-\d)", r"19\1", regex=True)
    seconds = np.full(len(text), np.nan)
    # From the quickest parser to the most forgiving; each gets what the last one left.
    for style in ("ISO8601", None, "mixed"):
        left = text[np.isnan(seconds) & (text != "")]
        if left.empty:
            break
        with warnings.catch_warnings(action="ignore"):
            form = style or guess_datetime_format(left.iloc[0]) or "mixed"
            if form.startswith("%Y-%d"):  # a month of 13 is an error, not a day
                continue
            parsed = pd.to_datetime(left, format=form, utc=True, errors="coerce")
        seconds[left.index] = as_seconds(parsed.dt.tz_convert(None))
    return _in_24_hours(seconds, pd.Series(distinct))[codes]


def _is_day_first(text: pd.Series, name: object, dayfirst: bool | None) -> bool:
    days = text[text.str.match(_YEAR_LAST)].str.replace(r"[ T]\d+:.*", "", regex=True)
    days = days.drop_duplicates()
    first, second, _ = days.str.extract(_YEAR_LAST).to_numpy(dtype=int).T
    against = {True: days[second > 12], False: days[first > 12]}
    possible = [order for order in against if against[order].empty]
    fixes = [{"dayfirst": order} for order in possible]
    short = days[days.str.match(r"\d\d-\d\d-\d\d\b")]
    if dayfirst is None and len(short):
        raise ReadError(
            f"In column {name!r}, {short.iloc[0]!r} could have the year first or last. Write it "
            "with four digits; or, only if it is last, give the order of day and month.",
            check=["dayfirst"],
        )
    if not possible or dayfirst not in (None, *possible):
        examples = [dates.iloc[0] for dates in against.values() if len(dates)]
        raise ReadError(
            f"The order of day and month in {name!r} does not fit {examples}."
            + ("" if possible else " Write them one way."),
            *fixes,
        )
    if dayfirst is None and len(possible) > 1 and (first != second).any():
        raise ReadError(
            f"Dates in column {name!r}, such as {days[first != second].iloc[0]!r}, could have the "
            "day or the month first.",
            *fixes,
        )
    return possible[0] if dayfirst is None else dayfirst
