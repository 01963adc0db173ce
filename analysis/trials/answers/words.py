"""What was typed, cut into words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from eigenlips.analysis.trials.cells import is_numeral
from eigenlips.vocabulary import fold

GAP = "?"
"""Holds the place of a word that was not answered."""

_TOKEN = re.compile(r"[^\s,;|，、；]+")
_PUNCTUATION = ".!¡¿'\"‘“”„«»()[]。–—\u200b\ufeff"
_COLON_IN_PROSE = re.compile(r"(?<=[^\W0-9_]{3}):(?= )| :")  # and not a long vowel, as in ba:
_RUN = re.compile(r"[\w?]+(?:[-./][\w?]+)*")
_PIECES = re.compile(r"[0-9]+|[^\W0-9_]+|[?_]")


def tokens(text: str) -> list[str]:
    """Split a text at spaces, commas, semicolons and bars."""
    return _TOKEN.findall(text)


def word_count(spelled: str) -> int:
    """Return how many words a text has, once it is spelled out."""
    return spelled.count(" ") + 1 if spelled else 0


def bare(token: str) -> str:
    """Drop the punctuation round a word. Among digits, ``?`` and ``*`` are a `GAP`."""
    if token.startswith("#"):  # a spreadsheet's error, such as #VALUE!, should stay recognisable
        return token
    token = token.replace("’", "'").strip(_PUNCTUATION)
    if any(map(str.isalpha, token)):
        return token.lstrip("*").rstrip(_PUNCTUATION + "?*")
    return token.replace("*", GAP) if token.strip("-") else ""


@dataclass(frozen=True)
class Speller:
    """Cuts a text into words, and gives each word one spelling.

    Attributes
    ----------
    spellings : mapping of str to str
        The word for each known spelling. These are never cut up.
    whole_numerals : bool
        Whether ``13`` is one word, and not a word for each digit.
    as_written : bool
        Whether letter case and punctuation are part of a word.
    joined_words : bool
        Whether ``v4`` and ``bin-blue`` are two words each.
    joined_letters : bool
        Whether ``bdg`` is three words.
    long_vowels : bool
        Whether the colon that ends ``bla:`` is part of the word.

    Examples
    --------
    >>> Speller({"4": "four"}, joined_words=True).spell("White, v4.")
    'white v four'
    """

    spellings: Mapping[str, str]
    whole_numerals: bool = False
    as_written: bool = False
    joined_words: bool = False
    joined_letters: bool = False
    long_vowels: bool = False

    def spell(self, text: str) -> str:
        """Return the words with a space between them, or "" if there are only gaps."""
        if all(map(self.spellings.__contains__, plain := text.split())):
            return " ".join(map(self.spellings.__getitem__, plain))
        if not (self.as_written or self.long_vowels):
            text = _COLON_IN_PROSE.sub(" ", text)
        words = [word for token in tokens(text) for word in self._token(token)]
        return " ".join(words) if set(words) != {GAP} else ""

    def _token(self, token: str) -> list[str]:
        if token not in self.spellings and not self.as_written:
            token = fold(token) if fold(token) in self.spellings else bare(fold(token))
        if token in self.spellings:
            return [self.spellings[token]]
        pieces = _PIECES.findall(token)
        run = token.strip("-") if self.joined_words else token
        if _RUN.fullmatch(run) and all(map(self._can_stand_alone, pieces)):
            return [word for piece in pieces for word in self._piece(piece)]
        return [token] if token else []

    def _can_stand_alone(self, piece: str) -> bool:
        if is_numeral(piece) or piece in (GAP, "_") or self.joined_letters:
            return True
        return self.joined_words and (len(piece) == 1 or piece in self.spellings)

    def _piece(self, piece: str) -> list[str]:
        if is_numeral(piece) and self.whole_numerals:
            piece = piece.lstrip("0") or "0"
        elif piece not in self.spellings:
            return [self.spellings.get(symbol, symbol) for symbol in piece.replace("_", GAP)]
        return [self.spellings.get(piece, piece)]
