from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.recognition import Recogniser, Take
from eigenlips.recognition.holdout import pack_folds
from eigenlips.recognition.lipreader import storage
from eigenlips.recognition.lipreader.descriptors import Grid, View, describe
from eigenlips.recognition.lipreader.discriminants import fit_discriminants
from eigenlips.recognition.lipreader.network import Network

MOVES = {"open": (0, 5), "spread": (5, 0), "purse": (-5, 1), "gape": (4, 6)}


def mouthing(words, seed, fps=25, scale=1):
    """A dark ellipse that swells one way for each word, and rests between words."""
    rng = np.random.default_rng(seed)
    edges = np.cumsum(rng.uniform(0.25, 0.4, 2 * len(words) + 1))
    said = tuple(Word(word, *edges[2 * n : 2 * n + 2]) for n, word in enumerate(words))
    times = (np.arange(round(edges[-1] * fps)) + 0.5) / fps
    radii = np.tile([9.0, 3.0], (len(times), 1))
    for word in said:
        phase = ((times - word.start) / (word.end - word.start)).clip(0, 1)
        radii += np.outer(np.sin(np.pi * phase), MOVES[word.text])
    y, x = (np.mgrid[: 24 * scale, : 32 * scale] + 0.5) / scale
    distance = np.hypot((x - 16) / radii[:, :1, None], (y - 12) / radii[:, 1:, None])
    frames = 120 + 70 * np.tanh(4 * (distance - 1)) + rng.normal(0, 2, distance.shape)
    return Take(frames.astype(np.uint8), fps, said)


@pytest.fixture(scope="module")
def recogniser():
    rng = np.random.default_rng(0)
    takes = [mouthing(rng.permutation(list(MOVES))[:3].tolist(), seed) for seed in range(30)]
    return Recogniser.fit(takes, words=["open", "spread", "purse"])


@pytest.mark.parametrize(("fps", "scale"), [(25, 1), (50, 1), (15, 1), (25, 3)])
def test_words_are_found_and_named_at_any_rate_and_size(recogniser, fps, scale):
    words = ["purse", "open", "open", "spread"]
    take = mouthing(words, 100, fps, scale)
    assert recogniser.name([take.cut(replace(w, text="?")) for w in take.words]) == words
    for slots in (None, [recogniser.words] * 4):
        (found,) = recogniser.read([Take(take.frames, fps)], slots)
        assert [word.text for word in found] == words
        np.testing.assert_allclose(
            [(w.start, w.end) for w in found], [(w.start, w.end) for w in take.words], atol=0.09
        )


def test_a_long_take_may_hold_many_sentences_and_words_of_no_interest(recogniser):
    take = mouthing(["open", "purse", "spread", "purse"] * 10, 101)
    (found,) = recogniser.read([take], [["open", "spread"], ["purse"]], repeat=True)
    assert [word.text for word in found] == [word.text for word in take.words]
    (found,) = recogniser.read([mouthing(["gape", "purse", "gape"], 102)])
    assert [word.text for word in found] == ["purse"]


def test_one_frame_still_gets_an_answer_for_each_slot(recogniser):
    (found,) = recogniser.read([Take(np.zeros((1, 24, 32), np.uint8), 25)], [["open"]] * 3)
    assert [word.text for word in found] == ["open"] * 3


def test_one_token_a_word_is_enough():
    takes = [mouthing([word], seed) for seed, word in enumerate(MOVES)]
    recogniser = Recogniser.fit(takes)
    assert recogniser.name([take.cut(take.words[0]) for take in takes]) == list(MOVES)
    with pytest.raises(InputError, match="lip contours"):
        Recogniser.fit(takes, "lucey")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("isolated.models.n_states", lambda a: a + 1),
        ("connected.models.stay", lambda a: a[:-1]),
        ("connected.features.projection", lambda a: a[:, 1:]),
        ("connected.features.context", lambda a: a * np.nan),
        ("isolated.rescorer.network.parameters", lambda a: a[1:]),
        ("coder.grid", lambda a: a * 10**6),
    ],
)
def test_stored_parts_that_do_not_fit_are_refused(recogniser, name, change):
    arrays = storage.to_arrays(recogniser)
    assert storage.from_arrays(arrays).words == recogniser.words
    with pytest.raises(ValueError):
        storage.from_arrays(arrays | {name: change(arrays[name])})


def test_descriptors_show_an_edge_its_direction_and_its_motion_in_any_light():
    ramp = np.arange(26)[None, :, None] * 4 - np.arange(200)[:, None, None] % 4 + 10
    frames = np.broadcast_to(ramp, (200, 26, 34)).astype(np.uint8)  # brighter below; moving down

    def described(frames):
        batches = describe(Take(frames, 25), Grid(8, 6, 4), [View()])
        return np.concatenate(list(batches), axis=1).reshape(-1, 11, 48)

    dim = described(frames)
    np.testing.assert_allclose(dim[:, 2], 48**-0.5, atol=1e-4)
    assert not dim[:, [0, 1, 3, 4, 5, 6, 7, 9]].any()
    assert (dim[1, 10] > 0).all()
    np.testing.assert_allclose(dim[120:136], dim[8:24], atol=1e-5)  # across a batch's edge
    np.testing.assert_allclose(described(frames * 2 + 20), dim, atol=1e-3)


def test_discriminants_span_scikit_learns():
    rng = np.random.default_rng(0)
    classes = rng.integers(5, size=900)
    rows = (rng.normal(size=(5, 8))[classes] + rng.normal(size=(900, 8))) @ rng.normal(size=(8, 8))
    batches = [(rows[:100], classes[:100]), (rows[100:], classes[100:])]
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(rows, classes)
    assert subspace_angles(fit_discriminants(batches, 5, 2, 0), peer.scalings_[:, :2]).max() < 1e-3


def test_the_networks_gradient_equals_finite_differences(monkeypatch):
    monkeypatch.setattr("eigenlips.recognition.lipreader.network._DROPOUT", 0)
    monkeypatch.setattr("eigenlips.recognition.lipreader.network._INPUT_DROPOUT", 0)
    rng, widths = np.random.default_rng(0), np.array([3, 4, 4, 2])
    parameters, inputs, classes = rng.normal(size=46), rng.normal(size=(6, 3)), np.arange(6) % 2
    slopes = Network(widths, np.zeros(46))
    Network(widths, parameters).backpropagate(inputs, classes, slopes, rng)

    def loss(parameters):
        return -Network(widths, parameters).log_probabilities(inputs)[range(6), classes].mean()

    expected = [(loss(parameters + h) - loss(parameters - h)) / 2e-6 for h in 1e-6 * np.eye(46)]
    np.testing.assert_allclose(slopes.parameters, expected, atol=1e-6)


@given(
    st.lists(st.frozensets(st.integers(0, 59), min_size=1, max_size=3), min_size=1, unique=True),
    st.integers(2, 10),
)
def test_each_item_is_in_one_fold_of_bounded_size(items, folds):
    packed = pack_folds(items, 60, folds)
    assert sorted(map(sorted, items)) == sorted(sorted(item) for fold in packed for item in fold)
    assert max(len(set().union(*fold)) for fold in packed) < 60 / folds + 3
