"""One recording's steady mouth crops, made in one pass, and what is wrong with any of them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.mouth.covering import MouthWatcher, stretches
from eigenlips.corpus.mouth.trajectories import Trajectory
from eigenlips.corpus.mouth.views import MouthView, holds_mouth
from eigenlips.corpus.pixels import crop_grey
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Size, Window
from eigenlips.numerics.arrays import Floats32

BRIDGE = 0.4
"""Seconds for which the window is carried on while the head cannot be followed."""

SKIN = 150
"""The grey level of skin when the lighting is corrected."""

_SLACK = 0.002  # of the window's width: movement within this is taken for noise
_SMEARED = 0.6  # in grain; a mouth has 1.3 or more
_FADED, _RECOVERED = 0.25, 0.6  # of the usual contrast
_UNCHANGED = 0.35  # the difference of two crops, over the mouth's own contrast
_AROUND_LIPS = (0.65, 0.5)  # eye distances to each side, and up and down


class Crop(NamedTuple):
    """One frame's mouth.

    Attributes
    ----------
    frame : DecodedFrame
    window : Window
        Steadied. Where the mouth is not known, it is the last that was.
    image : ndarray of uint8, shape (height, width)
    intact : bool
        False if the frame is already known to be of no use. `Cropper.findings` knows more.
    """

    frame: DecodedFrame
    window: Window
    image: Image
    intact: bool


@dataclass(frozen=True)
class Findings:
    """What is wrong with a recording's crops. Each array has a flag for each frame.

    Attributes
    ----------
    missed : bool
        Whether the window seems never to hold a mouth.
    damaged : ndarray
        By the decoder's report, or since the frame has faded or the crop is smeared.
    lost : ndarray
        The talker's face is not found.
    covered : ndarray
    stranger : ndarray
        The face is another person's.
    """

    missed: bool
    damaged: NDArray[np.bool_]
    lost: NDArray[np.bool_]
    covered: NDArray[np.bool_]
    stranger: NDArray[np.bool_]

    @property
    def usable(self) -> NDArray[np.bool_]:
        """The frames with none of these faults."""
        return ~(self.damaged | self.lost | self.covered | self.stranger)

    def as_facts(self) -> dict[str, object]:
        """Return them as JSON, with each array as the starts and stops of its stretches."""
        kinds = ("damaged", "lost", "covered", "stranger")
        return {"missed": self.missed} | {kind: stretches(getattr(self, kind)) for kind in kinds}


class Cropper:
    """Cuts the crops along a trajectory. Run `crops` to its end, then ask for the `findings`."""

    def __init__(
        self,
        trajectory: Trajectory,
        sample: Sequence[DecodedFrame],
        mouth: MouthSettings,
        fps: float,
    ) -> None:
        self._trajectory, self._size = trajectory, mouth.size
        self._bridge = round(BRIDGE * fps)
        seen = [(f, window) for f, window in zip(sample, trajectory.sampled, strict=True) if window]
        self._first_window = seen[0][1]
        step = 1 if mouth.correct_lighting else 2
        examples = [crop_grey(frame, window, mouth.size) for frame, window in seen[::step]]
        self._gain = _lighting(examples) if mouth.correct_lighting else None
        self._mouth = _around_lips(trajectory.view, mouth.size)
        reduced = [_reduced(example[self._mouth]) for example in examples]
        self._watcher = MouthWatcher(trajectory.view, trajectory.mesh, reduced, fps)
        self._usual_contrast = float(np.median([_contrast(frame) for frame in sample]))
        self._smeared = min(_SMEARED, max(map(_grain, reduced)) / 2)  # a goatee has upright edges
        usual = np.median([np.std(small) for small in reduced])
        self._unchanged = _UNCHANGED * float(usual) * math.sqrt(examples[0][self._mouth].size)
        self._examined: Image | None = None
        self._damaged: list[bool] = []
        self._lost: list[bool] = []

    def crops(self, frames: Iterable[DecodedFrame]) -> Iterator[Crop]:
        """Yield each frame's crop."""
        steady = self._first_window
        checked = _marking_fades(frames, self._usual_contrast)
        for number, (frame, window) in enumerate(_bridged(checked, self._trajectory, self._bridge)):
            if window:
                slack = _SLACK * abs(window.across)
                steady = Window(
                    _drag(steady.centre, window.centre, slack),
                    _drag(steady.across, window.across, 2 * slack),
                )
            image = crop_grey(frame, steady, self._size)
            self._examine(number, frame, steady if window else None, image[self._mouth])
            if self._gain is not None:
                image = np.asarray(cv2.multiply(image, self._gain, dtype=cv2.CV_8U), np.uint8)
            yield Crop(frame, steady, image, bool(window) and not self._damaged[-1])

    def _examine(
        self, number: int, frame: DecodedFrame, window: Window | None, mouth: Image
    ) -> None:
        """Note what is wrong with a frame. A mouth that has hardly changed is judged as before."""
        self._lost.append(window is None and not frame.damaged)
        if window is None or frame.damaged:
            self._damaged.append(frame.damaged)
            self._examined = None
        elif self._examined is not None and cv2.norm(mouth, self._examined) < self._unchanged:
            self._damaged.append(self._damaged[-1])
            self._watcher.repeat(number)
        else:
            reduced = _reduced(mouth)
            self._damaged.append(_grain(reduced) < self._smeared)
            self._watcher.see(number, frame, window, reduced)
            self._examined = mouth

    @cached_property
    def findings(self) -> Findings:
        """What is wrong with the crops, judged once all have been seen."""
        damaged, lost = np.array(self._damaged, bool), np.array(self._lost, bool)
        nowhere = np.zeros_like(lost)
        shots = self._trajectory.shots
        stranger = shots.strangers(~self._watcher.hidden(len(lost))) if shots else nowhere
        missed = not (holds_mouth(self._trajectory.view) and self._watcher.saw_mouth())
        covered = nowhere if missed else self._watcher.covered(stranger)
        # A face that is half out of the frame looks covered or strange, and a bare wall faded.
        odd = covered | stranger
        for start, stop in stretches(lost | damaged | odd):
            if lost[start:stop].any() and odd[start:stop].sum() <= self._bridge:
                lost[start:stop] = True
        return Findings(missed, damaged & ~(lost | odd), lost, covered & ~lost, stranger & ~lost)


