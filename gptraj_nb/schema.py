"""The saved format: models and scenes as plain values, and the migration of older versions."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.sigpr import MAX_SUPPORT
from gptraj_nb.model.base import as_progress
from gptraj_nb.model.clock import PLACES, Clock
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.route import RouteModel
from gptraj_nb.model.slices import GRID_POINTS, slice_count
from gptraj_nb.model.support import predictions
from gptraj_nb.model.whole import FACTORS, Calibration
from gptraj_nb.scene.live.outlook import Factors
from gptraj_nb.scene.live.rehearsal import Rehearsal
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.frame import Frame
from gptraj_nb.tracks.trips import Limits

FORMAT, VERSION = "gptraj_nb", 2


@dataclass(frozen=True, eq=False)
class CompactModel:
    """A route's SiGPR curves alone. It predicts, but has no band and cannot go on learning."""

    curves: tuple[GP, ...]
    count: int
    align: str
    frame: Frame | None

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        return predictions(self.curves, as_progress(u))


def written(model: RouteModel | Scene, compact: bool) -> dict[str, Any]:
    """JSON values, with arrays left as they are."""
    head = {"format": FORMAT, "version": VERSION, "compact": compact}
    if isinstance(model, RouteModel):
        return head | {"kind": "model", "model": _write_model(model, compact)}
    labels = [_write_label(label) for label in model]
    return head | {
        "kind": "scene",
        "names": [str(name) for name in model.names],
        "discovered": bool(model.discovered),
        "normal_scores": [] if compact else model.normal_scores,
        "limits": {k: "never" if v == math.inf else v for k, v in model.limits._asdict().items()},
        "factors": list(model.rehearsal.factors),
        "routes": [
            {"label": label, "model": _write_model(route, compact)}
            for label, route in zip(labels, model.values(), strict=True)
        ],
    }


