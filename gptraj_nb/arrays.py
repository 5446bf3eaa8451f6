"""The array type that every layer shares, and the checks on arrays that users pass in."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def frozen(values: ArrayLike) -> Array:
    """A read-only float copy, so that neither the caller nor the owner can change the other's."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array


def as_vector(values: ArrayLike, name: str) -> Array:
    """`values` as a finite 1-D float array. A single number counts as one value."""
    array = np.atleast_1d(as_floats(values))
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinite values. Remove them.")
    return array


def as_count(value: object, name: str, least: int, most: int | None = None) -> int:
    """`value` as a whole number from `least` to `most`."""
    if isinstance(value, Integral) and least <= int(value) <= (most or int(value)):
        return int(value)
    allowed = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise ValueError(f"{name} must be a whole number {allowed}, not {value!r}.")


def as_share(value: float, name: str) -> float:
    """`value` as a number strictly between 0 and 1."""
    if not 0 < value < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {value!r}.")
    return float(value)


def as_floats(values: Any) -> Array:
    """A float copy in which masked values are NaN."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    return np.array(values, dtype=float)


def as_seconds(times: Any) -> Array:
    """Numbers as they are; datetimes as seconds since 1970 (UTC if unzoned); spans as seconds."""
    return as_times(times)[0]


def as_times(times: Any) -> tuple[Array, bool]:
    """`as_seconds`, and whether the times were datetimes."""
    array = np.asanyarray(times)
    if array.dtype.kind == "O":
        import pandas as pd

        kind = pd.api.types.infer_dtype(array.ravel())
        if kind.startswith("date"):
            stamps = pd.to_datetime(array.ravel(), utc=True).tz_localize(None)
            array = stamps.to_numpy().reshape(array.shape)
        elif kind.startswith("timedelta"):
            array = pd.to_timedelta(array.ravel()).to_numpy().reshape(array.shape)
    if dated := array.dtype.kind == "M":
        array = array - np.datetime64(0, "s")
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    return as_floats(array), dated
