"""Eigencontours: the principal components of centred lip contours (Lucey's section 4)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.recognition.tracking.gaps import is_tracked


def centres_of(contours: NDArray[Any]) -> Floats:
    """Return the (n, 2) mean of the points of each of the (n, points, 2) `contours`."""
    centres: Floats = np.full(contours.shape[1], 1 / contours.shape[1]) @ contours
    return centres


def centre_contours(contours: NDArray[Any]) -> Floats:
    """Move each of the (n, points, 2) `contours` so that its points' mean is the origin."""
    centred: Floats = contours - centres_of(contours)[:, None]
    return centred


def fit_eigencontours(contours: NDArray[Any], n_modes: int) -> Eigenlips:
    """Fit equation 1 to contours, once they are centred.

    Parameters
    ----------
    contours : ndarray, shape (n_frames, n_points, 2)
        Those that hold NaN are left out.
    n_modes : int
        How many eigencontours are wanted. Contours that vary in fewer ways give fewer.

    Returns
    -------
    Eigenlips
        It encodes and decodes centred contours as it would images.
    """
    shapes = centre_contours(contours[is_tracked(contours)])
    if len(shapes) < 2 or np.allclose(shapes, shapes[0]):
        raise InputError(
            f"Eigencontours need lips that move, but {len(shapes)} of {len(contours)} frames have "
            "a contour, and no two differ. Check the tracking with `eigenlips track`."
        )
    return fit_eigenlips([shapes], n_modes, at_most=True)
