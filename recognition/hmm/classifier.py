"""Isolated words, named by whole-word HMMs (Lucey et al. 2000, section 6)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.decoding import Decoder, Grammar
from eigenlips.recognition.hmm.sequences import pack
from eigenlips.recognition.hmm.trellis import Floats, Integers


class HMMClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One left-to-right HMM for each word, with mixtures of diagonal Gaussians.

    Sequences are (time, features) arrays. One with fewer frames than `n_states` is stretched.
    Each variance is drawn towards the variance pooled over all states, as if by `smoothing`
    frames. With `end_state`, a token must pass through every state; without it, a token may stop
    in any state when it is scored, as in hmmlearn. Nothing is random.

    >>> rising, falling = np.arange(8.0)[:, None], -np.arange(8.0)[:, None]
    >>> HMMClassifier().fit([rising, falling], ["up", "down"]).predict([rising[::2]]).tolist()
    ['up']
    """

    def __init__(
        self,
        n_states: int = 5,
        n_mixtures: int = 2,
        n_iter: int = 20,
        *,
        smoothing: float = 10.0,
        end_state: bool = True,
    ) -> None:
        self.n_states = n_states
        self.n_mixtures = n_mixtures
        self.n_iter = n_iter
        self.smoothing = smoothing
        self.end_state = end_state

    def fit(self, sequences: Sequence[ArrayLike], labels: ArrayLike) -> Self:
        """Fit `models_`, the `WordModels` of the `classes_`."""
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        names = [str(label) for label in self.classes_]
        self.models_ = fit_word_models(
            sequences,
            [names[number] for number in numbers],
            n_states=self.n_states,
            n_mixtures=self.n_mixtures,
            n_iter=self.n_iter,
            smoothing=self.smoothing,
            end_state=self.end_state,
        )
        self.n_features_in_ = self.models_.means.shape[2]
        return self

    def log_likelihoods(self, sequences: Sequence[ArrayLike]) -> Floats:
        """Return (sequences, classes): each sequence's log-likelihood under each word's model."""
        check_is_fitted(self)
        order = [self.models_.words.index(str(label)) for label in self.classes_]
        return self.models_.log_likelihoods(sequences)[:, order]

    def predict(self, sequences: Sequence[ArrayLike]) -> NDArray[Any]:
        """Return the likeliest word for each sequence."""
        best = self.log_likelihoods(sequences).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, sequences: Sequence[ArrayLike]) -> Floats:
        """Return (sequences, classes): each word's probability, from equal priors."""
        scores = self.log_likelihoods(sequences)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def posteriors(self, sequence: ArrayLike, label: object) -> Floats:
        """Return (time, states): the probability of each state of a word at each frame."""
        check_is_fitted(self)
        return self.models_.posteriors(sequence, str(label))

    def viterbi(self, sequence: ArrayLike, label: object) -> tuple[float, Integers]:
        """Return the log probability of the likeliest path through a word, and its states."""
        check_is_fitted(self)
        frames, _ = pack([sequence], self.n_states if self.end_state else 1, self.n_features_in_)
        path = Decoder(self.models_, Grammar.slots([str(label)])).decode(frames)
        return path.score, path.states - path.states[0]

    def to_hmmlearn(self, label: object) -> Any:
        """Return a word's model as hmmlearn's ``GMMHMM``, which has no end state."""
        check_is_fitted(self)
        return self.models_.to_hmmlearn(str(label))
