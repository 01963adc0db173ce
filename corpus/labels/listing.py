"""The files beside each recording that may hold its words."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from eigenlips.corpus.labels.content import LabelFile
from eigenlips.corpus.labels.formats import (
    MAX_LABEL_BYTES,
    SUFFIXES,
    may_hold_labels,
    parse_label_file,
)
from eigenlips.errors import InputError
from eigenlips.storage.files import is_clutter, read_text
from eigenlips.vocabulary import fold

_Entries = dict[str, dict[str, LabelFile]]
"""A label file's entries, by the stem of the recording that each names and by its folder."""


@dataclass(frozen=True)
class Sidecars:
    """One recording's label files.

    Attributes
    ----------
    recording : Path
    own : list of Path
        The files that have its name, which have not been opened.
    masters : list of Path
        The master label files in its folder.
    entries : list of LabelFile
        What those say of it.
    fault : str
        Why one of them cannot be read.
    """

    recording: Path
    own: list[Path]
    masters: list[Path] = field(default_factory=list)
    entries: list[LabelFile] = field(default_factory=list)
    fault: str = ""

    @property
    def paths(self) -> list[Path]:
        """Every file whose change may change the recording's words."""
        return self.own + self.masters

    def read(self) -> list[LabelFile]:
        """Return what each file says of the recording, passing over those that say nothing."""
        if self.fault:
            raise InputError(self.fault)
        files: list[LabelFile] = []
        for path in sorted(self.own, key=_is_plain_text):
            if path.is_file() and may_hold_labels(path) and not _repeats_transcript(path, files):
                files += _entries_for(self.recording, path, _entries(path))
        return [file for file in files + self.entries if file.tiers or file.lines]


def find_sidecars(recordings: Iterable[Path]) -> dict[Path, Sidecars]:
    """Find the label files of many recordings, listing each folder once.

    Parameters
    ----------
    recordings : iterable of Path

    Returns
    -------
    dict of Path to Sidecars
        For `find_words` and `find_word_list`, which otherwise list the folder at every call.
    """
    by_folder = defaultdict(list)
    for recording in recordings:
        by_folder[recording.parent].append(recording)
    found: dict[Path, Sidecars] = {}
    for folder, neighbours in by_folder.items():
        found |= _in_folder(folder, neighbours)
    return found


def _in_folder(folder: Path, recordings: list[Path]) -> dict[Path, Sidecars]:
    stems = {recording: _stem(recording) for recording in recordings}
    own: dict[str, list[Path]] = {stem: [] for stem in stems.values()}
    masters = []
    for name in os.listdir(folder):  # noqa: PTH208 (a Path for each of thousands is slow)
        stem, _, suffix = name.lower().rpartition(".")
        if f".{suffix}" not in SUFFIXES or is_clutter(name):
            continue
        stem = stem.strip() if stem.isascii() else fold(stem)
        if suffix == "mlf":
            masters.append(folder / name)
        elif stem in own:
            own[stem].append(folder / name)
    masters.sort()
    try:
        listed, fault = {path: _entries(path) for path in masters}, ""
    except (InputError, OSError) as error:
        listed, fault = {}, str(error)
    found = {}
    for recording, stem in stems.items():
        entries = [e for path in listed for e in _entries_for(recording, path, listed[path])]
        found[recording] = Sidecars(recording, sorted(own[stem]), masters, entries, fault)
    return found


def _is_plain_text(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def _repeats_transcript(path: Path, others: list[LabelFile]) -> bool:
    """Whether a file is just the text of a transcript, whose numerals could pass for times."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text))

    if not _is_plain_text(path):
        return False
    transcripts = [tier for file in others if file.is_transcript for tier in file.tiers]
    said = {letters("".join(word.text for word in tier.utterances)) for tier in transcripts}
    return (
        bool(said) and path.stat().st_size <= MAX_LABEL_BYTES and letters(read_text(path)) in said
    )


def _stem(recording: Path) -> str:
    return fold(recording.name if recording.is_dir() else recording.stem)


def _entries(path: Path) -> _Entries:
    entries: _Entries = {}
    for name, file in parse_label_file(path).items():
        named = PureWindowsPath(fold(name))
        entries.setdefault(named.stem, {})[named.parent.name] = file
    return entries


def _entries_for(recording: Path, path: Path, entries: _Entries) -> list[LabelFile]:
    stem = _stem(recording)
    by_folder = entries.get(stem, entries.get("", {}))
    if not by_folder and len(entries) == 1 and fold(path.stem) == stem:
        (by_folder,) = entries.values()
    in_same_folder = by_folder.get(fold(recording.absolute().parent.name))
    return [in_same_folder] if in_same_folder else list(by_folder.values())
