"""The frames of a sequence of contours in which no lips were tracked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.numerics.arrays import Floats


def is_tracked(contours: NDArray[Any]) -> NDArray[np.bool_]:
    """Return which of the (n, points, 2) `contours` are whole."""
    return np.asarray(np.isfinite(contours).all(axis=(1, 2)))


def bridge_gaps(contours: NDArray[Any]) -> Floats:
    """Fill the untracked frames of one (n, points, 2) sequence, by linear interpolation."""
    known = np.flatnonzero(is_tracked(contours))
    place = np.interp(np.arange(len(contours)), known, np.arange(len(known)))
    before = contours[known[np.floor(place).astype(int)]]
    after = contours[known[np.ceil(place).astype(int)]]
    bridged: Floats = before + (place % 1)[:, None, None] * (after - before)
    return bridged
