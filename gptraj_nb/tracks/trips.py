"""Cutting recordings into trips. docs/recordings.md has the method and its limits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gptraj_nb.arrays import Array, as_seconds
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.fixes import wild
from gptraj_nb.tracks.gaps import gaps, shortest_gap
from gptraj_nb.tracks.motion import motion, parked, still_speed
from gptraj_nb.tracks.stack import Stack, runs
from gptraj_nb.tracks.stops import shortest_stop, spells
from gptraj_nb.tracks.track import Track

# Where times are dates: no red light lasts ten minutes.
LONG_WAIT_SECONDS = 600


class Limits(NamedTuple):
    """What ends a trip, in the tracks' units. None is read from the data, if the data shows it.

    stop: the shortest stop that does.
    gap: the longest silence that does not.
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
    limits = Limits(_duration(stop, "stop"), _duration(gap, "gap"), bridge=gap is None)
    return cut(tracks, limits).trips


def cut(tracks: Iterable[Any], limits: Limits | None = None) -> Cut:
    """`trips`, with more detail. Recordings affect each other only through the limits not given."""
    tracks = [tracks] if isinstance(tracks, Track) else tracks
    given = tracks if isinstance(tracks, Tracks) else Tracks(tracks)
    if not given:
        return Cut(Tracks([], given.names, TripReport()), *np.zeros((2, 0), dtype=int))
    recordings = Tracks(track.in_frame(given.frame) for track in given)
    stack = Stack.of(recordings)
    bad = wild(stack)
    sound = np.flatnonzero(~bad)
    start, end, report = _spans(stack[sound], recordings, limits or Limits())
    owner = stack.owner[sound[start]]
    # The wild fixes just before and after a trip are its own too.
    bounds = np.concatenate([[-1], sound, [len(bad)]])
    start = np.maximum(bounds[start] + 1, stack.first[owner])
    end = np.minimum(bounds[end + 2], stack.last[owner] + 1)
    before = np.append(0, np.cumsum(bad))
    lost = before[end] - before[start]

    found = []
    for index, first, after, count in np.column_stack([owner, start, end, lost]).tolist():
        track = recordings[index]
        if after - first < len(track):
            track = track.part(slice(first - stack.first[index], after - stack.first[index]))
        found.append(track.part(~bad[first:after]) if count else track)
    kept = np.flatnonzero([not track.flaw for track in found])
    idle = len(given) - len(np.unique(owner[kept]))
    report = replace(report, trips=len(kept), bad_fixes=int(bad.sum()), parked=idle)
    return Cut(Tracks((found[k] for k in kept), given.names, report), owner[kept], lost[kept])


def _spans(stack: Stack, tracks: Tracks, limits: Limits) -> tuple[Array, Array, TripReport]:
    """Each trip's first and last row, and the stops, gaps and limits that made them."""
    moves, dated = motion(stack), tracks.clock == "dates"
    on_earth = dated and tracks.frame is not None
    still = limits.still or still_speed(stack, moves)
    gap = limits.gap or shortest_gap(stack, dated)
    silences = gaps(stack, moves, gap) if limits.bridge else stack.durations > gap
    breaks = silences | parked(stack, moves, still, on_earth)[stack.owner]
    breaks[stack.last] = True
    start, end, standing = found = spells(stack, moves, breaks, on_earth)
    # Limits read from whole trips have no stop. Against those, one long wait is a stall.
    long = LONG_WAIT_SECONDS if dated and limits.still is None else np.inf
    stop = limits.stop or shortest_stop(stack, moves, found, long)

    rests = standing & (stack.t[end] - stack.t[start] >= (stop or np.inf))
    travels = np.isin(stack.owner, stack.owner[start[~standing]])
    report = TripReport(
        len(tracks),
        stops=int(travels[start[rests]].sum()),
        gaps=int(travels[silences].sum()),
        limits=Limits(stop, gap, still, limits.bridge),
    )
    # A trip is an unbroken run of the other spells, with a leg among them.
    start, end, standing = start[~rests], end[~rests], standing[~rests]
    first, after = runs(start != np.roll(end, 1))
    moved = np.logical_or.reduceat(~standing, first)
    return start[first[moved]], end[after[moved] - 1], report


def _duration(value: Any, name: str) -> float | None:
    if value is None:
        return None
    if isinstance(value, str) or np.ndim(value) or not (seconds := as_seconds([value])[0]) > 0:
        raise ValueError(f"{name} must be a positive number or timedelta, not {value!r}.")
    return float(seconds)
