"""Consent, questions, slots, ratings, training and typed answers in a real window."""

from eigenlips.experiments.answers.pages import answer_page
from eigenlips.study import read_responses
from eigenlips.vocabulary import DIGITS

FEW = {"conditions": ["original"], "items_per_condition": 3, "hold": 0.0}


def click(booth, page, label):
    [button] = [button for button in page.buttons if button.label == label]
    booth.x("xdotool", "mousemove", round(320 + 640 * button.x), round(240 - 480 * button.y))
    booth.x("xdotool", "click", 1)


def test_a_sitting_with_consent_questions_training_slots_and_ratings(booth, design):
    questions = [
        {"name": "age", "text": "How old are you?", "number": True},
        {"name": "hearing", "text": "Your hearing is", "choices": ["typical", "reduced"]},
    ]
    study = design(
        vocabulary={"slots": {"low": DIGITS[:5], "high": DIGITS[5:]}},
        stimuli=FEW | {"items": "spliced", "words_per_item": 2, "practice_items": 1},
        sitting={"consent": {"information": ["About this study"]}, "questions": questions}
        | {"practice": False, "training": {"blocks": 1, "trials": 1}, "confidence": [1, 2, 3]},
    )
    page = answer_page(study.settings.vocabulary, 2, study.settings.sitting)
    booth.start("run", study.root, "--subject", "01")
    for event, keys in (
        ("information", ["space"]),
        ("consent", ["1", "Return"]),
        ("question", ["Return", "3", "x", "4", "Return"]),
        ("question", ["Down", "Down", "Return"]),
        ("offset", ["0", "5", "Return", "1"]),
        ("replay", []),
        ("offset", ["t", "w", "space", "9", "Return", "3"]),
        ("offset", []),
    ):
        booth.until(event)
        booth.keys(*keys or ["Shift_L"])
    for label in ("six", "one", "seven", "Done"):
        click(booth, page, label)
    booth.until("confidence")
    booth.kill()

    booth.start("run", study.root, "--subject", "01")
    assert booth.until("offset")["number"] == 3
    booth.keys("Up", "Right", "Down", "Return", "Escape")
    assert "finished all 3" in booth.finish()
    trials = read_responses(study).fillna({"confidence": 0})
    assert trials[["response", "confidence", "age", "hearing"]].values.tolist() == [
        ["two nine", 3, "34", "reduced"],
        ["one seven", 0, "34", "reduced"],
        ["four five", 0, "34", "reduced"],
    ]


def test_an_open_answer_is_typed_in_the_keyboards_own_script(booth, design):
    study = design(vocabulary={"open": True}, stimuli=FEW | {"items": "words", "practice_items": 0})
    booth.x("setxkbmap", "ru")
    booth.start("run", study.root, "--subject", "01")
    booth.until("offset")
    booth.keys("Return", "Cyrillic_DE", "Cyrillic_a", "space", "7", "1", "7", "BackSpace", "Return")
    booth.until("offset")
    booth.keys("Escape")
    booth.finish()
    assert read_responses(study)["response"].tolist() == ["да seven one"]
