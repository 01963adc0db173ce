"""Keeping a command's output from where it would be taken for a study's files, or for labels."""

from fnmatch import fnmatchcase
from pathlib import Path

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study

_OWN_FOLDERS = (
    *("sub-*", "stimuli", "labels", "results", "private", "calibration"),
    *("participants.*", "marks.json", "derivatives/sound", "derivatives/views"),
    *("derivatives/clips", "derivatives/coders", "derivatives/contours", "derivatives/steps"),
    *("derivatives/machine", "derivatives/simulated", "derivatives/locks"),
)
_LABEL_TABLES = (".csv", ".tsv", ".txt")


def check_destination(path: StrPath, study: Study | None = None) -> None:
    """Refuse an output that would land among a study's own files or its recordings.

    A new file or folder of the user's, such as ``STUDY/contours``, is allowed.

    Parameters
    ----------
    path : path
        The file or the folder that a command is about to write. Any study that holds it counts.
    study : Study, optional
        The study that the command reads, whose recordings may lie elsewhere.
    """
    path = as_path("output", path).resolve()
    studies = [study] if study else []
    studies += [Study(root) for root in (path, *path.parents) if (root / "study.toml").is_file()]
    for each in studies:
        root = each.root.resolve()
        for place in (path, *path.parents):
            if place == each.recordings:
                raise _refusal(path, f"lies among the recordings of the study {root}")
            if place.is_relative_to(root) and _is_own_folder(place.relative_to(root)):
                raise _refusal(path, f"lies in {place}, which belongs to the study")
        if path in (root, root / "derivatives"):
            raise _refusal(path, "is a study's own folder")


def check_not_labels(table: Path) -> None:
    """Refuse to write a table beside a recording of its name, whose labels it would seem to be."""
    from eigenlips.corpus.media.containers import STILL_SUFFIXES, VIDEO_SUFFIXES

    if table.suffix.lower() not in _LABEL_TABLES:
        return
    for suffix in sorted(VIDEO_SUFFIXES | STILL_SUFFIXES):
        for recording in (table.with_suffix(suffix), table.with_suffix(suffix.upper())):
            if recording.exists():
                raise _refusal(table, f"would be taken for the labels of {recording.name}")


def _is_own_folder(relative: Path) -> bool:
    # Case is ignored, as it is on the disks of Windows and macOS.
    name = relative.as_posix().lower()
    return any(fnmatchcase(name, pattern) for pattern in _OWN_FOLDERS)


def _refusal(path: Path, cause: str) -> InputError:
    return InputError(f"{path} {cause}. Choose another place for the output.")
