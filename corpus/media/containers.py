"""Which files are recordings, and how FFmpeg is let open one."""

import io
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, is_clutter

if TYPE_CHECKING:
    from av.container import InputContainer

_VIDEO = """.264 .265 .3g2 .3gp .apng .asf .avi .dif .divx .dv .f4v .flv .gif .h264 .h265 .hevc .ivf
.m1v .m2t .m2ts .m2v .m4v .mj2 .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg .mts .mxf .nut .ogv
.qt .rm .rmvb .tod .ts .vob .webm .wmv .y4m"""
_STILL = ".bmp .dpx .jpeg .jpg .pgm .png .ppm .tga .tif .tiff .webp"
VIDEO_SUFFIXES, STILL_SUFFIXES = frozenset(_VIDEO.split()), frozenset(_STILL.split())

SYNTHETIC = "eigenlips synthetic talker"
"""The comment in the metadata of a video whose talker is drawn."""

MAX_PIXELS = 8192 * 4320
"""The largest frame: 8K cinema."""


def find_recordings(path: StrPath, *, stills: bool = False) -> list[Path]:
    """List the videos, and the folders of numbered stills, at or under a path.

    Hidden files and folders are passed over, and so is a study that lies inside the folder.

    Parameters
    ----------
    path : path
        A folder, or one recording.
    stills : bool
        Whether to list the pictures that belong to no numbered sequence too.

    Returns
    -------
    list of Path
        In order of their names.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=2)
    >>> [recording.name for recording in find_recordings("talker")]
    ['triple001.mp4', 'triple002.mp4']
    """
    path = as_path("path", path)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path} does not exist. Give a video, or a folder of videos.")
    found = []
    seen = set()
    for parent, folders, names in os.walk(path, followlinks=True):
        folder = Path(parent)
        if folder.resolve() in seen or (folder != path and "study.toml" in names):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(n for n in folders if not is_clutter(n))
        videos = _having(VIDEO_SUFFIXES, names)
        pictures = _having(STILL_SUFFIXES, names)
        if not videos and _in_sequence(pictures):
            found.append(folder)
        else:
            found += [folder / name for name in videos]
            if stills:
                found += [folder / name for name in pictures]
    return sorted(found, key=lambda recording: recording.parts)


def clip_name(recording: Path, root: Path) -> str:
    """Return the name of a recording found at or under `root`: its path there, with no suffix."""
    path = Path(recording.name) if recording == root else recording.relative_to(root)
    return (path if recording.is_dir() else path.with_suffix("")).as_posix()


def talker_of(name: str) -> str:
    """Return the talker of the recording `name`: its first folder, if it has one."""
    return name.partition("/")[0] if "/" in name else ""


def name_matches(name: str, pattern: str) -> bool:
    """Return whether a recording's name is `pattern`, or fits it as ``anna/take1`` fits ``anna/*``.

    macOS stores "ë" as two characters where a keyboard types one, and either matches the other.
    """
    name, pattern = (unicodedata.normalize("NFC", text) for text in (name, pattern))
    return name == pattern or fnmatchcase(name, pattern)


def landmarks_file(recording: Path, ending: str) -> Path:
    """Return the table of landmarks beside a recording."""
    return recording.with_name(clip_name(recording, recording) + ending)


def numbered_stills(folder: Path) -> dict[int, Path]:
    """Return the frames of a folder such as ``1.png``, ``2.png``, ``10.png``, by their numbers."""
    sequence = _in_sequence(_having(STILL_SUFFIXES, [file.name for file in folder.iterdir()]))
    if not sequence:
        raise InputError(
            f"{folder} holds no sequence of stills. Name them alike but for a final number, "
            "such as frame1.png, frame2.png."
        )
    return {number: folder / name for number, name in sequence.items()}


class _Reader(io.BufferedReader):
    def seek(self, offset: int, whence: int = 0) -> int:
        """Answer a seek to a place that no file has as FFmpeg expects, and not by raising."""
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


@contextmanager
def open_media(path: Path) -> Iterator["InputContainer"]:
    """Open one file with FFmpeg, which may read that file and nothing that the file names."""
    import av

    limits = {"protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
    try:
        file = _Reader(io.FileIO(path))
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Mend that.") from error
    try:
        with file, av.open(file, "r", options=limits, metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise
        raise InputError(
            f"{path} is not a video that can be read ({error.strerror}). "
            "Copy it again from the camera, or remove it."
        ) from error


def _having(suffixes: frozenset[str], names: list[str]) -> list[str]:
    fitting = [name for name in names if name[name.rfind(".") :].lower() in suffixes]
    return [name for name in fitting if not is_clutter(name)]


def _in_sequence(names: list[str]) -> dict[int, str]:
    """Return the names that differ only in a final number, if most of `names` do."""
    families: dict[tuple[str, str], dict[int, str]] = {}
    for name in names:
        if match := re.fullmatch(r"(.*?)(\d+)(\D+)", name):
            families.setdefault((match[1], match[3]), {})[int(match[2])] = name
    largest = max(families.values(), key=len, default={})
    return dict(sorted(largest.items())) if len(largest) > max(1, len(names) / 2) else {}
