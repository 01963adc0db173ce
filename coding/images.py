"""Brooke & Scott's two steps before the coder (their section 3.3): average blocks, then stretch."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.errors import InputError

PAPER_RANGE = (48, 208)
"""The central 5/8 of the 256 grey levels."""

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
    return to_grey((np.asarray(images, np.float32) - low) * 255 / (high - low))


def to_grey(images: ArrayLike) -> NDArray[np.uint8]:
    """Round to the nearest of the 256 grey levels that a screen or a file can hold."""
    grey: NDArray[np.uint8] = np.rint(images).clip(0, 255).astype(np.uint8)
    return grey
