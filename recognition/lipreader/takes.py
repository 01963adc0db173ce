"""Takes, which recognisers learn from, and the stretches of them that hold a word or a silence."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Clip, Word
from eigenlips.jit import kernel
from eigenlips.recognition.hmm.sequences import spans
from eigenlips.recognition.hmm.trellis import Floats, Integers

Singles = NDArray[np.float32]

STEP = 0.02
"""Seconds between a recogniser's looks at a take, whatever its frame rate. At 25 frames a second
that is two looks a frame, so that a word of three frames can pass through five states."""

SILENCE, OTHER = "(no word)", "(other word)"
"""The names of the models of what lies between words, and of words that have no model."""

_NEAR = 1.0  # seconds of silence that are learned from, beside a word


@dataclass(frozen=True, eq=False)
class StoredFrames:
    """Frames of a clip that take no memory, and hold no file open, until made an array."""

    clip: Clip
    numbers: Integers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, span: slice) -> Self:
        return replace(self, numbers=self.numbers[span])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.clip.frames[self.numbers], dtype)


@dataclass(frozen=True, eq=False)
class Take:
    """An unbroken run of mouth images, and the words that are said in it."""

    frames: NDArray[np.uint8] | StoredFrames
    """(time, height, width)"""
    fps: float
    words: tuple[Word, ...] = ()
    """In order, timed from the start of the first frame. All the rest is silence."""
    contours: NDArray[Any] | None = None
    """(time, points, 2) the outer lip, or NaN. Only the ``lucey`` preset's training needs it."""

    @classmethod
    def of(cls, clip: Clip, words: Iterable[Word] = (), span: slice = slice(None)) -> Self:
        """Return a `span` of a clip, with its nearest usable frame in place of each other one."""
        numbers = np.arange(len(clip.usable))[span]
        offset, good = numbers[0] / clip.fps, numbers[clip.usable[span]]
        if len(good):
            numbers = good[np.searchsorted((good[1:] + good[:-1]) / 2, numbers)]
        moved = tuple(Word(word.text, word.start - offset, word.end - offset) for word in words)
        return cls(StoredFrames(clip, numbers), clip.fps, moved)

    @property
    def whole(self) -> Word:
        """All of the take, as one unnamed word."""
        return Word("", 0.0, len(self.frames) / self.fps)

    def cut(self, word: Word) -> Self:
        """Return a take of the frames that overlap `word`, and no others."""
        first = min(max(0, math.floor(word.start * self.fps + 1e-6)), len(self.frames) - 1)
        span = slice(first, max(first + 1, math.ceil(word.end * self.fps - 1e-6)))
        moved = Word(word.text, word.start - first / self.fps, word.end - first / self.fps)
        contours = None if self.contours is None else self.contours[span]
        return type(self)(self.frames[span], self.fps, (moved,), contours)

    def silences(self) -> list[Word]:
        """Return the gaps of a frame or more around the words. A long gap gives only its ends."""
        starts = [0.0, *(word.end for word in self.words)]
        ends = [*(word.start for word in self.words), self.whole.end]
        gaps = []
        for start, end in zip(starts, ends, strict=True):
            if end - start > 2 * _NEAR:
                gaps += [Word(SILENCE, start, start + _NEAR), Word(SILENCE, end - _NEAR, end)]
            elif (end - start) * self.fps > 1 - 1e-6:
                gaps.append(Word(SILENCE, start, end))
        return gaps


@dataclass(frozen=True, eq=False)
class Stretches:
    """Stretches of coded takes. Places are in frames, counted through all the takes."""

    codes: Singles
    """(views, frames, features) The first view is the take as it is; others are shifted."""
    starts: Floats
    ends: Floats
    limits: Integers
    """(stretches, 2) the start and stop of each one's take."""
    rates: Floats
    labels: NDArray[np.str_]

    @classmethod
    def of(cls, codes: Singles, takes: Sequence[Take], words: Sequence[Sequence[Word]]) -> Self:
        """Find each take's `words` among the `codes` of all the `takes`."""
        counts = [len(each) for each in words]
        limits = np.repeat(spans([len(take.frames) for take in takes]), counts, axis=0)
        rates = np.repeat([float(take.fps) for take in takes], counts)
        said = [word for each in words for word in each]
        times = np.array([(word.start, word.end) for word in said]).reshape(-1, 2)
        starts, ends = np.clip(limits[:, :1] + times * rates[:, None], *limits.T[..., None]).T
        return cls(codes, starts, ends, limits, rates, np.array([word.text for word in said], str))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: NDArray[Any] | slice) -> Self:
        parts = {name: value[which] for name, value in vars(self).items() if name != "codes"}
        return replace(self, **parts)

    @property
    def seconds(self) -> Floats:
        """How long each lasts: at least one step."""
        return np.maximum((self.ends - self.starts) / self.rates, STEP)

    def n_steps(self, at_least: int | Integers = 1) -> Integers:
        """Return how many steps each holds."""
        return np.maximum(np.rint(self.seconds / STEP).astype(np.int64), at_least)

    def look(
        self, which: Integers, phases: Floats, context: Floats, views: int | Integers = 0
    ) -> Singles:
        """Return (looks, context × features): the codes at `context` seconds from each place.

        A place lies in the stretch `which`, at the share `phases` of the way through it.
        """
        places = self.starts[which] + phases * (self.ends - self.starts)[which]
        return self.at(which, places[:, None] + self.rates[which, None] * context, views)

    def at(self, which: Integers, places: Floats, views: int | Integers) -> Singles:
        """Join the codes at each row of `places`, going no further than the stretch's take."""
        looks = np.empty((*places.shape, self.codes.shape[2]), np.float32)
        views = views + np.zeros_like(which)
        _interpolate(self.codes, views, self.limits[which], places - 0.5, looks)
        return looks.reshape(len(which), -1)


def evenly(counts: Integers) -> tuple[Integers, Floats]:
    """Return `Stretches.look`'s places for `counts` evenly spaced looks at each stretch."""
    which = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    return which, (np.arange(len(which)) - spans(counts)[which, 0] + 0.5) / counts[which]


@kernel
def _interpolate(
    codes: Singles, views: Integers, limits: Integers, positions: Floats, looks: Singles
) -> None:
    for i in range(positions.shape[0]):
        for j in range(positions.shape[1]):
            position = min(max(positions[i, j], limits[i, 0]), limits[i, 1] - 1)
            frame = int(position)
            share = np.float32(position - frame)
            before = codes[views[i], frame]
            after = codes[views[i], min(frame + 1, limits[i, 1] - 1)]
            look = looks[i, j]
            for d in range(len(look)):
                look[d] = before[d] + share * (after[d] - before[d])
