from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from eigenlips.parallel import workers
from eigenlips.recognition import Fold, HMMClassifier, LuceyFeatures, add_deltas
from eigenlips.recognition.lucey.comparisons import accuracy_table, mcnemar_table
from eigenlips.recognition.lucey.examples import Example
from eigenlips.recognition.lucey.features import normalise_images
from eigenlips.recognition.lucey.protocols import (
    k_fold,
    leave_one_out,
    leave_one_talker_out,
)
from eigenlips.recognition.lucey.table1 import answer_folds

WORDS = list("abcdefghij")


def labels_only(utterances):
    return [
        Example(word, f"u{number}", f"t{number % 3}", None, None)
        for number, words in enumerate(utterances)
        for word in words
    ]


def spoken(words, noise=0.5, seed=0):
    """Each word is a path through 24 hidden causes of both images and contours."""
    rng = np.random.default_rng(seed)
    paths = dict(zip(WORDS, rng.normal(size=(10, 7, 24)), strict=True))
    pictures, shapes = rng.normal(size=(24, 24, 32)), rng.normal(size=(24, 10, 2))
    examples = []
    for number, word in enumerate(words):
        causes = paths[word] + rng.normal(0, noise, (7, 24))
        images = normalise_images([np.tensordot(causes, pictures, 1)])
        examples.append(Example(word, f"u{number}", "", images, np.tensordot(causes, shapes, 1)))
    return examples


@pytest.mark.parametrize("length", [1, 3])
def test_the_papers_protocol_leaves_out_one_of_19_tokens_of_each_word(length):
    folds = leave_one_out(labels_only(np.random.default_rng(0).choice(WORDS, (400, length))))
    assert len(folds) == 19
    assert len({example for fold in folds for example in fold.test}) == 190
    for train, test in folds:
        assert sorted(example.word for example in test) == WORDS
        assert Counter(example.word for example in train) == dict.fromkeys(WORDS, 18)


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=3), min_size=2, max_size=50))
def test_no_fold_splits_an_utterance_or_loses_a_token(utterances):
    examples = labels_only(utterances)
    counts = Counter(example.word for example in examples)
    for folds, expected in [
        (leave_one_out(examples), {word: min(19, n) for word, n in counts.items()}),
        (k_fold(examples, 5), counts),
        (leave_one_talker_out(examples), counts),
    ]:
        tested = [example for fold in folds for example in fold.test]
        assert len(set(tested)) == len(tested)
        assert Counter(example.word for example in tested) == expected
        for train, test in folds:
            assert not {e.utterance for e in train} & {e.utterance for e in test}
            assert set(train + test) == set(tested)


def test_a_talker_left_out_is_not_trained_on():
    folds = leave_one_talker_out(labels_only("abab" * 6))
    assert [{e.talker for e in fold.test} for fold in folds] == [{"t0"}, {"t1"}, {"t2"}]
    assert {e.talker for e in folds[0].train} == {"t1", "t2"}


def test_an_answer_depends_on_neither_its_label_nor_the_other_test_tokens():
    train, test = k_fold(spoken(WORDS * 8, noise=3), 2)[0]
    others = [replace(e, utterance=f"other {e.utterance}") for e in spoken(WORDS * 9, seed=1)]
    unlabelled = [replace(example, word="?") for example in test]
    alone = answer_folds([Fold(train, test)])
    among = answer_folds([Fold(train, unlabelled + others)]).query("target == '?'")
    assert among["response"].tolist() == alone["response"].tolist() != alone["target"].tolist()


def test_words_are_read_and_shuffled_labels_are_at_chance():
    examples = spoken(WORDS * 10)
    table = accuracy_table(answer_folds(k_fold(examples, 3)))
    assert table["dimensions"].tolist() == [10, 20, 6, 16, 16, 16, 16, 16]
    assert table["accuracy"].min() > 0.95

    labels = np.random.default_rng(0).permutation(WORDS * 10)
    varied = spoken(WORDS * 10, noise=1.5)
    shuffled = [replace(e, word=word) for e, word in zip(varied, labels, strict=True)]
    # An utterance's three tokens are copies, so that a fold which split one would score.
    triples = [replace(example) for example in shuffled for _ in range(3)]
    for folds in (k_fold(triples, 3), leave_one_out(triples)[:6]):
        assert accuracy_table(answer_folds(folds))["accuracy"].max() < 0.25
    split = [replace(e, utterance=str(n)) for n, e in enumerate(triples)]
    assert accuracy_table(answer_folds(k_fold(split, 3)))["accuracy"].min() > 0.25


