"""The inner lip: the mesh's, moved to where each lip's own colour ends.

The mesh tends to count the lower teeth as lip, and to leave closed lips a little apart.
"""

import cv2
import numpy as np

from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.windows import Points, as_xy
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.tracking.edges import ACROSS
from eigenlips.recognition.tracking.evidence import redness_and_light
from eigenlips.recognition.tracking.shapes import POINTS, RIGHT

_UPPER, _LOWER = np.arange(1, RIGHT), np.arange(POINTS - 1, RIGHT, -1)  # from left to right
_MIDDLE = slice(2, 7)  # of each lip's nine points
_OWN_COLOUR = np.linspace(0.25, 0.55, 4)  # shares of the way from the outer edge to the inner
_STEPS = np.arange(-8, 6.1, 0.5)  # pixels from the mesh's inner edge, towards the other lip
_UPPER_REACH, _LOWER_REACH = 1.5, 2.5  # pixels. The upper lip's edge is often lost in shadow.
_SHARPNESS = 160.0
_SEAM = 3.0  # pixels: how wide the blurred line between closed lips looks
_CLOSED, _OPEN = 0.8, 2.0  # pixels between the mesh's lips


def fit_inner(pictures: Image, inner: Points, meshed: Points, outer: Points) -> Points:
    """Return the (time, 20) inner lips, from the mesh's `inner` and `meshed` outer ones.

    The corners move as those of the fitted `outer` lips did. Closed lips stay closed.
    """
    moves = outer - meshed
    inner = inner + np.where(ACROSS < 0, moves[:, [0]], moves[:, [RIGHT]]) * ACROSS**2
    level = outer[:, RIGHT] - outer[:, 0]
    down = 1j * level / (np.abs(level) + 1e-9)
    openness = np.clip((_gaps(inner, down) - _CLOSED) / (_OPEN - _CLOSED), 0, 1)

    colours = np.dstack(redness_and_light(pictures)).reshape(*pictures.shape[:3], 2)
    for lip, inwards, reach in ((_UPPER, down, _UPPER_REACH), (_LOWER, -down, _LOWER_REACH)):
        middle = lip[_MIDDLE]
        shifts = _edge_shifts(colours, outer[:, middle], inner[:, middle], inwards, reach)
        inner[:, lip] += (shifts * inwards)[:, None] * (1 - ACROSS[lip] ** 2) ** 0.7

    blurred = np.maximum(_gaps(inner, down), _SEAM)
    kept = openness * np.sqrt(blurred**2 - _SEAM**2) / blurred
    seam = (inner[:, _UPPER] + inner[:, _LOWER]) / 2
    for lip in (_UPPER, _LOWER):
        inner[:, lip] = seam + (inner[:, lip] - seam) * kept[:, None]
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


def _gaps(inner: Points, down: Points) -> Floats:
    """Return how far the middle of each lower lip is below that of the upper."""
    return np.asarray(((inner[:, _LOWER[4]] - inner[:, _UPPER[4]]) / (down + 1e-9)).real)


def _edge_shifts(
    colours: Floats32, outer: Points, inner: Points, inwards: Points, reach: float
) -> Floats:
    """Return how far inwards, in each frame, one lip gives way to teeth or to the dark."""
    own = _read(colours, outer[..., None] + (inner - outer)[..., None] * _OWN_COLOUR)
    along = _read(colours, inner[..., None] + inwards[:, None, None] * _STEPS)
    redder, lighter = np.moveaxis(along - own.mean(axis=2, keepdims=True), -1, 0)
    unlike = 3 * np.maximum(-redder, 0) + np.maximum(-lighter, 0) + np.maximum(lighter - 0.25, 0)
    beyond_own = -0.5 * np.abs(inner - outer)[..., None] < _STEPS
    inside = np.maximum.accumulate(beyond_own * unlike / (unlike + 1.5), axis=-1)
    rises = (np.gradient(inside, axis=-1) * beyond_own).mean(axis=1)
    odds = np.exp(_SHARPNESS * rises - 0.5 * (_STEPS / reach) ** 2)
    return np.asarray(odds @ _STEPS / odds.sum(axis=1))


def _read(colours: Floats32, places: Points) -> Floats32:
    """Return each frame's two colours at its (points, steps) `places`."""
    edge = cv2.BORDER_REPLICATE
    pairs = zip(colours, as_xy(places), strict=True)
    return np.array(
        [cv2.remap(c, xy, np.empty(0), cv2.INTER_LINEAR, borderMode=edge) for c, xy in pairs]
    )
