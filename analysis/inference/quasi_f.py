"""The sampling variance of a score when subjects and items are both samples (Clark 1973).

Each variance sums the products of residuals over the pairs of trials that are related (by subject,
by item, or by either), and divides by the share of pairs that are not. That is a cluster-robust
variance in general, and exactly the quasi-F's mean squares when the design is balanced.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import fdtrc, logit

from eigenlips.analysis.inference.estimates import Estimate, critical, ratio
from eigenlips.analysis.trials.cells import Mask, first_rows, numbered
from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.numerics.statistics import wilson

_EVERY_PAIR = 1 - 1e-9  # a share of pairs that is 1 but for rounding
_TINY = 1e-20  # keeps a variance of nothing from being divided by
_MOST_DENSE = 100_000  # sums by mean and cluster, nearly all of which may be zero


class Sample(NamedTuple):
    """Trials that make one mean.

    Attributes
    ----------
    subject, item : ndarray of int, shape (n_trials,)
        Codes for who saw what.
    right, words : ndarray, shape (n_trials,)
        How many words were right, and of how many.
    """

    subject: Integers
    item: Integers
    right: Floats
    words: Floats

    @classmethod
    def of(cls, trials: pd.DataFrame) -> Self:
        """Take rows of `Scores.trials` or `Scores.words`."""
        columns = ("subject_code", "item_code", "right", "words")
        return cls(*(trials[name].to_numpy() for name in columns))

    def take(self, rows: Integers) -> Self:
        """Return the trials at some places."""
        return type(self)(self.subject[rows], self.item[rows], self.right[rows], self.words[rows])

    def whole(self) -> Self:
        """Return the trials scored as whole items: right only if every word is."""
        all_right = (self.right == self.words).astype(float)
        return self._replace(right=all_right, words=np.ones(len(all_right)))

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
    """The variances of an estimate, or of each of an array of estimates.

    Attributes
    ----------
    subjects, items : ndarray
        Vs and Vi: the variance as the differences between subjects show it, and between items.
    residual : ndarray
        Vr: the part that both of those count.
    df_subjects, df_items : ndarray
        The degrees of freedom of Vs and Vi.
    """

    subjects: Floats
    items: Floats
    residual: Floats
    df_subjects: Floats
    df_items: Floats

    def combined(self) -> tuple[Floats, Floats]:
        """Return max(Vs + Vi − Vr, Vs, Vi, Vr), and its degrees of freedom."""
        summed = self.subjects + self.items - self.residual
        variance = np.max([summed, self.subjects, self.items, self.residual], axis=0)
        return variance, self.df(variance)

    def df(self, variance: Floats) -> Floats:
        """Return Satterthwaite's df for a `variance` made of these, floored at their least."""
        noise = (
            self.subjects**2 / self.df_subjects
            + self.items**2 / self.df_items
            + self.residual**2 / (self.df_subjects * self.df_items)
        )
        least = np.minimum(self.df_subjects, self.df_items)
        return np.asarray(np.maximum(variance**2 / (noise + _TINY**2), least))


class JointTest(NamedTuple):
    """A quasi-F ratio and its degrees of freedom, which are NaN if it cannot be computed."""

    f: float
    df_effect: float
    df_error: float

    @property
    def p(self) -> float:
        """The p value for no effect."""
        return float(fdtrc(self.df_effect, min(self.df_error, 1e9), self.f))


class _Related(NamedTuple):
    """Sums over the pairs of trials that share a cluster, each (..., n_means, n_means)."""

    products: Floats
    share: Floats


