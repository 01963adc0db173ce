"""Registering a face's eyes and nose to one picture of them.

This is inverse compositional Lucas-Kanade alignment (Baker & Matthews 2004) of shift, scale and
tilt, blind to brightness and contrast. It never looks at the lips or the jaw, so speech does not
move the crop. It is fifty times as quick as the mesh, and does not jitter.

A face is given by its `eyes`: the window that spans from one eye's centre to the other's.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.windows import Window
from eigenlips.numerics.arrays import Floats32

RIGID = Window(0.3j, 1.8)
"""From the brows to the nostrils, in eye distances from between the eyes."""
SIZE = (36, 24)

ROUGH = 0.7
"""The likeness from which a match is in the right place."""
CLOSE = 0.86
"""The likeness from which the head is also turned much as it is in the template."""

_SETTLED = 0.004  # of the patch's width: the step after which no other is needed
_MOST_STEPS = 12
_FLAT = 1e3  # the sum of squares under which a patch is only noise
_SLOPE_SHARE = 0.12  # the most of a likeness that may come from the slope of the light


class Match(NamedTuple):
    """Where a template fits a frame.

    Attributes
    ----------
    eyes : Window
    likeness : float
        The correlation with the template there, or 0 if it fits nowhere. Side light makes any two
        patches correlate, a face and a wall too, so its part in this is limited.
    pattern : ndarray, shape (864,)
        The pixels there, less their mean, as a unit vector.
    """

    eyes: Window
    likeness: float
    pattern: Floats32


def rigid_patch(grey: Image, eyes: Window) -> Image:
    """Return the part of a face that speech does not move."""
    return eyes.part(RIGID).crop(grey, SIZE)


class Template:
    """A face in one pose, known from its `rigid_patch`."""

    def __init__(self, patch: Image) -> None:
        self._patch = patch
        picture = patch.astype(np.float64)
        down, right = np.gradient(picture)
        y, x = np.indices(picture.shape) - (np.array(picture.shape)[:, None, None] - 1) / 2
        width = SIZE[0]
        motions = [right * width, down * width, right * x + down * y, down * x - right * y]
        centred = (picture - picture.mean()).ravel()
        lights = [centred, np.ones(x.size), x.ravel(), y.ravel()]
        basis = np.array([motion.ravel() for motion in motions] + lights)
        least_squares = np.linalg.solve(basis @ basis.T + 1e-6 * np.eye(len(basis)), basis)
        unit = centred / (np.linalg.norm(centred) + 1e-9)
        # One product gives the four motions, the gain, the projection on the template and the mean.
        rows = [*least_squares[:5], unit, np.full(x.size, 1 / x.size)]
        self._measure = np.array(rows, np.float32)
        slopes = np.array([axis.ravel() / np.linalg.norm(axis) for axis in (x, y)])
        detail = unit - slopes @ unit @ slopes
        detail /= np.linalg.norm(detail) + 1e-9
        self._detail_and_slopes = np.array([detail, *slopes], np.float32)

    def register(self, grey: Image, eyes: Window) -> Match:
        """Return the match that is reached from `eyes` in small steps."""
        region = eyes.part(RIGID)
        for _ in range(_MOST_STEPS):
            pixels = region.crop(grey, SIZE).ravel().astype(np.float32)
            x, y, scale, tilt, gain, along, mean = (self._measure @ pixels).tolist()
            if gain < 0.1 or abs(complex(scale, tilt)) > 0.5 * gain:
                return Match(eyes, 0.0, np.zeros_like(pixels))
            shift, stretch = complex(x, y) / gain, complex(scale, tilt) / gain
            across = region.across / (1 + stretch)
            region = Window(region.centre - across * shift, across)
            if abs(shift) + abs(stretch) / 3 < _SETTLED:
                break
        span = region.across / RIGID.across
        if abs(span / eyes.across - 1) > 0.4:
            return Match(eyes, 0.0, np.zeros_like(pixels))
        pixels -= mean
        along_detail, slope_x, slope_y = (self._detail_and_slopes @ pixels).tolist()
        energy = float(pixels @ pixels)
        contrast = math.sqrt(max(energy, _FLAT))
        detail = math.sqrt(max(energy - slope_x**2 - slope_y**2, _FLAT))
        likeness = min(along / contrast, along_detail / detail + _SLOPE_SHARE)
        found = Window(region.centre - span * RIGID.centre, span)
        return Match(found, likeness, pixels / contrast)

    def find_near(self, grey: Image, eyes: Window) -> Match:
        """Return the best match within about an eye distance of `eyes`."""
        match = self.register(grey, eyes)
        if match.likeness >= ROUGH + 0.1:
            return match
        searched = self._search(grey, eyes.part(RIGID), (2 * SIZE[0], 3 * SIZE[1]))
        return searched if searched.likeness > match.likeness else match

    def _search(self, grey: Image, middle: Window, size: tuple[int, int]) -> Match:
        """Slide the patch over an area of `size`, at its own scale, then register it."""
        area = Window(middle.centre, middle.across * size[0] / SIZE[0]).crop(grey, size)
        scores = cv2.matchTemplate(area, self._patch, cv2.TM_CCOEFF_NORMED)
        x, y = cv2.minMaxLoc(scores)[3]
        offset = complex(x - (size[0] - SIZE[0]) / 2, y - (size[1] - SIZE[1]) / 2) / SIZE[0]
        span = middle.across / RIGID.across
        return self.register(grey, Window(middle.at(offset) - span * RIGID.centre, span))
