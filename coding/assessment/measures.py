"""How well a coder does: the measures of Brooke & Scott's section 4, on arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.arguments import as_numbers, check_count, check_kind, is_count, refuse
from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.images import cached_slices
from eigenlips.numerics.arrays import Floats, Floats32

_BLOCK_PIXELS = 1 << 17  # measured at a time, so that their errors stay in the cache


def find_knee(explained: ArrayLike) -> int:
    """Return the channel count at which a variance curve is furthest above its chord.

    The chord runs from no channels to the curve's end, so the knee is the last channel that holds
    more than the average channel of the curve does.

    Parameters
    ----------
    explained : array_like, shape (n_channels,)
        The share of the variance that the first 1, 2, ... channels hold.

    Returns
    -------
    int

    Examples
    --------
    >>> find_knee([0.5, 0.8, 0.85, 0.9, 0.95])
    2
    """
    curve = as_numbers("explained", explained)
    if curve.ndim != 1 or not len(curve):
        refuse("explained", "a share for each count of channels", explained)
    chord = curve[-1] * np.arange(1, len(curve) + 1) / len(curve)
    return int(np.argmax(curve - chord)) + 1


def rms_errors(eigenlips: Eigenlips, images: NDArray[np.uint8]) -> Floats:
    """Return the root mean square error of rebuilding images (Brooke & Scott, Figure 4).

    Parameters
    ----------
    eigenlips : Eigenlips
        Such as a fitted `PCACoder`'s ``eigenlips_``.
    images : ndarray, shape (n_images, height, width)
        Grey levels.

    Returns
    -------
    ndarray, shape (n_channels,)
        The error over all pixels, in grey levels, with 1, 2, ... channels.

    Examples
    --------
    >>> from eigenlips.coding import fit_eigenlips
    >>> images = np.random.default_rng(0).integers(0, 256, (4, 6, 8), dtype=np.uint8)
    >>> errors = rms_errors(fit_eigenlips([images]), images)
    >>> errors.shape, round(float(errors[-1]), 3)  # three channels rebuild four images exactly
    ((3,), 0.0)
    """
    images = _as_stack(eigenlips, images)
    squares = 0.0
    squares_removed = np.zeros(len(eigenlips))
    for run in cached_slices(len(images), eigenlips.mean.size):
        centred = (images[run] - eigenlips.mean).reshape(-1, eigenlips.mean.size)
        squares += float(np.vdot(centred, centred))
        # The channels are orthonormal, so each takes the square of its coefficient from the error.
        squares_removed += np.square(centred @ eigenlips.components.T).sum(axis=0)
    squares_left = (squares - squares_removed.cumsum()).clip(0)
    errors: Floats = np.sqrt(squares_left / images.size)
    return errors


def worst_block_errors(
    eigenlips: Eigenlips, images: NDArray[np.uint8], channels: Sequence[int], largest: int = 5
) -> Floats:
    """Return the error of rebuilt images in their worst block (Brooke & Scott, Figure 3).

    An image's error is the mean absolute difference in its worst square block, wherever that lies.

    Parameters
    ----------
    eigenlips : Eigenlips
        Such as a fitted `PCACoder`'s ``eigenlips_``.
    images : ndarray, shape (n_images, height, width)
        Grey levels.
    channels : sequence of int
        The channel counts to rebuild from, in rising order.
    largest : int, default 5
        Blocks are measured with sides from 1 pixel to this many.

    Returns
    -------
    ndarray, shape (len(channels), largest)
        The mean over the images, in grey levels.

    Examples
    --------
    >>> from eigenlips.coding import fit_eigenlips
    >>> images = np.random.default_rng(0).integers(0, 256, (50, 12, 16), dtype=np.uint8)
    >>> worst_block_errors(fit_eigenlips([images], 15), images, channels=[5, 15]).shape
    (2, 5)
    """
    images = _as_stack(eigenlips, images)
    counts = as_numbers("channels", channels)
    is_rising = counts.ndim == 1 and all(map(is_count, counts)) and (np.diff(counts) >= 0).all()
    if not is_rising or (counts > len(eigenlips)).any():
        refuse("channels", f"a list of counts that rise, from 1 to {len(eigenlips)}", channels)
    check_count("largest", largest)
    if largest > min(eigenlips.mean.shape):
        refuse("largest", "no more than the images' shorter side", largest)
    totals = np.zeros((len(channels), largest))
    components = eigenlips.components.astype(np.float32)
    step = max(16, _BLOCK_PIXELS // eigenlips.mean.size)
    for start in range(0, len(images), step):
        batch = images[start : start + step]
        codes = eigenlips.encode(batch).astype(np.float32)
        # Images run along the last axis, so that every sum below is over long runs of memory.
        residual = np.moveaxis(batch - eigenlips.mean, 0, -1).astype(np.float32, order="C")
        n_used = 0
        for row, count in enumerate(channels):
            added = np.dot(components[n_used:count].T, codes.T[n_used:count])
            residual -= added.reshape(residual.shape)
            totals[row] += _worst_blocks(np.abs(residual), largest)
            n_used = count
    return totals / len(images)


def _as_stack(eigenlips: Eigenlips, images: ArrayLike) -> NDArray[Any]:
    check_kind("eigenlips", eigenlips, Eigenlips, "fit_eigenlips or a PCACoder's eigenlips_")
    return eigenlips.as_rows(images).reshape(-1, *eigenlips.mean.shape)


def _worst_blocks(errors: Floats32, largest: int) -> list[float]:
    """Sum over (height, width, n) images each one's largest block mean, for each side of block."""
    _, width, n_images = errors.shape
    rows = errors.reshape(len(errors), -1)  # in which the next pixel lies `n_images` further on
    strips = rows.copy()  # at each pixel, the sum of `side` pixels from there down
    sums = []
    for side in range(1, largest + 1):
        length = (width - side + 1) * n_images
        blocks = strips[:, :length]
        for left in range(n_images, side * n_images, n_images):
            blocks = blocks + strips[:, left : left + length]
        sums.append(float(blocks.max(axis=0).reshape(-1, n_images).max(axis=0).sum()) / side**2)
        strips = strips[:-1]
        strips += rows[side:]
    return sums
