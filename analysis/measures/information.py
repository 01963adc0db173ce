"""The bits that a response transmits about its target (Miller & Nicely 1955)."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import xlogy

from eigenlips.analysis.inference.estimates import corrected, ratio
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.analysis.measures.confusions import Confusions, SpokenWords
from eigenlips.numerics.arrays import Floats, Integers

_MOST_BLOCKS = 200  # of items, to leave out in turn


def information(confusions: Confusions, lead: str) -> pd.DataFrame:
    """Return the information transmitted to each observer, in each condition.

    The plug-in value is too high in small samples. The correction is the jackknife's, leaving out
    an item at a time, since every subject's answers to an item share its quirks. Where positions
    have words of their own, such as colours and digits, knowing the position counts for nothing.

    Parameters
    ----------
    confusions : Confusions
    lead : str
        The observer whom the findings are about.

    Returns
    -------
    DataFrame
        The table ``information``. Each observer's first row is over all its conditions, and it
        alone has a test: ``p`` is small if the observer did better than guessing. With fewer
        answers than the matrix has cells, the correction falls short, and ``too_few_answers`` is
        true.
    """
    rows = []
    for (observer, condition), words in confusions.words.items():
        p = np.nan
        if condition == confusions.overall(observer):  # which comes first
            word_sets = _word_sets(words, len(confusions.targets))
            p = better_than_guessing(words)
        block = np.unique(words.item, return_inverse=True)[1] % _MOST_BLOCKS
        by_block = confusions.counts(words, block)
        total = by_block.sum(axis=0)
        plug_in = float(_transmitted(total, word_sets))
        without_each = _transmitted(total - by_block, word_sets)
        bias = (len(by_block) - 1) * (without_each.mean() - plug_in)
        bits = float(np.clip(plug_in - bias, 0, plug_in))
        available = float(_transmitted(np.diag(total.sum(axis=1)), word_sets))
        share = float(ratio(bits, available))
        n_cells = np.square(np.bincount(word_sets[total.sum(axis=1) > 0])).sum()
        too_few = bool(total.sum() < n_cells)
        rows.append((observer, condition, bits, plug_in, available, share, too_few, p))
    columns = ["bits", "uncorrected_bits", "available_bits", "proportion", "too_few_answers", "p"]
    table = pd.DataFrame(rows, columns=["observer", "condition", *columns])
    return table.assign(p_holm=corrected(table["p"], table["observer"], lead))


def _word_sets(words: SpokenWords, n_targets: int) -> Integers:
    """Number the targets so that those which were said at the same positions share a number."""
    said_at = np.zeros((n_targets, words.position.max() + 1))
    said_at[words.row, words.position] = 1
    return np.asarray(connected_components(said_at @ said_at.T)[1])


def _transmitted(matrices: Floats, word_sets: Integers) -> Floats:
    """Return the mutual information of (..., targets, responses) counts, within sets of words."""

    def sum_n_log_n(counts: Floats, axes: int | tuple[int, int]) -> Floats:
        return np.asarray(xlogy(counts, counts).sum(axis=axes))

    by_set = np.equal.outer(np.unique(word_sets), word_sets) @ matrices
    nats = (
        sum_n_log_n(matrices, (-2, -1))
        + sum_n_log_n(by_set.sum(axis=-1), -1)
        - sum_n_log_n(matrices.sum(axis=-1), -1)
        - sum_n_log_n(by_set, (-2, -1))
    )
    return np.maximum(ratio(nats.round(9), matrices.sum(axis=(-2, -1)) * np.log(2)), 0)


def better_than_guessing(words: SpokenWords) -> float:
    """Test the words right against the same answers, dealt at random to each position's words."""
    position, row, column = words.position, words.row, words.column
    answers = np.zeros((position.max() + 1, max(row.max(), column.max()) + 1))
    np.add.at(answers, (position, column), 1)
    by_luck = answers[position, row] / answers.sum(axis=1)[position]
    gain = Means(Sample(words.subject, words.item, (row == column) - by_luck, np.ones(len(row))))
    estimate = gain.estimate([1])
    return 1.0 if estimate.value <= 0 else estimate.p
