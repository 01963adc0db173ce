"""Where faces may be, by MediaPipe's short-range BlazeFace (Bazarevsky et al. 2019)."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from eigenlips.corpus.faces.inference import planes, run_network
from eigenlips.corpus.faces.mesh import Mesh, fit_mesh
from eigenlips.corpus.pixels import Frame, crop_colour, size_of
from eigenlips.corpus.windows import Points, Size, Window, spanning

SIDE = 128
"""The width and height of what the network sees."""

_NETWORK, _LAYERS = "face_detection_short_range.tflite", ("classificators", "regressors")
_LEAST_LOGIT = -0.5  # low, since the mesh has the last word
_USUAL_SQUARE = Window(-0.05j, 1.65)  # the mesh's, relative to the detector's box
_SAME_PLACE = 0.3  # of a square's side
_WIDE = 1.45  # the ratio of a frame's sides from which its ends get a closer look
_OVERLAP = 0.3  # of neighbouring tiles


def detect_faces(frame: Frame, area: Window) -> list[Window]:
    """Return a square for the mesh round each face in a square `area`, the likeliest first.

    A face is found if it spans about a tenth of the area or more.
    """
    image = crop_colour(frame, area, (SIDE, SIDE), rough=True)
    logits, boxes = run_network(_NETWORK, (planes(image) - 127.5) * (1 / 127.5), _LAYERS)
    logits, boxes = logits.ravel(), boxes[0] / SIDE
    likely = np.flatnonzero(logits > _LEAST_LOGIT)
    squares: list[Window] = []
    for anchor in likely[np.argsort(-logits[likely])]:
        x, y, side, _, left_x, left_y, right_x, right_y = boxes[anchor, :8].tolist()
        tilt = math.atan2(right_y - left_y, right_x - left_x)
        across = side * complex(math.cos(tilt), math.sin(tilt))
        box = Window(complex(_anchors()[anchor]) + complex(x, y), across)
        square = area.part(box).part(_USUAL_SQUARE)
        if side > 0 and not any(is_same_face(known, square) for known in squares):
            squares.append(square)
    return squares


def faces_in(frame: Frame, areas: Sequence[Window] | None = None) -> list[Mesh]:
    """Return the whole faces in some square `areas` of a frame, or in its `first_areas`."""
    faces: list[Mesh] = []
    for area in areas or first_areas(size_of(frame)):
        for square in detect_faces(frame, area):
            if any(is_same_face(face.square, square) for face in faces):
                continue
            mesh = fit_mesh(frame, square)
            known = any(is_same_face(face.square, mesh.square) for face in faces)
            if mesh.is_whole_face(size_of(frame)) and not known:
                faces.append(mesh)
    return faces


def first_areas(size: Size) -> list[Window]:
    """Return where the detector must look for faces that are upright and near the camera."""
    areas = [whole_frame(size)]
    if _WIDE * min(size) < max(size) < 8 * min(size):
        areas += tiles(size, min(size))
    return areas


def is_same_face(square: Window, other: Window) -> bool:
    """Whether two of the mesh's squares are round one face."""
    return abs(square.relative(other).centre) < _SAME_PLACE


def whole_frame(size: Size) -> Window:
    """Return the smallest square that holds a frame."""
    return Window(spanning(size).centre, max(size))


def tiles(size: Size, side: float) -> list[Window]:
    """Return overlapping squares that cover a frame, in which smaller faces can be found."""
    middles = []
    for length in size:
        count = 1 + math.ceil(max(0, length - side) / (side * (1 - _OVERLAP)))
        reach = (length - side) / 2 if count > 1 else 0
        middles.append(((length - 1) / 2 + np.linspace(-reach, reach, count)).tolist())
    return [Window(complex(x, y), side) for y in middles[1] for x in middles[0]]


@cache
def _anchors() -> Points:
    """Return the place, from the image's centre, that each of the 896 answers is relative to."""
    anchors = []
    for cells, in_each in ((16, 2), (8, 6)):
        y, x = (np.indices((cells, cells)) + 0.5) / cells - 0.5
        anchors.append(np.repeat((x + 1j * y).ravel(), in_each))
    return np.concatenate(anchors)
