"""The closed set of words that a study uses, and the ways in which people spell them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_serializer, model_validator

from eigenlips.response_sets import DIGITS as DIGITS
from eigenlips.response_sets import ResponseSet
from eigenlips.settings import Section

_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = [*DIGITS, *_TEENS.split()] + [
    tens if unit == "zero" else f"{tens}-{unit}" for tens in _TENS.split() for unit in DIGITS
]
_SAME_WORD = [("zero", "0", "oh")] + [(_NUMBERS[n], str(n)) for n in range(1, 100)]
_INNER_CAPITAL = re.compile(r"[a-z]\W*[A-Z]")
_LONGEST_SYLLABLE = 3  # letters: Sa and sa are two words, but Blue and blue are a slip


def fold(text: str) -> str:
    """Drop the differences of case, outer spaces and Unicode form.

    Parameters
    ----------
    text : str
        A word or a name.

    Returns
    -------
    str
    """
    return unicodedata.normalize("NFKC", text).strip().lower()


def is_phonetic(word: str) -> bool:
    """Tell whether `fold` would change a word's sound.

    Parameters
    ----------
    word : str

    Returns
    -------
    bool
        True if it has a capital inside it, as ``aSa`` has, or a raised letter, as ``apʰa`` has.
    """
    raised = (letter for letter in word if unicodedata.category(letter) == "Lm")
    return bool(_INNER_CAPITAL.search(word)) or any(fold(letter) != letter for letter in raised)


def number_spellings(words: Collection[str]) -> dict[str, str]:
    """Give the numerals and English names of those words that are numbers under 100.

    Parameters
    ----------
    words : collection of str
        Folded words.

    Returns
    -------
    dict of str to str
        The word that each spelling stands for.

    Examples
    --------
    >>> number_spellings(["blue", "thirteen"])
    {'thirteen': 'thirteen', '13': 'thirteen'}
    """
    spellings: dict[str, str] = {}
    for group in _SAME_WORD:
        if used := [word for word in group if word in words]:
            spellings |= dict.fromkeys(group, used[0])
    return spellings


class Vocabulary(Section):
    """The words that are identified."""

    words: tuple[str, ...] = Field(default=DIGITS, min_length=2, examples=[["ba", "da", "ga"]])
    """Any closed set, in any language. Other words in the labels are ignored."""
    slots: dict[str, tuple[str, ...]] = Field(
        default_factory=dict, examples=[{"colour": ["blue", "red"], "digit": ["one", "two"]}]
    )
    """In place of words: an answer is one word from each of these lists, in this order."""
    open: bool = False
    """true has subjects type whatever they saw, without being shown the words."""
    as_written: bool | None = Field(default=None, examples=[True])
    """true tells words apart by letter case and by marks such as ʰ, as SAMPA and IPA do. If it is
    left out, it is true for words such as aSa or apʰa."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """Other spellings, such as { "0" = "zéro", "1" = "un" }. English numerals are known already.
    If every word has a numeral from 0 to 9, subjects type their answers; otherwise they click."""
    tiers: dict[str, str] | None = Field(
        default=None, examples=[{"anna/*": "anna", "take2": "SPEAKER_01"}]
    )
    """Where a label file has several tiers or speakers, the one that holds the talker's words,
    for a recording's name or a pattern. "*" is every recording."""

    @model_validator(mode="before")
    @classmethod
    def _slots_give_the_words(cls, settings: Any) -> Any:
        slots = settings.get("slots") if isinstance(settings, dict) else None
        if not slots or not isinstance(slots, dict):
            return settings
        for name, words in slots.items():
            if not isinstance(words, list | tuple) or not all(isinstance(w, str) for w in words):
                raise ValueError(
                    f'the slot {name} must be a list of words in quotes, such as ["1", "2"]; '
                    "any other setting belongs above [vocabulary.slots]"
                )
            if len(words) < 2:
                raise ValueError(
                    f"the slot {name} needs two words or more to choose from; add some, or leave "
                    "out the slot, and its word is shown but not asked for"
                )
        in_slots = tuple(dict.fromkeys(word for words in slots.values() for word in words))
        given = settings.get("words", DIGITS)
        if given not in (DIGITS, list(DIGITS), in_slots, list(in_slots)):
            raise ValueError("words and slots both list the words; remove the line words = [...]")
        return settings | {"words": in_slots}

    @model_validator(mode="after")
    def _one_spelling_each(self) -> Self:
        slots = {name: self._distinct(name, words) for name, words in self.slots.items()}
        in_slots = tuple(dict.fromkeys(word for words in slots.values() for word in words))
        words = in_slots or self._distinct("words", self.words)
        vars(self).update(slots=slots, words=words)  # it is frozen
        for alias, word in self.aliases.items():
            if self.key(word) not in self.words:
                fix = "swap the two sides" if self.key(alias) in self.words else "add it"
                raise ValueError(f"the alias {alias!r} stands for {word!r}, not in words; {fix}")
        return self

    @model_serializer(mode="wrap")
    def _words_or_slots(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        settings = dump(self)
        if self.slots:
            settings.pop("words", None)
        return settings

    def _distinct(self, name: str, words: tuple[str, ...]) -> tuple[str, ...]:
        keys = tuple(map(self.key, words))
        for word in keys:
            if len(word.split()) != 1:
                raise ValueError(f"{word!r} must be one word; join its parts with a hyphen")
            if keys.count(word) > 1:
                raise ValueError(f"{word!r} is listed twice in {name}; remove one")
        return keys

    @cached_property
    def is_as_written(self) -> bool:
        """Whether letter case and modifier letters tell the words apart."""
        if self.as_written is not None:
            return self.as_written
        return _needs_exact_spelling(self.words, self.aliases)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The `key` of every spelling, with the word that it stands for."""
        given = {self.key(alias): self.key(word) for alias, word in self.aliases.items()}
        return number_spellings(self.words) | given | {word: word for word in self.words}

    def key(self, text: str) -> str:
        """Drop the differences that do not tell this vocabulary's words apart.

        Parameters
        ----------
        text : str

        Returns
        -------
        str

        Examples
        --------
        >>> Vocabulary().key("Three"), Vocabulary(words=("aSa", "asa")).key("aSa")
        ('three', 'aSa')
        """
        return unicodedata.normalize("NFC", text).strip() if self.is_as_written else fold(text)

    def spell(self, text: str) -> str:
        """Give a word the vocabulary's spelling.

        Parameters
        ----------
        text : str
            One word, in any of its spellings.

        Returns
        -------
        str
            The vocabulary's word, or the `key` of the text if it is another word.
        """
        return self.spellings.get(self.key(text), self.key(text))

    def response_set(self, length: int) -> ResponseSet:
        """Give the words that are allowed at each position of an answer.

        Parameters
        ----------
        length : int
            The number of words in an item, if there are no slots to say.

        Returns
        -------
        ResponseSet
        """
        choices = tuple(self.slots.values()) or (self.words,) * length
        return ResponseSet(choices, tuple(self.slots), self.open)

    @property
    def digit_keys(self) -> dict[str, str] | None:
        """The word for each of the keys 0 to 9, or None if some word has no such key."""
        keys = {key: self.spellings[key] for key in "0123456789" if key in self.spellings}
        return keys if set(keys.values()) == set(self.words) else None


def _needs_exact_spelling(words: Collection[str], aliases: Mapping[str, str]) -> bool:
    """Whether folding would change a word's sound, or make two words one."""
    meanings: dict[str, str] = {}
    for spelling, word in ({word: word for word in words} | dict(aliases)).items():
        collides = meanings.setdefault(fold(spelling), word) != word
        if collides and (is_phonetic(spelling) or len(spelling) <= _LONGEST_SYLLABLE):
            return True
    return any(map(is_phonetic, words))
