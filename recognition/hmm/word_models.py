"""Left-to-right HMMs of a set of words, with mixtures of diagonal Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.recognition.hmm import trellis
from eigenlips.recognition.hmm.sequences import end_to_end, pack

_BATCH = 50_000  # densities, which stay in the cache


@dataclass(frozen=True, eq=False)
class WordModels:
    """An HMM for each word, with the states of all the words laid end to end.

    `fit_word_models` makes them.

    Attributes
    ----------
    words : tuple of str
        In the order of their states.
    n_states : ndarray, shape (n_words,)
        How many states each word has.
    weights : ndarray, shape (n_states_in_all, n_mixtures)
        Of each state's Gaussians.
    means, variances : ndarray, shape (n_states_in_all, n_mixtures, n_features)
        Of each Gaussian.
    stay : ndarray, shape (n_states_in_all,)
        The probability of staying. The rest goes to the next state, or leaves the word.
    end_state : bool
        Whether a token must leave by its word's last state. If not, as in hmmlearn, it may stop in
        any state, and the last state stays for ever.
    """

    words: tuple[str, ...]
    n_states: Integers
    weights: Floats
    means: Floats
    variances: Floats
    stay: Floats
    end_state: bool = True

    def __repr__(self) -> str:
        n_states, n_mixtures, n_features = self.means.shape
        return (
            f"<WordModels: {len(self.words)} words, {n_states} states in all, "
            f"{n_mixtures} mixtures, {n_features} features>"
        )

    @cached_property
    def bounds(self) -> Integers:
        """The start and stop of each word's states, of shape (n_words, 2)."""
        return end_to_end(self.n_states)

    @cached_property
    def log_parameters(self) -> trellis.LogParameters:
        """The parameters in the form that the recursions use."""
        stay = self.stay.copy()
        if not self.end_state:
            last_states = self.bounds[:, 1] - 1
            stay[last_states] = 1.0
        constants = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=2)
        return trellis.LogParameters(
            means=np.ascontiguousarray(self.means),
            half_precisions=np.ascontiguousarray(0.5 / self.variances),
            constants=np.ascontiguousarray(constants),
            log_stay=np.log(stay),
            log_move=np.log1p(-self.stay),
            end_state=self.end_state,
        )

    def states(self, word: str) -> Integers:
        """Return the numbers of a word's states.

        Parameters
        ----------
        word : str
            One of `words`.

        Returns
        -------
        ndarray, shape (n_states_of_word,)
        """
        if word not in self.words:
            raise InputError(f"There is no model of {word!r}. There are: {' '.join(self.words)}.")
        start, stop = self.bounds[self.words.index(word)]
        return np.arange(start, stop, dtype=np.int64)

    def log_densities(self, frames: ArrayLike) -> Floats:
        """Return the log density of each frame in each state.

        Parameters
        ----------
        frames : array_like, shape (n_frames, n_features)
            The features.

        Returns
        -------
        ndarray, shape (n_frames, n_states_in_all)
        """
        gaussians = self._log_gaussians(frames)
        if len(gaussians) == 1:
            return np.asarray(gaussians[0])
        peak = gaussians.max(axis=0)
        relative = np.exp(np.maximum(gaussians - peak, -50))  # subnormal numbers are slow
        return np.asarray(peak + np.log(relative.sum(axis=0)))

    def log_likelihoods(self, sequences: Sequence[ArrayLike]) -> Floats:
        """Score each sequence as each word.

        Parameters
        ----------
        sequences : sequence of array_like, each of shape (n_frames, n_features)
            One word each. One that is too short for some word is stretched for all.

        Returns
        -------
        ndarray, shape (n_sequences, n_words)
        """
        frames, tokens = self._pack(sequences, int(self.n_states.max()))
        a_batch = max(1, _BATCH * len(tokens) // (len(frames) * self.weights.size))
        scores = []
        for start in range(0, len(tokens), a_batch):
            own = tokens[start : start + a_batch]
            gaussians = self._log_gaussians(frames[own[0, 0] : own[-1, 1]])
            own = own - own[0, 0]
            scores.append(trellis.log_likelihoods(gaussians, own, self.bounds, self.log_parameters))
        return np.concatenate(scores)

    def posteriors(self, sequence: ArrayLike, word: str) -> Floats:
        """Return the probability of each of a word's states at each frame.

        Parameters
        ----------
        sequence : array_like, shape (n_frames, n_features)
            One token. If it is too short for the word, it is stretched.
        word : str
            One of `words`.

        Returns
        -------
        ndarray, shape (n_frames, n_states_of_word)
        """
        chain = self.states(word)
        frames, _ = self._pack([sequence], len(chain))
        return trellis.state_posteriors(frames, chain, self.log_parameters)

    def to_hmmlearn(self, word: str) -> Any:
        """Export a word's model to hmmlearn, which must be installed. It has no end state.

        Parameters
        ----------
        word : str
            One of `words`.

        Returns
        -------
        hmmlearn.hmm.GMMHMM
        """
        try:
            from hmmlearn.hmm import GMMHMM
        except ImportError as error:
            raise InputError(
                "to_hmmlearn needs hmmlearn, which nothing else in eigenlips does. Install it with "
                "`python -m pip install hmmlearn`. On Python 3.14 that takes a C++ compiler."
            ) from error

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

    @cached_property
    def _expanded(self) -> tuple[Floats, Floats]:
        """An origin, and each log Gaussian's coefficients of x, x² and 1, measured from there.

        With the square expanded, one product gives them all. A nearby origin keeps the expanded
        terms from cancelling.
        """
        origin = self.means.mean(axis=(0, 1))
        means, half_precisions = self.means - origin, self.log_parameters.half_precisions
        offsets = self.log_parameters.constants - (half_precisions * means**2).sum(axis=2)
        terms = [2 * half_precisions * means, -half_precisions, offsets[..., np.newaxis]]
        return origin, np.ascontiguousarray(np.concatenate(terms, axis=2).transpose(1, 2, 0))

    def _log_gaussians(self, frames: ArrayLike) -> Floats:
        """Return the log of each weighted Gaussian, as (n_mixtures, n_frames, n_states_in_all)."""
        origin, coefficients = self._expanded
        x = np.asarray(frames) - origin
        return np.asarray(np.hstack([x, x * x, np.ones((len(x), 1))]) @ coefficients)

    def _pack(self, sequences: Sequence[ArrayLike], n_states: int) -> tuple[Floats, Integers]:
        fewest_frames = n_states if self.end_state else 1
        return pack(sequences, fewest_frames, n_features=self.means.shape[2])
