"""The strangest trips as a list, and the flagged ones as marks on the figure."""

from functools import lru_cache
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from gptraj_nb.arrays import Array
from gptraj_nb.dashboard import markup
from gptraj_nb.dashboard.controls import ListPicker, show
from gptraj_nb.dashboard.workspace import Workspace
from gptraj_nb.plots import traces
from gptraj_nb.plots.drawing import Plane
from gptraj_nb.plots.traces import Trace

FLAG = "#c1121f"
MOST_LISTED, POINTS_MARKED = 100, 24


class Strangest(ListPicker):
    """Its choice is a row of the results, which `verdict` puts into words."""

    def __init__(self) -> None:
        super().__init__(description="Strangest trips", rows=5)
        self.verdict = w.HTML()
        self.clicked: int | None = None
        self._work: Workspace | None = None

    def show(self, work: Workspace, rows: pd.DataFrame) -> None:
        """The strangest of these rows, and the one `clicked` in the figure wherever it ranks."""
        picked = self.choice if self.clicked is None and work is self._work else self.clicked
        self.clicked, self._work = None, work
        ranked = rows["anomaly"].dropna().nlargest(MOST_LISTED).index
        listed = rows.loc[ranked.union(rows.index.intersection([picked]), sort=False)]
        names = [
            (f"{_name(row)}: {row.reason or 'normal'}", row.Index) for row in listed.itertuples()
        ]
        self.offer([("Highlight none", None), *names])
        self.choice = picked = picked if picked in listed.index else None
        self.verdict.value = "" if picked is None else _verdict(rows.loc[picked])
        show(self, bool(names))
        show(self.verdict, picked is not None)


@lru_cache(maxsize=16)
def marks(work: Workspace, plane: Plane, rows: tuple[int, ...]) -> Trace:
    """A thin line for each of these rows, fainter the more there are, as one trace."""
    opacity = float(np.clip(4 / np.sqrt(len(rows) + 1), 0.12, 0.8))
    lines = traces.polylines([_path(work, plane, row) for row in rows], FLAG, opacity=opacity)
    return traces.pickable(lines, "flagged", "a flagged trip")


def row_at(trace: Trace, index: int, rows: tuple[int, ...]) -> int:
    """The row of a point of `marks`, whose lines each begin with a gap."""
    return rows[np.isnan(trace["x"][:index]).sum() - 1]


@lru_cache(maxsize=20_000)
def _path(work: Workspace, plane: Plane, row: int) -> Array:
    (path,) = plane.paths([work.assessment.trips[row]], POINTS_MARKED)
    return path[~np.isnan(path).any(axis=1)]


def _name(row: Any) -> str:
    return f"{row.id}, trip {row.trip}" if row.trip > 1 else str(row.id)


def _verdict(row: Any) -> str:
    facts = {
        "Route": "none" if row.route is None else row.route,
        "Score": f"{markup.number(row.anomaly)} sd",
        "Start": markup.time(row.start),
        "End": markup.time(row.end),
        "Worst at": markup.time(row.strays_when),
    }
    title = f"{_name(row)}: {f'flagged, {row.reason}' if row.flagged else 'not flagged'}"
    return markup.tag("h3", title) + markup.table([], facts.items())
