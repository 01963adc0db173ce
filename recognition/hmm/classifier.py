"""Isolated words, named by whole-word HMMs (Lucey et al. 2000, section 6)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.decoding import Decoder
from eigenlips.recognition.hmm.grammar import Grammar
from eigenlips.recognition.hmm.sequences import pack


class HMMClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One left-to-right HMM for each word, with mixtures of diagonal Gaussians.

    Nothing in it is random.

    Parameters
    ----------
    n_states : int
        The states of each word. A sequence with fewer frames is stretched.
    n_mixtures : int
        The Gaussians of each state.
    n_iter : int
        The iterations of Baum-Welch.
    smoothing : float
        Each variance is drawn towards the variance pooled over all states, as if by this many
        frames.
    end_state : bool
        Whether a token must pass through every state. If not, it may stop in any state when it is
        scored, as in hmmlearn.

    Attributes
    ----------
    classes_ : ndarray, shape (n_classes,)
        The labels, sorted.
    models_ : WordModels
        Their models, each named by its label's text.
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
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
        """Fit a model to each word.

        Parameters
        ----------
        sequences : sequence of array_like, each of shape (n_frames, n_features)
            One token each.
        labels : array_like, shape (n_sequences,)
            The word of each.

        Returns
        -------
        HMMClassifier
            Itself.
        """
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
        """Return each sequence's log-likelihood under each word's model.

        Parameters
        ----------
        sequences : sequence of array_like, each of shape (n_frames, n_features)
            One token each.

        Returns
        -------
        ndarray, shape (n_sequences, n_classes)
        """
        check_is_fitted(self)
        order = [self.models_.words.index(str(label)) for label in self.classes_]
        return self.models_.log_likelihoods(sequences)[:, order]

    def predict(self, sequences: Sequence[ArrayLike]) -> NDArray[Any]:
        """Return the likeliest word for each sequence.

        Parameters
        ----------
        sequences : sequence of array_like, each of shape (n_frames, n_features)
            One token each.

        Returns
        -------
        ndarray, shape (n_sequences,)
        """
        best = self.log_likelihoods(sequences).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, sequences: Sequence[ArrayLike]) -> Floats:
        """Return each word's probability, from equal priors.

        Parameters
        ----------
        sequences : sequence of array_like, each of shape (n_frames, n_features)
            One token each.

        Returns
        -------
        ndarray, shape (n_sequences, n_classes)
        """
        scores = self.log_likelihoods(sequences)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def posteriors(self, sequence: ArrayLike, label: object) -> Floats:
        """Return the probability of each of a word's states at each frame.

        Parameters
        ----------
        sequence : array_like, shape (n_frames, n_features)
            One token.
        label : object
            One of `classes_`.

        Returns
        -------
        ndarray, shape (n_frames, n_states)
        """
        check_is_fitted(self)
        return self.models_.posteriors(sequence, str(label))

    def viterbi(self, sequence: ArrayLike, label: object) -> tuple[float, Integers]:
        """Find the likeliest path through a word's states.

        Parameters
        ----------
        sequence : array_like, shape (n_frames, n_features)
            One token.
        label : object
            One of `classes_`.

        Returns
        -------
        score : float
            The joint log probability of the path and the frames.
        states : ndarray, shape (n_frames,)
            The state at each frame, from 0.
        """
        check_is_fitted(self)
        fewest_frames = self.n_states if self.end_state else 1
        frames, _ = pack([sequence], fewest_frames, self.n_features_in_)
        path = Decoder(self.models_, Grammar.slots([str(label)])).decode(frames)
        return path.score, path.states - path.states[0]

    def to_hmmlearn(self, label: object) -> Any:
        """Export a word's model to hmmlearn, which must be installed. It has no end state.

        Parameters
        ----------
        label : object
            One of `classes_`.

        Returns
        -------
        hmmlearn.hmm.GMMHMM
        """
        check_is_fitted(self)
        return self.models_.to_hmmlearn(str(label))
