"""Points that the file itself marks as bad: by a flag, a confidence, or a placeholder value."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.reading import values
from gptraj_nb.reading.motion import JUMP, lengths
from gptraj_nb.reading.names import Names, axis_of, matching, positions, words

NO_POSITION = "no readable position"

_NO, _YES = r"false|f|no|n|0(\.0*)?", r"true|t|yes|y|1(\.0*)?"
# A flag's name, its values for a bad point, and its values for a good one.
_FLAGS = [
    ("((is|gps|fix|position) )?(visible|valid|tracked)", f"{_NO}|v|no fix", f"{_YES}|[a-z ]+"),
    ("(.* )?(outlier|invalid)|(is )?(ignored?|lost|missing)|missing data", _YES, _NO),
    ("(gps |fix )?status", "v", "a"),
    ("(gps )?fix( quality| type)?", "0|none|no fix|invalid", ".*"),
]
# A confidence's name, and the value below which a point is missing. DeepLabCut cuts at 0.6.
_CONFIDENCES = {"likelihood": 0.6, "confidence|conf|score|visibility": 0.1}
_NINES = [10.0**digits - less for digits in range(3, 10) for less in (1, 0.1, 0.01)]
_SENTINELS = [*_NINES, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31]  # with either sign


def marked(table: pd.DataFrame, coords: Names) -> Iterator[tuple[str, Array]]:
    """Each reason, with a mask of the cells (rows, coordinates) that it makes missing."""
    stems = np.array([axis_of(name)[1] for name in coords])
    markers = [stem for stem, _ in positions(table.columns) if stem]
    # A marker's own columns hold its name, as 'nose likelihood' does; the longest name wins.
    owned: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.columns.difference(coords, sort=False):
        spaced = f" {words(name)} "
        owner = max((stem for stem in markers if f" {stem} " in spaced), key=len, default="")
        owned[owner][spaced.replace(f" {owner} ", " ").strip()] = name
    for owner in dict.fromkeys(["", *stems]):
        for reason, bad in _bad_rows(table, owned[owner], is_marker=bool(owner)):
            yield reason, bad[:, None] & ((stems == owner) | (owner == ""))


def _bad_rows(
    table: pd.DataFrame, own: dict[str, str], is_marker: bool
) -> Iterator[tuple[str, Array]]:
    for pattern, bad, good in _FLAGS:
        for name in (own[key] for key in matching(own, pattern)):
            codes, written = pd.factorize(values.as_text(table[name]))
            text = pd.Series(written).str.lower()
            if text.str.fullmatch(f"{bad}|{good}|nan|na|").all():
                yield f"marked by {name!r}", text.str.fullmatch(bad).to_numpy(bool)[codes]
    for pattern, least in (_CONFIDENCES | ({"p|prob": 0.6} if is_marker else {})).items():
        for name in (own[key] for key in matching(own, pattern)):
            level = values.small_numbers(table[name])
            if not ((level < 0) | (level > 1.01)).any() and (level > 0).any():
                yield f"{name!r} below {least}", level < least
    if is_marker and "c" in own:  # a motion-capture system's "condition"
        level = values.small_numbers(table[own["c"]])
        yield NO_POSITION, level <= 0


def placeholders(points: Array, track: Array, coords: Names) -> Iterator[tuple[str, Array]]:
    """Like `marked`, for -9999 or 0, 0, 0, where the track would have to jump to get there."""
    size = np.abs(points)
    odd = size >= min(_SENTINELS)
    odd[odd] = np.isin(size[odd], _SENTINELS) | (size[odd] > 1e30)
    for axis in np.flatnonzero(odd.any(axis=0)):
        bad = _out_of_reach(points[:, [axis]], track, odd[:, axis])
        yield "a placeholder such as -9999", bad[:, None] & (np.arange(len(coords)) == axis)
    stems = np.array([axis_of(name)[1] if len(coords) > 3 else "" for name in coords])
    for stem, value in product(dict.fromkeys(stems), (0, -1)):
        cells = stems == stem
        if cells.sum() > 1 and (suspect := (points[:, cells] == value).all(axis=1)).any():
            bad = _out_of_reach(points[:, cells], track, suspect)
            yield f"exactly {', '.join([str(value)] * cells.sum())}", bad[:, None] & cells


def _out_of_reach(points: Array, track: Array, suspect: Array) -> Array:
    """The suspect rows that lie far from the sound rows on both sides of them in their track."""
    sound = ~suspect & ~np.isnan(points).any(axis=1)
    steps = lengths(np.diff(points[sound], axis=0)) / np.diff(np.flatnonzero(sound))
    steps = steps[np.diff(track[sound]) == 0]
    if not len(steps):
        return np.zeros_like(suspect)
    tracks = pd.DataFrame(np.where(sound[:, None], points, np.nan)).groupby(track)
    before, after = (lengths(points - side.to_numpy()) for side in (tracks.ffill(), tracks.bfill()))
    near = np.fmin(before, after)
    near[np.isnan(near)] = lengths(points[sound] - points[suspect][0]).min()
    # A path in a plane may well begin or end at the origin, so there it needs a longer jump.
    jump = np.where(np.isnan(before + after) & (points.shape[1] == 2), JUMP**2, JUMP)
    return suspect & (near > jump * np.quantile(steps, 0.9))
