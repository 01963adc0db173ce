"""The lips that a study's drawings show, as direct estimation finds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from eigenlips import parallel
from eigenlips.coding.images import block_average
from eigenlips.coding.training import CoderData
from eigenlips.corpus.clips import Clip, Utterance
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.lucey.features import SIZE, LuceyFeatures
from eigenlips.recognition.tracking.outlines import TrackedLips, as_two_contours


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
        return as_two_contours(model.draw_contours(block_average(clip.frames[span], SIZE)))


def _fit_model(points: Mapping[str, Floats32], train: Sequence[Utterance]) -> LuceyFeatures:
    images = [block_average(utterance.undamaged_frames, SIZE) for utterance in train]
    contours = [points[u.clip.name][u.span][u.clip.usable[u.span]] for u in train]
    return LuceyFeatures().fit(images, contours)
