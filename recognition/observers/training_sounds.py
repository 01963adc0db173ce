"""What the ear learns from: training items in a study's noise, ready for any level of it.

Mixing each as a stimulus is mixed would take most of the ear's time. So the noise is analysed once,
and each item is given stretches of its spectrogram.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eigenlips.conditions import QUIET, Condition
from eigenlips.corpus.clips import Word
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.listener import NoisySpeech, Spectrogram, spectrogram
from eigenlips.recognition.observers.training_items import ExampleSpec, TrainingItem
from eigenlips.stimuli.sound.levels import LOUDEST
from eigenlips.stimuli.sound.mixing import Mixer
from eigenlips.stimuli.sound.signals import amplitude, rms

_N_STRETCHES = 3  # of the noise, for each item
_NOISE_SECONDS = 120
_IN_QUIET = Condition(picture="none", snr=QUIET)


class Heard(NamedTuple):
    """A training item with one stretch of noise.

    Attributes
    ----------
    item : TrainingItem
    words : tuple of Word
        All that is said, with its times.
    mixture : NoisySpeech
    """

    item: TrainingItem
    words: tuple[Word, ...]
    mixture: NoisySpeech


def hear_in_noise(specs: Sequence[ExampleSpec], noise: str | None) -> list[Heard]:
    """Analyse some examples' items at the levels that a study's files have.

    Parameters
    ----------
    specs : sequence of ExampleSpec
        With one renderer. Their conditions do not count.
    noise : str or None
        The name of one of the study's noises, or None for quiet.

    Returns
    -------
    list of Heard
        In a noise, several for each example.
    """
    mixer = specs[0].renderer.mixer
    assert mixer is not None
    masker = _Masker(mixer, noise) if noise else None
    heard = []
    for spec in specs:
        example = spec._replace(condition=_IN_QUIET).render()
        speech = spectrogram(np.asarray(example.stimulus.sound), mixer.rate)
        stretches = [np.zeros_like(speech)]
        if masker:
            speech *= amplitude(mixer.noise_level - LOUDEST)
            stretches = [masker.stretch(len(speech)) for _ in range(_N_STRETCHES)]
        mixtures = NoisySpeech.of(speech, stretches, mixer.rate)
        heard += [Heard(spec.item, example.words, mixture) for mixture in mixtures]
    return heard


class _Masker:
    """Gives random stretches of a noise's spectrogram, each at the study's level."""

    def __init__(self, mixer: Mixer, noise: str) -> None:
        self.rng = stream(mixer.seed, "training noise", noise)
        samples = mixer.noises[noise].draw(_NOISE_SECONDS * mixer.rate, self.rng)
        samples *= amplitude(mixer.noise_level) / rms(samples)
        self.spectra = spectrogram(samples, mixer.rate)
        self.powers = np.square(np.abs(self.spectra)).sum(axis=1)

    def stretch(self, n_frames: int) -> Spectrogram:
        frames = (self.rng.integers(len(self.spectra)) + np.arange(n_frames)) % len(self.spectra)
        share = float(self.powers[frames].mean() / self.powers.mean())
        return np.asarray(self.spectra[frames] * (share or 1) ** -0.5)
