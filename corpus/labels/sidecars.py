"""The label files and word lists that sit beside a recording."""

import functools
import logging
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.formats import (
    SUFFIXES,
    LabelFile,
    has_label_columns,
    parse_label_file,
)
from eigenlips.corpus.labels.words import (
    SLACK,
    UNWANTED,
    Line,
    UntimedWordsError,
    lines_of,
    words_of,
)
from eigenlips.errors import InputError
from eigenlips.files import StrPath, fingerprint
from eigenlips.vocabulary import Vocabulary, fold

Result = TypeVar("Result")

_ENGLISH = Vocabulary()
_SETTLED = 2.5  # seconds; some file systems stamp changes to the nearest two


def label_files(recording: StrPath) -> list[Path]:
    """Return the files that may hold the recording's words. None of them is opened."""
    recording = Path(recording)
    by_stem = _listing(recording.parent)
    return [*by_stem.get(_stem(recording), []), *by_stem.get("", [])]


def find_words(
    recording: StrPath, vocabulary: Vocabulary = _ENGLISH, *, fallback: Path | None = None
) -> tuple[Word, ...] | None:
    """Return the recording's words on the picture's clock, or None if it has no label file.

    The `fallback` TextGrid, whose times are on that clock already, is read if it exists and no
    file beside the recording has times.
    """
    recording = Path(recording)
    found, untimed = {}, None
    for file in _beside(recording):
        try:
            found[file.path] = _on_picture_clock(file, recording, vocabulary)
        except UntimedWordsError as error:
            untimed = untimed if file.lines else error
    if not any(found.values()) and fallback is not None and fallback.is_file():
        return _fallback_words(fallback, recording, vocabulary)
    if not any(found.values()) and untimed is not None:
        raise untimed
    return _agreed(found, vocabulary) if found else None


def find_word_list(recording: StrPath, vocabulary: Vocabulary = _ENGLISH) -> list[Line] | None:
    """Return the utterances that were read, if files beside the recording give no word times."""
    recording = Path(recording)
    lists = []
    for file in _beside(recording):
        try:
            if words_of(file, vocabulary):
                return None
        except UntimedWordsError:
            lines = lines_of(file, vocabulary)
            if any(word in vocabulary.words for line in lines for word in line.words):
                clock = _clock(file, recording)
                lists.append([_retimed(line, clock) for line in lines])
    return max(lists, key=lambda lines: lines[0].span is not None, default=None)


def describe_origin(recording: Path) -> str:
    """Return two marks, which change when the recording is replaced and when its list is edited."""
    lists = [lines_of(file, _ENGLISH) for file in _beside(recording) if file.lines]
    words = [line.words for lines in lists for line in lines]
    return f"{recording.stat().st_size} {fingerprint(words)[:8]}"


def _fallback_words(path: Path, recording: Path, vocabulary: Vocabulary) -> tuple[Word, ...]:
    file = replace(parse_label_file(path)[""], on_sound_clock=False)
    words = _on_picture_clock(file, recording, vocabulary)
    if not file.origin or file.origin == (origin := describe_origin(recording)):
        return words
    if file.origin.split()[0] != origin.split()[0]:
        change = f"{recording} has changed"
    else:
        lines = find_word_list(recording, vocabulary)
        listed = [word for line in lines or () for word in line.words if word != UNWANTED]
        if lines is None or listed == [word.text for word in words]:
            return words
        change = f"The word list of {recording} has changed"
    raise InputError(
        f"{change} since the study's {file.path.name} was made from it. Delete that TextGrid to "
        "have the words found again, or move it beside the recording if it is still right."
    )


def _retimed(line: Line, clock: Callable[[float], float]) -> Line:
    return replace(line, span=line.span and (clock(line.span[0]), clock(line.span[1])))


def _stem(recording: Path) -> str:
    return fold(recording.name if recording.is_dir() else recording.stem)


