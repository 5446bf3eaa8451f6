"""Exact regression with the Matérn 3/2 kernel, in time linear in the number of points.

Under this kernel a function's value and slope at one place tell all that its past says about its
future. So a Kalman filter gives Eq. 4, and one from each end gives Eq. 5-6. Here a state is
(value, slope) in units of the amplitude, and x is in units of length_scale / √3.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import gammainc

from gptraj_nb.arrays import Array
from gptraj_nb.curves.gp import GP

# For the gradient by differences, in the log of a hyperparameter.
STEP = 1e-5


class MarkovGP(GP):
    """The posterior of a `GP` with kernel="matern32", without the kernel matrix."""

    def gradient(self) -> Array:
        factor = np.exp(STEP)
        moved = (
            replace(self, amplitude=self.amplitude * np.sqrt(factor)),
            replace(self, length_scale=self.length_scale * factor),
            replace(self, noise=self.noise * factor),
        )
        return np.array([(gp.log_likelihood - self.log_likelihood) / STEP for gp in moved])

    def _posterior(self, x: Array) -> tuple[Array, Array]:
        """What the points on either side say, multiplied, with the prior counted once."""
        z, known = self._scaled(x), self._points[0]
        before = np.searchsorted(known, z, side="right")
        left_mean, left = _forecast(known, self._forward, z, before)
        right_mean, right = _forecast(-known[::-1], self._backward, -z, len(known) - before)
        flip = np.array([[1], [-1]])  # Seen from the right, slopes change their sign.
        left, right = np.linalg.inv(left), flip * np.linalg.inv(right) * flip.T
        covariance = np.linalg.inv(left + right - np.eye(2))
        mean = covariance @ (left @ left_mean + right @ (flip * right_mean))
        return self.offset + self.amplitude * mean[:, 0, 0], self.amplitude**2 * covariance[:, 0, 0]

    def _likelihood_terms(self) -> tuple[float, float]:
        innovations, variances = self._forward[:, 5:].T
        return (innovations**2 / variances).sum(), np.log(self.amplitude**2 * variances).sum()

    def _scaled(self, x: Array) -> Array:
        return np.sqrt(3) * (x - self.x[0]) / self.length_scale

    @cached_property
    def _points(self) -> Array:
        """Inputs, values and noises in this module's units, sorted."""
        values, noises = (self.y - self.offset) / self.amplitude, self._noises / self.amplitude**2
        return np.array([self._scaled(self.x), values, noises])[:, np.argsort(self.x)]

    @cached_property
    def _forward(self) -> Array:
        return _filter(*self._points)

    @cached_property
    def _backward(self) -> Array:
        z, y, noises = self._points[:, ::-1]
        return _filter(-z, y, noises)


def _transitions(steps: Array) -> tuple[Array, Array]:
    """Over each step a state becomes A state + noise of covariance Q. Both are (steps, 2, 2)."""
    a = np.exp(-steps) * np.array([[1 + steps, steps], [-steps, 1 - steps]])
    # Q = I - A A', in a form that keeps its digits over short steps.
    value, fade = gammainc(3, 2 * steps), np.exp(-2 * steps)
    q = np.array([[value, 2 * steps**2 * fade], [2 * steps**2 * fade, value + 4 * steps * fade]])
    return a.transpose(2, 0, 1), q.transpose(2, 0, 1)


def _filter(z: Array, y: Array, noises: Array) -> Array:
    """A row for each point: the state's mean (f, s) and covariance (ff, fs, ss) given the points
    so far, then the point's innovation and its variance. Plain floats are quickest here."""
    transitions = (part.reshape(-1, 4) for part in _transitions(np.diff(z, prepend=z[0])))
    inputs = np.column_stack([*transitions, y, noises]).T.tolist()
    f, s, ff, fs, ss = 0.0, 0.0, 1.0, 0.0, 1.0
    rows: list[float] = []
    for a, b, c, d, q_ff, q_fs, _, q_ss, value, noise in zip(*inputs, strict=True):
        f, s = a * f + b * s, c * f + d * s
        first, second = a * ff + b * fs, a * fs + b * ss
        ss = c * (c * ff + 2 * d * fs) + d * d * ss + q_ss
        ff, fs = a * first + b * second + q_ff, c * first + d * second + q_fs
        innovation, variance = value - f, ff + noise
        f, s = f + ff / variance * innovation, s + fs / variance * innovation
        ff, fs, ss = ff * noise / variance, fs * noise / variance, ss - fs * fs / variance
        rows += f, s, ff, fs, ss, innovation, variance
    return np.fromiter(rows, float).reshape(-1, 7)


def _forecast(known: Array, filtered: Array, z: Array, counts: Array) -> tuple[Array, Array]:
    """The state's mean (m, 2, 1) and covariance (m, 2, 2) at `z`, given `counts` points."""
    states = np.where(counts[:, None] > 0, filtered[counts - 1, :5], [0, 0, 1, 0, 1])
    a, q = _transitions(np.abs(z - known[counts - 1]))
    return a @ states[:, :2, None], a @ states[:, [[2, 3], [3, 4]]] @ a.mT + q
