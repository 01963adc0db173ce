"""Sittings that were renamed or moved within a study, to where they would not be read."""

import os
from collections.abc import Iterator
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.storage.files import is_clutter
from eigenlips.study.folder import Study
from eigenlips.study.records.events import TABLE_SUFFIXES, checksum, holds_trials, read_events
from eigenlips.study.sharing.layout import is_shared

HOW_TO_NAME = (
    "sub-ID/beh/sub-ID_task-digits_events.tsv, or from the second visit on, "
    "sub-ID/ses-2/beh/sub-ID_ses-2_task-digits_events.tsv"
)
_MADE_BY_STEPS = ("derivatives", "stimuli")


def refuse_strays(study: Study) -> None:
    """Stop at trials in a folder such as ``Sub-02`` or ``old``, unless they are only a copy.

    A further table in the folder of a subject who is read is a `Conflict` instead.
    """
    read = study.events_files()
    passed_over = {study.root / path.relative_to(study.root).parts[0] for path in read}
    passed_over |= {study.root / name for name in _MADE_BY_STEPS}
    for path in _likely_records(study, passed_over):
        if not holds_trials(path):
            continue
        unread = _lines(path)
        for namesake in (own for own in read if own.name.lower() == path.name.lower()):
            unread -= _lines(namesake)
        if unread:
            raise InputError(
                f"{path} holds a subject's trials, but would not be read there. Name it and its "
                f"folders, with the same letter case, {HOW_TO_NAME}. Or move it out of the study."
            )


def _likely_records(study: Study, passed_over: set[Path]) -> Iterator[Path]:
    """Yield the tables that are named for events, or are in a folder named ``beh``."""
    for place, folders, files in os.walk(study.root):
        folder = Path(place)
        is_ours = folder in passed_over or folder.resolve() == study.recordings
        has_own_subjects = "study.toml" in files or is_shared(folder)  # a booth's copy, or a share
        if folder != study.root and (is_ours or has_own_subjects or is_clutter(folder.name)):
            folders.clear()
            continue
        folders.sort()
        for name in sorted(files):
            is_table = name.lower().endswith(TABLE_SUFFIXES) and not is_clutter(name)
            is_named = "events" in name.lower() or folder.name.lower() == "beh"
            if is_table and is_named and (folder / name).is_file():
                yield folder / name


def _lines(path: Path) -> set[str]:
    return set(map(checksum, read_events(path).values()))
