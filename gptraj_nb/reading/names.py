"""What the columns of track files are usually called."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

import pandas as pd

Names = tuple[str, ...]

# Each tuple holds patterns for a name's words, joined by spaces, from most to least telling.
_NUMBER = "( ?(id|no|nr|num|number|idx|index|uuid|token))?"
_JOURNEY = "track|tracklet|trajectory|traj|trip|voyage|journey|flight|trial|demo|episode"
_MOVER = (
    "vehicle|veh|car|taxi|bus|vessel|ship|boat|aircraft|drone|robot|object|obj|agent|person|ped"
    "|pedestrian|player|particle|animal|individual|subject|participant|user|device"
)
ID = (
    f"({_JOURNEY}){_NUMBER}|tid",
    f"({_MOVER}){_NUMBER}|mmsi|icao ?24|icao|hex|individual local identifier|uid"
    "|(run|path|sequence|case|recording) ?id",
    "id|identifier",
    f"({_JOURNEY}|{_MOVER})? ?name|call ?sign|imo|run|tag local identifier",
)
TIME = (
    "t|ts|time|time ?stamps?|(base ?)?date ?time|(elapsed|global|unix) ?time|position t|zeit",
    f"(frame|(time ?)?step|tick)s?{_NUMBER}",
    "(.* )?(time ?stamp|date ?time|stamp)( .*)?|utc",
    "(.* )?time|time .*|date|datum|epoch|elapsed|sec|secs|seconds|millis|(recorded|created) at",
    "seq|sequence|order|sample|(point|pt) ?(id|no|index|sequence)|(.* )?date",
)
DATE = "(.* )?(date|datum|day)"
CALENDAR = "year|month|day|hours?|min|minutes?|secs?|seconds?"
FRACTION = r"(?i).*(time|stamp).*|(ts?[\W_]+)?[a-z]+"  # before a unit: 'stamp_ns', not 'speed_ms'
# The seconds in each unit that the name of a part of a time may end with.
TIME_UNITS = {
    "ns|nsecs?|nanos?|nanosec(ond)?s?": 1e-9,
    "us|usecs?|micros?|microsec(ond)?s?": 1e-6,
    "ms|msecs?|millis?|millisec(ond)?s?": 1e-3,
    "s|secs?|seconds?": 1,
    "min|minutes?": 60,
    "h|hours?": 3600,
    "days?": 86400,
}
LABEL = (
    "label",
    f"(route|class|cluster){_NUMBER}|(route|class) ?(label|name)"
    "|category|gesture|movement|mano?euv(er|re)",
)

_UNITS = "m|mm|cm|km|um|ft|px|pixels?|met(er|re)s|deg|degrees|dd|s|secs?|seconds|ms|us|ns|utc|gmt"
_AXES = {
    "x": "x|east|easting",
    "y": "y|north|northing",
    "z": "z",
    "lon": "lon|long|lng|longitude",
    "lat": "lat|latitude",
}
_POSITION = "(pos|position|pose|location|loc|coord|coordinate|cent(er|re|roid)|gps|field|[ptc]| )*"
_NOT_POSITION = (
    r"\b(vel\w*|speed|acc\w*|twist|angular|orientation|rot\w*|quat\w*|gyro\w*|mag\w*|force"
    r"|err\w*|std|sigma|var|cov\w*|size|delta|angles?|moments?|power)\b"
)
_DERIVATIVE = r"\b[vaqd]\b"


@lru_cache(10_000)
def words(name: str) -> str:
    """A name as lower-case words without its unit: 'PositionX [m]' gives 'position x'."""
    bare = re.sub(r"[(\[].*?[)\]]", " ", name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\b[xyzXYZ])(?=\d)", " ", bare).lower()
    return re.sub(f"( in)? ({_UNITS})$", "", " ".join(re.findall(r"[^\W_]+", spaced)))


def has_unit(name: str, units: str) -> bool:
    return bool(re.search(rf"[ _(\[]({units})[)\]]?$", name.lower()))


def seconds_in(name: str) -> float | None:
    """The seconds in the unit that a name ends with: 1e-9 for 'stamp.nanosec' or 'timeNs'."""
    last = re.findall("[A-Z]?[a-z]+|[A-Z]+", name)[-1:] or [""]
    units = (size for unit, size in TIME_UNITS.items() if re.fullmatch(unit, last[0].lower()))
    return next(units, None)


def matching(names: Iterable[str], pattern: str) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, words(name))]


@lru_cache(10_000)
def axis_of(name: str) -> tuple[str, str]:
    """The axis in a name ('' if none) and its other words: '15_x' gives ('x', '15')."""
    glued = "pos|position|local|global|center|centre|coord"
    bare = words(re.sub(r"(?i)\b(N/S|E/W)$", "", name))
    parts = re.sub(rf"\b({glued}|[ptc])(?=[xyz]$)|^([xyz])(?=({glued})$)", r"\1\2 ", bare).split()
    # 'lat y' is a latitude, but 'knee lat y' is the y of a marker.
    is_marker = len(parts) > 2 and parts[-1] in "xyz"
    for axes in [("x", "y", "z")] if is_marker else [("lat", "lon"), ("x", "y", "z")]:
        for index, axis in product(reversed(range(len(parts))), axes):
            if re.fullmatch(_AXES[axis], parts[index]):
                return axis, " ".join(parts[:index] + parts[index + 1 :])
    return "", " ".join(parts)


def positions(names: Iterable[str]) -> list[tuple[str, tuple[str, ...]]]:
    """Each set of columns that makes a position, with the words that its names share."""
    found: dict[tuple[str, int], dict[str, str]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for name in names:
        axis, stem = axis_of(name)
        seen[axis, stem] += 1  # a second x beside the first starts a second position
        found.setdefault((stem, seen[axis, stem]), {})[axis] = name
    return [
        (stem, tuple(columns[axis] for axis in axes if axis in columns))
        for (stem, _), columns in found.items()
        for axes in (("lon", "lat"), ("x", "y", "z"))
        if axes[0] in columns and axes[1] in columns
    ]


def is_plain(stem: str) -> bool:
    """Whether the words beside an axis only say that it is a position."""
    return bool(re.fullmatch(_POSITION, stem))


def likely_positions(names: Iterable[str]) -> list[tuple[str, ...]]:
    """The positions with plain names if there are any, else all but velocities and the like."""
    found = positions(names)
    plain = [columns for stem, columns in found if is_plain(stem)]
    # A lone letter marks a derivative, as in 'v x', but may also name a subject or a marker.
    return (
        plain
        or [c for stem, c in found if not re.search(f"{_NOT_POSITION}|{_DERIVATIVE}", stem)]
        or [c for stem, c in found if not re.search(_NOT_POSITION, stem) and len(stem) > 1]
    )


def marker(table: pd.DataFrame, name: str) -> list[tuple[str, ...]]:
    """The positions that a name fits best: 'HIP' fits 'HIP X', and else 'Anna:HIP Position X'."""
    groups = table.attrs.get("groups", {})
    found = positions(table.columns) + [(words(group), xyz) for group, xyz in groups.items()]
    whole = re.escape(words(name))
    places = [(stem, xyz) for stem, xyz in found if not re.search(_NOT_POSITION, stem)]
    tiers = [(whole, found), (f"{whole} {_POSITION}", places)]
    tiers += [(f".* {whole}( {_POSITION})?", places), (f"(.* )?{whole} .*", places)]
    tiers += [(f".* {whole}( {_POSITION})?", found)]
    fits = ([xyz for stem, xyz in among if re.fullmatch(fit, stem)] for fit, among in tiers)
    return list(dict.fromkeys(next(filter(None, fits), []))) if whole else []


@lru_cache(10_000)
def is_usual(name: str) -> bool:
    return bool(axis_of(name)[0] or matching([name], "|".join((*ID, *TIME, *LABEL))))


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with repeats told apart: x, x (2), x (3)."""
    seen: Counter[str] = Counter()
    result: dict[str, None] = {}
    for name in names:
        unique = name
        while unique in result:
            seen[name] += 1
            unique = f"{name} ({seen[name] + 1})"
        result[unique] = None
    return list(result)
