"""From coded frames to words: each preset's word models, and their use."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.decoding import Decoder, Grammar
from eigenlips.recognition.hmm.sequences import spans
from eigenlips.recognition.hmm.trellis import Floats, Integers
from eigenlips.recognition.hmm.word_models import WordModels
from eigenlips.recognition.lipreader.features import Features
from eigenlips.recognition.lipreader.rescoring import Rescorer
from eigenlips.recognition.lipreader.takes import SILENCE, Stretches, evenly

_STATE_SECONDS = 0.04
_SILENCE_STATES = 3
_MARGINS = np.array([0.03, 0.08, 0.13])
_MOST_TRUST, _TOKENS_A_TRUST = 4.0, 700


@dataclass(frozen=True, eq=False)
class Reader:
    """Names the words in stretches of coded frames, or finds them."""

    features: Features
    models: WordModels
    rescorer: Rescorer | None = None
    trust: float = 0.0
    """The weight of the rescorer's log probability, beside the log-likelihood of one step."""

    @classmethod
    def fit_lucey(cls, stretches: Stretches) -> Self:
        """Fit the paper's models: statics and deltas, five states, two mixtures."""
        features, labels = Features.deltas(stretches.codes.shape[2]), stretches.labels.tolist()
        n_states = {word: _SILENCE_STATES if word == SILENCE else 5 for word in labels}
        sequences = features(stretches, stretches.n_steps())
        return cls(features, fit_word_models(sequences, labels, n_states=n_states))

    @classmethod
    def fit_best(cls, stretches: Stretches, *, isolated: bool) -> Self:
        """Fit models on the discriminants of their own states, and a rescorer.

        An `isolated` reader will be given each word's boundaries, and nothing beyond them.
        """
        words, numbers = np.unique(stretches.labels, return_inverse=True)
        seconds = np.bincount(numbers, stretches.seconds) / np.bincount(numbers)
        n_states = np.rint(seconds / _STATE_SECONDS).clip(3 if isolated else 2, 12).astype(int)
        n_states[words == SILENCE] = _SILENCE_STATES
        counts = stretches.n_steps(n_states[numbers])
        which, phases = evenly(counts)
        first, stop = spans(n_states)[numbers[which]].T
        states = (first + phases * (stop - first)).astype(np.int64)
        features = Features.fit(stretches, counts, states, timed=isolated)
        models = fit_word_models(
            features(stretches, counts),
            stretches.labels.tolist(),
            n_states=dict(zip(words.tolist(), n_states.tolist(), strict=True)),
            n_iter=6,
            smoothing=100,
        )
        spoken = stretches[stretches.labels != SILENCE]
        margins = np.empty(0) if isolated else _MARGINS
        # Given true boundaries, the models beat a network that has had few tokens to learn from.
        trust = np.clip(len(spoken) / _TOKENS_A_TRUST, 1, _MOST_TRUST) if isolated else _MOST_TRUST
        return cls(features, models, Rescorer.fit(spoken, models.words, margins), float(trust))

    def score(self, stretches: Stretches) -> Floats:
        """Return (stretches, words of the models): how well each word fits each stretch."""
        counts = stretches.n_steps(int(self.models.n_states.max()))
        scores = self.models.log_likelihoods(self.features(stretches, counts)) / counts[:, None]
        return scores + self.trust * self.rescorer.score(stretches) if self.rescorer else scores

    def find(
        self, stretches: Stretches, grammar: Grammar, at_least: int
    ) -> tuple[Integers, Stretches]:
        """Return which stretch each word on the best paths lies in, and the words' own stretches.

        A stretch of under `at_least` steps is looked at more often, to give that many.
        """
        decoder, counts = Decoder(self.models, grammar), stretches.n_steps(at_least)
        found = [
            (number, segment)
            for number, sequence in enumerate(self.features(stretches, counts))
            for segment in decoder.decode(sequence).segments
            if segment.word != SILENCE
        ]
        which = np.array([number for number, _ in found], np.int64)
        steps = np.array([(s.start, s.stop) for _, s in found]).reshape(-1, 2).T
        around = stretches[which]
        starts, ends = around.starts + steps * (around.ends - around.starts) / counts[which]
        labels = np.array([segment.word for _, segment in found], str)
        return which, replace(around, starts=starts, ends=ends, labels=labels)
