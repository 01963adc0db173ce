"""The answer screens, with no display."""

from itertools import combinations

import pytest

from eigenlips.conditions import Condition
from eigenlips.experiments.answers.pages import answer_page, confidence_page, question_page
from eigenlips.experiments.instructions import default_instructions
from eigenlips.experiments.settings import Question, SittingSettings, TextSettings
from eigenlips.vocabulary import DIGITS, Vocabulary

SLOTS = {
    "colour": ["blue", "green", "red", "white"],
    "letter": list("abcdefghijklmnopqrstuvxyz"),
    "digit": list(DIGITS),
}
GRID = Vocabulary(slots=SLOTS)
KEYS = {" ": "space", "\n": "enter", "\b": "backspace"}
KEYS |= {"←": "left", "→": "right", "↑": "up", "↓": "down"}


def answer(page, keys):
    """Return the answer that the keys give, or None if it is not given by their end."""
    for key in keys:
        if page.press(KEYS[key]) if key in KEYS else page.type(key):
            return " ".join(page.form.words)
    return None


def trial_page(vocabulary, n_words=3, **settings):
    return answer_page(vocabulary, n_words, SittingSettings(**settings))


def click(page, label):
    [button] = [button for button in page.buttons if button.label == label]
    return page.click(button)


@pytest.mark.parametrize(
    "keys",
    [
        "blue f seven\n",
        "BLUEF7\n",
        "bf7\n",
        "b f sev\n",
        "b f s\nev\n",  # six or seven, so the first Enter does nothing
        "q7?red\bb g\bf 8\b77\n",
        "↓→↓↓↓↓↓↓→↑↑↑\n",
        "r f 7←←←↑↑\n",
    ],
)
def test_slots_are_answered_from_the_keyboard(keys):
    assert answer(trial_page(GRID), keys) == "blue f seven"


def test_slots_are_clicked_in_any_order_and_a_second_click_replaces_the_first():
    page = trial_page(GRID)
    assert not any(click(page, label) for label in ("two", "red", "Done", "q", "Undo", "letter"))
    assert [b.label for b in page.buttons if page.is_lit(b)] == ["red", "letter", "two"]
    assert not any(click(page, label) for label in ("blue", "z"))
    assert click(page, "Done") and page.form.words == ("blue", "z", "two")


def test_a_slot_may_be_left_empty_only_without_forced_choice():
    assert answer(trial_page(GRID), "b →7\n") is None
    assert answer(trial_page(GRID, forced_choice=False), "b →7\n") == "blue ? seven"
    assert answer(trial_page(GRID, forced_choice=False), "\n") == ""


def test_digits_take_no_other_key_and_no_more_than_are_asked_for():
    assert answer(trial_page(Vocabulary()), "e0 0\nt78\n") == "zero zero seven"


def test_a_word_that_begins_another_waits_for_space_or_enter():
    vocabulary = Vocabulary(words=["pat", "patch", "ʃip"], aliases={"ship": "ʃip"})
    assert answer(trial_page(vocabulary), "patchshippat\n") == "patch ʃip pat"


def test_letter_case_tells_consonants_apart_in_sampa():
    sampa = Vocabulary(words=["asa", "aSa", "ata", "atSa"])
    assert answer(trial_page(sampa), "aSaasaatS\n") == "aSa asa atSa"
    ipa = Vocabulary(words=["asa", "aʃa"], aliases={"aSa": "aʃa"})
    assert answer(trial_page(ipa), "aSaasaaʃa\n") == "aʃa asa aʃa"


def test_an_open_answer_is_any_text_and_shows_no_words():
    page = trial_page(Vocabulary(open=True))
    assert not page.buttons and answer(page, "\n") is None
    assert answer(page, "  да  三x\b ʃə\n".replace(" ", "\N{IDEOGRAPHIC SPACE}")) == "да 三 ʃə"


@pytest.mark.parametrize(
    "vocabulary",
    [GRID, Vocabulary(words=[f"w{n}" for n in range(50)]), Vocabulary(slots={"one": ["a", "b"]})],
)
def test_every_word_has_a_button_on_the_screen_and_none_overlap(vocabulary):
    buttons = trial_page(vocabulary).buttons
    assert {button.choice for button in buttons} == {*vocabulary.words, None}
    assert all(abs(b.x) + b.width / 2 < 0.5 and abs(b.y) + b.height / 2 < 0.5 for b in buttons)
    for a, b in combinations(buttons, 2):
        beside = abs(a.x - b.x) > (a.width + b.width) / 2 - 1e-9
        assert beside or abs(a.y - b.y) > (a.height + b.height) / 2 - 1e-9


@pytest.mark.parametrize(
    ("question", "keys", "expected"),
    [
        ({"number": True}, "\nx,٢4,5.\n", "24.5"),
        ({"number": True}, "31.\n", "31"),
        ({"optional": True}, "\n", ""),
        ({"choices": ["left", "right", "both hands"]}, "\n43\n", "both hands"),
        ({"choices": [0, 1, 10]}, "1\n", "1"),
        ({"choices": ["18-25", "26-40"]}, "↓↓\n", "26-40"),
    ],
)
def test_questions_take_a_number_a_choice_or_nothing(question, keys, expected):
    page = question_page(Question(name="q", text="?", **question), TextSettings())
    assert answer(page, keys) == expected


def test_a_rating_needs_one_key_or_click():
    settings = SittingSettings(confidence=["A guess", "Sure"])
    assert answer(confidence_page(settings), "\n32") == "Sure"
    assert click(confidence_page(settings), "1.\N{NO-BREAK SPACE}A guess")


def instructions(names, vocabulary, n_words=3):
    return default_instructions([Condition.parse(name) for name in names], vocabulary, n_words)


def test_default_instructions_say_what_is_given_and_asked():
    silent = instructions(["original"], Vocabulary())
    assert "silent clips" in silent and "the 3 digits" in silent and "0, 1, 2" in silent
    noisy = instructions(["none-snr-6", "original-snr-6"], GRID)
    assert "see and hear" in noisy and "in noise" in noisy and "silent" not in noisy
    assert "no picture" in noisy and "no sound" not in noisy
    assert "3 words" in noisy and "colour: blue, green, red, white" in noisy
    hidden = instructions(["none-quiet"], Vocabulary(words=["aba", "ada"], open=True), 1)
    assert "type the word" in hidden and "aba" not in hidden and "see" not in hidden


def test_one_word_is_asked_for_in_the_singular_unless_the_lab_has_its_own_text():
    syllables = Vocabulary(words=["ba", "da"])
    assert answer_page(syllables, 1, SittingSettings()).prompt == "Click the word that was said."
    assert "words that were said, in order" in answer_page(syllables, 2, SittingSettings()).prompt
    french = SittingSettings(text={"click_answer": "Cliquez."})
    assert answer_page(syllables, 1, french).prompt == "Cliquez."
