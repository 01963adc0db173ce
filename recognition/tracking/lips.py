"""What the tracker finds: each frame's outer and inner lip."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.numerics.arrays import Floats32
from eigenlips.recognition.tracking.shapes import POINTS, RIGHT, Contours

_TOP, _BOTTOM = RIGHT // 2, RIGHT + RIGHT // 2


@dataclass(frozen=True, eq=False)
class Lips:
    """The lips in each frame. Every value but the confidence is NaN where there are none.

    A contour's points are x and y, clockwise from the corner on the image's left. Point 5 is the
    middle of the upper lip, 10 the other corner, and 15 the middle of the lower lip.

    Attributes
    ----------
    contours : ndarray, shape (n_frames, 20, 2)
        The outer lip.
    inner : ndarray, shape (n_frames, 20, 2)
        The inner lip. The ``lucey`` tracker leaves it NaN.
    confidence : ndarray, shape (n_frames,)
        From 0 to 1: the share of the outer lip that lies on a clear edge.
    """

    contours: Contours
    inner: Contours
    confidence: Floats32

    @property
    def found(self) -> NDArray[np.bool_]:
        """Which frames have an outer lip, shape (n_frames,)."""
        return np.asarray(np.isfinite(self.contours[:, 0, 0]))

    @property
    def width(self) -> Floats32:
        """The distance between the outer lip's corners, shape (n_frames,)."""
        return _distance(self.contours, 0, RIGHT)

    @property
    def height(self) -> Floats32:
        """The distance between the middles of the lips' outer edges, shape (n_frames,)."""
        return _distance(self.contours, _TOP, _BOTTOM)

    @property
    def opening(self) -> Floats32:
        """The distance between the middles of their inner edges, shape (n_frames,)."""
        return _distance(self.inner, _TOP, _BOTTOM)

    def __repr__(self) -> str:
        return f"<Lips in {self.found.sum()} of {len(self.found)} frames>"


def no_lips(n_frames: int) -> Lips:
    """Return frames with nothing found, to be filled by `put_lips`."""
    outer, inner = np.full((2, n_frames, POINTS, 2), np.nan, np.float32)
    return Lips(outer, inner, np.zeros(n_frames, np.float32))


def put_lips(whole: Lips, frames: slice | NDArray[Any], part: Lips) -> None:
    """Fill some `frames` of `whole`."""
    whole.contours[frames] = part.contours
    whole.inner[frames] = part.inner
    whole.confidence[frames] = part.confidence


def map_lips(lips: Lips, maps: NDArray[np.floating]) -> Lips:
    """Return the lips in other pixels, by each frame's affine map in (n_frames, 2, 3) `maps`."""
    turns, shifts = maps[:, :, :2].swapaxes(1, 2), maps[:, None, :, 2]
    outer, inner = (
        (part @ turns + shifts).astype(np.float32) for part in (lips.contours, lips.inner)
    )
    return Lips(outer, inner, lips.confidence)


def _distance(contours: Contours, one: int, other: int) -> Floats32:
    return np.asarray(np.linalg.norm(contours[:, one] - contours[:, other], axis=1), np.float32)
