"""Subjects and items resampled together, for statistics that are not plain means."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from eigenlips.analysis.inference.quasi_f import Floats, Sample

Weights = NDArray[np.float32]
Interval = tuple[float, float, float]


class Bootstrap:
    """How often each resample holds each subject and item. The first is the study itself.

    Subjects are drawn within their observer, and items among those of the same conditions. A
    draw is of fewer than there are (Rao & Wu 1988), or small samples' intervals would be narrow:
    n − 1 subjects gives the unbiased variance, and n − 3 items gives that of Student's t.
    """

    def __init__(self, trials: pd.DataFrame, rng: np.random.Generator) -> None:
        draws = int(np.clip(3e7 // (trials[["s", "i"]].to_numpy().max() + 1), 200, 1000))
        observers = trials["observer"].cat.codes.groupby(trials["s"]).first()
        seen = pd.crosstab(trials["i"].to_numpy(), trials["condition"].cat.codes.to_numpy()) > 0
        self.subjects = _weights(observers.to_numpy(), 1, draws, rng)
        """(subjects, resamples)"""
        self.items = _weights(np.unique(seen, axis=0, return_inverse=True)[1], 3, draws, rng)
        """(items, resamples)"""

    def by_item(self, sample: Sample, values: Floats) -> tuple[Floats, Weights]:
        """Return the sum of `values` for each of a sample's items, and those items' weights."""
        items, rows = np.unique(sample.item, return_inverse=True)
        grid = csr_array((values, (rows, sample.subject)), (len(items), len(self.subjects)), "f4")
        return (grid @ self.subjects).astype(float), self.items[items]

    def total(self, sample: Sample, values: Floats) -> Floats:
        """Return the sum of `values`, which has one for each trial, in each resample."""
        sums, weights = self.by_item(sample, values)
        return np.asarray((sums * weights).sum(axis=0))

    def mean(self, sample: Sample) -> Floats:
        """Return the proportion right in each resample."""
        return ratio(self.total(sample, sample.right), self.total(sample, sample.words))


def ratio(above: Floats, below: Floats) -> Floats:
    """Divide, giving NaN where there is nothing to divide by."""
    return above / np.where(below == 0, np.nan, below)


def interval(resampled: Floats) -> Interval:
    """Return the study's own value and its 95% percentile interval, if most resamples have one."""
    value, draws = float(resampled[0]), resampled[1:][~np.isnan(resampled[1:])]
    if np.isnan(value) or len(draws) < len(resampled) / 2:
        return value, np.nan, np.nan
    low, high = np.quantile(draws, [0.025, 0.975], method="inverted_cdf")
    if np.isfinite(low) and np.isclose(low, high):  # too few data to vary is not certainty
        return value, np.nan, np.nan
    return value, min(float(low), value), max(float(high), value)


def columns(name: str, values: Interval) -> dict[str, float]:
    """Name a value and its interval for a table."""
    return dict(zip((name, f"{name}_ci_low", f"{name}_ci_high"), values, strict=True))


def _weights(strata: NDArray[np.intp], fewer: int, draws: int, rng: np.random.Generator) -> Weights:
    weights = np.ones((len(strata), 1 + draws), np.float32)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        if (n := len(members)) > 1:
            size = max(n - fewer, n // 2)
            weights[members, 1:] = rng.multinomial(size, np.full(n, 1 / n), draws).T * n / size
    return weights
