"""From coded frames to words: word models on a projection of neighbouring frames."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlips.recognition.baum_welch import fit_word_models
from eigenlips.recognition.decoding import Decoder, Grammar
from eigenlips.recognition.discriminants import fit_discriminants
from eigenlips.recognition.rescoring import Rescorer
from eigenlips.recognition.sequences import spans
from eigenlips.recognition.takes import SILENCE, Singles, Stretches, evenly
from eigenlips.recognition.trellis import Floats, Integers
from eigenlips.recognition.word_models import WordModels

_CONTEXT = np.array([-0.08, -0.028, 0.028, 0.08])
_MARGINS = np.array([0.03, 0.08, 0.13])
_STATE_SECONDS = 0.04
_DISCRIMINANTS, _SHRINKAGE = 40, 0.02
_TRUST = 2.5  # in the rescorer's log probability, beside the models' log-likelihood for one step
_BATCH = 4096  # looks


@dataclass(frozen=True, eq=False)
class Reader:
    """Names the words in stretches of coded frames, or finds them."""

    context: Floats
    """The times, in seconds from a step, of the codes that are joined to describe it."""
    timed: bool
    """Whether a step's place in its word, and the word's duration, are joined to them."""
    projection: Singles
    """(what is joined, features)"""
    models: WordModels
    rescorer: Rescorer | None = None

    @classmethod
    def fit_lucey(cls, stretches: Stretches) -> Self:
        """Fit the paper's models: statics and deltas, five states, two mixtures."""
        context, taps = np.array([-0.04, 0.0, 0.04]), np.array([[0, -0.5], [1, 0], [0, 0.5]])
        projection = np.kron(taps, np.eye(stretches.codes.shape[2])).astype(np.float32)
        sequences = _features(stretches, stretches.n_steps(5), context, False, projection)
        n_states = {word: 3 if word == SILENCE else 5 for word in stretches.labels.tolist()}
        models = fit_word_models(sequences, stretches.labels.tolist(), n_states=n_states)
        return cls(context, False, projection, models)

    @classmethod
    def fit_best(cls, stretches: Stretches, *, isolated: bool) -> Self:
        """Fit models on discriminants of their own states, and a rescorer.

        An `isolated` reader will be given each word's boundaries, and nothing beyond them.
        """
        words, numbers = np.unique(stretches.labels, return_inverse=True)
        seconds = np.bincount(numbers, stretches.seconds) / np.bincount(numbers)
        n_states = np.rint(seconds / _STATE_SECONDS).clip(3 if isolated else 2, 12).astype(int)
        n_states[words == SILENCE] = 3
        counts = stretches.n_steps(n_states[numbers])
        which, phases = evenly(counts)
        first, stop = spans(n_states)[numbers[which]].T
        states = (first + phases * (stop - first)).astype(np.int64)
        views = len(stretches.codes)
        turn = min(views, 2)  # neighbouring steps differ little, so the views share them out
        batches = (
            (_join(stretches, which[b], phases[b], _CONTEXT, isolated, view), states[b])
            for view in range(views)
            for b in _batches(len(which), view % turn, turn)
        )
        projection = fit_discriminants(batches, n_states.sum(), _DISCRIMINANTS, _SHRINKAGE)
        models = fit_word_models(
            _features(stretches, counts, _CONTEXT, isolated, projection),
            stretches.labels.tolist(),
            n_states=dict(zip(words.tolist(), n_states.tolist(), strict=True)),
            n_iter=6,
            smoothing=100,
        )
        spoken, margins = (
            stretches[stretches.labels != SILENCE],
            _MARGINS[: 0 if isolated else None],
        )
        return cls(
            _CONTEXT, isolated, projection, models, Rescorer.fit(spoken, models.words, margins)
        )

    def score(self, stretches: Stretches) -> Floats:
        """Return (stretches, words of the models): how well each word fits each stretch."""
        counts = stretches.n_steps(int(self.models.n_states.max()))
        sequences = _features(stretches, counts, self.context, self.timed, self.projection)
        scores = self.models.log_likelihoods(sequences) / counts[:, None]
        return scores + _TRUST * self.rescorer.score(stretches) if self.rescorer else scores

    def find(
        self, stretches: Stretches, grammar: Grammar, at_least: int
    ) -> tuple[Integers, Stretches]:
        """Return the stretches of the words on the best paths, and which stretch each lies in.

        A stretch of under `at_least` steps is looked at more often, to give that many.
        """
        decoder, counts = Decoder(self.models, grammar), stretches.n_steps(at_least)
        sequences = _features(stretches, counts, self.context, self.timed, self.projection)
        found = [
            (number, segment)
            for number, sequence in enumerate(sequences)
            for segment in decoder.decode(sequence).segments
            if segment.word != SILENCE
        ]
        which = np.array([number for number, _ in found], np.int64)
        steps = np.array([(s.start, s.stop) for _, s in found]).reshape(-1, 2).T
        around = stretches[which]
        starts, ends = around.starts + steps * (around.ends - around.starts) / counts[which]
        labels = np.array([segment.word for _, segment in found], str)
        return which, replace(around, starts=starts, ends=ends, labels=labels)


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


def _features(
    stretches: Stretches, counts: Integers, context: Floats, timed: bool, projection: Singles
) -> list[Singles]:
    which, phases = evenly(counts)
    parts = [
        _join(stretches, which[batch], phases[batch], context, timed, 0) @ projection
        for batch in _batches(len(which))
    ]
    return np.split(np.concatenate(parts), np.cumsum(counts[:-1]))
