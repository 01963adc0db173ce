"""Each talker's resting mouth: what a still shows, and what a gain scales the movement about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from eigenlips.corpus.clips import MARGIN, Clip, Utterance

Rest = tuple[Clip, int]
"""A clip, and the number of one of its frames."""

_UTTERANCES = 30  # of each talker
_SILENCE = 0.5  # seconds on either side of an utterance, within which it is looked for


def find_rests(training: Iterable[Utterance]) -> dict[str, Rest]:
    """Choose each talker's most typical silent frame.

    Parameters
    ----------
    training : iterable of Utterance
        Those that the coders saw.

    Returns
    -------
    dict of str to (Clip, int)
        By talker, the frame that is nearest to the median of their silent frames.
    """
    by_talker = defaultdict(list)
    for utterance in training:
        if utterance.clip.usable[utterance.span].any():
            by_talker[utterance.clip.talker].append(utterance)
    return {talker: _most_typical(utterances) for talker, utterances in by_talker.items()}


def silent_frames(utterances: Sequence[Utterance], most: int) -> list[Rest]:
    """Return the frame that is farthest from speech in each of some evenly spread utterances."""
    spread = np.unique(np.linspace(0, len(utterances) - 1, most).astype(int))
    return [_farthest_from_speech(utterances[n]) for n in spread]


def _most_typical(utterances: Sequence[Utterance]) -> Rest:
    candidates = silent_frames(utterances, _UTTERANCES)
    images = np.array([clip.frames[frame] for clip, frame in candidates])
    distances = np.abs(images - np.median(images, axis=0)).sum(axis=(1, 2))
    return candidates[int(distances.argmin())]


def _farthest_from_speech(utterance: Utterance) -> Rest:
    """Return the undamaged frame near an utterance in which its lips are least likely to move."""
    clip, start, end = utterance.clip, utterance.words[0].start, utterance.words[-1].end
    others = [word for word in clip.words if word not in utterance.words]
    near = clip.span(start - _SILENCE, end + _SILENCE)
    frames = near.start + np.flatnonzero(clip.usable[near])
    times = (frames + 0.5) / clip.fps
    distances = np.maximum(start - times, times - end)
    for word in others:  # they may be test tokens
        distances[(times > word.start - MARGIN) & (times < word.end + MARGIN)] = -np.inf
    return clip, int(frames[distances.argmax()])
