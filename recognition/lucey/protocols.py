"""Ways of dividing tokens into training and test sets, none of which splits an utterance."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.seeds import stream

PAPER_TOKENS = 19
"""The paper's number of tokens of each word, and so of folds."""


@dataclass(frozen=True, eq=False)
class Example:
    """One token, with all that Lucey's system takes from it. Nothing in it is fitted."""

    word: str
    utterance: str
    talker: str
    images: NDArray[np.float32]
    """(time, height, width) the word's own frames, from `normalise_images`."""
    contours: NDArray[np.floating]
    """(time, points, 2) with NaN where the tracker failed, which is not everywhere."""


class Fold(NamedTuple):
    """What is fitted to, and what is then answered."""

    train: list[Example]
    test: list[Example]


def leave_one_out(examples: Sequence[Example], *, seed: int = 1) -> list[Fold]:
    """The paper's protocol: 19 tokens of each word, with one of each left out in turn.

    Where utterances hold several words and there are none to spare, a fold has about one of each.
    A word with fewer than 19 tokens gives all that it has.
    """
    most = max(Counter(example.word for example in examples).values())
    hands = _deal(examples, min(PAPER_TOKENS, most), seed)
    rank = {
        example: place
        for hand in hands
        for tokens in grouped(hand, lambda example: example.word).values()
        for place, example in enumerate(tokens)
    }
    chosen = {
        example
        for tokens in grouped(rank, lambda example: example.word).values()
        for example in sorted(tokens, key=rank.__getitem__)[:PAPER_TOKENS]
    }
    return _rotate([[example for example in hand if example in chosen] for hand in hands])


def k_fold(examples: Sequence[Example], n_folds: int = 10, *, seed: int = 1) -> list[Fold]:
    """Test every token once, in folds that hold each word about equally often."""
    return _rotate(_deal(examples, n_folds, seed))


def leave_one_talker_out(examples: Sequence[Example]) -> list[Fold]:
    """Test each talker on models of all the others."""
    return _rotate(list(grouped(examples, lambda example: example.talker).values()))


def repeated_words(examples: Iterable[Example]) -> set[str]:
    """Return the words that can be both trained and tested: those of two utterances or more."""
    said = Counter(word for word, _ in {(e.word, e.utterance) for e in examples})
    return {word for word, count in said.items() if count > 1}


def grouped(examples: Iterable[Example], key: Callable[[Example], str]) -> dict[str, list[Example]]:
    """Return the examples under each value of `key`, in sorted order of the values."""
    groups = defaultdict(list)
    for example in examples:
        groups[key(example)].append(example)
    return dict(sorted(groups.items()))


def _deal(examples: Sequence[Example], n_hands: int, seed: int) -> list[list[Example]]:
    """Give each utterance, in random order, to the hand with the least share of its words."""
    totals = Counter(example.word for example in examples)
    shares = {word: np.zeros(n_hands) for word in totals}
    hands: list[list[Example]] = [[] for _ in range(n_hands)]
    utterances = list(grouped(examples, lambda example: example.utterance).values())
    for number in stream(seed, "folds").permutation(len(utterances)):
        held = np.sum([shares[example.word] for example in utterances[number]], axis=0)
        emptiest = np.lexsort(([len(hand) for hand in hands], held))[0]
        for example in utterances[number]:
            hands[emptiest].append(example)
            shares[example.word][emptiest] += 1 / totals[example.word] ** 2
    return hands


def _rotate(hands: list[list[Example]]) -> list[Fold]:
    return [
        Fold([example for hand in hands if hand is not test for example in hand], test)
        for test in hands
        if test
    ]
