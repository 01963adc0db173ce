"""Sounds for checking headphones by Huggins pitch (Milne et al. 2021).

Both ears get the same white noise, but one narrow band is turned upside down in one of them. Over
headphones that band is heard as a faint tone. Neither channel alone has any sign of it.
"""

import numpy as np
from numpy.typing import NDArray

from eigenlips.stimuli.sound.signals import amplitude, faded

RATE = 22_050
TONE_PLACES = (0, 1, 2, 2, 0, 1)
"""Which of its three bursts has the tone, in each trial of the check. The page shuffles them."""

_PITCH, _HALF_WIDTH = 600, 0.06  # Hz, and a share of that
_BURST, _GAP, _RAMP = 1.0, 0.5, 0.02  # seconds


def three_bursts(
    tone_place: int, level: float, random: np.random.Generator
) -> NDArray[np.floating]:
    """Make one trial of the check.

    Parameters
    ----------
    tone_place : int
        The burst that has the tone, from 0.
    level : float
        Each burst's RMS, in dB from full scale.
    random : Generator
        Draws the noise.

    Returns
    -------
    ndarray, shape (n_samples, 2)
        For the left ear and the right, at `RATE`.
    """
    n_samples, ramp = round(_BURST * RATE), round(_RAMP * RATE)
    in_band = np.abs(np.fft.rfftfreq(n_samples, 1 / RATE) / _PITCH - 1) <= _HALF_WIDTH
    parts: list[NDArray[np.floating]] = []
    for place in range(3):
        left = right = amplitude(level) * random.standard_normal(n_samples)
        if place == tone_place:
            right = np.fft.irfft(np.fft.rfft(left) * np.where(in_band, -1, 1), n_samples)
        ears = [faded(ear.astype(np.float32), ramp) for ear in (left, right)]
        parts += [np.zeros((round(_GAP * RATE), 2)), np.column_stack(ears)]
    return np.concatenate(parts)