def read(content: Any) -> Any:
    """The reverse of `written`, for this version or an older one."""
    if isinstance(content, dict) and content.get("type") == "FeatureCollection":
        raise ValueError("The file is GeoJSON, which holds no model. Save the model as .json.")
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError("The file is JSON, but not a model saved by gptraj_nb.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise ValueError(
            f"The file has format version {version}, newer than the {VERSION} that this release "
            "reads. Upgrade gptraj_nb."
        )
    try:
        return _read(_from_version_1(content) if version == 1 else content)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"The file is damaged: {cause}. Restore it, or learn again.") from error


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no clock, angles, whole-track scores or limits of a trip."""
    holders = content["routes"] if content["kind"] == "scene" else [content]
    for model in (holder["model"] for holder in holders if not content["compact"]):
        model["moments"]["clock"] = None
        model |= {"periods": [None] * len(model["curves"]), "tally": [0] * len(FACTORS)}
    return content | {"version": 2, "limits": {}, "factors": Factors()}


def _write_label(label: Any) -> Any:
    if isinstance(label, tuple):
        return [_write_label(part) for part in label]
    value = label.item() if isinstance(label, np.generic) and label.dtype.kind in "biufU" else label
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ValueError(f"The label {label!r} cannot be saved. Rename its route to text or a number.")


def _members(value: Any, but: str = "") -> dict[str, Any] | None:
    return value and {f.name: getattr(value, f.name) for f in fields(value) if f.name != but}


def _write_model(model: RouteModel, compact: bool) -> dict[str, Any]:
    content = {
        "count": model.count,
        "align": model.align,
        "frame": _members(model.frame),
        "curves": [_members(gp, but="kernel") for gp in model.curves],
    }
    if compact:
        return content
    return content | {
        "fixed_support": model.fixed_support,
        "periods": model.periods,
        "tally": model.tally(),
        "moments": (_members(model.moments, but="count") or {})
        | {"clock": _members(model.moments.clock)},
    }


def _read(content: dict[str, Any]) -> Any:
    if content["version"] != VERSION or content["kind"] not in ("model", "scene"):
        raise ValueError("its version or kind is unknown")
    compact = content["compact"]
    if content["kind"] == "model":
        return _read_model(content["model"], compact)
    routes = {
        _read_label(route["label"]): _read_model(route["model"], compact)
        for route in content["routes"]
    }
    if len(routes) < len(content["routes"]):
        raise ValueError("two routes have the same label")
    if compact:
        return routes
    scores = _numbers(content, "normal_scores", (len(content["normal_scores"]),), least=0)
    names = [str(name) for name in content["names"]]
    limits = {key: _read_limit(value) for key, value in content["limits"].items()}
    rehearsal = Rehearsal(Factors(*_numbers(content, "factors", (4,), least=0).tolist()))
    discovered = bool(content["discovered"])
    return Scene(routes, scores, names, discovered, Limits(**limits), rehearsal=rehearsal)


def _read_label(value: Any) -> Hashable:
    return tuple(map(_read_label, value)) if isinstance(value, list) else value


def _read_limit(value: Any) -> Any:
    if value is None or isinstance(value, bool):
        return value
    return math.inf if value == "never" else float(_numbers({"limits": value}, "limits", (), 0))


def _read_model(content: dict[str, Any], compact: bool) -> Any:
    count = as_count(content["count"], "count", 1)
    frame = content["frame"] and Frame(**{k: float(v) for k, v in content["frame"].items()})
    curves = tuple(_read_curve(curve) for curve in content["curves"])
    dimensions = as_count(len(curves), "the number of curves", 1)
    if compact:
        return CompactModel(curves, count, content["align"], frame)
    _numbers({"periods": [p or 0 for p in content["periods"]]}, "periods", (dimensions,), least=0)
    model = RouteModel(
        _read_moments(content["moments"], count, dimensions),
        content["fixed_support"],
        content["align"],
        frame,
        periods=tuple(period and float(period) for period in content["periods"]),
        calibration=Calibration(tally=_numbers(content, "tally", FACTORS.shape, 0).astype(int)),
    )
    # With the saved curves, any release predicts the same.
    return model._compressed_as(curves)


def _read_moments(saved: dict[str, Any], count: int, dimensions: int) -> Moments:
    grid, clock = (GRID_POINTS, dimensions), saved["clock"]
    if clock is not None:
        mean, covariance = _numbers(clock, "mean", PLACES.shape), _covariance(clock, PLACES.shape)
        clock = Clock(as_count(clock["count"], "the clock's count", 1), mean, covariance)
    return Moments(
        count,
        _numbers(saved, "mean", grid),
        _numbers(saved, "spread", grid, least=0),
        _numbers(saved, "doubt", grid, least=0),
        _numbers(saved, "noise", grid[1:], least=0),
        _covariance(saved, (slice_count(dimensions), dimensions)),
        float(_numbers(saved, "extent", (), least=0)),
        clock,
    )


def _read_curve(content: dict[str, Any]) -> GP:
    support = (as_count(len(content["x"]), "the number of support points", 2, MAX_SUPPORT),)
    x, y, noise = (_numbers(content, key, support) for key in ("x", "y", "noise"))
    amplitude, length_scale, offset = (
        float(_numbers(content, key, ())) for key in ("amplitude", "length_scale", "offset")
    )
    return GP(x, y, amplitude, length_scale, noise, offset)


def _covariance(content: dict[str, Any], shape: tuple) -> Array:
    covariance = _numbers(content, "covariance", shape * 2)
    joint = covariance.reshape(math.prod(shape), -1)
    slack = 1e-6 * np.abs(joint).max()
    if np.abs(joint - joint.T).max() > slack or np.linalg.eigvalsh(joint)[0] < -slack:
        raise ValueError("covariance is not a covariance matrix")
    return covariance


def _numbers(content: dict[str, Any], key: str, shape: tuple, least: float = -np.inf) -> Array:
    values = np.array(content[key], dtype=float)
    if values.shape != shape:
        raise ValueError(f"{key} has shape {values.shape}, not {shape}")
    if not (np.isfinite(values) & (values >= least)).all():
        raise ValueError(f"{key} holds an impossible value")
    return values
