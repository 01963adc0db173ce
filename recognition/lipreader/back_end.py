"""The recogniser's back end: from coded frames to words, by each preset's word models."""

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
from eigenlips.recognition.lipreader.rescoring import Rescorer
from eigenlips.recognition.lipreader.segments import Instants, Segments
from eigenlips.recognition.lipreader.takes import SILENCE
from eigenlips.recognition.lucey import paper

_SILENCE_STATES = 3
_STATE_SECONDS, _MOST_STATES = 0.04, 12
_MARGINS = np.array([0.03, 0.08, 0.13])  # seconds around a found word that the rescorer sees
_FULL_WEIGHT, _TOKENS_A_WEIGHT = 4.0, 700  # of the rescorer


@dataclass(frozen=True, eq=False)
class BackEnd:
    """Scores segments of coded frames as words, or finds the words in them.

    Attributes
    ----------
    features : StepFeatures
        Turns codes into what the models emit.
    models : WordModels
        An HMM for each word, and for silence if any was trained on.
    rescorer : Rescorer, optional
        The MLP of the ``best`` preset.
    rescorer_weight : float
        The weight of its log probability, beside the HMMs' log-likelihood of one step.
    """

    features: StepFeatures
    models: WordModels
    rescorer: Rescorer | None = None
    rescorer_weight: float = 0.0

    def __repr__(self) -> str:
        rescored = ", rescored" if self.rescorer else ""
        return f"<BackEnd: {len(self.models.words)} word models{rescored}>"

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
    def fit_best(cls, segments: Segments, *, isolated: bool) -> Self:
        """Fit HMMs to the LDA of their own states, and a rescorer.

        Parameters
        ----------
        segments : Segments
            The training words, and the silences unless `isolated`.
        isolated : bool
            Whether it will be given each word's boundaries, and no frame beyond them.

        Returns
        -------
        BackEnd
        """
        words, word_of_segment = np.unique(segments.labels, return_inverse=True)
        durations = np.bincount(word_of_segment, segments.durations) / np.bincount(word_of_segment)
        fewest_states = 3 if isolated else 2
        n_states = np.rint(durations / _STATE_SECONDS).clip(fewest_states, _MOST_STATES).astype(int)
        n_states[words == SILENCE] = _SILENCE_STATES

        # The LDA's classes are the states, with each segment split evenly among its word's.
        n_steps = segments.n_steps(at_least=n_states[word_of_segment])
        steps = Instants.evenly(n_steps)
        first, stop = end_to_end(n_states)[word_of_segment[steps.segments]].T
        states = (first + steps.phases * (stop - first)).astype(np.int64)
        features = StepFeatures.fit_lda(segments, steps, states, isolated=isolated)
        models = fit_word_models(
            features.transform(segments, n_steps),
            segments.labels.tolist(),
            n_states=dict(zip(words.tolist(), n_states.tolist(), strict=True)),
            n_iter=6,
            smoothing=100,
        )

        tokens = segments[segments.labels != SILENCE]
        if isolated:
            # Given true boundaries, the HMMs beat an MLP that has had few tokens to learn from.
            margins = np.empty(0)
            weight = float(np.clip(len(tokens) / _TOKENS_A_WEIGHT, 1, _FULL_WEIGHT))
        else:
            margins, weight = _MARGINS, _FULL_WEIGHT
        return cls(features, models, Rescorer.fit(tokens, models.words, margins), weight)

    def score(self, segments: Segments) -> Floats:
        """Return how well each word fits each of the `segments`, as (n_segments, n_words)."""
        n_steps = segments.n_steps(at_least=int(self.models.n_states.max()))
        sequences = self.features.transform(segments, n_steps)
        scores = self.models.log_likelihoods(sequences) / n_steps[:, None]
        if self.rescorer:
            scores += self.rescorer_weight * self.rescorer.score(segments)
        return scores

    def weigh(self, takes: Segments, keywords: Keywords) -> Floats:
        """Return the (n_takes, n_positions, n_words) scores of `keywords` in whole `takes`."""
        grammar = keywords.grammar(self.models.words)
        fewest_steps = grammar.final * int(self.models.n_states.max())
        if not self.rescorer:
            decoder = Decoder(self.models, grammar)
            sequences = self.features.transform(takes, takes.n_steps(at_least=fewest_steps))
            return np.array([keywords.weigh(decoder, sequence) for sequence in sequences])
        # The search's boundaries stay, and every word is scored within them.
        _, found = self.find(takes, grammar, fewest_steps)
        scores = self.score(found[np.isin(found.labels, keywords.words)])
        return keywords.select(
            scores.reshape(len(takes), len(keywords.choices), -1), self.models.words
        )

    def find(
        self, takes: Segments, grammar: Grammar, fewest_steps: int
    ) -> tuple[Integers, Segments]:
        """Find the words in whole takes, by Viterbi search.

        Parameters
        ----------
        takes : Segments
            One for each take.
        grammar : Grammar
            What may be said.
        fewest_steps : int
            How many steps the grammar may need. A shorter take is sampled more finely.

        Returns
        -------
        take_numbers : ndarray, shape (n_words_found,)
            The take in which each word lies.
        words : Segments
            The words, without the silences.
        """
        decoder = Decoder(self.models, grammar)
        n_steps = takes.n_steps(at_least=fewest_steps)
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
