"""Cutting recordings into trips. docs/recordings.md has the method and its limits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gptraj_nb.arrays import Array, as_seconds
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.fixes import wild
from gptraj_nb.tracks.motion import STILL, Motion, motion
from gptraj_nb.tracks.stack import SILENCE, Stack, ratio, runs
from gptraj_nb.tracks.stops import shortest_stop, spells
from gptraj_nb.tracks.track import Track

# A silence for less than this share of a usual unbroken stretch is a dropout, not a gap.
DROPOUT = 0.25
# Fewer fixes cannot show that they are only jitter.
FEWEST_FOR_JITTER = 6


class Limits(NamedTuple):
    """What ends a trip, in the tracks' units. None is read from the data.

    stop: the shortest stop that does; infinite if none does.
    gap: the shortest silence that does.
    still: the speed below which a usual object is standing.
    bridge: whether a longer silence is let pass if the object kept its course and speed.
    """

    stop: float | None = None
    gap: float | None = None
    still: float | None = None
    bridge: bool = True


@dataclass(frozen=True)
class TripReport:
    """What cutting did. `parked` counts the recordings that gave no trip."""

    recordings: int = 0
    trips: int = 0
    stops: int = 0
    gaps: int = 0
    bad_fixes: int = 0
    parked: int = 0
    limits: Limits = Limits()

    def __str__(self) -> str:
        return (
            f"Recordings: {self.recordings:,}. Trips: {self.trips:,}. Stops: {self.stops:,}. "
            f"Gaps: {self.gaps:,}. Bad fixes: {self.bad_fixes:,}. Parked: {self.parked:,}."
        )


class Cut(NamedTuple):
    """The trips in order, and for each its recording's index and the wild fixes that it lost."""

    trips: Tracks
    recording: Array
    bad_fixes: Array


def trips(tracks: Iterable[Any], stop: Any = None, gap: Any = None) -> Tracks:
    """The trips in these recordings, without wild fixes, each with its recording's id and label.

    A trip ends at a stop of at least `stop`, or a silence longer than `gap`: numbers on the
    tracks' clock, or timedeltas. None reads them from the data. A parked object gives no trip,
    and a clean track that is one trip already is returned as it is.
    """
    return cut(
        tracks, Limits(_duration(stop, "stop"), _duration(gap, "gap"), None, gap is None)
    ).trips


def cut(tracks: Iterable[Any], limits: Limits = Limits()) -> Cut:  # noqa: B008
    """`trips`, with more detail. Given a report's `limits`, no recording affects another."""
    given = tracks if isinstance(tracks, Tracks) else Tracks(tracks)
    if not given:
        return Cut(Tracks([], given.names, TripReport(limits=limits)), *np.zeros((2, 0), dtype=int))
    recordings = [track.in_frame(given.frame) for track in given]
    stack = Stack.of(recordings)
    bad = wild(stack)
    rows = np.flatnonzero(~bad)
    start, end, report = _spans(stack[rows] if bad.any() else stack, given, limits)
    start, end = rows[start], rows[end]
    owner = stack.owner[start]
    # Wild fixes at a recording's very ends belong to the trips that they would have begun or ended.
    start = np.where(
        start == rows[np.searchsorted(rows, stack.first)][owner], stack.first[owner], start
    )
    end = np.where(
        end == rows[np.searchsorted(rows, stack.last, "right") - 1][owner], stack.last[owner], end
    )
    lost = np.diff(np.append(0, np.cumsum(bad))[[start, end + 1]], axis=0)[0]

    found = []
    for index, first, last, count in zip(
        owner.tolist(), start.tolist(), end.tolist(), lost, strict=True
    ):
        track = recordings[index]
        if count or last + 1 - first < len(track):
            track = track.part(first - stack.first[index] + np.flatnonzero(~bad[first : last + 1]))
        found.append(track)
    parked = len(given) - len(np.unique(owner))
    summary = TripReport(
        len(given), len(found), report[0], report[1], int(bad.sum()), parked, report[2]
    )
    return Cut(Tracks(found, given.names, summary), owner, lost)


