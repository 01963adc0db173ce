"""Where in a mouth window the picture looks like the edge of a lip, or like a corner.

Two cues count. Lips are redder and less yellow than the skin, hair and teeth around them. And
under light from above, the upper lip is darker than the skin over it, and the lower lip lighter
than the shadow under it. Each is scaled by its contrast in the pictures at hand, and shading
takes over as colour fails: on dark lips in part, and in grey video wholly.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.windows import Points
from eigenlips.numerics.arrays import Floats32
from eigenlips.recognition.tracking.shapes import POINTS, RIGHT

SIDE = 96
"""The width and height of the pictures that are tracked. Every length here is in their pixels."""

EYE_DISTANCES = 1.5
"""The width of the face that they span. A resting mouth fills a little over half of it."""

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

Maps = Floats32
"""(5, time, 96, 96)"""

_Plane = NDArray[Any]  # OpenCV's types do not say that these stay float32

_LOG = np.log(np.arange(256, dtype=np.float32) + 20)  # the offset keeps noise out of the shadows
_REDNESS_AND_LIGHT = np.array([[0.5, -1.5, 1.0], [0.3, 0.6, 0.1]], dtype=np.float32)
_HALF_TRUSTED = 0.2  # the contrast in redness at which colour and shading count alike
_BATCH = 8  # frames, so that the work stays in the processor's cache


def find_evidence(pictures: Image) -> Maps:
    """Return the five maps of each RGB picture. Plain skin gives 0, and a clear edge 0.3."""
    redness, light = redness_and_light(pictures[:: max(1, len(pictures) // 4), 22:74, 20:76])
    colour = float(np.ptp(np.percentile(_solid(redness)[::2, ::2], [30, 95])))
    shading = float(np.ptp(np.percentile(light[::2, ::2], [10, 90])))
    colour_weight = colour**2 / (colour**2 + _HALF_TRUSTED**2)
    maps = np.empty((5, *pictures.shape[:3]), dtype=np.float32)
    for first in range(0, len(pictures), _BATCH):
        redness, light = redness_and_light(pictures[first : first + _BATCH])
        found = _maps(redness / (colour + 0.2), light / (shading + 0.1), colour_weight)
        for whole, part in zip(maps, found, strict=True):
            whole[first : first + _BATCH] = part.reshape(-1, *pictures.shape[1:3])
    return maps


def read_maps(maps: Maps, places: Points) -> Floats32:
    """Return the evidence at (time, probes, steps) `places`, each probe from its own map."""
    found = np.empty(places.shape, np.float32)
    x = places.real.clip(0, SIDE - 1).astype(np.float32)
    y = (places.imag.clip(0, SIDE - 1) + SIDE * PROBES[:, 1, None]).astype(np.float32)
    for time in range(len(places)):
        stacked = maps[:, time].reshape(-1, SIDE)
        found[time] = cv2.remap(stacked, x[time], y[time], cv2.INTER_LINEAR)
    return found


def measure_confidence(maps: Maps, contours: Points) -> Floats32:
    """Return the share of each (time, 20) contour whose evidence stands clear of the clutter."""
    clutter = np.abs(maps[[UPPER, LOWER], :, 20:76:2, 16:80:2]).mean(axis=(0, 2, 3))
    found = read_maps(maps, contours[:, PROBES[:, 0], None])[..., 0]
    share: Floats32 = (found / (3 * clutter[:, None] + 0.12)).clip(0, 1).mean(axis=1)
    return share


def redness_and_light(pictures: Image) -> tuple[_Plane, _Plane]:
    """Return log redness and log brightness, with the frames one under another."""
    logs = cv2.LUT(pictures.reshape(-1, *pictures.shape[2:]), _LOG)
    redness, light = cv2.split(cv2.transform(logs, _REDNESS_AND_LIGHT))
    return redness, light


def _solid(redness: _Plane) -> _Plane:
    """Fill in the teeth. Then take out the wet inner rim, the reddest part of a dark lip."""
    filled = cv2.morphologyEx(redness, cv2.MORPH_CLOSE, np.ones((9, 1), np.uint8))
    return _smooth(cv2.morphologyEx(filled, cv2.MORPH_OPEN, np.ones((5, 1), np.uint8)))


def _maps(redness: _Plane, light: _Plane, colour_weight: float) -> tuple[_Plane, ...]:
    """Combine the cues. `colour_weight` runs from 0, for grey pictures, to 1."""
    light = cv2.GaussianBlur(light, (5, 3), 1, sigmaY=0.5)
    valleys: _Plane = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((9, 1), np.uint8))
    line = _limited(valleys, 2)
    reddens = _limited(cv2.Sobel(_solid(redness), -1, 0, 1, ksize=1), 2)
    # Where shading leads, the line between the lips is filled in, or its edges would win.
    shade = _smooth(light + 0.7 * (1 - colour_weight) * valleys)
    darkens = _limited(cv2.Sobel(shade, -1, 0, 1, ksize=1, scale=-1), 0.25)
    upper = 1.5 * reddens + (3 - 2.75 * colour_weight) * darkens - 0.45 * line
    # Teeth darken downward too, so strength counts for little here. With no shadow, a lower lip
    # may be the darker side.
    shadow = np.minimum(np.maximum(darkens, -0.15 * darkens), 0.06)
    lower = 4 * (1 - colour_weight) * shadow - 2 * reddens
    mouth = cv2.GaussianBlur(
        line + redness - (0.8 - 0.5 * colour_weight) * light, (9, 3), 3, sigmaY=0.8
    )
    begins: _Plane = cv2.Sobel(mouth, -1, 1, 0, ksize=1, scale=2)
    return upper, lower, begins, -begins, 1.5 * line


def _smooth(image: _Plane) -> _Plane:
    return cv2.GaussianBlur(image, (7, 5), 2, sigmaY=0.8)


def _limited(values: _Plane, limit: float) -> _Plane:
    """Keep one strong edge, such as a tooth's, from outweighing the rest of the contour."""
    limited: _Plane = values / (1 + np.abs(values) * (1 / limit))
    return limited
