"""Whole-or-nothing writes, checksums, and the versioned files that the product stores."""

from __future__ import annotations

import codecs
import hashlib
import json
import os
import shutil
import threading
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from eigenlips.arguments import as_path
from eigenlips.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

StrPath = str | os.PathLike[str]

_NPY_LOCK = threading.Lock()
"""NumPy reads a header with `ast`, which in Python 3.11 fails if two threads use it at once."""

PARTIAL = ".partial-"
"""Begins the name of a file or a folder that is still being written."""

_CLUTTER = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information"),
    *("icon\r", "__macosx", "@eadir"),
}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@contextmanager
def atomic(path: StrPath, *, sync: bool = False) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which becomes `path` if the block ends well.

    `sync` makes the content survive a power cut too, at the cost of waiting for the disk.
    """
    path = as_path("path", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        if sync:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder in `parent`, for files that are to be renamed into their place.

    It has the permissions of `parent`. On Windows, a file that was made in one of `tempfile`'s
    folders stays private to its maker wherever it is moved.
    """
    folder = parent / f"{PARTIAL}{uuid.uuid4().hex[:12]}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that a file manager or an editor leaves about."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def write_text(path: StrPath, text: str, *, sync: bool = False) -> None:
    """Write UTF-8 text atomically, with the same bytes on every system."""
    with atomic(path, sync=sync) as partial:
        partial.write_bytes(text.encode())


def read_text(path: StrPath) -> str:
    """Read a text file that a person saved: by its byte-order mark, or UTF-8, or Windows-1252."""
    from bs4 import UnicodeDammit

    content = as_path("path", path).read_bytes()
    if content in (b"", *_BYTE_ORDER_MARKS):  # the library takes an empty text for a failure
        return ""
    # Latin-1 fits any bytes, so the library stops there, and never goes on to guess.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    if decoded.unicode_markup is None or decoded.original_encoding == "latin-1":
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    return decoded.unicode_markup


def sha256(path: StrPath) -> str:
    """Return the checksum of a file's bytes."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*values: object) -> str:
    """Return a checksum of JSON values, for telling whether a step's inputs changed."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def inside(folder: Path, relative: str, *, named_in: StrPath) -> Path:
    """Join a path that a stored file names to `folder`, and refuse one that leads out of it."""
    path = folder / relative
    # On Windows, merely resolving //host/share would contact that host.
    if PureWindowsPath(relative).anchor or not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{named_in} names {relative!r}, which is outside {folder}. Remove it.")
    return path


def write_json(path: StrPath, content: Mapping[str, Any], *, sync: bool = False) -> None:
    """Write JSON that people can read, whole or not at all."""
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n", sync=sync)


def save_json(
    path: StrPath,
    kind: str,
    version: int,
    content: Mapping[str, Any],
    *,
    sync: bool = False,
    compact: bool = False,
) -> None:
    """Store `content` under a header that says what it is and in which format version.

    `compact` is for a long file that only eigenlips reads: indenting takes ten times as long.
    """
    stamped = {"format": f"eigenlips-{kind}", "format_version": version, **content}
    if compact:
        write_text(path, json.dumps(stamped) + "\n", sync=sync)
    else:
        write_json(path, stamped, sync=sync)


def load_json(path: StrPath, kind: str, version: int) -> dict[str, Any]:
    """Read what `save_json` stored, in format `version` or an older one."""
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise _damaged(path, kind) from error
    return _checked(content, path, kind, version)


def save_arrays(
    path: StrPath,
    kind: str,
    version: int,
    arrays: Mapping[str, NDArray[Any]],
    facts: Mapping[str, Any] | None = None,
) -> None:
    """Store arrays and JSON `facts` as one ``.npz`` archive whose bytes depend on them alone."""
    import numpy as np

    header = {"format": f"eigenlips-{kind}", "format_version": version, **(facts or {})}
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(header))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load_npy(path: StrPath, *, mapped: bool = False) -> NDArray[Any]:
    """Read one ``.npy`` array, or map it from disk, in any thread. Nothing in the file is run."""
    import numpy as np

    with _NPY_LOCK:
        return np.asarray(np.load(os.fspath(path), mmap_mode="r" if mapped else None))


def load_arrays(
    path: StrPath, kind: str, version: int
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """Read the arrays and facts that `save_arrays` stored. Nothing in the file is run."""
    import numpy as np

    path = as_path("path", path)
    try:
        with _NPY_LOCK, zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > path.stat().st_size:
                raise ValueError("ours are not compressed, so this would swell in memory")
            if archive.testzip():  # NumPy may stop short of the end, where the checksum is tested
                raise ValueError("a part does not fit its checksum")
            header = json.loads(archive.read("header.json"))
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
                if name.endswith(".npy")
            }
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise _damaged(path, kind) from error
    return arrays, _checked(header, path, kind, version)


def _damaged(path: StrPath, kind: str) -> InputError:
    return InputError(
        f"{path} is damaged, or is not an eigenlips {kind} file. Restore it, or make it again."
    )


def _checked(header: object, path: StrPath, kind: str, version: int) -> dict[str, Any]:
    if not isinstance(header, dict) or header.get("format") != f"eigenlips-{kind}":
        raise _damaged(path, kind)
    if header.get("format_version") not in range(1, version + 1):
        raise InputError(
            f"{path} has format version {header.get('format_version')}, and this eigenlips "
            f"reads versions up to {version}. Upgrade eigenlips."
        )
    return header