def test_a_row_is_the_public_estimators_put_together():
    fold = k_fold(spoken(WORDS * 10, noise=3), 2)[0]
    train, test = ([e.images for e in part] for part in fold)
    features = LuceyFeatures().fit(train, [e.contours for e in fold.train])
    seen, unseen = ([add_deltas(s) for s in features.transform(part)] for part in (train, test))
    expected = HMMClassifier().fit(seen, [e.word for e in fold.train]).predict(unseen).tolist()
    answers = answer_folds([fold]).query("features == 'direct estimation (2 mixtures)'")
    assert answers["response"].tolist() == expected != answers["target"].tolist()


def test_untracked_frames_and_the_number_of_workers_do_no_harm():
    examples = spoken(WORDS * 6)
    for example in examples[::2]:
        example.contours[3] = np.nan
    answers = answer_folds(k_fold(examples, 3))
    assert accuracy_table(answers)["accuracy"].min() > 0.9
    with workers(1):
        pd.testing.assert_frame_equal(answer_folds(k_fold(examples, 3)), answers)


def answers_of(**right):
    return pd.concat(
        pd.DataFrame({"features": name, "dimensions": 1, "target": 1, "response": hits}).assign(
            token=range(len(hits)), item=range(len(hits))
        )
        for name, hits in right.items()
    ).reset_index(drop=True)


@pytest.mark.parametrize("correct", [0, 95, 188, 190])
def test_the_interval_is_wilsons_for_independent_tokens(correct):
    row = accuracy_table(answers_of(a=[1] * correct + [0] * (190 - correct))).iloc[0]
    expected = stats.binomtest(correct, 190).proportion_ci(method="wilson")
    assert (row.ci_low, row.ci_high) == pytest.approx(expected)
    assert row.ci_low <= row.accuracy == correct / 190 <= row.ci_high


def test_the_interval_covers_the_mean_of_talkers_who_differ():
    rng = np.random.default_rng(0)
    talker = np.repeat(range(6), 100)
    draws = {str(n): (rng.random(600) < rng.beta(7, 3, 6)[talker]) * 1 for n in range(200)}
    answers = answers_of(**draws).assign(talker=np.tile(talker, 200))
    by_talker, by_token = (
        accuracy_table(answers, unit).eval("ci_low < 0.7 < ci_high").mean()
        for unit in ("talker", "item")
    )
    assert by_talker > 0.9
    assert by_token < 0.6


def test_mcnemar_agrees_with_statsmodels():
    a, b = [1] * 40 + [0] * 10, [0] * 12 + [1] * 31 + [0] * 7
    table = mcnemar_table(answers_of(a=a, b=b, c=a)).set_index(["a", "b"])
    p = mcnemar([[28, 12], [3, 7]], exact=True).pvalue
    assert table.loc["a", "b"][:"p_holm"].tolist() == pytest.approx([12, 3, 9 / 50, p, 3 * p])
    assert table.loc["a", "c"][:"p_holm"].tolist() == [0, 0, 0, 1, 1]


def test_tokens_that_go_wrong_together_count_once():
    a, b = np.repeat([1, 1, 1, 1, 0, 1], 10), np.repeat([0, 0, 0, 1, 1, 1], 10)
    answers = answers_of(a=a, b=b, c=a).assign(talker=np.tile(np.repeat(range(6), 10), 3))
    assert mcnemar_table(answers)["p"][0] < 0.01
    by_talker = 2 * stats.t.sf(stats.ttest_rel(a[::10], b[::10]).statistic / 1.25**0.5, 5)
    assert mcnemar_table(answers, "talker")["p"].tolist() == pytest.approx(
        [by_talker, 1, by_talker]
    )
