"""What forced alignment takes from a soundtrack: cepstra, and where there is speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from eigenlips.corpus.media.audio import SAMPLE_RATE
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.hmm.sequences import add_deltas

FRAME_RATE = 100
"""Acoustic frames a second."""

SHORTEST_PAUSE = 15
"""Frames. A shorter gap may be the closure of a stop consonant."""

Span = tuple[int, int]
"""A first frame, and the frame after the last."""

_HOP = SAMPLE_RATE // FRAME_RATE
_WINDOW, _FFT = 0.025, 0.032  # seconds
_LOWEST, _HIGHEST = 93.75, 7656.25  # Hz
_N_BANDS, _N_CEPSTRA = 24, 13
_RANGE = 50.0  # dB below the speech, at which all silences are made alike
_BLOCK = 4096  # frames transformed at once
_PITCH_PERIODS = slice(32, 267)  # samples: 500 Hz to 60 Hz
_CLICK, _AROUND_A_CLICK = 10, 40  # frames: a shorter burst, this far from any other, is no speech


@dataclass(frozen=True, eq=False)
class SpeechFrames:
    """A soundtrack in frames of 10 ms.

    Attributes
    ----------
    cepstra : ndarray, shape (n_frames, 13)
        Mel-frequency cepstral coefficients (MFCCs), whatever the recording's gain.
    bursts : list of (int, int)
        The start and stop of each run of sound that has a voice in it.
    """

    cepstra: Floats32
    bursts: list[Span]

    def __repr__(self) -> str:
        seconds = len(self.cepstra) / FRAME_RATE
        return f"<SpeechFrames: {seconds:g} s, {len(self.bursts)} bursts of voice>"

    def features(self, span: Span) -> Floats:
        """Return the cepstra in `span` and their deltas, of shape (n_frames, 26)."""
        start, stop = span
        return add_deltas(self.cepstra[start:stop].astype(np.float64), step=2)


def analyse_sound(sound: Floats32) -> SpeechFrames:
    """Find a soundtrack's cepstra, and its bursts of voice.

    Parameters
    ----------
    sound : ndarray, shape (n_samples,)
        At 16 kHz, as `read_sound` gives it.

    Returns
    -------
    SpeechFrames

    Examples
    --------
    >>> buzz = np.sign(np.sin(np.arange(8000) / 20))
    >>> analyse_sound(np.pad(buzz, 4000).astype(np.float32) + 1e-3 * np.sin(np.arange(16000) ** 2))
    <SpeechFrames: 1 s, 1 bursts of voice>
    """
    if len(sound) < _FFT * SAMPLE_RATE or not sound.any():
        return SpeechFrames(np.zeros((len(sound) // _HOP, _N_CEPSTRA), np.float32), [])
    bands = mel_energies(sound, SAMPLE_RATE, _N_BANDS)
    energies = bands.sum(axis=1)
    live = bands[energies > 1e-9 * energies.max()]  # not digital silence
    noise = np.percentile(live, 10, axis=0) + 1e-9 * live.max()
    bands = np.maximum(bands, noise)

    # Levels are in dB: each frame's, the background's, and that of loud speech.
    level = 10 * np.log10(bands.sum(axis=1))
    quiet = level.min()
    loud = np.percentile(level[level >= min(quiet + 10, level.max())], 90)

    floor = np.maximum(noise, 10 ** ((loud - _RANGE) / 10) / _N_BANDS)
    log_bands = np.log(bands + floor) - loud / 10 * np.log(10)
    cepstra = fft.dct(log_bands, norm="ortho")[:, :_N_CEPSTRA].astype(np.float32)

    audible = level > max(loud - 30, quiet + 6)
    strong = level > max(loud - 18, quiet + 9)
    bursts = [
        (start, stop)
        for start, stop in _runs(audible)
        if _is_voiced(sound, start + np.flatnonzero(strong[start:stop]))
    ]
    return SpeechFrames(cepstra, bursts)


def find_utterance_spans(bursts: list[Span], n_words: Sequence[int]) -> list[Span]:
    """Join bursts of voice into utterances.

    What is much too short to be a line, such as a grunt, is passed over.

    Parameters
    ----------
    bursts : list of (int, int)
        As in `SpeechFrames`.
    n_words : sequence of int
        The number of words in each line of the list. It says only how long pauses and utterances
        are likely to be: their count may come out otherwise.

    Returns
    -------
    list of (int, int)
    """
    starts, stops = np.array(bursts).reshape(-1, 2).T
    gaps = np.concatenate([[np.inf], starts[1:] - stops[:-1], [np.inf]])
    to_nearest = np.minimum(gaps[:-1], gaps[1:])[: len(starts)]
    is_click = (to_nearest >= _AROUND_A_CLICK) & (stops - starts < _CLICK)
    starts, stops = starts[~is_click], stops[~is_click]
    if not len(starts):
        return []

    is_pause = _find_pauses(starts[1:] - stops[:-1], n_lines=len(n_words))
    starts, stops = starts[np.append(True, is_pause)], stops[np.append(is_pause, True)]
    typical = np.median(stops - starts)
    shortest = min(0.3 * min(n_words) * typical / np.median(n_words), 0.5 * typical)
    spans = zip(starts.tolist(), stops.tolist(), strict=True)
    return [(start, stop) for start, stop in spans if stop - start >= shortest]


def _find_pauses(gaps: NDArray[np.intp], n_lines: int) -> NDArray[np.bool_]:
    """Tell the gaps between utterances from those within them.

    The threshold is where the sorted gaps fall most steeply, near one that gives `n_lines`.
    """
    if n_lines < 2 or not len(gaps):
        return np.zeros(len(gaps), np.bool_)
    ordered = np.append(np.sort(gaps)[::-1], SHORTEST_PAUSE)
    n_utterances = np.arange(2, len(ordered) + 1)  # that each threshold would give
    merit = np.log(ordered[:-1] / ordered[1:])
    merit[n_utterances == n_lines] += 0.15
    merit -= 2 * np.abs(np.log(n_utterances / n_lines))
    return np.asarray(gaps >= ordered[merit.argmax()])


def mel_energies(sound: Floats32, rate: int, n_bands: int) -> Floats32:
    """Return the energy in each of some mel bands below 8 kHz, every 10 ms.

    Parameters
    ----------
    sound : ndarray, shape (n_samples,)
    rate : int
        Samples a second.
    n_bands : int

    Returns
    -------
    ndarray, shape (n_frames, n_bands)
        Frame t is centred on the middle of the t-th 10 ms.
    """
    filters = mel_filters(rate, n_bands)
    return np.concatenate([(s.real**2 + s.imag**2) @ filters for s in short_spectra(sound, rate)])


def short_spectra(sound: Floats32, rate: int) -> Iterator[NDArray[np.complex64]]:
    """Yield the (frames, frequencies) spectra behind `mel_energies`, some frames at a time."""
    window = np.hanning(round(_WINDOW * rate)).astype(np.float32)
    padded = np.pad(sound, (len(window) - rate // FRAME_RATE) // 2, "edge")
    frames = sliding_window_view(padded, len(window))
    starts = np.arange(0, len(frames) * FRAME_RATE, rate) // FRAME_RATE
    for first in range(0, len(starts), _BLOCK):
        block = frames[starts[first : first + _BLOCK]]
        block -= block.mean(axis=1, keepdims=True)
        yield fft.rfft(block * window, _fft_length(rate))[:, : len(mel_filters(rate, 1))]


def _fft_length(rate: int) -> int:
    return int(fft.next_fast_len(round(_FFT * rate), real=True))


@cache
def mel_filters(rate: int, n_bands: int) -> Floats32:
    """Return the (frequencies, bands) weights of overlapping triangles."""
    frequencies = fft.rfftfreq(_fft_length(rate), 1 / rate)
    mels = 1127 * np.log1p(frequencies[frequencies <= SAMPLE_RATE / 2] / 700)
    lowest, highest = 1127 * np.log1p(np.array([_LOWEST, min(_HIGHEST, rate / 2)]) / 700)
    centres, width = np.linspace(lowest, highest, n_bands + 2, retstep=True)
    return np.asarray(np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / width), np.float32)


def _runs(active: NDArray[np.bool_]) -> list[Span]:
    """Return the runs of active frames, joined across gaps too short to be pauses."""
    edges = np.flatnonzero(np.diff(active, prepend=False, append=False))
    runs: list[Span] = []
    for start, stop in edges.reshape(-1, 2).tolist():
        if runs and start - runs[-1][1] < SHORTEST_PAUSE:
            start, _ = runs.pop()
        runs.append((start, stop))
    return runs


def _is_voiced(sound: Floats32, frames: NDArray[np.intp]) -> bool:
    """Whether three of these frames have a pitch, as a vowel has and a click or a breath not."""
    frames = frames[:: max(1, len(frames) // 30)]
    samples = (frames[:, None] * _HOP + np.arange(-240, 400)).clip(0, len(sound) - 1)  # 40 ms
    excerpts = sound[samples] - sound[samples].mean(axis=1, keepdims=True)
    autocorrelation = fft.irfft(np.abs(fft.rfft(excerpts, 1024)) ** 2)
    pitched = autocorrelation[:, _PITCH_PERIODS].max(axis=1) > 0.4 * autocorrelation[:, 0]
    return bool(pitched.sum() >= 3)
