"""Fitting one GP: a search over length scales, then a climb to the maximum of Eq. 4."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from gptraj_nb.arrays import Array, as_floats, as_seconds
from gptraj_nb.curves.gp import GP, as_noise
from gptraj_nb.curves.kernel import MATERN32, SQUARED_EXPONENTIAL
from gptraj_nb.curves.markov import MarkovGP
from gptraj_nb.curves.search import Search
from gptraj_nb.curves.sparse import SparseGP
from gptraj_nb.threads import one_blas_thread

# From about here, the solvers that are linear in the number of points are the quicker ones.
SPARSE_ABOVE = 200
# In spans. At this length scale a curve is a straight line.
LONGEST_LENGTH_SCALE = 100.0
# In steps of `climb`: far enough for any fit, and short of overflow.
LONGEST_CLIMB = 100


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

    search = Search(x, y, noise, kernel)
    if model is SparseGP:  # The climb would need the kernel matrix.
        return search.gp(search.refined(search.candidates()), model)
    start = search.gp(search.candidates(), model)
    bounds = min(span * search.shortest, start.length_scale), span * LONGEST_LENGTH_SCALE
    return _climb(start, bounds, noise is None, unit=1, tolerance=1e-5)


def climb(start: GP, length_scales: tuple[float, float], learn_noise: bool = True) -> GP:
    """The local maximum of Eq. 4 that gradient steps reach from `start`, within these bounds."""
    # From far down a steep slope, a first step as long as the gradient would leap over peaks.
    return _climb(
        start, length_scales, learn_noise, max(np.linalg.norm(start.gradient()).item(), 1), 1e-9
    )


def _climb(
    start: GP, length_scales: tuple[float, float], learn_noise: bool, unit: float, tolerance: float
) -> GP:
    """Gains in Eq. 4 count in this `unit`, and the climb ends at one below the `tolerance`."""
    # From steps to the logs of amplitude², length scale and noise. A step is about a standard
    # error, and a longer length scale takes the amplitude along the likelihood's ridge.
    axes = np.array([[0.3, 1.25, 0], [0, 0.5, 0], [0, 0, learn_noise * 2 / np.sqrt(len(start.x))]])

    def moved(steps: Array) -> GP:
        variance, length_scale, noise = np.exp(axes @ steps)
        return replace(
            start,
            amplitude=start.amplitude * np.sqrt(variance),
            length_scale=start.length_scale * length_scale,
            noise=start.noise * noise,
        )

    def loss(steps: Array) -> tuple[float, Array]:
        gp = moved(steps)
        return (start.log_likelihood - gp.log_likelihood) / unit, -gp.gradient() @ axes / unit

    lengths = np.log(np.divide(length_scales, start.length_scale)) / axes[1, 1]
    bounds = [(-LONGEST_CLIMB, LONGEST_CLIMB), lengths, (-LONGEST_CLIMB, LONGEST_CLIMB)]
    options = {"ftol": tolerance, "gtol": 1000 * tolerance, "maxfun": 100}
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
