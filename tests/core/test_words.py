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
    assert french.digit_keys == {"0": "zéro", "1": "un"}
    assert Vocabulary(words=(*DIGITS[1:], "ten")).digit_keys is None


@pytest.mark.parametrize(
    "settings", [{"words": ["blue", "Blue"]}, {"words": ["a b", "c"]}, {"aliases": {"x": "eleven"}}]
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


@pytest.mark.parametrize(
    "words", [("aSa", "asa"), ("aSa", "aba"), ("apʰa", "apa"), ("Sa", "sa"), ("A:tSA:", "a?a")]
)
def test_phonetic_words_stay_as_they_are_written(words):
    vocabulary = Vocabulary(words=words)
    assert vocabulary.words == words == tuple(map(vocabulary.spell, words))
    assert Vocabulary(**vocabulary.model_dump()) == vocabulary


def test_sampa_may_be_typed_for_ipa():
    vocabulary = Vocabulary(words=("aʃa", "asa"), aliases={"aSa": "aʃa"})
    assert [vocabulary.spell(text) for text in ("aSa", "asa")] == ["aʃa", "asa"]
    assert Vocabulary(words=("Sa", "ta"), as_written=True).words == ("Sa", "ta")
    assert Vocabulary(words=("iPhone", "Moon"), as_written=False).words == ("iphone", "moon")


def test_slots_give_the_words():
    slots = {"colour": ["Blue", "red"], "again": ["blue", "one"]}
    vocabulary = Vocabulary(words=DIGITS, slots=slots)
    assert vocabulary.words == ("blue", "red", "one")
    assert vocabulary.response_set(3).choices == (("blue", "red"), ("blue", "one"))
    assert Vocabulary(**vocabulary.model_dump(mode="json")) == vocabulary


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"slots": {"colour": ["blue"]}}, "colour needs two words"),
        ({"slots": {"digit": [1, 2]}}, "digit must be a list of words in quotes"),
        ({"slots": {"colour": "blue red"}}, "colour must be a list"),
        ({"slots": {"colour": ["blue", "Blue"]}}, "listed twice"),
        ({"slots": {"colour": ["blue", "red"]}, "words": ["ba", "da"]}, "remove the line words"),
    ],
)
def test_a_mistake_in_the_slots_is_named(settings, message):
    with pytest.raises(ValidationError, match=message):
        Vocabulary(**settings)
