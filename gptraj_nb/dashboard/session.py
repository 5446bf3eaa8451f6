"""What one browser tab is working on, with its history. An action that fails changes nothing."""

from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any
from weakref import WeakSet

from gptraj_nb.dashboard.sources import Files
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.model.route import RouteModel
from gptraj_nb.plots.drawing import FEW_ROUTES
from gptraj_nb.plots.ground import Camera, Tiles
from gptraj_nb.scene.scene import Scene

MOST_UNDOS = 30


@dataclass(frozen=True)
class State:
    """All that Undo restores. `files` wait to be learned or scored; `support` is K, or None."""

    work: Workspace
    files: Files | None = None
    camera: Camera | None = None
    tiles: Tiles | None = None
    route: Hashable = None
    support: int | None = None
    level: float = 0.95
    false_alarm: float = 0.01


class Session:
    """`past` and `future` hold states, each with the name of the change that left it."""

    def __init__(self, state: State) -> None:
        self.state = self.first = state
        self.past: deque[tuple[str, State]] = deque(maxlen=MOST_UNDOS)
        self.future: list[tuple[str, State]] = []
        self.saved = WeakSet([state.work])

    @property
    def work(self) -> Workspace:
        return self.state.work

    @property
    def files(self) -> Files:
        if self.state.files is None:
            raise ValueError("Upload a file of tracks first.")
        return self.state.files

    @property
    def scene(self) -> Scene:
        """The scene at the chosen K."""
        return _with_support(self.work, self.state.support)

    @property
    def routes(self) -> Mapping[Hashable, RouteModel]:
        """The routes to draw. In a network K shows only on the route picked, which is quicker."""
        work, route = self.work, self.state.route
        if len(work.scene) <= FEW_ROUTES:
            return self.scene
        if route is None:
            return work.scene
        return {**work.scene, route: _route_with_support(work.scene[route], self.state.support)}

    @property
    def unsaved(self) -> bool:
        """Whether a reload would lose a model that the user has made and not downloaded."""
        return self.work not in self.saved

    def change(self, name: str, **changes: Any) -> None:
        self.past.append((name, self.state))
        self.future.clear()
        self.state = replace(self.state, **changes)

    def adjust(self, name: str, **changes: Any) -> None:
        """A change of a setting. A slider's many steps in a row are one change."""
        if self.past and self.past[-1][0] == name and not self.future:
            self.state = replace(self.state, **changes)
        else:
            self.change(name, **changes)

    def start(self, name: str, work: Workspace, **changes: Any) -> None:
        """Change to other data. Street tiles go off, since they would give away its place."""
        support = next(iter(work.scene.values())).fixed_support
        self.change(name, work=work, route=None, tiles=None, support=support, **changes)

    def select(self, route: Hashable) -> None:
        """Pick a route for all views, or with None no route. Undo skips this."""
        self.state = replace(self.state, route=route)

    def undo(self) -> str:
        return f"Undid: {self._step(self.past, self.future)}." if self.past else ""

    def redo(self) -> str:
        return f"Redid: {self._step(self.future, self.past)}." if self.future else ""

    def _step(self, source: Any, target: Any) -> str:
        name, state = source.pop()
        target.append((name, self.state))
        self.state = state
        return name


@lru_cache(maxsize=4)
def _with_support(work: Workspace, support: int | None) -> Scene:
    same = all(model.fixed_support == support for model in work.scene.values())
    return work.scene if same else work.scene.with_support(support)


_route_with_support = lru_cache(maxsize=8)(RouteModel.with_support)
