"""The tracked lips that a study's drawings show."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenlips.corpus.clips import MARGIN, Clip, Token, Utterance, Word, find_utterances
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.tracking.clips import track_lips
from eigenlips.recognition.tracking.gaps import bridge_gaps, is_tracked


@dataclass(frozen=True)
class TrackedLips:
    """Call it on a clip and a slice of its frames, for their outer and inner contours.

    A clip is tracked when it is first asked for. The tracker adapts to each utterance alone.

    Attributes
    ----------
    store : Path
        The folder that keeps the contours.
    """

    store: Path

    def __call__(self, clip: Clip, span: slice) -> Floats:
        """Return contours of shape (n_frames, 2, n_points, 2), with any gaps bridged."""
        points = self.points(clip)[span]
        if is_tracked(points).mean() < 0.5:
            raise InputError(
                f"The tracker loses the lips in {clip.source}, so they cannot be drawn. Look at "
                "it with `eigenlips track`, and leave it out with drop under [mouth]."
            )
        return as_two_contours(bridge_gaps(points))

    def points(self, clip: Clip) -> Floats32:
        """Return each frame's outer and then inner points. They are NaN where there are none."""
        stretches = [_as_one_token(utterance) for utterance in find_utterances([clip])]
        lips = track_lips([clip], self.store, tokens=stretches)[clip.name]
        return np.concatenate([lips.contours, lips.inner], axis=1)


def _as_one_token(utterance: Utterance) -> Token:
    """Return a token that lasts as long as an utterance is shown, to have all of that tracked."""
    start, end = utterance.words[0].start - MARGIN, utterance.words[-1].end + MARGIN
    return Token(utterance.clip, Word("", start, end), utterance.name)


def as_two_contours(points: Floats) -> Floats:
    """Part each frame's points into the outer lip and the inner."""
    return points.reshape(len(points), 2, -1, 2)
