"""What forced alignment takes from a soundtrack: cepstra, and where there is speech."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from eigenlips.corpus.media.audio import SAMPLE_RATE
from eigenlips.recognition.hmm.sequences import add_deltas
from eigenlips.recognition.hmm.trellis import Floats

FRAME_RATE = 100
SHORTEST_PAUSE = 15
"""Frames. A shorter gap may be the closure of a stop consonant."""

Span = tuple[int, int]

_HOP = SAMPLE_RATE // FRAME_RATE
_WINDOW, _FFT, _BANDS, _CEPSTRA = 400, 512, 24, 13
_RANGE = 50.0  # dB below the speech, at which all silences are made alike
_BLOCK = 4096  # frames transformed at once


@dataclass(frozen=True, eq=False)
class Speech:
    """A soundtrack in frames of 10 ms."""

    cepstra: NDArray[np.float32]
    """(time, 13) mel-frequency cepstral coefficients, whatever the recording's gain."""
    bursts: list[Span]
    """The start and stop of each run of sound that has a voice in it."""

    def features(self, span: Span) -> Floats:
        """Return (time, 26): the cepstra in `span`, and their slopes."""
        return add_deltas(self.cepstra[slice(*span)].astype(np.float64), step=2)


def analyse_sound(sound: NDArray[np.float32]) -> Speech:
    """Analyse samples at 16 kHz."""
    if len(sound) < _FFT or not sound.any():
        return Speech(np.zeros((len(sound) // _HOP, _CEPSTRA), np.float32), [])
    bands = _mel_energies(sound)
    live = bands[bands.sum(axis=1) > 1e-9 * bands.sum(axis=1).max()]  # not digital silence
    noise = np.percentile(live, 10, axis=0) + 1e-9 * live.max()
    level = 10 * np.log10(np.maximum(bands, noise).sum(axis=1))
    quiet = level.min()
    loud = np.percentile(level[level >= min(quiet + 10, level.max())], 90)
    floor = np.maximum(noise, 10 ** ((loud - _RANGE) / 10) / _BANDS)
    logs = np.log(np.maximum(bands, noise) + floor) - loud / 10 * np.log(10)
    cepstra = fft.dct(logs, norm="ortho")[:, :_CEPSTRA].astype(np.float32)
    strong = level > max(loud - 18, quiet + 9)
    audible = level > max(loud - 30, quiet + 6)
    bursts = [b for b in _runs(audible) if _voiced(sound, b[0] + np.flatnonzero(strong[slice(*b)]))]
    return Speech(cepstra, bursts)


def find_utterance_spans(bursts: list[Span], n_words: Sequence[int]) -> list[Span]:
    """Join bursts into utterances, for a list whose lines have `n_words` words.

    The list says only how long pauses and utterances are likely to be: the count may come out
    otherwise. What is much too short to be a line, such as a grunt, is passed over.
    """
    spans = np.array(bursts).reshape(-1, 2)
    gaps = np.concatenate([[np.inf], spans[1:, 0] - spans[:-1, 1], [np.inf]])
    alone = np.minimum(gaps[:-1], gaps[1:])[: len(spans)] >= 40
    spans = spans[~alone | (spans[:, 1] - spans[:, 0] >= 10)]
    if not len(spans):
        return []
    starts, stops = spans.T
    is_pause = _pauses(starts[1:] - stops[:-1], len(n_words))
    firsts, lasts = starts[np.append(True, is_pause)], stops[np.append(is_pause, True)]
    shortest = 0.3 * min(n_words) * np.median(lasts - firsts) / np.median(n_words)
    shortest = min(shortest, 0.5 * np.median(lasts - firsts))
    return [(int(a), int(b)) for a, b in zip(firsts, lasts, strict=True) if b - a >= shortest]


def _pauses(gaps: NDArray[np.intp], expected: int) -> NDArray[np.bool_]:
    """Pauses end where the sorted gaps fall most steeply, near the `expected` utterances."""
    if expected < 2 or not len(gaps):
        return np.zeros(len(gaps), np.bool_)
    ordered = np.append(np.sort(gaps)[::-1], SHORTEST_PAUSE)
    counts = np.arange(2, len(ordered) + 1)
    steepness = np.log(ordered[:-1] / ordered[1:]) + 0.15 * (counts == expected)
    steepness -= 2 * np.abs(np.log(counts / expected))
    return np.asarray(gaps >= ordered[steepness.argmax()])


def _mel_energies(sound: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return (time, bands). Frame t is centred on the middle of the t-th 10 ms."""
    mels = 1127 * np.log1p(fft.rfftfreq(_FFT, 1 / SAMPLE_RATE) / 700)
    centres, width = np.linspace(mels[3], mels[-12], _BANDS + 2, retstep=True)
    filters = np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / width).astype(np.float32)
    window = np.hanning(_WINDOW).astype(np.float32)
    frames = sliding_window_view(np.pad(sound, (_WINDOW - _HOP) // 2, "edge"), _WINDOW)[::_HOP]
    blocks = []
    for first in range(0, len(frames), _BLOCK):
        block = frames[first : first + _BLOCK]
        spectra = fft.rfft((block - block.mean(axis=1, keepdims=True)) * window, _FFT)
        blocks.append((spectra.real**2 + spectra.imag**2) @ filters)
    return np.concatenate(blocks)


def _runs(active: NDArray[np.bool_]) -> list[Span]:
    runs: list[Span] = []
    for start, stop in np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2):
        if runs and start - runs[-1][1] < SHORTEST_PAUSE:
            start = runs.pop()[0]
        runs.append((int(start), int(stop)))
    return runs


def _voiced(sound: NDArray[np.float32], frames: NDArray[np.intp]) -> bool:
    """Whether 30 ms of these frames have a pitch, as a vowel has and a click or a breath not."""
    frames = frames[:: max(1, len(frames) // 30)]
    places = (frames[:, None] * _HOP + np.arange(-240, 400)).clip(0, len(sound) - 1)
    pieces = sound[places] - sound[places].mean(axis=1, keepdims=True)
    correlation = fft.irfft(np.abs(fft.rfft(pieces, 1024)) ** 2)
    pitched = correlation[:, 32:267].max(axis=1) > 0.4 * correlation[:, 0]  # 60 to 500 Hz
    return bool(pitched.sum() >= 3)
