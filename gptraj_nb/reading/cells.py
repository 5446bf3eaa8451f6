"""Delimited text as tables of text: its sections, its separator, and the rows under the header.

Cells stay text until their column has a role, so that '007' survives as an id.
"""

import csv
import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gptraj_nb.reading import headers
from gptraj_nb.reading.headers import Rows, count_values, has_value, usual_width
from gptraj_nb.reading.limits import MAX_BYTES, check_size
from gptraj_nb.reading.names import numbered
from gptraj_nb.reading.values import TEXT, as_text

_TOP_ROWS = 200  # the header is looked for in these
_SEPARATORS = "\t;|, "
_BLANK_THEN_WORDS = re.compile(r'\n[ \t,;"]*\n(?="?[^\W\d][^\d\n]*\d*[ \t,;"]*\n)')


def sections(text: str) -> dict[str, pd.DataFrame]:
    """The tables in a text, by title. A blank line and a new header start another table."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_size(rows=text.count("\n") - _TOP_ROWS)
    pieces = _BLANK_THEN_WORDS.split(text)
    parts = [[pieces[0]]]
    for piece in pieces[1:]:
        last = parts[-1][-1]
        is_new = _title(piece) != _title(parts[-1][0]) and last.count('"') % 2 == 0
        if is_new and _is_table(last) and _is_table(piece):
            parts.append([])
        parts[-1].append(piece)
    texts = ["\n\n".join(part) for part in parts]
    titles = [_title(text).strip(_SEPARATORS + '"') for text in texts] if texts[1:] else [""]
    return dict(zip(numbered(titles), map(table_in, texts), strict=True))


def _title(text: str) -> str:
    return text[:200].partition("\n")[0]


def _is_table(text: str) -> bool:
    """Whether a row of usual column names stands near the top, with values under it."""
    rows = [re.split('[\t;|, "]+', line) for line in text[:100_000].split("\n", 12)[:12]]
    named = [index for index, row in enumerate(rows) if headers.score(row)[0] >= 2]
    return bool(named) and any(count_values(row) > 2 for row in rows[named[0] + 1 :])


def table_in(text: str, separators: str = _SEPARATORS) -> pd.DataFrame:
    csv.field_size_limit(MAX_BYTES)  # a cell may hold a whole line string
    splits = {separator: _top(text, separator) for separator in separators}
    separator = _best_separator({separator: top for separator, (top, _) in splits.items()})
    top, lines = splits[separator]
    width = usual_width(top)[0]
    check_size(columns=width)
    header = headers.find(top, width)
    body, ragged = _body(text, separator, lines[header.start], width)
    if '"' in text:
        for column in [pd.Series(ragged, dtype=TEXT), *(body[name] for name in body)]:
            _check_quotes(column, separator, width)
    table, skipped = _data_rows(body, header.names or [])
    names = header.names or [""] * width
    if len(table) and not names[-1] and as_text(table.iloc[:, -1]).eq("").all():
        table, names = table.iloc[:, :-1], names[:-1]  # every line ended with a separator
    table.columns = pd.Index(numbered(name or str(index) for index, name in enumerate(names)))
    table.attrs = {
        "notes": [f"Lines skipped above the table: {header.above}."] if header.above else [],
        "headerless": header.names is None,
        "groups": header.groups,
        "separator": separator,
        "dropped_rows": {
            "units, subheadings or totals": skipped,
            f"not {width} fields": sum(any(map(str.isalnum, row)) for row in ragged),
        },
    }
    return table


def _top(text: str, separator: str) -> tuple[Rows, list[int]]:
    """The first rows, and the number of lines before each and after the last."""
    lines = text[:4_000_000].split("\n", _TOP_ROWS)[:_TOP_ROWS]
    if separator == " ":
        lines = [" ".join(line.lstrip("#%").split()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(row, reader.line_num) for row in reader]
    return [row for row, _ in rows], [0, *(line for _, line in rows)]


def _best_separator(splits: dict[str, Rows]) -> str:
    """Of those that split most rows of values evenly, the first that reveals a header."""
    widths = {separator: usual_width(rows) for separator, rows in splits.items()}
    most = max(count for _, count in widths.values())

    def score(separator: str) -> tuple[bool, bool]:
        width, count = widths[separator]
        if width < 2:
            return False, False
        rows = (row for row in splits[separator] if len(row) >= width)
        return 2 * count >= most, any(headers.score(row)[0] >= 2 for row in rows)

    return max(splits, key=score)


def _body(text: str, separator: str, skip: int, width: int) -> tuple[pd.DataFrame, list[str]]:
    """The rows with `width` fields after the first lines, and the text of the others."""
    text = "".join(text.split("\n", skip)[skip:])
    if separator == " ":  # runs of spaces and tabs align the columns
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    elif f'{separator} "' in text:  # Arrow takes a quote after a space literally
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        csv.writer(tidy := io.StringIO(), delimiter=separator).writerows(rows)
        text = tidy.getvalue()
    ragged: list[str] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row.text)
        return "skip"

    names = [str(position) for position in range(width)]
    body = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode() or b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return body.to_pandas(types_mapper={pa.large_string(): TEXT}.get), ragged


def _check_quotes(column: pd.Series, separator: str, width: int) -> None:
    """A quoted cell may hold line breaks, but not whole rows of values."""
    for cell in column[column.str.contains("\n", regex=False)].head(_TOP_ROWS):
        rows = [line.split(separator) for line in cell.split("\n", 4)[1:4]]
        if any(len(row) == width and count_values(row) > 1 for row in rows):
            raise ValueError(
                f'A quote (") is not closed on its line, near {cell[:40]!r}. Remove it.'
            )


def _data_rows(body: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, int]:
    """The rows that hold data, and the count of those with units, the header again or a total."""
    blank = body
    for name in body:
        blank = blank[as_text(blank[name]) == ""] if len(blank) else blank
    again = body[body["0"].isin(list(filter(None, names)))].head(10_000)
    again = again.loc[[set(map(str.strip, row)) == set(names) for row in again.to_numpy()]]
    if any(list(map(str.strip, row)) != names for row in again.to_numpy()):
        raise ValueError("A second header puts the columns in another order. Split the file there.")
    body = body.drop(blank.index.union(again.index)) if len(blank) or len(again) else body
    top = body.head(5).to_numpy().tolist()
    units = next((index for index, row in enumerate(top) if has_value(row)), 0)
    totals = int(any(re.fullmatch(r"(?i)\s*(totals?|sum):?\s*", c) for c in body.iloc[-1:, 0]))
    return body.iloc[units : len(body) - totals].reset_index(drop=True), units + totals + len(again)
