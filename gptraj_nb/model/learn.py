"""Learning one route's model from any number of tracks (Section VI-A)."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future
from functools import partial
from itertools import chain
from typing import TypeVar

from gptraj_nb.model.route import RouteModel, check_settings
from gptraj_nb.model.summarise import as_track, checked, chunks, summarise
from gptraj_nb.progress import progress
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.track import Track

CHUNKS_IN_FLIGHT = 64
Result = TypeVar("Result")


def learn(
    tracks: Iterable[Track],
    support: int | None = None,
    align: str = "time",
    executor: Executor | None = None,
) -> RouteModel:
    """Fit a GP to each track and combine them. `tracks` may be a stream of any length.

    support: K; None chooses it from the data.
    align: "time", or "distance" for tracks that pause or change pace.
    executor: a `concurrent.futures` executor to fit the tracks in; the result is the same.
    """
    check_settings(support, align)
    total = len(tracks) if isinstance(tracks, Sized) else None
    stream, frame = learnable(tracks)
    with progress("Learning", total) as advance:
        parts = in_order(partial(summarise, align=align), chunks(stream), executor)
        moments = next(parts)
        advance(moments.count)
        for part in parts:
            moments = moments.merge(part)
            advance(part.count)
    return RouteModel(moments, support, align, frame)


def learnable(tracks: Iterable[Track]) -> tuple[Iterator[Track], Frame | None]:
    """The tracks, checked as they stream by, and the frame of the first, which all are put in."""
    if isinstance(tracks, Track):
        tracks = [tracks]
    # A file's short tracks are in its report already, and must not sink the rest.
    stream = iter(tracks.usable() if isinstance(tracks, Tracks) else tracks)
    if (first := next(stream, None)) is None:
        raise ValueError("There are no tracks to learn from. Give one with at least two points.")
    first = as_track(first)
    return checked(chain([first], stream), first.dimensions, first.frame), first.frame


def in_order(
    work: Callable[[list[Track]], Result], jobs: Iterable[list[Track]], executor: Executor | None
) -> Iterator[Result]:
    """Like Executor.map, which would read a whole stream into memory first."""
    if executor is None:
        yield from map(work, jobs)
        return
    pending: deque[Future[Result]] = deque()
    for job in jobs:
        pending.append(executor.submit(work, job))
        if len(pending) >= CHUNKS_IN_FLIGHT:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
