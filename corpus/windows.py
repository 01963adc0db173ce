"""Tilted rectangles in a frame, and the pixels inside them.

Points are complex numbers, x + iy, with y downwards and pixel centres at whole numbers. One
multiplication then turns and scales.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int]
"""Width and height."""


class Window(NamedTuple):
    """A place, a size and a tilt in a frame."""

    centre: complex
    across: complex
    """From the middle of the left side to the middle of the right."""

    def at(self, point: complex) -> complex:
        """Return the frame's point that lies `point` widths from the centre."""
        return self.centre + self.across * point

    def part(self, inner: "Window") -> "Window":
        """Return in the frame's terms a window given in this one's."""
        return Window(self.centre + self.across * inner.centre, self.across * inner.across)

    def relative(self, other: "Window") -> "Window":
        """Return `other` in this window's terms: the inverse of `part`."""
        return Window((other.centre - self.centre) / self.across, other.across / self.across)

    def to_source(self, size: Size) -> NDArray[np.float64]:
        """Return the (2, 3) affine map from the x and y of a crop of `size` to the frame's."""
        step = self.across / size[0]
        corner = self.centre - step * complex(size[0] - 1, size[1] - 1) / 2
        x, y = step.real, step.imag
        return np.array((x, -y, corner.real, y, x, corner.imag)).reshape(2, 3)

    def crop(self, image: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
        """Return the window's pixels at `size`, averaged where the frame has finer ones."""
        fine = min(4, int(abs(self.across) / size[0] + 0.6)) or 1
        large = (size[0] * fine, size[1] * fine)
        pixels = cv2.warpAffine(
            image,
            self.to_source(large),
            large,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if fine > 1:
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        return np.asarray(pixels, np.uint8)


def between(left: complex, right: complex) -> Window:
    """Return the window that spans from `left` to `right`. A face's spans its pupils."""
    return Window((left + right) / 2, right - left)


def whole(image: NDArray[np.uint8]) -> Window:
    """Return the window that spans a picture's width."""
    return Window(complex(image.shape[1] - 1, image.shape[0] - 1) / 2, image.shape[1])