def several_trips(tracks: Sequence[Track]) -> Array:
    """Whether each track is clearly more than one trip."""
    stack = Stack.of(tracks)
    start, _, _ = _spans(stack, Tracks(tracks), Limits())
    return np.bincount(stack.owner[start], minlength=len(tracks)) > 1


def _spans(
    stack: Stack, given: Tracks, limits: Limits
) -> tuple[Array, Array, tuple[int, int, Limits]]:
    """Each trip's first and last row."""
    stop, gap, still, bridge = limits
    dated = given.clock == "dates"
    moves = motion(stack)
    if still is None:
        still = STILL * _usual_cruise(stack, moves)
    if gap is None:
        gap = _shortest_gap(stack)
    gaps = stack.durations > gap
    if bridge:
        gaps &= stack.silent & ~_carried_on(stack, moves)
    jitter = moves.confined & (stack.sizes >= FEWEST_FOR_JITTER)
    parked = ~moves.directed & (jitter | (moves.cruise < still))
    breaks = gaps | parked[stack.owner]
    breaks[stack.last] = True
    found = spells(stack, moves, breaks, dated and given.frame is not None)
    if stop is None:
        stop = shortest_stop(stack, moves, found, dated) if len(found.start) else np.inf

    start, end, standing = found
    rests = standing & (stack.t[end] - stack.t[start] >= stop)
    start, end, standing = start[~rests], end[~rests], standing[~rests]
    first, after = runs(start != np.append(-1, end)[:-1])
    moved = np.diff(np.append(0, np.cumsum(~standing))[np.append(first, len(start))]) > 0
    start, end = start[first[moved]], end[after[: len(first)][moved] - 1]
    travels = np.isin(stack.owner, stack.owner[start])
    stops = int((rests & travels[found.start]).sum())
    return start, end, (stops, int((gaps & travels).sum()), Limits(stop, gap, still, bridge))


def _usual_cruise(stack: Stack, moves: Motion) -> float:
    """The cruising speed of the median distance travelled."""
    weights = stack.total(stack.lengths * ~stack.silent) * moves.directed
    if not weights.any():
        return 0.0
    return float(np.quantile(moves.cruise, 0.5, weights=weights, method="inverted_cdf"))


def _shortest_gap(stack: Stack) -> float:
    breaks = stack.silent.copy()
    breaks[stack.last] = True
    start, after = runs(np.roll(breaks, 1))
    stretch = np.median(stack.t[after - 1] - stack.t[start])
    return float(max(SILENCE * np.median(stack.interval), DROPOUT * stretch))


def _carried_on(stack: Stack, moves: Motion) -> Array:
    """Whether each step keeps the speed and course of a flight that is out of coverage."""
    rows = np.flatnonzero(stack.silent)
    owner = stack.owner[rows]
    lag = np.rint(moves.window / stack.interval).astype(int)[owner]
    before = np.maximum(rows - lag, stack.first[owner])
    after = np.minimum(rows + 1 + lag, stack.last[owner])
    into, across, onward = np.diff(stack.points[[before, rows, rows + 1, after]], axis=0)
    pace = ratio(moves.speeds[rows], moves.cruise[owner])
    carried = np.zeros(len(stack.t), dtype=bool)
    forward = ((into * across).sum(axis=1) >= 0) & ((across * onward).sum(axis=1) >= 0)
    carried[rows] = forward & (pace > 0.5) & (pace < 2)
    return carried


def _duration(value: Any, name: str) -> float | None:
    if value is None:
        return None
    seconds = value if isinstance(value, Real) else as_seconds([value])[0]
    if not seconds > 0:
        raise ValueError(f"{name} must be a positive duration, not {value!r}.")
    return float(seconds)
