"""From labels as they were typed to checked words."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from eigenlips.arguments import as_path
from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import LabelFile, Tier
from eigenlips.corpus.labels.formats import parse_label_file
from eigenlips.corpus.labels.spelling import count_known, split_words
from eigenlips.corpus.labels.tiers import choose_tier
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath
from eigenlips.vocabulary import Vocabulary

SLACK = 0.04
"""Seconds, a frame's worth, by which times that were set by hand may overlap or disagree."""

_WORD_SECONDS = (0.02, 10.0)  # a median length outside these means another unit
_ENGLISH = Vocabulary()


class UntimedWordsError(InputError):
    """The file says which words were spoken, but not when each one was."""


@dataclass(frozen=True)
class Line:
    """One utterance of a word list.

    Attributes
    ----------
    words : tuple of str
    span : tuple of float, optional
        Its start and end in seconds, where those are known.
    number : int
        Of the line in its file, or of the labelled interval, from 1.
    """

    words: tuple[str, ...]
    span: tuple[float, float] | None = None
    number: int = 0


def read_labels(path: StrPath, vocabulary: Vocabulary = _ENGLISH) -> tuple[Word, ...]:
    """Read the words of one label file.

    Parameters
    ----------
    path : path
        A file of Praat, Audacity, HTK, GRID, ELAN, Whisper, WhisperX or the Montreal Forced
        Aligner, or a table with the columns ``start``, ``end`` and ``word``.
    vocabulary : Vocabulary
        Says how words are spelt, and so which tier holds them. The default is the English digits.

    Returns
    -------
    tuple of Word
        In time order, without silences. Times are in seconds on the file's own clock;
        `find_words` puts them on a recording's.

    Raises
    ------
    InputError
        If the file is damaged or ambiguous, or a word of the vocabulary has no times of its own.

    Examples
    --------
    >>> _ = Path("take.csv").write_text("start,end,word\\n0.5,0.9,Three?\\n0.9,1.25,1\\n")
    >>> read_labels("take.csv")
    (Word(text='three', start=0.5, end=0.9), Word(text='one', start=0.9, end=1.25))
    """
    recordings = parse_label_file(as_path("path", path))
    if len(recordings) != 1:
        raise InputError(
            f"{path} holds the labels of {len(recordings)} recordings. "
            "Put it in their folder, and read each one's with `find_words`."
        )
    (file,) = recordings.values()
    if not (file.tiers or file.lines) and file.path.suffix.lower() == ".json":
        raise InputError(
            f"{path} holds no words. Give the JSON of Whisper, WhisperX or the Montreal Forced "
            "Aligner."
        )
    return words_of(file, vocabulary)


def words_of(file: LabelFile, vocabulary: Vocabulary) -> tuple[Word, ...]:
    """Return the file's words, once their times are known to make sense."""
    fix = "Give each word its own, or let `eigenlips import` find them in a study, from the sound."
    if file.lines or (not file.has_intervals and any(tier.untimed for tier in file.tiers)):
        raise UntimedWordsError(f"{file.path} lists words without times. {fix}")
    tier = choose_tier(file, vocabulary)
    for text in tier.untimed:
        if count_known(split_words(text, vocabulary, is_prose=True), vocabulary):
            raise UntimedWordsError(f"{file.path} has {text.strip()[:60]!r} without times. {fix}")
    words = []
    for interval in _checked(tier.intervals, file, vocabulary):
        parts = tuple(interval.text.split())
        if len(parts) > 1 and count_known(parts, vocabulary):
            raise UntimedWordsError(
                f"{file.path} has {interval.text[:60]!r} in one interval, at "
                f"{interval.start:.2f} s. {fix}"
            )
        words.append(Word("-".join(parts), interval.start, interval.end))
    return tuple(words)


def lines_of(file: LabelFile, vocabulary: Vocabulary) -> list[Line]:
    """Return the file as a word list: the words of each line, or of each labelled interval."""
    if not file.lines:
        return _timed_lines(choose_tier(file, vocabulary), file, vocabulary)
    numbers, texts = zip(*file.lines, strict=True)
    lines = []
    for number, text in zip(numbers, _unnumbered(texts), strict=True):
        if words := split_words(text, vocabulary, is_prose=True):
            lines.append(Line(words, number=number))
    return lines


def _timed_lines(tier: Tier, file: LabelFile, vocabulary: Vocabulary) -> list[Line]:
    utterances = _checked(tier.utterances or tier.intervals, file, vocabulary)
    return [
        Line(tuple(utterance.text.split()), (utterance.start, utterance.end), number)
        for number, utterance in enumerate(utterances, start=1)
    ]


def _checked(intervals: list[Word], file: LabelFile, vocabulary: Vocabulary) -> list[Word]:
    """Return the intervals that hold words, spelt and in order, if their times make sense."""
    spelt = set()
    for interval in intervals:
        words = split_words(interval.text, vocabulary, is_prose=file.is_transcript)
        is_marker = interval.start == interval.end and not count_known(words, vocabulary)
        if words and not is_marker:
            spelt.add(Word(" ".join(words), interval.start, interval.end))
    ordered = sorted(spelt, key=lambda word: (word.start, -word.end, word.text))
    # One track may label a whole utterance, and then the words in it.
    headings = {a for a, b in pairwise(ordered) if " " in a.text and b.end <= a.end}
    ordered = [word for word in ordered if word not in headings]
    _check_times(ordered, file.path)
    return ordered


def _unnumbered(lines: Sequence[str]) -> list[str]:
    """Take off "1.", "2)" and so on, and bare first numbers if they count on past ten."""
    openings = [re.match(r"(\d{1,6})[\s,;]+\S", line) for line in lines]
    numbers = [int(opening[1]) for opening in openings if opening]
    steps = sum(second == first + 1 for first, second in pairwise(numbers))
    if max(numbers, default=0) > 10 and steps > len(lines) / 2:
        after = r"[\s,;.):]+"
    else:
        after = r"(?:[):]\s*|\.\s+(?!\d\.\s))"  # but "3. 1. 7." is three words
    return [re.sub(rf"^\d+{after}(?=\S)", "", line) for line in lines]


def _check_times(words: list[Word], path: Path) -> None:
    for word in words:
        if not (math.isfinite(word.end - word.start) and word.start < word.end):
            raise InputError(
                f"{path}: {word.text[:60]!r} starts at {word.start:g} s and ends at "
                f"{word.end:g} s. Give it an end that is after its start."
            )
    lengths = [(word.end - word.start) / len(word.text.split()) for word in words]
    if lengths and not _WORD_SECONDS[0] <= statistics.median(lengths) <= _WORD_SECONDS[1]:
        raise InputError(
            f"{path}: a typical word lasts {statistics.median(lengths):.3g} s, so the times seem "
            "to be in another unit. Give seconds, or 100 ns in HTK files and 1/25000 s in .align."
        )
    for first, second in pairwise(words):
        if first.end - second.start > SLACK + 1e-9 or second.end <= first.end:
            raise InputError(
                f"{path}: {first.text[:60]!r} ({first.start:g} to {first.end:g} s) overlaps "
                f"{second.text[:60]!r} ({second.start:g} to {second.end:g} s). Move one of them."
            )
