"""Levels and fades."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

FADE = 0.005
"""Seconds over which sound that is cut fades in or out."""


def rms(samples: Samples) -> float:
    """Return the root of the mean square.

    Parameters
    ----------
    samples : ndarray, shape (n_samples,)

    Returns
    -------
    float
    """
    return float(np.sqrt(np.mean(np.square(samples), dtype=np.float64)))


def amplitude(decibels: float) -> float:
    """Return the factor that changes a level by so many decibels.

    Parameters
    ----------
    decibels : float

    Returns
    -------
    float

    Examples
    --------
    >>> amplitude(-20)
    0.1
    """
    return float(10 ** (decibels / 20))


def faded(samples: Samples, length: int) -> Samples:
    """Return a copy that rises from silence and falls to it, as a raised cosine.

    Parameters
    ----------
    samples : ndarray, shape (n_samples,)
    length : int
        The samples in each fade.

    Returns
    -------
    ndarray, shape (n_samples,)
    """
    length = min(length, len(samples) // 2)
    rise = np.sin(np.pi / 2 * np.arange(length) / max(1, length)) ** 2
    copy = np.array(samples, np.float32)
    copy[:length] *= rise
    copy[len(copy) - length :] *= rise[::-1]
    return copy