class Means:
    """The means of some samples, which may share subjects and items, and sums of those means.

    A sample of one subject, such as a machine, is not generalised to others: only its items vary.
    With one item, or with no two trials that differ in both subject and item, variances are NaN.

    Parameters
    ----------
    *samples : Sample
    are_proportions : bool
        False if ``right`` holds another measure, such as the logarithm of a response time.

    Attributes
    ----------
    values : ndarray, shape (n_means,)
        Each sample's proportion right.
    words : ndarray, shape (n_means,)
        The number of words that it is a proportion of.
    """

    def __init__(self, *samples: Sample, are_proportions: bool = True) -> None:
        self.are_proportions = are_proportions
        self.values = np.array([sample.mean for sample in samples])
        self.words = np.array([sample.words.sum() for sample in samples], dtype=float)
        together = Sample(*map(np.concatenate, zip(*samples, strict=True)))
        mean = np.repeat(np.arange(len(samples)), [len(sample.words) for sample in samples])
        residuals, shares = _residuals_and_shares(together, mean)
        several_subjects = np.array([sample.n_subjects > 1 for sample in samples])[mean]

        def related(cluster: Integers, counted: Mask | bool) -> _Related:
            shape = len(samples), cluster.max() + 1
            both = residuals * counted, shares * counted
            return _Related(*(_products(values, mean, cluster, shape) for values in both))

        self._by_subject = related(numbered(together.subject), several_subjects)
        self._by_item = related(numbered(together.item), True)
        self._by_cell = related(numbered(together.subject, together.item), several_subjects)

    def spread(self, weights: ArrayLike) -> Spread:
        """Return the spread of the means' sum with `weights`, of shape (..., n_means)."""
        return _spread(self._by_subject, self._by_item, self._by_cell, np.asarray(weights, float))

    def errors(self, weights: ArrayLike) -> tuple[Floats, Floats]:
        """Return the standard error and df of the sum with `weights`, of shape (..., n_means)."""
        variance, df = self.spread(weights).combined()
        return np.sqrt(variance + np.square(weights) @ self._shifts**2 + _TINY), df

    @property
    def _shifts(self) -> Floats:
        """How far Agresti & Caffo's (2000) extra right and wrong word would move each mean.

        That matters only when errors are so few that their variance looks like nothing.
        """
        if not self.are_proportions:
            return np.zeros(len(self.values))
        return np.asarray((1 - 2 * self.values) / (self.words + 2))

    def estimate(self, weights: ArrayLike) -> Estimate:
        """Return the means' sum with `weights`, of shape (n_means,): (1, -1) for a difference."""
        error, df = self.errors(weights)
        return Estimate(float(self.values @ np.asarray(weights)), float(error), float(df))

    def estimates(self, weights: Floats) -> list[Estimate]:
        """Return a sum for each row of `weights`, of shape (n_sums, n_means)."""
        columns = weights @ self.values, *self.errors(weights)
        return [Estimate(*row) for row in np.transpose(columns).tolist()]

    def joint_test(self, contrasts: Floats, *, in_logits: bool = False) -> JointTest:
        """Test that some contrasts are all zero. Of one, it is the test of `estimate`.

        The ratio is their sum of squares over the sum of their variances. Where they differ in
        variance or are correlated, both df shrink by Huynh & Feldt's (1976) factor.

        Parameters
        ----------
        contrasts : ndarray, shape (n_contrasts, n_means)
            Orthonormal weights.
        in_logits : bool
            Whether to take the means' logits, with variances by the delta method.

        Returns
        -------
        JointTest
        """
        values, weights, count = self.values, contrasts, len(contrasts)
        if in_logits:
            shifted = self.values + self._shifts
            values, weights = logit(shifted), contrasts / (shifted * (1 - shifted))
        each = self.spread(weights)
        variances = each.subjects.sum(), each.items.sum(), each.residual.sum()
        dfs = (_joint_df(related, weights) for related in (self._by_subject, self._by_item))
        variance, df = Spread(*variances, *dfs).combined()
        if np.isnan(variance):
            return JointTest(np.nan, np.nan, np.nan)

        by_either = _either(self._by_subject, self._by_item, self._by_cell)
        covariance = weights @ _covariance(by_either) @ weights.T
        sphericity = _sphericity(covariance, float(df) / count)
        variance = variance + (np.square(weights) @ self._shifts**2).sum() + _TINY
        f = np.square(contrasts @ values).sum() / variance
        return JointTest(float(f), count * sphericity, max(float(df) * sphericity, 1))


def proportions(sample: Sample, group: Integers) -> tuple[Floats, Floats, Floats]:
    """Return each group's proportion right, with a 95% interval that allows for subjects and items.

    Parameters
    ----------
    sample : Sample
    group : ndarray of int, shape (n_trials,)
        Each trial's group, from 0, with no number unused.

    Returns
    -------
    proportion, low, high : ndarray, shape (n_groups,)
    """
    residuals, shares = _residuals_and_shares(sample, group)

    def related(*shared: Integers) -> _Related:
        cluster = numbered(group, *shared)
        group_of = group[first_rows(cluster)]
        squares = [np.bincount(cluster, values) ** 2 for values in (residuals, shares)]
        sums = np.array([np.bincount(group_of, values) for values in squares], float)
        return _Related(*sums[..., None, None])

    by_subject, by_item = related(sample.subject), related(sample.item)
    by_cell = related(sample.subject, sample.item)
    several_subjects = by_subject.share < _EVERY_PAIR
    for sums in (*by_subject, *by_cell):
        sums *= several_subjects
    variance, df = _spread(by_subject, by_item, by_cell, np.ones(1)).combined()
    words = np.bincount(group, sample.words)
    proportion = np.bincount(group, sample.right) / words
    return proportion, *proportion_interval(proportion, words, variance, df)


