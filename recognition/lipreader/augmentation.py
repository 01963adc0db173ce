"""Data augmentation: training on copies of a take that are shifted, rescaled or mirrored.

No crop is centred perfectly, so a recogniser must learn that such errors mean nothing.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.numerics.arrays import Floats32
from eigenlips.numerics.seeds import stream


class Jitter(NamedTuple):
    """An error of framing. The default is none.

    Attributes
    ----------
    across, down : float
        The shift, as a share of the image's width and of its height.
    scale : float
        The factor by which the window grows.
    mirrored : bool
        Whether left and right change places.
    """

    across: float = 0.0
    down: float = 0.0
    scale: float = 1.0
    mirrored: bool = False


_SPREAD = (0.018, 0.025, 0.028)  # standard deviations of the two shifts and the scale
_JITTERS = [
    Jitter(across, down, 1 + zoom)
    for across, down, zoom in stream(0, "views").normal(0, _SPREAD, (61, 3)).tolist()
]


def choose_jitter(take_number: int, copy: int, *, mirror: bool) -> Jitter:
    """Return the framing of one copy of a take. Copy 0 is the take as it is.

    The others come in turn from a fixed list, so that their `resampling_weights` can be kept.
    With `mirror`, the odd ones are mirrored, which makes new talkers of them.
    """
    if copy == 0:
        return Jitter()
    jitter = _JITTERS[(7 * take_number + copy) % len(_JITTERS)]
    return jitter._replace(mirrored=mirror and copy % 2 == 1)


def reframe(frames: NDArray[np.uint8], size: tuple[int, int], jitter: Jitter) -> Floats32:
    """Return `frames` at some `size`, which is a width and a height, and with some `jitter`."""
    n_frames, old_height, old_width = frames.shape
    images = frames.astype(np.float32)
    if size == (old_width, old_height) and jitter == Jitter():
        return images
    width, height = size
    rows = resampling_weights(old_height, height, jitter.down, jitter.scale)
    columns = resampling_weights(old_width, width, jitter.across, jitter.scale)
    if jitter.mirrored:
        columns = columns[:, ::-1].copy()
    narrow = images.reshape(-1, old_width) @ columns
    return rows.T @ narrow.reshape(n_frames, old_height, width)


@lru_cache(maxsize=1024)
def resampling_weights(old: int, new: int, shift: float = 0.0, scale: float = 1.0) -> Floats32:
    """Return the matrix that resizes, shifts and rescales one axis of an image.

    The filter is triangular: linear interpolation when enlarging, and wider when reducing.

    Parameters
    ----------
    old, new : int
        The pixels along the axis, before and after.
    shift, scale : float
        As in `Jitter`. Beyond the image's edge, the last pixel goes on.

    Returns
    -------
    ndarray, shape (old, new)
        Each column sums to 1.
    """
    from_middle = (np.arange(new) + 0.5) / new - 0.5
    centres = (from_middle * scale + 0.5 + shift) * old - 0.5
    distances = np.abs(np.arange(old)[:, None] - centres.clip(0, old - 1))
    weights = np.maximum(1 - distances / max(1, old / new), 0)
    return np.asarray(weights / weights.sum(axis=0), np.float32)
