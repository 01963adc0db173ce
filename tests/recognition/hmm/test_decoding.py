import itertools

import numpy as np
import pytest

from eigenlips.errors import InputError
from eigenlips.recognition import Decoder, Grammar, fit_word_models

LEVELS = {"sil": [0], "a": [3, 6], "b": [6, 3], "c": [-3, -6]}


def speak(words, rng, noise=0.4, longest=6):
    """Return noisy frames, and each word's first frame."""
    runs = [np.repeat(LEVELS[w], rng.integers(2, longest, len(LEVELS[w]))) for w in words]
    frames = np.concatenate(runs)[:, None]
    starts = np.cumsum([0] + [len(run) for run in runs[:-1]])
    return frames + noise * rng.normal(size=frames.shape), starts.tolist()


@pytest.fixture(scope="module")
def models():
    """Trained from transcripts alone, with no times."""
    rng = np.random.default_rng(0)
    said = [["sil", *rng.permutation(["a", "c", "b"])[:2], "sil"] for _ in range(60)]
    sequences = [speak(words, rng)[0] for words in said]
    n_states = {word: len(levels) for word, levels in LEVELS.items()}
    return fit_word_models(sequences, said, n_states=n_states, n_mixtures=1)


@pytest.mark.parametrize(
    "grammar",
    [
        Grammar.slots(["a", "c", "c"], silence="sil"),
        Grammar.slots([["a", "b", "c"]] * 3, silence="sil"),
        Grammar.loop(["a", "b", "c"], silence="sil", insertion_penalty=2),
    ],
    ids=["forced", "slots", "loop"],
)
def test_words_and_their_boundaries_are_found(models, grammar):
    words = ["sil", "a", "sil", "c", "c"]
    frames, starts = speak(words, np.random.default_rng(1))
    segments = Decoder(models, grammar).decode(frames).segments
    assert [(s.word, s.start) for s in segments] == list(zip(words, starts, strict=True))
    assert segments[-1].stop == len(frames)


def test_the_path_is_the_best_of_all_paths(models):
    densities = np.random.default_rng(2).normal(size=(8, len(models.stay)))

    def score(chain, cuts):
        lengths = np.diff([0, *cuts, 8])
        emitted = densities[np.arange(8), np.repeat(chain, lengths)].sum()
        stay = models.stay[chain]
        return emitted + ((lengths - 1) * np.log(stay) + np.log(1 - stay)).sum()

    chains = [np.concatenate([models.states(w) for w in p]) for p in itertools.product("ab", "bc")]
    best = max(score(c, cuts) for c in chains for cuts in itertools.combinations(range(1, 8), 3))
    path = Decoder(models, Grammar.slots([["a", "b"], ["b", "c"]])).search(densities)
    assert path.score == pytest.approx(best)


def test_too_few_frames_and_unknown_words_are_named(models):
    with pytest.raises(InputError, match="3 frames are too few"):
        Decoder(models, Grammar.slots(["a", "b"])).decode(np.zeros((3, 1)))
    with pytest.raises(InputError, match="no model of 'd'"):
        Decoder(models, Grammar.slots(["d"]))


def test_an_arcs_score_is_that_of_the_best_sentence_that_is_forced_through_it():
    rng = np.random.default_rng(0)
    words = ["a", "b", "c", "sil"]
    models = fit_word_models([rng.normal(size=(12, 2)) for _ in words], words, n_states=3)
    densities = models.log_densities(rng.normal(size=(30, 2)))
    slots = [["a", "b"], ["a", "b", "c"], ["b", "c"]]
    scores = Decoder(models, Grammar.slots(slots, silence="sil")).arc_scores(densities)
    forced = [
        Grammar.slots([*slots[:place], word, *slots[place + 1 :]], silence="sil")
        for place, slot in enumerate(slots)
        for word in slot
    ]
    expected = [Decoder(models, grammar).search(densities).score for grammar in forced]
    np.testing.assert_allclose(scores[: len(forced)], expected)
