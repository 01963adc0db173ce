"""The response set: which words an answer may have at each position."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
"""The words of both papers, and of a study that names no others."""


@dataclass(frozen=True)
class ResponseSet:
    """The words allowed at each position of an answer.

    It decides how items are balanced, the answer screen, a machine's grammar, and chance.

    Attributes
    ----------
    choices : tuple of tuple of str
        The words for each position.
    slots : tuple of str
        A name for each position, such as ``colour``. Empty if all positions share their words.
    open : bool
        Whether people type whatever they saw, and are not shown the choices.

    Examples
    --------
    >>> answers = ResponseSet((("blue", "red"), ("a", "b", "c", "d")), ("colour", "letter"))
    >>> answers.chance
    0.375
    >>> answers.allows(["blue", "red"])
    False
    """

    choices: tuple[tuple[str, ...], ...]
    slots: tuple[str, ...] = ()
    open: bool = False

    def __len__(self) -> int:
        return len(self.choices)

    @property
    def chance(self) -> float:
        """The share of words that guessing gets right, which is none in an open set."""
        if self.open:
            return 0.0
        return fmean(1 / len(words) for words in self.choices)

    def allows(self, words: Sequence[str]) -> bool:
        """Tell whether an answer has one of the choices at each position.

        Parameters
        ----------
        words : sequence of str
            The answer.

        Returns
        -------
        bool
        """
        if len(words) != len(self.choices):
            return False
        return all(word in allowed for word, allowed in zip(words, self.choices, strict=True))


def all_words(choices: Sequence[Collection[str]]) -> list[str]:
    """Return each word of some choices once, in the order in which they first come.

    Parameters
    ----------
    choices : sequence of collections of str
        The words for each position.

    Returns
    -------
    list of str
    """
    return list(dict.fromkeys(word for words in choices for word in words))
