"""One scoring for people, simulated observers and machines."""

from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.answers.words import GAP
from eigenlips.analysis.trials.cells import combinations, first_rows
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.rows import Rows
from eigenlips.numerics.arrays import Integers

Scoring = Literal["position", "keywords", "whole", "correct"]
"""Each word in its place; the words in any order; the item as one; or the table's own marks."""


def count_words(rows: Rows, scoring: Scoring) -> tuple[Integers, Integers]:
    """Return how many words of each trial are right, of how many. A whole item is one word."""
    if scoring == "correct":
        return says(rows, "correct", True).astype(np.int64), np.ones(len(rows), np.int64)
    said, heard, _ = pair_words(rows, scoring)
    is_word = said > 0
    return ((said == heard) & is_word).sum(axis=1), is_word.sum(axis=1)


def pair_words(rows: Rows, scoring: Scoring) -> tuple[Integers, Integers, list[str]]:
    """Set each word of each spelled-out target beside the word that was given for it.

    Returns
    -------
    said, heard : ndarray, shape (n_trials, n_positions)
        Places in `words`, where 0 is no word. With keywords, a word that was missed has none.
    words : list of str
    """
    targets, responses = rows["target"], rows["response"]
    said = [_split(text, scoring) for text in targets.texts]
    heard = [_split(text, scoring) for text in responses.texts]
    answers = responses.codes
    if scoring == "keywords":
        answers = combinations(targets, responses)
        firsts = first_rows(answers)
        heard = [_found(said[targets.codes[row]], heard[responses.codes[row]]) for row in firsts]

    width = max(map(len, said))
    cells = [""]
    for words in said + heard:
        cells += (words + [""] * width)[:width]
    codes, names = pd.factorize(np.array(cells, dtype=object))
    by_position = codes[1:].reshape(-1, width).T  # NumPy is quick along trials, and slow across
    of_targets, of_answers = np.split(by_position, [len(said)], axis=1)
    return of_targets.take(targets.codes, 1).T, of_answers.take(answers, 1).T, names.tolist()


def _split(text: str, scoring: Scoring) -> list[str]:
    if scoring in ("whole", "correct"):
        return [text]
    words = text.split()
    return ["" if word == GAP else word for word in words] if GAP in text else words


def _found(keywords: list[str], response: list[str]) -> list[str]:
    """Return the keywords, with "" for each that is missed. A word of the response counts once."""
    left = Counter(response)
    found = []
    for keyword in keywords:
        found.append(keyword if left[keyword] > 0 else "")
        left[keyword] -= 1
    return found
