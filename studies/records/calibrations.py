"""The study's ``calibration`` folder: each booth's last reading of a sound level meter."""

import math
import platform
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.storage.files import fingerprint, load_json, save_json
from eigenlips.study.folder import Study
from eigenlips.study.records.events import copy_synced

_FORMAT = ("calibration", 1)


@dataclass(frozen=True)
class Calibration:
    """A booth's level.

    Attributes
    ----------
    full_scale : float
        The dB SPL of a sound whose RMS is at full scale.
    time : str
        When it was measured, in UTC and ISO's format.
    """

    full_scale: float
    time: str


def calibration_file(study: Study, device: str, ear: str) -> Path:
    """Return the file of this booth: one computer, with one device, for the ears in use."""
    return study.path(f"calibration/booth-{fingerprint(platform.node(), device, ear)[:8]}.json")


def write_calibration(path: Path, device: str, *, played: float, reading: float) -> None:
    """Store that a sound `played` at some dB from full scale gave a `reading` in dB SPL."""
    content = {
        "computer": platform.node(),
        "device": device,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "played_db_fs": played,
        "reading_db_spl": reading,
    }
    save_json(path, *_FORMAT, content, sync=True)


def read_calibration(path: Path) -> Calibration:
    """Read what `write_calibration` stored."""
    stored = load_json(path, *_FORMAT)
    try:
        full_scale = float(stored["reading_db_spl"]) - float(stored["played_db_fs"])
    except (KeyError, TypeError, ValueError):
        full_scale = math.nan
    if not math.isfinite(full_scale):
        raise InputError(
            f"{path} is damaged. Delete it, and run `eigenlips calibrate` in its booth."
        )
    return Calibration(full_scale, str(stored.get("time")))


def merge_calibrations(study: Study, booth: Study) -> None:
    """Take each later reading from a copy, so that the study can be copied back to the booths."""
    for name in sorted(path.name for path in booth.root.glob("calibration/booth-????????.json")):
        ours, theirs = study.path(f"calibration/{name}"), booth.path(f"calibration/{name}")
        if not ours.exists() or read_calibration(theirs).time > read_calibration(ours).time:
            copy_synced(theirs, ours)
