"""What machines learn from in a study: items that are rendered and spliced as its stimuli are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlips.arrays import Floats32
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Word
from eigenlips.recognition.lipreader.takes import Take
from eigenlips.stimuli.design.pool import Piece
from eigenlips.stimuli.rendering import Rendered, Renderer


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


@dataclass(frozen=True)
class RenderedItems(Sequence[Take]):
    """Training items as takes, each made when it is asked for.

    Every fold splices the pieces differently. This way only the folds at work take up memory.

    Attributes
    ----------
    items : sequence of TrainingItem
        What to show.
    render : callable
        Gives the `Take` of one piece.
    """

    items: Sequence[TrainingItem]
    render: Callable[[Piece], Take]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, number: Any) -> Any:
        return Take.join([self.render(piece) for piece in self.items[number].pieces])


def render_piece(
    renderer: Renderer, condition: Condition, contours: Mapping[str, Floats32], piece: Piece
) -> Take:
    """Show a piece as a stimulus would, with the labels to learn from.

    Parameters
    ----------
    renderer : Renderer
        Decides the coder, the rate and the holds.
    condition : Condition
        How it is to look.
    contours : mapping of str to ndarray
        The tracked lips of each clip, as `track_clips` gives them. It may be empty.
    piece : tuple of Token
        A whole utterance's tokens, or a single token.

    Returns
    -------
    Take
    """
    shown = renderer.render(piece, condition)
    words = tuple(
        Word(token.word.text, span.start / shown.fps, span.stop / shown.fps)
        for token, span in zip(piece, shown.word_frames, strict=True)
    )
    lips = _shown_contours(piece, shown, contours[piece[0].clip.name]) if contours else None
    return Take(shown.frames, shown.fps, words, lips, frozenset([piece[0].utterance]))


def _shown_contours(piece: Piece, shown: Rendered, clip_contours: Floats32) -> Floats32:
    """Give each shown frame of a word the contour at its middle instant, and other frames NaN."""
    lips = np.full((len(shown.frames), *clip_contours.shape[1:]), np.nan, np.float32)
    for token, span in zip(piece, shown.word_frames, strict=True):
        tracked = clip_contours[token.span]
        n_shown = span.stop - span.start
        recorded = (np.arange(n_shown) + 0.5) * len(tracked) / n_shown
        lips[span] = tracked[recorded.astype(int)]
    return lips
