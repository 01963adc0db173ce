"""Lists of files with their checksums, for noticing that one was added, changed or lost.

Content alone decides whether a file has changed, so a copied folder is as fresh as its original.
A file's size and time of change only spare it from being read again.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from eigenlips.storage.files import is_clutter, sha256

Listing = dict[str, tuple[int, int, str]]
"""Each file's size, time of change and checksum, by its path from a root folder, or by its full
path if it lies elsewhere."""


def take(root: Path, places: Iterable[Path], known: Listing) -> Listing:
    """List the files at `places`. Only those that differ from `known` in size or time are read."""
    listing = {}
    for name, size, time in _files(root, places):
        if name in known and tuple(known[name][:2]) == (size, time):
            listing[name] = (size, time, known[name][2])
        else:
            listing[name] = (size, time, _checksum(root / name, size, time))
    return listing


def checksums(listing: Listing) -> dict[str, str]:
    """Return the part of a listing that stays the same when the files are copied."""
    return {name: checksum for name, (_, _, checksum) in listing.items()}


def difference(root: Path, places: Iterable[Path], known: Listing, *, new: bool) -> str | None:
    """Describe one way in which the files differ from `known`. Files count as added if `new`."""
    found = {name: (size, time) for name, size, time in _files(root, places)}
    for name, (old_size, old_time, checksum) in known.items():
        if name not in found:
            if any(map(is_clutter, name.split("/"))):
                continue
            return f"{name} is missing"
        size, time = found[name]
        if size != old_size or (
            time != old_time and _checksum(root / name, size, time) != checksum
        ):
            return f"{name} has changed"
    added = found.keys() - known.keys()
    return f"{min(added)} is new" if new and added else None


def with_present_times(root: Path, known: Listing) -> Listing:
    """Return a listing in which each file that is unchanged has the time that it has now."""
    listing, folder = dict(known), str(root)
    for name, (size, old_time, checksum) in known.items():
        with suppress(OSError):
            state = os.stat(os.path.join(folder, name))  # noqa: PTH116, PTH118  Far the quicker.
            time = state.st_mtime_ns
            is_moved = state.st_size == size and time != old_time
            if is_moved and _checksum(root / name, size, time) == checksum:
                listing[name] = (size, time, checksum)
    return listing


def has_read_any() -> bool:
    """Whether this process has had to read a file, since its time was not the one listed."""
    return _remembered_checksum.cache_info().currsize > 0


def _checksum(path: Path, size: int, time: int) -> str:
    try:
        return _remembered_checksum(path, size, time)
    except PermissionError:  # the step that needs the file reports it
        return "unreadable"


@lru_cache(maxsize=100_000)
def _remembered_checksum(path: Path, size: int, time: int) -> str:
    """Read a file once, however many listings hold it, until its size or time changes."""
    return sha256(path)


def _files(root: Path, places: Iterable[Path]) -> Iterator[tuple[str, int, int]]:
    for place in places:
        try:
            state = place.stat()
        except OSError:  # it is not there, or is a link that leads nowhere
            continue
        name = _name(place, root)
        if stat.S_ISDIR(state.st_mode):
            yield from _walk(str(place), "" if place == root else f"{name}/", set())
        elif stat.S_ISREG(state.st_mode) and not is_clutter(place.name):
            yield name, state.st_size, state.st_mtime_ns


def _name(place: Path, root: Path) -> str:
    if place.parts[:-1] == root.parts:  # the usual case, and far quicker to tell
        return place.name
    return (place.relative_to(root) if place.is_relative_to(root) else place).as_posix()


def _walk(folder: str, prefix: str, seen: set[str]) -> Iterator[tuple[str, int, int]]:
    real = os.path.realpath(folder)
    if real in seen:
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except PermissionError:
        return
    for entry in entries:
        if is_clutter(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/", seen)
        elif entry.is_file():
            yield prefix + entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
