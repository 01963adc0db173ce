"""Finding recordings that are one take saved twice: re-encoded, resized or trimmed.

A copy on the other side of a split would let a coder or a recogniser be tested on a token that it
has learnt. Two utterances are one take if they have the same words and length, and their pictures
move alike, frame for frame, more closely than a talker can repeat a movement. Heavy compression
blurs a mouth by more than that, so less is asked where there is another sign of a copy.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import MARGIN, Clip, Utterance, find_utterances
from eigenlips.corpus.memo import Memo
from eigenlips.numerics.arrays import Floats32, Integers

_SIZE = (16, 12)  # so coarse that little of a codec's noise is left
_FPS = 25
_MOST_LAG = 3  # frames by which the labels of two copies may be apart
_LENGTH_TOLERANCE = 0.1  # seconds

_PHRASE_WORDS = 3  # a talker can repeat one word almost exactly, but not a phrase

# The least correlation of two copies' movements, in a word and in a phrase, with each other sign.
_LEAST = {
    "none": (0.98, 0.9),
    "same picture": (0.9, 0.85),
    "same head": (0.9, 0.75),
    "same times": (0.85, 0.4),
    "same head and times": (0.6, 0.4),
}
_SAME_PICTURE = 0.989  # the correlation of the thumbnails, with the resting face left in
_SAME_SWAY = 0.8  # the correlation of the paths that the head takes
_SAME_PLACE = 0.02  # between the heads, in windows' widths
_RESIZED = 0.1  # a head that is this much further from the picture's corner may be in a larger one


def mark_copies(clips: Sequence[Clip], memo: Memo | None = None) -> list[Clip]:
    """Set `Clip.copy_of` in each clip that mostly repeats another.

    Parameters
    ----------
    clips : sequence of Clip
        All the clips of a corpus.
    memo : Memo, optional
        What earlier imports found.

    Returns
    -------
    list of Clip
        In the same order. Of two copies, the original is the one with more words, or else the
        one with the shorter name.
    """
    ranked = sorted(clips, key=lambda clip: (-len(clip.words), len(clip.name), clip.name))
    utterances = find_utterances(_copying(clip, None) for clip in ranked)
    repeats: dict[str, Counter[str]] = defaultdict(Counter)
    for earlier, later in _same_takes(utterances, memo or Memo()):
        repeats[later.clip.name][earlier.clip.name] += 1

    n_utterances = Counter(utterance.clip.name for utterance in utterances)
    originals: dict[str, str] = {}
    for name, count in n_utterances.items():
        if 2 * repeats[name].total() > count:
            [(original, _)] = repeats[name].most_common(1)
            originals[name] = originals.get(original, original)
    return [_copying(clip, originals.get(clip.name)) for clip in clips]


def _copying(clip: Clip, original: str | None) -> Clip:
    return clip if clip.copy_of == original else replace(clip, copy_of=original)


def _same_takes(
    utterances: Sequence[Utterance], memo: Memo
) -> Iterator[tuple[Utterance, Utterance]]:
    """Yield each utterance that repeats an earlier one of another clip, after that earlier one."""
    times = {utterance.name: _times(utterance) for utterance in utterances}
    by_words = defaultdict(list)
    words_by_times = defaultdict(set)
    for utterance in utterances:
        words = tuple(word.text for word in utterance.words)
        by_words[words].append(utterance)
        words_by_times[times[utterance.name]].add(words)

    for alike in by_words.values():
        if len(alike) < 2:
            continue
        # Times tell nothing if they are just the clip's ends, or if they follow a pacing signal
        # and so other words have them too.
        paced = [_fills_clip(u) or len(words_by_times[times[u.name]]) > 1 for u in alike]
        inputs = [(u.name, u.clip.store.name, u.clip.fps, _spans(u)) for u in alike]
        for earlier, later in memo.recall(partial(_repeats, alike, paced), "copies", inputs, paced):
            yield alike[earlier], alike[later]


def _repeats(alike: Sequence[Utterance], paced: Sequence[bool]) -> list[tuple[int, int]]:
    """Return the numbers of an earlier and a later utterance, for each later that is a repeat."""
    lengths = np.array([u.words[-1].end - u.words[0].start for u in alike])
    names = np.array([u.clip.name for u in alike])
    comparable = (np.abs(lengths[:, None] - lengths) <= _LENGTH_TOLERANCE) & (
        names[:, None] != names
    )
    if not comparable.any():
        return []
    numbers: dict[tuple[int, ...], int] = {}
    times = np.array([numbers.setdefault(_times(u), n) for n, u in enumerate(alike)])
    same_times = (times[:, None] == times) & ~np.array(paced)
    same = comparable & _look_alike(alike, float(np.median(lengths)), same_times)
    return [(int(same[row].argmax()), row) for row in range(len(alike)) if same[row, :row].any()]


def _look_alike(
    utterances: Sequence[Utterance], seconds: float, same_times: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Return which pairs of utterances of the same words move as one take does, over `seconds`."""
    shown = [(u.clip, _frames(u, seconds)) for u in utterances]
    images = np.array([_thumbnails(clip, frames) for clip, frames in shown])
    paths = np.array([_path(clip, frames) for clip, frames in shown])
    same_sway = _correlations(paths, moving=True) >= _SAME_SWAY
    same_head = same_sway & _in_one_place([clip for clip, _ in shown], paths.mean(axis=1))
    signs = {
        "none": np.ones_like(same_times),
        "same picture": _correlations(images, moving=False) >= _SAME_PICTURE,
        "same head": same_head,
        "same times": same_times,
        "same head and times": same_head & same_times,
    }
    movements = _correlations(images, moving=True)
    is_phrase = len(utterances[0].words) >= _PHRASE_WORDS
    enough = [signs[sign] & (movements >= _LEAST[sign][is_phrase]) for sign in signs]
    return np.asarray(np.any(enough, axis=0))


