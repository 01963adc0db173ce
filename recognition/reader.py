"""From coded frames to words: word models on a projection of neighbouring frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from eigenlips.corpus.clips import Word
from eigenlips.recognition.baum_welch import fit_word_models
from eigenlips.recognition.decoding import Decoder, Grammar
from eigenlips.recognition.sequences import spans
from eigenlips.recognition.takes import SILENCE, STEP, Singles, Stretches, evenly
from eigenlips.recognition.trellis import Floats, Integers
from eigenlips.recognition.word_models import WordModels

_CONTEXT = np.array([-0.08, -0.028, 0.028, 0.08])
_DISCRIMINANTS = 40
_SHRINKAGE = 0.02
_BATCH = 2048  # looks


@dataclass(frozen=True, eq=False)
class Reader:
    """Names the words in stretches of coded frames, or finds them."""

    context: Floats
    """The times, in seconds from a step, of the codes that are joined to describe it."""
    projection: Singles
    """(context × codes, features)"""
    models: WordModels

    @classmethod
    def fit_lucey(cls, stretches: Stretches) -> Self:
        """Fit the paper's models: statics and deltas, five states, two mixtures."""
        context = np.array([-0.04, 0.0, 0.04])
        taps = np.array([[0, -0.5], [1, 0], [0, 0.5]])
        projection = np.kron(taps, np.eye(stretches.codes.shape[2])).astype(np.float32)
        sequences = _features(stretches, stretches.n_steps(5), context, projection)
        n_states = {word: 3 if word == SILENCE else 5 for word in stretches.labels.tolist()}
        models = fit_word_models(sequences, stretches.labels.tolist(), n_states=n_states)
        return cls(context, projection, models)

    @classmethod
    def fit_best(cls, stretches: Stretches) -> Self:
        """Fit models with a state for each 40 ms of a word, on discriminants of those states."""
        words, numbers = np.unique(stretches.labels, return_inverse=True)
        seconds = np.bincount(numbers, stretches.seconds) / np.bincount(numbers)
        n_states = np.where(words == SILENCE, 3, np.rint(seconds / 0.04).clip(2, 12)).astype(int)
        counts = stretches.n_steps(n_states[numbers])
        which, phases = evenly(counts)
        states = (spans(n_states)[numbers[which], 0] + phases * n_states[numbers[which]]).astype(
            int
        )
        projection = _discriminants(stretches, which, phases, states, _CONTEXT)
        models = fit_word_models(
            _features(stretches, counts, _CONTEXT, projection),
            stretches.labels.tolist(),
            n_states=dict(zip(words.tolist(), n_states.tolist(), strict=True)),
            n_iter=6,
            smoothing=100,
        )
        return cls(_CONTEXT, projection, models)

    def score(self, stretches: Stretches) -> Floats:
        """Return (stretches, words): how well each word fits each stretch."""
        counts = stretches.n_steps(int(self.models.n_states.max()))
        sequences = _features(stretches, counts, self.context, self.projection)
        return self.models.log_likelihoods(sequences) / counts[:, None]

    def find(self, stretches: Stretches, grammar: Grammar, at_least: int) -> list[list[Word]]:
        """Return the words and silences in each stretch, timed from its start."""
        decoder, counts = Decoder(self.models, grammar), stretches.n_steps(at_least)
        sequences = _features(stretches, counts, self.context, self.projection)
        return [
            [Word(s.word, s.start * step, s.stop * step) for s in decoder.decode(x).segments]
            for x, step in zip(sequences, (stretches.seconds / counts).tolist(), strict=True)
        ]


def _batches(length: int) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, length, _BATCH))


def _features(
    stretches: Stretches, counts: Integers, context: Floats, projection: Singles
) -> list[Singles]:
    which, phases = evenly(counts)
    parts = [
        stretches.look(which[b], phases[b], context) @ projection for b in _batches(len(which))
    ]
    return np.split(np.concatenate(parts), np.cumsum(counts[:-1]))


def _discriminants(
    stretches: Stretches, which: Integers, phases: Floats, states: Integers, context: Floats
) -> Singles:
    """Linear discriminant analysis of the `states` at these places, in all the views."""
    width, n_views = len(context) * stretches.codes.shape[2], len(stretches.codes)
    products, sums = np.zeros((width, width)), np.zeros((states.max() + 1, width))
    for view in range(n_views):
        for batch in _batches(len(which)):
            looks = stretches.look(which[batch], phases[batch], context, view)
            products += looks.T @ looks
            ones = np.ones(len(looks), np.float32)
            members = (ones, (states[batch], np.arange(len(looks))))
            sums += sparse.csr_array(members, shape=(len(sums), len(looks))) @ looks
    counts = n_views * np.bincount(states)[:, None]
    within = (products - sums.T @ (sums / counts)) / counts.sum()
    within += (_SHRINKAGE * np.trace(within) / width + 1e-7) * np.eye(width)
    root = np.linalg.cholesky(within)
    means = (sums / counts - sums.sum(axis=0) / counts.sum()) * np.sqrt(counts)
    axes = np.linalg.svd(linalg.solve_triangular(root, means.T, lower=True), full_matrices=False)[0]
    return np.asarray(linalg.solve_triangular(root.T, axes[:, :_DISCRIMINANTS]), np.float32)
