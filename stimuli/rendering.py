"""From tokens and a condition to the frames of a stimulus."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.images import Reduction, to_grey
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Clip, Token, find_utterances
from eigenlips.errors import InputError
from eigenlips.stimuli.design.pool import whole_span

_NUDGE = 1e-6  # of a frame, so that rounding never decides between two


@dataclass(frozen=True)
class Coding:
    """A coder, with the reduction that its images went through."""

    reduction: Reduction
    eigenlips: Eigenlips
    file: str = ""
    """The coder's file and its checksum, for the manifest."""
    sha256: str = ""

    def show(self, frames: NDArray[np.uint8], channels: int | None) -> NDArray[np.uint8]:
        """Return a clip's `frames` reduced, and rebuilt from `channels` unless that is None."""
        images = self.reduction(frames)
        if channels is None:
            return images
        eigenlips = self.eigenlips.first(channels)
        return to_grey(eigenlips.decode(eigenlips.encode(images)))


@dataclass(frozen=True)
class Rendered:
    """A stimulus."""

    frames: NDArray[np.uint8]
    """(time, height, width)"""
    fps: float
    word_frames: list[slice]
    """Where each word is in `frames`, without the holds."""
    excerpts: list[tuple[Clip, slice]]
    """The clips' frames that it was made of."""


@dataclass(frozen=True)
class Renderer:
    """Makes a study's stimuli. Timing and contrast are decided here, alike for all conditions."""

    codings: Mapping[tuple[str | None, tuple[int, int]], Coding]
    """By talker (None if the talkers are pooled) and resolution."""
    resolution: tuple[int, int]
    fps: float
    hold: float
    """Seconds for which each excerpt's first and last frames stand still."""
    whole_length: int | None = None
    """This many tokens of one utterance are shown whole. None if all items are excerpts."""

    def coding(self, talker: str, condition: Condition) -> Coding:
        """Return the coding of a talker's items in a condition."""
        size = condition.resolution or self.resolution
        found = self.codings.get((None, size)) or self.codings.get((talker, size))
        if found is None:
            raise InputError(
                f"No coder was fitted at {size[0]}x{size[1]} for the talker {talker!r}. "
                f"Add {condition.name} to [stimuli] conditions, and run `eigenlips code`."
            )
        return found

    def render(self, tokens: Sequence[Token], condition: Condition) -> Rendered:
        """Return the stimulus that shows `tokens` in `condition`.

        Each frame of the result is the recorded frame at its own middle instant. A lower rate,
        or a recording of another rate, therefore changes no duration.
        """
        if damaged := [token for token in tokens if not token.usable]:
            raise InputError(
                f"{damaged[0].word.text!r} in {damaged[0].utterance} has damaged frames. "
                "Take tokens from Utterance.tokens, which leaves such words out."
            )
        fps = condition.fps or self.fps
        hold = round(self.hold * self.fps) / self.fps
        excerpts = self._excerpts(tokens)
        shown, origins, clock = [], [], 0.0
        for clip, span in excerpts:
            length = span.stop - span.start
            end = clock + 2 * hold + length / clip.fps
            instants = (np.arange(_frame_at(clock, fps), _frame_at(end, fps)) + 0.5) / fps
            recorded = np.floor((instants - clock - hold) * clip.fps + _NUDGE).astype(int)
            images = self.coding(clip.talker, condition).show(clip.frames[span], condition.channels)
            shown.append(images[recorded.clip(0, length - 1)])
            origins.append(clock + hold - span.start / clip.fps)
            clock = end
        frames = np.concatenate(shown)
        if any(not len(part) for part in shown):
            raise InputError(
                f"At {fps:g} frames a second, a word of {tokens[0].utterance} falls between two "
                "frames. Raise the frame rate, or hold under [stimuli]."
            )

        word_frames = []
        for token, origin in zip(tokens, origins * (len(tokens) // len(origins)), strict=True):
            first, stop = (
                _frame_at(origin + edge / token.clip.fps, fps)
                for edge in (token.span.start, token.span.stop)
            )
            first = min(first, len(frames) - 1)
            word_frames.append(slice(first, max(stop, first + 1)))
        return Rendered(frames, fps, word_frames, excerpts)

    def _excerpts(self, tokens: Sequence[Token]) -> list[tuple[Clip, slice]]:
        if len(tokens) == self.whole_length and len({token.utterance for token in tokens}) == 1:
            clip = tokens[0].clip
            for utterance in find_utterances([clip]):
                said = [word for word in utterance.words if any(t.word == word for t in tokens)]
                span = whole_span(utterance) if said == [t.word for t in tokens] else None
                if span and clip.usable[span].all():
                    return [(clip, span)]
        return [(token.clip, token.span) for token in tokens]


def _frame_at(seconds: float, fps: float) -> int:
    """Return the first frame whose middle is at or after `seconds`."""
    return math.ceil(seconds * fps - 0.5 - _NUDGE)
