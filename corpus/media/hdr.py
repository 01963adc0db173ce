"""High dynamic range video, which phones record by default, in ordinary levels.

Shown as it is stored, a face is dark, flat and pale. Here the reference white of ITU-R BT.2408
becomes white, and what is brighter is rolled off. FFmpeg's own tone mapping is more exact, but
takes seconds to start for each recording.
"""

import numpy as np
from numpy.typing import NDArray

PQ, HLG = 16, 18
"""FFmpeg's numbers for the two transfer functions of ITU-R BT.2100."""

_WHITE = 203  # cd/m²
_GAMMA = 2.4
_KNEE = 0.8  # of white's level, above which levels are rolled off
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
# That matrix is meant for light. On levels, which is far quicker, 0.6 of it suits skin and lips.
_NARROWING = np.eye(3) + 0.6 * (_BT2020_TO_BT709 - np.eye(3))


def tone_curve(transfer: int) -> NDArray[np.uint8]:
    """Return the ordinary level for each of the 256 levels of `PQ` or `HLG`."""
    signal = np.arange(256) / 255
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    level = (light / _WHITE) ** (1 / _GAMMA)
    rolled_off = _KNEE + (1 - _KNEE) * np.tanh((level - _KNEE) / (1 - _KNEE))
    return np.asarray(np.rint(255 * np.where(level < _KNEE, level, rolled_off)), np.uint8)


def tone_map(image: NDArray[np.uint8], curve: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return grey levels, or RGB in the wide colours of BT.2020, in ordinary levels and colours."""
    import cv2

    mapped = cv2.LUT(image, curve)
    if image.ndim == 3:
        mapped = cv2.transform(mapped, _NARROWING)
    return np.asarray(mapped, np.uint8)
