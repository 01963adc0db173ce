"""What word models see at each step: neighbouring frames' codes, joined and projected."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlips.recognition.hmm.trellis import Floats, Integers
from eigenlips.recognition.lipreader.discriminants import fit_discriminants
from eigenlips.recognition.lipreader.takes import SILENCE, STEP, Singles, Stretches, evenly

_CONTEXT = np.array([-0.08, -0.028, 0.028, 0.08])
_DISCRIMINANTS = 40
_SHRINKAGE = 80  # over the number of tokens
_PACE_WEIGHT = 4
_BATCH = 4096  # steps


@dataclass(frozen=True, eq=False)
class Features:
    """Turns stretches of codes into the sequences that word models emit."""

    context: Floats
    """The times, in seconds from a step, of the codes that are joined to describe it."""
    projection: Singles
    """(what is joined, features)"""
    timed: bool = False
    """Whether a step's place in its word, and the word's duration, are joined to the codes."""
    paced: bool = False
    """Whether the speed of change is a feature. No projection can tell stillness from speech."""

    @classmethod
    def deltas(cls, n_codes: int) -> Self:
        """Return Lucey's features: each code, and its slope."""
        taps = np.array([[0, -0.5], [1, 0], [0, 0.5]])
        return cls(np.array([-0.04, 0, 0.04]), np.kron(taps, np.eye(n_codes)).astype(np.float32))

    @classmethod
    def fit(cls, stretches: Stretches, counts: Integers, states: Integers, *, timed: bool) -> Self:
        """Find the discriminants of the `states` at each stretch's `counts` steps, in all views."""
        which, phases = evenly(counts)
        batches = (
            (_join(stretches, which[batch], phases[batch], _CONTEXT, timed, view), states[batch])
            for view in range(len(stretches.codes))
            for batch in _batches(len(which), view % 2, 2)  # neighbouring steps differ little
        )
        shrinkage = np.clip(_SHRINKAGE / np.sum(stretches.labels != SILENCE), 0.02, 0.5)
        projection = fit_discriminants(batches, states.max() + 1, _DISCRIMINANTS, shrinkage)
        return cls(_CONTEXT, projection, timed=timed, paced=not timed)

    def __call__(self, stretches: Stretches, counts: Integers) -> list[Singles]:
        """Return (steps, features) for each stretch, with `counts` evenly spaced steps."""
        which, phases = evenly(counts)
        parts = [self._at(stretches, which[batch], phases[batch]) for batch in _batches(len(which))]
        return np.split(np.concatenate(parts), np.cumsum(counts[:-1]))

    def _at(self, stretches: Stretches, which: Integers, phases: Floats) -> Singles:
        features = _join(stretches, which, phases, self.context, self.timed, 0) @ self.projection
        if not self.paced:
            return features
        before, after = np.hsplit(stretches.look(which, phases, np.array([-0.5, 0.5]) * STEP), 2)
        pace = np.log(np.linalg.norm(after - before, axis=1, keepdims=True) + 0.02)
        return np.hstack([features, *[pace] * _PACE_WEIGHT])  # a copy counts once more


def _batches(length: int, first: int = 0, every: int = 1) -> Iterator[slice]:
    size = _BATCH * every
    return (slice(start, start + size, every) for start in range(first, length, size))


def _join(
    stretches: Stretches, which: Integers, phases: Floats, context: Floats, timed: bool, view: int
) -> Singles:
    looks = stretches.look(which, phases, context, view)
    if not timed:
        return looks
    timing = [phases - 0.5, (phases - 0.5) ** 2, np.log(stretches.seconds[which] / 0.22)]
    return np.hstack([looks, 0.3 * np.transpose(timing)], dtype=np.float32)
