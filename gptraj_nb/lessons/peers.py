"""One route's mean path by other libraries, for comparison. Each is imported only when called.

Every method takes the route's tracks and progress `u`, and returns shape (len(u), D).
"""

import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import numpy as np

from gptraj_nb.arrays import Array
from gptraj_nb.curves.combine import Curve, combine
from gptraj_nb.curves.kernel import MATERN32, SQUARED_EXPONENTIAL
from gptraj_nb.tracks.place import aligned, place
from gptraj_nb.tracks.track import Track

Method = Callable[[Sequence[Track], Array], Array]


def scikit_learn(tracks: Sequence[Track], u: Array) -> Array:
    """One GP for each track and coordinate, from one start, combined by Eq. 8-9."""
    fits = [[scikit_learn_gp(x, y) for y in points.T] for x, points, _ in map(aligned, tracks)]
    return np.transpose([combine(curves).predict(u)[0] for curves in zip(*fits, strict=True)])


def scikit_learn_gp(x: Array, y: Array, kernel: str = SQUARED_EXPONENTIAL) -> Curve:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

    shape = Matern(nu=1.5) if kernel == MATERN32 else RBF()
    gp = GaussianProcessRegressor(ConstantKernel() * shape + WhiteKernel(), normalize_y=True)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        gp.fit(x[:, None], y)

    def predict(u: Array) -> tuple[Array, Array]:
        mean, deviation = gp.predict(u[:, None], return_std=True)
        return mean, deviation**2

    return SimpleNamespace(predict=predict)


def promp(tracks: Sequence[Track], u: Array) -> Array:
    return fit_promp(tracks).mean_trajectory(np.array(u))


def fit_promp(tracks: Sequence[Track]) -> Any:
    """A probabilistic movement primitive with 10 weights a dimension; it needs equal lengths."""
    from movement_primitives.promp import ProMP

    even = np.linspace(0, 1, int(np.median([len(track) for track in tracks])))
    paths = place(tracks).at(even)
    model = ProMP(paths.shape[2], n_weights_per_dim=10)
    model.imitate(np.tile(even, (len(paths), 1)), paths)
    return model


def gmr(tracks: Sequence[Track], u: Array) -> Array:
    """Regression on progress with a mixture of six Gaussians over all the points."""
    from gmr import GMM

    placed = place(tracks)
    rows = np.column_stack([placed.u, placed.points])
    mixture = GMM(n_components=6, random_state=0).from_samples(rows)
    return mixture.predict(np.array([0]), u[:, None])


def averaged(tracks: Sequence[Track], u: Array) -> Array:
    """Interpolate and average: no model, and a floor for the time that any method can take."""
    return place(tracks).at(u).mean(axis=0)


# By the name that pip knows: the module it provides, and the method.
PEERS: dict[str, tuple[str, Method]] = {
    "scikit-learn": ("sklearn", scikit_learn),
    "movement_primitives": ("movement_primitives", promp),
    "gmr": ("gmr", gmr),
}


def installed() -> dict[str, Method]:
    """The peers that can run here."""
    return {name: method for name, (module, method) in PEERS.items() if find_spec(module)}
