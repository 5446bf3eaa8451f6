"""Tracks to learn from: shipped, simulated, or downloaded on first use."""

from gptraj_nb.datasets.download import DataUnavailable
from gptraj_nb.datasets.movements import gait, handwriting
from gptraj_nb.datasets.recorded import casia, cross, ferry, harbour, mocap
from gptraj_nb.datasets.simulated import crossing, fan

__all__ = [
    "DataUnavailable",
    "casia",
    "cross",
    "crossing",
    "fan",
    "ferry",
    "gait",
    "handwriting",
    "harbour",
    "mocap",
]
