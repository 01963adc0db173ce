import pytest
from pydantic import ValidationError

from eigenlips.conditions import Condition
from eigenlips.vocabulary import DIGITS, Vocabulary


def test_every_spelling_of_a_digit_is_one_word():
    assert {Vocabulary().spell(text) for text in ["Zero", "0", "oh", " zero ", "０"]} == {"zero"}
    assert Vocabulary(words=tuple("01")).spell("ONE") == "1"
    assert Vocabulary().spell("Blue") == "blue"


def test_answers_are_typed_only_where_every_word_has_a_key():
    french = Vocabulary(words=("Zéro", "un"), aliases={"0": "zéro", "1": "un"})
    assert french.keys == {"0": "zéro", "1": "un"}
    assert Vocabulary(words=(*DIGITS[1:], "ten")).keys is None


@pytest.mark.parametrize(
    "settings", [{"words": ["a", "A"]}, {"words": ["a b", "c"]}, {"aliases": {"x": "eleven"}}]
)
def test_an_ambiguous_vocabulary_is_refused(settings):
    with pytest.raises(ValidationError):
        Vocabulary(**settings)


@pytest.mark.parametrize(
    ("name", "condition"),
    [
        ("original", Condition()),
        ("pca15-test", Condition(picture="pca", channels=15, split="test")),
        (
            "pca5-train-16x12-12.5fps",
            Condition.of(picture="pca", channels=5, split="train", resolution=(16, 12), fps=12.5),
        ),
    ],
)
def test_a_condition_and_its_name_give_each_other(name, condition):
    assert Condition.parse(name) == condition and condition.name == name


def test_other_names_are_the_users_own():
    assert [Condition.parse(name) for name in ["edges", "original5", "pca0-test"]] == [None] * 3
