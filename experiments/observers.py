"""Simulated observers, who watch the stimuli and make mistakes. They are for piloting.

An observer knows the talker's words from uncoded examples, as a linear read-out of a word's
pictures. What a coder throws away therefore weakens the evidence. Internal noise, a bias for
some words and lapses then differ from one observer to the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding import block_average

_ACUITY = (32, 24)
_MOMENTS = 5
_RIDGE = 0.1  # as a share of a glimpse's mean energy

Floats = NDArray[np.float64]


def glimpse(frames: NDArray[np.uint8]) -> Floats:
    """Return what is taken in from one word's (time, height, width) frames: evenly spaced looks."""
    seen = block_average(frames, _ACUITY).reshape(len(frames), -1)
    moments = np.linspace(0, len(frames) - 1, _MOMENTS)
    weights = np.clip(1 - np.abs(moments[:, None] - np.arange(len(frames))), 0, None)
    return np.asarray(weights @ seen, np.float64).ravel()


def weigh_evidence(
    examples: Floats, words: Sequence[str], seen: Floats, vocabulary: Sequence[str]
) -> Floats:
    """Return (glimpses seen, vocabulary) evidence: near 1 for a clear word and 0 for the rest.

    It is the ridge regression, in its dual form, of the `words` on their `examples`' glimpses.
    """
    mean = examples.mean(axis=0)
    known = examples - mean
    likeness = known @ known.T
    likeness += np.eye(len(known)) * (_RIDGE * likeness.diagonal().mean() + 1e-9)
    said = (np.array(words)[:, None] == np.array(vocabulary)) - 1 / len(vocabulary)
    return np.asarray((seen - mean) @ known.T @ np.linalg.solve(likeness, said), np.float64)


@dataclass(frozen=True)
class SimulatedObserver:
    """One observer's traits."""

    noise: float
    """The SD of the internal noise that is added to each word's evidence."""
    bias: Floats
    """Evidence that each word has before anything is seen."""
    lapse_rate: float
    """How often a whole trial is missed, and answered at random."""

    @classmethod
    def random(cls, n_words: int, rng: np.random.Generator) -> "SimulatedObserver":
        """Draw an observer from the population."""
        return cls(rng.lognormal(np.log(0.2), 0.2), rng.normal(0, 0.04, n_words), rng.beta(2, 78))

    def answer(self, evidence: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
        """Choose a word for each row of one trial's (positions, vocabulary) `evidence`."""
        attended = rng.random() >= self.lapse_rate
        felt = attended * evidence + self.bias + rng.normal(0, self.noise, evidence.shape)
        return np.asarray(felt.argmax(axis=1))
