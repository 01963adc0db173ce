"""The page's script takes keys as the booth does."""

import random
from pathlib import Path

from eigenlips.analysis.trials.answers.words import Speller
from eigenlips.experiments import Trial, online
from eigenlips.experiments.answers.forms import Typing
from eigenlips.experiments.answers.pages import answer_page, question_page
from eigenlips.experiments.settings import Question, SittingSettings, TextSettings
from eigenlips.vocabulary import DIGITS, Vocabulary

KEYS = ["enter", "space", "backspace", "left", "right", "up", "down"]
SLOTS = {"colour": ["blue", "green", "red"], "letter": list("abgrst"), "digit": DIGITS}
VOCABULARIES = [
    Vocabulary(),
    Vocabulary(slots=SLOTS),
    Vocabulary(words=["pat", "patch", "ʃip", "constructor"], aliases={"ship": "ʃip"}),
    Vocabulary(words=["asa", "aSa", "ata", "atSa"]),
    Vocabulary(words=["да", "два", "𠀀"]),
]
REPLAY = """([parameters, steps]) => {
  const form = new Choosing(parameters);
  const take = ([method, ...values]) => Boolean(form[method](...values));
  return steps.map((step) => [take(step), form.words, form.echo]);
}"""


def forms():
    for forced in (True, False):
        for vocabulary in VOCABULARIES:
            yield answer_page(vocabulary, 3, SittingSettings(forced_choice=forced)).form
        question = Question(name="q", text="?", choices=[0, 1, 10], optional=forced)
        yield question_page(question, TextSettings()).form


def random_steps(parameters, lot):
    steps = []
    for _ in range(300):
        spelling = lot.choice(list(parameters["spellings"]))
        letters = lot.choice([spelling, spelling.upper(), spelling[:2], "x"])
        position = lot.randrange(len(parameters["choices"]))
        click = ("choose", lot.choice(parameters["choices"][position]), position)
        presses = [("press", lot.choice(KEYS))]
        undoing = [("press", "backspace")] * 2
        steps += lot.choice([[("type", letter) for letter in letters], presses, undoing, [click]])
    return steps


def test_the_same_keys_give_the_same_answers(page):
    page.add_script_tag(path=Path(online.__file__).parent / "templates" / "forms.js")
    lot = random.Random(1)
    for form in forms():
        steps = random_steps(form.describe(), lot)
        expected = [
            [bool(getattr(form, method)(*values)), list(form.words), form.echo]
            for method, *values in steps
        ]
        assert page.evaluate(REPLAY, [form.describe(), steps]) == expected

    digits = Vocabulary(open=True)
    for typed in ("317", "Three, 1; SEVEN.", "uh 7 3 1", "3 1", "(three) 17!", "3 3 7", "été"):
        words = Speller(digits.spellings).spell(typed).split()
        vocabulary = {"spellings": digits.spellings, "as_written": False}
        assert page.evaluate("(a) => spell(...a)", [typed.split(), vocabulary]) == words
        for target in ("three one seven", "three three seven"):
            right = all(Trial(1, True, "", "", "", "", target, 25).marks(words, any_order=True))
            assert page.evaluate("(a) => holdsAll(...a)", [words, target.split()]) == right

    for typed in ("x,٢4,5.", "３１歳", "-7e2", "१८", "𝟡𝟘"):
        number = Typing(number=True)
        for letter in typed:
            number.type(letter)
        assert (page.evaluate("(typed) => asNumber(typed)", typed),) == number.words
