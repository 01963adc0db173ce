"""How many independent words an item amounts to (Boothroyd & Nittrouer 1988)."""

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import Interval, ratio
from eigenlips.analysis.inference.jackknife import Blocks, Jackknife, leave_out
from eigenlips.analysis.inference.quasi_f import Sample
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.trials.scored import ALL, Scores
from eigenlips.numerics.arrays import Floats


def j_factors(scores: Scores, blocks: Blocks) -> pd.DataFrame:
    """Return log P(whole item right) / log P(word right), for items of several words.

    Parameters
    ----------
    scores : Scores
    blocks : Blocks

    Returns
    -------
    DataFrame
        The table ``j_factors``. The condition ``(all)`` is the mean of the others.
    """
    rows = []
    for observer, trials in scores.trials[scores.trials["words"] > 1].groupby("observer"):
        defined = []
        for condition, sample in samples_by(trials, ["condition"]):
            j, step = _j_factor(sample, blocks)
            rows.append((observer, condition, sample.words.mean(), *_interval(j, step)))
            if not np.isnan(j.estimate().standard_error):
                defined.append((j, step))
        if len(defined) > 1:
            factors, steps = zip(*defined, strict=True)
            overall = _interval(Jackknife.mean(factors), float(np.mean(steps)) / len(steps))
            rows.append((observer, ALL, trials["words"].mean(), *overall))
    columns = ["observer", "condition", "words", "j", "j_ci_low", "j_ci_high"]
    return pd.DataFrame(rows, columns=columns)


def _j_factor(sample: Sample, blocks: Blocks) -> tuple[Jackknife, float]:
    """Return j, and how far it would move if one more item were wholly right."""
    whole = sample.whole()
    totals = (whole.right, whole.words, sample.right, sample.words)
    sums = np.array([blocks.sums(sample.subject, sample.item, values) for values in totals])
    items_right, items, words_right, words = leave_out(sums)
    log_word = _log_proportion(words_right, words)
    j = _log_proportion(items_right, items) / log_word
    step = ratio(1, items_right[0, 0] * log_word[0, 0])
    return Jackknife.of(j, counts=sums[1]), float(step)


def _log_proportion(right: Floats, total: Floats) -> Floats:
    proportion = ratio(right, total)
    return np.log(np.where((proportion > 0) & (proportion < 1), proportion, np.nan))


def _interval(j: Jackknife, step: float) -> Interval:
    """Allow for half a `step`: while no item holds two errors, j seems not to vary at all."""
    return j.estimate(unseen_variance=(step / 2) ** 2).interval().clipped(0, np.inf)
