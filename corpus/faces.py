"""Faces in a frame, and the pupils and the mouth in a face."""

import threading
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.windows import Window, between

PORTRAIT = Window(0.7j, 2.4)
"""From the brows to the chin, in eye distances from between the pupils."""
PORTRAIT_SIZE = (96, 104)

_EYES_IN_BOX = Window(-0.11j, 0.39)
_UNIT = PORTRAIT_SIZE[0] / PORTRAIT.across.real  # a portrait's pixels to an eye distance
_Y, _X = np.indices(PORTRAIT_SIZE[::-1], np.float32)
_POINTS = (_X - _X.mean() + 1j * (_Y - _Y.mean())) / _UNIT + PORTRAIT.centre

_cascades = threading.local()  # OpenCV's detectors cannot be shared between threads


def detect_faces(grey: NDArray[np.uint8], side: int) -> list[Window]:
    """Return roughly where the eyes of each face are, with the frame reduced to `side` pixels."""
    if not hasattr(_cascades, "face"):
        xml = (Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml").read_text()
        storage = cv2.FileStorage(xml, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        _cascades.face = cv2.CascadeClassifier()  # by its path, it fails on Windows with accents
        _cascades.face.read(storage.getFirstTopLevelNode())
    height, width = grey.shape
    step = max(1, min(height, width) / side)
    whole = Window(complex(width - 1, height - 1) / 2, width)
    size = (round(width / step), round(height / step))
    boxes = _cascades.face.detectMultiScale(whole.crop(grey, size), 1.15, 2)
    step = width / size[0]
    found = [Window(complex(x + w / 2, y + h / 2) * step, w * step) for x, y, w, h in boxes]
    return sorted((box.part(_EYES_IN_BOX) for box in found), key=lambda f: -abs(f.across))


def find_eyes(portrait: NDArray[np.uint8]) -> Window:
    """Return the span of the pupils of an RGB portrait, in the terms of the rough face."""
    red = np.log(portrait[..., 0].astype(np.float32) + 16)
    dark = _blur(red, 0.14) - _blur(red, 0.05)
    pupils = []
    for guess in (-0.5, 0.5):
        start = _POINTS.flat[np.argmax(dark * _bell(guess, 0.2, 0.16))]
        pupils.append(_centre(np.maximum(dark, 0), start, 0.1, 0.08))
    return between(*pupils)


def find_lips(portrait: NDArray[np.uint8]) -> complex:
    """Return the centre of the lips of an RGB portrait, in eye distances from between the eyes."""
    logs = np.log(portrait.astype(np.float32) + 16)
    redness = logs[..., 0] - 2 * logs[..., 1] + logs[..., 2] * 0.7
    ridge = _blur(redness, 0.15, 0.05) - _blur(redness, 0.2, 0.25)
    start = _POINTS.flat[np.argmax(ridge * _bell(1.15j, 0.2, 0.3))]
    lips = np.maximum(redness - np.median(redness[60:96, 20:76]), 0)
    return _centre(lips**2, start, 0.45, 0.2)


def _blur(image: NDArray[np.float32], x: float, y: float | None = None) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), x * _UNIT, sigmaY=(y or x) * _UNIT))


def _bell(centre: complex, x: float, y: float) -> NDArray[np.float32]:
    across = np.exp(-0.5 * ((_POINTS[0].real - centre.real) / x) ** 2)
    down = np.exp(-0.5 * ((_POINTS[:, 0].imag - centre.imag) / y) ** 2)
    return np.asarray(np.outer(down, across), np.float32)


def _centre(mass: NDArray[np.float32], point: complex, x: float, y: float) -> complex:
    """Climb to the centre of the `mass` near `point`, by mean shift."""
    for _ in range(6):
        weights = mass * _bell(point, x, y) + 1e-12
        point = complex((weights * _POINTS).sum() / weights.sum())
    return point