def _while_unchanged(read: Callable[[Path], Result]) -> Callable[[Path], Result]:
    """Keep `read`'s result for a few seconds, since thousands of recordings may ask for it."""
    kept = functools.lru_cache(maxsize=16)(lambda path, *_: read(path))

    def cached(path: Path) -> Result:
        changed, now = path.stat().st_mtime, time.time()
        if abs(now - changed) < _SETTLED:
            return read(path)
        return kept(path.absolute(), changed, now // 10)

    return cached


@_while_unchanged
def _listing(folder: Path) -> dict[str, list[Path]]:
    """The folder's label files by stem. Master label files, which serve any, are under ""."""
    return _by_stem(folder, tuple(os.listdir(folder)))  # noqa: PTH208


@functools.lru_cache(maxsize=1)  # a folder that has just changed is listed for every recording
def _by_stem(folder: Path, names: tuple[str, ...]) -> dict[str, list[Path]]:
    by_stem: dict[str, list[Path]] = {}
    for name in sorted(names):
        stem, _, suffix = name.rpartition(".")
        if f".{suffix.lower()}" in SUFFIXES and stem and not name.startswith("."):
            key = "" if suffix.lower() == "mlf" else fold(stem)
            by_stem.setdefault(key, []).append(folder / name)
    return by_stem


@_while_unchanged
def _entries(path: Path) -> dict[str, dict[str, LabelFile]]:
    """A label file's entries, by the stem of the recording that each names and by its folder."""
    entries: dict[str, dict[str, LabelFile]] = {}
    for name, file in parse_label_file(path).items():
        named = PureWindowsPath(fold(name))
        entries.setdefault(named.stem, {})[named.parent.name] = file
    return entries


def _beside(recording: Path) -> list[LabelFile]:
    files: list[LabelFile] = []
    for path in label_files(recording):
        if path.suffix.lower() in (".csv", ".tsv") and not has_label_columns(path):
            continue
        entries = _entries(path)
        by_folder = entries.get(_stem(recording), entries.get("", {}))
        if not by_folder and len(entries) == 1 and fold(path.stem) == _stem(recording):
            (by_folder,) = entries.values()
        own = by_folder.get(fold(recording.absolute().parent.name))
        files += [own] if own else by_folder.values()
    return [file for file in files if file.tiers or file.lines]


def _clock(file: LabelFile, recording: Path) -> Callable[[float], float]:
    if not (file.tiers and file.on_sound_clock and recording.is_file()):
        return float
    from eigenlips.corpus.media.audio import picture_clock

    return picture_clock(recording)


def _on_picture_clock(file: LabelFile, recording: Path, vocabulary: Vocabulary) -> tuple[Word, ...]:
    words = words_of(file, vocabulary)
    clock = _clock(file, recording)
    moved = (Word(word.text, clock(word.start), clock(word.end)) for word in words)
    shown = [word for word in moved if word.start >= -SLACK and word.end > max(0, word.start)]
    if len(shown) < len(words):
        logging.getLogger(__name__).warning(
            "%s: words left out because the picture does not show them: %d.",
            file.path,
            len(words) - len(shown),
        )
    return tuple(replace(word, start=max(0.0, word.start)) for word in shown)


def _agreed(found: dict[Path, tuple[Word, ...]], vocabulary: Vocabulary) -> tuple[Word, ...]:
    """The fullest labels, provided that no others place the vocabulary's words differently."""
    known = {path: [w for w in found[path] if w.text in vocabulary.words] for path in found}
    best = max(found, key=lambda path: (len(known[path]), len(found[path])))
    for path, words in known.items():
        if words and not (len(words) == len(known[best]) and all(map(_same, words, known[best]))):
            raise InputError(
                f"{best} and {path.name} give different words or times for one recording. "
                "Keep the right one, and move the other away."
            )
    return found[best]


def _same(a: Word, b: Word) -> bool:
    return a.text == b.text and max(abs(a.start - b.start), abs(a.end - b.end)) <= SLACK
