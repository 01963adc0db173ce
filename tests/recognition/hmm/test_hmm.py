import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from eigenlips.errors import InputError
from eigenlips.recognition import HMMClassifier, add_deltas, fit_word_models, resample


def tokens(n_each, seed=0, lengths=(8, 20), noise=0.7):
    """Noisy, time-warped copies of four paths through three features."""
    paths = np.random.default_rng(99).normal(size=(4, 5, 3))
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(4), n_each)
    clean = [resample(paths[label], rng.integers(*lengths)) for label in labels]
    return [x + noise * rng.normal(size=x.shape) for x in clean], labels


@pytest.mark.parametrize("n_mixtures", [1, 3])
def test_likelihoods_posteriors_and_paths_equal_hmmlearn(n_mixtures):
    pytest.importorskip("hmmlearn")
    hmm = HMMClassifier(n_mixtures=n_mixtures, end_state=False).fit(*tokens(15))
    test, _ = tokens(3, seed=1, lengths=(1, 40))
    for label in hmm.classes_:
        peer = hmm.to_hmmlearn(label)
        expected = [peer.score(x) for x in test]
        np.testing.assert_allclose(hmm.log_likelihoods(test)[:, label], expected, rtol=1e-10)
        for x in test:
            np.testing.assert_allclose(hmm.posteriors(x, label), peer.predict_proba(x), atol=1e-10)
            (score, path), (peer_score, peer_path) = hmm.viterbi(x, label), peer.decode(x)
            assert score == pytest.approx(peer_score, rel=1e-10)
            assert path.tolist() == peer_path.tolist()


def test_the_end_state_equals_hmmlearn_with_one_more_state_that_emits_a_marker():
    pytest.importorskip("hmmlearn")
    hmm = HMMClassifier().fit(*tokens(15))
    peer, stay = hmm.to_hmmlearn(0), np.append(hmm.models_.stay[:5], 1)
    peer.n_components, peer.startprob_ = 6, np.eye(6)[0]
    peer.transmat_ = np.diag(stay) + np.diag(1 - stay[:-1], k=1)
    peer.weights_ = np.vstack([peer.weights_, [[0.5, 0.5]]])
    peer.means_ = np.vstack([peer.means_, np.full((1, 2, 3), 100)])
    peer.covars_ = np.vstack([peer.covars_, np.full((1, 2, 3), 1 / (2 * np.pi))])  # density 1
    for x in tokens(3, seed=1, lengths=(5, 30))[0]:
        marked = np.vstack([x, np.full(3, 100)])
        assert hmm.log_likelihoods([x])[0, 0] == pytest.approx(peer.score(marked), rel=1e-10)
        expected = peer.predict_proba(marked)[:-1, :-1]
        np.testing.assert_allclose(hmm.posteriors(x, 0), expected, atol=1e-10)
        assert hmm.viterbi(x, 0)[1].tolist() == peer.predict(marked)[:-1].tolist()


