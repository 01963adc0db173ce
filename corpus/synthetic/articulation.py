"""How the synthetic talker's mouth moves: each digit's shapes, blended in time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Word


class Pose(NamedTuple):
    """A mouth shape. Each part runs from about 0 to 1, and `spread` from -1 (rounded) to 1."""

    jaw: float
    spread: float
    upper_teeth: float
    lower_teeth: float
    tongue: float
    tuck: float
    """The lower lip drawn in under the upper teeth, as for f and v."""


# A sound's pose, its length in seconds, and how strongly it resists its neighbours.
_SOUNDS = {
    "rest": (Pose(0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 0.0, 0.6),
    "f": (Pose(0.10, 0.1, 1.0, 0.0, 0.0, 1.0), 0.09, 2.0),
    "th": (Pose(0.30, 0.1, 0.8, 0.2, 1.0, 0.0), 0.10, 1.4),
    "s": (Pose(0.22, 0.4, 0.9, 0.9, 0.0, 0.0), 0.10, 1.0),
    "t": (Pose(0.28, 0.2, 0.7, 0.5, 0.4, 0.0), 0.07, 0.6),
    "k": (Pose(0.38, 0.3, 0.6, 0.3, 0.0, 0.0), 0.06, 0.3),
    "r": (Pose(0.25, -0.5, 0.5, 0.3, 0.1, 0.0), 0.07, 0.8),
    "w": (Pose(0.12, -1.0, 0.0, 0.0, 0.0, 0.0), 0.10, 1.6),
    "ee": (Pose(0.36, 0.8, 0.8, 0.5, 0.2, 0.0), 0.16, 1.0),
    "i": (Pose(0.40, 0.5, 0.7, 0.4, 0.2, 0.0), 0.09, 0.8),
    "e": (Pose(0.56, 0.5, 0.7, 0.3, 0.3, 0.0), 0.11, 1.0),
    "a": (Pose(0.78, 0.2, 0.6, 0.2, 0.3, 0.0), 0.13, 1.0),
    "uh": (Pose(0.52, 0.0, 0.5, 0.2, 0.2, 0.0), 0.09, 0.7),
    "aw": (Pose(0.48, -0.7, 0.2, 0.0, 0.0, 0.0), 0.22, 1.2),
    "oo": (Pose(0.22, -0.9, 0.1, 0.0, 0.0, 0.0), 0.17, 1.3),
}

# Sounds that look alike share a shape: z is s, v is f, and n is t.
_DIGITS = {
    "zero": "s i r uh oo",
    "one": "w uh t",
    "two": "t oo oo",
    "three": "th r ee",
    "four": "f aw",
    "five": "f a i f",
    "six": "s i k s",
    "seven": "s e f uh t",
    "eight": "e e i t",
    "nine": "t a i t",
}

_REST = 0.2  # seconds before and after an utterance
_SLOPPINESS = np.array([0.11, 0.2, 0.2, 0.2, 0.2, 0.1])  # the SD of each part about its target


def articulate(
    digits: Sequence[str], fps: float, rng: np.random.Generator
) -> tuple[NDArray[np.float64], tuple[Word, ...]]:
    """Say `digits`: return each frame's `Pose` as a row, and the words' times.

    A frame is the average of all the sounds' poses, each weighted by a dominance that falls away
    from its own moment, so that a sound takes on its neighbours' shapes.
    """
    tempo, effort = rng.lognormal(0, 0.1), rng.normal(0.9, 0.1)
    sounds = [("rest", 0.0, _REST)]
    words, now = [], _REST
    for digit in digits:
        start = now
        for sound in _DIGITS[digit].split():
            length = _SOUNDS[sound][1] * tempo * rng.lognormal(0, 0.18)
            sounds.append((sound, now, length))
            now += length
        words.append(Word(digit, round(start, 3), round(now, 3)))
        gap = rng.uniform(0.02, 0.14)
        sounds.append(("rest", now, gap))
        now += gap
    sounds.append(("rest", now, _REST))

    names, starts, lengths = zip(*sounds, strict=True)
    targets = np.array([_SOUNDS[name][0] for name in names])
    spoken = np.array([[name != "rest"] for name in names])
    targets = effort * targets + spoken * rng.normal(0, _SLOPPINESS, targets.shape)
    strength = np.array([_SOUNDS[name][2] for name in names]) * lengths
    times = (np.arange(round((now + _REST) * fps)) + 0.5) / fps
    away = (times[:, None] - starts - np.divide(lengths, 2)) / (0.03 + np.multiply(lengths, 0.3))
    dominance = strength * np.exp(-(np.abs(away) ** 1.6))
    poses = dominance @ targets / dominance.sum(axis=1, keepdims=True)
    return np.clip(poses, [0, -1.1, 0, 0, 0, 0], 1.1), tuple(words)
