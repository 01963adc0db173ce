"""Following a head from frame to frame, by registering its eyes and nose to one picture of them.

This is inverse compositional Lucas-Kanade alignment (Baker & Matthews 2004) of shift, scale and
tilt, blind to brightness and contrast. It never looks at the lips or the jaw, so speech does not
move the crop, and it always compares with the same picture, so the crop does not drift.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.windows import Window

RIGID = Window(0.3j, 1.8)
"""From the brows to the nostrils, in eye distances from between the pupils."""
SIZE = (36, 24)

LIKE = 0.7
"""The correlation with the picture from which a face near the talker's place is the talker's."""
_SAME = 0.92  # ... and from which a face anywhere is
_SETTLED = 0.004  # of the patch's width: the step after which no other is needed
_MOST_STEPS = 12


class Head:
    """A talker's face, known from a grey `patch` of its `RIGID` part."""

    def __init__(self, patch: NDArray[np.uint8]) -> None:
        self._patch = patch
        picture = patch.astype(np.float64)
        down, right = np.gradient(picture)
        y, x = np.indices(picture.shape) - (np.array(picture.shape)[:, None, None] - 1) / 2
        width = SIZE[0]
        motions = [right * width, down * width, right * x + down * y, down * x - right * y]
        centred = (picture - picture.mean()).ravel()
        self._norm = float(np.linalg.norm(centred)) + 1e-9
        lights = [centred, np.ones(x.size), x.ravel(), y.ravel()]
        basis = np.array([motion.ravel() for motion in motions] + lights)
        solve = np.linalg.pinv(basis @ basis.T, hermitian=True) @ basis
        rows = [*solve[:5], centred / self._norm, np.full(x.size, x.size**-0.5)]
        self._measure = np.array(rows, np.float32)

    def follow(self, grey: NDArray[np.uint8], face: Window) -> tuple[Window, float]:
        """Return where the face is, starting from `face`, and its correlation with the patch."""
        region, likeness = face.part(RIGID), 0.0
        for _ in range(_MOST_STEPS):
            pixels = region.crop(grey, SIZE).ravel().astype(np.float32)
            x, y, scale, tilt, gain, along, level = (self._measure @ pixels).tolist()
            likeness = along / math.sqrt(max(float(pixels @ pixels) - level * level, 1e3))
            if gain < 0.1:
                return face, 0.0
            shift, stretch = complex(x, y) / gain, complex(scale, tilt) / gain
            if abs(stretch) > 0.5:
                return face, 0.0
            across = region.across / (1 + stretch)
            region = Window(region.centre - across * shift, across)
            if abs(shift) + abs(stretch) / 3 < _SETTLED:
                break
        eyes = region.across / RIGID.across
        if abs(eyes / face.across - 1) > 0.4:
            return face, 0.0
        return Window(region.centre - eyes * RIGID.centre, eyes), likeness

    def find(self, grey: NDArray[np.uint8], face: Window, *, far: bool) -> Window | None:
        """Return the talker's face: at `face`, near it or, if `far`, anywhere in the frame."""
        found, likeness = self.follow(grey, face)
        if likeness >= _SAME:
            return found
        if likeness < LIKE + 0.1:
            found, likeness = self._search(grey, face.part(RIGID), (2, 3), face)
        if likeness >= LIKE:
            return found
        if far:
            height, width = grey.shape
            step = abs(face.across) * RIGID.across.real
            whole = Window(complex(width, height) / 2, face.across * RIGID.across)
            found, likeness = self._search(grey, whole, (width / step, 1.5 * height / step), face)
            if likeness >= _SAME - 0.05:
                return found
        return None

    def _search(
        self, grey: NDArray[np.uint8], middle: Window, times: tuple[float, float], face: Window
    ) -> tuple[Window, float]:
        """Slide the patch over an area `times` as wide and high as `middle`, then register it."""
        size = (round(SIZE[0] * max(1, times[0])), round(SIZE[1] * max(1, times[1])))
        area = Window(middle.centre, middle.across * size[0] / SIZE[0]).crop(grey, size)
        scores = cv2.matchTemplate(area, self._patch, cv2.TM_CCOEFF_NORMED)
        x, y = cv2.minMaxLoc(scores)[3]
        offset = complex(x - (size[0] - SIZE[0]) / 2, y - (size[1] - SIZE[1]) / 2) / SIZE[0]
        return self.follow(
            grey, Window(middle.at(offset) - face.across * RIGID.centre, face.across)
        )
