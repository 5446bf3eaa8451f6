"""A table of trips: each one's route, and whether, why, when and where it is odd."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.scene.rejoining import cut_on_routes
from gptraj_nb.scene.scoring.judging import Verdicts
from gptraj_nb.scene.scoring.reasons import Evidence, evidence
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.track import Track, shown_times
from gptraj_nb.tracks.trips import Cut, TripReport

if TYPE_CHECKING:
    import pandas as pd

    from gptraj_nb.scene.scene import Scene

# The columns that only a trip has, with their values in the row of a track that holds none.
NO_TRIP = {
    "route": None,
    "probability": np.nan,
    "anomaly": np.nan,
    "flagged": False,
    "reason": "parked",
    "strays_at": np.nan,
    "strays_when": np.nan,
}


@dataclass(frozen=True, eq=False)
class Assessment:
    """All the work on some tracks that does not depend on the false-alarm rate."""

    scene: "Scene"
    trips: Tracks  # one for each row: a trip, or a recording that holds none
    report: TripReport
    recording: Array  # for each row, the index of the track that it comes from
    bad_fixes: Array
    is_trip: Array
    verdicts: Verdicts | None  # of the trips, if there are any
    evidence: Evidence | None  # on those that might be flagged

    def table(self, false_alarm: float = 0.01) -> "pd.DataFrame":
        """What `Scene.assess` returns."""
        import pandas as pd

        limit, trips, rows = self.scene.threshold(false_alarm), self.trips, len(self.trips)
        columns: dict[str, Any] = {
            name: np.full(rows, value, dtype=object if name == "reason" else None)
            for name, value in NO_TRIP.items()
        }
        columns["reason"][[trip.flaw is not None for trip in trips]] = "too short"
        for name, values in self._findings(limit).items():
            columns[name][self.is_trip] = values
        columns["route"] = pd.Series(columns["route"], dtype=object)
        columns["strays_when"] = shown_times(columns["strays_when"], trips.clock)
        pairs = zip(self.recording.tolist(), trips, strict=True)
        number = np.arange(rows) - np.searchsorted(self.recording, self.recording) + 1
        table = pd.DataFrame(
            {
                "id": [index if trip.id is None else trip.id for index, trip in pairs],
                "trip": number * self.is_trip,
                "start": shown_times([trip.t[0] for trip in trips], trips.clock),
                "end": shown_times([trip.t[-1] for trip in trips], trips.clock),
                **columns,
                "bad_fixes": self.bad_fixes,
            }
        )
        flagged, one_offs = columns["flagged"].sum(), (columns["reason"] == "no route").sum()
        table.attrs["report"] = f"{self.report}\nFlagged: {flagged:,}. One-offs: {one_offs:,}."
        return table

    def _findings(self, limit: float) -> dict[str, Array]:
        if (found := self.verdicts) is None:
            return {}
        route, flagged = found.route.copy(), found.anomaly > limit
        fix, reason = found.trips.argmax(found.course.distance), np.full(len(route), "", object)
        if self.evidence is not None:
            for values, explained in zip(
                (route, fix, reason), self.evidence.explain(limit), strict=True
            ):
                values[self.evidence.trips] = np.where(
                    flagged[self.evidence.trips], explained, values[self.evidence.trips]
                )
        fix += found.trips.starts
        times = np.concatenate(
            [trip.t for trip, is_trip in zip(self.trips, self.is_trip, strict=True) if is_trip]
        )
        return {
            "route": np.fromiter([*self.scene, None], dtype=object)[route],
            "probability": np.where(route == found.route, found.probabilities.max(axis=1), np.nan),
            "anomaly": found.anomaly,
            "flagged": flagged,
            "reason": reason,
            "strays_at": found.progress[fix],
            "strays_when": times[fix],
        }


def assessed(
    scene: "Scene", tracks: Iterable[Track], cut: bool = True, false_alarm: float = 0.1
) -> Assessment:
    """Cut the tracks as the scene's own were cut, unless told not to, and judge the trips.

    Its tables explain the trips that are flagged at `false_alarm` or any lower rate.
    """
    given = Tracks(scene.adopted(tracks), scene.names)
    if cut:
        pieces, found = cut_on_routes(scene, given)
    else:
        whole = Tracks(given, given.names, TripReport(len(given), len(given)))
        pieces = Cut(whole, np.arange(len(given)), np.zeros(len(given), dtype=int))
        found = scene.verdicts(whole)
    trips, recording, bad_fixes = pieces
    suspects = np.flatnonzero(found.anomaly > scene.threshold(false_alarm) if found else [])

    idle = np.setdiff1d(np.arange(len(given)), recording)
    rows, recording = [*trips, *(given[index] for index in idle)], np.append(recording, idle)
    order = np.argsort(recording, kind="stable")
    return Assessment(
        scene,
        Tracks((rows[index] for index in order), scene.names),
        cast(TripReport, trips.report),
        recording[order],
        np.pad(bad_fixes, (0, len(idle)))[order],
        order < len(trips),
        found,
        evidence(scene.scorer, found, suspects) if found and len(suspects) else None,
    )
