"""Each stimulus's own stretch of noise, so that its SNR is exact and not only right on average.

By chance, a second of steady noise is 0.2 dB off its level, and babble is further off. It also
resembles the speech a little, which at -10 dB adds or takes away nearly 1 dB of the speech.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlips.stimuli.sound.levels import RAMP
from eigenlips.stimuli.sound.noises import Noise
from eigenlips.stimuli.sound.signals import FADE, Samples, faded, rms

_SPARE = 1.0  # seconds of noise beyond a stimulus's length, in which stretches are tried
_STRETCHES = 2000  # in each draw of the noise
_DRAWS = 12  # at most
_SHORTLIST = 32  # even stretches, of which the least like the speech is taken
_UNDER_WORDS, _FIRST_TO_LAST = 0.02, 0.06  # dB by which the level there may differ


@dataclass(frozen=True)
class Part:
    """One excerpt's sound in a stimulus.

    Attributes
    ----------
    samples : ndarray of float32, shape (n_samples,)
    place : slice
        Where they lie among the stimulus's samples.
    words : list of slice
        Where each of its labelled words does.
    """

    samples: Samples
    place: slice
    words: list[slice]


def choose_stretch(
    noise: Noise, speech: Samples, parts: list[Part], rate: int, rng: np.random.Generator
) -> Samples:
    """Find a stretch that is as loud under the words as it is throughout, and is unlike them.

    Parameters
    ----------
    noise : Noise
    speech : ndarray, shape (n_samples,)
        The stimulus without noise.
    parts : list of Part
        Its excerpts.
    rate : int
        Samples a second.
    rng : Generator

    Returns
    -------
    ndarray of float32, shape (n_samples,)
        The evenest that was tried, if the noise is too uneven to have such a stretch.
    """
    n_samples, spare, ramp = len(speech), round(_SPARE * rate), round(RAMP * rate)
    starts = np.linspace(0, spare, _STRETCHES).astype(int)
    words = [word for part in parts for word in part.words]
    tried = []
    for _ in range(_DRAWS):
        material = noise.draw(n_samples + spare, rng)
        energy = np.zeros(len(material) + 1)
        energy[1:] = np.square(material)
        np.cumsum(energy, out=energy)
        throughout = _levels(energy, starts, [slice(ramp, n_samples - ramp)])
        under_words = _levels(energy, starts, words)
        first_to_last = _levels(energy, starts, [slice(words[0].start, words[-1].stop)])
        misfit = np.maximum(
            np.abs(under_words - throughout) / _UNDER_WORDS,
            np.abs(first_to_last - throughout) / _FIRST_TO_LAST,
        )
        misfit[np.isnan(misfit)] = np.inf  # a stretch of silence
        evenest = np.argsort(misfit, kind="stable")[:_SHORTLIST]
        stretches = [material[start : start + n_samples] for start in starts[evenest]]
        tried.append((misfit[evenest[0]], stretches[0]))
        if even := stretches[: np.count_nonzero(misfit[evenest] <= 1)]:
            likeness = [sum(_dot(one[word], speech[word]) for word in words) for one in even]
            return even[np.abs(likeness).argmin()].copy()
    return min(tried, key=lambda stretch: stretch[0])[1].copy()


def remove_likeness(noise: Samples, part: Part, rate: int) -> None:
    """Take out of a noise the thousandth or so that it shares with an excerpt, at equal power.

    Parameters
    ----------
    noise : ndarray, shape (n_samples,)
        Of the whole stimulus. It is changed in place.
    part : Part
        Its words are taken together, and so is its sound before and after them.
    rate : int
        Samples a second.
    """
    origin, fade = part.place.start, round(FADE * rate)
    under = noise[part.place]
    spoken = slice(part.words[0].start - fade - origin, part.words[-1].stop + fade - origin)
    margins = part.samples.copy()
    margins[spoken] -= faded(part.samples[spoken], fade)
    under[:] = _without(under, margins)
    in_words = np.zeros(len(under), np.bool_)
    for word in part.words:
        in_words[word.start - origin : word.stop - origin] = True
    if level := rms(under[in_words]):
        unlike = _without(under[in_words], part.samples[in_words])
        under[in_words] = unlike * (level / rms(unlike))


def _without(noise: Samples, shape: Samples) -> Samples:
    """Return the residual of a regression of `noise` on `shape`."""
    power = _dot(shape, shape)
    return noise - np.float32(_dot(noise, shape) / power) * shape if power else noise


def _levels(
    energy: NDArray[np.float64], starts: NDArray[np.int_], intervals: list[slice]
) -> NDArray[np.float64]:
    """Return the level in dB over some intervals of each stretch, or NaN where it is silent."""
    total = np.sum([energy[starts + i.stop] - energy[starts + i.start] for i in intervals], axis=0)
    power = total / sum(interval.stop - interval.start for interval in intervals)
    return np.asarray(10 * np.log10(np.where(power > 0, power, np.nan)))


def _dot(one: Samples, other: Samples) -> float:
    """Sum the products in an order that, unlike BLAS's, is the same with any number of threads."""
    return float(np.einsum("i,i", one, other))
