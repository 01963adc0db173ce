"""When each recorded frame is shown. It is the same for every picture: no transform alters it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Clip, Token
from eigenlips.corpus.media.timing import NUDGE
from eigenlips.errors import InputError


@dataclass(frozen=True)
class Excerpt:
    """A run of a clip's frames, at its place in a stimulus.

    Attributes
    ----------
    clip : Clip
    span : slice
        The clip's frames that play.
    start : float
        The second of the stimulus at which they begin to.
    shown : ndarray of int
        For each frame of the stimulus that it fills, holds included, which of `span` that is.
    """

    clip: Clip
    span: slice
    start: float
    shown: NDArray[np.int_]

    def frame_at(self, clip_frame: int, fps: float) -> int:
        """Return the first frame of the stimulus, at `fps`, that shows `clip_frame` or later."""
        return _first_frame(self.start + (clip_frame - self.span.start) / self.clip.fps, fps)


def place_excerpts(
    spans: Sequence[tuple[Clip, slice]], fps: float, hold: float, margin: float
) -> list[Excerpt]:
    """Put runs of frames one after another.

    Each frame of the stimulus is the recorded frame at its own middle instant. A lower rate, or a
    recording of another rate, therefore changes no duration.

    Parameters
    ----------
    spans : sequence of (Clip, slice)
    fps : float
        The stimulus's frames a second.
    hold : float
        Seconds for which each run's first and last frames stand still.
    margin : float
        Further seconds of that at either end of the stimulus.

    Returns
    -------
    list of Excerpt
    """
    excerpts = []
    clock = 0.0
    for number, (clip, span) in enumerate(spans, start=1):
        before = hold + (margin if number == 1 else 0)
        after = hold + (margin if number == len(spans) else 0)
        length = span.stop - span.start
        end = clock + (before + after) + length / clip.fps
        instants = (np.arange(_first_frame(clock, fps), _first_frame(end, fps)) + 0.5) / fps
        if not len(instants):
            raise InputError(
                f"At {fps:g} frames a second, a word of {clip.name} falls between two frames. "
                "Raise the frame rate, or hold under [stimuli]."
            )
        recorded = np.floor((instants - clock - before) * clip.fps + NUDGE).astype(int)
        excerpts.append(Excerpt(clip, span, clock + before, recorded.clip(0, length - 1)))
        clock = end
    return excerpts


def frames_of_words(
    tokens: Sequence[Token], excerpts: Sequence[Excerpt], fps: float
) -> list[slice]:
    """Return the frames of a stimulus that show each word, without the holds.

    Parameters
    ----------
    tokens : sequence of Token
    excerpts : sequence of Excerpt
        One for each token, or one that holds them all.
    fps : float
        The stimulus's frames a second.

    Returns
    -------
    list of slice
        Each has a frame at least.
    """
    last = sum(len(excerpt.shown) for excerpt in excerpts) - 1
    if len(excerpts) == 1:
        excerpts = [excerpts[0]] * len(tokens)
    words = []
    for token, excerpt in zip(tokens, excerpts, strict=True):
        first = min(excerpt.frame_at(token.span.start, fps), last)
        words.append(slice(first, max(excerpt.frame_at(token.span.stop, fps), first + 1)))
    return words


def _first_frame(seconds: float, fps: float) -> int:
    """Return the first frame whose middle is at or after `seconds`."""
    return math.ceil(seconds * fps - 0.5 - NUDGE)
