"""Which of a recording's soundtracks and channels has the talker's voice.

A camera may record an empty track first, a timecode beside the voice, or the same voice from two
microphones. Channels are never mixed, since one may be wired the other way round.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlips.errors import InputError

_STEP = 0.05  # seconds of sound for each level
_RUMBLE = 0.005  # seconds whose mean is taken off, which leaves what is above about 100 Hz
_FLOOR = 1e-5  # of full scale: -100 dB
_LEAST_RANGE = 10  # dB between words and pauses; hum, hiss and timecode have less
_CROSSTALK = 30  # dB below the loudest voice, beyond which a channel is empty
_SAME_VOICE = 0.5  # correlation between two channels' levels
_CLEARER = 6  # dB more range, for which a later track is preferred to the first


@dataclass(frozen=True)
class Channel:
    """One channel of one soundtrack.

    Attributes
    ----------
    track, number : int
        Each is counted from 1.
    levels : ndarray, shape (n_steps,)
        From `speech_levels`.
    start : float
        The time of the first level, in seconds.
    """

    track: int
    number: int
    levels: NDArray[np.float32]
    start: float = 0

    @cached_property
    def loudness(self) -> float:
        """The level of its words, in dB from full scale."""
        return float(20 * np.log10(np.percentile(self.levels, 99)))

    @cached_property
    def range(self) -> float:
        """The dB by which its words stand above its pauses."""
        return self.loudness - float(20 * np.log10(np.percentile(self.levels, 15)))

    @property
    def has_voice(self) -> bool:
        """Whether its level rises and falls as that of speech does."""
        return self.range >= _LEAST_RANGE


def speech_levels(samples: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """Return the RMS of each 50 ms of sound, without its rumble."""
    size = max(1, round(_RUMBLE * rate))
    pieces = samples[: len(samples) // size * size].reshape(-1, size)
    if not len(pieces):
        return np.full(1, _FLOOR, np.float32)
    variances = np.einsum("ij,ij->i", pieces, pieces) / size - pieces.mean(axis=1) ** 2
    steps = (np.arange(len(pieces)) * size / rate / _STEP).astype(int)
    powers = np.bincount(steps, variances) / np.maximum(1, np.bincount(steps))
    return np.sqrt(np.maximum(powers, _FLOOR**2)).astype(np.float32)


def choose_channel(recording: Path, channels: list[Channel]) -> Channel:
    """Return the channel with the voice, or the loudest if none seems to have one."""
    voiced = [channel for channel in channels if channel.has_voice]
    if not voiced:
        return max(channels, key=lambda channel: channel.loudness)
    loudest = max(voiced, key=lambda channel: channel.loudness)
    voiced = [channel for channel in voiced if channel.loudness > loudest.loudness - _CROSSTALK]
    for other in voiced:
        if other is not loudest and _correlation(other, loudest) < _SAME_VOICE:
            first, second = sorted([(c.track, c.number) for c in (loudest, other)])
            raise InputError(
                f"{recording} has one sound on track {first[0]}, channel {first[1]}, and another "
                f"on track {second[0]}, channel {second[1]}. Either may be the talker's voice: "
                "save the recording again with that one alone."
            )
    clearest = max(channel.range for channel in voiced)
    track = next(channel.track for channel in voiced if channel.range > clearest - _CLEARER)
    return max((c for c in voiced if c.track == track), key=lambda channel: channel.loudness)


def _correlation(a: Channel, b: Channel) -> float:
    both_on = max(a.start, b.start)
    # A clap or a slammed door, which one microphone hears better, counts no more than a word.
    x, y = (
        np.minimum(c.levels[round((both_on - c.start) / _STEP) :], 10 ** (c.loudness / 20))
        for c in (a, b)
    )
    x, y = x[: len(y)], y[: len(x)]
    return float(np.corrcoef(x, y)[0, 1]) if len(x) and x.std() and y.std() else 0.0
