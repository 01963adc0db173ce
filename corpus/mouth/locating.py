"""Finding the talker and the mouth's window, from a few frames of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from eigenlips.corpus.faces import registration as head
from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.mouth import faces
from eigenlips.corpus.mouth.lips import measure_lips, search_lips
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Size, Window, whole
from eigenlips.errors import InputError

DROP = 0.03j
"""From the lips' resting centre to the window's, in window widths: room for the jaw."""

_USUAL_LIPS = Window(1.13j, 1)  # in eye distances from between the pupils
_PORTRAIT, _PORTRAIT_SIZE = Window(0.7j, 2.6), (112, 128)
_SPEAKING = 0.012  # the lips' change over and above the nose's, as a share of their brightness
# (where in the recording, the frame's side in pixels, tilt in radians), the cheapest first
_LOOKS = (
    (0.5, 64, 0.0),
    (0.2, 90, 0.0),
    *((when, side, 0.0) for side in (160, 320) for when in (0.5, 0.8)),
    *((0.5, 120, tilt) for tilt in (-0.35, 0.35)),
    *((when, 120, 0.0) for when in (0.05, 0.35, 0.65, 0.95)),
)
_QUICK = 2  # looks, after which footage of the lower face alone is considered


@dataclass(frozen=True)
class Talker:
    """A face that can be followed, and where its mouth rests."""

    head: head.Head
    faces: list[Window | None]
    """The span of the pupils in each of the frames that were searched."""
    lips: complex
    """In eye distances from between the pupils."""
    has_lips: bool = True
    """Whether anything there looks like lips."""


def mouth_window(lips: Window, width: float) -> Window:
    """Return the window, `width` eye distances wide, for lips of this centre and eye distance."""
    return lips.part(Window(DROP * width, width))


def find_mouth(
    greys: Sequence[Image], colours: Sequence[Image], width: float
) -> Talker | Window | None:
    """Return the talker in frames from all through a recording, or else a fixed window."""
    found: list[tuple[float, Talker]] = []
    proposed = None
    for number, (when, side, tilt) in enumerate(_LOOKS):
        if number == _QUICK and not found and (lips := search_lips(colours)):
            proposed = _within(mouth_window(lips, width), greys[0])
            if abs(lips.across) > 0.25 * min(greys[0].shape):  # a face so large is not missed
                break
        shown = int(when * len(greys))
        for rough in faces.detect_faces(greys[shown], side, tilt):
            known = (talker.faces[shown] for _, talker in found)
            if any(face and abs(face.relative(rough).centre) < 1 for face in known):
                continue
            if talker := _study_face(greys, colours, shown, rough):
                found.append((_claim(talker, greys), talker))
        if any(claim >= 1 for claim, _ in found):
            break
    if proposed and not any(talker.has_lips for _, talker in found):
        return proposed
    return max(found, key=lambda pair: pair[0])[1] if found else None


def mark_talker(greys: Sequence[Image], shown: int, face: Window, lips: complex) -> Talker:
    """Return the talker whose pupils and lips are given in the frame numbered `shown`."""
    places = _places(greys, shown, face)
    patch = mean_crop(greys, places, head.RIGID, head.SIZE)
    return Talker(head.Head(patch), places, face.relative(Window(lips, 1)).centre)


def locate_mouth(image: Image, mouth: MouthSettings | None = None) -> Window | None:
    """Return the mouth's window in one uint8 RGB picture, or None if it shows no mouth.

    ``window.crop(image, (96, 72))`` is framed as a clip is, and ``window.to_source((96, 72))``
    maps that crop's x and y back to the picture's.
    """
    image = np.ascontiguousarray(image)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(
            f"image must be uint8 (height, width, 3) RGB, not {image.dtype} {image.shape}."
        )
    width = (mouth or MouthSettings()).width
    grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
    found = find_mouth([grey], [image], width)
    if isinstance(found, Talker):
        face = found.faces[0]
        return face and mouth_window(face.part(Window(found.lips, 1)), width)
    return found


def mean_crop(
    images: Sequence[Image], places: Sequence[Window | None], part: Window, size: Size
) -> Image:
    """Return the mean picture of one `part` of the windows that were found."""
    mean = _crops(images, places, part, size).mean(axis=0, dtype=np.float32)
    return np.asarray(mean + 0.5, np.uint8)


def _crops(
    images: Sequence[Image], places: Sequence[Window | None], part: Window, size: Size
) -> Image:
    pairs = zip(images, places, strict=True)
    return np.array([place.part(part).crop(image, size) for image, place in pairs if place])


def _places(greys: Sequence[Image], shown: int, face: Window) -> list[Window | None]:
    """Return where the `face` of the frame numbered `shown` is in every frame."""
    known = head.Head(face.part(head.RIGID).crop(greys[shown], head.SIZE))
    return [face if i == shown else known.find(g, face, far=True) for i, g in enumerate(greys)]


def _study_face(
    greys: Sequence[Image], colours: Sequence[Image], shown: int, rough: Window
) -> Talker | None:
    """Find the pupils and the lips in the face's mean picture, which has no blinks or noise."""
    places = _places(greys, shown, rough)
    portrait = mean_crop(colours, places, _PORTRAIT, _PORTRAIT_SIZE)
    in_portrait = whole(portrait).part(_PORTRAIT.relative(Window(0, 1)))
    pupils, has_eyes = faces.find_pupils(portrait, in_portrait)
    lips = measure_lips(portrait, pupils.part(_USUAL_LIPS))
    centre = pupils.relative(lips.place).centre
    if not has_eyes and not (lips.likely and lips.width < 1.2 and abs(centre - 1.13j) < 0.3):
        return None  # two nostrils over a mouth pass for a face with the cascade
    places = [place and place.part(in_portrait.relative(pupils)) for place in places]
    patch = mean_crop(greys, places, head.RIGID, head.SIZE)
    return Talker(head.Head(patch), places, centre, lips.likely)


def _claim(talker: Talker, greys: Sequence[Image]) -> float:
    """Return how like a talker a face is: 1 or more if it is mostly there, and its lips move."""
    if len(greys) == 1:
        return 1 if talker.has_lips else 0.5
    changes = []
    for middle in (talker.lips, talker.lips - 0.6j):
        crops = _crops(greys, talker.faces, Window(middle, 0.9), (20, 10)).astype(np.float32) + 1
        crops /= crops.mean(axis=(1, 2), keepdims=True)
        changes.append(float(crops.std(axis=0).mean()))
    presence = sum(face is not None for face in talker.faces) / len(greys)
    speech = max(changes[0] - changes[1], 0) / _SPEAKING + 0.1
    return speech * presence**3 * (1 if talker.has_lips else 0.3)


def _within(window: Window, image: Image) -> Window:
    """Shrink a level window to the frame's size, if it is larger."""
    return Window(window.centre, min(abs(window.across), image.shape[1], image.shape[0] * 4 / 3))
