"""How wide the resting mouth is in fixed windows, which no eye distance has scaled."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from eigenlips.corpus.clips import Clip, Utterance
from eigenlips.stimuli.rests import silent_frames
from eigenlips.stimuli.transforms.drawing import LipSource

_Framing = tuple[str, tuple[float, ...] | None]  # a talker, and the window that was given, if any

_MEASURED = 3  # silent frames of each framing


def has_fixed_window(clip: Clip) -> bool:
    """Whether a clip is the same part of every frame, as with footage of the mouth alone."""
    return not np.ptp(clip.to_source, axis=0).any()


class MouthWidths:
    """Call it on a clip for the resting mouth's width in its pixels, or None if its window moves.

    A talker's clips with one window share a width, which so tells nothing of their words. It is
    measured when it is first asked for.

    Parameters
    ----------
    utterances : iterable of Utterance
        All of a study's.
    lips : callable
        Gives the tracked contours in a run of a clip's frames.
    """

    def __init__(self, utterances: Iterable[Utterance], lips: LipSource) -> None:
        by_framing = defaultdict(list)
        for utterance in utterances:
            if has_fixed_window(utterance.clip) and utterance.clip.usable[utterance.span].any():
                by_framing[_framing(utterance.clip)].append(utterance)
        self._rests = {key: silent_frames(own, _MEASURED) for key, own in by_framing.items()}
        self._lips = lips
        self._widths: dict[_Framing, int] = {}

    def __call__(self, clip: Clip) -> int | None:
        """Return the width in whole pixels, on which any two computers are likely to agree."""
        framing = _framing(clip)
        if not has_fixed_window(clip) or framing not in self._rests:
            return None
        if framing not in self._widths:
            widths = [self._corner_to_corner(*rest) for rest in self._rests[framing]]
            self._widths[framing] = round(float(np.median(widths)))
        return self._widths[framing]

    def _corner_to_corner(self, clip: Clip, frame: int) -> float:
        outer = self._lips(clip, slice(None))[frame, 0]
        return float(np.linalg.norm(outer[len(outer) // 2] - outer[0]))


def _framing(clip: Clip) -> _Framing:
    return clip.talker, clip.mouth.window
