"""Many curves at once. The tests hold these functions to the plain ones in `curves`."""

from gptraj_nb.curves.fast.batch import Smoothed
from gptraj_nb.curves.fast.compress import compress_many
from gptraj_nb.curves.fast.fit import fit_gps, fit_many

__all__ = ["Smoothed", "compress_many", "fit_gps", "fit_many"]
