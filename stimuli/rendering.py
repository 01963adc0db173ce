"""From tokens and a condition to the frames of a stimulus."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.codings import Coding
from eigenlips.coding.images import Size, size_name
from eigenlips.conditions import Condition, as_condition
from eigenlips.corpus.clips import Clip, Token, find_utterances
from eigenlips.corpus.media.timing import NUDGE
from eigenlips.errors import InputError
from eigenlips.stimuli.design.items import Item


@dataclass(frozen=True)
class Rendered:
    """A stimulus, with where its words are and what it was made of. In a notebook, it plays.

    Attributes
    ----------
    frames : ndarray of uint8, shape (n_frames, height, width)
        Grey levels, exactly as the stimulus's file holds them.
    fps : float
        Frames a second.
    word_frames : list of slice
        Where each word is in `frames`, without the holds.
    excerpts : list of (Clip, slice)
        The clips' frames that it was made of.
    """

    frames: NDArray[np.uint8]
    fps: float
    word_frames: list[slice]
    excerpts: list[tuple[Clip, slice]]

    def __repr__(self) -> str:
        return f"<Rendered: {self._summary()}>"

    def _summary(self) -> str:
        n_frames, height, width = self.frames.shape
        words = "1 word" if len(self.word_frames) == 1 else f"{len(self.word_frames)} words"
        text = f"{words} in {n_frames} frames of {width}x{height} at {self.fps:.4g} a second"
        if any(clip.synthetic for clip, _ in self.excerpts):
            text += ", synthetic talker"
        return text

    def _repr_html_(self) -> str:
        from eigenlips.corpus.media.notebook import video_html

        return video_html(self.frames, self.fps, f"{self._summary()}.")


@dataclass(frozen=True)
class Renderer:
    """Makes a study's stimuli. Timing and contrast are decided here, alike for all conditions.

    `eigenlips.study.load_renderer` gives a study's own.

    Attributes
    ----------
    codings : mapping of (str or None, tuple of int) to Coding
        By talker (None if the talkers are pooled) and by width and height.
    resolution : tuple of int
        The width and height of a condition that names none.
    fps : float
        The frames a second of a condition that names none.
    hold : float
        Seconds for which each excerpt's first and last frames stand still.
    whole_length : int or None
        This many tokens of one utterance are shown whole. None if all items are excerpts.

    Examples
    --------
    >>> study = eigenlips.study.Study("demo")
    >>> utterances = eigenlips.corpus.find_utterances(eigenlips.study.load_clips(study))
    >>> renderer = eigenlips.study.load_renderer(study)
    >>> renderer.render(utterances[0].tokens(), "pca7-test")
    <Rendered: 3 words in ... frames of 32x24 at 25 a second, synthetic talker>
    """

    codings: Mapping[tuple[str | None, Size], Coding]
    resolution: Size
    fps: float
    hold: float
    whole_length: int | None = None

    def __repr__(self) -> str:
        timing = f"{self.fps:.4g} frames a second, with holds of {self.hold:g} s"
        return f"<Renderer: {size_name(self.resolution)} at {timing}>"

    def coding(self, talker: str, condition: Condition | str) -> Coding:
        """Return the coding of a talker's items in a condition.

        Parameters
        ----------
        talker : str
            A clip's ``talker``. It makes no difference if the talkers are pooled.
        condition : Condition or str
            Only its resolution counts.

        Returns
        -------
        Coding
        """
        condition = as_condition(condition)
        size = condition.resolution or self.resolution
        found = self.codings.get((None, size)) or self.codings.get((talker, size))
        if found is None:
            raise InputError(
                f"No coder was fitted at {size_name(size)} for the talker {talker!r}. "
                f"Add {condition.name} to [stimuli] conditions, and run `eigenlips code`."
            )
        return found

    def render(self, tokens: Sequence[Token] | Item, condition: Condition | str) -> Rendered:
        """Make the stimulus that shows some words in a condition.

        Each frame of the result is the recorded frame at its own middle instant. A lower rate,
        or a recording of another rate, therefore changes no duration.

        Parameters
        ----------
        tokens : sequence of Token, or Item
            The words, in the order in which they are shown.
        condition : Condition or str
            Or its name, such as ``"original"`` or ``"pca7-test-16x12"``. It need not be one of the
            study's, if a coder has that resolution and that many channels. ``-train`` and
            ``-test`` change no pixel: they say which items a study draws, and here the tokens
            are yours to choose.

        Returns
        -------
        Rendered
        """
        tokens = _checked_tokens(tokens)
        condition = as_condition(condition)
        fps = condition.fps or self.fps
        hold = round(self.hold * self.fps) / self.fps
        excerpts = self._excerpts(tokens)
        shown = []
        origins = []  # for each excerpt, the time in the stimulus at which its clip would begin
        clock = 0.0
        for clip, span in excerpts:
            length = span.stop - span.start
            end = clock + 2 * hold + length / clip.fps
            instants = (np.arange(_first_frame(clock, fps), _first_frame(end, fps)) + 0.5) / fps
            recorded = np.floor((instants - clock - hold) * clip.fps + NUDGE).astype(int)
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

        if len(excerpts) == 1:
            origins *= len(tokens)
        word_frames = []
        for token, origin in zip(tokens, origins, strict=True):
            first = _first_frame(origin + token.span.start / token.clip.fps, fps)
            stop = _first_frame(origin + token.span.stop / token.clip.fps, fps)
            first = min(first, len(frames) - 1)
            word_frames.append(slice(first, max(stop, first + 1)))
        return Rendered(frames, fps, word_frames, excerpts)

    def _excerpts(self, tokens: Sequence[Token]) -> list[tuple[Clip, slice]]:
        """Return one whole utterance if the tokens are that, and otherwise each token's frames."""
        if len(tokens) == self.whole_length and len({token.utterance for token in tokens}) == 1:
            clip = tokens[0].clip
            words = [token.word for token in tokens]
            for utterance in find_utterances([clip]):
                as_said = [word for word in utterance.words if word in words]
                if as_said == words and clip.usable[utterance.span].all():
                    return [(clip, utterance.span)]
        return [(token.clip, token.span) for token in tokens]


def _checked_tokens(tokens: Sequence[Token] | Item) -> Sequence[Token]:
    if isinstance(tokens, Item):
        tokens = tokens.tokens
    fix = "Give a list of them, such as utterance.tokens()."
    if not isinstance(tokens, Sequence):
        raise InputError(f"A stimulus is made of tokens, but got {tokens!r:.80}. {fix}")
    if not tokens:
        raise InputError(f"A stimulus is made of tokens, but got none. {fix}")
    for token in tokens:
        if not isinstance(token, Token):
            raise InputError(f"A stimulus is made of tokens, but one is {token!r:.80}. {fix}")
        if not token.usable:
            raise InputError(
                f"{token.word.text!r} in {token.utterance} has damaged frames. "
                "Take tokens from Utterance.tokens, which leaves such words out."
            )
    return tokens


def _first_frame(seconds: float, fps: float) -> int:
    """Return the first frame whose middle is at or after `seconds`."""
    return math.ceil(seconds * fps - 0.5 - NUDGE)