def _drag(held: complex, wanted: complex, slack: float) -> complex:
    """Move `held` no further than brings it within `slack`: a still head's crop is then still."""
    distance = abs(wanted - held)
    return held if distance <= slack else wanted - (wanted - held) * slack / distance


def _bridged(
    frames: Iterable[DecodedFrame], trajectory: Trajectory, longest: int
) -> Iterator[tuple[DecodedFrame, Window | None]]:
    """Pair frames with windows, drawing a line across gaps of up to `longest` frames.

    Before the face is first found and after it is last, it may be out of view. Only damaged
    frames, which are not used in any case, get the nearest window there.
    """
    before: Window | None = None
    gap: list[DecodedFrame] = []
    lost = False
    for number, frame in enumerate(frames):
        window = None if frame.damaged else trajectory.follow(number, frame)
        if window is None:
            gap.append(frame)
            lost = lost or len(gap) > longest
            if lost:
                yield from ((waiting, None) for waiting in gap)
                gap = []
            continue
        for step, waiting in enumerate(gap, start=1):
            share = step / (len(gap) + 1)
            ends = zip(before or window, window, strict=True)
            on_line = Window(*(a + (b - a) * share for a, b in ends))
            yield waiting, on_line if before or waiting.damaged else None
        yield frame, window
        before, gap, lost = window, [], False
    yield from ((waiting, before if waiting.damaged else None) for waiting in gap)


def _around_lips(view: MouthView, size: Size) -> tuple[slice, slice]:
    """Return the rows and columns of a crop that hold the lips and the skin next to them."""
    reach = complex(*_AROUND_LIPS) * abs(view.lips.across) * size[0]
    if not holds_mouth(view) or reach.real > 0.4 * size[0] or reach.imag < 4:
        return slice(None), slice(None)
    centre = view.lips.centre * size[0] + complex(*size) / 2
    low, high = centre - reach, centre + reach
    rows = slice(max(0, round(low.imag)), round(high.imag))
    return rows, slice(max(0, round(low.real)), round(high.real))


def _reduced(mouth: Image) -> Image:
    """Return a picture at 24×18. Halving averages, and is quick."""
    return np.asarray(cv2.resize(cv2.resize(mouth, (48, 36)), (24, 18)), np.uint8)


def _grain(reduced: Image) -> float:
    """Return horizontal edges over vertical ones.

    Lips make the first, and a decoder that has lost its place draws the second.
    """
    lips = reduced[3:15, 5:19]
    down = cv2.norm(lips[1:], lips[:-1], cv2.NORM_L1)
    return down / (cv2.norm(lips[:, 1:], lips[:, :-1], cv2.NORM_L1) + 1)


def _marking_fades(frames: Iterable[DecodedFrame], usual: float) -> Iterator[DecodedFrame]:
    """Mark as damaged the frames from where the picture all but vanishes until it is back."""
    faded = False
    for frame in frames:
        faded = _contrast(frame) < usual * (_RECOVERED if faded else _FADED)
        yield replace(frame, damaged=True) if faded else frame


def _contrast(frame: DecodedFrame) -> float:
    """Return the range of most of a frame's grey levels. A fade or a lost key frame has little."""
    luma = frame.luma()
    rows, columns = len(luma) // 5 + 1, luma.shape[1] // 32 + 1  # few rows: memory is slow
    levels = np.sort(luma[rows // 2 :: rows, ::columns], axis=None)
    tenth = len(levels) // 10
    return float(levels[-1 - tenth]) - float(levels[tenth])


def _lighting(examples: Sequence[Image]) -> Floats32:
    """Return each pixel's gain, which brings the skin round the lips to one even level."""
    logs = np.log(np.mean(examples, axis=0) + 1)
    y, x = np.mgrid[-1 : 1 : logs.shape[0] * 1j, -1 : 1 : logs.shape[1] * 1j]
    plane = np.stack([np.ones_like(x), x, y], axis=-1)
    skin = ((x / 0.7) ** 2 + (y / 0.5) ** 2 > 1) & (x**2 + y**2 < 1.2)
    fit = np.linalg.lstsq(plane[skin], logs[skin])[0]
    return np.asarray(SKIN / np.exp(plane @ fit), np.float32)
