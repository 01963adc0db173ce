"""Lists of files with their checksums, for noticing that one was added, changed or lost."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from eigenlips.files import sha256

Listing = dict[str, tuple[int, int, str]]
"""Each file's size, time of change and checksum, by its path from a root folder."""


def take(root: Path, places: Iterable[Path], known: Listing) -> Listing:
    """List the files at `places`. Only those that differ from `known` in size or time are read."""
    listing = {}
    for name, size, time in _files(root, places):
        untouched = name in known and tuple(known[name][:2]) == (size, time)
        listing[name] = (size, time, known[name][2] if untouched else _checksum(root / name))
    return listing


def difference(root: Path, places: Iterable[Path], known: Listing, *, new: bool) -> str | None:
    """Describe one way in which the files differ from `known`. Files count as added if `new`."""
    found = {name: (size, time) for name, size, time in _files(root, places)}
    for name, (size, time, checksum) in known.items():
        if name not in found:
            return f"{name} is missing"
        if found[name][0] != size or (
            found[name][1] != time and _checksum(root / name) != checksum
        ):
            return f"{name} has changed"
    added = found.keys() - known.keys()
    return f"{min(added)} is new" if new and added else None


def _checksum(path: Path) -> str:
    try:
        return sha256(path)
    except PermissionError:  # the step that needs the file reports it
        return "unreadable"


def _files(root: Path, places: Iterable[Path]) -> Iterator[tuple[str, int, int]]:
    for place in places:
        name = place.relative_to(root).as_posix()
        if place.is_dir():
            yield from _walk(str(place), "" if place == root else f"{name}/", set())
        elif place.is_file():
            yield name, place.stat().st_size, place.stat().st_mtime_ns


def _walk(folder: str, prefix: str, seen: set[str]) -> Iterator[tuple[str, int, int]]:
    real = os.path.realpath(folder)
    if real in seen or not os.access(real, os.R_OK):
        return
    seen.add(real)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/", seen)
        elif entry.is_file():
            yield prefix + entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
