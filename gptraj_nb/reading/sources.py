"""Paths, open files and archives as bytes, within the size limit."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from gptraj_nb.reading.limits import check_size
from gptraj_nb.reading.names import numbered

Source: TypeAlias = str | os.PathLike[str] | IO[Any] | pd.DataFrame

ZIP = b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_NOT_DATA = r"(?i)(^|/)(\.|__MACOSX/|readme|licen[cs]e|thumbs\.db|$)"


@contextmanager
def damage_named() -> Iterator[None]:
    """Turn the libraries' many errors for a broken file into a ValueError."""
    try:
        yield
    except (
        *(OSError, EOFError, RuntimeError, UnicodeError, zlib.error, zipfile.BadZipFile),
        *(ParseError, pa.ArrowException, CalamineError),
    ) as error:
        raise ValueError(f"The file cannot be read: {error}") from error


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) or callable(getattr(source, "read", None))


def listed_sources(source: Any) -> list[Any]:
    """One source or several, as a list."""
    single = isinstance(source, bytes | dict | pd.DataFrame | np.ndarray) or is_file(source)
    if single or hasattr(source, "to_point_gdf") or not isinstance(source, Iterable):
        return [source]
    if sources := list(source):
        return sources
    raise ValueError("The list of files is empty. Check the folder and the pattern.")


def name_of(source: object) -> str | None:
    """The source's path, if it has one."""
    if isinstance(source, pd.DataFrame):
        return source.attrs.get("name")
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else None


def short_names(names: list[str | None]) -> list[str]:
    """File names without extensions, with their folders if that tells them apart."""
    paths = [Path(name or str(index + 1)) for index, name in enumerate(names)]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(stems)) < len(stems):
        folders = [path.absolute().parent for path in paths]
        shared = len(os.path.commonprefix([folder.parts for folder in folders]))
        stems = ["/".join([*f.parts[shared:], s]) for f, s in zip(folders, stems, strict=True)]
    return numbered(stems)


def content_of(source: Any) -> Any:
    """The bytes of a file, unpacked if gzipped; or its text, if it was opened as text."""
    content = _read(source)
    return _read(gzip.open(io.BytesIO(content))) if content[:2] == b"\x1f\x8b" else content


def is_archive(content: Any) -> bool:
    """Whether this is a zip of files, and no workbook. Either must fit the limit unpacked."""
    if content[:4] != ZIP:
        return False
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_size(sum(member.file_size for member in archive.infolist()))
    return _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def files_in(source: Source) -> list[Source]:
    """The files in a zip archive; for anything else, the source alone."""
    if not is_file(source):
        return [source]
    with damage_named():
        content = content_of(source)
        if not is_archive(content):
            return [_in_memory(content, name_of(source))]
        archive = zipfile.ZipFile(io.BytesIO(content))
        names = [name for name in sorted(archive.namelist()) if not re.search(_NOT_DATA, name)]
        if not names:
            raise ValueError("The zip archive holds no files.")
        files, size = [], 0
        for name in names:
            check_size(size := size + len(member := content_of(archive.open(name))))
            files.append(_in_memory(member, name))
        return files


def _in_memory(content: Any, name: str | None) -> Source:
    file: Any = io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)
    file.name = name
    return file


def _read(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        if "://" in str(source):
            raise ValueError("URLs are not fetched. Download the file and pass its path.")
        path = Path(source).expanduser()
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            return _read(file)
    pieces, size = [source.read(0)], 0
    while piece := source.read(1 << 22):
        pieces.append(piece)
        check_size(size := size + len(piece))
    return pieces[0].join(pieces)
