"""Lips as lines or dots, on a field that is as bright as the other pictures."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.images import to_grey
from eigenlips.corpus.clips import Clip
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.stimuli.transforms.scene import Frames, Scene

LipSource = Callable[[Clip, slice], Floats]
"""Gives the lips in a run of a clip's frames: shape (n_frames, 2, n_points, 2). Those are the outer
and the inner contour, each clockwise from the left corner, as x and y in the clip's pixels."""

_CANVAS_WIDTH = 512  # or more: strokes are drawn large and averaged down, to move smoothly
_DARKEST_FOR_BLACK_INK = 176


def find_lips(source: LipSource | None, scene: Scene) -> Floats:
    """Return a scene's lips from one of its renderer's sources."""
    if source is None:
        raise InputError(
            f"This study has no lips for {scene.condition.name}. Add it to its conditions."
        )
    return source(scene.clip, scene.span)


def draw_strokes(strokes: Floats, thickness: float, scene: Scene) -> Frames:
    """Draw closed curves. One of a single point is a dot.

    Parameters
    ----------
    strokes : ndarray, shape (n_frames, n_strokes, n_points, 2)
        x and y in the clip's pixels.
    thickness : float
        In mouth widths.
    scene : Scene

    Returns
    -------
    ndarray of uint8, shape (n_frames, height, width)
    """
    width, height = scene.size
    zoom = max(2, _CANVAS_WIDTH // width)
    canvas_size = np.array([width, height]) * zoom
    clip_size = np.array(scene.clip.mouth.size)
    placed = (strokes - (clip_size - 1) / 2) * scene.scale * zoom + (canvas_size - 1) / 2
    pixels = max(1, round(thickness * scene.mouth_width * zoom))

    cover = np.empty((len(strokes), height, width))
    for frame, curves in zip(cover, np.rint(placed).astype(np.int32), strict=True):
        canvas: NDArray[np.uint8] = np.zeros(canvas_size[::-1], np.uint8)
        cv2.polylines(canvas, list(curves), isClosed=True, color=[255], thickness=pixels)
        frame[:] = cv2.resize(canvas, scene.size, interpolation=cv2.INTER_AREA) / 255
    background = scene.background
    ink = 255 if background < _DARKEST_FOR_BLACK_INK else 0
    cover -= cover.mean(axis=(1, 2), keepdims=True)  # so that more ink makes no brighter frame
    return to_grey(background + cover * (ink - background))
