"""Tilted rectangles in a frame.

Points are complex numbers, x + iy, with y downwards and pixel centres at whole numbers. One
multiplication then turns and scales.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import Image
from eigenlips.numerics.arrays import Floats

Size = tuple[int, int]
"""Width and height."""

Points = NDArray[np.complex128]


class Window(NamedTuple):
    """A place, a size and a tilt in a frame. Points are complex: x + iy, with y downwards.

    Attributes
    ----------
    centre : complex
    across : complex
        From the middle of the left side to the middle of the right.

    Examples
    --------
    >>> window = Window(centre=100 + 50j, across=40)
    >>> window.at(0.5)
    (120+50j)
    >>> window.crop(np.zeros((288, 360), np.uint8), (96, 72)).shape
    (72, 96)
    """

    centre: complex
    across: complex

    def at(self, point: complex) -> complex:
        """Return where in the frame a point of the window is.

        Parameters
        ----------
        point : complex
            In window widths from the centre.

        Returns
        -------
        complex
        """
        return self.centre + self.across * point

    def part(self, inner: "Window") -> "Window":
        """Return in the frame's terms a window that is given in this one's.

        Parameters
        ----------
        inner : Window
            In this window's widths, from its centre.

        Returns
        -------
        Window
        """
        return Window(self.centre + self.across * inner.centre, self.across * inner.across)

    def relative(self, other: "Window") -> "Window":
        """Return another window in this one's terms: the inverse of `part`.

        Parameters
        ----------
        other : Window

        Returns
        -------
        Window
        """
        return Window((other.centre - self.centre) / self.across, other.across / self.across)

    def to_source(self, size: Size) -> Floats:
        """Return the affine map from the x and y of a crop to the frame's.

        Parameters
        ----------
        size : tuple of int
            The crop's width and height.

        Returns
        -------
        ndarray, shape (2, 3)
        """
        step = self.across / size[0]
        corner = self.centre - step * complex(size[0] - 1, size[1] - 1) / 2
        x, y = step.real, step.imag
        return np.array((x, -y, corner.real, y, x, corner.imag)).reshape(2, 3)

    def crop(self, image: Image, size: Size, *, rough: bool = False) -> Image:
        """Return the window's pixels, averaged where the image has finer ones.

        Parameters
        ----------
        image : ndarray of uint8, shape (height, width) or (height, width, 3)
            Its edge is repeated where the window runs off it.
        size : tuple of int
            The crop's width and height. The width spans the window.
        rough : bool
            Whether to skip about every other row and column, where the image has many to spare.

        Returns
        -------
        ndarray of uint8, shape (size[1], size[0]) or (size[1], size[0], 3)
        """
        step = abs(self.across) / size[0]
        fine = min(4, int((step / 2 if rough else step) + 0.6)) or 1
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
    """Return the window that spans from `left` to `right`."""
    return Window((left + right) / 2, right - left)


def spanning(size: Size) -> Window:
    """Return the window that spans the width of a frame of this `size`."""
    return Window(complex(size[0] - 1, size[1] - 1) / 2, size[0])


def whole(image: Image) -> Window:
    """Return the window that spans an image's width."""
    return spanning((image.shape[1], image.shape[0]))


def window_of(to_source: NDArray[np.floating], size: Size) -> Window:
    """Return the window whose `Window.to_source` for a crop of `size` is the given map."""
    step, _, corner = (complex(x, y) for x, y in to_source.T.tolist())
    return Window(corner + step * spanning(size).centre, step * size[0])


def is_inside(point: complex, size: Size) -> bool:
    """Whether a point lies in a frame of this `size`."""
    return -1 <= point.real <= size[0] and -1 <= point.imag <= size[1]


def as_xy(points: Points) -> NDArray[np.float32]:
    """Return complex points with a last axis of x and y."""
    return np.stack([points.real, points.imag], axis=-1).astype(np.float32)
