"""Sound as a WAV file, which Praat and every browser open."""

import wave
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.storage.files import StrPath, atomic

_SAMPLES_AT_ONCE = 1 << 20


def write_wav(path: StrPath, sound: NDArray[np.floating[Any]], rate: int) -> None:
    """Write a sound with 16 bits a sample, whole or not at all.

    Parameters
    ----------
    path : path
    sound : ndarray, shape (n_samples,) or (n_samples, n_channels)
        From -1 to 1. What lies beyond is clipped.
    rate : int
        Samples a second.
    """
    with atomic(path) as unfinished, wave.open(str(unfinished), "wb") as file:
        file.setnchannels(1 if sound.ndim == 1 else sound.shape[1])
        file.setsampwidth(2)
        file.setframerate(rate)
        for start in range(0, len(sound), _SAMPLES_AT_ONCE):
            piece = sound[start : start + _SAMPLES_AT_ONCE].clip(-1, 1)
            file.writeframes(np.rint(piece * 32767).astype(np.int16).tobytes())
