"""A drawn face, which lends the mesh what a picture lacks.

The mesh needs a whole face, but a crude one will do. With a real mouth pasted in, it follows the
lips of footage that shows no eyes. With a drawn mouth, it shows what lips look like to the network,
and with something drawn in the mouth's place, what a cover looks like.
"""

import cmath
from functools import cache

import cv2
import numpy as np

from eigenlips.corpus.faces.mesh import OUTER_LIP, SIDE, Mesh, fit_portrait
from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.pixels import Frame, crop_colour
from eigenlips.corpus.windows import Window
from eigenlips.numerics.arrays import Floats32

NO_LIPS = 0.25
"""The `lip_likeness` under which the mesh has drawn its lips on something else."""

LIKE_LIPS, SURELY_LIPS = 0.45, 0.72
"""The `lip_likeness` under which there is no mouth, and that from which to look no further."""

_EYE_DISTANCE = 54  # pixels of the drawing, as are all lengths here
_X, _Y = 96, 129  # the mouth
_PASTED = 82  # the side of the real picture
_HOLE = np.s_[_Y - _PASTED // 2 : _Y + _PASTED // 2, _X - _PASTED // 2 : _X + _PASTED // 2]
_SQUARE = Window(1j * (SIDE / 2 - _Y) / _EYE_DISTANCE, SIDE / _EYE_DISTANCE)  # from the mouth
_SKIN = np.array([200, 155, 130], np.float32)
_RED_LIPS, _PALE_LIPS = (190, 115, 110), (185, 135, 118)
_BEARDS = ((70, 50, 40), (205, 190, 175))
_GAPS, _BEARDED_GAPS = (0, 4, 10), (0, 6)
_FINGER_TILTS = (-0.26, 0, 0.26)  # radians

_Colour = tuple[int, int, int]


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

    Real lips give 0.8, or 0.65 under a moustache. A hand, a mask or a microphone gives under 0.65.
    """
    return float((_drawn_lips() @ mesh.lip_features).max())


def lip_clearness(mesh: Mesh) -> float:
    """Return how much more the worst half of the mesh's lips is like drawn lips than like covers.

    Real lips give 0.3, or 0.1 under a moustache. A cover of half the mouth or more gives under 0.
    """
    margins = _point_likeness(mesh, _drawn_lips()) - _point_likeness(mesh, _drawn_covers())
    half = len(margins) // 2
    twice_round = np.concatenate([margins, margins])
    return float(np.convolve(twice_round, np.full(half, 1 / half), "valid").min())


def _point_likeness(mesh: Mesh, drawings: Floats32) -> Floats32:
    """Return each outer point's cosine with the same point of the drawing that it is most like."""
    products = (drawings * mesh.lip_features).reshape(len(drawings), len(OUTER_LIP), -1)
    return np.asarray(len(OUTER_LIP) * products.sum(axis=2).max(axis=0), np.float32)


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
    faces = [_with_mouth(lips, gap) for lips in (_RED_LIPS, _PALE_LIPS) for gap in _GAPS]
    faces += [_with_mouth(_PALE_LIPS, gap, beard) for beard in _BEARDS for gap in _BEARDED_GAPS]
    return _features(faces)


@cache
def _drawn_covers() -> Floats32:
    """Return the features of bare skin, a microphone, a cloth, a pleated mask and fingers."""
    skin, microphone, cloth, mask = (_mouthless_face() for _ in range(4))
    cv2.circle(microphone, (_X, _Y + 4), 19, (35, 35, 35), -1)
    cv2.ellipse(cloth, (_X, _Y + 2), (38, 24), 0, 0, 360, (200, 215, 230), -1)
    cv2.ellipse(mask, (_X, _Y - 1), (50, 36), 0, 0, 360, (200, 215, 230), -1)
    for y in range(_Y - 17, _Y + 17, 10):
        cv2.line(mask, (_X - 44, y), (_X + 44, y), (176, 189, 202), 1)
    return _features([skin, microphone, cloth, mask, *map(_with_fingers, _FINGER_TILTS)])


def _features(faces: list[Image]) -> Floats32:
    portraits = (np.asarray(cv2.GaussianBlur(face, (0, 0), 1), np.uint8) for face in faces)
    return np.array([fit_portrait(portrait, _SQUARE).lip_features for portrait in portraits])


def _mouthless_face() -> Image:
    return (_shading()[..., None] * _SKIN).astype(np.uint8)


def _with_mouth(colour: _Colour, gap: int, beard: _Colour | None = None) -> Image:
    face, upper = _mouthless_face(), 6 + gap // 2
    if beard:
        cv2.ellipse(face, (_X, _Y - 2), (27, 14), 0, 180, 360, beard, -1)  # moustache
        cv2.ellipse(face, (_X, _Y + gap + 19), (14, 9), 0, 0, 360, beard, -1)
        upper -= 3
    shaded = tuple(0.8 * level for level in colour)
    cv2.ellipse(face, (_X, _Y + gap + 9), (13, 3), 0, 0, 360, (165, 125, 105), -1)  # shadow
    cv2.ellipse(face, (_X, _Y), (21, upper), 0, 180, 360, shaded, -1)  # upper lip
    cv2.ellipse(face, (_X, _Y), (21, 8 + gap), 0, 0, 180, colour, -1)  # lower lip
    opening = (21 - gap // 2, gap * 3 // 4)
    cv2.ellipse(face, (_X, _Y + gap // 4), opening, 0, 0, 360, (60, 30, 30), -1)
    if gap:
        cv2.ellipse(face, (_X, _Y - gap // 4), (11, gap // 3), 0, 0, 360, (210, 200, 190), -1)
    return face


def _with_fingers(tilt: float) -> Image:
    """Return a face with the three lines that part four fingers."""
    face, along = _mouthless_face(), cmath.exp(1j * tilt)
    for down in (-12j, 0, 12j):
        ends = (complex(_X, _Y) + along * (down + across) for across in (-40, 40))
        start, end = ((round(point.real), round(point.imag)) for point in ends)
        cv2.line(face, start, end, (120, 80, 65), 2)
    return face
