"""Where the lips are in footage of the lower face, which the face detector cannot use.

There are two cues: lips are redder than the skin, and a dark seam parts them.
Both cues compare a place with what lies above and below it, so the sides of the face and the
slope of the light count for nothing. Lengths are in eye distances, of which a mouth is about 0.8.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.mouth.patches import Map, Patch
from eigenlips.corpus.windows import Window, whole

_FACE_WIDTH = 1.95  # just above the mouth

_NEAR = Patch(2.0, 1.6, 40)
_CHEEKS = Patch(3.2, 0.5, 40)
_REDNESS = np.array([1, -1.8, 0.8], np.float32)  # of log R, G and B
_SEARCH_WIDTH = 144  # pixels


class _Guess(NamedTuple):
    """The most lip-like thing in part of a picture."""

    place: Window
    """Its centre, and the eye distance of its face."""
    width: float
    """In that eye distance."""
    likely: bool
    """Whether it has a seam, two like halves, and no colour that lips never have."""


def _measure_lips(image: Image, guess: Window) -> _Guess:
    """Find the lips in an RGB picture, near `guess`, whose width is the eye distance."""
    logs = _NEAR.logs(image, guess)
    redness, darkness = logs @ _REDNESS, -logs[..., 1]
    colour = _NEAR.blur(redness, 0.03, 0.08) - _NEAR.blur(redness, 0.03, 0.14)
    seam = _NEAR.blur(darkness, 0.03, 0.015) - _NEAR.blur(darkness, 0.03, 0.08)
    both = colour + 0.4 * seam
    red, dark = np.maximum(colour, 0), np.maximum(seam, 0)

    point = _NEAR.peak(_NEAR.blur(both, 0.25, 0.02), 0, 0.1, 0.2)
    level = _NEAR.climb(red + 0.8 * dark, point, 0.3, 0.11).imag
    middle = _NEAR.climb(red + 0.8 * dark, complex(point.real, level), 0.35, 0.17).real

    inner = np.abs(_NEAR.x - middle) < 0.3
    area = _NEAR.around(both, complex(middle, level), 1.2, 0.7)
    area = area - area.mean(axis=1, keepdims=True)
    likely = (
        (area * area[:, ::-1]).sum() > 0.3 * (area * area).sum()
        and _NEAR.along(dark, level, 0.06)[inner].mean() > 0.025
        and -0.005 < _NEAR.along(colour, level, 0.06)[inner].mean() < 0.3
    )
    profile = _NEAR.along(red + 0.25 * dark, level, 0.1)
    lit = np.clip(profile / (profile[inner].mean() + 1e-6) * 2.5 - 0.6, 0, 1)
    lit[np.abs(_NEAR.x - middle) < 0.2] = 1
    halves = (lit[_NEAR.x >= middle], lit[_NEAR.x < middle][::-1])
    width = sum(np.minimum.accumulate(half).sum() for half in halves) / _NEAR.density
    return _Guess(
        Window(guess.at(complex(middle, level)), guess.across), float(width), bool(likely)
    )


def search_lips(images: Sequence[Image]) -> Window | None:
    """Return the lips' centre and their face's eye distance, in RGB frames with no whole face."""
    frame = whole(images[0])
    height, width = images[0].shape[:2]
    size = (_SEARCH_WIDTH, round(_SEARCH_WIDTH * height / width))
    if not 0.2 < height / width < 5:
        return None
    small = np.array([frame.crop(image, size) for image in images])
    mean = small.mean(axis=0, dtype=np.float32)
    motion = _motion(small[..., 1], mean[..., 1])
    still = (mean * np.exp(-0.003 * motion[..., None])).astype(np.uint8)  # teeth must not part lips

    guesses = [_best_spot(still, motion, _SEARCH_WIDTH / 1.3**step) for step in range(8)]
    score, place = max(guesses, key=lambda guess: guess[0])
    for _ in range(4):
        lips = _measure_lips(still, place)
        place = Window(lips.place.centre, place.across * min(max(lips.width / 0.76, 0.6), 1.5))
    red, green, blue = np.median(place.crop(still, (16, 12)), axis=(0, 1))
    on_skin = red > 0.95 * max(green, blue)
    found = score > 0 and lips.likely and on_skin and abs(lips.width - 0.76) < 0.05
    if not found or not 0.1 < abs(place.across) / _SEARCH_WIDTH < 1.6:
        return None
    return frame.part(whole(still).relative(_scaled_by_cheeks(still, place)))


def _best_spot(still: Image, motion: Image, eyes: float) -> tuple[float, Window]:
    """Return the best place for a mouth of a face with this eye distance, and its score."""
    patch = Patch(still.shape[1] / eyes, still.shape[0] / eyes, 16)
    view = Window(whole(still).centre, eyes)
    logs = patch.logs(still, view)
    score = _spot(patch.blur(logs @ _REDNESS, 0.15, 0.07), 4, 9)
    score += 0.25 * _spot(patch.blur(-logs[..., 1], 0.15, 0.04), 2, 9)
    red, green, blue = np.moveaxis(logs, -1, 0)
    score *= patch.blur(red - np.maximum(green, blue), 0.4, 0.3) > -0.05  # skin
    score *= patch.blur(np.exp(patch.logs(motion, view)) - 15, 0.2, 0.1)
    # A nostril is like a small mouth, so size counts.
    return float(score.max()) * eyes**0.7, Window(view.at(patch.peak(score, 0, 1e3, 1e3)), eyes)


def _spot(values: Map, rise: int, reach: int) -> Map:
    """Return how far each value exceeds those `rise` above and below and `reach` to each side."""
    wide = cv2.copyMakeBorder(values, rise, rise, reach, reach, cv2.BORDER_REPLICATE)
    around = np.maximum(wide[: -2 * rise], wide[2 * rise :])[:, reach:-reach]
    beside = np.maximum(wide[:, : -2 * reach], wide[:, 2 * reach :])[rise:-rise]
    return np.asarray(np.maximum(values - np.maximum(around, beside), 0))


def _motion(frames: Image, mean: Map) -> Image:
    """Return each pixel's change, less what a shift of the whole picture or its light explains."""
    basis = np.array([cv2.Sobel(mean, -1, 1, 0), cv2.Sobel(mean, -1, 0, 1), mean]).reshape(3, -1)
    changes = (frames - mean).reshape(len(frames), -1)
    changes -= changes @ basis.T @ np.linalg.pinv(basis @ basis.T) @ basis
    return np.asarray(np.minimum(changes.std(axis=0) * 4, 255), np.uint8).reshape(mean.shape)


def _scaled_by_cheeks(still: Image, place: Window) -> Window:
    """Take the scale from the face's width, where its sides show: speech does not change that."""
    if abs(place.across) * _FACE_WIDTH > still.shape[1] * 1.05:
        return place
    logs = _CHEEKS.blur(_CHEEKS.logs(still, Window(place.at(-0.1j), place.across)), 0.03, 0.03)
    edges = np.linalg.norm(np.gradient(logs, axis=1), axis=2).mean(axis=0) + 1e-6
    left, right = (edges * np.exp(-8 * (_CHEEKS.x - x) ** 2) for x in (-0.95, 0.95))
    width = np.average(_CHEEKS.x, weights=right**4) - np.average(_CHEEKS.x, weights=left**4)
    trust = np.clip(min(left.max(), right.max()) / 0.01 - 1, 0, 1)
    return Window(place.centre, place.across * float((width / _FACE_WIDTH) ** trust))
