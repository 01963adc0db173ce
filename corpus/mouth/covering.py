"""Noticing the frames in which something hides the mouth.

The mesh's hidden features tell lips from a hand, but it is too slow for every frame. So a frame
whose thumbnail is much like one that the mesh has seen takes that one's verdict.
"""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.faces.drawn import LIKE_LIPS, SURELY_LIPS, lip_clearness, lip_likeness
from eigenlips.corpus.faces.mesh import Mesh
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.mouth.views import MouthView
from eigenlips.corpus.windows import Window
from eigenlips.numerics.arrays import Floats32

Flags = NDArray[np.bool_]

_THUMBNAIL = (8, 6)
_FAMILIAR = 0.25  # the distance between two thumbnails, over the usual one's length
_STARTLING = 0.35  # the distance from which the mesh runs even if it has only just run
_WARY = 0.17  # ... which is less for a while after lips that were not plain
_MOVING = 0.09  # the least mean distance from the known thumbnails, of a mouth that talks
_PAUSE = 0.2  # seconds
_FEW = 4  # looks, which are taken in any case until one is surely of lips
_REMEMBERED = 200  # thumbnails
_LIKE_NOTHING = np.inf  # fills a thumbnail that is to speak for no frame

_PLAIN = 0.08  # lips whose likeness to drawn ones is within this of the best are surely in view
_COVERED, _SUSPECT = 0.55, 0.8  # likenesses to those
_LESS_CLEAR = 0.15  # the fall in clearness, to under 0, from which a suspect frame is covered
_HIDDEN = -0.1  # the clearness under which it is covered even if it is not suspect
_BRIEF = 0.7  # seconds: a glimpse between two covers that is no longer than this is not used


class _Look(NamedTuple):
    """What is kept of one mesh."""

    features: Floats32
    likeness: float
    clearness: float
    number: int  # of the frame, or -1 for the typical picture


class MouthWatcher:
    """Sees a recording's frames in order, and then says in which the mouth was covered.

    Parameters
    ----------
    view : MouthView
    mesh : Mesh
        Of a typical picture of the mouth.
    examples : sequence of ndarray
        24×18 grey pictures of the mouth, from all through the recording.
    fps : float
    """

    def __init__(self, view: MouthView, mesh: Mesh, examples: Sequence[Image], fps: float) -> None:
        self._view, self._fps = view, fps
        thumbnails = np.array([_thumbnail(example) for example in examples])
        usual = np.median(thumbnails, axis=0)
        self._unit = float(np.linalg.norm(usual)) + 1e-6
        if np.linalg.norm(thumbnails - usual, axis=1).max() > _FAMILIAR * self._unit:
            usual[:] = _LIKE_NOTHING  # it may be a cover's, and the mesh the lips'
        self._thumbnails = usual[None]
        self._looks = [_look(mesh, -1)]
        self._verdicts: dict[int, int] = {}  # by frame: the number of the look that speaks for it
        self._distances: list[float] = []
        self._put_off: dict[int, Floats32] = {}
        self._rests_until = self._wary_until = 0.0

    def see(self, number: int, frame: DecodedFrame, window: Window, mouth: Image) -> None:
        """Take note of a frame, its window, and the 24×18 grey picture of its `mouth`."""
        thumbnail = _thumbnail(mouth)
        self._verdicts[number], distance = self._nearest(thumbnail)
        self._distances.append(distance)
        familiar = distance <= (_WARY if number < self._wary_until else _FAMILIAR)
        unsure = len(self._looks) < _FEW and (
            self._best_likeness() < SURELY_LIPS or self._best_clearness() < 0
        )
        # One poor look must not condemn every frame that is like it, so it is taken again.
        nearest = self._verdicts[number]
        if self._looks[nearest].clearness < 0 and number >= self._rests_until:
            self._thumbnails[nearest - len(self._looks)] = _LIKE_NOTHING
        elif familiar and not unsure:
            return
        self._put_off[number] = thumbnail
        if number < self._rests_until and distance <= _STARTLING:
            return
        look = _look(self._view.fit(frame, window), number)
        self._looks.append(look)
        if look.likeness < self._looks[0].likeness - 2 * _PLAIN:
            self._wary_until = number + _BRIEF * self._fps
        self._thumbnails = np.vstack([self._thumbnails[1 - _REMEMBERED :], thumbnail])
        self._rests_until = number + _PAUSE * self._fps
        while self._put_off:
            earlier, its_thumbnail = self._put_off.popitem()
            self._verdicts[earlier], _ = self._nearest(its_thumbnail)

    def repeat(self, number: int) -> None:
        """Take note of a frame that is all but the same as the one before it."""
        self._verdicts[number] = self._verdicts[number - 1]
        self._distances.append(self._distances[-1])
        if number - 1 in self._put_off:
            self._put_off[number] = self._put_off[number - 1]

    def saw_mouth(self) -> bool:
        """Whether lips were ever in view. What is only somewhat like lips must also move."""
        best = self._best_likeness()
        if best < LIKE_LIPS:
            return False
        if len(self._distances) < self._fps / 2:  # too few looks for one of them to be good
            return self._best_clearness() > _HIDDEN
        if self._best_clearness() < 0:
            return False
        return best >= SURELY_LIPS or fmean(self._distances) > _MOVING

    def hidden(self, n_frames: int) -> Flags:
        """Return the frames whose mouth is so like a cover that it matters not whose it is."""
        hidden = np.zeros(n_frames, bool)
        for number, verdict in self._verdicts.items():
            hidden[number] = self._looks[verdict].clearness < _HIDDEN
        return hidden

    def covered(self, ignored: Flags) -> Flags:
        """Return which frames are covered, among those that are not `ignored`.

        A broad smile is as unlike the resting lips as a finger's touch is, so a suspect frame
        counts only if it runs on to one that is plainly covered.
        """
        plainly, suspect = np.zeros((2, len(ignored)), bool)
        frames = [number for number in self._verdicts if not ignored[number]]
        if not frames:
            return plainly
        verdicts = [self._verdicts[number] for number in frames]
        counts = ~ignored[[look.number for look in self._looks]]
        counts[0] = 0 in verdicts or not ignored.any()  # the typical picture may be a stranger's
        if not counts.any():
            return plainly
        plainly[frames], suspect[frames] = (
            flags[verdicts] for flags in _judge(self._looks, counts)
        )
        covered = _gaps_closed(suspect | plainly, round(_BRIEF * self._fps))
        for start, stop in stretches(covered):
            covered[start:stop] = plainly[start:stop].any()
        return covered & ~ignored

    def _best_likeness(self) -> float:
        return max(look.likeness for look in self._looks)

    def _best_clearness(self) -> float:
        return max(look.clearness for look in self._looks)

    def _nearest(self, thumbnail: Floats32) -> tuple[int, float]:
        """Return the number of the look whose thumbnail is nearest, and the distance."""
        differences = self._thumbnails - thumbnail
        squares = np.vecdot(differences, differences)
        nearest = int(squares.argmin())
        forgotten = len(self._looks) - len(self._thumbnails)
        return forgotten + nearest, math.sqrt(squares[nearest]) / self._unit


