import numpy as np
import pytest

from eigenlips.coding import fit_codings
from eigenlips.coding.settings import CoderSettings
from eigenlips.coding.training import share_utterances
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Clip, Word, find_utterances
from eigenlips.errors import InputError
from eigenlips.study import load_clips, load_coders

TEST = {"ann/2", "bo/2"}


@pytest.fixture
def utterances(tmp_path):
    """Three utterances each of a dark talker and a bright one."""
    clips = []
    for talker, grey in (("ann", 30), ("bo", 220)):
        for n in range(3):
            store = tmp_path / f"{talker}{n}.npy"
            np.save(store, np.random.default_rng(n).normal(grey, 5, (20, 6, 8)).astype(np.uint8))
            usable, moves = np.ones(20, bool), np.zeros((20, 2, 3), "f4")
            words = (Word("two", 0.2, 0.6),)
            clips.append(Clip(f"{talker}/{n}", talker, store, store, 25.0, usable, moves, words))
    return find_utterances(clips)


@pytest.mark.parametrize(
    ("talkers", "expected"),
    [
        ("pooled", {None: ("ann/0 ann/1 bo/0 bo/1", "ann/2 bo/2")}),
        ("separate", {"ann": ("ann/0 ann/1", "ann/2"), "bo": ("bo/0 bo/1", "bo/2")}),
        ("unseen", {"ann": ("bo/0 bo/1", "ann/2"), "bo": ("ann/0 ann/1", "bo/2")}),
    ],
)
def test_each_coder_gets_its_own_utterances(utterances, talkers, expected):
    def names(part):
        return " ".join(utterance.name for utterance in part)

    shares = share_utterances(utterances, TEST, talkers)
    assert {data.talker: (names(data.train), names(data.test)) for data in shares} == expected


def test_an_unseen_talker_does_not_move_the_grey_range(utterances):
    for_ann, _ = share_utterances(utterances, TEST, "unseen")
    [coding] = fit_codings(for_ann.train, resolutions=[(4, 3)], channels=2)
    assert coding.reduction.grey_range == (95, 255)


def test_unseen_talkers_need_two_talkers_and_test_conditions(utterances):
    with pytest.raises(InputError, match="two or more talkers"):
        share_utterances(utterances[:3], TEST, "unseen")
    CoderSettings(talkers="unseen").check_conditions([Condition(), Condition.parse("pca5-test")])
    with pytest.raises(ValueError, match="no pca5-train"):
        CoderSettings(talkers="unseen").check_conditions([Condition.parse("pca5-train")])


@pytest.mark.parametrize(
    ("resolutions", "message"), [([], "a list"), ((4, 3), "a list"), ([(16, 12)], "16x12 is finer")]
)
def test_resolutions_that_cannot_be_fitted_are_named(utterances, resolutions, message):
    with pytest.raises(InputError, match=message):
        fit_codings(utterances, resolutions=resolutions, channels=2)


def test_a_studys_training_utterances_give_its_own_coder(demo_study):
    coders = load_coders(demo_study)
    train = [u for u in find_utterances(load_clips(demo_study)) if u.name in coders.train]
    [coding] = fit_codings(train, resolutions=[(32, 24)], channels=50)
    own = coders.codings[None, (32, 24)]
    assert coding.reduction == own.reduction
    assert np.allclose(coding.eigenlips.components, own.eigenlips.components, atol=1e-9)
