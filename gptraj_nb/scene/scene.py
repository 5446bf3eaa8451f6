"""Many routes: classifying, flagging and forecasting tracks, and editing the routes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from gptraj_nb.arrays import Array, as_share, frozen
from gptraj_nb.model.display import html_table
from gptraj_nb.model.route import RouteModel
from gptraj_nb.model.summarise import as_track
from gptraj_nb.model.support import compressed_together
from gptraj_nb.progress import progress
from gptraj_nb.scene.assess import assessed
from gptraj_nb.scene.learning.adding import added
from gptraj_nb.scene.learning.report import SceneReport
from gptraj_nb.scene.live.following import Follower
from gptraj_nb.scene.live.forecast import Forecast, forecast
from gptraj_nb.scene.live.monitor import Monitor
from gptraj_nb.scene.live.outlook import Outlook
from gptraj_nb.scene.live.rehearsal import Rehearsal
from gptraj_nb.scene.scoring import calibration
from gptraj_nb.scene.scoring.course import Scorer
from gptraj_nb.scene.scoring.judging import Verdicts, judge
from gptraj_nb.tracks.angles import common_periods
from gptraj_nb.tracks.collection import Tracks, default_names
from gptraj_nb.tracks.fixes import without_wild_fixes
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.place import Placed, place
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import Limits

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS_SHOWN = 40
TRACKS_AT_ONCE = 4_000


@dataclass(frozen=True, eq=False, repr=False)
class Scene(Mapping[Hashable, RouteModel]):
    """A read-only mapping from label to route model. Every change returns a new scene."""

    routes: Mapping[Hashable, RouteModel]
    normal_scores: Any = ()  # anomaly scores of held-out trips, oldest first: they set `threshold`
    names: Sequence[str] = ()  # of the coordinates
    discovered: bool = False  # whether the labels were made up
    limits: Limits = Limits()  # what ends a trip
    # What `learn_scene` did, and its trips labelled by route. Neither outlasts an edit or a save.
    report: SceneReport | None = None
    trips: Tracks | None = None
    rehearsal: Rehearsal = Rehearsal()

    def __post_init__(self) -> None:
        if not self.routes:
            raise ValueError("A scene needs at least one route.")
        if not isinstance(self._first, RouteModel):
            raise ValueError(f"A scene holds route models, not a {type(self._first).__name__}.")
        routes = {label: self._first.comparable(model) for label, model in self.routes.items()}
        names = tuple(self.names or default_names(self.dimensions, self.frame))
        if len(names) != self.dimensions:
            raise ValueError(f"There are {len(names)} names for {self.dimensions} coordinates.")
        self.__dict__.update(routes=routes, names=names, normal_scores=frozen(self.normal_scores))

    def __getitem__(self, label: Hashable) -> RouteModel:
        return self.routes[label]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.routes)

    def __len__(self) -> int:
        return len(self.routes)

    @property
    def dimensions(self) -> int:
        return self._first.dimensions

    @property
    def align(self) -> str:
        return self._first.align

    @property
    def frame(self) -> Frame | None:
        return self._first.frame

    def classify(self, tracks: Iterable[Track]) -> list:
        """The likeliest route's label for each track, whole or a fragment."""
        labels = list(self)
        verdicts = self._judged(tracks, tamed=True)
        return [labels[index] for found in verdicts for index in found.route]

    def probabilities(self, tracks: Iterable[Track]) -> Array:
        """Shape (tracks, routes), in the scene's order. They presume that one route is right."""
        parts = (found.probabilities for found in self._judged(tracks, tamed=True))
        return np.vstack([np.empty((0, len(self))), *parts])

    def anomaly(self, tracks: Iterable[Track]) -> Array:
        """Each track's distance from its route or the route's clock, in standard deviations."""
        return np.concatenate([[], *(found.anomaly for found in self._judged(tracks))])

    def threshold(self, false_alarm: float = 0.01) -> float:
        """The anomaly score that this share of normal tracks exceed."""
        rate = as_share(false_alarm, "false_alarm")
        return calibration.threshold(self.normal_scores, self.scorer, rate)

    def flag(self, tracks: Iterable[Track], false_alarm: float = 0.01) -> Array:
        """Whether each track's anomaly score is past the threshold."""
        return self.threshold(false_alarm) < self.anomaly(tracks)

    def strays(self, track: Track) -> tuple[Array, Array]:
        """Each fix's progress on the track's route, and its distance in standard deviations."""
        (found,) = self._judged([track])
        seen = ~np.isnan(found.course.distance)
        return found.progress[seen], found.course.distance[seen]

    def assess(
        self, tracks: Iterable[Track], false_alarm: float = 0.01, cut: bool = True
    ) -> "pd.DataFrame":
        """A row for each trip in the tracks: its route, and whether, why and where it is odd.

        cut=False takes each track as one trip, wild fixes and all.
        """
        return assessed(self, tracks, cut, false_alarm).table(false_alarm)

    def forecast(
        self, partial: Track, route: Hashable = None, progress: float | None = None
    ) -> Forecast:
        """Where and when a partial track will go on. None infers its route or progress."""
        if route is not None:
            self._route(route)
        return forecast(self, as_track(partial), route, progress)

    def monitor(self, false_alarm: float = 0.01, learn: bool = False) -> Monitor:
        """A follower of many objects, fix by fix. With `learn`, their trips update its scene."""
        return Monitor(self, false_alarm, learn)

    def outlook(self, timed: bool) -> Outlook:
        """The filter under `forecast` and `monitor`, for tracks with a clock or without."""
        built, scorer = self.__dict__.setdefault("_outlooks", {}), self.scorer
        if timed not in built:
            follower = Follower(scorer.routes, scorer.priors, timed)
            built[timed] = Outlook(follower, scorer.corridors, self.rehearsal.factors)
        return built[timed]

    def add(self, track: Track | Iterable[Track]) -> "Scene":
        """Learn one trip or several: each updates the route of its label, or else the likeliest.

        A new label starts a new route, unless this scene's routes were discovered. A fragment
        updates the stretch that it covers, and an odd trip is left out with a warning.
        """
        scene, stream = self, iter([track] if isinstance(track, Track) else track)
        # A lot is scored against the routes as they stand, so it must not outgrow them.
        while lot := list(islice(stream, 1 + sum(model.count for model in scene.values()) // 4)):
            routes, scores = added(scene, lot)
            scene = scene._with({**scene, **routes}, normal_scores=scores) if routes else scene
        return scene

    def adopted(self, tracks: Iterable[Track]) -> list[Track]:
        """The tracks in this scene's frame, with their angles unwrapped."""
        tracks = [tracks] if isinstance(tracks, Track) else list(tracks)
        return self._first.adopted(tracks) if tracks else []

    def placed(self, tracks: Sequence[Track]) -> Placed:
        """The same with their own progress: by time, if the scene is elastic."""
        return place(self.adopted(tracks), "time" if self.align == "elastic" else self.align)

    def verdicts(self, tracks: Sequence[Track]) -> Verdicts | None:
        """Each track's route, stretch and scores; None if there are no tracks."""
        return judge(self.scorer, self.placed(tracks)) if tracks else None

    @cached_property
    def scorer(self) -> Scorer:
        """The routes as Gaussians over paths, ready to score by."""
        periods = reduce(common_periods, (model.periods for model in self.values()))
        return Scorer([model.moments for model in self.values()], self.align, periods)

    def with_support(self, support: int | None) -> "Scene":
        """Every route with another K; None chooses it. Nothing is learned again."""
        routes = {label: model.with_support(support) for label, model in self.items()}
        if support is not None:
            together = compressed_together([model.moments for model in self.values()], support)
            for model, curves in zip(routes.values(), together, strict=True):
                model._compressed_as(curves)
        return replace(self, routes=routes)

    def rename(self, label: Hashable, new_label: Hashable) -> "Scene":
        return self._swap([label], {new_label: self._route(label)})

    def without(self, label: Hashable) -> "Scene":
        self._route(label)
        return self._swap([label], {})

    def split(self, label: Hashable, at: float) -> "Scene":
        """One route cut at progress `at` into "<label> (1)" and "<label> (2)"."""
        first, second = self._route(label).split(at)
        return self._swap([label], {f"{label} (1)": first, f"{label} (2)": second})

    def merge(self, first: Hashable, second: Hashable) -> "Scene":
        """Two routes that run side by side as one, under the first label."""
        return self._swap([first, second], {first: self._route(first).merge(self._route(second))})

    def join(self, first: Hashable, second: Hashable) -> "Scene":
        """One route followed by another as one, under the first label."""
        return self._swap([first, second], {first: self._route(first).join(self._route(second))})

    def to_frame(self) -> "pd.DataFrame":
        """One row a route."""
        import pandas as pd

        return pd.DataFrame(self._summaries(len(self))).set_index("route")

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The routes and their bands as a GeoJSON feature collection."""
        from gptraj_nb.scene.geojson import features

        return features(self)

    def __repr__(self) -> str:
        tracks = sum(model.count for model in self.values())
        return (
            f"Scene({len(self)} routes, {tracks:,} tracks, "
            f"{self.dimensions}-D, aligned by {self.align})"
        )

    def _repr_html_(self) -> str:
        cut = f": the first {MOST_ROWS_SHOWN}" if len(self) > MOST_ROWS_SHOWN else ""
        return html_table(f"{self!r}{cut}", self._summaries(MOST_ROWS_SHOWN))

    def _summaries(self, most: int) -> list[dict[str, Any]]:
        return [{"route": label} | self[label].summary() for label in list(self)[:most]]

    def _route(self, label: Hashable) -> RouteModel:
        if label not in self:
            raise ValueError(f"There is no route {label!r}. The routes begin {list(self)[:10]}.")
        return self[label]

    @property
    def _first(self) -> RouteModel:
        return next(iter(self.routes.values()))

    def _with(self, routes: Mapping[Hashable, RouteModel], **changes: Any) -> "Scene":
        return replace(self, routes=routes, report=None, trips=None, **changes)

    def _swap(self, old: list[Hashable], new: dict[Hashable, RouteModel]) -> "Scene":
        """`new` routes in the place of the `old` ones."""
        if len(set(old)) < len(old):
            raise ValueError("Pick two different routes.")
        if taken := [label for label in new if label in self and label not in old]:
            raise ValueError(f"There is a route {taken[0]!r} already. Rename one of them.")
        routes: dict[Hashable, RouteModel] = {}
        for label, model in self.items():
            routes |= new if label == old[0] else {} if label in old else {label: model}
        return self._with(routes)

    def _judged(self, tracks: Iterable[Track], tamed: bool = False) -> Iterator[Verdicts]:
        """In bounded lots. If `tamed`, wild fixes are left out."""
        stream = iter([tracks] if isinstance(tracks, Track) else tracks)
        with progress("Scoring", len(tracks) if isinstance(tracks, Sequence) else None) as advance:
            while some := list(islice(stream, TRACKS_AT_ONCE)):
                some = without_wild_fixes(self.adopted(some))[0] if tamed else some
                yield judge(self.scorer, self.placed(some))
                advance(len(some))
