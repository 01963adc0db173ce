"""The closed set of words that a study uses, and the ways in which people spell them."""

import unicodedata
from collections.abc import Collection
from functools import cached_property
from typing import Any, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from eigenlips.response_sets import ResponseSet
from eigenlips.settings import Section

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = [*DIGITS, *_TEENS.split()] + [
    tens if unit == "zero" else f"{tens}-{unit}" for tens in _TENS.split() for unit in DIGITS
]
_SAME_WORD = [("zero", "0", "oh")] + [(_NUMBERS[n], str(n)) for n in range(1, 100)]
_SLOTS = TypeAdapter(dict[str, tuple[str, ...]])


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

    words: tuple[str, ...] = Field(default=DIGITS, min_length=2)
    """Any closed set, in any language. Other words in the labels are ignored."""
    slots: dict[str, tuple[str, ...]] = Field(
        default_factory=dict, examples=[{"colour": ["blue", "red"], "digit": ["one", "two"]}]
    )
    """In place of words: an answer is one word from each of these lists, in this order."""
    open: bool = False
    """true has subjects type whatever they saw, without being shown the words."""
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
        if not isinstance(settings, dict) or not settings.get("slots"):
            return settings
        slots = _SLOTS.validate_python(settings["slots"])
        slots = {name: cls._single_and_distinct(words) for name, words in slots.items()}
        words = tuple(dict.fromkeys(word for words in slots.values() for word in words))
        return settings | {"slots": slots, "words": words}

    @field_validator("words")
    @classmethod
    def _single_and_distinct(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        folded = tuple(fold(word) for word in words)
        for word in folded:
            if len(word.split()) != 1:
                raise ValueError(f"{word!r} must be one word; join its parts with a hyphen")
            if folded.count(word) > 1:
                raise ValueError(f"{word!r} is listed twice; remove one")
        return folded

    @model_validator(mode="after")
    def _aliases_name_words(self) -> Self:
        for alias, word in self.aliases.items():
            if fold(word) not in self.words:
                fix = "swap the two sides" if fold(alias) in self.words else "add it"
                raise ValueError(f"the alias {alias!r} stands for {word!r}, not in words; {fix}")
        return self

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Every folded spelling, with the word that it stands for."""
        given = {fold(alias): fold(word) for alias, word in self.aliases.items()}
        return number_spellings(self.words) | given | {word: word for word in self.words}

    def spell(self, text: str) -> str:
        """Give a word the vocabulary's spelling.

        Parameters
        ----------
        text : str
            One word, in any letter case.

        Returns
        -------
        str
            The vocabulary's word, or the folded text if it is another word.
        """
        return self.spellings.get(fold(text), fold(text))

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
    def keys(self) -> dict[str, str] | None:
        """The word for each of the keys 0 to 9, or None if some word has no such key."""
        keys = {key: self.spellings[key] for key in "0123456789" if key in self.spellings}
        return keys if set(keys.values()) == set(self.words) else None
