"""Starting a new study."""

from pathlib import Path
from typing import Any

from eigenlips.errors import InputError
from eigenlips.files import StrPath, write_text
from eigenlips.stimuli.settings import DESIGNS
from eigenlips.study.folder import Study, check_apart
from eigenlips.study.records.bids import describe_dataset
from eigenlips.study.settings import check_settings
from eigenlips.study.template import settings_text

_OUR_FOLDERS = ("stimuli", "results", "derivatives", "sub-*")


def init(
    folder: StrPath, recordings: StrPath, *, design: str = "brooke-2", **settings: Any
) -> Study:
    """Write a commented ``study.toml`` in `folder`, and open the study.

    `settings` are that file's keys and tables, as in ``stimuli={"assignment": "rotated"}``.
    """
    from eigenlips.corpus import find_recordings

    root, source = Path(folder).resolve(), Path(recordings).resolve()
    file = root / "study.toml"
    if design not in DESIGNS:
        raise InputError(f"design is {design!r}, but it must be one of {', '.join(DESIGNS)}.")
    if file.exists():
        raise InputError(
            f"{root} is a study already, and nothing was changed. "
            "Edit its study.toml, or choose another folder."
        )
    if taken := [path for name in _OUR_FOLDERS for path in root.glob(name)]:
        raise InputError(
            f"{taken[0]} exists already, and a study would write there. Choose a new folder."
        )
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Give the folder that holds the videos.")
    check_apart(root, source)
    if not find_recordings(source):
        raise InputError(f"{source} holds no videos. Give the folder that holds them.")

    # Recordings kept in the study move with it. Others stay where they are.
    where = source.relative_to(root) if source.is_relative_to(root) else source
    stimuli = DESIGNS[design].model_dump() | settings.get("stimuli", {})
    content = settings | {"recordings": where.as_posix(), "stimuli": stimuli}
    write_text(file, settings_text(check_settings(content, file)))
    study = Study(root)
    describe_dataset(study)
    return study
