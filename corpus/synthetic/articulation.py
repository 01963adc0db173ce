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


class Phone(NamedTuple):
    """How a speech sound looks."""

    pose: Pose
    seconds: float
    strength: float
    """How well its pose resists those of its neighbours."""


class TimedPhone(NamedTuple):
    """One phone of an utterance, or a rest, with its start and length in seconds."""

    phone: str
    start: float
    length: float


_PHONES = {
    "rest": Phone(Pose(0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 0.0, 0.6),
    "f": Phone(Pose(0.10, 0.1, 1.0, 0.0, 0.0, 1.0), 0.09, 2.0),
    "th": Phone(Pose(0.30, 0.1, 0.8, 0.2, 1.0, 0.0), 0.10, 1.4),
    "s": Phone(Pose(0.22, 0.4, 0.9, 0.9, 0.0, 0.0), 0.10, 1.0),
    "t": Phone(Pose(0.28, 0.2, 0.7, 0.5, 0.4, 0.0), 0.07, 0.6),
    "k": Phone(Pose(0.38, 0.3, 0.6, 0.3, 0.0, 0.0), 0.06, 0.3),
    "r": Phone(Pose(0.25, -0.5, 0.5, 0.3, 0.1, 0.0), 0.07, 0.8),
    "w": Phone(Pose(0.12, -1.0, 0.0, 0.0, 0.0, 0.0), 0.10, 1.6),
    "ee": Phone(Pose(0.36, 0.8, 0.8, 0.5, 0.2, 0.0), 0.16, 1.0),
    "i": Phone(Pose(0.40, 0.5, 0.7, 0.4, 0.2, 0.0), 0.09, 0.8),
    "e": Phone(Pose(0.56, 0.5, 0.7, 0.3, 0.3, 0.0), 0.11, 1.0),
    "a": Phone(Pose(0.78, 0.2, 0.6, 0.2, 0.3, 0.0), 0.13, 1.0),
    "uh": Phone(Pose(0.52, 0.0, 0.5, 0.2, 0.2, 0.0), 0.09, 0.7),
    "aw": Phone(Pose(0.48, -0.7, 0.2, 0.0, 0.0, 0.0), 0.22, 1.2),
    "oo": Phone(Pose(0.22, -0.9, 0.1, 0.0, 0.0, 0.0), 0.17, 1.3),
}
_PHONES |= {"z": _PHONES["s"], "v": _PHONES["f"], "n": _PHONES["t"]}  # these only sound different

_DIGITS = {
    "zero": "z i r uh oo",
    "one": "w uh n",
    "two": "t oo oo",
    "three": "th r ee",
    "four": "f aw",
    "five": "f a i v",
    "six": "s i k s",
    "seven": "s e v uh n",
    "eight": "e e i t",
    "nine": "n a i n",
}

_REST = 0.2  # seconds before and after an utterance
_SLOPPINESS = np.array([0.11, 0.2, 0.2, 0.2, 0.2, 0.1])  # the SD of each part about its target


class Articulation(NamedTuple):
    """One utterance of the synthetic talker."""

    poses: NDArray[np.float64]
    """Shape (n_frames, 6): each frame's `Pose`."""
    words: tuple[Word, ...]
    segments: list[TimedPhone]


def articulate(digits: Sequence[str], fps: float, rng: np.random.Generator) -> Articulation:
    """Say digits, at a tempo and with an effort that vary from one utterance to the next.

    A frame is the average of all the phones' poses, each weighted by a dominance that falls away
    from its own moment, so that a phone takes on its neighbours' shapes.

    Parameters
    ----------
    digits : sequence of str
        English words, such as ``"seven"``.
    fps : float
        Frames a second.
    rng : numpy.random.Generator

    Returns
    -------
    Articulation
    """
    tempo, effort = rng.lognormal(0, 0.1), rng.normal(0.9, 0.1)
    segments = [TimedPhone("rest", 0.0, _REST)]
    words, now = [], _REST
    for digit in digits:
        start = now
        for phone in _DIGITS[digit].split():
            length = _PHONES[phone].seconds * tempo * rng.lognormal(0, 0.18)
            segments.append(TimedPhone(phone, now, length))
            now += length
        words.append(Word(digit, round(start, 3), round(now, 3)))
        gap = rng.uniform(0.02, 0.14)
        segments.append(TimedPhone("rest", now, gap))
        now += gap
    segments.append(TimedPhone("rest", now, _REST))

    phones = [_PHONES[segment.phone] for segment in segments]
    starts = np.array([segment.start for segment in segments])
    lengths = np.array([segment.length for segment in segments])
    is_spoken = np.array([[segment.phone != "rest"] for segment in segments])
    targets = np.array([phone.pose for phone in phones])
    targets = effort * targets + is_spoken * rng.normal(0, _SLOPPINESS, targets.shape)
    strengths = np.array([phone.strength for phone in phones]) * lengths

    times = (np.arange(round((now + _REST) * fps)) + 0.5) / fps
    away = (times[:, None] - starts - lengths / 2) / (0.03 + lengths * 0.3)
    dominance = strengths * np.exp(-(np.abs(away) ** 1.6))
    poses = dominance @ targets / dominance.sum(axis=1, keepdims=True)
    return Articulation(np.clip(poses, [0, -1.1, 0, 0, 0, 0], 1.1), tuple(words), segments)
