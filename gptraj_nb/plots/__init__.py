"""Results in, plotly figures out."""

from gptraj_nb.plots.ground import Tiles
from gptraj_nb.plots.routes import coordinates, paths

__all__ = ["Tiles", "coordinates", "paths"]
