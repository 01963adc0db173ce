"""A face's 468 landmarks, by MediaPipe's Face Mesh (Kartynnik et al. 2019)."""

import math
from dataclasses import dataclass

import numpy as np

from eigenlips.corpus.faces.inference import planes, run_network
from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.pixels import Frame, crop_colour
from eigenlips.corpus.windows import Points, Size, Window, between, is_inside
from eigenlips.numerics.arrays import Floats, Floats32

SIDE = 192
"""The width and height of what the network sees."""

SURE_PRESENCE = 12.0
"""The `Mesh.presence` from which there is surely a face."""

# fmt: off
OUTER_LIP = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409,
             291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
"""Clockwise from the corner on the image's left, as is `INNER_LIP`."""
INNER_LIP = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415,
             308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
# fmt: on
LEFT_EYE, RIGHT_EYE = [33, 133], [362, 263]
"""The corners of the eye on the image's left, and of the other."""

_RIGID = [*LEFT_EYE, *RIGHT_EYE, 168, 6, 197, 5, 4, 1, 2, 116, 345, 127, 356, 234, 454, 151]
_OUTERMOST = [234, 454, 17]  # the cheeks by the ears, and the lower lip
_MARGIN = 1.5  # the square's side, over the face's
_BAD_FIT = 0.12  # of the square's side
_NETWORK = "face_landmark.tflite"
_LAYERS = ("conv2d_31", "conv2d_21", "p_re_lu_9")  # presence, landmarks, and 64 maps of 24×24
_LEAST_PRESENCE = 3.0
_BROWS, _FOREHEAD = -0.42j, -1j  # from between the eyes, in eye distances


@dataclass(frozen=True, eq=False)
class Mesh:
    """What the network made of one face.

    Attributes
    ----------
    points : ndarray of complex, shape (468,)
        In the frame's pixels.
    depths : ndarray, shape (468,)
        In the same unit.
    presence : float
        The log odds that there is a face at all.
    lip_features : ndarray, shape (1280,)
        A hidden layer's activations along the outer lip, as a unit vector. The network draws lips
        on a hand too, but these then differ from any real lips'.
    """

    points: Points
    depths: Floats
    presence: float
    lip_features: Floats32

    @property
    def eyes(self) -> Window:
        """The window that spans from one eye's centre to the other's."""
        left, right = self.points[LEFT_EYE].mean(), self.points[RIGHT_EYE].mean()
        return between(complex(left), complex(right))

    @property
    def lips(self) -> Window:
        """The lips' centre, and the eye distance as it would be with the head not turned."""
        span = self.eyes.across
        deep = self.depths[RIGHT_EYE].mean() - self.depths[LEFT_EYE].mean()
        # Depths are noisy, so a turn of under 12° counts as none.
        unturned = span * max(1, 0.98 * math.hypot(1, deep / abs(span)))
        return Window(complex(self.points[OUTER_LIP].mean()), unturned)

    @property
    def square(self) -> Window:
        """The square in which the network sees this face best."""
        level = self.eyes.across / abs(self.eyes.across)
        upright = self.points / level
        low = complex(upright.real.min(), upright.imag.min())
        extent = complex(upright.real.max(), upright.imag.max()) - low
        return Window(level * (low + extent / 2), level * _MARGIN * max(extent.real, extent.imag))

    def is_whole_face(self, size: Size) -> bool:
        """Whether it is a face, with its eyes and brows in a frame of this `size`.

        The network is apt to see eyes at the top edge of a lower face, so the less that shows
        above them, the surer it must be.
        """
        eyes = self.eyes
        if not all(is_inside(eyes.at(point), size) for point in (-0.5, 0.5, _BROWS)):
            return False
        has_forehead = is_inside(eyes.at(_FOREHEAD), size)
        return self.presence > (_LEAST_PRESENCE if has_forehead else SURE_PRESENCE)

    def is_cut_off(self, size: Size) -> bool:
        """Whether a cheek or the lower lip is outside a frame of this `size`.

        The network may then misplace the whole face.
        """
        return not all(is_inside(complex(point), size) for point in self.points[_OUTERMOST])

    def fits_badly_in(self, square: Window) -> bool:
        """Whether `square`, in which it was fitted, is so far off its own that a new fit pays."""
        moved = square.relative(self.square)
        return abs(moved.centre) + abs(moved.across - 1) > _BAD_FIT

    def carry(self, point: complex, other: "Mesh") -> complex:
        """Return where a `point` on these lips goes when the head moves to the `other`'s pose.

        The move is the rotation, scaling and shift in space that best fits the eyes, nose and
        temples (Procrustes), so the lips' own movement plays no part.
        """
        here, there = self._in_space(_RIGID), other._in_space(_RIGID)
        start = np.array([point.real, point.imag, self.depths[OUTER_LIP].mean()]) - here.mean(
            axis=0
        )
        middle = there.mean(axis=0)
        here, there = here - here.mean(axis=0), there - middle
        left, agreement, right = np.linalg.svd(here.T @ there)
        x, y, _ = middle + agreement.sum() / np.sum(here**2) * start @ left @ right
        return complex(x, y)

    def _in_space(self, numbers: list[int]) -> Floats:
        points = self.points[numbers]
        return np.column_stack([points.real, points.imag, self.depths[numbers]])


def fit_mesh(frame: Frame, square: Window) -> Mesh:
    """Return the mesh of the face in a `square` of the frame."""
    return fit_portrait(cut_portrait(frame, square), square)


def cut_portrait(frame: Frame, square: Window) -> Image:
    """Return a `square` of the frame as the network takes it."""
    return crop_colour(frame, square, (SIDE, SIDE), rough=True)


def fit_portrait(portrait: Image, square: Window) -> Mesh:
    """Return the mesh of a 192×192 RGB `portrait`, placed as if that were cut from `square`."""
    presence, landmarks, hidden = run_network(_NETWORK, planes(portrait) * (1 / 255), _LAYERS)
    x, y, z = landmarks.reshape(-1, 3).T.astype(float) / SIDE
    return Mesh(
        points=square.centre + square.across * (x - 0.5 + 1j * (y - 0.5)),
        depths=z * abs(square.across),
        presence=presence.item(),
        lip_features=_features_at(hidden[0], x[OUTER_LIP], y[OUTER_LIP]),
    )


def _features_at(maps: Floats32, x: Floats, y: Floats) -> Floats32:
    """Interpolate (channels, side, side) `maps` at points from 0 to 1. Each point counts alike."""
    channels, side, _ = maps.shape
    cells = (np.arange(side) + 0.5) / side
    across = np.maximum(1 - side * np.abs(x[:, None] - cells), 0)
    down = np.maximum(1 - side * np.abs(y[:, None] - cells), 0)
    weights = (down[:, :, None] * across[:, None, :]).reshape(len(x), -1).astype(np.float32)
    features = (weights - 1 / side**2) @ maps.reshape(channels, -1).T  # less each map's mean
    features /= np.linalg.norm(features, axis=1, keepdims=True) * np.sqrt(len(x)) + 1e-9
    return np.asarray(features.ravel(), np.float32)
