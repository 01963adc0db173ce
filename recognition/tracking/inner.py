"""The inner lip: the mesh's, with the lower lip's moved to where its own colour ends.

The mesh tends to count the lower teeth as lip, and so to open the mouth too little.
"""

import cv2
import numpy as np

from eigenlips.arrays import Floats, Floats32
from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.windows import Points, as_xy
from eigenlips.recognition.tracking.edges import ACROSS
from eigenlips.recognition.tracking.evidence import redness_and_light
from eigenlips.recognition.tracking.shapes import POINTS, RIGHT

_UPPER, _LOWER = np.arange(1, RIGHT), np.arange(POINTS - 1, RIGHT, -1)  # from left to right
_MIDDLE = slice(2, 7)  # of each lip's nine points
_OWN_COLOUR = np.linspace(0.2, 0.5, 4)  # shares of the way from the outer edge to the inner
_STEPS = np.arange(-8, 4.1, 0.5)  # pixels from the mesh's inner edge, upwards
_REACH, _SHARPNESS = 2.5, 50.0
_CLOSED, _OPEN = 1.0, 3.0  # pixels between the mesh's lips


def fit_inner(pictures: Image, inner: Points, meshed: Points, outer: Points) -> Points:
    """Return the (time, 20) inner lips, from the mesh's `inner` and `meshed` outer ones.

    The corners move as those of the fitted `outer` lips did. Closed lips stay closed.
    """
    moves = outer - meshed
    inner = inner + np.where(ACROSS < 0, moves[:, [0]], moves[:, [RIGHT]]) * ACROSS**2
    gaps = np.abs(inner[:, _LOWER] - inner[:, _UPPER]).max(axis=1)
    openness = np.clip((gaps - _CLOSED) / (_OPEN - _CLOSED), 0, 1)
    colours = np.dstack(redness_and_light(pictures)).reshape(*pictures.shape[:3], 2)
    level = outer[:, RIGHT] - outer[:, 0]
    up = -1j * level / (np.abs(level) + 1e-9)
    shifts = _edge_shifts(colours, outer[:, _LOWER[_MIDDLE]], inner[:, _LOWER[_MIDDLE]], up)
    inner[:, _LOWER] += (shifts * openness * up)[:, None] * (1 - ACROSS[_LOWER] ** 2) ** 0.7
    return np.asarray(inner, complex)


def keep_between(inner: Points, outer: Points) -> Points:
    """Keep the inner lips inside the outer ones, and the upper from passing the lower."""
    level = outer[:, [RIGHT]] - outer[:, [0]]
    level /= np.abs(level) + 1e-9
    inner, outer = inner / level, outer / level
    x, y = inner.real.clip(outer.real[:, [0]], outer.real[:, [RIGHT]]), inner.imag.copy()
    top = np.maximum(y[:, _UPPER], outer.imag[:, _UPPER])
    bottom = np.minimum(y[:, _LOWER], outer.imag[:, _LOWER])
    seam = (top + bottom) / 2
    y[:, _UPPER], y[:, _LOWER] = np.minimum(top, seam), np.maximum(bottom, seam)
    return np.asarray((x + 1j * y) * level, complex)


def _edge_shifts(colours: Floats32, outer: Points, inner: Points, up: Points) -> Floats:
    """Return how far up, in each frame, the lip gives way to something paler or darker."""
    own = _read(colours, outer[..., None] + (inner - outer)[..., None] * _OWN_COLOUR)
    along = _read(colours, inner[..., None] + up[:, None, None] * _STEPS)
    unlike = np.maximum(own.mean(axis=2, keepdims=True) - along, 0) @ [3, 1]
    beyond_own = -0.5 * np.abs(inner - outer)[..., None] < _STEPS
    inside = np.maximum.accumulate(beyond_own * unlike / (unlike + 0.3), axis=-1)
    rises = (np.gradient(inside, axis=-1) * beyond_own).mean(axis=1)
    odds = np.exp(_SHARPNESS * rises - 0.5 * (_STEPS / _REACH) ** 2)
    return np.asarray(odds @ _STEPS / odds.sum(axis=1))


def _read(colours: Floats32, places: Points) -> Floats32:
    """Return each frame's two colours at its (points, steps) `places`."""
    edge = cv2.BORDER_REPLICATE
    pairs = zip(colours, as_xy(places), strict=True)
    return np.array(
        [cv2.remap(c, xy, np.empty(0), cv2.INTER_LINEAR, borderMode=edge) for c, xy in pairs]
    )
