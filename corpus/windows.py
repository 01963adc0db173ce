"""Tilted rectangles in a frame, and the pixels inside them.

Points are complex numbers, x + iy, with y downwards and pixel centres at whole numbers. One
multiplication then turns and scales.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.numerics.arrays import Floats

Size = tuple[int, int]
"""Width and height."""

Points = NDArray[np.complex128]

Frame = DecodedFrame | Image
"""A frame as it was decoded, or its (height, width, 3) RGB pixels."""

_FULL_RANGE = np.clip((np.arange(256) - 16) * 255 / 219, 0, 255).round().astype(np.uint8)
_BT601, _BT709 = (0.299, 0.114), (0.2126, 0.0722)  # the shares of red and blue in luma
_LUMA_SHARES = {1: _BT709, 2: _BT601, 5: _BT601, 6: _BT601}  # by FFmpeg's number for the space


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


def size_of(frame: Frame) -> Size:
    """Return a frame's width and height."""
    if isinstance(frame, DecodedFrame):
        return frame.frame.width, frame.frame.height
    return frame.shape[1], frame.shape[0]


def is_inside(point: complex, size: Size) -> bool:
    """Whether a point lies in a frame of this `size`."""
    return -1 <= point.real <= size[0] and -1 <= point.imag <= size[1]


def as_xy(points: Points) -> NDArray[np.float32]:
    """Return complex points with a last axis of x and y."""
    return np.stack([points.real, points.imag], axis=-1).astype(np.float32)


def grey_of(frame: Frame) -> Image:
    """Return a frame's brightness, in whatever range it comes."""
    if isinstance(frame, DecodedFrame):
        return frame.luma()
    return np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), np.uint8)


def crop_grey(frame: Frame, window: Window, size: Size, *, rough: bool = False) -> Image:
    """Return a window's (height, width) grey levels, from 0 to 255."""
    crop = window.crop(grey_of(frame), size, rough=rough)
    if isinstance(frame, DecodedFrame) and frame.limited:
        return np.asarray(cv2.LUT(crop, _FULL_RANGE), np.uint8)
    return crop


def crop_colour(frame: Frame, window: Window, size: Size, *, rough: bool = False) -> Image:
    """Return a window's (height, width, 3) RGB pixels.

    Ordinary video is cropped before its colours are converted, which in HD is far quicker.
    """
    if not isinstance(frame, DecodedFrame):
        return window.crop(frame, size, rough=rough)
    decoded = frame.frame
    shares = _LUMA_SHARES.get(int(decoded.colorspace))
    ordinary = decoded.format.name == "yuv420p" and frame.tone_curve is None
    if not ordinary or not shares or decoded.planes[0].line_size < 0:
        return window.crop(frame.rgb(), size, rough=rough)
    in_chroma = Window((window.centre - 0.5 - 0.5j) / 2, window.across / 2)
    half = (size[0] // 2, size[1] // 2) if size[0] % 2 == size[1] % 2 == 0 else size
    planes = [window.crop(frame.luma(), size, rough=rough)]
    for plane in decoded.planes[1:]:
        shape, strides = (plane.height, plane.width), (plane.line_size, 1)
        chroma: Image = np.ndarray(shape, np.uint8, memoryview(plane), 0, strides)
        small = in_chroma.crop(chroma, half, rough=rough)
        planes.append(np.asarray(cv2.resize(small, size), np.uint8))
    return np.asarray(cv2.transform(cv2.merge(planes), _to_rgb(*shares, frame.limited)), np.uint8)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep OpenCV from sharing out tiny images among cores that are busy already.

    OpenCV's setting is the whole process's, and may not be changed while other threads use it. So
    enter this before they start: inside them, it then changes nothing.
    """
    before = cv2.getNumThreads()
    if before == 1:
        yield
        return
    cv2.setNumThreads(0)  # after 1, macOS would still report all its cores to the test above
    try:
        yield
    finally:
        cv2.setNumThreads(before)


@cache
def _to_rgb(red: float, blue: float, limited: bool) -> Floats:
    """Return the (3, 4) affine map from Y, Cb and Cr to R, G and B."""
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    if limited:
        to_yuv *= np.array([[219], [224], [224]]) / 255
    to_rgb = np.linalg.inv(to_yuv)
    return np.column_stack([to_rgb, -to_rgb @ [16 if limited else 0, 128, 128]])
