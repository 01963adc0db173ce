"""A window's grey levels or colours, from a frame in whatever form it was decoded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import cv2
import numpy as np

from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.windows import Size, Window
from eigenlips.numerics.arrays import Floats

Frame = DecodedFrame | Image
"""A frame as it was decoded, or its (height, width, 3) RGB pixels."""

_FULL_RANGE = np.clip((np.arange(256) - 16) * 255 / 219, 0, 255).round().astype(np.uint8)
_BT601, _BT709 = (0.299, 0.114), (0.2126, 0.0722)  # the shares of red and blue in luma
_LUMA_SHARES = {1: _BT709, 2: _BT601, 5: _BT601, 6: _BT601}  # by FFmpeg's number for the space


def size_of(frame: Frame) -> Size:
    """Return a frame's width and height."""
    if isinstance(frame, DecodedFrame):
        return frame.frame.width, frame.frame.height
    return frame.shape[1], frame.shape[0]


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

    OpenCV's setting is the whole process's, and OpenCV crashes if it changes while another thread
    is at work. So only the main thread changes it: enter this before the others start.
    """
    before = cv2.getNumThreads()
    if before == 1 or threading.current_thread() is not threading.main_thread():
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
