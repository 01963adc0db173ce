"""What word models emit at each step: neighbouring frames' codes, stacked and projected."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlips.numerics.arrays import Floats, Floats32, Integers
from eigenlips.recognition.lipreader.lda import fit_lda
from eigenlips.recognition.lipreader.segments import STEP, Instants, Segments
from eigenlips.recognition.lipreader.takes import SILENCE

TYPICAL_DURATION = 0.22
"""Seconds. A word's duration is a feature as the log of its ratio to this."""

_CONTEXT = np.array([-0.08, -0.028, 0.028, 0.08])  # seconds
_N_CHANNELS, _N_DISCRIMINANTS = 80, 40  # the later channels hardly help to find a boundary
_SHRINKAGE = 80  # over the number of tokens
_TIMING_WEIGHT = 0.3
_SPEED_COPIES = 4  # each copy of a feature counts once more in a diagonal Gaussian
_BATCH = 4096  # steps


@dataclass(frozen=True, eq=False)
class StepFeatures:
    """Turns segments of codes into the sequences that word models emit.

    Attributes
    ----------
    context : ndarray, shape (n_context,)
        The times, in seconds from a step, of the codes that are stacked to describe it.
    projection : ndarray, shape (n_stacked, n_features)
        What the stacked values are multiplied by.
    with_timing : bool
        Whether the step's place in its word, and the word's duration, are stacked too, as in
        models of version 0.1.0.
    with_speed : bool
        Whether the speed at which the codes change is appended. No projection can tell stillness
        from speech.
    """

    context: Floats
    projection: Floats32
    with_timing: bool = False
    with_speed: bool = False

    def __repr__(self) -> str:
        return "<StepFeatures: {} stacked values to {}>".format(*self.projection.shape)

    @classmethod
    def deltas(cls, n_channels: int) -> Self:
        """Return Lucey's features: a code of `n_channels`, and its slope over 40 ms each side."""
        static_and_delta = np.array([[0, -0.5], [1, 0], [0, 0.5]])
        projection = np.kron(static_and_delta, np.eye(n_channels)).astype(np.float32)
        return cls(np.array([-0.04, 0, 0.04]), projection)

    @classmethod
    def fit_lda(cls, segments: Segments, steps: Instants, states: Integers) -> Self:
        """Find the projection that best separates the HMMs' states.

        Parameters
        ----------
        segments : Segments
            The training words. Every copy of their codes is used.
        steps : Instants
            Their steps.
        states : ndarray, shape (n_steps,)
            The state that each step belongs to.

        Returns
        -------
        StepFeatures
        """
        # Neighbouring steps differ little, so the copies give the even and the odd ones in turn.
        batches = (
            (segments.around(steps.part(batch), _CONTEXT, copy, _N_CHANNELS), states[batch])
            for copy in range(segments.n_copies)
            for batch in _batches(len(states), first=copy % 2, every=2)
        )
        n_tokens = np.sum(segments.labels != SILENCE)
        shrinkage = np.clip(_SHRINKAGE / n_tokens, 0.02, 0.5)
        projection = fit_lda(batches, states.max() + 1, _N_DISCRIMINANTS, shrinkage)
        return cls(_CONTEXT, projection, with_speed=True)

    def transform(self, segments: Segments, n_steps: Integers) -> list[Floats32]:
        """Return the features of each segment.

        Parameters
        ----------
        segments : Segments
            Words, silences or whole takes.
        n_steps : ndarray, shape (n_segments,)
            How many evenly spaced steps to take in each.

        Returns
        -------
        list of ndarray, each of shape (n_steps, n_features)
        """
        steps = Instants.evenly(n_steps)
        parts = [self._at(segments, steps.part(batch)) for batch in _batches(len(steps.phases))]
        return np.split(np.concatenate(parts), np.cumsum(n_steps[:-1]))

    def _at(self, segments: Segments, steps: Instants) -> Floats32:
        n_channels = len(self.projection) // len(self.context)
        stacked = segments.around(steps, self.context, n_channels=n_channels)
        if self.with_timing:
            stacked = np.hstack([stacked, _timing(segments, steps)], dtype=np.float32)
        features = stacked @ self.projection
        if not self.with_speed:
            return features
        step_edges = np.array([-0.5, 0.5]) * STEP
        before, after = np.hsplit(segments.around(steps, step_edges, n_channels=n_channels), 2)
        log_speed = np.log(np.linalg.norm(after - before, axis=1, keepdims=True) + 0.02)
        return np.hstack([features, np.tile(log_speed, _SPEED_COPIES)])


def _batches(length: int, first: int = 0, every: int = 1) -> Iterator[slice]:
    """Yield slices that together take ``[first:length:every]``."""
    size = _BATCH * every
    return (slice(start, start + size, every) for start in range(first, length, size))


def _timing(segments: Segments, steps: Instants) -> Floats:
    from_middle = steps.phases - 0.5
    log_duration = np.log(segments.durations[steps.segments] / TYPICAL_DURATION)
    return np.asarray(_TIMING_WEIGHT * np.column_stack([from_middle, from_middle**2, log_duration]))
