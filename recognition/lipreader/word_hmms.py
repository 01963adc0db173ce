"""Word HMMs on coded frames. They find where words lie, and in ``lucey`` they also name them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.decoding import Decoder
from eigenlips.recognition.hmm.grammar import Grammar
from eigenlips.recognition.hmm.sequences import end_to_end
from eigenlips.recognition.hmm.word_models import WordModels
from eigenlips.recognition.lipreader.features import StepFeatures
from eigenlips.recognition.lipreader.keywords import Keywords
from eigenlips.recognition.lipreader.segments import Instants, Segments
from eigenlips.recognition.lipreader.takes import SILENCE
from eigenlips.recognition.lucey import paper

_SILENCE_STATES = 3
_STATE_SECONDS, _FEWEST_STATES, _MOST_STATES = 0.04, 2, 12
_MOST_SEGMENTS = 8000  # that `best` learns boundaries from, or at least so many of each word:
_ENOUGH_OF_A_WORD = 20


@dataclass(frozen=True, eq=False)
class WordHMMs:
    """Finds the words in coded frames, or scores segments of them as words.

    Attributes
    ----------
    features : StepFeatures
        Turns codes into what the models emit.
    models : WordModels
        An HMM for each word, and for silence if any was trained on.
    """

    features: StepFeatures
    models: WordModels

    @classmethod
    def fit_lucey(cls, segments: Segments) -> Self:
        """Fit the paper's models to `segments`: static and delta features, in its topology."""
        features = StepFeatures.deltas(n_channels=segments.codes.shape[2])
        labels = segments.labels.tolist()
        models = fit_word_models(
            features.transform(segments, segments.n_steps()),
            labels,
            n_states=dict.fromkeys(labels, paper.N_STATES) | {SILENCE: _SILENCE_STATES},
            n_mixtures=paper.N_MIXTURES,
        )
        return cls(features, models)

    @classmethod
    def fit_best(cls, segments: Segments) -> Self:
        """Fit HMMs to the LDA of their own states, on the words and silences in `segments`."""
        share = _MOST_SEGMENTS / len(segments)
        if share < 1:
            ranks, counts = segments.ranks()
            wanted = np.maximum(share * counts, _ENOUGH_OF_A_WORD)
            segments = segments[ranks % np.ceil(counts / wanted) == 0]

        words, word_of_segment = np.unique(segments.labels, return_inverse=True)
        durations = np.bincount(word_of_segment, segments.durations) / np.bincount(word_of_segment)
        n_states = np.rint(durations / _STATE_SECONDS).astype(int)
        n_states = n_states.clip(_FEWEST_STATES, _MOST_STATES)
        n_states[words == SILENCE] = _SILENCE_STATES

        # The LDA's classes are the states, with each segment split evenly among its word's.
        n_steps = segments.n_steps(at_least=n_states[word_of_segment])
        steps = Instants.evenly(n_steps)
        first, stop = end_to_end(n_states)[word_of_segment[steps.segments]].T
        states = (first + steps.phases * (stop - first)).astype(np.int64)
        features = StepFeatures.fit_lda(segments, steps, states)
        models = fit_word_models(
            features.transform(segments, n_steps),
            segments.labels.tolist(),
            n_states=dict(zip(words.tolist(), n_states.tolist(), strict=True)),
            n_mixtures=1,
            n_iter=3,
            smoothing=100,
        )
        return cls(features, models)

    @property
    def words(self) -> tuple[str, ...]:
        """The words, in the order of their scores."""
        return self.models.words

    def score(self, segments: Segments) -> Floats:
        """Return the (n_segments, n_words) log-likelihoods, for each step of the `segments`."""
        n_steps = segments.n_steps(at_least=int(self.models.n_states.max()))
        sequences = self.features.transform(segments, n_steps)
        return np.asarray(self.models.log_likelihoods(sequences) / n_steps[:, None])

    def weigh(self, takes: Segments, keywords: Keywords) -> Floats:
        """Return the (n_takes, n_positions, n_words) scores of `keywords` in whole `takes`."""
        decoder = Decoder(self.models, keywords.grammar(self.words))
        sequences = self.features.transform(takes, self._n_steps(takes, decoder.grammar))
        return np.array([keywords.weigh(decoder, sequence) for sequence in sequences])

    def _n_steps(self, takes: Segments, grammar: Grammar) -> Integers:
        """Count each take's steps. One that is too short for a sentence is sampled more finely."""
        return takes.n_steps(at_least=max(grammar.final, 1) * int(self.models.n_states.max()))

    def find(self, takes: Segments, grammar: Grammar) -> tuple[Integers, Segments]:
        """Find the words in whole takes, by Viterbi search.

        Parameters
        ----------
        takes : Segments
            One for each take.
        grammar : Grammar
            What may be said.

        Returns
        -------
        take_numbers : ndarray, shape (n_words_found,)
            The take in which each word lies.
        words : Segments
            The words, without the silences.
        """
        decoder = Decoder(self.models, grammar)
        n_steps = self._n_steps(takes, grammar)
        numbers, found = [], []
        for number, sequence in enumerate(self.features.transform(takes, n_steps)):
            for segment in decoder.decode(sequence).segments:
                if segment.word != SILENCE:
                    numbers.append(number)
                    found.append(segment)
        take_numbers = np.array(numbers, np.int64)
        own_takes = takes[take_numbers]

        def positions(steps: list[int]) -> Floats:
            lengths = own_takes.ends - own_takes.starts
            return np.asarray(own_takes.starts + np.array(steps) * lengths / n_steps[take_numbers])

        return take_numbers, replace(
            own_takes,
            starts=positions([segment.start for segment in found]),
            ends=positions([segment.stop for segment in found]),
            labels=np.array([segment.word for segment in found], str),
        )
