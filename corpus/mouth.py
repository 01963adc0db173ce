"""Finding the talker and the mouth's window, from a few frames of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from eigenlips.corpus import faces, head
from eigenlips.corpus.pictures import Image
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Window

DROP = 0.03j
"""From the lips' resting centre to the window's, in window widths: room for the jaw."""


@dataclass(frozen=True)
class Talker:
    """A face that can be followed, and where its mouth rests."""

    head: head.Head
    face: Window
    """The span of the pupils in the frame numbered `shown`."""
    shown: int
    lips: complex
    """In eye distances from between the pupils."""


def mouth_window(lips: complex, width: float) -> Window:
    """Return the window `width` eye distances wide round `lips`, in the face's terms."""
    return Window(lips + DROP * width, width)


def find_talker(greys: Sequence[Image], colours: Sequence[Image]) -> Talker | None:
    """Return the face in frames from all through a recording."""
    shown = len(greys) // 2
    for side in (72, 160):
        for rough in faces.detect_faces(greys[shown], side):
            follower = head.Head(rough.part(head.RIGID).crop(greys[shown], head.SIZE))
            places = [follower.find(grey, rough, far=False) for grey in greys]
            seen = [(p, g, c) for p, g, c in zip(places, greys, colours, strict=True) if p]
            if not seen:
                continue

            def mean(part: Window, size: tuple[int, int], which: int, seen=seen) -> Image:
                crops = [s[0].part(part).crop(s[which], size) for s in seen]
                return np.mean(crops, axis=0, dtype=np.float32).round().astype(np.uint8)

            eyes = faces.find_eyes(mean(faces.PORTRAIT, faces.PORTRAIT_SIZE, 2))
            lips = faces.find_lips(mean(eyes.part(faces.PORTRAIT), faces.PORTRAIT_SIZE, 2))
            patch = mean(eyes.part(head.RIGID), head.SIZE, 1)
            return Talker(head.Head(patch), rough.part(eyes), shown, lips)
    return None


def locate_mouth(image: Image, mouth: MouthSettings | None = None) -> Window | None:
    """Return the mouth's window in one RGB picture, or None if it shows no mouth.

    ``window.crop(image, (96, 72))`` is what a clip's frame would be, and
    ``window.to_source((96, 72))`` maps that crop's x and y back to the picture's.
    """
    talker = find_talker([np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)], [image])
    if talker is None:
        return None
    return talker.face.part(mouth_window(talker.lips, (mouth or MouthSettings()).width))
