"""Models and scenes to and from files. docs/saving.md describes the format."""

import errno
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import IO, Any

from gptraj_nb import schema
from gptraj_nb.model.route import RouteModel
from gptraj_nb.scene.scene import Scene

MAX_BYTES = 1_000_000_000


def save(model: RouteModel | Scene, path: str | os.PathLike, compact: bool = False) -> None:
    """Write a model or a scene. The file is replaced whole or not at all.

    compact=True keeps only the SiGPR support points. A path that ends in .geojson gets the routes
    and their bands for a GIS, and does not load again.
    """
    if not isinstance(model, RouteModel | Scene):
        raise ValueError(
            f"Only route models and scenes can be saved, not a {type(model).__name__}."
        )
    if Path(path).suffix.lower() == ".geojson":
        from gptraj_nb.scene.geojson import features

        text = json.dumps(features(model), allow_nan=False)
    else:
        text = to_json(model, compact)
    try:
        _replace(Path(path).resolve(), text)
    except OSError as error:
        raise type(error)(f"Cannot save {path}: {error.strerror or error}.") from error


def load(source: str | os.PathLike | IO) -> Any:
    """What `save` wrote, from a path or an open file: a RouteModel or a Scene; from a compact
    file, a CompactModel or a dict of them."""
    if not isinstance(source, str | os.PathLike):
        return from_json(source.read(MAX_BYTES + 1))
    _check_size(Path(source).stat().st_size)
    return from_json(Path(source).read_bytes())


def to_json(model: RouteModel | Scene, compact: bool = False) -> str:
    content = schema.written(model, compact)
    text = json.dumps(content, default=lambda a: a.tolist(), allow_nan=False, separators=(",", ":"))
    _check_size(len(text))
    return text


def from_json(text: str | bytes) -> Any:
    _check_size(len(text))
    try:
        # Given bytes, json passes over a byte-order mark.
        content = json.loads(text.encode() if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The file is damaged, or is not a saved model: {error}") from error
    return schema.read(content)


def _replace(target: Path, text: str) -> None:
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"there is no folder {target.parent}")
    # A rename needs only the folder's permission, so the file's own is checked first.
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only")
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


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"A saved model may take at most {MAX_BYTES / 1e9:g} GB.")
