"""The explorer, and the driver that the chapters' controls are tested with."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from gptraj_nb.lessons.explorer import Explorer, play_button, slider
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Panel, panels

drive = runpy.run_path(str(Path(__file__).with_name("controls.py")))["drive"]


def ramp(height):
    if height > 5:
        raise ValueError("too <high>")
    return panels(Panel([traces.line([0, 1], [0, height])]), title=f"height {height}")


def test_a_control_redraws_the_figure():
    explorer = Explorer(ramp, height=slider("height", 1, 0, 5))
    explorer.controls["height"].value = 4
    figure = explorer.plot.figure
    np.testing.assert_array_equal(figure.panels[0].traces[0]["y"], [0, 4])
    assert figure.title == "height 4"
    assert repr(explorer) == "Interactive when run: height = 4"


def test_the_play_button_moves_its_slider():
    height = slider("height", 1, 0, 5)
    play = play_button(height)
    explorer = Explorer(ramp, [play], height=height)
    play.value = 3
    assert explorer.plot.figure.title == "height 3"


def test_a_dragged_handle_sets_its_sliders_and_redraws_once():
    drawn = []

    def draw(x, y):
        drawn.append((x, y))
        return panels(Panel([traces.handles([x], [y])]))

    explorer = Explorer(
        draw, handles=[("x", "y")], x=slider("x", 0, 0, 5), y=slider("y", 0, 0, 1, 0.25)
    )
    drag = {"event": "drag", "key": "", "panel": 0, "points": [[9, 0.7]], "t": [0], "index": 0}
    explorer.plot._handle_custom_msg(drag, [])
    assert drawn == [(0, 0), (5, 0.75)]


def test_a_failed_redraw_is_shown_until_one_succeeds():
    explorer = Explorer(ramp, height=slider("height", 1, 0, 9))
    with pytest.raises(ValueError, match="too <high>"):
        explorer.controls["height"].value = 9
    assert "too &lt;high&gt;" in explorer.problem.value
    explorer.controls["height"].value = 2
    assert explorer.problem.value == ""


def test_the_driver_fails_on_an_exception_in_a_callback():
    drive(Explorer(ramp, height=slider("height", 1, 0, 5)))
    with pytest.raises(ValueError, match="too <high>"):
        drive(Explorer(ramp, height=slider("height", 1, 0, 9)))


def test_the_driver_fails_on_a_control_that_does_nothing():
    with pytest.raises(AssertionError, match="changes nothing"):
        drive(Explorer(lambda height: ramp(1), height=slider("height", 1, 0, 5)))
