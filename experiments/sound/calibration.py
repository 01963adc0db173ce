"""A booth's level: the sound to put on the meter, and what its reading means."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from eigenlips.conditions import QUIET, Condition
from eigenlips.stimuli.sound.levels import LOUDEST, NOISE_ALONE, RAMP, noise_level
from eigenlips.stimuli.sound.noises import Loop, Noise, join_in_a_loop, speech_shaped
from eigenlips.stimuli.sound.signals import Samples, amplitude, faded, rms


def calibration_sound(
    sounds: Sequence[Samples], rate: int, level: float, seconds: float, *, noisy: bool
) -> Samples:
    """Make a long noise from stimuli's sounds. It holds none of their words.

    Parameters
    ----------
    sounds : sequence of ndarray, shape (n_samples,)
        Of stimuli in one noise, or in quiet.
    rate : int
        Samples a second.
    level : float
        The RMS wanted, in dB from full scale.
    seconds : float
        How long it is to last.
    noisy : bool
        Whether the stimuli begin with noise alone, which is then joined up. If not, a steady
        noise with their spectrum stands for the speech.

    Returns
    -------
    ndarray of float32, shape (n_samples,)
    """
    ramp = round(RAMP * rate)
    noise: Noise
    if noisy:
        alone = slice(ramp, round(0.8 * NOISE_ALONE * rate))  # the margin is rounded to frames
        noise = Loop(join_in_a_loop([sound[alone] for sound in sounds], rate))
    else:
        noise = speech_shaped(sounds, rate)
    samples = noise.draw(round(seconds * rate), np.random.default_rng(0))
    samples *= amplitude(level) / rms(samples)
    return faded(samples, 10 * ramp)


def loudest_level(conditions: Iterable[Condition]) -> float:
    """Return the RMS of speech and noise together in a study's loudest condition.

    Parameters
    ----------
    conditions : iterable of Condition
        The study's.

    Returns
    -------
    float
        In dB from full scale.

    Examples
    --------
    >>> round(loudest_level([Condition(snr=-10), Condition(snr=0)]), 1)
    -27.0
    """
    conditions = list(conditions)
    noise = noise_level(conditions)
    return max(
        LOUDEST if c.snr == QUIET else noise + 10 * math.log10(1 + 10 ** (c.snr / 10))
        for c in conditions
        if c.snr is not None
    )
