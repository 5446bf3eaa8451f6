"""A figure that is redrawn when its controls move."""

import os
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets as widgets
from IPython.display import HTML, display

from gptraj_nb.plots.figure import Figure
from gptraj_nb.plots.widget import Gesture, Plot

CONTROL = {
    "style": {"description_width": "initial"},
    "layout": {"width": "340px", "max_width": "95%", "margin": "2px 10px"},
}
# A saved notebook keeps no widgets, so in JupyterLab an explorer has three outputs: the widget,
# a caption and a still figure. These rules show the first while it lives, or else the other two.
EITHER_OR = """<style>
.jp-OutputArea-child:not(:has(.gp-explorer)):has(+ * .gp-still),
.jp-OutputArea-child:has(.gp-explorer) + :has(.gp-still),
.jp-OutputArea-child:has(.gp-explorer) + :has(.gp-still) + * { display: none }
</style>"""


class Explorer(widgets.VBox):
    """Shows draw(**values of the controls).

    `extras` are shown with the controls but not passed to `draw`. `handles` name the two sliders,
    for x and y, that each point of the figure's `traces.handles` sets when it is dragged.
    """

    def __init__(
        self,
        draw: Callable[..., Figure],
        extras: Sequence[widgets.Widget] = (),
        handles: Sequence[tuple[str, str]] = (),
        **controls: widgets.ValueWidget,
    ) -> None:
        self.draw, self.controls, self.extras, self.handles = draw, controls, extras, handles
        self.plot, self.problem = Plot(self.drawing()), widgets.HTML()
        row = widgets.HBox([*extras, *controls.values()], layout={"flex_flow": "row wrap"})
        super().__init__([row, self.problem, self.plot], _dom_classes=["gp-explorer"])
        self._dragging = False
        self.plot.on("drag", self._drag)
        for control in controls.values():
            control.observe(self.redraw, "value")

    def drawing(self) -> Figure:
        return self.draw(**{name: control.value for name, control in self.controls.items()})

    def redraw(self, _: Any = None) -> None:
        if self._dragging:
            return
        try:
            self.plot.show(self.drawing())
        except Exception as error:
            # Jupyter hides what a callback raises.
            self.problem.value = f"<b>The figure could not be redrawn:</b> {escape(str(error))}"
            raise
        self.problem.value = ""

    def _drag(self, drag: Gesture) -> None:
        self._dragging = True  # Two sliders move, and one redraw serves both.
        for name, value in zip(self.handles[drag.index or 0], drag.point, strict=True):
            control = self.controls[name]
            control.value = control.min + control.step * round((value - control.min) / control.step)
        self._dragging = False
        self.redraw()

    def __repr__(self) -> str:
        settings = (
            f"{control.description} = {getattr(control, 'label', control.value)}"
            for control in self.controls.values()
        )
        return f"Interactive when run: {'; '.join(settings)}"

    def _ipython_display_(self) -> None:
        display(self._repr_mimebundle_(), raw=True)
        # Jupyter's own server sets this. In editors the rules do not apply.
        if "JPY_SESSION_NAME" in os.environ:
            caption = HTML(f'{EITHER_OR}<i class="gp-still">{escape(repr(self))}</i>')
            display(caption, self.plot.figure)


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> widgets.Widget:
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    return kind(value=value, min=low, max=high, step=step, description=label, **CONTROL)


def steps(label: str, value: Any, options: Sequence[Any]) -> widgets.Widget:
    """A slider over a few chosen values."""
    return widgets.SelectionSlider(value=value, options=options, description=label, **CONTROL)


def menu(label: str, options: Any, index: int = 0) -> widgets.Widget:
    return widgets.Dropdown(options=list(options), index=index, description=label, **CONTROL)


def play_button(control: widgets.Widget, milliseconds: int = 300) -> widgets.Widget:
    """Steps an integer slider from its start to its end."""
    play = widgets.Play(value=control.value, min=control.min, max=control.max)
    play.interval = milliseconds
    widgets.link((play, "value"), (control, "value"))
    return play
