"""What machines learn from in a study: items that are rendered and spliced as its stimuli are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Token, Word
from eigenlips.numerics.arrays import Floats32
from eigenlips.stimuli.design.pool import Piece
from eigenlips.stimuli.rendering import Rendered, Renderer
from eigenlips.stimuli.videos import Stimulus


@dataclass(frozen=True)
class TrainingItem:
    """The tokens of one training example, before they are rendered.

    Attributes
    ----------
    pieces : tuple of tuples of Token
        Each is cut from a recording in one go: a whole utterance's tokens, or a single token.
    """

    pieces: tuple[Piece, ...]

    @property
    def utterances(self) -> frozenset[str]:
        """The names of the utterances that it is made from."""
        return frozenset(piece[0].utterance for piece in self.pieces)

    @property
    def talker(self) -> str:
        """Who says its first word."""
        return self.pieces[0][0].clip.talker

    @property
    def words(self) -> list[str]:
        """What is said."""
        return [token.word.text for piece in self.pieces for token in piece]


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """A stimulus with its labels, as an observer's ``fit`` gets them.

    Attributes
    ----------
    stimulus : Stimulus
        Made as the study's own are: ``frames``, ``fps``, ``sound`` and ``sample_rate``.
    answer : tuple of str
        The right word for each position. A spliced example may be short of words.
    words : tuple of Word
        All that is said, with ``text``, ``start`` and ``end`` in seconds from the stimulus's
        start. In a whole sentence that includes the words between those of the `answer`.
    utterances : frozenset of str
        The names of the utterances that it was made from.
    contours : ndarray, shape (n_frames, n_points, 2), optional
        The tracked lips within the words, and NaN elsewhere. Only ``lucey`` gets them.
    """

    stimulus: Stimulus
    answer: tuple[str, ...]
    words: tuple[Word, ...]
    utterances: frozenset[str]
    contours: Floats32 | None = None

    def __repr__(self) -> str:
        return f"<Example of {' '.join(self.answer)!r}: {self.stimulus!r}>"


class ExampleSpec(NamedTuple):
    """An example that is yet to be rendered, so that only the folds at work take up memory.

    Attributes
    ----------
    item : TrainingItem
    condition : Condition
        How it is to look and sound.
    renderer : Renderer
    spare : bool
        Whether it is for finding how far a model can be trusted, and not for training it.
    """

    item: TrainingItem
    condition: Condition
    renderer: Renderer
    spare: bool = False

    @property
    def utterances(self) -> frozenset[str]:
        """The names of the utterances that it is made from."""
        return self.item.utterances

    def render(self, contours: Mapping[str, Floats32] | None = None) -> Example:
        """Make the item as a stimulus is made, with the labels to learn from.

        Parameters
        ----------
        contours : mapping of str to ndarray, optional
            The tracked lips of each clip, as `track_clips` gives them.

        Returns
        -------
        Example
        """
        tokens = [token for piece in self.item.pieces for token in piece]
        shown = self.renderer.render(tokens, self.condition, draw=1)  # the stimuli have 0
        return Example(
            Stimulus(shown.frames, shown.fps, shown.sound, shown.sample_rate),
            tuple(self.item.words),
            _shown_words(tokens, shown),
            self.utterances,
            _shown_contours(tokens, shown, contours) if contours else None,
        )


def _shown_words(tokens: Sequence[Token], shown: Rendered) -> tuple[Word, ...]:
    """Put the words on the stimulus's clock. One excerpt may hold others among the tokens."""
    lags = [
        span.start / shown.fps - token.span.start / token.clip.fps
        for token, span in zip(tokens, shown.word_frames, strict=True)
    ]
    said = [(token.word, lag) for token, lag in zip(tokens, lags, strict=True)]
    clip, span = shown.excerpts[0]
    if len(shown.excerpts) == 1 and span != tokens[0].span:
        start, end = span.start / clip.fps, span.stop / clip.fps
        asked = {token.word for token in tokens}
        others = (w for w in clip.words if w not in asked and start < (w.start + w.end) / 2 < end)
        said += [(word, lags[0]) for word in others]
    words = (
        Word(word.text, max(0, word.start + lag), min(shown.seconds, word.end + lag))
        for word, lag in said
    )
    return tuple(sorted(words, key=lambda word: word.start))


def _shown_contours(
    tokens: Sequence[Token], shown: Rendered, contours: Mapping[str, Floats32]
) -> Floats32:
    """Give each shown frame of a word the contour at its middle instant, and other frames NaN."""
    points = contours[tokens[0].clip.name].shape[1:]
    lips = np.full((len(shown.frames), *points), np.nan, np.float32)
    for token, span in zip(tokens, shown.word_frames, strict=True):
        tracked = contours[token.clip.name][token.span]
        n_shown = span.stop - span.start
        recorded = (np.arange(n_shown) + 0.5) * len(tracked) / n_shown
        lips[span] = tracked[recorded.astype(int)]
    return lips
