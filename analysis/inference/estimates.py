"""Estimates with their intervals and tests, and the families in which tests are corrected."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from eigenlips.numerics.arrays import Floats
from eigenlips.numerics.statistics import holm

ALPHA = 0.05
OTHERS_ALPHA = 0.01
"""What the tests about all the observers but the lead share between them."""


class Interval(NamedTuple):
    """A value and the ends of its 95% interval, which are NaN if it cannot be computed."""

    value: float
    low: float
    high: float

    def columns(self, name: str) -> dict[str, float]:
        """Return the columns `name`, ``name_ci_low`` and ``name_ci_high`` of a table's row."""
        return {name: self.value, f"{name}_ci_low": self.low, f"{name}_ci_high": self.high}

    def clipped(self, least: float, most: float) -> "Interval":
        """Return the interval, with its ends kept within what the value can be."""
        low, high = np.minimum(np.maximum([self.low, self.high], least), most)
        return Interval(self.value, float(low), float(high))


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t.

    Attributes
    ----------
    value, standard_error, df : float
        The standard error is NaN where the data cannot show it.
    """

    value: float
    standard_error: float
    df: float

    def interval(self) -> Interval:
        """Return the value with its 95% interval."""
        reach = float(critical(self.df)) * self.standard_error
        return Interval(self.value, self.value - reach, self.value + reach)

    @property
    def p(self) -> float:
        """The two-sided p value for a true value of zero."""
        return float(2 * stdtr(self.df, -abs(self.value) / self.standard_error))

    @property
    def p_above_zero(self) -> float:
        """The one-sided p value, which is small if the true value is above zero."""
        return float(stdtr(self.df, -self.value / self.standard_error))

    def p_within(self, margin: float) -> float:
        """Return the p of two one-sided tests: small if the true value is within ±`margin`."""
        return float(stdtr(self.df, (abs(self.value) - margin) / self.standard_error))


def critical(df: ArrayLike, alpha: float = ALPHA) -> Floats:
    """Return how many standard errors a 95% interval, or a test at `alpha`, reaches."""
    return np.asarray(stdtrit(df, 1 - alpha / 2))


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """Divide, giving NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(np.equal(below, 0), np.nan, below))


def corrected(p: ArrayLike, observers: ArrayLike, lead: str) -> Floats:
    """Correct one kind of test by Holm's method, in two families.

    The lead observer's tests are one family, so that adding a machine changes no finding about
    people. Those of all the other observers together are the second, which is held to
    `OTHERS_ALPHA`, so that they add little to a report's false claims however many they are.

    Parameters
    ----------
    p : array_like of float
        NaN where a test could not be made.
    observers : array_like of str
        Whom each test is about.
    lead : str
        The observer whom the findings are about.

    Returns
    -------
    ndarray, shape (n_tests,)
        Scaled so that each is significant below `ALPHA`.
    """
    values, is_lead = np.array(p, dtype=float), np.asarray(observers, dtype=object) == lead
    values[is_lead] = holm(values[is_lead])
    values[~is_lead] = np.minimum(holm(values[~is_lead]) * ALPHA / OTHERS_ALPHA, 1)
    return np.asarray(values)
