import numpy as np
import pytest

from eigenlips.corpus import Word
from eigenlips.recognition.lipreader.keywords import Keywords
from eigenlips.recognition.listener import (
    Listener,
    NoisySpeech,
    band_energies,
    log_spectra,
    spectrogram,
)

PITCH = {"low": 400, "high": 2500, "um": 1000, "er": 5000}


def spoken(words, rate):
    """Tones of 0.2 s, between pauses of 0.3 s."""
    time = np.arange(rate // 5) / rate
    tones = np.concatenate([np.sin(2 * np.pi * PITCH[word] * time) for word in words])
    times = [Word(word, 0.3 + 0.2 * n, 0.5 + 0.2 * n) for n, word in enumerate(words)]
    return np.pad(tones, round(0.3 * rate)).astype(np.float32), times


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_a_mixture_is_heard_as_the_sum_of_its_sounds_is(rate):
    speech, _ = spoken(["low", "high"], rate)
    noise = np.random.default_rng(0).normal(size=len(speech)).astype(np.float32)
    [mixture] = NoisySpeech.of(spectrogram(speech, rate), [spectrogram(noise, rate)], rate)
    mixed = log_spectra(band_energies(0.1 * speech + noise, rate))
    assert len(mixed) in (49, 50)
    np.testing.assert_allclose(log_spectra(mixture.at(-20)), mixed, atol=1e-3)


def test_keywords_are_found_among_any_number_of_fillers():
    rng = np.random.default_rng(0)
    sentences, spectra, transcripts = [], [], []
    for _ in range(40):
        first, second = rng.choice(["low", "high"], 2)
        sentences.append(["um", first, *rng.choice(["um", "er"], rng.integers(3)), second])
        speech, words = spoken(sentences[-1], 16000)
        noisy = speech + rng.normal(0, 2, len(speech)).astype(np.float32)
        spectra.append(log_spectra(band_energies(noisy, 16000)))
        transcripts.append(words)
    keywords = Keywords.learn(sentences[:30], [["low", "high"]] * 2)
    scores = Listener.fit(spectra[:30], transcripts[:30]).weigh(spectra[30:], keywords)
    heard = np.array(keywords.words)[np.argmax(scores, axis=2)]
    assert heard.tolist() == [[words[1], words[-1]] for words in sentences[30:]]
