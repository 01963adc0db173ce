"""Left-to-right HMMs of a set of words, with mixtures of diagonal Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigenlips.errors import InputError
from eigenlips.recognition.hmm import trellis
from eigenlips.recognition.hmm.sequences import pack, spans
from eigenlips.recognition.hmm.trellis import Floats, Integers


@dataclass(frozen=True, eq=False)
class WordModels:
    """The states of every word, laid end to end. `fit_word_models` makes them."""

    words: tuple[str, ...]
    n_states: Integers
    """(words,)"""
    weights: Floats
    """(states, mixtures)"""
    means: Floats
    """(states, mixtures, features)"""
    variances: Floats
    """(states, mixtures, features)"""
    stay: Floats
    """(states,) the probability of staying. The rest goes to the next state, or leaves the word."""
    end_state: bool = True
    """Whether a token must leave by its word's last state. If not, as in hmmlearn, it may stop in
    any state, and the last state stays for ever."""

    @cached_property
    def bounds(self) -> Integers:
        """(words, 2) the start and stop of each word's states."""
        return spans(self.n_states)

    def states(self, word: str) -> Integers:
        """Return the numbers of a word's states."""
        if word not in self.words:
            raise InputError(f"There is no model of {word!r}. There are: {' '.join(self.words)}.")
        return np.arange(*self.bounds[self.words.index(word)], dtype=np.int64)

    @cached_property
    def tables(self) -> trellis.Tables:
        """The parameters in the form that the recursions use."""
        stay = self.stay.copy()
        if not self.end_state:
            stay[self.bounds[:, 1] - 1] = 1.0
        constants = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=2)
        return trellis.Tables(
            means=np.ascontiguousarray(self.means),
            half_precisions=np.ascontiguousarray(0.5 / self.variances),
            constants=np.ascontiguousarray(constants),
            log_stay=np.log(stay),
            log_move=np.log1p(-self.stay),
            end_state=self.end_state,
        )

    def log_densities(self, frames: ArrayLike) -> Floats:
        """Return (time, states): the log density of each of `frames` in each state."""
        origin = self.means.mean(axis=(0, 1))  # keeps the expanded square from cancelling
        x, means = np.asarray(frames) - origin, self.means - origin
        half = self.tables.half_precisions
        slopes = np.concatenate([2 * half * means, -half], axis=2).transpose(1, 2, 0)
        offsets = self.tables.constants - (half * means**2).sum(axis=2)
        parts = np.hstack([x, x * x]) @ np.ascontiguousarray(slopes) + offsets.T[:, None]
        if len(parts) == 1:
            return np.asarray(parts[0])
        peak = parts.max(axis=0)
        return np.asarray(peak + np.log(np.exp(np.maximum(parts - peak, -50)).sum(axis=0)))

    def log_likelihoods(self, sequences: Sequence[ArrayLike]) -> Floats:
        """Return (sequences, words). A sequence too short for some word is stretched for all."""
        frames, tokens = self._pack(sequences, int(self.n_states.max()))
        pairs = np.hstack(
            [np.repeat(tokens, len(self.words), axis=0), np.tile(self.bounds, (len(tokens), 1))]
        )
        chains = np.arange(len(self.stay), dtype=np.int64)
        return trellis.run(frames, chains, pairs, self.tables)[0].reshape(len(tokens), -1)

    def posteriors(self, sequence: ArrayLike, word: str) -> Floats:
        """Return (time, states of `word`): the probability of each state at each frame."""
        chain = self.states(word)
        frames, _ = self._pack([sequence], len(chain))
        shape = (len(frames), len(chain))
        shares, last = np.empty((*shape, self.weights.shape[1])), np.empty(len(chain))
        stayed, posteriors = np.empty(shape), np.empty(shape)
        trellis.forward(frames, chain, self.tables, shares, stayed, last)
        trellis.backward(*shape, stayed, last, posteriors)
        return posteriors

    def to_hmmlearn(self, word: str) -> Any:
        """Return the word's model as hmmlearn's ``GMMHMM``, which has no end state."""
        from hmmlearn.hmm import GMMHMM

        states = self.states(word)
        stay = np.append(self.stay[states[:-1]], 1.0)
        model = GMMHMM(len(states), self.weights.shape[1], covariance_type="diag", init_params="")
        model.n_features = self.means.shape[2]
        model.startprob_ = np.eye(len(states))[0]
        model.transmat_ = np.diag(stay) + np.diag(1 - stay[:-1], k=1)
        model.weights_ = self.weights[states]
        model.means_ = self.means[states]
        model.covars_ = self.variances[states]
        return model

    def _pack(self, sequences: Sequence[ArrayLike], n_states: int) -> tuple[Floats, Integers]:
        return pack(sequences, n_states if self.end_state else 1, self.means.shape[2])
