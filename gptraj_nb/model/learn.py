"""Learning one route's model from any number of tracks (Section VI-A)."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from gptraj_nb.model.base import check_settings
from gptraj_nb.model.mixtures import warn_of_mixture
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.placing import placed_to_learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.model.summarise import as_track, checked, chunks, summarise_placed
from gptraj_nb.model.whole import Calibration
from gptraj_nb.progress import progress
from gptraj_nb.tracks.angles import as_periods, find_periods, note_periods, unwrapped
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.track import Track

CHUNKS_IN_FLIGHT = 64
# Elastic alignment warps this many tracks onto each other, and any more onto their mean.
TEMPLATE_TRACKS = 100
Job = TypeVar("Job")
Result = TypeVar("Result")


def learn(
    tracks: Iterable[Track],
    support: int | None = None,
    align: str = "time",
    executor: Executor | None = None,
    period: Any = None,
) -> RouteModel:
    """Fit a GP to each track and combine them. `tracks` may be a stream of any length.

    support: K; None chooses it from the data.
    align: "time"; "distance" for tracks that pause or change pace; "elastic" to match shapes.
    executor: a `concurrent.futures` executor to fit the tracks in; the result is the same.
    period: of angles, such as 360: one for all coordinates, or a list with None for those that
        are not angles. By default, a coordinate that plainly wraps is an angle.
    """
    check_settings(support, align)
    total = len(tracks) if isinstance(tracks, Sized) else None
    stream, frame = learnable(tracks)
    # The first tracks settle which turn angles lie on, and what elastic alignment warps onto.
    jobs = chunks(stream)
    first = list(islice(stream, TEMPLATE_TRACKS)) if align == "elastic" else next(jobs)
    asked = as_periods(period, first[0].dimensions)
    periods = find_periods(first, asked)
    first = unwrapped(first, periods)
    calibration = Calibration.of(first)

    def later() -> Iterator[list[Track]]:
        nonlocal periods, calibration
        for job in jobs:
            periods = find_periods(job, periods)
            calibration = calibration.merge(Calibration.of(job))
            yield unwrapped(job, periods, centre)

    with progress("Learning", total) as advance:
        moments, paths = summarise_placed(placed_to_learn(None, first, align))
        advance(moments.count)
        centre, template = moments.mean.mean(axis=0), moments if align == "elastic" else None
        for part in in_order(partial(_summarise, template, align), later(), executor):
            moments = moments.merge(part)
            advance(part.count)
    note_periods(asked, periods)
    warn_of_mixture(moments, unwrapped(list(calibration.tracks.values()), periods), paths)
    return RouteModel(moments, support, align, frame, periods=periods, calibration=calibration)


def _summarise(template: Moments | None, align: str, tracks: list[Track]) -> Moments:
    return summarise_placed(placed_to_learn(template, tracks, align))[0]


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
    work: Callable[[Job], Result], jobs: Iterable[Job], executor: Executor | None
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
