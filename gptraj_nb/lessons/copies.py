"""The reader's own copy of the chapters and the manual, kept fresh without losing an edit."""

import hashlib
import json
import os
from pathlib import Path

RECORD = ".gptraj-tutorial.json"


def update_copy(notebooks: Path, folder: Path) -> list[str]:
    """Bring `folder` up to date. Returns the names of the edited files, which are left alone.

    A file is unedited if it is as shipped now, or as RECORD says it was when it was copied.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        record = dict(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        record = {}
    edited = []
    for name, content in _shipped(notebooks).items():
        path, fresh = folder / name, _fingerprint(content)
        if os.path.lexists(path) and not _matches(path, {fresh, record.get(name, fresh)}):
            edited.append(name)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)
        record[name] = fresh
    (folder / RECORD).write_text(json.dumps(record, indent=1), "utf-8")
    return edited


def _shipped(notebooks: Path) -> dict[str, bytes]:
    """Each file by its name in the copy, which has the manual in a folder among the chapters."""
    root = notebooks.parent
    manual = [*root.glob("docs/*.md"), *root.glob("docs/images/*.png")]
    files = {path.name: path for path in notebooks.glob("*.ipynb")}
    files |= {path.relative_to(root).as_posix(): path for path in manual}
    return {
        name: path.read_bytes().replace(b"](../docs/", b"](docs/").replace(b"../notebooks/", b"../")
        for name, path in sorted(files.items())
    }


def _matches(path: Path, fingerprints: set[str]) -> bool:
    return path.is_file() and _fingerprint(path.read_bytes()) in fingerprints


def _fingerprint(content: bytes) -> str:
    """Of a notebook only the text of the cells counts, since running it is not editing it."""
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(content)["cells"]]
        content = json.dumps([source for source in sources if source]).encode()
    except (ValueError, KeyError, TypeError):
        pass
    return hashlib.sha256(content).hexdigest()
