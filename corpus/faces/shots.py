"""Noticing that the face which is being followed has become someone else's.

Nothing here knows faces. A recording is split into shots wherever the head's picture changes at a
stroke or the face is lost. Two shots show one person if face, hair and clothes look alike anywhere
in them.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.faces.registration import Match
from eigenlips.corpus.media.frames import DecodedFrame
from eigenlips.corpus.pixels import crop_colour
from eigenlips.corpus.windows import Window
from eigenlips.numerics.arrays import Floats32

_BUST, _SIZE = Window(0.3j, 4.2), (40, 48)  # from the hair to the collar, relative to the eyes
_FACE = np.s_[9:29, 8:32]  # the part of that from the forehead to the nose
_STEADY = 0.95  # the correlation of the eyes and nose in two frames, from which there was no cut
_FACES_ALIKE = 0.55  # the least correlation of one person's face in two portraits
_BUSTS_ALIKE = 0.2  # ... and of the whole, less five times the difference in its colours
_EVERY = 1.0  # seconds between the portraits that are kept
_MOST_PORTRAITS = 24  # of a shot
_MOST_COMPARED = 40  # shots


class _Portrait(NamedTuple):
    face: Floats32  # its fine detail, as a unit vector
    bust: Floats32  # the same of the whole, more coarsely
    colours: Floats32  # the log colours of twenty large parts


@dataclass
class _Shot:
    start: int
    stop: int
    portraits: list[_Portrait] = field(default_factory=list)


class Shots:
    """The stretches of a recording in which one face was followed without a break."""

    def __init__(self, fps: float) -> None:
        self._every = max(1, round(_EVERY * fps))
        self._shots: list[_Shot] = []
        self._last: tuple[DecodedFrame, Match] | None = None

    def see(self, number: int, frame: DecodedFrame, match: Match) -> None:
        """Take note of the face in a frame. Call it in order, for the frames that have one."""
        last, self._last = self._last, (frame, match)
        if last is None:
            self._shots.append(_Shot(number, number + 1, [_portrait(frame, match.eyes)]))
            return
        shot = self._shots[-1]
        if shot.stop < number or float(last[1].pattern @ match.pattern) < _STEADY:
            before, after = _portrait(last[0], last[1].eyes), _portrait(frame, match.eyes)
            # A new pose shifts the eyes' window, so the old one is tried on this frame too.
            same = _one_person([before], [after])
            if not (same or _one_person([before], [_portrait(frame, last[1].eyes)])):
                shot.portraits.append(before)
                self._shots.append(_Shot(number, number + 1, [after]))
                return
        if (number - shot.start) % self._every == 0:
            shot.portraits.append(_portrait(frame, match.eyes))
            if len(shot.portraits) > _MOST_PORTRAITS:
                del shot.portraits[1::2]
        shot.stop = number + 1

    def strangers(self, in_view: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return which frames show another face than the one that is `in_view` most.

        Something large before the mouth makes a new shot too, so its frames must not count.
        """
        people: list[list[_Shot]] = []
        for shot in sorted(self._shots, key=lambda shot: shot.start - shot.stop):
            same, others = [], []
            for person in people:
                known = [portrait for s in person[:_MOST_COMPARED] for portrait in s.portraits]
                if _one_person(known, shot.portraits):
                    same += person
                else:
                    others.append(person)
            people = [*others, [*same, shot]]
        people.sort(key=lambda person: sum(in_view[s.start : s.stop].sum() for s in person))
        strange = np.zeros_like(in_view)
        for person in people[:-1]:
            for shot in person:
                strange[shot.start : shot.stop] = True
        return strange & in_view


def _portrait(frame: DecodedFrame, eyes: Window) -> _Portrait:
    pixels = crop_colour(frame, eyes.part(_BUST), _SIZE, rough=True)
    logs = np.log(pixels.astype(np.float32) + 20)
    grey = logs @ np.full(3, 1 / 3, np.float32)
    colours = cv2.resize(logs, (4, 5), interpolation=cv2.INTER_AREA).ravel()
    halved = np.asarray(cv2.resize(grey, None, fx=0.5, fy=0.5), np.float32)
    return _Portrait(_detail(grey[_FACE]), _detail(halved), np.asarray(colours, np.float32))


def _detail(grey: Floats32) -> Floats32:
    detail = (grey - cv2.GaussianBlur(grey, (0, 0), 3)).ravel()
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-6), np.float32)


def _one_person(some: list[_Portrait], others: list[_Portrait]) -> bool:
    faces, busts, colours = (np.array(part) for part in zip(*some, strict=True))
    for other in others:
        likeness = busts @ other.bust - 5 * np.abs(colours - other.colours).mean(axis=1)
        if ((faces @ other.face >= _FACES_ALIKE) & (likeness >= _BUSTS_ALIKE)).any():
            return True
    return False
