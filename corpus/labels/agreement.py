"""Which of a recording's label files to believe. Files that contradict each other stop it."""

from collections.abc import Sequence

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import LabelFile
from eigenlips.corpus.labels.words import SLACK, Line
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

Labelled = tuple[LabelFile, tuple[Word, ...]]
"""A file, and its words on the picture's clock."""

Listed = tuple[LabelFile, list[Line]]
"""A file, and its utterances."""


def agreed_words(found: Sequence[Labelled], vocabulary: Vocabulary) -> tuple[Word, ...]:
    """Return the fullest labels, provided that no others place the vocabulary's words elsewhere.

    A recogniser's transcript comes last. It misses words and its times are rough, so each of its
    words need only overlap the same word in the labels.
    """

    def known(words: tuple[Word, ...]) -> list[Word]:
        return [word for word in words if word.text in vocabulary.words]

    def merit(labelled: Labelled) -> tuple[bool, int, int]:
        file, words = labelled
        return bool(words) and not file.is_transcript, len(known(words)), len(words)

    best_file, best_words = max(found, key=merit)
    best = known(best_words)
    for file, words in found:
        others = known(words)
        if file is best_file or not others:
            continue
        if file.is_transcript:
            odd = [word for word in others if not any(_overlap(word, b) for b in best)]
        else:
            odd = [word for word, b in zip(others, best, strict=False) if not _same(word, b)]
            odd += others[len(best) :] + best[len(others) :]
        if odd:
            place = f"first at {odd[0].start:.2f} s"
            raise _disagreement(best_file, file, f"words or times for one recording, {place}")
    return best_words


def agreed_list(found: Sequence[Listed], vocabulary: Vocabulary) -> list[Line]:
    """Return the word list that says most of when its lines were spoken.

    Intervals that a person marked may cover only part of the take, and so win over any list.
    Otherwise the lists must have the same words of the vocabulary.
    """

    def known(lines: list[Line]) -> list[str]:
        return [word for line in lines for word in line.words if word in vocabulary.words]

    marked = [(file, lines) for file, lines in found if file.tiers and not file.is_transcript]
    contenders = marked or found
    best_file, best = max(contenders, key=lambda listed: listed[1][0].span is not None)
    for file, lines in contenders:
        if known(lines) != known(best):
            raise _disagreement(best_file, file, "words for one recording")
    return best


def _disagreement(first: LabelFile, second: LabelFile, what: str) -> InputError:
    return InputError(
        f"{first.path} and {second.path.name} give different {what}. "
        "Keep the right one, and move the other away."
    )


def _same(a: Word, b: Word) -> bool:
    return a.text == b.text and max(abs(a.start - b.start), abs(a.end - b.end)) <= SLACK + 1e-9


def _overlap(a: Word, b: Word) -> bool:
    return a.text == b.text and a.start < b.end and b.start < a.end
