import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from eigenlips.errors import InputError
from eigenlips.recognition import Fold, Question, hold_out, make_fold
from eigenlips.recognition.observers.folds import pack_questions
from eigenlips.recognition.observers.readout import KnownWord, LinearReadout

EXAMPLES = [KnownWord(name, None, frozenset(name)) for name in ("a", "b", "c", "ad")]


class Learner:
    def __init__(self):
        self.known = []

    def fit(self, examples):
        self.known += [example.word for example in examples]

    def respond(self, stimulus, choices):
        return self.known


class Echo:
    def respond(self, stimulus, choices):
        return stimulus, choices


def test_each_fold_has_new_observers_that_get_only_what_is_theirs():
    first, second = Question("one", frozenset("a")), Question("two", frozenset("bd"))
    folds = [make_fold(EXAMPLES, [first]), make_fold(EXAMPLES, [second])]
    assert hold_out({"learner": Learner, "echo": Echo}, folds, ["xy"]) == {
        "learner": {first: ["b", "c"], second: ["a", "c"]},
        "echo": {first: ("one", ["xy"]), second: ("two", ["xy"])},
    }


def test_a_fold_that_leaks_is_refused():
    with pytest.raises(InputError, match="would train on d"):
        hold_out({"learner": Learner}, [Fold(EXAMPLES, [Question(None, frozenset("d"))])], [])


@given(
    st.lists(st.frozensets(st.integers(0, 59), min_size=1, max_size=3), min_size=1),
    st.integers(2, 10),
)
def test_each_question_is_in_one_test_set_of_bounded_size(sources, n_folds):
    questions = [Question(number, source) for number, source in enumerate(sources)]
    packed = pack_questions(questions, 60, n_folds)
    assert sorted(q.stimulus for test in packed for q in test) == list(range(len(sources)))
    assert max(len({u for q in test for u in q.utterances}) for test in packed) < 60 / n_folds + 3


def test_the_simulated_observers_evidence_is_a_ridge_regression():
    rng = np.random.default_rng(0)
    glimpses, seen, words = rng.normal(size=(20, 50)), rng.normal(size=(4, 50)), ["a", "b"] * 10
    alpha = 0.1 * glimpses.var(axis=0).sum()
    expected = Ridge(alpha).fit(glimpses, np.tile(np.eye(2), (10, 1))).predict(seen) - 0.5
    readout = LinearReadout()
    readout.fit([KnownWord(*known, frozenset()) for known in zip(words, glimpses, strict=True)])
    evidence = readout.respond_all([seen[:1], seen[1:]], [["a", "b"]])
    assert [len(each) for each in evidence] == [1, 3]
    assert np.vstack(evidence) == pytest.approx(expected)
