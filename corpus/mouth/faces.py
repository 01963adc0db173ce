"""Faces in a frame, by OpenCV's Haar cascades, and the pupils in a face."""

import threading
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.mouth.patches import Patch
from eigenlips.corpus.windows import Window, between, whole

_FACE, _EYE = "frontalface_alt2", "eye"
_EYES_IN_BOX = Window(-0.1j, 0.35)
_EYES = Patch(2.2, 1.0, 40)

_loaded = threading.local()  # OpenCV's detectors cannot be shared between threads


def detect_faces(grey: Image, side: int, tilt: float = 0) -> list[Window]:
    """Return roughly the span of the pupils of each face, the largest first.

    The frame is first turned by `tilt` radians, and reduced until its shorter side is `side`.
    """
    height, width = grey.shape
    step = max(0.5, min(height, width) / side, max(height, width) / side / 4)
    size = (max(1, round(width / step)), max(1, round(height / step)))
    frame = Window(whole(grey).centre, width * np.exp(1j * tilt))
    faces = []
    for box in _boxes(_FACE, grey, frame, size, 1.15, 1):
        # A second, finer look: a true face answers at many places and sizes, a false one at few.
        hits = _boxes(_FACE, grey, box.part(Window(0, 1.4)), (40, 40), 1.08, 0, (22, 36))
        if len(hits) >= 3:
            faces.append(Window(*np.mean(hits, axis=0).tolist()).part(_EYES_IN_BOX))
    return sorted(faces, key=lambda face: -abs(face.across))


def find_pupils(image: Image, face: Window) -> tuple[Window, bool]:
    """Return the pupils' span for a rough `face` in an RGB picture, and whether it has eyes."""
    red = _EYES.logs(image, face)[..., 0]  # in red, skin is lightest against an iris
    red = np.asarray(cv2.morphologyEx(red, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))  # glints
    dark = np.maximum(_EYES.blur(red, 0.085, 0.085) - _EYES.blur(red, 0.03, 0.03), 0)
    green = np.ascontiguousarray(image[..., 1])
    pupils, votes = [], 0
    for side in (-0.5, 0.5):
        hits = _eyes(green, face.part(Window(side, 1.1)))
        votes += len(hits)
        if len(hits) >= 4:  # brows and spectacles are dark too, but the cascade knows an eye
            centres = np.array([face.relative(hit).centre for hit in hits])
            near = complex(np.median(centres.real), np.median(centres.imag))
            start = _EYES.peak(dark, near, 0.05, 0.06)
        else:
            start = _EYES.peak(dark, side, 0.2, 0.1)
        pupils.append(_EYES.climb(dark, start, 0.05, 0.07))
    eyes = between(*pupils)
    return face.part(eyes) if abs(eyes.across - 1) < 0.5 else face, votes >= 16


def is_eye(grey: Image, place: Window) -> bool:
    """Whether what is at `place`, about its width across, is an eye, which can pass for lips."""
    areas = (place.part(Window(0, times)) for times in (1.6, 2.4))
    return any(len(_eyes(grey, area)) >= 20 for area in areas)


def _eyes(grey: Image, area: Window) -> list[Window]:
    return _boxes(_EYE, grey, area, (44, 44), 1.15, 0, (20, 32))


def _boxes(
    kind: str,
    grey: NDArray[np.uint8],
    area: Window,
    size: tuple[int, int],
    growth: float,
    neighbours: int,
    sides: tuple[int, int] = (0, 0),
) -> list[Window]:
    """Run a cascade over `area`, reduced to `size`, for boxes whose sides lie in `sides`."""
    if not hasattr(_loaded, kind):
        # Read from memory: on Windows, OpenCV cannot open a path with accents.
        xml = (Path(cv2.__file__).parent / "data" / f"haarcascade_{kind}.xml").read_text("utf-8")
        storage = cv2.FileStorage(xml, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        setattr(_loaded, kind, cv2.CascadeClassifier())
        getattr(_loaded, kind).read(storage.getFirstTopLevelNode())
    boxes = getattr(_loaded, kind).detectMultiScale(
        area.crop(grey, size), growth, neighbours, minSize=sides[:1] * 2, maxSize=sides[1:] * 2
    )
    middle = complex(*size) / 2
    return [
        area.part(Window((complex(x + w / 2, y + h / 2) - middle) / size[0], w / size[0]))
        for x, y, w, h in sorted(np.asarray(boxes).tolist())  # threads find them in any order
    ]