def stretches(flags: Flags) -> list[list[int]]:
    """Return the start and the stop of each run of true `flags`."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    runs: list[list[int]] = edges.reshape(-1, 2).tolist()
    return runs


def _judge(looks: Sequence[_Look], counts: Flags) -> tuple[Flags, Flags]:
    """Return which looks are plainly of a cover, and which are suspect, of those that count.

    Each is compared with the plainest of them, and with the drawings.
    """
    features, likeness, clearness, _ = (np.array(part) for part in zip(*looks, strict=True))
    unclear = clearness < min(0, clearness[counts].max() - _LESS_CLEAR)
    best = likeness[counts & ~unclear].max()
    plain = counts & ~unclear & (likeness >= best - _PLAIN)
    # The first is of a mean picture, in which a passing hand leaves a ghost.
    plain[0] &= best <= likeness[0] + _PLAIN / 2
    like_own_lips = (features @ features[plain][:_REMEMBERED].T).max(axis=1)
    suspect = counts & (like_own_lips < _SUSPECT)
    hidden = unclear & (suspect | (clearness < _HIDDEN))
    suspect[0] = False
    return counts & (hidden | (like_own_lips < _COVERED)), suspect


def _gaps_closed(flags: Flags, longest: int) -> Flags:
    closed = flags.copy()
    for start, stop in stretches(~flags):
        if start > 0 and stop < len(flags) and stop - start <= longest:
            closed[start:stop] = True
    return closed


def _look(mesh: Mesh, number: int) -> _Look:
    return _Look(mesh.lip_features, lip_likeness(mesh), lip_clearness(mesh), number)


def _thumbnail(mouth: Image) -> Floats32:
    """Return where a picture has horizontal edges, which speech changes less than its shades."""
    edges = np.sqrt(cv2.absdiff(mouth[1:], mouth[:-1]), dtype=np.float32)
    small = cv2.resize(edges, _THUMBNAIL, interpolation=cv2.INTER_AREA)
    return np.asarray(small.ravel() / math.sqrt(cv2.mean(mouth)[0] + 20), np.float32)
