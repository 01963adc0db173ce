"""A recogniser of speech in noise: word HMMs on the mel spectrum, trained in that noise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.conditions import QUIET
from eigenlips.corpus.clips import Word
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.alignment.acoustics import FRAME_RATE, mel_filters, short_spectra
from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.decoding import Decoder
from eigenlips.recognition.hmm.sequences import end_to_end, resample
from eigenlips.recognition.hmm.word_models import WordModels
from eigenlips.recognition.lipreader.keywords import Keywords
from eigenlips.recognition.lipreader.lda import fit_lda
from eigenlips.recognition.lipreader.segments import Instants
from eigenlips.recognition.lipreader.takes import SILENCE, find_silences

_POOLED = 2  # frames whose energies are averaged into a step
_RATE = FRAME_RATE / _POOLED  # steps a second
_EDGE = 2  # steps at each end, where the noise is ramped
_N_BANDS, _N_DISCRIMINANTS, _SHRINKAGE = 40, 20, 0.01
_FLOOR = 1e-6  # of the mean energy, so that digital silence has a logarithm
_STATE_SECONDS, _FEWEST_STATES, _MOST_STATES, _SILENCE_STATES = 0.03, 2, 20, 3

Spectrogram = NDArray[np.complex64]
"""A sound's (n_frames, n_frequencies) spectra. That of a sum of sounds is the sum of theirs."""


def spectrogram(sound: Floats32, rate: int) -> Spectrogram:
    """Return the spectra of a `sound`, with a frame every 10 ms."""
    return np.concatenate(list(short_spectra(sound, rate)))


def band_energies(sound: Floats32, rate: int) -> Floats32:
    """Return the (n_steps, n_bands) energies of a `sound`, with a step every 20 ms."""
    spectra = spectrogram(sound, rate)
    return _products(spectra, spectra, rate)


def _products(one: Spectrogram, other: Spectrogram, rate: int) -> Floats32:
    """Return the inner product of two sounds within each step and band."""
    by_frame = (one.real * other.real + one.imag * other.imag) @ mel_filters(rate, _N_BANDS)
    n_steps = len(by_frame) // _POOLED
    return np.asarray(by_frame[: n_steps * _POOLED].reshape(n_steps, _POOLED, -1).mean(axis=1))


def log_spectra(energies: Floats32) -> Floats32:
    """Turn `band_energies` into what a `Listener` hears."""
    steady = energies[np.arange(len(energies)).clip(_EDGE, len(energies) - _EDGE - 1)]
    return np.asarray(np.log(steady + _FLOOR * (steady.mean() or 1)), np.float32)


@dataclass(frozen=True, eq=False)
class NoisySpeech:
    """Speech and a stretch of noise, analysed once for every signal-to-noise ratio.

    The energy of ``gain * speech + noise`` is a quadratic in the gain. These are its coefficients.

    Attributes
    ----------
    speech, cross, noise : ndarray, shape (n_steps, n_bands)
        At 0 dB.
    """

    speech: Floats32
    cross: Floats32
    noise: Floats32

    @classmethod
    def of(cls, speech: Spectrogram, noises: Sequence[Spectrogram], rate: int) -> list[Self]:
        """Analyse `speech` with each of some `noises`, which are as long as it and at 0 dB."""
        alone = _products(speech, speech, rate)
        return [
            cls(alone, 2 * _products(speech, noise, rate), _products(noise, noise, rate))
            for noise in noises
        ]

    def at(self, snr: float) -> Floats32:
        """Return the `band_energies` of the mixture at `snr` dB."""
        if snr == QUIET:
            return self.speech
        gain = 10 ** (snr / 20)
        return np.asarray(np.maximum(gain**2 * self.speech + gain * self.cross + self.noise, 0))


@dataclass(frozen=True, eq=False)
class Listener:
    """Finds keywords in one noise at one level, with no times given.

    Cepstra are the cosine transform of the log mel spectrum. Here the transform is learned, by LDA
    of the HMMs' states, since the bands that carry the words depend on the noise. There are no
    deltas: in noise they hold more noise than speech.

    Attributes
    ----------
    projection : ndarray, shape (n_bands, n_features)
    models : WordModels
        With one Gaussian a state.
    """

    projection: Floats32
    models: WordModels

    @classmethod
    def fit(cls, spectra: Sequence[Floats32], transcripts: Sequence[Sequence[Word]]) -> Self:
        """Train on labelled sounds.

        Parameters
        ----------
        spectra : sequence of ndarray, each of shape (n_steps, n_bands)
            From `log_spectra`.
        transcripts : sequence of sequences of Word
            All that is said in each, with its times.

        Returns
        -------
        Listener
        """
        tokens, labels, lengths = [], [], defaultdict(list)
        for steps, words in zip(spectra, transcripts, strict=True):
            for word in [*words, *find_silences(words, len(steps) / _RATE, _RATE)]:
                first = min(round(word.start * _RATE), len(steps) - 1)
                tokens.append(steps[first : max(first + 1, round(word.end * _RATE))])
                labels.append(word.text)
                lengths[word.text].append(len(tokens[-1]))

        words_sorted, word_of_token = np.unique(labels, return_inverse=True)
        seconds = np.array([np.mean(lengths[word]) for word in words_sorted]) / _RATE
        n_states = np.rint(seconds / _STATE_SECONDS).clip(_FEWEST_STATES, _MOST_STATES).astype(int)
        n_states[words_sorted == SILENCE] = _SILENCE_STATES

        instants = Instants.evenly(np.array([len(token) for token in tokens]))
        first_state, stop = end_to_end(n_states)[word_of_token[instants.segments]].T
        states = (first_state + instants.phases * (stop - first_state)).astype(np.int64)
        rows = np.concatenate(tokens)
        rows -= rows.mean(axis=0)
        projection = fit_lda([(rows, states)], n_states.sum(), _N_DISCRIMINANTS, _SHRINKAGE)
        models = fit_word_models(
            [token @ projection for token in tokens],
            labels,
            n_states=dict(zip(words_sorted.tolist(), n_states.tolist(), strict=True)),
            n_mixtures=1,
            n_iter=4,
            smoothing=100,
        )
        return cls(projection, models)

    def weigh(self, spectra: Sequence[Floats32], keywords: Keywords) -> list[Floats]:
        """Score every word that may be at each position of some sounds.

        Parameters
        ----------
        spectra : sequence of ndarray, each of shape (n_steps, n_bands)
        keywords : Keywords
            What may be said.

        Returns
        -------
        list of ndarray, each of shape (n_positions, n_words)
            As `Keywords.weigh` gives them.
        """
        decoder = Decoder(self.models, keywords.grammar(self.models.words))
        # Only a sound that is too short for the grammar's shortest sentence needs stretching.
        scores = []
        for steps in spectra:
            features = steps @ self.projection
            while np.isneginf((found := keywords.weigh(decoder, features)).max()):
                features = resample(features, 2 * len(features))
            scores.append(found)
        return scores
