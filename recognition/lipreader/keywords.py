"""Keywords in sentences: the words that are asked for, and the fillers that are said among them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.recognition.hmm.decoding import Decoder
from eigenlips.recognition.hmm.grammar import Arc, Grammar
from eigenlips.recognition.lipreader.takes import OTHER, SILENCE
from eigenlips.response_sets import all_words

INSERTION_PENALTY = 8.0
"""The log-likelihood that one more word must gain, where the number of words is free."""

_MOST_FILLERS, _FEWEST_FILLER_TOKENS = 100, 3
_REGULAR = 0.95  # of the sentences, for a gap to count as always holding so many fillers

Gap = list[tuple[str, ...]]
"""The fillers that each sentence has at one place: before a keyword, or after the last."""


@dataclass(frozen=True, eq=False)
class Keywords:
    """What may be said: a keyword for each position, and any fillers before, between and after.

    Attributes
    ----------
    choices : sequence of collections of str
        The keywords that are allowed at each position.
    gaps : list of list of tuple of str
        For each place that fillers could take, those of each sentence that was learned from.

    Examples
    --------
    >>> said = [["take", "red", "at", "one"], ["put", "blue", "at", "two"]]
    >>> keywords = Keywords.learn(said, [["red", "blue"], ["one", "two"]])
    >>> keywords.grammar(["take", "put", "red", "blue", "at", "one", "two"])
    <Grammar: 7 arcs between 5 junctions>
    """

    choices: Sequence[Collection[str]]
    gaps: list[Gap]

    @classmethod
    def learn(cls, sentences: Sequence[Sequence[str]], choices: Sequence[Collection[str]]) -> Self:
        """Note which fillers come where.

        Parameters
        ----------
        sentences : sequence of sequences of str
            All the words of each. One without a keyword for each position is passed over.
        choices : sequence of collections of str
            As the attribute.

        Returns
        -------
        Keywords
        """
        vocabulary = set().union(*choices)
        gaps: list[Gap] = [[] for _ in range(len(choices) + 1)]
        for words in sentences:
            places = [place for place, word in enumerate(words) if word in vocabulary]
            if len(places) == len(choices):
                for gap, before, after in zip(gaps, [-1, *places], [*places, None], strict=True):
                    gap.append(tuple(words[before + 1 : after]))
        return cls(choices, gaps)

    @cached_property
    def words(self) -> list[str]:
        """Every keyword, in the order of the scores."""
        return all_words(self.choices)

    def grammar(self, modelled: Collection[str]) -> Grammar:
        """Return the network of the sentences.

        A gap that always holds the same number of fillers gets a slot for each, as in GRID. Any
        other may hold any number. No filler is tied to a keyword, so none gives an answer away.

        Parameters
        ----------
        modelled : collection of str
            The words that have models, among them every filler.

        Returns
        -------
        Grammar
        """
        slots: list[Collection[str]] = []
        loops = []
        for position, gap in enumerate(self.gaps):
            lengths = Counter(map(len, gap))
            if gap and max(lengths.values()) >= _REGULAR * len(gap):
                [(usual, _)] = lengths.most_common(1)
                regular = [fillers for fillers in gap if len(fillers) == usual]
                slots += map(set, zip(*regular, strict=True))
            else:
                here, fillers = len(slots), sorted(set().union(*gap))
                loops += [Arc(here, here, word, -INSERTION_PENALTY) for word in fillers]
            if position < len(self.choices):
                slots.append(self._known(position, modelled))
        grammar = Grammar.slots(slots, silence=SILENCE if SILENCE in modelled else None)
        return replace(grammar, arcs=(*grammar.arcs, *loops))

    def weigh(self, decoder: Decoder, frames: NDArray[Any]) -> Floats:
        """Score each keyword at each position, by the best sentence that has it there.

        Parameters
        ----------
        decoder : Decoder
            Of this `grammar`.
        frames : ndarray, shape (n_frames, n_features)
            One sentence.

        Returns
        -------
        ndarray, shape (n_positions, n_words)
            Log-likelihoods. A word that is not allowed, or has no model, has minus infinity.
        """
        arc_scores = decoder.arc_scores(decoder.models.log_densities(frames))
        column = {word: number for number, word in enumerate(self.words)}
        rows: dict[int, int] = {}
        scores = np.full((len(self.choices), len(self.words)), -np.inf)
        for arc, score in zip(decoder.grammar.arcs, arc_scores, strict=True):
            if arc.word in column:
                scores[rows.setdefault(arc.source, len(rows)), column[arc.word]] = score
        return scores

    def select(self, scores: Floats, modelled: Sequence[str]) -> Floats:
        """Turn (n_takes, n_positions, n_modelled) `scores` into those that `weigh` gives."""
        selected = np.full((*scores.shape[:2], len(self.words)), -np.inf)
        for position in range(len(self.choices)):
            for word in self._known(position, modelled):
                own = scores[:, position, modelled.index(word)]
                selected[:, position, self.words.index(word)] = own
        return selected

    def _known(self, position: int, modelled: Collection[str]) -> set[str]:
        if known := set(self.choices[position]).intersection(modelled):
            return known
        raise InputError(
            f"a recogniser has no token of any word for position {position + 1} to learn from. "
            "Add recordings."
        )


def merge_rare_fillers(
    transcripts: Sequence[Sequence[Word]], keywords: Collection[str]
) -> list[tuple[Word, ...]]:
    """Give the garbage model every filler that is too rare for a model of its own.

    Parameters
    ----------
    transcripts : sequence of sequences of Word
    keywords : collection of str
        These keep their names, however rare.

    Returns
    -------
    list of tuple of Word
    """
    commonest = Counter(w.text for words in transcripts for w in words).most_common(_MOST_FILLERS)
    modelled = {text for text, count in commonest if count >= _FEWEST_FILLER_TOKENS}.union(keywords)
    return [
        tuple(word if word.text in modelled else replace(word, text=OTHER) for word in words)
        for words in transcripts
    ]
