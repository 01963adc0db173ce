"""Fitting and scoring word HMMs, against hmmlearn with the same topology and iterations.

Both run on one core, on eigenlips with deltas of GRID's digits at 50 steps a second.
"""

import logging
import warnings

import numpy as np
from common import print_table, seconds
from grid import grid_study
from hmmlearn.hmm import GMMHMM
from threadpoolctl import threadpool_limits

from eigenlips.coding import block_average, fit_eigenlips
from eigenlips.corpus.clips import find_utterances
from eigenlips.recognition import HMMClassifier, add_deltas, resample
from eigenlips.study.steps.importing import load_clips
from eigenlips.vocabulary import DIGITS

STATES, MIXTURES, ITERATIONS = 5, 2, 20


class Peer:
    """A left-to-right GMMHMM a word. Priors keep it from NaN; it never stops early."""

    def fit(self, sequences, labels):
        self.models = []
        for word in DIGITS:
            own = [x for x, label in zip(sequences, labels, strict=True) if label == word]
            model = GMMHMM(STATES, MIXTURES, n_iter=ITERATIONS, tol=-np.inf, init_params="mcw")
            model.set_params(random_state=0, means_weight=0.01, weights_prior=1.1)
            model.set_params(covars_prior=0.0, covars_weight=1.0)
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
    train = np.concatenate([np.flatnonzero(labels == word)[:n_each] for word in DIGITS])
    test = np.setdiff1d(np.arange(len(labels)), train)
    x, others = [sequences[n] for n in train], [sequences[n] for n in test]

    def measure(model, repeats):
        fit = seconds(lambda: model.fit(x, labels[train]), repeats=repeats, cpu=True)
        said = []
        score = seconds(lambda: said.append(model.predict(others)), repeats=repeats, cpu=True)
        return fit, score, f"{np.mean(said[0] == labels[test]):.1%}"

    ours, peer = measure(HMMClassifier(STATES, MIXTURES, ITERATIONS), 5), measure(Peer(), 1)
    yield f"Fit {len(x)} tokens", ours[0], peer[0], peer[0] / ours[0], ""
    yield f"Score {len(others)}", ours[1], peer[1], peer[1] / ours[1], f"{ours[2]}, {peer[2]}"


def main():
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    tokens = [t for said in find_utterances(load_clips(grid_study())) for t in said.tokens(DIGITS)]
    images = [block_average(token.frames, (32, 24)) for token in tokens]
    eigenlips = fit_eigenlips(images, 10)
    sequences = [resample(add_deltas(eigenlips.encode(x)), 2 * len(x)) for x in images]
    labels = np.array([token.word.text for token in tokens])
    with threadpool_limits(1):
        print_table(
            ["Work", "eigenlips, s", "hmmlearn, s", "Times as fast", "Right: ours, hmmlearn's"],
            (row for n_each in (18, 55) for row in compare(sequences, labels, n_each)),
        )


if __name__ == "__main__":
    main()
