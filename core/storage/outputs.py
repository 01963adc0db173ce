"""Putting new output in the place of earlier output, and of nothing else.

A file on its own is known by how it begins. A folder's files are known by a hidden index of their
checksums, so that one which the user has edited counts as the user's.
"""

import logging
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.storage.files import (
    PARTIAL,
    atomic,
    inside,
    load_json,
    save_json,
    scratch_folder,
    sha256,
)

EDITED = ".edited-"
"""Marks the name of a copy that `keep_edited` made."""

_MARK_WITHIN = 1000  # bytes
_INDEX_VERSION = 1


def check_replaceable(path: Path, mark: str, kind: str, *, inputs: Sequence[Path] = ()) -> None:
    """Refuse to write over a file that is not earlier output of the same kind.

    Parameters
    ----------
    path : Path
        The file that is about to be written. It need not exist.
    mark : str
        Text near the start of every file of this kind, such as a table's header.
    kind : str
        For the message, such as ``"a model"``.
    inputs : sequence of Path
        Files that the command reads, which are never replaced.
    """
    if not path.is_file() or path.stat().st_size == 0:
        return
    if any(path.samefile(source) for source in inputs):
        raise _refusal(path, "is being read")
    with path.open("rb") as file:
        if mark.encode() not in file.read(_MARK_WITHIN):
            raise _refusal(path, f"exists, and is not {kind}")


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder in `folder`, for the files that `deliver` is to put there.

    A cluster's workers can write in it, as they could not in this computer's temporary folder.
    """
    for left_by_a_kill in folder.glob(f"{PARTIAL}*/"):
        shutil.rmtree(left_by_a_kill, ignore_errors=True)
    is_new = not folder.exists()
    try:
        with scratch_folder(folder) as staged:
            yield staged
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def deliver(
    staged: Path,
    folder: Path,
    kind: str,
    *,
    names: str,
    last: str | None = None,
    inputs: Sequence[Path] = (),
    overwrite: bool = False,
) -> None:
    """Copy finished files into a folder, and remove the earlier ones that no longer apply.

    Nothing is copied unless everything can be.

    Parameters
    ----------
    staged : Path
        A folder that holds the new files.
    folder : Path
        Where they go.
    kind : str
        Names the folder's index, ``.eigenlips-KIND.json``.
    names : str
        A regular expression for the paths, from `folder`, that such files can have. No other file
        is removed, whatever the index says.
    last : str, optional
        The file to copy last, since it tells that the rest are there.
    inputs : sequence of Path
        Files that the command has read, which are never replaced or removed.
    overwrite : bool
        Whether to go on where a file was edited, and keep that under another name. In a folder
        with no index, nothing tells of edits, and the files are simply replaced.
    """
    finished = [path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()]
    finished.sort(key=lambda name: (name == last, name))
    new = {name: [sha256(staged / name)] for name in finished}
    index, listed = _index(folder, kind)
    old = {name: listed[name] for name in listed if name in new or re.fullmatch(names, name)}
    paths = {name: inside(folder, name, named_in=index) for name in old | new}

    ours, edited = set(), []
    for name, path in paths.items():
        if not path.exists():
            continue
        if any(path.samefile(source) for source in inputs):
            if name in new:
                raise _refusal(path, "is being read")
        elif sha256(path) in old.get(name, ()):
            ours.add(name)
        elif name in new and not overwrite:
            raise _refusal(path, "is not as eigenlips wrote it")
        elif name in new and listed and sha256(path) not in new[name]:
            edited.append(path)
    for path in edited:
        keep_edited(path)

    # Until the last file is in place, either version of each one is ours.
    both = {name: old.get(name, []) + new.get(name, []) for name in sorted(ours | set(new))}
    save_json(index, kind, _INDEX_VERSION, {"files": both})
    for name in ours - set(new):
        paths[name].unlink()
    for name in new:
        with atomic(paths[name]) as partial:
            shutil.copyfile(staged / name, partial)
    save_json(index, kind, _INDEX_VERSION, {"files": new})


def was_edited(path: Path, kind: str) -> bool:
    """Tell whether a file is no longer as `deliver` put it in its folder, as far as is known."""
    checksums = _index(path.parent, kind)[1].get(path.name)
    return checksums is not None and sha256(path) not in checksums


def delivered(folder: Path, kind: str) -> list[Path]:
    """Return the files in a folder that are still as `deliver` put them there."""
    index, listed = _index(folder, kind)
    paths = {name: inside(folder, name, named_in=index) for name in listed}
    return [path for name, path in paths.items() if path.is_file() and sha256(path) in listed[name]]


def _index(folder: Path, kind: str) -> tuple[Path, dict[str, list[str]]]:
    index = folder / f".eigenlips-{kind}.json"
    return index, load_json(index, kind, _INDEX_VERSION).get("files", {}) if index.exists() else {}


def keep_edited(path: Path) -> None:
    """Copy a file that the user has edited, before it is written again, and say where to."""
    kept = path.with_stem(f"{path.stem}{EDITED}{sha256(path)[:8]}")
    with atomic(kept) as partial:
        shutil.copyfile(path, partial)
    logging.getLogger(__name__).warning(
        "%s had been edited, and is written again. The edited file is now %s.", path, kept.name
    )


def _refusal(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} {cause}, so it will not be overwritten. Move it, or choose another place with -o."
    )
