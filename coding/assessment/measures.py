"""How well a coder does: the measures of Brooke & Scott's section 4, on arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.coding.basis import Eigenlips

_BATCH = 1 << 18  # pixels


def find_knee(explained: ArrayLike) -> int:
    """Return the channel count at which a variance curve is furthest above its chord.

    The chord runs from no channels to the curve's end, so the knee is the last channel that holds
    more than the average channel of the curve does.

    >>> find_knee([0.5, 0.8, 0.85, 0.9, 0.95])
    2
    """
    curve = np.asarray(explained, float)
    chord = curve[-1] * np.arange(1, len(curve) + 1) / len(curve)
    return int(np.argmax(curve - chord)) + 1


def rms_errors(eigenlips: Eigenlips, images: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Return the root mean square error, over all pixels of `images`, of 1, 2, ... channels.

    The channels are orthonormal, so each takes the square of its coefficient from the error.
    """
    squares, removed = 0.0, np.zeros(len(eigenlips))
    step = max(1, _BATCH // eigenlips.mean.size)
    for start in range(0, len(images), step):
        centred = (images[start : start + step] - eigenlips.mean).reshape(-1, eigenlips.mean.size)
        squares += float(np.vdot(centred, centred))
        removed += np.square(centred @ eigenlips.components.T).sum(axis=0)
    errors: NDArray[np.float64] = np.sqrt((squares - removed.cumsum()).clip(0) / images.size)
    return errors


def worst_block_errors(
    eigenlips: Eigenlips, images: NDArray[np.uint8], channels: Sequence[int], largest: int = 5
) -> NDArray[np.float64]:
    """Return (channels, block sides 1 to `largest`) errors, in grey levels.

    An image's error is the mean absolute difference in its worst square block, wherever that
    lies. The result is the mean over `images`. `channels` must rise.
    """
    totals = np.zeros((len(channels), largest))
    components = eigenlips.components.astype(np.float32)
    step = max(16, _BATCH // eigenlips.mean.size // 2)
    for start in range(0, len(images), step):
        batch = images[start : start + step]
        codes = eigenlips.encode(batch).astype(np.float32)
        # Images run along the last axis, so that every sum below is over long runs of memory.
        residual = np.moveaxis(batch - eigenlips.mean, 0, -1).astype(np.float32, order="C")
        for row, first, stop in zip(totals, (0, *channels), channels, strict=False):
            residual -= np.dot(components[first:stop].T, codes.T[first:stop]).reshape(
                residual.shape
            )
            row += _worst_blocks(np.abs(residual), largest)
    return totals / len(images)


def _worst_blocks(errors: NDArray[np.float32], largest: int) -> list[float]:
    """Sum over (height, width, n) images each one's largest block mean, for each side of block."""
    sums, strips = [], np.zeros_like(errors)
    for side in range(1, largest + 1):
        strips = strips[: len(errors) - side + 1] + errors[side - 1 :]
        width = strips.shape[1] - side + 1
        blocks = strips[:, :width].copy()
        for left in range(1, side):
            blocks += strips[:, left : left + width]
        sums.append(float(blocks.max(axis=(0, 1)).sum()) / side**2)
    return sums
