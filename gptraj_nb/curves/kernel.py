"""The kernels: the paper's squared exponential, and Matérn 3/2 for rougher signals."""

import numpy as np

from gptraj_nb.arrays import Array

SQUARED_EXPONENTIAL, MATERN32 = "squared_exponential", "matern32"
# Tails stop at exp(-100), which keeps their products clear of denormal numbers: those are slow.
FASTEST_DECAY = 100.0


def kernel(
    a: Array,
    b: Array,
    amplitude: float = 1.0,
    length_scale: float | Array = 1.0,
    kernel: str = SQUARED_EXPONENTIAL,
) -> Array:
    """The kernel for every pair, shape (len(a), len(b)), with r = |a - b| / length_scale.

    Eq. 2 is amplitude² exp(-r² / 2). Matérn 3/2 is amplitude² (1 + √3 r) exp(-√3 r).
    Length scales of shape (..., 1, 1) give a stack of such matrices.
    """
    r = np.abs(np.subtract.outer(a, b)) / length_scale
    if check_kernel(kernel) == MATERN32:
        return amplitude**2 * (1 + np.sqrt(3) * r) * decay(np.sqrt(3) * r)
    return amplitude**2 * decay(r**2 / 2)


def log_derivative(x: Array, length_scale: float, kernel: str) -> Array:
    """d log k / d log length_scale, for every pair of `x`."""
    r = np.abs(np.subtract.outer(x, x)) / length_scale
    return 3 * r**2 / (1 + np.sqrt(3) * r) if kernel == MATERN32 else r**2


def decay(exponent: Array) -> Array:
    return np.exp(np.maximum(-exponent, -FASTEST_DECAY))


def check_kernel(kernel: str) -> str:
    if kernel not in (SQUARED_EXPONENTIAL, MATERN32):
        raise ValueError(f"kernel must be {SQUARED_EXPONENTIAL!r} or {MATERN32!r}, not {kernel!r}.")
    return kernel
