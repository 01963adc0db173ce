"""One recording's steady mouth crops, made in one pass, with the damaged ones marked."""

import math
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.mouth.trajectories import Trajectory
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Window

BRIDGE = 0.4
"""Seconds for which the window is carried on while the head cannot be followed."""

SKIN = 150
"""The grey level of skin when the lighting is corrected."""

_SLACK = 0.002  # of the window's width: movement within this is taken for noise
_LIKE = 0.45  # the least correlation of a usable crop with the nearest sampled one
_SMEARED = 0.6  # horizontal edges over vertical ones; a mouth has 1.3 or more
_FULL_RANGE = np.clip((np.arange(256) - 16) * 255 / 219, 0, 255).round().astype(np.uint8)


def crop_pictures(
    pictures: Iterable[DecodedFrame],
    fps: float,
    trajectory: Trajectory,
    sample: Sequence[DecodedFrame],
    mouth: MouthSettings,
) -> Iterator[tuple[Image, NDArray[np.float64], bool]]:
    """Yield each frame's grey crop, its affine map to the frame, and whether it is usable."""
    seen = [(p, w) for p, w in zip(sample, trajectory.sampled, strict=True) if w]
    examples = [_crop(picture, window, mouth) for picture, window in seen]
    known = _KnownMouth(examples)
    gain = _lighting(examples) if mouth.correct_lighting else None
    steady = seen[0][1]
    for picture, window in _bridged(pictures, trajectory, round(BRIDGE * fps)):
        if window:
            slack = _SLACK * abs(window.across)
            steady = Window(
                _drag(steady.centre, window.centre, slack),
                _drag(steady.across, window.across, 2 * slack),
            )
        crop = _crop(picture, steady, mouth)
        usable = bool(window) and not picture.damaged and known.is_in(crop)
        if gain is not None:
            crop = np.asarray(cv2.multiply(crop, gain, dtype=cv2.CV_8U), np.uint8)
        yield crop, steady.to_source(mouth.size), usable


def _crop(picture: DecodedFrame, window: Window, mouth: MouthSettings) -> Image:
    crop = window.crop(picture.luma(), mouth.size)
    return np.asarray(cv2.LUT(crop, _FULL_RANGE), np.uint8) if picture.limited else crop


def _drag(held: complex, wanted: complex, slack: float) -> complex:
    """Move `held` no further than brings it within `slack`: a still head's crop is then still."""
    distance = abs(wanted - held)
    return held if distance <= slack else wanted - (wanted - held) * slack / distance


def _bridged(
    pictures: Iterable[DecodedFrame], trajectory: Trajectory, longest: int
) -> Iterator[tuple[DecodedFrame, Window | None]]:
    """Pair pictures with windows, drawing a line across gaps of up to `longest` frames."""
    before: Window | None = None
    gap: list[DecodedFrame] = []
    lost = False
    for index, picture in enumerate(pictures):
        window = None if picture.damaged else trajectory.follow(index, picture.luma())
        if window is None:
            gap.append(picture)
            lost = lost or len(gap) > longest
            if lost:
                yield from ((waiting, None) for waiting in gap)
                gap = []
            continue
        for step, waiting in enumerate(gap, start=1):
            share = step / (len(gap) + 1)
            ends = zip(before or window, window, strict=True)
            yield waiting, Window(*(a + (b - a) * share for a, b in ends))
        yield picture, window
        before, gap, lost = window, [], False
    yield from ((waiting, before) for waiting in gap)


class _KnownMouth:
    """Tells the mouth from a hand, a blank or garbage, which no decoder reports."""

    def __init__(self, examples: Sequence[Image]) -> None:
        # The sample may hold damage too: a smear, a faint example, or one that is like no other.
        shapes = np.array([shape for e in examples if (shape := _shape(e)) is not None])
        self._shapes, self._faintest = None, 0.0
        if len(shapes):
            contrasts = np.linalg.norm(shapes, axis=1) + 1e-6
            shapes /= contrasts[:, None]
            nearest = np.sort(shapes @ shapes.T, axis=1)[:, -2:][:, 0]
            self._faintest = 0.4 * float(np.median(contrasts))
            self._shapes = shapes * ((contrasts > self._faintest) & (nearest > _LIKE / 2))[:, None]

    def is_in(self, crop: Image) -> bool:
        shape = _shape(crop)
        if shape is None or self._shapes is None:
            return shape is not None
        contrast = math.sqrt(shape @ shape)
        return contrast > self._faintest and float((self._shapes @ shape).max()) > _LIKE * contrast


def _shape(crop: Image) -> NDArray[np.float32] | None:
    """Return a crop's coarse pattern, or None if it is blank or smeared downwards.

    Lips make horizontal edges, and a decoder that has lost its place draws vertical ones.
    """
    small = cv2.resize(cv2.resize(crop, (48, 36)), (24, 18))  # halving averages, and is quick
    lips = small[3:15, 5:19]
    down = cv2.norm(lips[1:], lips[:-1], cv2.NORM_L1)
    if down <= _SMEARED * cv2.norm(lips[:, 1:], lips[:, :-1], cv2.NORM_L1):
        return None
    thumb = cv2.resize(small, (8, 6), interpolation=cv2.INTER_AREA)
    return np.subtract(thumb, cv2.mean(thumb)[0], dtype=np.float32).ravel()


def _lighting(examples: Sequence[Image]) -> NDArray[np.float32]:
    """Return each pixel's gain, which brings the skin round the lips to one even level."""
    logs = np.log(np.mean(examples, axis=0) + 1)
    y, x = np.mgrid[-1 : 1 : logs.shape[0] * 1j, -1 : 1 : logs.shape[1] * 1j]
    plane = np.stack([np.ones_like(x), x, y], axis=-1)
    skin = ((x / 0.7) ** 2 + (y / 0.5) ** 2 > 1) & (x**2 + y**2 < 1.2)
    fit = np.linalg.lstsq(plane[skin], logs[skin])[0]
    return np.asarray(SKIN / np.exp(plane @ fit), np.float32)
