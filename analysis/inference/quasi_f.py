"""The sampling variance of a score when subjects and items are both samples (Clark 1973).

Each variance sums the products of residuals over the pairs of trials that are related (by subject,
by item, or by either), and divides by the share of pairs that are not. That is a cluster-robust
variance in general, and exactly the quasi-F's mean squares when the design is balanced.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


class Sample(NamedTuple):
    """Trials that make one mean: who saw what, and how many of how many words were right."""

    subject: Codes
    item: Codes
    right: Floats
    words: Floats

    @classmethod
    def of(cls, trials: pd.DataFrame) -> Self:
        """Take rows of `Scores.trials` or `Scores.words`."""
        return cls(*(trials[name].to_numpy() for name in ("s", "i", "right", "words")))

    def take(self, rows: Codes) -> Self:
        """Return some of the trials."""
        return type(self)(self.subject[rows], self.item[rows], self.right[rows], self.words[rows])

    def whole(self) -> Self:
        """Return the trials scored as whole items: right only if every word is."""
        return self._replace(right=1.0 * (self.right == self.words), words=np.ones(len(self.words)))

    @property
    def mean(self) -> float:
        """The proportion of words right."""
        return float(self.right.sum() / self.words.sum())

    @property
    def n_subjects(self) -> int:
        """How many subjects there are."""
        return int(np.count_nonzero(np.bincount(self.subject)))

    @property
    def n_items(self) -> int:
        """How many items there are."""
        return int(np.count_nonzero(np.bincount(self.item)))


@dataclass(frozen=True)
class Spread:
    """Vs, Vi and Vr: the variance of an estimate by subjects, by items, and what both count."""

    subjects: float
    items: float
    residual: float
    df_subjects: float
    df_items: float

    def combined(self) -> tuple[float, float]:
        """Return the variance and its degrees of freedom."""
        variance, df = combine(
            self.subjects, self.items, self.residual, self.df_subjects, self.df_items
        )
        return float(variance), float(df)


def combine(
    subjects: ArrayLike, items: ArrayLike, residual: ArrayLike, df_subjects: float, df_items: float
) -> tuple[Floats, Floats]:
    """Return max(Vs + Vi − Vr, Vs, Vi, Vr), and Satterthwaite's df floored at the least."""
    vs, vi, vr = parts = np.array([subjects, items, residual], dtype=float)
    variance = np.maximum(vs + vi - vr, parts.max(axis=0))
    noise = vs**2 / df_subjects + vi**2 / df_items + vr**2 / (df_subjects * df_items)
    return variance, np.maximum(variance**2 / (noise + 1e-300), min(df_subjects, df_items))


def spread(*samples: Sample) -> Spread:
    """Return the spread of one sample's mean, or of the difference between two.

    A sample of one subject, such as a machine, is not generalised to others: only its items vary.
    With one item, or with no two trials that differ in both subject and item, the result is NaN.
    """
    subject, item = (np.concatenate([sample[k] for sample in samples]) for k in (0, 1))
    clusters = [
        np.unique(codes, return_inverse=True)[1]
        for codes in (subject, item, subject * (item.max() + 1) + item)
    ]
    by_subject, by_item, by_cell = (_sums(samples, cluster) for cluster in clusters)
    varies = np.array([sample.n_subjects > 1 for sample in samples])[:, None]
    by_subject *= varies
    by_cell *= varies
    subjects, items, cells = (sums @ sums.swapaxes(1, 2) for sums in (by_subject, by_item, by_cell))
    vs, vi, either = (
        _variance(*related) for related in (subjects, items, subjects + items - cells)
    )
    return Spread(vs, vi, max(vs + vi - either, 0.0), _df(*subjects), _df(*items))


def critical(df: float, level: float = 0.95) -> float:
    """Return how many standard errors a two-sided interval reaches."""
    return float(stdtrit(df, (1 + level) / 2))


def proportion(sample: Sample) -> tuple[float, float, float]:
    """Return a mean and its 95% interval, which allows for subjects and items.

    It is Wilson's interval for as many independent words as would be equally precise (Korn &
    Graubard 1998), so it stays between 0 and 1, and has a width when there are no errors.
    """
    p, words = sample.mean, float(sample.words.sum())
    variance, df = spread(sample).combined()
    if np.isnan(variance):
        return p, np.nan, np.nan
    effective = min(words, p * (1 - p) / variance) if variance > 1e-20 else words
    k = critical(df) ** 2 / effective
    centre, reach = p + k / 2, np.sqrt(k * p * (1 - p) + k**2 / 4)
    return (
        p,
        min(p, max(0.0, (centre - reach) / (1 + k))),
        max(p, min(1.0, (centre + reach) / (1 + k))),
    )


def _sums(samples: tuple[Sample, ...], cluster: Codes) -> Floats:
    """Return each cluster's share of each mean's error and words: (2, samples, clusters)."""
    sums = np.empty((2, len(samples), cluster.max() + 1))
    start = 0
    for k, sample in enumerate(samples):
        own = cluster[start : start + len(sample.words)]
        start += len(own)
        for row, values in enumerate((sample.right - sample.mean * sample.words, sample.words)):
            sums[row, k] = np.bincount(own, values, sums.shape[2]) / sample.words.sum()
    return sums


def _variance(products: Floats, related: Floats) -> float:
    if related.max() > 1 - 1e-9:
        return np.nan
    signs = np.array([1, -1])[: len(products)]
    return float(signs @ (products / (1 - related)) @ signs)


def _df(products: Floats, related: Floats) -> float:
    """Return clusters − 1 when the samples share them all, and Welch's df when they share none."""
    share = np.diag(related)
    used = (share > 0) & (share < 1 - 1e-9)
    if not used.any():
        return np.inf
    share, related = share[used], related[np.ix_(used, used)]
    variances = np.diag(products)[used] / (1 - share) + 1e-20
    noise = variances / np.sqrt(1 - share)
    return max(float(variances.sum() ** 2 / (noise @ related @ noise)), 1.0)
