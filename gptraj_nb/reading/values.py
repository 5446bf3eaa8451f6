"""Columns as numbers, and as the keys that name tracks and labels."""

import re
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from gptraj_nb.arrays import Array
from gptraj_nb.reading.errors import ReadError
from gptraj_nb.reading.names import matching

TEXT = pd.StringDtype("pyarrow")
NO_VALUE = r"(?i)|nan|nat|<?na>?|#?n/a|null|-+|\?"
MISSING = f"{NO_VALUE}|none"

_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_NEGATIVE = r"^(?:−(.+)|\((.+)\)|(.+)-)$"
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.0*|,00?)?|-?[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}")
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+(1[6-9]|[2-9]\d)")  # past the whole numbers of a float
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # decimals or thousands
_MARKED = {
    ",": re.compile(r"[-+−]?([\d.\s\xa0]*,\d+([eE].*)?|\d{1,3}(\.\d{3}){2,})"),
    ".": re.compile(r"[-+−]?([\d,]*\.\d+([eE].*)?|\d{1,3}(,\d{3}){2,})"),
}


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype == "category":
        texts = as_text(pd.Series(column.cat.categories)).array
        cells = texts.take(column.cat.codes.to_numpy(), allow_fill=True)
        column = pd.Series(cells, column.index, name=column.name)
    elif column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(_spelled, na_action="ignore")
    return column.astype(TEXT).fillna("").str.strip()


