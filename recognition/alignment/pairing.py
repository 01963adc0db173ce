"""Which utterance of a recording is which line of its list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eigenlips.numerics.arrays import Floats32

Transcript = tuple[str, ...]
"""The words of one utterance, or of one line."""

_GAP_PENALTY = 0.3  # for leaving one over, where pairing two that are alike gains 1

# A step takes so many utterances, and so many lines.
_BOTH, _UTTERANCE_ONLY, _LINE_ONLY = (1, 1), (1, 0), (0, 1)


class Pairing(NamedTuple):
    """Some utterances, and the lines that they are thought to hold.

    Attributes
    ----------
    utterances, lines : range
        Their numbers, from 0. Either may be empty.
    """

    utterances: range
    lines: range


def pair_by_count(n_utterances: int, n_lines: int) -> list[Pairing]:
    """Count from the start and from the end, so that one slip leaves most of the pairings right."""
    n_paired = min(n_utterances, n_lines)
    steps = [_BOTH] * (n_paired // 2)
    steps += [_UTTERANCE_ONLY] * (n_utterances - n_paired)
    steps += [_LINE_ONLY] * (n_lines - n_paired)
    steps += [_BOTH] * (n_paired - n_paired // 2)
    return _pairings(steps)


def pair_by_words(heard: Sequence[Transcript], lines: Sequence[Transcript]) -> list[Pairing]:
    """Pair in order, so that as many words as possible agree (Needleman and Wunsch).

    Parameters
    ----------
    heard : sequence of tuples of str
        What each utterance sounds like.
    lines : sequence of tuples of str
        What the list says.

    Returns
    -------
    list of Pairing
        Of at most one utterance and one line each.
    """
    gains = _similarity(heard, lines) + 2 * _GAP_PENALTY  # a pairing spares two gaps
    best = np.zeros((len(heard) + 1, len(lines) + 1), np.float32)
    for i, row in enumerate(gains):
        paired_or_not = np.maximum(best[i, :-1] + row, best[i, 1:])
        best[i + 1, 1:] = np.maximum.accumulate(paired_or_not)

    steps = []
    i, j = gains.shape
    while i or j:
        if i and j and best[i, j] == best[i - 1, j - 1] + gains[i - 1, j - 1]:
            step = _BOTH
        elif i and best[i, j] == best[i - 1, j]:
            step = _UTTERANCE_ONLY
        else:
            step = _LINE_ONLY
        steps.append(step)
        i, j = i - step[0], j - step[1]
    return _pairings(reversed(steps))


def join(pairings: Sequence[Pairing]) -> Pairing:
    """Return consecutive pairings as one."""
    first, last = pairings[0], pairings[-1]
    return Pairing(
        range(first.utterances.start, last.utterances.stop),
        range(first.lines.start, last.lines.stop),
    )


def _similarity(heard: Sequence[Transcript], lines: Sequence[Transcript]) -> Floats32:
    """Return the (utterances, lines) cosines between their sets of words and bigrams."""
    heard_terms = [{*words, *pairwise(words)} for words in heard]
    line_terms = [{*words, *pairwise(words)} for words in lines]
    lines_with = defaultdict(list)
    for number, terms in enumerate(line_terms):
        for term in terms:
            lines_with[term].append(number)
    shared = np.zeros((len(heard), len(lines)), np.float32)
    for row, terms in zip(shared, heard_terms, strict=True):
        for term in terms:
            row[lines_with[term]] += 1
    heard_norms = np.sqrt([max(1, len(terms)) for terms in heard_terms], dtype=np.float32)
    line_norms = np.sqrt([max(1, len(terms)) for terms in line_terms], dtype=np.float32)
    shared /= np.outer(heard_norms, line_norms)
    return shared


def _pairings(steps: Iterable[tuple[int, int]]) -> list[Pairing]:
    pairings, i, j = [], 0, 0
    for n_utterances, n_lines in steps:
        pairings.append(Pairing(range(i, i + n_utterances), range(j, j + n_lines)))
        i, j = i + n_utterances, j + n_lines
    return pairings
