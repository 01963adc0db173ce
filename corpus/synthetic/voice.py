"""The synthetic talker's voice: a buzz and a hiss, shaped by formants that glide between phones.

The buzz is a sum of the pitch's harmonics, each as strong as the formants make it at that moment.
The hiss is white noise through a band for each consonant.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.synthetic.articulation import TimedPhone

SAMPLE_RATE = 16_000

_STEP = 80  # samples between settings of the voice: 5 ms
_FIXED_FORMANTS = (3500, 4500)  # Hz, above the three that move
_BANDWIDTHS = (90, 110, 170, 300, 300)  # Hz
_HIGHEST_HARMONIC = 4000  # Hz
_GLIDE = 0.02  # seconds; the SD of the bell that blends neighbouring phones' formants
_ONSET = 0.006  # seconds; the same for loudness
_CLOSURE = 0.55  # the share of a plosive that is silent
_SPEECH_LEVEL = 0.07  # the RMS of a vowel
_ROOM_LEVEL = 0.0002


class Timbre(NamedTuple):
    """How a phone sounds."""

    formants: tuple[float, float, float]
    """In Hz. A consonant's are those towards which its neighbours glide."""
    buzz: float = 1
    """The strength of the voice, which is 1 in an open vowel."""
    hiss: float = 0
    band: tuple[float, float] = (0, 0)
    """The middle and the width of the hiss, in Hz."""
    is_plosive: bool = False


_TIMBRES = {
    "rest": Timbre((500, 1500, 2500), buzz=0),
    "f": Timbre((350, 1100, 2200), 0, 0.10, (4000, 3500)),
    "v": Timbre((280, 1100, 2200), 0.25, 0.06, (4000, 3500)),
    "th": Timbre((350, 1500, 2600), 0, 0.08, (5500, 2500)),
    "s": Timbre((320, 1600, 2600), 0, 0.40, (6000, 1100)),
    "z": Timbre((260, 1600, 2600), 0.25, 0.25, (6000, 1100)),
    "t": Timbre((350, 1750, 2700), 0, 0.35, (4200, 1100), is_plosive=True),
    "k": Timbre((320, 2100, 2500), 0, 0.30, (2200, 500), is_plosive=True),
    "n": Timbre((260, 1500, 2600), 0.45),
    "r": Timbre((380, 1100, 1500), 0.7),
    "w": Timbre((300, 650, 2200), 0.6),
    "ee": Timbre((290, 2250, 2950), 0.8),
    "i": Timbre((400, 1950, 2550), 0.9),
    "e": Timbre((540, 1800, 2500)),
    "a": Timbre((740, 1200, 2500)),
    "uh": Timbre((620, 1220, 2450)),
    "aw": Timbre((480, 780, 2450)),
    "oo": Timbre((320, 950, 2250), 0.8),
}


