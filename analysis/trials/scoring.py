"""One scoring for people, simulated observers and machines."""

from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.analysis.trials.answers.words import GAP
from eigenlips.analysis.trials.cells import combination_codes

Scoring = Literal["position", "keywords", "whole", "correct"]
"""Each word in its place; the words in any order; the item as one; or the table's own marks."""

Counts = NDArray[np.int64]


def count_words(table: pd.DataFrame, scoring: Scoring) -> tuple[Counts, Counts]:
    """Score trials whose targets and responses have been spelled out.

    Returns
    -------
    right, words : ndarray, shape (n_trials,)
        How many words are right, of how many. A whole item counts as one word.
    """
    said, heard, _ = pair_words(table, scoring)
    return ((said == heard) & (said > 0)).sum(axis=1), (said > 0).sum(axis=1)


def pair_words(table: pd.DataFrame, scoring: Scoring) -> tuple[Counts, Counts, list[str]]:
    """Set each word of each target beside the word that was given for it.

    Returns
    -------
    said, heard : ndarray, shape (n_trials, n_positions)
        Places in `words`, where 0 is no word. With keywords, a word that was missed has none.
    words : list of str
    """
    targets, responses = table["target"].array, table["response"].array
    said = [_split(text, scoring) for text in targets.categories.tolist()]
    heard = [_split(text, scoring) for text in responses.categories.tolist()]
    rows = responses.codes
    if scoring == "keywords":
        pairs = combination_codes(table, ["target", "response"])
        _, firsts, rows = np.unique(pairs, return_index=True, return_inverse=True)
        heard = [_found(said[targets.codes[row]], heard[responses.codes[row]]) for row in firsts]

    width = max(map(len, said))
    cells = [""]
    for words in said + heard:
        cells += (words + [""] * width)[:width]
    codes, names = pd.factorize(np.array(cells, dtype=object))
    codes = codes[1:].reshape(-1, width)
    return codes[targets.codes], codes[len(said) :][rows], names.tolist()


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
