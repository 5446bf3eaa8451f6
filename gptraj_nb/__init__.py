"""Gaussian-process trajectory models, after Tiger and Heintz, and Brissonneau."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gptraj_nb import datasets
from gptraj_nb.curves.combine import Curve, combine, fuse
from gptraj_nb.curves.fit import climb, fit_gp
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.kernel import kernel
from gptraj_nb.curves.local import fit_local
from gptraj_nb.curves.sigpr import sigpr
from gptraj_nb.model.baselines import RecursiveModel, learn_pooled, learn_recursively
from gptraj_nb.model.coverage import coverage
from gptraj_nb.model.learn import learn
from gptraj_nb.model.route import RouteModel
from gptraj_nb.progress import report_progress
from gptraj_nb.saving import load, save
from gptraj_nb.scene.learn import learn_scene
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.collection import Tracks
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.place import aligned
from gptraj_nb.tracks.track import Track
from gptraj_nb.tracks.trips import trips

if TYPE_CHECKING:
    from gptraj_nb import plots
    from gptraj_nb.reading import read_tracks

__all__ = [
    "GP",
    "Curve",
    "Frame",
    "RecursiveModel",
    "RouteModel",
    "Scene",
    "Track",
    "Tracks",
    "aligned",
    "climb",
    "combine",
    "coverage",
    "datasets",
    "fit_gp",
    "fit_local",
    "fuse",
    "kernel",
    "learn",
    "learn_pooled",
    "learn_recursively",
    "learn_scene",
    "load",
    "plots",
    "read_tracks",
    "report_progress",
    "save",
    "sigpr",
    "trips",
]


def __getattr__(name: str) -> Any:
    """These two need pandas or plotly, which are slow to import."""
    if name == "read_tracks":
        return import_module("gptraj_nb.reading").read_tracks
    if name == "plots":
        return import_module("gptraj_nb.plots")
    raise AttributeError(f"module 'gptraj_nb' has no attribute {name!r}")