class Voice(NamedTuple):
    """One talker's voice."""

    pitch: float
    """In Hz."""
    size: float
    """The factor on every formant, which is larger for a shorter throat."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Voice":
        """Return a voice between a low man's and a high woman's."""
        height = rng.random()
        return cls(105 + 100 * height, 0.97 + 0.16 * height)

    def say(
        self, segments: Sequence[TimedPhone], seconds: float, rng: np.random.Generator
    ) -> NDArray[np.float32]:
        """Return the sound of an utterance, never quite the same twice.

        Parameters
        ----------
        segments : sequence of TimedPhone
            The phones and rests, from `articulate`.
        seconds : float
            The length of the recording.
        rng : numpy.random.Generator

        Returns
        -------
        ndarray of float32, shape (n_samples,)
            At `SAMPLE_RATE`.
        """
        n_samples = round(seconds * SAMPLE_RATE)
        times = (np.arange(n_samples // _STEP + 1) + 0.5) * _STEP / SAMPLE_RATE
        starts = [segment.start for segment in segments]
        current = np.searchsorted(starts, times, side="right") - 1
        timbres = [_TIMBRES[segment.phone] for segment in segments]
        loudness = rng.lognormal(0, 0.15, len(segments))

        targets = np.array([timbre.formants for timbre in timbres])
        targets = self.size * targets * rng.lognormal(0, 0.05, targets.shape)
        formants = np.column_stack([_blend(track, _GLIDE) for track in targets[current].T])
        buzz = _blend((loudness * [timbre.buzz for timbre in timbres])[current], _ONSET)
        falling = 1.12 - 0.24 * times / seconds
        accents = _blend(rng.lognormal(0, 0.06, len(segments))[current], 3 * _GLIDE)
        pitch = self.pitch * rng.lognormal(0, 0.05) * falling * accents

        sound = _buzz(pitch, formants, buzz)[:n_samples]
        for segment, timbre, gain in zip(segments, timbres, loudness, strict=True):
            if timbre.hiss:
                silent = _CLOSURE * segment.length if timbre.is_plosive else 0
                first = round((segment.start + silent) * SAMPLE_RATE)
                place = sound[first : round((segment.start + segment.length) * SAMPLE_RATE)]
                place += gain * timbre.hiss * _hiss(len(place), timbre.band, rng)
        room = rng.normal(0, _ROOM_LEVEL, n_samples)
        return (_SPEECH_LEVEL * sound + room).astype(np.float32)


def _blend(track: NDArray[np.float64], seconds: float) -> NDArray[np.float64]:
    """Smooth a setting's values with a bell whose SD is `seconds`."""
    width = seconds * SAMPLE_RATE / _STEP
    reach = round(3 * width)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(track, reach, mode="edge"), bell / bell.sum(), mode="valid")


def _buzz(
    pitch: NDArray[np.float64], formants: NDArray[np.float64], strength: NDArray[np.float64]
) -> NDArray[np.float32]:
    """Return `_STEP` samples for each setting of the voice, whose RMS is about its `strength`."""
    numbers = np.arange(1, _HIGHEST_HARMONIC // pitch.min() + 1, dtype=np.float32)
    harmonics = np.outer(pitch.astype(np.float32), numbers)
    gains = (harmonics < _HIGHEST_HARMONIC) / numbers  # the voice falls by 6 dB an octave
    moving = formants.T[:, :, None].astype(np.float32)
    for formant, bandwidth in zip([*moving, *_FIXED_FORMANTS], _BANDWIDTHS, strict=True):
        # A damped resonance, whose gain is 1 at 0 Hz.
        gains *= formant**2 / np.sqrt(
            (formant**2 - harmonics**2) ** 2 + (bandwidth * harmonics) ** 2
        )
    gains *= (strength / np.sqrt(np.square(gains).sum(axis=1) / 2))[:, None]

    cycles = np.cumsum(np.repeat(pitch, _STEP)) / SAMPLE_RATE % 1
    angles = (2 * np.pi * cycles).astype(np.float32).reshape(-1, 1, _STEP)
    # Each step fades from its own gains to those of the next.
    ends = np.stack([gains, np.vstack([gains[1:], gains[-1:]])], axis=1)
    voiced = ends.any(axis=(1, 2))
    waves = angles[voiced] * numbers[:, None]  # (n_voiced, n_harmonics, _STEP)
    with_own, with_next = np.moveaxis(ends[voiced] @ np.cos(waves, out=waves), 1, 0)
    fade = np.arange(_STEP, dtype=np.float32) / _STEP
    samples = np.zeros((len(pitch), _STEP), np.float32)
    samples[voiced] = with_own + fade * (with_next - with_own)
    return samples.ravel()


def _hiss(
    n_samples: int, band: tuple[float, float], rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return a burst of noise in a band, with an RMS of 1."""
    middle, width = band
    frequencies = np.fft.rfftfreq(n_samples, 1 / SAMPLE_RATE)
    shape = np.exp(-0.5 * ((frequencies - middle) / width) ** 2)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=n_samples)) * shape, n_samples)
    noise *= np.sqrt(np.hanning(n_samples))
    noise /= noise.std()
    return noise