def _fills_clip(utterance: Utterance) -> bool:
    """Whether its first word's label spans its whole recording."""
    clip, word = utterance.clip, utterance.words[0]
    return clip.span(word.start, word.end) == slice(0, len(clip.usable))


def _spans(utterance: Utterance) -> list[tuple[float, float]]:
    return [(word.start, word.end) for word in utterance.words]


def _times(utterance: Utterance) -> tuple[int, ...]:
    """Return each word's start and end in milliseconds: a phrase's, from its own start."""
    origin = utterance.words[0].start if len(utterance.words) >= _PHRASE_WORDS else 0
    return tuple(round(1000 * (t - origin)) for w in utterance.words for t in (w.start, w.end))


def _frames(utterance: Utterance, seconds: float) -> Integers:
    """Return the clip's frames at `_FPS`, over the utterance, its margins and the lags."""
    clip, count = utterance.clip, round((seconds + 2 * MARGIN) * _FPS)
    first = round((utterance.words[0].start - MARGIN) * _FPS)
    times = (first + np.arange(-_MOST_LAG, count + _MOST_LAG) + 0.5) / _FPS
    return np.asarray(np.clip((times * clip.fps).astype(int), 0, len(clip.usable) - 1))


def _thumbnails(clip: Clip, frames: Integers) -> Floats32:
    """Return (frames, pixels), each less its brightness."""
    images = clip.frames[frames]
    strip = images.reshape(-1, images.shape[2]).astype(np.float32)  # one above another
    small = cv2.resize(strip, (_SIZE[0], _SIZE[1] * len(frames)), interpolation=cv2.INTER_AREA)
    rows = np.asarray(small, np.float32).reshape(len(frames), -1)
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


def _path(clip: Clip, frames: Integers) -> Floats32:
    """Return where the window's centre is in the recording, as (frames, x and y)."""
    height, width = clip.frames.shape[1:]
    return np.asarray(clip.to_source[frames] @ [width / 2, height / 2, 1])


def _in_one_place(clips: Sequence[Clip], centres: Floats32) -> NDArray[np.bool_]:
    """Return which pairs of windows lie in the same place, if one recording may be resized."""
    widths = [np.hypot(*clip.to_source[0, :, 0]) * clip.frames.shape[2] for clip in clips]
    from_corner = np.linalg.norm(centres, axis=1)
    scale = from_corner[:, None] / from_corner
    scale[np.abs(scale - 1) < _RESIZED] = 1
    apart = np.linalg.norm(centres[:, None] - scale[..., None] * centres, axis=-1)
    return np.asarray(apart < _SAME_PLACE * np.array(widths)[:, None])


def _correlations(series: Floats32, *, moving: bool) -> Floats32:
    """Correlate each pair of (utterances, frames, values), at the lag that suits it.

    With `moving`, what stays the same through an utterance is taken away first.
    """
    count = series.shape[1] - 2 * _MOST_LAG

    def unit_rows(lag: int) -> Floats32:
        part = series[:, lag : lag + count]
        rows = (part - part.mean(axis=1, keepdims=True) if moving else part).reshape(len(part), -1)
        return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-3))

    middle, best = unit_rows(_MOST_LAG), np.zeros((len(series),) * 2, np.float32)
    for lag in range(2 * _MOST_LAG + 1):
        best = np.maximum(best, middle @ unit_rows(lag).T)
    return best
