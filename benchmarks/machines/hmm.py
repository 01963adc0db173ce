"""Fitting and scoring word HMMs, against batched NumPy and against hmmlearn.

All have the same topology and iterations, and run on one core, on eigenlips with deltas of GRID's
digits at 50 steps a second. NumPy is the faster peer, and the one to quote. ``--hmmlearn`` adds the
other, which takes a minute; ``--profile`` shows where the peers' time goes.
"""

import cProfile
import logging
import pstats
import sys
import warnings
from functools import partial

import numpy as np
from common import one_core, print_table, race
from grid import grid_study
from hmm_peer import NumpyHMMs

from eigenlips.coding import block_average, fit_eigenlips
from eigenlips.corpus import find_utterances
from eigenlips.recognition import HMMClassifier, add_deltas, resample
from eigenlips.study import load_clips
from eigenlips.vocabulary import DIGITS

STATES, MIXTURES, ITERATIONS = 5, 2, 20


class HmmlearnHMMs:
    """A left-to-right GMMHMM a word. Priors keep it from NaN; it never stops early."""

    def fit(self, sequences, labels):
        from hmmlearn.hmm import GMMHMM

        self.models = []
        for word in DIGITS:
            own = [x for x, label in zip(sequences, labels, strict=True) if label == word]
            model = GMMHMM(STATES, MIXTURES, n_iter=ITERATIONS, tol=-np.inf, init_params="mcw")
            model.set_params(random_state=0, means_weight=0.01, weights_prior=1.1)
            model.set_params(covars_prior=0.0, covars_weight=1.0, implementation="scaling")
            model.startprob_ = np.eye(STATES)[0]
            model.transmat_ = (np.eye(STATES) + np.eye(STATES, k=1)) / 2
            model.transmat_[-1, -1] = 1
            model.transmat_prior = 1 + 0.1 * (model.transmat_ > 0)
            self.models.append(model.fit(np.concatenate(own), [len(x) for x in own]))
        return self

    def predict(self, sequences):
        scores = [[model.score(x) for model in self.models] for x in sequences]
        return np.array(DIGITS)[np.argmax(scores, axis=1)]


def compare(sequences, labels, n_each):
    """Yield a row for each implementation, trained on `n_each` tokens of each digit."""
    train = np.concatenate([np.flatnonzero(labels == word)[:n_each] for word in DIGITS])
    test = np.setdiff1d(np.arange(len(labels)), train)
    seen, unseen = [sequences[n] for n in train], [sequences[n] for n in test]

    models = {
        "eigenlips": HMMClassifier(STATES, MIXTURES, ITERATIONS),
        "NumPy": NumpyHMMs(STATES, MIXTURES, ITERATIONS),
    }
    repeats = 15
    if "--hmmlearn" in sys.argv:
        models["hmmlearn"], repeats = HmmlearnHMMs(), 2
    fits = race(*(partial(m.fit, seen, labels[train]) for m in models.values()), repeats=repeats)
    scores = race(*(partial(m.predict, unseen) for m in models.values()), repeats=repeats)
    for (name, model), fit, score in zip(models.items(), fits, scores, strict=True):
        right = np.mean(model.predict(unseen) == labels[test])
        times = [1000 * fit, fit / fits[0], 1000 * score, score / scores[0]]
        yield [f"{len(seen)}, {len(unseen)}", name, *times, f"{right:.1%}"]
        if "--profile" in sys.argv and name != "eigenlips":
            with cProfile.Profile() as profile:
                model.fit(seen, labels[train]).predict(unseen)
            pstats.Stats(profile, stream=sys.stderr).sort_stats("tottime").print_stats(8)


def main():
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    tokens = [t for said in find_utterances(load_clips(grid_study())) for t in said.tokens(DIGITS)]
    images = [block_average(token.frames, (32, 24)) for token in tokens]
    eigenlips = fit_eigenlips(images, 10)
    sequences = [resample(add_deltas(eigenlips.encode(x)), 2 * len(x)) for x in images]
    labels = np.array([token.word.text for token in tokens])
    with one_core():
        print_table(
            ["Tokens fitted, scored", "By", "Fit, ms", "÷ ours", "Score, ms", "÷ ours", "Right"],
            (row for n_each in (18, 55) for row in compare(sequences, labels, n_each)),
        )


if __name__ == "__main__":
    main()
