"""What learning a scene did with the tracks that it was given."""

from dataclasses import dataclass

from gptraj_nb.tracks.trips import TripReport


@dataclass(frozen=True)
class SceneReport(TripReport):
    """Of the trips, `fragments` cover a stretch of their route. `one_offs` resemble no route, and
    `odd` ones were grouped or labelled with a route but lie far from its other trips."""

    routes: int = 0
    fragments: int = 0
    one_offs: int = 0
    odd: int = 0

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\nRoutes: {self.routes:,}. Fragments: {self.fragments:,}. "
            f"Left out: {self.one_offs:,} one-offs and {self.odd:,} odd trips."
        )
