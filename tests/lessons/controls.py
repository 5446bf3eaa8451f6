"""Moves every control of every live explorer. notebooks/conftest.py runs it in each chapter."""

import gc
from itertools import product

import ipywidgets as widgets
import numpy as np

from gptraj_nb.lessons.explorer import Explorer


def ends(control):
    if hasattr(control, "options"):
        return control.options[0], control.options[-1]
    return control.min, control.max


def shown(explorer):
    """The points on screen, once it is certain that they are those of the current settings."""
    assert not explorer.problem.value, explorer.problem.value
    fresh = explorer.drawing()
    assert explorer.plot.figure.to_json() == fresh.to_json()
    drawn = [trace for panel in fresh.panels for trace in panel.layers]
    for trace in drawn:
        assert not np.isinf(trace["y"]).any()
        assert len(trace["y"]) < 2 or not np.isnan(trace["y"]).all()
    return b"".join(np.append(trace["x"], trace["y"]).tobytes() for trace in drawn)


def drive(explorer):
    controls = list(explorer.controls.values())
    players = [extra for extra in explorer.extras if isinstance(extra, widgets.Play)]
    for control in controls + players:
        start, pictures = control.value, set()
        for value in ends(control):
            control.value = value
            pictures.add(shown(explorer))
        control.value = start
        assert len(pictures) == 2, f"{control!r} changes nothing"
    for corner in product(*map(ends, controls)):
        for control, value in zip(controls, corner, strict=True):
            control.value = value
        shown(explorer)
    for button in (extra for extra in explorer.extras if isinstance(extra, widgets.Button)):
        before = shown(explorer)
        button.click()
        assert shown(explorer) != before, f"{button!r} changes nothing"


def drive_all():
    explorers = [thing for thing in gc.get_objects() if type(thing) is Explorer]
    assert 1 <= len(explorers) <= 2, "A chapter has one or two explorers."
    for explorer in explorers:
        drive(explorer)
