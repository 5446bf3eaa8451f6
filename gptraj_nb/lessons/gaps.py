"""Chapter 1: two kernels in the gaps of real tracks."""

from collections.abc import Mapping

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.gp import GP
from gptraj_nb.datasets import harbour
from gptraj_nb.plots import traces
from gptraj_nb.plots.figure import Figure, Panel, panels
from gptraj_nb.plots.style import RED
from gptraj_nb.tracks.trips import trips


def long_trips() -> list[tuple[Array, Array, Array]]:
    """Minutes, kilometres north, and which fixes to hide, for the harbour's trips of 80 or more.

    Eight fixes in every 24 are hidden, but none near an end, where a gap would be extrapolation.
    """
    found = []
    for trip in trips(harbour()):
        if len(trip) >= 80:
            row = np.arange(len(trip))
            hidden = (row % 24 // 8 == 1) & (row < len(trip) - 4)
            found.append(((trip.t - trip.t[0]) / 60, trip.points[:, 1] / 1000, hidden))
    return found


def plot_gaps(fits: Mapping[str, GP], minutes: Array, north: Array) -> Figure:
    """The first hour of each fit, with the fixes that were hidden from it."""
    truth = traces.dots(minutes[minutes < 60], north[minutes < 60], RED, "hidden", 5)
    result = []
    for name, gp in fits.items():
        fit = traces.curve(gp, np.linspace(0, 60, 241), name="mean and 95% band")
        readings = traces.dots(gp.x[gp.x < 60], gp.y[gp.x < 60], name="readings", size=5)
        result.append(Panel([*fit, readings, truth], name, "time (minutes)", "north (km)"))
    return panels(*result, share_y=True)
