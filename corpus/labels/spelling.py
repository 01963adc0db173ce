"""From a label's text to its words, as the vocabulary spells them."""

import re
import unicodedata

from eigenlips.vocabulary import Vocabulary

SILENCES = frozenset(
    ("", "sil", "sp", "silence", "pau", "#", "h#", "_", "<sil>", "<eps>", "<p:>", "<s>", "</s>")
) | {"enter", "exit", "sent-start", "sent-end"}
UNWANTED = "?"
"""In a list, an utterance that is not to be used. In labels, a word that is not known."""

_BETWEEN_WORDS = re.compile(r"[\s,;|、。،؛—]+|\.{2,}|(?<=\d)[-–](?=\d)")
_QUESTION_MARKS = re.compile(r"[?؟]+")
_LETTER_AND_DIGIT = re.compile(r"([a-z])-?(\d)")
_QUOTES = "„‚「」『』《》〈〉"  # which Unicode counts as brackets
# Transcribers mark a doubtful or broken word with these, or with brackets and hyphens.
_MARKS = "#*%&@/\\"


def split_words(text: str, vocabulary: Vocabulary, *, is_prose: bool = False) -> tuple[str, ...]:
    """Return a label's words, without silences and without the punctuation of any script.

    In prose, which a list or a recogniser's transcript is, "F2" is two words.
    """
    if vocabulary.spell(text) in vocabulary.words:
        return (vocabulary.spell(text),)
    text = vocabulary.key(text)
    if _QUESTION_MARKS.fullmatch(text):
        return (UNWANTED,)
    if re.fullmatch(r"\d{3,}", _bare(text)):
        text = " ".join(_bare(text))
    parts = _BETWEEN_WORDS.split(text)
    words = []
    for number, part in enumerate(parts, start=1):
        if part == UNWANTED and number < len(parts):  # at the end it is French punctuation
            words.append(UNWANTED)
        else:
            words += _spelt(part, vocabulary, is_prose)
    return tuple(word for word in words if word in vocabulary.words or word.lower() not in SILENCES)


def count_known(words: tuple[str, ...], vocabulary: Vocabulary) -> int:
    """Return how many of the words are the vocabulary's."""
    return sum(word in vocabulary.words for word in words)


def _spelt(part: str, vocabulary: Vocabulary, is_prose: bool) -> list[str]:
    bare = _bare(part)
    for spelling in (part, bare, _with_ascii_digits(bare)):
        if vocabulary.spell(spelling) in vocabulary.words:
            return [vocabulary.spell(spelling)]
    if is_prose:
        return _run_together(bare, vocabulary)
    whole = vocabulary.spell(bare.removesuffix(".0"))  # a program took the column for numbers
    return [whole if whole in vocabulary.words else bare]


def _run_together(word: str, vocabulary: Vocabulary) -> list[str]:
    """Part the words that prose writes as one: "F2", "317", "3.1.7", "三一七", "three-one"."""
    is_enough = all
    if match := _LETTER_AND_DIGIT.fullmatch(word):
        pieces, is_enough = list(match.groups()), any
    elif re.fullmatch(r"\d{3,}", word):
        pieces = list(_with_ascii_digits(word))
    elif re.fullmatch(r"\d(\.\d){2,}", word):
        pieces = word.split(".")
    elif word and all(unicodedata.name(letter, "").startswith("CJK") for letter in word):
        pieces = list(word)
    else:
        pieces = word.split("-")
    spelt = [vocabulary.spell(piece) for piece in pieces]
    return spelt if is_enough(piece in vocabulary.words for piece in spelt) else [word]


def _with_ascii_digits(word: str) -> str:
    return "".join(str(unicodedata.decimal(letter, letter)) for letter in word)


def _bare(word: str) -> str:
    if word.isalnum():
        return word
    return word.strip("".join(filter(_is_punctuation, set(word))))


def _is_punctuation(letter: str) -> bool:
    # Other punctuation, opening and closing quotes, and marks that are not seen.
    kinds = ("Po", "Pi", "Pf", "Cf")
    return letter in _QUOTES or (unicodedata.category(letter) in kinds and letter not in _MARKS)
