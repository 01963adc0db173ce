"""How many independent words an item amounts to (Boothroyd & Nittrouer 1988)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import Interval, critical, ratio
from eigenlips.analysis.inference.jackknife import Blocks, Jackknife, leave_out
from eigenlips.analysis.inference.quasi_f import Sample
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.trials.scored import ALL, Scores
from eigenlips.numerics.arrays import Floats


class _Factor(NamedTuple):
    """A j-factor. It is lower for each *double*: an error in an item that already has one."""

    j: Jackknife
    step: float  # how far one more double would lower it
    lowered: float  # how far all the doubles have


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
    samples = list(samples_by(scores.trials[scores.trials["words"] > 1], ["observer", "condition"]))
    for observer in scores.observers:
        own = {condition: sample for (whose, condition), sample in samples if whose == observer}
        defined = []
        for condition, sample in own.items():
            factor = _j_factor(sample, blocks)
            interval = _interval(factor)
            rows.append((observer, condition, sample.words.mean(), *interval))
            if not np.isnan(interval.low):
                defined.append(factor)
        if len(defined) > 1:
            words = np.concatenate([sample.words for sample in own.values()]).mean()
            rows.append((observer, ALL, words, *_interval(_mean(defined))))
    columns = ["observer", "condition", "words", "j", "j_ci_low", "j_ci_high"]
    return pd.DataFrame(rows, columns=columns)


def _j_factor(sample: Sample, blocks: Blocks) -> _Factor:
    whole = sample.whole()
    totals = (whole.right, whole.words, sample.right, sample.words)
    sums = np.array([blocks.sums(sample.subject, sample.item, values) for values in totals])
    items_right, items, words_right, words = leave_out(sums)
    share, log_word = ratio(items_right, items), _log(ratio(words_right, words))
    # The logarithm's tangent: its curve would exaggerate the loss of one of a few right items.
    log_item = _log(share[0, 0]) + ratio(share, share[0, 0]) - 1
    step = float(ratio(-1, items_right[0, 0] * log_word[0, 0]))
    doubles = np.maximum(sample.words - sample.right - 1, 0).sum()
    return _Factor(Jackknife.of(log_item / log_word, counts=sums[1]), step, step * doubles)


def _log(proportion: Floats) -> Floats:
    return np.log(np.where((proportion > 0) & (proportion < 1), proportion, np.nan))


def _mean(factors: list[_Factor]) -> _Factor:
    js, steps, lowered = zip(*factors, strict=True)
    return _Factor(Jackknife.mean(js), float(np.mean(steps)) / len(steps), float(np.mean(lowered)))


def _interval(factor: _Factor) -> Interval:
    """Return a score interval, in which the variance grows with the number of doubles.

    Half a double is added to what shows that growth: without any, j seems not to vary at all.
    """
    j = factor.j.widened().estimate(unseen_variance=factor.step**2 / 2)
    pull = float(critical(j.df)) ** 2 * j.standard_error**2 / (factor.lowered + factor.step / 2)
    centre, reach = j.value - pull / 2, float(np.sqrt(pull * factor.lowered + pull**2 / 4))
    return Interval(j.value, centre - reach, centre + reach).clipped(0, np.inf)
