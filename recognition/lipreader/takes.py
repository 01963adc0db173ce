"""Takes: what a recogniser learns from, and what it reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.arguments import check_each, refuse
from eigenlips.coding.images import LUMA
from eigenlips.corpus.clips import Clip, Word
from eigenlips.corpus.media.timing import NUDGE, frame_span
from eigenlips.numerics.arrays import Integers
from eigenlips.stimuli.videos import Stimulus

SILENCE = "(no word)"
"""The name of the model of what lies between words."""

OTHER = "(other word)"
"""The name of the garbage model, which stands for every word that has no model of its own."""

_SILENCE_LEARNED = 1.0  # seconds beside a word


@dataclass(frozen=True, eq=False)
class StoredFrames:
    """Frames of a clip that take no memory, and hold no file open, until made an array.

    Attributes
    ----------
    clip : Clip
        The clip that stores them.
    numbers : ndarray, shape (n_frames,)
        Their numbers in it.
    """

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
    """An unbroken run of mouth images, with the words that are said in it if they are known.

    Attributes
    ----------
    frames : ndarray of uint8, shape (n_frames, height, width)
        Grey levels.
    fps : float
        Frames a second.
    words : tuple of Word
        In order, timed from the start of the first frame. All the rest is silence.
    contours : ndarray, shape (n_frames, n_points, 2), optional
        The outer lip, or NaN. Only the training of the ``lucey`` preset needs it.
    utterances : frozenset of str
        The names of the utterances that it was made from, which `hold_out` checks.
    talker : str
        Who is talking. Only training needs it, and only if there are several.

    Examples
    --------
    >>> from eigenlips.corpus import Word
    >>> take = Take(np.zeros((50, 24, 32), np.uint8), 25, (Word("one", 0.5, 0.9),))
    >>> take
    <Take: 50 frames at 25 fps, saying one>
    >>> take.cut(take.words[0])
    <Take: 11 frames at 25 fps, saying one>
    """

    frames: NDArray[np.uint8] | StoredFrames
    fps: float
    words: tuple[Word, ...] = ()
    contours: NDArray[Any] | None = None
    utterances: frozenset[str] = frozenset()
    talker: str = ""

    def __repr__(self) -> str:
        said = [word.text for word in self.words[:10]]
        if len(self.words) > 10:
            said.append("...")
        saying = f", saying {' '.join(said)}" if said else ""
        return f"<Take: {len(self.frames)} frames at {self.fps:g} fps{saying}>"

    @classmethod
    def of(cls, clip: Clip, words: Iterable[Word] = (), span: slice = slice(None)) -> Self:
        """Make a take of a clip. An unusable frame gives way to the nearest usable one.

        Parameters
        ----------
        clip : Clip
            An imported recording. Its pixels stay on disk until they are needed.
        words : iterable of Word
            What is said, timed on the clip's clock.
        span : slice
            The frames to take. No other frame is ever looked at.

        Returns
        -------
        Take
        """
        numbers = np.arange(len(clip.usable))[span]
        offset = numbers[0] / clip.fps
        usable = numbers[clip.usable[span]]
        if len(usable):
            midpoints = (usable[1:] + usable[:-1]) / 2
            numbers = usable[np.searchsorted(midpoints, numbers)]
        moved = tuple(_shifted(word, -offset) for word in words)
        return cls(StoredFrames(clip, numbers), clip.fps, moved, talker=clip.talker)

    @property
    def whole(self) -> Word:
        """All of the take, as one unnamed word."""
        return Word("", 0.0, len(self.frames) / self.fps)

    def cut(self, word: Word) -> Self:
        """Return a take of the frames that overlap a word, and no others.

        Parameters
        ----------
        word : Word
            Timed on the take's clock. If it starts after the end, it gets the last frame.

        Returns
        -------
        Take
            With that one word.
        """
        n_frames = len(self.frames)
        span = frame_span(word.start, word.end, self.fps, n_frames)
        if span.start >= n_frames:
            span = slice(n_frames - 1, n_frames)
        return replace(
            self,
            frames=self.frames[span],
            words=(_shifted(word, -span.start / self.fps),),
            contours=None if self.contours is None else self.contours[span],
        )

    def silences(self) -> list[Word]:
        """Find the gaps of a frame or more around the words.

        Returns
        -------
        list of Word
            Each with the text ``"(no word)"``. A long gap gives only its first and last second.
        """
        return find_silences(self.words, self.whole.end, self.fps)


def check_takes(takes: Sequence[Take]) -> None:
    """Refuse what is not a list of takes that a lip reader can see."""
    check_each("takes", takes, Take, "Take(frames, fps)")
    for take in takes:
        is_grey = isinstance(take.frames, StoredFrames) or np.ndim(take.frames) == 3
        if not (is_grey and len(take.frames)):
            refuse("A take's frames", "grey, of shape (n_frames, height, width)", take.frames)
        if not take.fps > 0:
            refuse("A take's fps", "above 0", take.fps)


def grey_take(stimulus: Stimulus) -> Take:
    """Return a stimulus's picture as the lip readers see it, which is in grey."""
    frames = np.asarray(stimulus.frames)
    if frames.ndim == 4:
        frames = np.rint(frames @ LUMA).astype(np.uint8)
    return Take(frames, stimulus.fps)


def find_silences(words: Sequence[Word], seconds: float, fps: float) -> list[Word]:
    """Do as `Take.silences` does, for any `seconds` of frames in which `words` are said."""
    starts = [0.0, *(word.end for word in words)]
    ends = [*(word.start for word in words), seconds]
    gaps = []
    for start, end in zip(starts, ends, strict=True):
        if end - start > 2 * _SILENCE_LEARNED:
            gaps.append(Word(SILENCE, start, start + _SILENCE_LEARNED))
            gaps.append(Word(SILENCE, end - _SILENCE_LEARNED, end))
        elif (end - start) * fps > 1 - NUDGE:
            gaps.append(Word(SILENCE, start, end))
    return gaps


def _shifted(word: Word, seconds: float) -> Word:
    return Word(word.text, word.start + seconds, word.end + seconds)
