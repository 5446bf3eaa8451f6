"""The one description of a figure of panels. `Plot` shows it live; a notebook shows it as it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.plots import render
from gptraj_nb.plots.ground import Ground
from gptraj_nb.plots.traces import Trace

if TYPE_CHECKING:
    import plotly.graph_objects as go

Range = Sequence[float] | Array | None


@dataclass(frozen=True, eq=False)
class Panel:
    """One pair of axes, or three if `z` names a third. Everything is in the data's units.

    Plotly spends a millisecond on every trace, so `Plot` paints two layers of lines and areas
    under `traces` by itself: `behind`, then `painted`. Each is sent again only when it holds other
    trace objects than before.
    """

    traces: Sequence[Trace] = ()
    title: str = ""
    x: str = ""
    y: str = ""
    x_range: Range = None
    y_range: Range = None
    log: str = ""  # the logarithmic axes: "x", "y" or "xy"
    equal: bool = False  # one scale for all axes, as paths need
    z: str = ""
    z_range: Range = None
    zero: bool = False  # the y axis reaches down to 0
    behind: Sequence[Trace] = ()
    painted: Sequence[Trace] = ()
    ground: Ground | None = None  # a Map or a Camera
    sketch: bool = False  # dragging draws a stroke

    def __post_init__(self) -> None:
        if self.z:  # A canvas cannot follow the turning of a 3-D panel.
            self.__dict__.update(traces=self.layers, behind=(), painted=())

    @property
    def layers(self) -> list[Trace]:
        return [*self.behind, *self.painted, *self.traces]

    @cached_property
    def limits(self) -> Array:
        """(2, 2): the ranges of x and y, as given or else to hold every layer."""
        ranges = [self.x_range, self.y_range]
        if any(given is None for given in ranges):
            found = extent(np.column_stack([trace["x"], trace["y"]]) for trace in self.layers)
            ranges = [found[d] if given is None else given for d, given in enumerate(ranges)]
        return np.array(ranges, dtype=float)


@dataclass(frozen=True, eq=False)
class Figure:
    """Made by `panels`. A cell holds one panel, or several above one another."""

    cells: Sequence[Sequence[Panel]]
    widths: Sequence[float]
    height: int | None
    title: str
    gap: float
    share_y: bool
    legend: bool
    key: str

    @property
    def panels(self) -> list[Panel]:
        return [panel for cell in self.cells for panel in cell]

    def to_dict(self) -> dict[str, Any]:
        """Plotly's "data" and "layout", with NumPy arrays."""
        data = render.traces(self, "behind", "painted", "traces")
        return {"data": data, "layout": render.layout(self)}

    def to_json(self) -> str:
        """The same for plotly.js."""
        return render.as_json(self.to_dict())

    def to_plotly(self) -> "go.Figure":
        import plotly.graph_objects as go

        return go.Figure(self.to_dict())

    def _ipython_display_(self) -> None:
        self.to_plotly().show()


def panels(
    *cells: Panel | Sequence[Panel],
    columns: int = 0,
    widths: Sequence[float] = (),
    height: int | None = 260,
    title: str = "",
    gap: float = 0,
    share_y: bool = False,
    legend: bool = True,
    key: str = "",
) -> Figure:
    """Cells in rows of `columns` (0: one row) with these relative `widths`, above one legend.

    Each row is `height` pixels tall; with None the figure fills the `Plot` that shows it. `gap`
    is the share of the width between columns (0: what their labels need). The user's zoom lasts
    while `key` is the same.
    """
    stacks = [[cell] if isinstance(cell, Panel) else list(cell) for cell in cells]
    widths = widths or [1] * (columns or len(cells) or 1)
    return Figure(stacks, widths, height, title, gap, share_y, legend, key)


def saying(text: str, height: int | None = None) -> Figure:
    """Words in place of a figure."""
    return panels(title=text, height=height)


def extent(points: Iterable[Array], margin: float = 0.06) -> Array:
    """(D, 2): ranges that hold all these arrays of shape (n, D), with some room around them."""
    stacked = np.vstack(list(points))
    low, high = np.nanmin(stacked, axis=0), np.nanmax(stacked, axis=0)
    room = margin * np.where(high > low, high - low, (high - low).max() or 1.0)
    return np.column_stack([low - room, high + room])
