"""Where in a mouth window the picture looks like the edge of a lip, or like a corner.

Two cues count. Lips are redder and less yellow than the skin, hair and teeth around them. And
under light from above, the upper lip is darker than the skin over it, and the lower lip lighter
than the shadow under it. Each is scaled by its contrast in the pictures at hand, and shading
takes over as colour fails: on dark lips in part, and in grey video wholly.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.recognition.lip_shapes import POINTS, RIGHT, Contours

WINDOW = (96, 72)
"""Width and height of the pictures that are tracked. Every length here is in their pixels."""

UPPER, LOWER, LEFT_END, RIGHT_END, LINE = range(5)
"""The maps of a frame: each lip's outer edge, and the ends and course of the line between."""

PROBES = np.array(
    [
        *((p, UPPER, p - 1, p + 1, True) for p in range(1, RIGHT)),
        *((p, LOWER, p - 1, (p + 1) % POINTS, True) for p in range(RIGHT + 1, POINTS)),
        (0, LEFT_END, 0, RIGHT, False),
        (RIGHT, RIGHT_END, 0, RIGHT, False),
        (0, LINE, 0, RIGHT, True),
        (RIGHT, LINE, 0, RIGHT, True),
    ],
    dtype=np.int64,
)
"""A contour's point, the map it reads, two points, and whether it looks across their chord."""

Windows = NDArray[np.uint8]
"""(time, 72, 96, 3) RGB."""
Maps = NDArray[np.float32]
"""(5, time, 72, 96)"""

_LOG = np.log(np.arange(256, dtype=np.float32) + 20)  # the offset keeps noise out of the shadows
_REDNESS_AND_LIGHT = np.array([[0.5, -1.5, 1.0], [0.3, 0.6, 0.1]], dtype=np.float32)
_HALF_TRUSTED = 0.2  # the contrast in redness at which colour and shading count alike
_BATCH = 8  # frames, so that the work stays in the processor's cache


def find_evidence(windows: Windows) -> Maps:
    """Return the five maps of each frame. About 1 is a clear edge, and 0 is none."""
    redness, light = _channels(windows[:: max(1, len(windows) // 4), 10:62, 20:76])
    colour = float(np.ptp(np.percentile(_smooth(redness)[::2, ::2], [30, 95])))
    shading = float(np.ptp(np.percentile(light[::2, ::2], [10, 90])))
    trust = colour**2 / (colour**2 + _HALF_TRUSTED**2)
    maps = np.empty((5, *windows.shape[:3]), dtype=np.float32)
    for first in range(0, len(windows), _BATCH):
        redness, light = _channels(windows[first : first + _BATCH])
        found = _maps(redness / (colour + 0.1), light / (shading + 0.1), trust)
        for whole, part in zip(maps, found, strict=True):
            whole[first : first + _BATCH] = part.reshape(-1, *windows.shape[1:3])
    return maps


def read_probes(maps: Maps, frames: NDArray[np.int64], contours: Contours) -> NDArray[np.float32]:
    """Return (contours, probes): the evidence under each contour, in its frame."""
    at = np.rint(contours[:, PROBES[:, 0]]).astype(int).clip(0, np.subtract(WINDOW, 1))
    return maps[PROBES[:, 1], frames[:, None], at[..., 1], at[..., 0]]


def _channels(windows: Windows) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return log redness and log brightness, with the frames one under another."""
    logs = cv2.LUT(windows.reshape(-1, *windows.shape[2:]), _LOG)
    redness, light = cv2.split(cv2.transform(logs, _REDNESS_AND_LIGHT))
    # The wet inner rim is the reddest part of a dark lip, and must not pass for the whole of it.
    return cv2.morphologyEx(redness, cv2.MORPH_OPEN, np.ones((5, 1), np.uint8)), light


def _maps(redness, light, trust: float):
    redness = _smooth(redness)
    light = cv2.GaussianBlur(light, (5, 3), 1, sigmaY=0.5)
    filled = cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((9, 1), np.uint8))
    line = _limited(filled - light, 2)
    reddens = _limited(cv2.Sobel(redness, -1, 0, 1, ksize=1), 2)
    shade = _smooth(cv2.addWeighted(light, -trust, filled, trust - 1, 0))
    darkens = _limited(cv2.Sobel(shade, -1, 0, 1, ksize=1), 0.5)
    upper = reddens + (1 - 0.6 * trust) * darkens - 0.3 * line
    lower = 1.4 * (1 - trust) * darkens - reddens - 0.1 * line
    mouth = cv2.GaussianBlur(line + 0.9 * redness - 0.3 * light, (9, 3), 3, sigmaY=0.8)
    begins = cv2.Sobel(mouth, -1, 1, 0, ksize=1, scale=2)
    return upper, lower, begins, -begins, 1.5 * line


def _smooth(image):
    return cv2.GaussianBlur(image, (7, 5), 2, sigmaY=0.8)


def _limited(values, limit: float):
    """Keep one strong edge, such as a tooth's, from outweighing the rest of the contour."""
    return values / (1 + np.abs(values) * (1 / limit))
