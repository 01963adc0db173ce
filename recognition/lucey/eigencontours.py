"""Eigencontours: the principal components of centred lip contours (Lucey's section 4)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.errors import InputError


def is_tracked(contours: NDArray[Any]) -> NDArray[np.bool_]:
    """Return which of the (n, points, 2) `contours` are whole."""
    return np.asarray(np.isfinite(contours).all(axis=(1, 2)))


def centre_contours(contours: NDArray[Any]) -> NDArray[np.float64]:
    """Move each of the (n, points, 2) `contours` so that its points' mean is the origin."""
    centred: NDArray[np.float64] = contours - contours.mean(axis=1, keepdims=True, dtype=float)
    return centred


def fit_eigencontours(contours: NDArray[Any], n_modes: int) -> Eigenlips:
    """Fit equation 1 to the whole ones among (n, points, 2) `contours`, once they are centred.

    The result encodes and decodes centred contours as it would images. Contours that vary in
    fewer ways than `n_modes` give fewer modes.
    """
    shapes = centre_contours(contours[is_tracked(contours)])
    if len(shapes) < 2 or np.allclose(shapes, shapes[0]):
        raise InputError(
            f"Eigencontours need lips that move, but {len(shapes)} of {len(contours)} frames have "
            "a contour, and no two differ. Check the tracking with `eigenlips track`."
        )
    return fit_eigenlips([shapes], n_modes, at_most=True)


def bridge_gaps(contours: NDArray[Any]) -> NDArray[np.float64]:
    """Fill the untracked frames of one (time, points, 2) sequence from their neighbours."""
    known = np.flatnonzero(is_tracked(contours))
    place = np.interp(np.arange(len(contours)), known, np.arange(len(known)))
    before, after = (contours[known[side(place).astype(int)]] for side in (np.floor, np.ceil))
    bridged: NDArray[np.float64] = before + (place % 1)[:, None, None] * (after - before)
    return bridged
