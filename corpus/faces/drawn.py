"""A drawn face, which lends the mesh what a picture lacks.

The mesh needs a whole face, but a crude one will do. With a real mouth pasted in, it follows the
lips of footage that shows no eyes. With a drawn mouth, it shows what lips look like to the network.
"""

from functools import cache

import cv2
import numpy as np

from eigenlips.corpus.faces.mesh import SIDE, Mesh, fit_portrait
from eigenlips.corpus.windows import Frame, Window, crop_colour
from eigenlips.numerics.arrays import Floats32

_EYE_DISTANCE = 54  # pixels of the drawing, as are all lengths here
_X, _Y = 96, 129  # the mouth
_PASTED = 82  # the side of the real picture
_HOLE = np.s_[_Y - _PASTED // 2 : _Y + _PASTED // 2, _X - _PASTED // 2 : _X + _PASTED // 2]
_SQUARE = Window(1j * (SIDE / 2 - _Y) / _EYE_DISTANCE, SIDE / _EYE_DISTANCE)  # from the mouth
_SKIN = np.array([200, 155, 130], np.float32)
_LIP_COLOURS = ((190, 115, 110), (185, 135, 118))  # red lips, and lips much like the skin
_GAPS = (0, 4, 10)


def fit_mouth(frame: Frame, lips: Window) -> Mesh:
    """Return the mesh of a mouth alone. Only its lips mean anything.

    `lips` is roughly their centre, and the eye distance of the face that they belong to.
    """
    area = lips.part(Window(0, _PASTED / _EYE_DISTANCE))
    mouth = crop_colour(frame, area, (_PASTED, _PASTED))
    skin = np.median(mouth[::4, ::4].reshape(-1, 3), axis=0)
    portrait = cv2.merge([cv2.convertScaleAbs(_shading(), alpha=1.05 * level) for level in skin])
    portrait[_HOLE] = cv2.blendLinear(mouth, portrait[_HOLE], _feather(), 1 - _feather())
    return fit_portrait(np.asarray(portrait, np.uint8), lips.part(_SQUARE))


def lip_likeness(mesh: Mesh) -> float:
    """Return how like drawn lips the mesh's are, as a cosine.

    Real lips give 0.8, or 0.65 under a moustache. A hand, a mask or a microphone gives under 0.55.
    """
    return float((_drawn_lips() @ mesh.lip_features).max())


@cache
def _shading() -> Floats32:
    """Return a face with no mouth, as multiples of the skin's colour."""
    face = np.full((SIDE, SIDE), 0.35, np.float32)
    cv2.ellipse(face, (_X, 92), (56, 74), 0, 0, 360, (1,), -1)
    for side in (-1, 1):
        x = _X + side * 26
        cv2.ellipse(face, (x, 74), (14, 9), 0, 0, 360, (0.8,), -1)  # socket
        cv2.ellipse(face, (x, 75), (10, 4), 0, 0, 360, (1.2,), -1)  # white
        cv2.circle(face, (x, 75), 4, (0.1,), -1)  # iris
        cv2.ellipse(face, (x, 75), (10, 4), 0, 180, 360, (0.1,), 1)  # lashes
        cv2.line(face, (x - 12, 61), (x + 12, 61), (0.4,), 4)  # brow
        cv2.ellipse(face, (_X + side * 7, 111), (4, 2), 0, 0, 360, (0.4,), -1)  # nostril
    return np.asarray(cv2.GaussianBlur(face, (0, 0), 1.2), np.float32)


@cache
def _feather() -> Floats32:
    """Return the real picture's share of each pixel in the hole."""
    share = np.zeros((_PASTED, _PASTED), np.float32)
    share[12:-4, 4:-4] = 1
    return np.asarray(cv2.GaussianBlur(share, (0, 0), 2.5), np.float32)


@cache
def _drawn_lips() -> Floats32:
    """Return the features of a few drawn mouths, from closed to open."""
    features = []
    for colour in _LIP_COLOURS:
        for gap in _GAPS:
            face = (_shading()[..., None] * _SKIN).astype(np.uint8)
            shaded = tuple(0.8 * level for level in colour)
            cv2.ellipse(face, (_X, _Y + gap + 9), (13, 3), 0, 0, 360, (165, 125, 105), -1)  # shadow
            cv2.ellipse(face, (_X, _Y), (21, 6 + gap // 2), 0, 180, 360, shaded, -1)  # upper lip
            cv2.ellipse(face, (_X, _Y), (21, 8 + gap), 0, 0, 180, colour, -1)  # lower lip
            opening = (21 - gap // 2, gap * 3 // 4)
            cv2.ellipse(face, (_X, _Y + gap // 4), opening, 0, 0, 360, (60, 30, 30), -1)
            if gap:
                teeth = (11, gap // 3)
                cv2.ellipse(face, (_X, _Y - gap // 4), teeth, 0, 0, 360, (210, 200, 190), -1)
            portrait = np.asarray(cv2.GaussianBlur(face, (0, 0), 1), np.uint8)
            features.append(fit_portrait(portrait, _SQUARE).lip_features)
    return np.array(features)
