"""From labels as they were typed to checked words."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.formats import LabelFile, parse_label_file
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.vocabulary import Vocabulary

SILENCES = frozenset(
    ("", "sil", "sp", "silence", "pau", "#", "h#", "_", "<sil>", "<eps>", "<p:>", "<s>", "</s>")
) | {"enter", "exit", "sent-start", "sent-end"}
UNWANTED = "?"
"""In a list, an utterance that is not to be used. In labels, a word that is not known."""
SLACK = 0.04
"""Seconds, a frame's worth, by which times that were set by hand may overlap or disagree."""

_WORD_SECONDS = (0.02, 10.0)  # a median length outside these means another unit
_WORD_TIER = re.compile(r"(?i)word|wort|digit|^ort|^mots?$")
_ENGLISH = Vocabulary()


class UntimedWordsError(InputError):
    """The file says which words were spoken, but not when each one was."""


@dataclass(frozen=True)
class Line:
    """The words of one utterance, with its start and end in seconds where those are known."""

    words: tuple[str, ...]
    span: tuple[float, float] | None = None
    number: int = 0
    """Of the line in its file, or of the labelled interval, from 1."""


def read_labels(path: StrPath, vocabulary: Vocabulary = _ENGLISH) -> tuple[Word, ...]:
    """Read the words of a TextGrid, Audacity, HTK, GRID or CSV label file, in time order.

    Words are spelled as the `vocabulary` spells them, and silences are dropped. Times are in
    seconds on the file's own clock; `find_words` puts them on a recording's.
    """
    recordings = parse_label_file(Path(path))
    if len(recordings) != 1:
        raise InputError(
            f"{path} holds the labels of {len(recordings)} recordings. "
            "Put it in their folder, and read each one's with `find_words`."
        )
    (file,) = recordings.values()
    return words_of(file, vocabulary)


def words_of(file: LabelFile, vocabulary: Vocabulary) -> tuple[Word, ...]:
    """Return the file's words, once their times are known to make sense."""
    if file.lines:
        raise UntimedWordsError(
            f"{file.path} lists words without times. `eigenlips import` finds them in a study, "
            "from the soundtrack."
        )
    words = []
    for line in lines_of(file, vocabulary):
        assert line.span is not None
        if len(line.words) > 1 and _count(line.words, vocabulary):
            raise UntimedWordsError(
                f"{file.path} has {' '.join(line.words)[:60]!r} in one interval, at "
                f"{line.span[0]:.2f} s. Give each word its own, or let `eigenlips import` find "
                "them in a study, from the soundtrack."
            )
        words.append(Word("-".join(line.words), *line.span))
    return tuple(words)


def lines_of(file: LabelFile, vocabulary: Vocabulary) -> list[Line]:
    """Return the words of each line of a list, or of each labelled interval."""
    if file.lines:
        numbers, texts = zip(*file.lines, strict=True)
        numbered = zip(numbers, _unnumbered(texts), strict=True)
        lines = [Line(_split(text, vocabulary), number=number) for number, text in numbered]
        return [line for line in lines if line.words]
    timed = set()
    for interval in _word_tier(file, vocabulary):
        words = _split(interval.text, vocabulary)
        is_marker = interval.start == interval.end and not _count(words, vocabulary)
        if words and not is_marker:
            timed.add(Word(" ".join(words), interval.start, interval.end))
    ordered = sorted(timed, key=lambda w: (w.start, -w.end, w.text))
    # One track may label a whole utterance, and then the words in it.
    headings = {a for a, b in pairwise(ordered) if " " in a.text and b.end <= a.end}
    ordered = [w for w in ordered if w not in headings]
    _check_times(ordered, file.path)
    return [Line(tuple(w.text.split()), (w.start, w.end), n) for n, w in enumerate(ordered, 1)]


def _split(text: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    if vocabulary.spell(text) in vocabulary.words:
        return (vocabulary.spell(text),)
    if re.fullmatch(r"\d{3,}", text.strip()):
        text = " ".join(text)
    parts = re.split(r"[\s,;|、]+|(?<=\d)[-–](?=\d)", text)
    words = (vocabulary.spell(part.strip("\"'“”‘’.!。")) for part in parts)
    return tuple(word for word in words if word in vocabulary.words or word not in SILENCES)


def _unnumbered(lines: Sequence[str]) -> list[str]:
    """Take off "1.", "2)" and so on, and bare first numbers if they count on past ten."""
    numbers = [int(m[1]) for line in lines if (m := re.match(r"(\d{1,6})[\s,;]+\S", line))]
    steps = sum(b == a + 1 for a, b in pairwise(numbers))
    counting = max(numbers, default=0) > 10 and steps > len(lines) / 2
    after = r"[\s,;.):]+" if counting else r"(?:[):]\s*|\.\s+)"
    return [re.sub(rf"^\d+{after}(?=\S)", "", line) for line in lines]


def _count(words: tuple[str, ...], vocabulary: Vocabulary) -> int:
    return sum(word in vocabulary.words for word in words)


def _word_tier(file: LabelFile, vocabulary: Vocabulary) -> list[Word]:
    """Choose the tier that holds the vocabulary's words one by one, then by its name."""
    if len(file.tiers) < 2:
        return file.tiers[0][1] if file.tiers else []
    ranked = []
    for name, intervals in file.tiers:
        labels = [words for w in intervals if (words := _split(w.text, vocabulary))]
        known = [words for words in labels if _count(words, vocabulary) or words == (UNWANTED,)]
        named = bool(labels and _WORD_TIER.search(name))
        single = bool(known) and all(len(words) == 1 for words in known)
        ranked.append(((single and named, single, named, bool(known), bool(labels)), name))
    best = max(rank for rank, _ in ranked)
    tiers = [tier for tier, (rank, _) in zip(file.tiers, ranked, strict=True) if rank == best]
    if any(best) and any(intervals != tiers[0][1] for _, intervals in tiers):
        names = " and ".join(repr(name) for name, _ in tiers)
        raise InputError(
            f'{file.path} could have its words in the tiers {names}. Name only one "words".'
        )
    return tiers[0][1]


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
