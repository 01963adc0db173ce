from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.signal import correlate
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from eigenlips.corpus import Word
from eigenlips.recognition import Take
from eigenlips.recognition.lipreader import classifier
from eigenlips.recognition.lipreader.augmentation import Jitter, resampling_weights
from eigenlips.recognition.lipreader.filters import frame_descriptors
from eigenlips.recognition.lipreader.lda import fit_lda
from eigenlips.recognition.lipreader.lookalikes import tell_apart
from eigenlips.recognition.lipreader.segments import Segments
from eigenlips.recognition.lipreader.talkers import Talkers


def test_descriptors_are_pooled_correlations_with_the_filters_across_batches():
    rng = np.random.default_rng(0)
    frames = rng.integers(0, 256, (70, 18, 24), np.uint8)
    filters = rng.normal(size=(50, 16)).astype(np.float32)
    described = np.vstack(
        list(frame_descriptors(Take(frames, 25), np.array([24, 18]), filters, Jitter()))
    )

    for t in (0, 63, 64, 69):
        change = frames[min(t + 1, 69)] - frames[max(t - 1, 0)].astype(float)
        image = np.array([frames[t], change])
        maps = np.array([correlate(image, f.reshape(2, 5, 5), "valid")[0] for f in filters.T])
        maps = np.maximum([maps, -maps], 0)[..., ::2, ::2]
        cells = resampling_weights(7, 4).T @ maps @ resampling_weights(10, 5)
        expected = np.sqrt(cells / cells.mean()).transpose(0, 2, 3, 1).ravel()
        np.testing.assert_allclose(described[t], expected, atol=1e-3)


def test_discriminants_span_scikit_learns():
    rng = np.random.default_rng(0)
    classes = rng.integers(5, size=900)
    rows = (rng.normal(size=(5, 8))[classes] + rng.normal(size=(900, 8))) @ rng.normal(size=(8, 8))
    batches = [(rows[:100], classes[:100]), (rows[100:], classes[100:])]
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(rows, classes)
    assert subspace_angles(fit_lda(batches, 5, 2, 0), peer.scalings_[:, :2]).max() < 1e-3


@pytest.fixture(scope="module")
def tokens():
    rng, classes = np.random.default_rng(0), np.arange(600) % 3
    codes = rng.normal(size=(3, 6, 4))[classes] + rng.normal(size=(600, 6, 4))
    takes = [Take(np.zeros((6, 1, 1), np.uint8), 25, (Word("abc"[c], 0, 0.24),)) for c in classes]
    return Segments.of(codes.reshape(1, -1, 4).astype("f4"), takes, [t.words for t in takes])


@pytest.mark.parametrize(("n_channels", "n_taken"), [(None, 4), (2, 2), (80, 4)])
def test_segments_interpolate_their_first_channels(tokens, n_channels, n_taken):
    sampled = tokens.at(np.array([0]), np.array([[1.75]]), n_channels=n_channels)
    expected = [np.interp(1.25, range(6), channel) for channel in tokens.codes[0, :6].T]
    np.testing.assert_allclose(sampled[0], expected[:n_taken], atol=1e-6)


def test_the_classifier_is_scikit_learns_kernel_ridge(tokens):
    ours = classifier.WordClassifier.fit(tokens, np.zeros(1))
    gram = np.mean([rbf_kernel(third, gamma=0.5) for third in ours.examples.swapaxes(0, 1)], axis=0)
    targets = 10 * np.repeat(np.eye(3), 200, axis=0)
    peer = KernelRidge(alpha=0.03, kernel="precomputed").fit(gram, targets)
    scores = ours.score(tokens)[np.argsort(tokens.labels, kind="stable")]
    np.testing.assert_allclose(scores, peer.predict(gram), atol=0.01)


def test_a_corpus_in_shares_is_read_as_well_as_in_one(tokens, monkeypatch):
    whole = classifier.WordClassifier.fit(tokens[:450], np.zeros(1)).score(tokens[450:])
    monkeypatch.setattr(classifier, "_MOST_ROWS", 160)
    shared = classifier.WordClassifier.fit(tokens[:450], np.zeros(1)).score(tokens[450:])
    assert 0 < np.abs(shared - whole).mean() < 1
    assert np.mean(shared.argmax(axis=1) == np.arange(150) % 3) > 0.95


def test_talkers_are_told_apart_by_their_looks_and_strangers_by_no_names():
    rng = np.random.default_rng(0)
    looks = 10 * rng.normal(size=(4, 20))
    codes = (looks[:, None, None] + rng.normal(size=(4, 100, 2, 20))).astype(np.float32)
    take = Take(np.zeros((2, 1, 1), np.uint8), 25)
    takes = [replace(take, talker=name) for name in "ab" for _ in range(100)]
    known = Talkers.fit_and_remove(codes[:2].reshape(1, -1, 20).copy(), takes)

    def removed(talkers, talker):
        return (codes[talker, 0] - talkers.remove(codes[talker, 0], 25))[0]

    np.testing.assert_allclose(removed(known, 1), looks[1], atol=0.3)
    np.testing.assert_allclose(removed(known, 2), codes[2, 0].mean(axis=0), atol=1e-4)
    met = known.meet(rng.permutation(codes.mean(axis=2).reshape(-1, 20)))
    assert len(met.means) == 4
    np.testing.assert_allclose([removed(met, n) for n in range(4)], looks, atol=0.3)


def test_the_largest_crowd_that_is_left_is_met_first():
    nobody = Talkers(np.array([[-100]], "f4"), np.eye(1, dtype="f4"))
    looks = np.array([0, 0, 0, 2, 4, 6, 8, 8, 30], "f4")[:, None]  # up to 2.7 apart are near
    met = nobody.meet(looks).means[1:, 0]
    np.testing.assert_allclose(met, [6 / 5, 22 / 3, 30], rtol=1e-6)
    assert len(nobody.meet(nobody.means).means) == 1


def test_a_pause_before_a_word_moves_its_parts_less_than_the_clock_would():
    word = np.sin(np.linspace(0, 5, 24))
    late = np.concatenate([np.zeros(12), word])
    takes = [Take(np.zeros((len(codes), 1, 1), np.uint8), 25) for codes in (word, late)]
    codes = np.concatenate([word, late]).astype("f4")[None, :, None]
    prompt, delayed = classifier._parts(
        Segments.of(codes, takes, [[take.whole] for take in takes]), np.zeros(1)
    ).reshape(2, 6)
    by_the_clock = word.reshape(6, -1).mean(axis=1) - late.reshape(6, -1).mean(axis=1)
    assert np.linalg.norm(prompt - delayed) < 0.5 * np.linalg.norm(by_the_clock)


@pytest.mark.parametrize("folders", ["aaa", "abc"], ids=["one folder", "a folder a word"])
@pytest.mark.parametrize(("looks_follow", "n_talkers"), [("talkers", 3), ("words", 1)])
def test_talkers_under_one_name_are_told_apart_but_words_are_not(looks_follow, n_talkers, folders):
    rng = np.random.default_rng(0)
    looks = rng.integers(50, 200, (3, 24, 32))
    takes, people = [], []
    for person, word, _ in np.ndindex(3, 3, 4):
        look = looks[person if looks_follow == "talkers" else word]
        frames = (look + rng.integers(-20, 20, (8, 24, 32))).astype(np.uint8)
        takes.append(Take(frames, 25, (Word("abc"[word], 0, 0.3),), talker=folders[word]))
        people.append(person)
    names = [take.talker for take in tell_apart(takes)]
    assert len(set(names)) == n_talkers
    assert len(set(zip(people, names, strict=True))) == 3
