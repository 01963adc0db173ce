"""Which utterance of a take is which line of its list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Words = tuple[str, ...]

_UNPAIRED = 0.3  # what leaving one over costs, where pairing two that are alike gains 1


class Pair(NamedTuple):
    """Utterances, and the lines that they are thought to hold. Either may be empty."""

    utterances: range
    lines: range


def pair_by_count(n_utterances: int, n_lines: int) -> list[Pair]:
    """Count from the start and from the end, so that one slip leaves most of the pairs right."""
    both = min(n_utterances, n_lines)
    head = both // 2
    over = [(1, 0)] * (n_utterances - both) + [(0, 1)] * (n_lines - both)
    return _walk([(1, 1)] * head + over + [(1, 1)] * (both - head))


def pair_by_words(heard: Sequence[Words], lines: Sequence[Words]) -> list[Pair]:
    """Pair in order, so that as many words as possible agree (Needleman and Wunsch)."""
    gains = _likeness(heard, lines) + 2 * _UNPAIRED
    best = np.zeros((len(heard) + 1, len(lines) + 1), np.float32)
    for i, row in enumerate(gains):
        best[i + 1, 1:] = np.maximum.accumulate(np.maximum(best[i, :-1] + row, best[i, 1:]))
    steps = []
    i, j = gains.shape
    while i or j:
        if i and j and best[i, j] == best[i - 1, j - 1] + gains[i - 1, j - 1]:
            steps.append((1, 1))
        else:
            steps.append((1, 0) if i and best[i, j] == best[i - 1, j] else (0, 1))
        i, j = i - steps[-1][0], j - steps[-1][1]
    return _walk(reversed(steps))


def join(pairs: Sequence[Pair]) -> Pair:
    """Return consecutive pairs as one."""
    return Pair(*(range(a.start, b.stop) for a, b in zip(pairs[0], pairs[-1], strict=True)))


def _likeness(heard: Sequence[Words], lines: Sequence[Words]) -> NDArray[np.float32]:
    """The cosine between the sets of words and of neighbouring words."""
    sets = [{*words, *pairwise(words)} for words in (*heard, *lines)]
    holders = defaultdict(list)
    for j, terms in enumerate(sets[len(heard) :]):
        for term in terms:
            holders[term].append(j)
    shared = np.zeros((len(heard), len(lines)), np.float32)
    for row, terms in zip(shared, sets, strict=False):
        for term in terms:
            row[holders[term]] += 1
    sizes = np.sqrt([max(1, len(terms)) for terms in sets], dtype=np.float32)
    shared /= np.outer(sizes[: len(heard)], sizes[len(heard) :])
    return shared


def _walk(steps: Iterable[tuple[int, int]]) -> list[Pair]:
    pairs, i, j = [], 0, 0
    for utterances, lines in steps:
        pairs.append(Pair(range(i, i + utterances), range(j, j + lines)))
        i, j = i + utterances, j + lines
    return pairs
