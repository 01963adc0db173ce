"""Brooke & Scott's two steps before the coder (their section 3.3): average blocks, then stretch."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.arguments import as_numbers, check_size, refuse
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats32

Size = tuple[int, int]
"""A width and a height, in pixels."""

PAPER_RANGE = (48, 208)
"""The central 5/8 of the 256 grey levels."""
FULL_RANGE = (0, 255)
"""The range that leaves every grey level as it is."""
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""The weights of red, green and blue in a grey level."""

_MOST_STRIPS = 4
_CLIPPED_SHARE = 0.01
_HEADROOM = 48  # grey levels on either side of the median
_CACHED_PIXELS = 1 << 17  # so few that a float copy of them stays in the processor's cache


def size_name(size: Sequence[int]) -> str:
    """Spell a width and a height as conditions' and coders' names do: ``32x24``."""
    width, height = size
    return f"{width}x{height}"


def cached_slices(n_images: int, n_pixels: int) -> Iterator[slice]:
    """Divide images of `n_pixels` each into runs that are worked on within the cache."""
    step = max(1, _CACHED_PIXELS // n_pixels)
    for start in range(0, n_images, step):
        yield slice(start, start + step)


def block_average(images: ArrayLike, size: Size) -> Floats32:
    """Reduce images by averaging blocks of pixels (Brooke & Scott, section 3.3).

    Each new pixel is the mean over the area that it covers, so the sizes need not divide.

    Parameters
    ----------
    images : array_like, shape (..., height, width)
        Grey levels.
    size : tuple of int
        The width and height to reduce them to.

    Returns
    -------
    ndarray of float32, shape (..., size[1], size[0])
        The means, unrounded.

    Examples
    --------
    >>> block_average([[0, 2, 4, 6], [2, 4, 6, 8]], (2, 1))
    array([[2., 6.]], dtype=float32)
    >>> block_average(np.zeros((5, 72, 96), np.uint8), (32, 24)).shape
    (5, 24, 32)
    """
    images = _as_images("images", images)
    check_size("size", size)
    width, height = size
    old_height, old_width = images.shape[-2:]
    if (old_width, old_height) == (width, height):
        return images.astype(np.float32, order="C")
    stack = images.reshape(-1, old_height, old_width)
    # The columns' weights repeat along a row, and a strip of them takes fewer multiplications.
    n_strips = math.gcd(old_width, width, _MOST_STRIPS)
    across = _overlaps(old_width // n_strips, width // n_strips)
    area = _overlaps(old_height, height)[0].sum() * across[0].sum()
    result = np.empty((len(stack), height, width), np.float32)
    for run in cached_slices(len(stack), old_height * old_width):
        strips = _sum_rows(stack[run], height).reshape(-1, old_width // n_strips)
        sums = result[run].reshape(-1, width // n_strips)
        np.matmul(strips, across.T, out=sums)
        sums /= area
    return result.reshape(*images.shape[:-2], height, width)


def _as_images(name: str, images: ArrayLike) -> NDArray[Any]:
    images = as_numbers(name, images)
    if images.ndim < 2 or 0 in images.shape[-2:]:
        refuse(name, "grey levels of shape (..., height, width)", images)
    return images


def _sum_rows(images: NDArray[Any], height: int) -> Floats32:
    """Sum the rows of (n, old_height, width) `images` into `height` rows, by their overlaps."""
    _, old_height, width = images.shape
    if images.dtype != np.uint8 or old_height % height:
        return _overlaps(old_height, height) @ images.astype(np.float32)
    # Whole rows of 8-bit pixels are added up as they lie, with no float copy.
    bands = np.ascontiguousarray(images).reshape(-1, old_height // height, width)
    sums = bands[:, 0].astype(np.float32)
    for row in range(1, bands.shape[1]):
        cv2.accumulate(bands[:, row], sums)
    return sums.reshape(-1, height, width)


@functools.lru_cache(maxsize=32)
def _overlaps(old: int, new: int) -> Floats32:
    """Return the (new, old) lengths that each new pixel has in common with each old one.

    They are whole numbers, so that sums of 8-bit pixels are the same on every machine.
    """
    old_edges = np.arange(old + 1) * new
    new_edges = np.arange(new + 1)[:, None] * old
    starts = np.maximum(old_edges[:-1], new_edges[:-1])
    ends = np.minimum(old_edges[1:], new_edges[1:])
    lengths = (ends - starts).clip(0) // math.gcd(old, new)
    return np.asarray(lengths, np.float32)


def stretch_contrast(
    images: ArrayLike, grey_range: tuple[float, float] = PAPER_RANGE
) -> NDArray[np.uint8]:
    """Extend a range of grey levels linearly over 0 to 255 (Brooke & Scott, section 3.3).

    Parameters
    ----------
    images : array_like, any shape
        Grey levels.
    grey_range : tuple of float, default (48, 208)
        The levels that become 0 and 255. Those beyond them are clipped.

    Returns
    -------
    ndarray of uint8, the shape of `images`

    Examples
    --------
    >>> stretch_contrast([0, 48, 128, 208, 255])
    array([  0,   0, 128, 255, 255], dtype=uint8)
    """
    ends = as_numbers("grey_range", grey_range)
    if ends.shape != (2,) or not ends[0] < ends[1]:
        refuse("grey_range", "(low, high) with low < high", grey_range)
    low, high = grey_range
    images = as_numbers("images", images)
    pixels = images.ravel()
    if images.dtype == np.uint8 and images.size:
        table = _stretch(np.arange(256), low, high)
        return np.asarray(cv2.LUT(pixels[None], table), np.uint8).reshape(images.shape)
    stretched = np.empty(len(pixels), np.uint8)
    for run in cached_slices(len(pixels), 1):
        stretched[run] = _stretch(pixels[run], low, high)
    return stretched.reshape(images.shape)


def _stretch(pixels: NDArray[Any], low: float, high: float) -> NDArray[np.uint8]:
    levels = np.subtract(pixels, low, dtype=np.float32)
    levels *= 255
    levels /= high - low
    levels.clip(0, 255, out=levels)
    # As `to_grey` rounds, halves to the even level, but in one pass.
    return np.asarray(cv2.convertScaleAbs(levels[None]), np.uint8).ravel()


def to_grey(images: ArrayLike) -> NDArray[np.uint8]:
    """Round to the nearest of the 256 grey levels that a screen or a file can hold.

    Parameters
    ----------
    images : array_like, any shape
        Grey levels, which may be fractions or lie beyond 0 and 255.

    Returns
    -------
    ndarray of uint8, the shape of `images`

    Examples
    --------
    >>> to_grey([-3.0, 17.6, 300.0])
    array([  0,  18, 255], dtype=uint8)
    """
    levels = np.asarray(as_numbers("images", images).clip(0.0, 255.0))
    np.rint(levels, out=levels)
    return levels.astype(np.uint8)


@dataclass(frozen=True)
class Reduction:
    """The way from a mouth clip's frames to the images that are coded and shown.

    Call it on frames. It takes the middle that has the shape of `size`, so that pixels stay
    square, averages its blocks, and stretches its contrast.

    Attributes
    ----------
    size : tuple of int
        The images' width and height.
    grey_range : tuple of int, default (48, 208)
        The grey levels that become 0 and 255.

    Examples
    --------
    >>> images = Reduction((16, 12))(np.full((5, 72, 96), 208, np.uint8))
    >>> images.shape, int(images.min())
    ((5, 12, 16), 255)
    """

    size: Size
    grey_range: tuple[int, int] = PAPER_RANGE

    def __post_init__(self) -> None:
        check_size("size", self.size)

    def __call__(self, frames: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Reduce frames.

        Parameters
        ----------
        frames : ndarray of uint8, shape (..., height, width)
            Grey levels.

        Returns
        -------
        ndarray of uint8, shape (..., size[1], size[0])
        """
        middle = self.window(frames)
        if middle.shape[:-3:-1] == self.size:  # grey levels that stay whole are only looked up
            return stretch_contrast(middle, self.grey_range)
        return stretch_contrast(block_average(middle, self.size), self.grey_range)

    def window(self, frames: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Return the middle of frames that has the shape of `size`.

        Parameters
        ----------
        frames : ndarray of uint8, shape (..., height, width)

        Returns
        -------
        ndarray of uint8
        """
        frames = _as_images("frames", frames)
        height, width = frames.shape[-2:]
        new_width, new_height = self.size
        scale = min(width / new_width, height / new_height)
        left = round((width - scale * new_width) / 2)
        top = round((height - scale * new_height) / 2)
        return frames[..., top : height - top, left : width - left]


def fit_grey_range(batches: Iterable[NDArray[np.uint8]]) -> tuple[int, int]:
    """Return the paper's range of grey levels, moved only as far as a talker needs.

    At most 1% of the pixels then lie beyond either end, and the median is well inside. The range
    is never narrower than the paper's, so noise is not amplified further, and is wider only if
    moving it is not enough. The images' sides, where a backdrop may show, do not count.

    Parameters
    ----------
    batches : iterable of ndarray of uint8, shape (n_images, height, width)
        Images of the talker's mouth whose contrast has not been stretched.

    Returns
    -------
    tuple of int
        The `grey_range` for `stretch_contrast`.

    Examples
    --------
    >>> fit_grey_range([np.full((5, 24, 32), 128, np.uint8)])
    (48, 208)
    >>> fit_grey_range([np.full((5, 24, 32), 60, np.uint8)])
    (12, 172)
    """
    counts = np.zeros(256, int)
    for images in batches:
        if not isinstance(images, np.ndarray) or images.dtype.kind not in "ui" or images.ndim < 2:
            refuse("Each of batches", "an array of images in whole grey levels", images)
        width = images.shape[-1]
        middle = images[..., width // 8 : width - width // 8]
        counts += np.bincount(middle.ravel(), minlength=256)
    if not counts.any():
        raise InputError("A grey range needs images to be fitted to, but got none.")
    shares = np.array([_CLIPPED_SHARE, 0.5, 1 - _CLIPPED_SHARE])
    darkest, median, brightest = np.searchsorted(counts.cumsum(), counts.sum() * shares).tolist()
    darkest = max(0, min(darkest, median - _HEADROOM))
    brightest = min(255, max(brightest, median + _HEADROOM))

    low, high = PAPER_RANGE
    span = high - low
    low = max(low, brightest - span)  # up for a bright talker
    low = min(low, darkest)  # down for a dark one
    return low, max(low + span, brightest)