def _spelled(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode() if re.fullmatch(rb"[ -~]*", value) else value.hex()
    return str(value)


def sample(column: pd.Series) -> list[str]:
    """The text of some values from all over the column."""
    some = column.array[:: len(column) // 100 + 1]
    return [text for value in some[~some.isna()].tolist() if (text := _spelled(value).strip())]


def mostly(column: pd.Series, pattern: str) -> bool:
    texts = sample(column)
    return 2 * sum(map(bool, map(re.compile(pattern).fullmatch, texts))) > len(texts)


def filled(column: pd.Series) -> bool:
    return len(sample(column)) > 0 or bool(as_text(column).ne("").any())


def named(table: pd.DataFrame, pattern: str) -> list[str]:
    """The columns that have such a name, and any values."""
    return [name for name in matching(table.columns, pattern) if filled(table[name])]


def plain_numbers(column: pd.Series) -> Array:
    """Floats from numbers, or from text with a decimal point; NaN for anything else."""
    if column.dtype.kind in "fiub":
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        text = as_text(column)
        try:
            values = _cast(text)
        except pa.ArrowInvalid:
            odd = ~text.str.fullmatch(f"({_NUMBER})?")
            text[odd] = (
                text[odd].str.normalize("NFKC").str.replace(_NEGATIVE, r"-\1\2\3", regex=True)
            )
            values = _cast(text.where(text.str.fullmatch(_NUMBER)))
    return np.where(np.isfinite(values), values, np.nan)


def _cast(text: pd.Series) -> Array:
    return pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def small_numbers(column: pd.Series) -> Array:
    """Floats from a column that sets no thousands apart, so that a comma marks decimals."""
    is_text = column.dtype.kind not in "fiub"
    return plain_numbers(as_text(column).str.replace(",", ".") if is_text else column)


def numbers(table: pd.DataFrame, name: str, decimal: str | None) -> Array:
    """Floats from text with either decimal mark, and with thousands set apart or not."""
    if table[name].dtype.kind in "fiub":
        return plain_numbers(table[name])
    text = as_text(table[name])
    marks = _marks(sample(text))
    if not marks:
        marked = text[text.str.contains("[.,]")]
        marks = _marks(marked.unique().tolist()) or {decimal or _doubtful_mark(table, text, marked)}
    # Where both are decimal marks, neither sets thousands apart.
    group = "[" + "".join({".", ","} - marks) + " '’\xa0\u202f]"
    if text.str.contains(group).any():
        text = text.str.replace(_NEGATIVE, r"-\1\2\3", regex=True)
        whole = rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+"
        grouped = text.str.fullmatch(rf"{whole}([{''.join(marks)}]\d*)?")
        text[grouped] = text[grouped].str.replace(group, "", regex=True)
    return plain_numbers(text.str.replace(",", ".") if "," in marks else text)


def _marks(texts: list[str]) -> set[str]:
    """The decimal marks that these values leave no doubt about."""
    clear = [text for text in texts if not _EITHER.fullmatch(text)]
    return {mark for mark, pattern in _MARKED.items() if any(map(pattern.fullmatch, clear))}


def _doubtful_mark(table: pd.DataFrame, text: pd.Series, marked: pd.Series) -> str:
    """For a column whose values read both ways: the mark of the other columns, or of the file."""
    doubtful = marked[marked.str.fullmatch(_EITHER.pattern)]
    if doubtful.empty:
        return "."
    separator = table.attrs.get("separator")
    comma = doubtful.str.contains(",", regex=False).any()
    if not comma and separator in (",", None):
        return "."
    marks = _marks([value for name in table.columns[:50] for value in sample(table[name])])
    if len(marks) == 1:
        return marks.pop()
    if comma and separator == ";":
        return ","
    # 999 beside 1.000 suggests thousands, as does the semicolon of a decimal-comma locale.
    if not comma and separator != ";" and not text.str.fullmatch(r"-?\d{3}").any():
        return "."
    raise ReadError(
        f"In row {doubtful.index[0] + 1} of {text.name!r}, the {'comma' if comma else 'point'} in "
        f"{doubtful.iloc[0]!r} could mark decimals or thousands.",
        {"decimal": ","},
        {"decimal": "."},
    )


def check_readable(column: pd.Series, values: Array, kind: str, argument: str) -> None:
    """Refuse a column that is mostly something else. A few bad cells only cost their rows."""
    if not np.isnan(values).any():
        return
    failed = as_text(column[np.isnan(values)])
    if len(failed) == len(column) and failed.str.fullmatch(MISSING).all():
        raise ReadError(f"Column {column.name!r} has no values.", check=[argument])
    failed = failed[~failed.str.fullmatch(MISSING)]
    if len(failed) > np.isfinite(values).sum():
        raise ReadError(
            f"Column {column.name!r} does not hold {kind}: row {failed.index[0] + 1} has "
            f"{failed.iloc[0][:60]!r}.",
            check=[argument],
        )


def codes(column: pd.Series) -> Array:
    """The same integer for the same value."""
    return pd.factorize(as_text(column) if column.dtype == object else column)[0]


def numbers_rows(ids: Array) -> bool:
    return len(ids) > 1 and len(pd.unique(ids)) > 0.95 * len(ids)


def keys(column: pd.Series, is_id: bool = False) -> tuple[Array, list[str]]:
    """The distinct values in natural order, and each row's index in them (-1 for none).

    A word such as NA is no label. It is an id, unless the other ids are whole numbers.
    """
    rows, distinct = pd.factorize(as_text(column) if column.dtype == object else column)
    written = as_text(pd.Series(distinct)).tolist()
    if is_id and any(map(_ROUNDED.fullmatch, written)):
        raise ValueError(
            f"The ids in {column.name!r} were stored as floats, whose rounding can merge tracks. "
            "Export them as integers or as text."
        )
    texts = [_canonical(text) for text in written]
    odd = {text for text in texts if not text.isdecimal()}
    absent = {text for text in odd if re.fullmatch(MISSING if is_id else NO_VALUE, text)}
    if is_id and (absent != odd or len(odd) == len(texts)):
        absent = {""}
    ordered = sorted(set(texts) - absent, key=_natural)
    index = {text: position for position, text in enumerate(ordered)}
    return np.array([*(index.get(text, -1) for text in texts), -1])[rows], ordered


def typed(texts: list[str | None]) -> list:
    """Integers if every text is one as written, so that '007' stays apart from '7'."""
    if all(map(re.compile("0|-?[1-9][0-9]{0,99}").fullmatch, filter(None, texts))):
        return [None if text is None else int(text) for text in texts]
    return texts


def _canonical(text: str) -> str:
    """'1.0' and '1.000e+00' as '1'."""
    if text.isdecimal() or not _WHOLE.fullmatch(text):
        return unicodedata.normalize("NFC", text)
    number = Decimal(text.replace(",", "."))
    return str(int(number)) if number == int(number) else text


def _natural(text: str) -> tuple[str, str]:
    """A sort key that puts 'car 2' before 'car 10'."""
    if text.isdecimal():
        return text.zfill(24), text
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), text), text
