"""Finding recordings that are one take saved twice: re-encoded, resized or trimmed.

A copy on the other side of a split would let a coder or a recogniser be tested on a token that it
has learnt. Two utterances are one take if they have the same words and length, and their pictures
move alike, frame for frame, more closely than a talker can repeat a movement.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from eigenlips.corpus.clips import MARGIN, Clip, Utterance, find_utterances
from eigenlips.numerics.arrays import Floats32

_SIZE = (16, 12)  # so coarse that little of a codec's noise is left
_FPS = 25
_MOST_LAG = 3  # frames by which the labels of two copies may be apart
_LENGTH_TOLERANCE = 0.1  # seconds

# The least correlation of two copies' movements. A talker can repeat one word almost exactly, but
# not a phrase. Less is asked where the word times are the very same, as in a copied label file.
_PHRASE_WORDS = 3
_WORD, _WORD_WITH_SAME_TIMES = 0.98, 0.75
_PHRASE, _PHRASE_WITH_SAME_TIMES = 0.87, 0.4


def mark_copies(clips: Sequence[Clip]) -> list[Clip]:
    """Set `Clip.copy_of` in each clip that mostly repeats another.

    Parameters
    ----------
    clips : sequence of Clip
        All the clips of a corpus.

    Returns
    -------
    list of Clip
        In the same order. Of two copies, the original is the one with more words, or else the
        one with the shorter name.
    """
    ranked = sorted(clips, key=lambda clip: (-len(clip.words), len(clip.name), clip.name))
    utterances = find_utterances(replace(clip, copy_of=None) for clip in ranked)
    repeats: dict[str, Counter[str]] = defaultdict(Counter)
    for earlier, later in _same_takes(utterances):
        repeats[later.clip.name][earlier.clip.name] += 1

    n_utterances = Counter(utterance.clip.name for utterance in utterances)
    originals: dict[str, str] = {}
    for name, count in n_utterances.items():
        if 2 * repeats[name].total() > count:
            [(original, _)] = repeats[name].most_common(1)
            originals[name] = originals.get(original, original)
    return [replace(clip, copy_of=originals.get(clip.name)) for clip in clips]


def _same_takes(utterances: Sequence[Utterance]) -> Iterator[tuple[Utterance, Utterance]]:
    """Yield each utterance that repeats an earlier one of another clip, after that earlier one."""
    by_words = defaultdict(list)
    words_by_times = defaultdict(set)
    for utterance in utterances:
        by_words[_words(utterance)].append(utterance)
        words_by_times[_times(utterance)].add(_words(utterance))
    # Labels that follow a pacing signal give other words the same times too, and so tell nothing.
    paced = {times for times, words in words_by_times.items() if len(words) > 1}

    for alike in by_words.values():
        lengths = np.array([u.words[-1].end - u.words[0].start for u in alike])
        names = np.array([u.clip.name for u in alike])
        comparable = (np.abs(lengths[:, None] - lengths) <= _LENGTH_TOLERANCE) & (
            names[:, None] != names
        )
        if not comparable.any():
            continue
        correlations = np.where(comparable, _correlations(alike, float(np.median(lengths))), 0)
        for row, later in enumerate(alike):
            for column in np.flatnonzero(correlations[row, :row] >= _PHRASE_WITH_SAME_TIMES):
                if correlations[row, column] >= _least_correlation(alike[column], later, paced):
                    yield alike[column], later
                    break


def _least_correlation(a: Utterance, b: Utterance, paced: set[tuple[int, ...]]) -> float:
    same_times = _times(a) == _times(b) and _times(a) not in paced
    if len(a.words) < _PHRASE_WORDS:
        return _WORD_WITH_SAME_TIMES if same_times else _WORD
    return _PHRASE_WITH_SAME_TIMES if same_times else _PHRASE


def _words(utterance: Utterance) -> tuple[str, ...]:
    return tuple(word.text for word in utterance.words)


def _times(utterance: Utterance) -> tuple[int, ...]:
    """Return each word's start and end in milliseconds: a phrase's, from its own start."""
    origin = utterance.words[0].start if len(utterance.words) >= _PHRASE_WORDS else 0
    return tuple(round(1000 * (t - origin)) for w in utterance.words for t in (w.start, w.end))


def _correlations(utterances: Sequence[Utterance], seconds: float) -> Floats32:
    """Return the correlation of each pair's movements over `seconds`, at the lag that suits it."""
    n_frames = round((seconds + 2 * MARGIN) * _FPS)
    images = np.array([_thumbnails(utterance, n_frames) for utterance in utterances])
    movements = [_movement(images[:, lag : lag + n_frames]) for lag in range(2 * _MOST_LAG + 1)]
    best = np.zeros((len(utterances), len(utterances)), np.float32)
    for lagged in movements:
        best = np.maximum(best, movements[_MOST_LAG] @ lagged.T)
    return best


def _thumbnails(utterance: Utterance, n_frames: int) -> Floats32:
    """Return (n_frames and the lags on either side, pixels) from the utterance's margin on."""
    clip = utterance.clip
    first = round((utterance.words[0].start - MARGIN) * _FPS)
    times = (first + np.arange(-_MOST_LAG, n_frames + _MOST_LAG) + 0.5) / _FPS
    frames = clip.frames[np.clip((times * clip.fps).astype(int), 0, len(clip.usable) - 1)]
    strip = frames.reshape(-1, frames.shape[2]).astype(np.float32)  # one above another
    small = cv2.resize(strip, (_SIZE[0], _SIZE[1] * len(frames)), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.float32).reshape(len(frames), -1)


def _movement(images: Floats32) -> Floats32:
    """Take the brightness and the resting face from (utterances, frames, pixels), as unit rows."""
    images = images - images.mean(axis=2, keepdims=True)
    rows = (images - images.mean(axis=1, keepdims=True)).reshape(len(images), -1)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6), np.float32)
