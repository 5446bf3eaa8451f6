"""Fitting one GP: a search over length scales, then a climb to the maximum of Eq. 4."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize, minimize_scalar

from gptraj_nb.arrays import Array, as_floats, as_seconds
from gptraj_nb.curves import kernel as kernels
from gptraj_nb.curves.gp import GP, as_noise
from gptraj_nb.curves.kernel import MATERN32, SQUARED_EXPONENTIAL
from gptraj_nb.curves.likelihood import (
    FINE_RATIOS,
    FIRST,
    LENGTH_SCALES,
    Profile,
    profile,
    promising,
)
from gptraj_nb.curves.markov import MarkovGP
from gptraj_nb.curves.spacing import roughness, shortest_length_scales
from gptraj_nb.curves.sparse import SparseGP, normal_equations, pseudo_inputs
from gptraj_nb.threads import one_blas_thread

# From about here, the solvers that are linear in the number of points are the quicker ones.
SPARSE_ABOVE = 200
# The search diagonalises matrices of up to this size, in a tenth of a second each.
MOST_PSEUDO_INPUTS = 900
# A Matérn search takes runs of this many points as independent; the climb does not.
RUN = 48
# In spans. At this length scale a curve is a straight line.
LONGEST_LENGTH_SCALE = 100.0
# Of noise to amplitude²: from where rounding takes over, to pure noise.
RATIO_BOUNDS = (1e-11, 1e5)


@one_blas_thread()
def fit_gp(
    x: ArrayLike,
    y: ArrayLike,
    noise: ArrayLike | None = None,
    sparse: bool | None = None,
    kernel: str = SQUARED_EXPONENTIAL,
) -> GP:
    """The GP that maximises Eq. 4 around the sample mean. NaN in `y` marks a missing value.

    noise: None learns it; a variance, or one for each point, fixes it.
    sparse: None uses a solver that is linear in the number of points above 200 of them.
    kernel: "squared_exponential" (Eq. 2), or "matern32" for rough signals and gaps.
    """
    x, y, noise = observations(x, y, noise)
    span, model = x[-1] - x[0], GP
    if len(x) > SPARSE_ABOVE if sparse is None else sparse:
        model = MarkovGP if kernel == MATERN32 else SparseGP
    if np.ptp(y) == 0:
        tiny, known = 1e-12 * (abs(y[0]) or 1.0), 0 if noise is None else noise
        return model(x, y, tiny, LONGEST_LENGTH_SCALE * span, known, y[0], kernel)

    # The search sees x from 0 to 1, y standardised, and known noise as one variance and weights.
    u, z, size = (x - x[0]) / span, (y - y.mean()) / y.std(), np.array([len(x)])
    variances = np.maximum(np.full(len(x), 1.0 if noise is None else noise / y.var()), 1e-9)
    weights, least = variances.min() / variances, None if noise is None else variances.min()

    @cache
    def profile_at(length_scale: float) -> Profile:
        eigenvalues, loads = _spectrum(u / length_scale, z, weights, kernel)
        return profile(
            eigenvalues[None],
            loads[None, None],
            np.array([[weights @ z**2]]),
            size,
            least,
            FINE_RATIOS,
        )

    shortest = shortest_length_scales(u, size).item()
    length_scale = _search(profile_at, u, z, shortest, model is SparseGP)
    _, ratio, variance = np.ravel(profile_at(length_scale))
    amplitude = y.std() * np.exp((variance - ratio) / 2)
    learned = y.var() * np.exp(variance) if noise is None else noise
    start = model(x, y, amplitude, length_scale * span, learned, y.mean(), kernel)
    bounds = span * min(shortest, length_scale), span * LONGEST_LENGTH_SCALE
    return start if model is SparseGP else climb(start, bounds, learn_noise=noise is None)


def climb(start: GP, length_scales: tuple[float, float], learn_noise: bool = True) -> GP:
    """The local maximum of Eq. 4 that gradient steps reach from `start`, within these bounds."""

    def moved(steps: Array) -> GP:
        variance, length_scale, ratio = np.exp(steps)
        return replace(
            start,
            amplitude=start.amplitude * np.sqrt(variance),
            length_scale=start.length_scale * length_scale,
            noise=start.noise * (variance * ratio if learn_noise else 1.0),
        )

    def loss(steps: Array) -> tuple[float, Array]:
        gp = moved(steps)
        gradient = gp.gradient() * [1, 1, learn_noise]
        gradient[0] += gradient[2]
        return start.log_likelihood - gp.log_likelihood, -gradient

    ratio = start.noise / start.amplitude**2 if learn_noise else 1.0
    bounds = [
        (-25.0, 25.0),
        np.log(np.divide(length_scales, start.length_scale)),
        np.log(np.divide(RATIO_BOUNDS, ratio)),
    ]
    options = {"ftol": 1e-7, "gtol": 1e-3, "maxfun": 100}
    result = minimize(
        loss, np.zeros(3), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return moved(result.x)


def observations(
    x: ArrayLike, y: ArrayLike, noise: ArrayLike | None
) -> tuple[Array, Array, float | Array | None]:
    """The usable points in order of x."""
    x, y = as_seconds(x), as_floats(y)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError(f"x and y must be 1-D and equally long, not {x.shape} and {y.shape}.")
    if not np.isfinite(x).all() or np.isinf(y).any():
        raise ValueError("x must be finite, and y finite or NaN. Remove the infinite values.")
    rows = np.lexsort((y, x))
    rows = rows[~np.isnan(y[rows])]
    if len(rows) < 2 or x[rows[0]] == x[rows[-1]]:
        raise ValueError("A GP fit needs values at two or more different x.")
    if noise is None:
        # A row recorded twice would pass for proof that there is no noise.
        rows = rows[np.append(True, (np.diff(x[rows]) != 0) | (np.diff(y[rows]) != 0))]
    # Ties go back to their given order: sorted by y they would look smoother than they are.
    rows = rows[np.lexsort((rows, x[rows]))]
    if noise is None:
        return x[rows], y[rows], None
    known = as_noise(noise, len(x))
    return x[rows], y[rows], known if isinstance(known, float) else known[rows]


def _search(
    profile_at: Callable[[float], Profile], u: Array, y: Array, shortest: float, sparse: bool
) -> float:
    """The likeliest length scale, from a sweep down LENGTH_SCALES and one up them."""
    size, likelihoods = np.array([len(u)]), {-np.inf: max(shortest, LENGTH_SCALES[FIRST])}
    rough = roughness(u, y[:, None], size)
    for sweep in (LENGTH_SCALES[FIRST:], LENGTH_SCALES[FIRST - 1 :: -1]):
        for length_scale in sweep[sweep >= shortest]:
            if sparse and len(pseudo_inputs(u / length_scale)) > MOST_PSEUDO_INPUTS:
                break
            here, best = profile_at(length_scale), np.array(max(likelihoods))
            likelihoods[here.likelihood.item()] = length_scale
            if not promising(here, best, length_scale, rough, size):
                break
    found = likelihoods[max(likelihoods)]
    if not sparse:
        return found
    # The climb needs the kernel matrix, so a sparse fit looks between the sweep's steps instead.
    bounds = np.log([max(found / np.sqrt(2), shortest), found * np.sqrt(2)])
    return np.exp(
        minimize_scalar(
            lambda log: -profile_at(np.exp(log)).likelihood.item(),
            bounds=bounds,
            options={"xatol": 0.02},
        ).x
    )


def _spectrum(x: Array, y: Array, weights: Array, kernel: str) -> tuple[Array, Array]:
    """The eigenvalues and loads that `profile` takes, for `x` in length scales."""
    if kernel == SQUARED_EXPONENTIAL and len(pseudo_inputs(x)) < len(x):
        # K = Φ Φ' has the eigenvalues of the smaller Φ'Φ.
        gram, projections = normal_equations(x, y, weights)
        eigenvalues, vectors = np.linalg.eigh(gram)
        return np.maximum(eigenvalues, 0), (projections @ vectors) ** 2
    parts = []
    for run in np.array_split(np.arange(len(x)), -(-len(x) // RUN) if kernel == MATERN32 else 1):
        roots = np.sqrt(weights[run])
        gram = kernels.kernel(x[run], x[run], kernel=kernel) * np.outer(roots, roots)
        eigenvalues, vectors = np.linalg.eigh(gram)
        parts.append(
            np.maximum(eigenvalues, 0) * [np.ones(len(run)), (roots * y[run] @ vectors) ** 2]
        )
    return tuple(np.hstack(parts))
