"""Intervals for statistics that are not plain means, by leaving out subjects and items.

Leaving out each subject gives Vs, and each item Vi. Both count the trial-by-trial noise, Vr, which
leaving out both together measures. They add up as the quasi-F's do. A bootstrap of
subjects and items together would count that noise three times.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import Estimate
from eigenlips.analysis.trials.cells import Mask
from eigenlips.numerics.arrays import Floats, Integers

MOST_SUBJECT_BLOCKS = 40
MOST_ITEM_BLOCKS = 200

_WIDENING = 1.06  # chosen in simulated studies of ten subjects


class Blocks:
    """The subjects that are left out together, and the items: one at a time, unless they are many.

    Parameters
    ----------
    trials : DataFrame
        `Scores.trials`.

    Attributes
    ----------
    of_subject, of_item : ndarray of int
        The block of each subject's code, and of each item's.
    shape : tuple of int
        The numbers of blocks of subjects and of items.
    """

    def __init__(self, trials: pd.DataFrame) -> None:
        items = trials["item_code"].to_numpy()
        by_condition = np.lexsort((items, trials["condition"].array.codes))
        in_order = pd.unique(items[by_condition])  # so that blocks share out each condition's items
        self.of_item = np.zeros(in_order.max() + 1, np.int64)
        self.of_item[in_order] = np.arange(len(in_order)) % MOST_ITEM_BLOCKS
        self.of_subject = np.arange(trials["subject_code"].max() + 1) % MOST_SUBJECT_BLOCKS
        self.shape = int(self.of_subject.max()) + 1, int(self.of_item.max()) + 1

    def sums(self, subject: Integers, item: Integers, values: Floats) -> Floats:
        """Add up `values`, each of a `subject` and an `item`, in a grid of the blocks' `shape`."""
        place = np.ravel_multi_index((self.of_subject[subject], self.of_item[item]), self.shape)
        sums = np.bincount(place, values, self.shape[0] * self.shape[1])
        return sums.reshape(self.shape).astype(float)


def leave_out(sums: Floats, axes: Sequence[int] = (-2, -1)) -> Floats:
    """Turn blocks' sums into their total, followed by the total without each block.

    Parameters
    ----------
    sums : ndarray, shape (..., n_subject_blocks, n_item_blocks)
    axes : sequence of int
        The axes that run over blocks.

    Returns
    -------
    ndarray, shape (..., 1 + n_subject_blocks, 1 + n_item_blocks)
    """
    for axis in axes:
        total = sums.sum(axis=axis, keepdims=True)
        sums = np.concatenate([total, total - sums], axis=axis)
    return sums


@dataclass(frozen=True)
class Jackknife:
    """A statistic, and how far leaving out each block moves it.

    The moves are scaled so that their squares add up to Vs, Vi and Vr.

    Attributes
    ----------
    value : float
    bias : float
        How far so few items are expected to put it from the truth.
    by_subject : ndarray, shape (n_subject_blocks,)
    by_item : ndarray, shape (n_item_blocks,)
    by_both : ndarray, shape (n_subject_blocks, n_item_blocks)
        What leaving out both moves it by, beyond the other two.
    counts : ndarray, shape (n_subject_blocks, n_item_blocks)
        Above zero where there are data.
    """

    value: float
    bias: float
    by_subject: Floats
    by_item: Floats
    by_both: Floats
    counts: Floats

    @classmethod
    def of(cls, values: Floats, counts: Floats) -> Self:
        """Take a statistic's `values`, laid out as `leave_out` does, and the blocks' `counts`.

        If it cannot be computed without one of its subjects, it holds for those subjects alone.
        """
        subjects, items = counts.sum(axis=1) > 0, counts.sum(axis=0) > 0
        value, without_subject, without_item = values[0, 0], values[1:, 0], values[0, 1:]
        if subjects.sum() < 2 or np.isnan(without_subject[subjects]).any():
            subjects = np.zeros_like(subjects)
        interaction = values[1:, 1:] - without_subject[:, None] - without_item + value
        subject_scale, item_scale = _scale(subjects), _scale(items)
        return cls(
            float(value),
            float((without_item - value)[items].sum() * (1 - 1 / max(items.sum(), 1))),
            _centred(without_subject, subjects) * subject_scale,
            _centred(without_item, items) * item_scale,
            np.nan_to_num(interaction) * np.outer(subject_scale, item_scale),
            counts,
        )

    @classmethod
    def mean(cls, parts: Sequence[Self]) -> Self:
        """Return the mean of several statistics, such as one for each condition."""
        return cls(
            float(np.mean([part.value for part in parts])),
            float(np.mean([part.bias for part in parts])),
            np.mean([part.by_subject for part in parts], axis=0),
            np.mean([part.by_item for part in parts], axis=0),
            np.mean([part.by_both for part in parts], axis=0),
            np.sum([part.counts for part in parts], axis=0),
        )

    def of_pairs(self, partners: float) -> Self:
        """Allow for a mean over pairs of subjects, each of whom has this many `partners`.

        Each pair is left out twice, so Vs and Vr count a subject's effect once more than that.
        """
        scale = np.sqrt(partners / (partners + 1))
        return replace(self, by_subject=scale * self.by_subject, by_both=scale * self.by_both)

    def widened(self) -> Self:
        """Allow for the skew that few subjects give to κ and j. Unwidened, they covered 93%."""
        if not self.by_subject.any():
            return self
        return replace(
            self,
            by_subject=_WIDENING * self.by_subject,
            by_item=_WIDENING * self.by_item,
            by_both=_WIDENING * self.by_both,
        )

    def estimate(self, unseen_variance: float = 0.0) -> Estimate:
        """Return the statistic with its standard error: the root of Vi + max(Vs − Vr, 0).

        `unseen_variance` is added, for what is too rare to have occurred in the sample.
        """
        n_subjects, n_items = self.counts.any(axis=1).sum(), self.counts.any(axis=0).sum()
        if n_items < 2:
            return Estimate(self.value, np.nan, np.nan)
        vs, vi, vr = (np.sum(moves**2) for moves in (self.by_subject, self.by_item, self.by_both))
        between_subjects = max(vs - vr, 0)
        variance = vi + between_subjects
        # Satterthwaite's df. The subjects' noise counts in so far as they add to the variance.
        df_subjects, df_items = max(n_subjects - 1, 1), n_items - 1
        noise = between_subjects * vs / df_subjects + vi**2 / df_items
        df = max(variance**2 / noise, min(df_subjects, df_items)) if noise > 0 else df_items
        error = np.sqrt(variance + unseen_variance + 1e-20)
        return Estimate(self.value, float(error), float(df))


def _scale(used: Mask) -> Floats:
    n = used.sum()
    return np.asarray(used * np.sqrt((n - 1) / n) if n else np.zeros(len(used)))


def _centred(values: Floats, used: Mask) -> Floats:
    return np.where(used, values - values[used].mean(), 0) if used.any() else np.zeros(len(used))
