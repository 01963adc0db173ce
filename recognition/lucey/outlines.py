"""The lips that a study's drawings show: as tracked, or as direct estimation finds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from eigenlips import parallel
from eigenlips.coding.images import block_average
from eigenlips.coding.training import CoderData
from eigenlips.corpus.clips import MARGIN, Clip, Token, Utterance, Word, find_utterances
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.lucey.eigencontours import bridge_gaps, is_tracked
from eigenlips.recognition.lucey.features import SIZE, LuceyFeatures
from eigenlips.recognition.tracking.clips import track_lips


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
        return _as_two_contours(bridge_gaps(points))

    def points(self, clip: Clip) -> Floats32:
        """Return each frame's outer and then inner points. They are NaN where there are none."""
        stretches = [_as_one_token(utterance) for utterance in find_utterances([clip])]
        lips = track_lips([clip], self.store, tokens=stretches)[clip.name]
        return np.concatenate([lips.contours, lips.inner], axis=1)


@dataclass(frozen=True)
class EstimatedLips:
    """Call it as `TrackedLips`, for the contours that are estimated from the grey mouth alone.

    Attributes
    ----------
    models : mapping of str or None to LuceyFeatures
        By talker, or by None if one serves them all.
    tracked : TrackedLips
        What they learned from.
    """

    models: Mapping[str | None, LuceyFeatures]
    tracked: TrackedLips

    @classmethod
    def fit(cls, shares: Sequence[CoderData], tracked: TrackedLips) -> Self:
        """Fit a model to just the utterances that each coder was fitted to.

        Parameters
        ----------
        shares : sequence of CoderData
        tracked : TrackedLips

        Returns
        -------
        EstimatedLips
        """
        clips = list(dict.fromkeys(u.clip for share in shares for u in share.train))
        found = parallel.each(tracked.points, clips, title="Tracking lips", threads=True)
        work = partial(_fit_model, dict(zip((clip.name for clip in clips), found, strict=True)))
        models = parallel.each(work, [share.train for share in shares], threads=True)
        return cls({s.talker: model for s, model in zip(shares, models, strict=True)}, tracked)

    def __call__(self, clip: Clip, span: slice) -> Floats:
        """Return contours of shape (n_frames, 2, n_points, 2)."""
        model = self.models.get(None) or self.models[clip.talker]
        return _as_two_contours(model.draw_contours(block_average(clip.frames[span], SIZE)))


def _fit_model(points: Mapping[str, Floats32], train: Sequence[Utterance]) -> LuceyFeatures:
    images = [block_average(utterance.undamaged_frames, SIZE) for utterance in train]
    contours = [points[u.clip.name][u.span][u.clip.usable[u.span]] for u in train]
    return LuceyFeatures().fit(images, contours)


def _as_one_token(utterance: Utterance) -> Token:
    """Return a token that lasts as long as an utterance is shown, to have all of that tracked."""
    start, end = utterance.words[0].start - MARGIN, utterance.words[-1].end + MARGIN
    return Token(utterance.clip, Word("", start, end), utterance.name)


def _as_two_contours(points: Floats) -> Floats:
    return points.reshape(len(points), 2, -1, 2)
