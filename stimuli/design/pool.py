"""What items can be made of, and its split into the coder's training and test utterances."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.arguments import check_each, check_kind
from eigenlips.corpus.clips import Token, Utterance, Word
from eigenlips.numerics.seeds import stream
from eigenlips.stimuli.settings import StimulusSettings

Piece = tuple[Token, ...]
"""What is cut from a recording in one go: a whole utterance's tokens, or a single token."""

Slots = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, repr=False)
class Pool:
    """A study's utterances, and the pieces that each can give to items.

    A piece is what is cut from a recording in one go: a whole utterance's tokens, or one token.

    Attributes
    ----------
    utterances : list of Utterance
        In the order of their names.
    pieces : dict of str to list of tuple of Token
        Each utterance's pieces, by its name. None has a damaged frame.
    words : tuple of str
        The vocabulary.
    whole : bool
        Whether a piece is a whole item. If not, it is one word.
    slots : tuple of tuple of str
        The words for each position of an item. Empty if all positions share the vocabulary.
    """

    utterances: list[Utterance]
    pieces: dict[str, list[Piece]]
    words: tuple[str, ...]
    whole: bool
    slots: Slots = ()

    def __repr__(self) -> str:
        n_pieces = sum(map(len, self.pieces.values()))
        kind = "whole items" if self.whole else "single words"
        return f"<Pool of {n_pieces} {kind} from {len(self.utterances)} utterances>"

    @classmethod
    def gather(
        cls,
        utterances: Sequence[Utterance],
        words: Sequence[str],
        settings: StimulusSettings,
        slots: Iterable[Sequence[str]] = (),
    ) -> Self:
        """Find the pieces of the kind that a design asks for.

        Parameters
        ----------
        utterances : sequence of Utterance
            From `eigenlips.corpus.find_utterances`.
        words : sequence of str
            The vocabulary.
        settings : StimulusSettings
            Its ``items`` and ``words_per_item`` decide what a piece is.
        slots : iterable of sequence of str
            The words for each position, if positions differ.

        Returns
        -------
        Pool
        """
        check_each("utterances", utterances, Utterance, "find_utterances")
        check_kind("settings", settings, StimulusSettings, "study.settings.stimuli")
        utterances = sorted(utterances, key=lambda utterance: utterance.name)
        in_order = tuple(tuple(slot) for slot in slots)
        vocabulary = set(words)
        answers = {u.name: _answer(u, vocabulary, in_order, settings) for u in utterances}
        whole = settings.items == "utterances"
        if settings.items == "auto":
            of_use = [u for u in utterances if any(word.text in vocabulary for word in u.words)]
            whole = 2 * sum(map(bool, answers.values())) > len(of_use)

        pieces: dict[str, list[Piece]] = {}
        for utterance in utterances:
            name, clip = utterance.name, utterance.clip
            if whole:
                tokens = tuple(Token(clip, word, name) for word in answers[name])
                undamaged = clip.usable[utterance.span].all() and all(t.usable for t in tokens)
                pieces[name] = [tokens] if tokens and undamaged else []
            else:
                pieces[name] = [(token,) for token in utterance.tokens(vocabulary)]
        return cls(utterances, pieces, tuple(words), whole, in_order)

    @property
    def balanced_words(self) -> int:
        """How many tokens there are to use, if every word is used as often as its slot's rarest."""
        pieces = (piece for pieces in self.pieces.values() for piece in pieces)
        counts = Counter(token.word.text for piece in pieces for token in piece)
        in_slots = [[counts[w] for w in slot if counts[w]] for slot in self.slots or [self.words]]
        return len(in_slots) * min(len(each) * min(each, default=0) for each in in_slots)

    def tally(self, pieces: Sequence[Piece], length: int) -> NDArray[np.float64]:
        """Count each piece's words, as features for balancing.

        Parameters
        ----------
        pieces : sequence of tuple of Token
            The pieces to count.
        length : int
            The most words in a piece.

        Returns
        -------
        ndarray, shape (n_pieces, (length + 1) * n_words)
            The count of each word at each position, then at any position with twice the weight.
            A word in two slots is balanced in each, so with slots that last part is empty.
        """
        column = self._columns
        counts = np.zeros((len(pieces), length + 1, len(self.words)))
        for row, piece in zip(counts, pieces, strict=True):
            for position, token in enumerate(piece):
                row[position, column[token.word.text]] += 1
                if not self.slots:
                    row[-1, column[token.word.text]] += 2
        return counts.reshape(len(pieces), (length + 1) * len(self.words))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words)}

    def choose_test(self, share: float, *, seed: int) -> set[str]:
        """Choose the utterances that a coder is not to see, with the words in proportion.

        Parameters
        ----------
        share : float
            Of each talker's pieces.
        seed : int
            Decides among utterances that suit equally well.

        Returns
        -------
        set of str
            Their names.
        """
        strata = defaultdict(list)
        for utterance in self.utterances:
            strata[utterance.clip.talker, bool(self.pieces[utterance.name])].append(utterance.name)
        length = max((len(p) for pieces in self.pieces.values() for p in pieces), default=1)
        test: set[str] = set()
        for (talker, useful), names in strata.items():
            names = [
                names[n] for n in stream(seed, "split", talker, useful).permutation(len(names))
            ]
            tallies = np.array([self.tally(self.pieces[n], length).sum(axis=0) for n in names])
            sizes = np.array([len(self.pieces[name]) or 1 for name in names])
            test.update(names[n] for n in _representative(tallies, sizes, share))
        return test


def _answer(
    utterance: Utterance, vocabulary: Collection[str], slots: Slots, settings: StimulusSettings
) -> list[Word]:
    """Return the words that a whole utterance asks for, or none if it cannot be an item."""
    if slots:
        # If the earliest way to fill the slots is not also the latest, there are two answers.
        earliest = _fill(slots, utterance.words)
        latest = _fill(slots[::-1], utterance.words[::-1])[::-1]
        return earliest if earliest == latest else []
    said = [word for word in utterance.words if word.text in vocabulary]
    bare = len(said) == len(utterance.words)
    return said if len(said) == settings.length and (bare or settings.items != "auto") else []


def _fill(slots: Slots, words: Sequence[Word]) -> list[Word]:
    """Give each slot in turn the next word that it allows. Return none if the words run out."""
    filled: list[Word] = []
    for word in words:
        if word.text in slots[len(filled)]:
            filled.append(word)
        if len(filled) == len(slots):
            return filled
    return []


def _representative(
    tallies: NDArray[np.float64], sizes: NDArray[np.int_], share: float
) -> list[int]:
    """Take rows, each the one that keeps those taken most like the whole, up to `share` of it."""
    # Rows alike are one kind, so that a step's cost does not grow with the corpus.
    excess = tallies * sizes.sum() - np.outer(sizes, tallies.sum(axis=0))
    kinds, first, kind_of = np.unique(excess, axis=0, return_index=True, return_inverse=True)
    kinds, kind_of = kinds[np.argsort(first)], np.argsort(np.argsort(first))[kind_of]
    waiting = [np.flatnonzero(kind_of == kind).tolist() for kind in range(len(kinds))]
    cost = np.square(kinds).sum(axis=1)
    taken: list[int] = []
    wanted = max(1, round(share * sizes.sum()))
    while wanted > 0 and len(taken) < len(sizes) - 1:
        kind = int(cost.argmin())
        taken.append(waiting[kind].pop())
        wanted -= sizes[taken[-1]]
        cost += 2 * kinds @ kinds[kind]
        if not waiting[kind]:
            cost[kind] = np.inf
    return taken
