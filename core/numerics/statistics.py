"""Wilson's interval and Holm's correction, which people's and machines' results share."""

import numpy as np
from numpy.typing import ArrayLike

from eigenlips.numerics.arrays import Floats

_NORMAL_95 = 1.959963984540054


def wilson(
    proportion: ArrayLike, n: ArrayLike, critical: ArrayLike = _NORMAL_95
) -> tuple[Floats, Floats]:
    """Return Wilson's interval for a proportion. It has a width even at 0 and at 1.

    Parameters
    ----------
    proportion : array_like
        The share of the observations that were right.
    n : array_like
        The number of independent observations. An effective number need not be whole.
    critical : array_like
        How many standard errors the interval reaches. The default gives 95%.

    Returns
    -------
    low, high : ndarray
        The ends, with the shape that the arguments broadcast to.

    Examples
    --------
    >>> low, high = wilson(0.8, 50)
    >>> print(f"{low:.3f} to {high:.3f}")
    0.670 to 0.888
    """
    p = np.asarray(proportion, dtype=float)
    pull = np.square(critical) / np.asarray(n)
    centre = (p + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - reach, 0, p), np.clip(centre + reach, p, 1)


def holm(p: ArrayLike) -> Floats:
    """Correct a family of p values for their number, by Holm's method.

    Parameters
    ----------
    p : array_like, shape (n_tests,)
        NaN stands for a test that could not be made. It stays NaN, and is not counted.

    Returns
    -------
    ndarray, shape (n_tests,)

    Examples
    --------
    >>> holm([0.04, 0.01, 0.03])
    array([0.06, 0.03, 0.06])
    """
    p = np.asarray(p, dtype=float)
    count = np.count_nonzero(~np.isnan(p))
    smallest_first = np.argsort(p)[:count]
    scaled = p[smallest_first] * np.arange(count, 0, -1)
    corrected = np.full(len(p), np.nan)
    corrected[smallest_first] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected
