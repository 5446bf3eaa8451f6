"""Many curves at once. The tests hold these functions to the plain ones in `curves`."""

from gptraj_nb.curves.fast.fit import Smoothed, fit_gps, fit_many

__all__ = ["Smoothed", "fit_gps", "fit_many"]
