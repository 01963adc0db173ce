"""Groups of words that look alike: clustered by what they are taken for, and then tested."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage

from eigenlips.analysis.inference.estimates import ALPHA, OTHERS_ALPHA, ratio
from eigenlips.analysis.measures.confusions import Confusions
from eigenlips.analysis.measures.guessing import Excess, Guessing
from eigenlips.numerics.arrays import Floats

WITHIN = 0.75
"""A group can stand alone when this share of its responses stay inside it (Walden et al. 1977)."""


class _Join(NamedTuple):
    """Two branches of the tree that meet, each as its words' rows in the confusion matrix."""

    left: tuple[int, ...]
    right: tuple[int, ...]

    @property
    def words(self) -> list[int]:
        return sorted(self.left + self.right)


def viseme_tree(matrix: pd.DataFrame) -> tuple[list[str], Floats]:
    """Cluster words by average linkage on φ² distance.

    φ² between two words' response proportions runs from 0 (alike) to 1 (no response in common).

    Parameters
    ----------
    matrix : DataFrame
        Counts of targets by responses.

    Returns
    -------
    words : list of str
        Those that were shown.
    tree : ndarray, shape (n_words - 1, 4)
        As SciPy's `linkage` gives it.
    """
    shown = matrix[matrix.sum(axis=1) > 0]
    if len(shown) < 2:
        return list(shown.index), np.empty((0, 4))
    shares = shown.to_numpy() / shown.to_numpy().sum(axis=1, keepdims=True)
    one, other = (shares[rows] for rows in np.triu_indices(len(shares), 1))
    distances = np.nansum(ratio((one - other) ** 2, one + other), axis=1) / 2
    return list(shown.index), linkage(distances, "average")


def visemes(confusions: Confusions, observers: list[str]) -> pd.DataFrame:
    """Return the groups of words that are confused beyond their difficulty and response bias.

    Parameters
    ----------
    confusions : Confusions
    observers : list of str
        The first is the lead observer. The others share `OTHERS_ALPHA`.

    Returns
    -------
    DataFrame
        The table ``visemes``. ``within`` is the share of the group's responses that stay in it.
        ``confusions`` counts those among its words, and ``expected`` is what guessing
        gives. ``p_corrected`` allows for every group that might have been chosen.
    """
    rows = []
    for observer in observers:
        matrix = confusions.matrix(observer)
        counts = matrix.to_numpy()
        words = confusions.words[observer, confusions.overall(observer)]
        alpha = ALPHA if observer == observers[0] else OTHERS_ALPHA / (len(observers) - 1)
        for join, excess in _supported(matrix, Guessing(words, len(matrix)), alpha):
            names = " ".join(matrix.index[join.words])
            rows.append((observer, names, _within(counts, join.words), *excess))
    columns = ["observer", "words", "within", "confusions", "expected", "p_corrected"]
    return pd.DataFrame(rows, columns=columns).astype({"confusions": int})


def _supported(
    matrix: pd.DataFrame, guessing: Guessing, alpha: float
) -> list[tuple[_Join, Excess]]:
    """Test the tree's joins, strongest first, and return the largest of those that hold.

    A real group distorts the estimate of the bias, and can make other words seem alike. So each
    join is tested again with the groups found so far set aside.
    """
    counts = matrix.to_numpy()
    n_words = int(np.count_nonzero(counts.sum(axis=1)))
    first_p = {
        join: guessing.excess(*join).p * _bonferroni(len(join.words), n_words)
        for join in _joins(matrix)
        if _is_one_group(join, counts)
    }
    found: list[tuple[_Join, Excess]] = []
    for join in sorted(first_p, key=first_p.__getitem__):
        words = join.words
        if first_p[join] >= 1 or any(set(words) < set(group.words) for group, _ in found):
            continue
        apart = [pair for pair in found if set(pair[0].words).isdisjoint(words)]
        again = guessing.excess(words, words, set_aside=[group.words for group, _ in found])
        # A join that passed at first has been corrected for its size, and need not be again.
        extends_a_group = len(apart) < len(found)
        choices = n_words if extends_a_group else _bonferroni(2, n_words)
        confirmed = max(first_p[join], again.p * choices)
        p = min(confirmed, again.p * _bonferroni(len(words), n_words))
        if p < alpha and _each_word_belongs(words, guessing, [group.words for group, _ in apart]):
            found = [*apart, (join, again._replace(p=p * ALPHA / alpha))]
    return sorted(found, key=lambda pair: pair[0].words)


def _each_word_belongs(words: list[int], guessing: Guessing, known: list[list[int]]) -> bool:
    return all(
        guessing.excess([word], [other for other in words if other != word], known).p < ALPHA
        for word in words
    )


def _joins(matrix: pd.DataFrame) -> list[_Join]:
    """Return the tree's joins but for the last, as all the words together are not a group."""
    words, tree = viseme_tree(matrix)
    branches: list[tuple[int, ...]] = [(int(row),) for row in matrix.index.get_indexer(words)]
    joins = []
    for left, right in tree[:-1, :2].astype(int):
        joins.append(_Join(branches[left], branches[right]))
        branches.append(tuple(joins[-1].words))
    return joins


def _bonferroni(size: int, n_words: int) -> float:
    """Return Bonferroni's factor: pairs share half of α, triples a quarter, and so on."""
    ways_to_split = 2 ** (size - 1) - 1
    return float(math.comb(n_words, size) * ways_to_split * 2 ** (size - 1))


def _is_one_group(join: _Join, counts: Floats) -> bool:
    """Say whether two branches should be joined, if their confusions are significant.

    With enough data any two are. Branches that can each stand alone are therefore kept apart,
    unless they are confused with each other at least half as often as within themselves.
    """
    if min(_within(counts, list(branch)) for branch in join) < WITHIN:
        return True
    words = join.words
    shares = counts[np.ix_(words, words)] / counts[words].sum(axis=1, keepdims=True)
    is_left = np.isin(words, join.left)
    across = np.not_equal.outer(is_left, is_left)
    inside = ~across & ~np.eye(len(words), dtype=bool)
    return not inside.any() or bool(shares[across].mean() >= shares[inside].mean() / 2)


def _within(counts: Floats, words: list[int]) -> float:
    return float(counts[np.ix_(words, words)].sum() / counts[words].sum())
