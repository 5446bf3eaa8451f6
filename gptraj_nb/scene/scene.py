"""Many routes: classifying, flagging and forecasting tracks, and editing the routes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from gptraj_nb.arrays import Array, as_share, frozen
from gptraj_nb.model.display import html_table
from gptraj_nb.model.learn import learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.model.summarise import as_track, checked, chunks
from gptraj_nb.model.support import compressed_together
from gptraj_nb.progress import progress
from gptraj_nb.scene import calibration
from gptraj_nb.scene.forecast import Forecast, forecast
from gptraj_nb.scene.scoring import Scorer, Shape
from gptraj_nb.scene.slices import Slices, sliced
from gptraj_nb.tracks.collection import default_names
from gptraj_nb.tracks.track import Track

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS_SHOWN = 40
# Identical noiseless tracks all score about 0, and rounding must not flag them.
LEAST_THRESHOLD = 0.1


class Scene(Mapping[Hashable, RouteModel]):
    """A read-only mapping from label to route model. Every change returns a new scene.

    `normal_scores` are anomaly scores of normal tracks, which set `threshold`. `names` are the
    coordinates' names. `discovered` says that the labels were made up by clustering.
    """

    def __init__(
        self,
        routes: Mapping[Hashable, RouteModel],
        normal_scores: ArrayLike = (),
        names: Sequence[str] | None = None,
        discovered: bool = False,
    ) -> None:
        if not routes:
            raise ValueError("A scene needs at least one route.")
        first = next(iter(routes.values()))
        self._routes = {label: first.comparable(model) for label, model in routes.items()}
        self.dimensions, self.align, self.frame = first.dimensions, first.align, first.frame
        self.normal_scores = frozen(np.sort(normal_scores))
        self.names = tuple(names or default_names(self.dimensions, self.frame))
        self.discovered = discovered

    def __getitem__(self, label: Hashable) -> RouteModel:
        return self._routes[label]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._routes)

    def __len__(self) -> int:
        return len(self._routes)

    def classify(self, tracks: Iterable[Track]) -> list:
        """The likeliest route's label for each whole track. For partial ones, use `forecast`."""
        labels = list(self)
        likeliest = (self._probabilities(slices).argmax(axis=1) for slices in self._sliced(tracks))
        return [labels[index] for chunk in likeliest for index in chunk]

    def probabilities(self, tracks: Iterable[Track]) -> Array:
        """Shape (tracks, routes), in the scene's order. They presume that one route is right."""
        parts = [self._probabilities(slices) for slices in self._sliced(tracks)]
        return np.vstack([np.empty((0, len(self))), *parts])

    def anomaly(self, tracks: Iterable[Track]) -> Array:
        """Each track's distance from its nearest route, in standard deviations of the route."""
        return np.concatenate(
            [[], *(self._scorer.strays(part)[0] for part in self._sliced(tracks))]
        )

    def threshold(self, false_alarm: float = 0.01) -> float:
        """The anomaly score that this share of normal tracks exceed."""
        rate = as_share(false_alarm, "false_alarm")
        return max(calibration.threshold(self._calibration, rate), LEAST_THRESHOLD)

    def flag(self, tracks: Iterable[Track], false_alarm: float = 0.01) -> Array:
        """Whether each track's anomaly score is past the threshold."""
        return self.threshold(false_alarm) < self.anomaly(tracks)

    def strays(self, track: Track) -> tuple[Array, Array]:
        """Progress, and how many standard deviations the track is from its route there."""
        (slices,) = self._sliced([track])
        distances = self._scorer.strays(slices)[1][0]
        return np.linspace(0, 1, len(distances)), distances

    def assess(self, tracks: Iterable[Track], false_alarm: float = 0.01) -> "pd.DataFrame":
        """One row a track: id, route, probability, anomaly, flagged, and strays_at (progress)."""
        import pandas as pd

        tracks = [tracks] if isinstance(tracks, Track) else list(tracks)
        limit, labels, rows = self.threshold(false_alarm), list(self), [np.empty((0, 4))]
        for slices in self._sliced(tracks):
            shares, (scores, distances) = self._probabilities(slices), self._scorer.strays(slices)
            places = distances.argmax(axis=1) / (distances.shape[1] - 1)
            rows.append(
                np.column_stack([shares.argmax(axis=1), shares.max(axis=1), scores, places])
            )
        routes, probability, anomaly, strays_at = np.vstack(rows).T
        return pd.DataFrame(
            {
                "id": [
                    index if track.id is None else track.id for index, track in enumerate(tracks)
                ],
                "route": [labels[int(index)] for index in routes],
                "probability": probability,
                "anomaly": anomaly,
                "flagged": anomaly > limit,
                "strays_at": strays_at,
            }
        )

    def forecast(
        self, partial: Track, route: Hashable = None, progress: float | None = None
    ) -> Forecast:
        """The whole path of a track that starts with `partial`. None infers route or progress."""
        partial = as_track(partial).in_frame(self.frame)
        return forecast(self if route is None else {route: self._route(route)}, partial, progress)

    def add(self, track: Track) -> "Scene":
        """Update the route of the track's label, or the likeliest route if it has none.

        A new label starts a new route, unless this scene's routes were discovered.
        """
        (track,) = checked([track], self.dimensions, self.frame)
        label = track.label
        if label not in self and (label is None or self.discovered):
            (label,) = self.classify([track])
        if label in self:
            return self._with({**self, label: self[label].add(track)})
        like = next(iter(self.values()))
        moments = learn([track], align=self.align).moments
        return self._with(
            {**self, label: RouteModel(moments, like.fixed_support, self.align, self.frame)}
        )

    def with_support(self, support: int | None) -> "Scene":
        """Every route with another K; None chooses it. Nothing is learned again."""
        routes = {label: model.with_support(support) for label, model in self.items()}
        if support is not None:
            together = compressed_together([model.moments for model in self.values()], support)
            for model, curves in zip(routes.values(), together, strict=True):
                model._compressed_as(curves)
        return self._with(routes)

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

    def _with(self, routes: Mapping[Hashable, RouteModel]) -> "Scene":
        return Scene(routes, self.normal_scores, self.names, self.discovered)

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

    def _sliced(self, tracks: Iterable[Track]) -> Iterator[Slices]:
        tracks = [tracks] if isinstance(tracks, Track) else tracks
        with progress("Scoring", len(tracks) if isinstance(tracks, Sequence) else None) as advance:
            for chunk in chunks(checked(tracks, self.dimensions, self.frame, fit=False)):
                yield sliced(chunk, self.align)
                advance(len(chunk))

    def _probabilities(self, slices: Slices) -> Array:
        priors = np.log([model.count for model in self.values()])
        return softmax(self._scorer.log_likelihoods(slices.positions) + priors, axis=1)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer([Shape.of(model.moments) for model in self.values()])

    @cached_property
    def _calibration(self) -> Array:
        if len(self.normal_scores) >= calibration.FEWEST_SCORES:
            return self.normal_scores
        return calibration.simulated_scores(list(self.values()), self._scorer)
