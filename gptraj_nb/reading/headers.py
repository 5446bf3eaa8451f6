"""Which of a table's first rows name its columns."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from typing import NamedTuple

from gptraj_nb.reading.names import axis_of, is_usual, positions

Rows = list[list[str]]

_VALUE = re.compile(r"[-+−]?[.,]?\d[-+\d.,:/ eETZ]*")  # a number, a date or a time
_NEXT_AXIS = {"x": "y", "lat": "lon", "lon": "lat"}
_NO_NAME = {"id", "type", "parent", "scorer"}  # captions of header rows that name no marker


class Header(NamedTuple):
    names: list[str] | None
    above: int  # the rows before the header
    start: int  # the first row after it
    groups: dict[str, tuple[str, ...]]


def has_value(row: list[str]) -> bool:
    return any(_VALUE.fullmatch(cell.strip()) for cell in row)


def count_values(row: list[str]) -> int:
    return sum(has_value([cell]) for cell in row)


def usual_width(rows: Rows) -> tuple[int, int]:
    """The number of fields that holds most of the data, and how many rows have it."""
    data = [row for row in rows if has_value(row)]
    # The later half is clear of a preamble, whose lines may hold values too.
    widths = Counter(map(len, data[len(data) // 2 :] if data[8:] else data or filter(None, rows)))
    width = max(widths, key=lambda width: width * widths[width], default=1)
    return width, sum(len(row) == width for row in data)


def score(row: list[str]) -> tuple[int, int]:
    """How many usual column names, and how many different words, a row holds."""
    texts = {cell for cell in map(str.strip, row) if cell and not _VALUE.fullmatch(cell)}
    if not texts:
        return 0, 0
    usual = sum(map(is_usual, sorted(texts, key=lambda text: (len(text), text))[:50]))
    mostly_values = 2 * len(texts) < sum(bool(cell.strip()) for cell in row)
    return (0, 0) if mostly_values and usual < 2 else (usual, len(texts))


def find(rows: Rows, width: int) -> Header:
    rows = [[cell.strip() for cell in row] for row in rows]
    scores = [score(row) for row in rows]
    data = [index for index, row in enumerate(rows) if len(row) == width and has_value(row)]
    candidates = [
        index
        for index, (usual, texts) in enumerate(scores[: data[-1] if data else None])
        if (usual >= 2 or 2 * texts > width) and (usual or not has_value(rows[index]))
    ]
    if not candidates:
        return Header(None, min(data, default=0), min(data, default=0), {})
    padded = [(row + [""] * width)[:width] for row in rows]
    for index in candidates:
        if header := _joined(padded, index):
            return header
    best = max(candidates, key=lambda i: (scores[i][0] >= 2, len(rows[i]) == width, scores[i]))
    below = [row for row in rows[best + 1 :] if len(row) == width]
    if any(cell for row in [rows[best], *below] for cell in row[min(width, len(rows[best])) :]):
        raise ValueError(
            f"The header on line {best + 1} has {len(rows[best])} fields, but most rows have "
            f"{width}. Name every column, and put quotes around values that hold the separator."
        )
    return Header([name.lstrip("#% ") for name in padded[best]], best, best + 1, {})


def _joined(rows: Rows, index: int) -> Header | None:
    """The header, if this row holds axes and the rows above it name each run of X, Y, Z."""
    cells = [re.sub(r"^([XYZxyz])\d+$", r"\1", cell) for cell in rows[index]]
    axes = [axis if stem in ("", "t") else "" for axis, stem in map(axis_of, cells)]
    first = next(filter(None, axes), "")
    starts = [k for k, pair in enumerate(pairwise(axes)) if pair == (first, _NEXT_AXIS.get(first))]
    if not starts:
        return None

    def names_runs(k: int) -> bool:
        return bool(rows[k][starts[0]]) and all(rows[k][x + 1] in ("", rows[k][x]) for x in starts)

    lines = list(takewhile(names_runs, (k for k in range(index - 1, -1, -1) if any(rows[k]))))
    if not lines:
        return None
    top, above = lines[-1], [rows[k] for k in reversed(lines)]
    above = [row for row in above if _NO_NAME.isdisjoint(map(str.lower, row[: starts[0]]))]
    names, markers, marker = [], [], ""
    for k, cell in enumerate(cells):
        over = " ".join(row[k] for row in above if row[k])
        marker = over if over and k >= starts[0] else marker
        markers.append(marker if cell and (axes[k] or not is_usual(cell)) else "")
        # pandas leaves the name of a header's last row, "coords", over the row numbers.
        names.append("frame" if (k, cell) == (0, "coords") else cell or over)
    has_units = index + 1 < len(rows) and not has_value(rows[index + 1])
    if len(starts) == 1:  # one position keeps its plain names
        groups = {markers[starts[0]]: positions(names)[0][1]}
        return Header(names, top, index + 1 + has_units, groups)
    full = [f"{marker} {name}".strip() for marker, name in zip(markers, names, strict=True)]
    return Header(full, top, index + 1 + has_units, {})
