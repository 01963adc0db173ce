"""How much the lips move, and how loud the voice is, all through a recording."""

import cv2
import numpy as np

from eigenlips.corpus.clips import Clip
from eigenlips.numerics.arrays import Floats32

RATE = 25
"""The steps of a trace in each second, whatever the frame rate."""

_SIZE = (8, 6)  # of a thumbnail
_AT_ONCE = 1000  # frames, so that a long take is never all in memory


def lip_thumbnails(clip: Clip) -> Floats32:
    """Return the middle of the crop at each step, shape (n_steps, 48), less its mean brightness.

    Steps whose frames are not usable are NaN.
    """
    n_steps = max(1, int(len(clip.usable) / clip.fps * RATE))
    numbers = ((np.arange(n_steps) + 0.5) * clip.fps / RATE).astype(int)
    numbers = numbers.clip(max=len(clip.usable) - 1)
    parts = []
    for first in range(0, n_steps, _AT_ONCE):
        frames = np.asarray(clip.frames)
        height, width = frames.shape[1:]
        rows, columns = slice(height // 6, -height // 6, 2), slice(width // 6, -width // 6)
        middles = frames[numbers[first : first + _AT_ONCE], rows, columns]
        strip = middles.reshape(-1, middles.shape[2])  # one above another
        size = (_SIZE[0], _SIZE[1] * len(middles))
        parts.append(cv2.resize(strip, size, interpolation=cv2.INTER_AREA))
    thumbnails = np.concatenate(parts).reshape(n_steps, -1).astype(np.float32)
    thumbnails -= thumbnails.mean(axis=1, keepdims=True)
    thumbnails[~clip.usable[numbers]] = np.nan
    return thumbnails


def lip_movement(thumbnails: Floats32) -> Floats32:
    """Return how much the lips change at each step, smoothed over three. It is 0 where unknown."""
    change = np.abs(np.diff(thumbnails, axis=0, prepend=thumbnails[:1])).mean(axis=1)
    smooth = np.convolve(np.nan_to_num(change), [1 / 3, 1 / 3, 1 / 3])[1:-1]
    return smooth.astype(np.float32)


def loudness(samples: Floats32, rate: int) -> Floats32:
    """Return the sound's level at each step, in dB from full scale."""
    from eigenlips.corpus.media.voices import speech_levels

    levels = 20 * np.log10(speech_levels(samples, rate))
    times = (np.arange(len(levels)) + 0.5) * len(samples) / rate / len(levels)
    steps = (np.arange(max(1, len(samples) * RATE // rate)) + 0.5) / RATE
    return np.asarray(np.interp(steps, times, levels), np.float32)


def encode_trace(trace: Floats32, low: float, high: float) -> str:
    """Return two hexadecimal digits for each step: 00 at `low`, and ff at `high`."""
    shares = np.clip((trace - low) / max(high - low, 1e-6), 0, 1)
    return bytes(np.rint(255 * shares).astype(np.uint8)).hex()