def test_only_the_export_needs_hmmlearn(monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn.hmm", None)
    sequences, labels = tokens(5, noise=0.1)
    hmm = HMMClassifier().fit(sequences, labels)
    assert hmm.score(sequences, labels) == 1
    with pytest.raises(InputError, match="pip install hmmlearn"):
        hmm.to_hmmlearn(0)


def test_training_recovers_the_model_that_made_the_data():
    rng = np.random.default_rng(0)
    means, deviations, stay = np.array([0, 4, -3]), np.array([1, 0.5, 2]), np.array([0.8, 0.5, 0.7])
    paths = [np.repeat(np.arange(3), rng.geometric(1 - stay)) for _ in range(2000)]
    sequences = [rng.normal(means[path], deviations[path])[:, None] for path in paths]
    models = fit_word_models(sequences, ["w"] * 2000, n_states=3, n_mixtures=1)
    np.testing.assert_allclose(models.means.ravel(), means, atol=0.06)
    np.testing.assert_allclose(np.sqrt(models.variances.ravel()), deviations, atol=0.06)
    np.testing.assert_allclose(models.stay, stay, atol=0.02)


def test_mixtures_find_two_modes():
    rng = np.random.default_rng(0)
    frames = rng.normal(rng.choice([-3, 3], p=[0.3, 0.7], size=(100, 20, 1)))
    models = fit_word_models(frames, ["w"] * 100, n_states=1, n_iter=100)
    np.testing.assert_allclose(models.means.ravel(), [-3, 3], atol=0.15)
    np.testing.assert_allclose(models.weights.ravel(), [0.3, 0.7], atol=0.03)


@pytest.mark.parametrize(
    ("n_each", "lengths", "change"),
    [
        (1, (8, 20), lambda x: x),
        (1, (2, 5), lambda x: x),
        (5, (8, 20), lambda x: np.column_stack([x, np.full(len(x), 0.1), np.zeros(len(x))])),
        (5, (8, 20), lambda x: x + 1e9),
        (5, (8, 20), lambda x: x * 1e-12),
    ],
    ids=["one token", "short tokens", "constant features", "far from zero", "tiny"],
)
def test_no_model_dies(n_each, lengths, change):
    sequences, labels = tokens(n_each, lengths=lengths, noise=0.1)
    sequences = [change(x) for x in sequences]
    hmm = HMMClassifier(n_mixtures=4).fit(sequences, labels)
    assert hmm.predict(sequences).tolist() == labels.tolist()
    assert np.isfinite(hmm.log_likelihoods([sequences[0][:1], sequences[0] * 1e6])).all()


def test_identical_frames_give_equal_probabilities():
    hmm = HMMClassifier().fit([np.ones((6, 2))] * 2, ["a", "b"])
    np.testing.assert_allclose(hmm.predict_proba([np.ones((3, 2))]), 0.5)


def test_it_works_in_scikit_learn_with_labels_whose_text_sorts_otherwise():
    sequences, labels = tokens(12, noise=0.3)
    assert cross_val_score(clone(HMMClassifier(4)), sequences, labels + 8, cv=3).mean() > 0.95


@pytest.mark.parametrize(
    ("sequences", "labels", "message"),
    [
        ([], [], "no sequences"),
        ([np.ones(5)], ["a"], "shape"),
        ([np.ones((0, 2))], ["a"], "shape"),
        ([np.ones((5, 2)), np.ones((5, 3))], ["a", "b"], "3 features"),
        ([np.full((5, 2), np.nan)], ["a"], "NaN"),
        ([np.ones((5, 2))], ["a", "b"], "needs a label"),
    ],
)
def test_bad_input_is_named(sequences, labels, message):
    with pytest.raises(InputError, match=message):
        HMMClassifier().fit(sequences, labels)


def test_deltas_of_a_parabola():
    t = np.arange(9.0)
    both = add_deltas(t[:, None] ** 2, order=2)
    np.testing.assert_allclose(both[2:-2], np.column_stack([t**2, 2 * t, 0 * t + 2])[2:-2])
    assert add_deltas(np.array([[9], [3]], np.uint8)).tolist() == [[9, -3], [3, -3]]


def test_long_and_far_fetched_tokens_score_as_by_the_textbook_recursion():
    rng = np.random.default_rng(0)
    tokens = [rng.normal(size=(20, 2)) + np.arange(20)[:, None] * sign for sign in [1, -1] * 4]
    models = HMMClassifier(n_mixtures=3).fit(tokens, ["up", "down"] * 4).models_
    for token in (300 * rng.normal(size=(7, 2)), rng.normal(size=(2000, 2))):
        expected = []
        for word in models.words:
            states = models.states(word)
            stay, move = np.log(models.stay[states]), np.log1p(-models.stay[states])
            first, *rest = models.log_densities(token)[:, states]
            alpha = np.where(states == states[0], first, -np.inf)
            for densities in rest:
                alpha = densities + np.logaddexp(alpha + stay, [-np.inf, *(alpha + move)[:-1]])
            expected.append(alpha[-1] + move[-1])
        np.testing.assert_allclose(models.log_likelihoods([token])[0], expected, rtol=1e-10)