def proportion_interval(
    proportion: ArrayLike, n: ArrayLike, variance: ArrayLike, df: ArrayLike
) -> tuple[Floats, Floats]:
    """Return a 95% interval for a proportion of observations that are not independent.

    It is Wilson's interval for as many independent ones as would be equally precise (Korn &
    Graubard 1998), so it stays between 0 and 1, and has a width when there are no errors.

    Parameters
    ----------
    proportion, n : array_like
        The proportion, and how many observations it is of.
    variance, df : array_like
        Its variance, and the degrees of freedom of that.

    Returns
    -------
    low, high : ndarray
        NaN where the variance is.
    """
    p, variance = np.asarray(proportion), np.asarray(variance)
    as_precise = ratio(p * (1 - p), variance)
    shows_no_variation = (variance < _TINY) | (as_precise == 0)
    return wilson(p, np.where(shows_no_variation, n, np.minimum(n, as_precise)), critical(df))


def _residuals_and_shares(sample: Sample, mean: Integers) -> tuple[Floats, Floats]:
    """Return each trial's part in the error of the `mean` that it belongs to, and in its words."""
    words = np.bincount(mean, sample.words)
    values = np.bincount(mean, sample.right) / words
    return (sample.right - values[mean] * sample.words) / words[mean], sample.words / words[mean]


def _products(values: Floats, mean: Integers, cluster: Integers, shape: tuple[int, int]) -> Floats:
    """Sum `values` by mean and cluster, and return the (means, means) products of those sums."""
    if shape[0] * shape[1] > _MOST_DENSE:
        sparse = csr_array((values, (mean, cluster)), shape)
        return np.asarray((sparse @ sparse.T).toarray())
    sums = np.bincount(mean * shape[1] + cluster, values, shape[0] * shape[1]).reshape(shape)
    return np.asarray(sums @ sums.T)


def _either(by_subject: _Related, by_item: _Related, by_cell: _Related) -> _Related:
    return _Related(
        by_subject.products + by_item.products - by_cell.products,
        by_subject.share + by_item.share - by_cell.share,
    )


def _spread(by_subject: _Related, by_item: _Related, by_cell: _Related, weights: Floats) -> Spread:
    by_either = _either(by_subject, by_item, by_cell)
    subjects, items, either = (_variance(r, weights) for r in (by_subject, by_item, by_either))
    residual = np.maximum(subjects + items - either, 0)
    return Spread(subjects, items, residual, _df(by_subject, weights), _df(by_item, weights))


def _quadratic(weights: Floats, matrix: Floats) -> Floats:
    """Return w′Mw for each row of `weights`. There is one `matrix` for all, or one for each."""
    weighted = weights @ matrix if matrix.ndim == 2 else (weights[..., None, :] @ matrix)[..., 0, :]
    return np.asarray((weighted * weights).sum(axis=-1))


def _covariance(related: _Related) -> Floats:
    return related.products / np.where(related.share > _EVERY_PAIR, np.inf, 1 - related.share)


def _variance(related: _Related, weights: Floats) -> Floats:
    no_free_pairs = related.share > _EVERY_PAIR
    unknown = _quadratic(np.abs(weights), no_free_pairs.astype(float)) > 0
    return np.where(unknown, np.nan, _quadratic(weights, _covariance(related)))


def _own_variances(related: _Related) -> tuple[Floats, Floats]:
    """Return each mean's variance, and the share of its pairs of trials that are not related."""
    products, share = (np.diagonal(sums, axis1=-2, axis2=-1) for sums in related)
    varies = (share > 0) & (share < _EVERY_PAIR)
    free = np.where(varies, 1 - share, 1)
    return varies * (products / free + _TINY), free


def _df(related: _Related, weights: Floats) -> Floats:
    """Return clusters − 1 when the samples share them all, and Welch's df when they share none."""
    own, free = _own_variances(related)
    variances = weights**2 * own
    noise = _quadratic(variances / np.sqrt(free), related.share)
    df = ratio(variances.sum(axis=-1) ** 2, noise)
    return np.where(noise > 0, np.maximum(df, 1), np.inf)


def _joint_df(related: _Related, weights: Floats) -> Floats:
    """Return `_df` for the sum of the variances of several contrasts."""
    own, free = _own_variances(related)
    overlap = weights.T @ weights
    noise = _quadratic(own / np.sqrt(free), overlap**2 * related.share)
    df = ratio((np.diagonal(overlap) @ own) ** 2, noise)
    return np.where(noise > 0, np.maximum(df, 1), np.inf)


def _sphericity(covariance: Floats, df: float) -> float:
    """Return Huynh & Feldt's ε for a covariance of contrasts that has `df` degrees of freedom."""
    count, sizes = len(covariance), np.linalg.eigvalsh(covariance).clip(0)
    apparent = sizes.sum() ** 2 / (np.square(sizes).sum() + _TINY**2)
    if apparent >= df or np.isinf(df):
        return 1.0
    return float(np.clip(((df + 1) * apparent - 2) / (df - apparent), 1, count) / count)
