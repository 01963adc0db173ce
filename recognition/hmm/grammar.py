"""What may be said, as a network of words."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self


class Arc(NamedTuple):
    """A word that leads from one junction of a grammar to another.

    Attributes
    ----------
    source, target : int
        The junctions before and after the word.
    word : str
        The name of its model.
    log_weight : float
        What taking the arc adds to a path's log probability.
    """

    source: int
    target: int
    word: str
    log_weight: float = 0.0


@dataclass(frozen=True)
class Grammar:
    """Words that lead between junctions. A sentence is a way from junction 0 to `final`.

    Attributes
    ----------
    arcs : tuple of Arc
        The junction before, the junction after, the word, and a log weight.
    final : int
        The junction at which a sentence ends, which has the highest number.

    Examples
    --------
    >>> Grammar.slots([["take", "put"], ["red", "green", "blue"]], silence="sil")
    <Grammar: 8 arcs between 3 junctions>
    """

    arcs: tuple[Arc, ...]
    final: int

    def __repr__(self) -> str:
        return f"<Grammar: {len(self.arcs)} arcs between {self.final + 1} junctions>"

    @classmethod
    def slots(
        cls,
        slots: Sequence[str | Collection[str]],
        *,
        silence: str | None = None,
        repeat_penalty: float | None = None,
    ) -> Self:
        """Allow one word from each slot in turn.

        Parameters
        ----------
        slots : sequence of str or of collections of str
            The words that may come at each position. A plain word is forced, so
            ``Grammar.slots(["one", "two"])`` gives a forced alignment.
        silence : str, optional
            The model that may come before, between and after the words.
        repeat_penalty : float, optional
            If given, the slots may be gone through again, at this cost in log probability.

        Returns
        -------
        Grammar
        """
        choices = [[slot] if isinstance(slot, str) else sorted(slot) for slot in slots]
        final = len(slots)
        arcs = [Arc(i, i + 1, word) for i, words in enumerate(choices) for word in words]
        if silence:
            arcs += [Arc(junction, junction, silence) for junction in range(final + 1)]
        if repeat_penalty is not None:
            arcs += [Arc(final, 1, word, -repeat_penalty) for word in choices[0]]
        return cls(tuple(arcs), final)

    @classmethod
    def loop(
        cls, words: Collection[str], *, silence: str | None = None, insertion_penalty: float = 0
    ) -> Self:
        """Allow any number of words, in any order.

        Parameters
        ----------
        words : collection of str
            The words.
        silence : str, optional
            The model that may come before, between and after them.
        insertion_penalty : float
            What each word takes from the log probability.

        Returns
        -------
        Grammar
        """
        arcs = [Arc(0, 0, word, -insertion_penalty) for word in sorted(words)]
        if silence:
            arcs.append(Arc(0, 0, silence))
        return cls(tuple(arcs), final=0)
