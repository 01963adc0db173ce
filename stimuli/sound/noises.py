"""The noises: one with the talker's spectrum, babble, and a sound file."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.audio import read_soundtrack
from eigenlips.errors import InputError
from eigenlips.stimuli.sound.signals import Samples, rms

VOICES = 8
"""How many utterances are heard at once in babble."""

_FFT_STEP = 2**13  # lengths that are multiples of this are quick to transform
_WINDOW = 0.064  # seconds of speech in each spectrum that is averaged
_JOIN = 0.02  # seconds over which one piece of a loop fades into the next
_SHORTEST_FILE = 1.0  # seconds
_SILENT = 1e-5  # an RMS of -100 dB from full scale


class Noise(Protocol):
    """A source of any amount of a noise."""

    def draw(self, n_samples: int, rng: np.random.Generator) -> Samples:
        """Return a stretch of the noise, at any level.

        Parameters
        ----------
        n_samples : int
        rng : Generator
            Decides which stretch.

        Returns
        -------
        ndarray of float32, shape (n_samples,)
        """
        ...


@dataclass(frozen=True, eq=False)
class ShapedNoise:
    """Steady Gaussian noise with a given spectrum. No stretch of it comes twice.

    Attributes
    ----------
    spectrum : ndarray, shape (n_bands,)
        The amplitude at even steps from 0 Hz to half the sample rate.
    """

    spectrum: NDArray[np.float64]
    _gains: dict[int, NDArray[np.complex64]] = field(default_factory=dict, init=False, repr=False)

    def draw(self, n_samples: int, rng: np.random.Generator) -> Samples:
        """See `Noise.draw`."""
        length = _FFT_STEP * math.ceil(n_samples / _FFT_STEP)
        n_bins = length // 2 + 1
        if n_bins not in self._gains:
            bands = np.linspace(0, n_bins - 1, len(self.spectrum))
            gains = np.interp(np.arange(n_bins), bands, self.spectrum)
            self._gains[n_bins] = gains.astype(np.complex64)
        bins = rng.standard_normal(2 * n_bins, np.float32).view(np.complex64)
        bins *= self._gains[n_bins]
        noise: Samples = np.fft.irfft(bins, length)[:n_samples].astype(np.float32, copy=False)
        return noise


@dataclass(frozen=True, eq=False)
class Loop:
    """A sound without an end, which may be heard from several places at once.

    Attributes
    ----------
    samples : ndarray of float32, shape (n_samples,)
        The last leads smoothly to the first.
    voices : int
        How many places, spread round the loop, are overlaid.
    """

    samples: Samples
    voices: int = 1

    def draw(self, n_samples: int, rng: np.random.Generator) -> Samples:
        """See `Noise.draw`."""
        length = len(self.samples)
        places = rng.random() + (np.arange(self.voices) + rng.random(self.voices) / 2) / self.voices
        noise = np.zeros(n_samples, np.float32)
        for place in places:
            first, filled = int(place * length) % length, 0
            while filled < n_samples:
                part = self.samples[first : first + n_samples - filled]
                noise[filled : filled + len(part)] += part
                first, filled = 0, filled + len(part)
        return noise


def speech_shaped(speech: Iterable[Samples], rate: int) -> ShapedNoise:
    """Return the steady noise that has the long-term spectrum of some speech.

    Parameters
    ----------
    speech : iterable of ndarray, shape (n_samples,)
        Utterances at one level.
    rate : int
        Samples a second.

    Returns
    -------
    ShapedNoise
    """
    size = 2 * round(_WINDOW * rate / 2)
    window = np.hanning(size).astype(np.float32)
    power = np.zeros(size // 2 + 1)
    for samples in speech:
        frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, size), size)[:: size // 2]
        power += np.square(np.abs(np.fft.rfft(frames * window))).sum(axis=0)
    return ShapedNoise(np.sqrt(power / power.max()))


def join_in_a_loop(pieces: Sequence[Samples], rate: int) -> Samples:
    """Fade each piece into the next, and the last into the first, at a steady power.

    Parameters
    ----------
    pieces : sequence of ndarray, shape (n_samples,)
    rate : int
        Samples a second.

    Returns
    -------
    ndarray of float32, shape (n_samples,)
    """
    overlap = min(round(_JOIN * rate), *(len(piece) // 2 for piece in pieces))
    rise = np.sin(np.pi / 2 * (np.arange(overlap) + 0.5) / overlap)
    parts = []
    for before, piece in zip([pieces[-1], *pieces[:-1]], pieces, strict=True):
        parts.append(before[len(before) - overlap :] * rise[::-1] + piece[:overlap] * rise)
        parts.append(piece[overlap : len(piece) - overlap])
    return np.concatenate(parts, dtype=np.float32)


def read_noise(path: Path, rate: int) -> Loop:
    """Read the first channel of a sound file, as a noise.

    Parameters
    ----------
    path : Path
        A WAV or FLAC file, or any other that FFmpeg reads.
    rate : int
        Samples a second to bring it to.

    Returns
    -------
    Loop
    """
    try:
        samples = read_soundtrack(path, rate=rate, track=1, channel=1).samples
    except InputError as error:
        raise InputError(
            f"The noise {path} cannot be read as sound. Save it as a WAV or FLAC file."
        ) from error
    if len(samples) < _SHORTEST_FILE * rate:
        raise InputError(
            f"The noise {path} lasts {len(samples) / rate:.2f} s. Give one of at least "
            f"{_SHORTEST_FILE:g} s, and best of a minute or more."
        )
    if rms(samples - samples.mean()) < _SILENT:
        raise InputError(f"The noise {path} is silent in its first channel. Save it as mono.")
    return Loop(join_in_a_loop([samples], rate))
