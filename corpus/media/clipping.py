"""Telling clipped speech from loud speech.

A high peak is no sign: corpora such as GRID scale each clip to full scale, and a lossy codec then
overshoots it by half. What shows clipping is the shape of the loudest waves, whose tops are flat.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class _Flatness(NamedTuple):
    """One sign that a wave was cut. A round wave's `share` is never much above a half."""

    top: float
    shoulders: float
    """Two levels, as shares of the wave's height."""
    share: float
    """Of the wave's time above its shoulders, the least that it spends in its top."""
    height: float
    """The least, as a share of the highest wave's."""


# From a little cut off cleanly, to a deep cut that a lossy codec has left rippled and uneven.
_SIGNS = (
    _Flatness(top=0.97, shoulders=0.85, share=0.75, height=0.95),
    _Flatness(top=0.9, shoulders=0.6, share=0.75, height=0.8),
    _Flatness(top=0.85, shoulders=0.5, share=0.8, height=0.6),
)
_FEWEST_WAVES = 4


def is_clipped(samples: NDArray[np.float32]) -> bool:
    """Return whether a stretch of speech is clipped, even if it was turned down afterwards.

    Parameters
    ----------
    samples : ndarray, shape (n_samples,)
        An utterance or so.

    Returns
    -------
    bool

    Examples
    --------
    >>> tone = np.sin(np.arange(8000) / 7) * np.hanning(8000)
    >>> is_clipped(tone), is_clipped(tone.clip(-0.5, 0.5))
    (False, True)
    """
    if not len(samples):
        return False
    sizes = np.abs(samples)
    # A wave runs from one crossing of zero to the next.
    starts = np.append(0, np.flatnonzero(np.diff(samples > 0)) + 1)
    heights = np.maximum.reduceat(sizes, starts)
    own_height = np.repeat(heights, np.diff(starts, append=len(samples)))
    is_flat = np.zeros(len(starts), np.bool_)
    for sign in _SIGNS:
        in_top, above_shoulders = (
            np.add.reduceat(sizes > level * own_height, starts, dtype=np.intp)
            for level in (sign.top, sign.shoulders)
        )
        is_high = heights > sign.height * heights.max()
        # One sample is added, or any wave of two samples would be flat.
        is_flat |= is_high & (in_top > sign.share * (above_shoulders + 1))
    return bool(np.count_nonzero(is_flat) >= _FEWEST_WAVES)
