"""Brooke & Scott's two steps before the coder (their section 3.3): average blocks, then stretch."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.errors import InputError

PAPER_RANGE = (48, 208)
"""The central 5/8 of the 256 grey levels."""

_CLIPPED = 0.01
_HEADROOM = 48  # grey levels on either side of the median
_BATCH = 1 << 18  # pixels, so that the float copy stays in the cache


def block_average(images: ArrayLike, size: tuple[int, int]) -> NDArray[np.float32]:
    """Return (..., height, width) `images` at `size`, which is (width, height).

    Each new pixel is the mean over the area that it covers, so the sizes need not divide.

    >>> block_average([[0, 2, 4, 6], [2, 4, 6, 8]], (2, 1))
    array([[2., 6.]], dtype=float32)
    """
    images = np.asarray(images)
    width, height = size
    if images.ndim < 2 or 0 in images.shape[-2:] or min(size) < 1:
        raise InputError(
            "block_average needs grey images of shape (..., height, width) and a positive "
            f"(width, height), but got shape {images.shape} and size {size}."
        )
    old_height, old_width = images.shape[-2:]
    down, across = _overlaps(old_height, height), _overlaps(old_width, width)
    stack = images.reshape(-1, old_height, old_width)
    result = np.empty((len(stack), height, width), np.float32)
    step = max(1, _BATCH // (old_height * old_width))
    for start in range(0, len(stack), step):
        batch = stack[start : start + step].astype(np.float32)
        np.matmul(down @ batch, across.T, out=result[start : start + step])
    result /= down[0].sum() * across[0].sum()
    return result.reshape(*images.shape[:-2], height, width)


@functools.lru_cache(maxsize=32)
def _overlaps(old: int, new: int) -> NDArray[np.float32]:
    """(new, old) lengths in common. Whole numbers, so that sums are the same on every machine."""
    old_edges = np.arange(old + 1) * new
    new_edges = np.arange(new + 1)[:, None] * old
    common = np.minimum(old_edges[1:], new_edges[1:]) - np.maximum(old_edges[:-1], new_edges[:-1])
    overlaps: NDArray[np.float32] = (common.clip(0) // math.gcd(old, new)).astype(np.float32)
    return overlaps


def stretch_contrast(
    images: ArrayLike, grey_range: tuple[float, float] = PAPER_RANGE
) -> NDArray[np.uint8]:
    """Extend the grey levels in `grey_range` linearly to span 0 to 255, and clip the rest.

    >>> stretch_contrast([0, 48, 128, 208, 255])
    array([  0,   0, 128, 255, 255], dtype=uint8)
    """
    low, high = grey_range
    if not low < high:
        raise InputError(f"grey_range must be (low, high) with low < high, but is {grey_range}.")
    levels = np.subtract(images, low, dtype=np.float32)
    levels *= 255
    levels /= high - low
    return to_grey(levels)


def to_grey(images: ArrayLike) -> NDArray[np.uint8]:
    """Round to the nearest of the 256 grey levels that a screen or a file can hold."""
    levels = np.asarray(np.clip(images, 0.0, 255.0))
    return np.asarray(np.rint(levels, out=levels), np.uint8)


@dataclass(frozen=True)
class Reduction:
    """The way from a mouth clip's frames to the images that are coded and shown."""

    size: tuple[int, int]
    """Width and height."""
    grey_range: tuple[int, int] = PAPER_RANGE

    def __call__(self, frames: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Window the middle that has the shape of `size`, average its blocks, and stretch."""
        height, width = frames.shape[-2:]
        scale = min(width / self.size[0], height / self.size[1])
        left = round((width - scale * self.size[0]) / 2)
        top = round((height - scale * self.size[1]) / 2)
        window = frames[..., top : height - top, left : width - left]
        return stretch_contrast(block_average(window, self.size), self.grey_range)


def fit_grey_range(batches: Iterable[NDArray[np.uint8]]) -> tuple[int, int]:
    """Return the paper's range, moved only as far as the talker in the images needs.

    At most 1% of the pixels then lie beyond either end, and the median is well inside. The range
    is never narrower than the paper's, so noise is not amplified further, and is wider only if
    moving it is not enough. The images' sides, where a backdrop may show, do not count.
    """
    counts = np.zeros(256, int)
    for images in batches:
        side = images.shape[-1] // 8
        counts += np.bincount(images[..., side : -side or None].ravel(), minlength=256)
    shares = np.array([_CLIPPED, 0.5, 1 - _CLIPPED])
    darkest, median, brightest = np.searchsorted(counts.cumsum(), counts.sum() * shares).tolist()
    darkest = max(0, min(darkest, median - _HEADROOM))
    brightest = min(255, max(brightest, median + _HEADROOM))
    low, high = PAPER_RANGE
    span = high - low
    low = min(max(low, brightest - span), darkest)
    return low, max(low + span, brightest)
