"""Starting a new study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, write_text
from eigenlips.study.designs import DESIGNS
from eigenlips.study.folder import Study, check_apart, study_at
from eigenlips.study.records.bids import describe_dataset
from eigenlips.study.settings import Settings, changed, check_settings
from eigenlips.study.template import settings_text

_OUR_FOLDERS = ("stimuli", "results", "derivatives", "sub-*")


def init(
    folder: StrPath, recordings: StrPath, *, design: str = "brooke-2", **settings: Any
) -> Study:
    """Write a commented ``study.toml``, and open the study.

    Parameters
    ----------
    folder : path
        Where the study goes. It holds no study yet.
    recordings : path
        The folder of videos and their labels.
    design : str
        The design to start from, as ``init --design`` names it.
    **settings
        Keys and tables of ``study.toml``, as in ``stimuli={"assignment": "rotated"}``.

    Returns
    -------
    Study

    Examples
    --------
    >>> study = init("pilot", "demo/sourcedata", stimuli={"items_per_condition": 5})
    >>> study.settings.stimuli.items_per_condition
    5
    """
    from eigenlips.corpus import find_recordings

    root, source = as_path("folder", folder).resolve(), as_path("recordings", recordings).resolve()
    file = root / "study.toml"
    if design not in DESIGNS:
        raise InputError(f"design is {design!r}, but it must be one of {', '.join(DESIGNS)}.")
    check_free(root)
    if not source.is_dir():
        raise InputError(f"{source} is not a folder. Give the folder that holds the videos.")
    check_apart(root, source)
    if other := study_at(source):  # its stimuli would be taken for recordings
        raise InputError(f"{source} is a study. Give its recordings' folder, {other.recordings}.")
    if not find_recordings(source):
        raise InputError(f"{source} holds no videos. Give the folder that holds them.")

    # Recordings kept in the study move with it. Others stay where they are.
    where = source.relative_to(root) if source.is_relative_to(root) else source
    designed = check_settings({"recordings": where.as_posix(), **DESIGNS[design]}, file)
    # Not the setting's default, since a file that lacks it must keep giving the same stimuli.
    designed = changed(designed, {"coder": {"focus": "oval"}}, file)
    stimuli = settings.get("stimuli")
    if isinstance(stimuli, Mapping) and stimuli.get("cross"):  # as in a file with no `conditions`
        settings["stimuli"] = {"conditions": (), **stimuli}
    return write_study(root, changed(designed, settings, file))


def check_free(root: Path) -> None:
    """Refuse a folder that has a study, or files where a study would write."""
    if (root / "study.toml").exists():
        raise InputError(
            f"{root} is a study already, and nothing was changed. "
            "Edit its study.toml, or choose another folder."
        )
    if taken := [path for name in _OUR_FOLDERS for path in root.glob(name)]:
        raise InputError(
            f"{taken[0]} exists already, and a study would write there. Choose a new folder."
        )


def write_study(root: Path, settings: Settings) -> Study:
    """Write ``study.toml`` and the files that BIDS asks for, and open the study."""
    omit = ["vocabulary.words"] if settings.vocabulary.slots else []
    silent = all(condition.snr is None for condition in settings.stimuli.crossed)
    if silent and "sound" not in settings.sitting.model_dump(exclude_defaults=True):
        omit.append("sitting.sound")
    if silent and "headphones" not in settings.online.model_dump(exclude_defaults=True):
        omit.append("online.headphones")
    write_text(root / "study.toml", settings_text(settings, omit))
    study = Study(root)
    describe_dataset(study)
    return study
