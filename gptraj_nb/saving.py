"""Models and scenes as versioned JSON. docs/saving.md describes the format."""

import json
import os
import shutil
import uuid
from collections.abc import Hashable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from gptraj_nb.arrays import Array, as_count
from gptraj_nb.curves.gp import GP
from gptraj_nb.curves.sigpr import MAX_SUPPORT
from gptraj_nb.model.moments import Moments
from gptraj_nb.model.route import Completion, RouteModel, as_progress
from gptraj_nb.model.slices import GRID_POINTS, slice_count
from gptraj_nb.model.support import predictions
from gptraj_nb.scene.scene import Scene
from gptraj_nb.tracks.frame import Frame

FORMAT, VERSION = "gptraj_nb", 1
MAX_BYTES = 1_000_000_000


@dataclass(frozen=True, eq=False)
class CompactModel:
    """A route's SiGPR curves alone. It predicts, but has no band and cannot go on learning."""

    curves: tuple[GP, ...]
    count: int
    align: str
    frame: Frame | None

    def predict(self, u: ArrayLike) -> tuple[Array, Array]:
        return predictions(self.curves, as_progress(u))


def save(model: RouteModel | Scene, path: str | os.PathLike, compact: bool = False) -> None:
    """Write a model or a scene. The file is replaced whole or not at all.

    compact=True keeps only the SiGPR support points.
    """
    text, target = to_json(model, compact), Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path}: there is no folder {target.parent}.")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(source: str | os.PathLike | IO) -> Any:
    """What `save` wrote, from a path or an open file: a RouteModel or a Scene; from a compact
    file, a CompactModel or a dict of them."""
    if not isinstance(source, str | os.PathLike):
        return from_json(source.read(MAX_BYTES + 1))
    _check_size(Path(source).stat().st_size)
    return from_json(Path(source).read_bytes())


def to_json(model: RouteModel | Scene, compact: bool = False) -> str:
    if isinstance(model, Completion) or not isinstance(model, RouteModel | Scene):
        raise ValueError(
            f"Only route models and scenes can be saved, not a {type(model).__name__}."
        )
    content: dict[str, Any] = {"format": FORMAT, "version": VERSION, "compact": compact}
    if isinstance(model, RouteModel):
        content |= {"kind": "model", "model": _write_model(model, compact)}
    else:
        content |= {"kind": "scene", "names": model.names, "discovered": model.discovered}
        content["normal_scores"] = [] if compact else model.normal_scores
        content["routes"] = [
            {"label": label, "model": _write_model(route, compact)}
            for label, route in model.items()
        ]
    text = json.dumps(content, default=_plain, allow_nan=False, separators=(",", ":"))
    _check_size(len(text))
    return text


def from_json(text: str | bytes) -> Any:
    _check_size(len(text))
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The file is damaged, or is not a saved model: {error}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError("The file is JSON, but not a model saved by gptraj_nb.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise ValueError(
            f"The file has format version {version}, newer than the {VERSION} that this release "
            "reads. Upgrade gptraj_nb."
        )
    try:
        return _read(content)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"The file is damaged: {cause}. Restore it, or learn again.") from error


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"A saved model may take at most {MAX_BYTES / 1e9:g} GB.")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise ValueError(f"The label {value!r} cannot be saved. Rename its route to text or a number.")


def _members(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _write_model(model: RouteModel, compact: bool) -> dict[str, Any]:
    content = {
        "count": model.count,
        "align": model.align,
        "frame": model.frame and _members(model.frame),
        "curves": [_members(gp) for gp in model.curves],
    }
    if not compact:
        moments = {
            key: value
            for key, value in _members(model.moments).items()
            if key not in ("count", "clock")
        }
        content |= {"fixed_support": model.fixed_support, "moments": moments}
    return content


def _read(content: dict[str, Any]) -> Any:
    if content["version"] != VERSION or content["kind"] not in ("model", "scene"):
        raise ValueError("its version or kind is unknown")
    compact = content["compact"]
    if content["kind"] == "model":
        return _read_model(content["model"], compact)
    routes = {
        _label(route["label"]): _read_model(route["model"], compact) for route in content["routes"]
    }
    if len(routes) < len(content["routes"]):
        raise ValueError("two routes have the same label")
    if compact:
        return routes
    scores = _numbers(content, "normal_scores", (len(content["normal_scores"]),), least=0)
    scene = Scene(
        routes, scores, [str(name) for name in content["names"]], bool(content["discovered"])
    )
    if len(scene.names) != scene.dimensions:
        raise ValueError("names do not match the dimensions")
    return scene


def _label(value: Any) -> Hashable:
    return tuple(map(_label, value)) if isinstance(value, list) else value


def _read_model(content: dict[str, Any], compact: bool) -> Any:
    count = as_count(content["count"], "count", 1)
    frame = content["frame"] and Frame(
        **{key: float(value) for key, value in content["frame"].items()}
    )
    curves = tuple(_read_curve(curve) for curve in content["curves"])
    as_count(len(curves), "the number of curves", 1)
    if compact:
        return CompactModel(curves, count, content["align"], frame)
    saved, grid = content["moments"], (GRID_POINTS, len(curves))
    moments = Moments(
        count,
        _numbers(saved, "mean", grid),
        _numbers(saved, "spread", grid, least=0),
        _numbers(saved, "doubt", grid, least=0),
        _numbers(saved, "noise", grid[1:], least=0),
        _numbers(saved, "covariance", (slice_count(len(curves)), len(curves)) * 2),
        float(_numbers(saved, "extent", (), least=0)),
    )
    joint = moments.covariance.reshape(len(moments.covariance) * len(curves), -1)
    slack = 1e-6 * np.abs(joint).max()
    if np.abs(joint - joint.T).max() > slack or np.linalg.eigvalsh(joint)[0] < -slack:
        raise ValueError("covariance is not a covariance matrix")
    model = RouteModel(moments, content["fixed_support"], content["align"], frame)
    # With the saved curves, any release predicts the same.
    return model._compressed_as(curves)


def _read_curve(content: dict[str, Any]) -> GP:
    support = (as_count(len(content["x"]), "the number of support points", 2, MAX_SUPPORT),)
    x, y, noise = (_numbers(content, key, support) for key in ("x", "y", "noise"))
    amplitude, length_scale, offset = (
        float(_numbers(content, key, ())) for key in ("amplitude", "length_scale", "offset")
    )
    return GP(x, y, amplitude, length_scale, noise, offset)


def _numbers(content: dict[str, Any], key: str, shape: tuple, least: float = -np.inf) -> Array:
    values = np.array(content[key], dtype=float)
    if values.shape != shape:
        raise ValueError(f"{key} has shape {values.shape}, not {shape}")
    if not (np.isfinite(values) & (values >= least)).all():
        raise ValueError(f"{key} holds an impossible value")
    return values
