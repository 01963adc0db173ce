from dataclasses import replace

import numpy as np
import pytest

from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.recognition import Recogniser, Take
from eigenlips.recognition.lipreader import storage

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


def test_choices_that_it_does_not_know_are_refused(recogniser):
    take = mouthing(["open"], 103)
    with pytest.raises(InputError, match="a word that the recogniser knows"):
        recogniser.name([take.cut(take.words[0])], [["shut"]])


def test_each_take_gets_one_name_even_without_times(recogniser):
    take = mouthing(["open", "purse"], 104)
    first, second = (take.cut(word) for word in take.words)
    assert recogniser.name([Take(first.frames, 25), second]) == ["open", "purse"]
    assert recogniser.name([]) == recogniser.read([]) == []
    with pytest.raises(InputError, match="one word"):
        recogniser.name([take])
    with pytest.raises(InputError, match="each of the 2 takes"):
        recogniser.name([first, second], [["open"]])


@pytest.mark.parametrize(
    ("takes", "message"),
    [
        (Take(np.zeros((5, 24, 32), np.uint8), 25), "a list of Take"),
        ([Take(np.zeros((5, 24, 32, 3), np.uint8), 25)], "grey"),
        ([Take(np.zeros((0, 24, 32), np.uint8), 25)], r"shape \(0, 24, 32\)"),
        ([Take(np.zeros((5, 24, 32), np.uint8), 0)], "fps"),
    ],
)
def test_takes_that_cannot_be_seen_are_refused(recogniser, takes, message):
    for method in (recogniser.name, recogniser.read, Recogniser.fit):
        with pytest.raises(InputError, match=message):
            method(takes)


def test_a_new_talker_is_met_without_labels_and_a_known_one_changes_nothing(recogniser):
    def tokens(change):
        takes = [mouthing(["open", "spread", "purse"], seed) for seed in range(200, 206)]
        return [replace(t, frames=change(t.frames)).cut(w) for t in takes for w in t.words]

    known = recogniser.meet(tokens(lambda frames: frames), isolated=True)
    assert len(known.isolated.normaliser.means) == 1
    stripes = (25 * np.sin(np.arange(32))).astype(int)
    bearded = tokens(lambda frames: (frames + stripes).astype(np.uint8))
    met = recogniser.meet(bearded, isolated=True)
    assert len(met.isolated.normaliser.means) > 1
    assert met.name(bearded) == [take.words[0].text for take in bearded]


def test_a_talker_is_known_again_from_one_long_take():
    words = np.random.default_rng(0).choice(list(MOVES), 200).tolist()
    recogniser = Recogniser.fit([mouthing(words, 0)], isolated=False)
    again = mouthing([*MOVES, *MOVES], 1)
    assert recogniser.knows(again)
    assert not recogniser.knows(replace(again, frames=np.roll(again.frames, 6, axis=1)))


def test_one_token_a_word_is_enough():
    takes = [mouthing([word], seed) for seed, word in enumerate(MOVES)]
    recogniser = Recogniser.fit(takes)
    assert recogniser.name([take.cut(take.words[0]) for take in takes]) == list(MOVES)
    with pytest.raises(InputError, match="lip contours"):
        Recogniser.fit(takes, "lucey")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("connected.models.n_states", lambda a: a + 1),
        ("connected.models.stay", lambda a: a[:-1]),
        ("connected.features.projection", lambda a: a[:, 1:]),
        ("connected.features.context", lambda a: a * np.nan),
        ("isolated.classifier.weights", lambda a: a[1:]),
        ("isolated.talkers.means", lambda a: a[:, 1:]),
        ("filters.size", lambda a: a * 10**6),
    ],
)
def test_stored_parts_that_do_not_fit_are_refused(recogniser, name, change):
    arrays = storage.to_arrays(recogniser)
    assert storage.from_arrays(arrays)[0].words == recogniser.words
    with pytest.raises(ValueError):
        storage.from_arrays(arrays | {name: change(arrays[name])})
