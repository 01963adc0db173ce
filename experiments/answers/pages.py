"""Each screen that a subject answers: its text, its buttons, and the form that they fill."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from eigenlips.experiments.answers.forms import Choosing, Typing
from eigenlips.experiments.answers.layouts import (
    Button,
    controls,
    option_list,
    slot_columns,
    word_grid,
)
from eigenlips.experiments.settings import Question, SittingSettings, TextSettings
from eigenlips.vocabulary import Vocabulary, fold


@dataclass(frozen=True)
class Page:
    """A screen that waits for one answer.

    Attributes
    ----------
    prompt : str
        The text at the top.
    form : Choosing or Typing
        The answer so far.
    buttons : list of Button
        Empty if the answer can only be typed.
    echoes : bool
        Whether the answer so far is written out, under the prompt.
    at_once : bool
        Whether a click or a number gives the answer, with no Enter.
    """

    prompt: str
    form: Choosing | Typing
    buttons: list[Button] = field(default_factory=list)
    echoes: bool = True
    at_once: bool = False

    def is_lit(self, button: Button) -> bool:
        """Whether a button is its position's choice, or the heading of the position that is due."""
        if button.position is None or isinstance(self.form, Typing):
            return False
        if button.choice is None:
            return button.position == self.form.position
        return self.form.chosen[button.position] == button.choice

    def click(self, button: Button) -> bool:
        """Do what a button does, and return whether the answer has now been given."""
        if button.key:
            return self.press(button.key)
        if button.choice and isinstance(self.form, Choosing):
            self.form.choose(button.choice, button.position)
        return self._is_given()

    def type(self, letter: str) -> bool:
        """Take a typed letter, and return whether the answer has now been given."""
        self.form.type(letter)
        return self._is_given()

    def press(self, key: str) -> bool:
        """Take a key by its name, and return whether the answer has now been given."""
        return self.form.press(key)

    def _is_given(self) -> bool:
        return self.at_once and isinstance(self.form, Choosing) and self.form.position > 0


def digit_keys(vocabulary: Vocabulary) -> dict[str, str]:
    """Return the word for each digit if answers are just digits, and otherwise nothing."""
    return {} if vocabulary.slots or vocabulary.open else vocabulary.digit_keys or {}


def spell_out(words: Sequence[str], vocabulary: Vocabulary) -> str:
    """Write an answer as the subject gives it: in digits, if those are typed."""
    digits = {word: key for key, word in digit_keys(vocabulary).items()}
    space = "\N{NO-BREAK SPACE}" if digits else " "  # keeps digits left to right in Arabic
    return space.join(digits.get(word, word) for word in words)


def answer_page(vocabulary: Vocabulary, n_words: int, settings: SittingSettings) -> Page:
    """Return an empty page for the answer to one trial."""
    text, forced = settings.text, settings.forced_choice
    answers = vocabulary.response_set(n_words)
    if answers.open:
        return Page(text.type_answer, Typing(forced=forced))
    if keys := digit_keys(vocabulary):
        return Page(text.type_answer, Choosing(answers.choices, keys, forced=forced))
    form = Choosing(answers.choices, vocabulary.spellings, forced=forced)
    if answers.slots:
        prompt, buttons = text.slot_answer, slot_columns(answers.slots, answers.choices)
    else:
        prompt, buttons = text.click_answer, word_grid(vocabulary.words)
        if n_words == 1 and prompt == TextSettings().click_answer:
            prompt = "Click the word that was said."
    return Page(prompt, form, buttons + controls(text.undo, text.done))


def question_page(question: Question, text: TextSettings) -> Page:
    """Return an empty page for one of the lab's questions."""
    forced = not question.optional
    if not question.choices:
        prompt = f"{question.text}\n\n{text.type_reply}"
        return Page(prompt, Typing(forced=forced, number=question.number))
    form, buttons = _options(question.choices, forced=forced)
    return Page(question.text, form, buttons + controls(text.undo, text.done), echoes=False)


def consent_page(settings: SittingSettings) -> Page:
    """Return an empty page for agreeing to take part, or declining."""
    consent = settings.consent
    choices = (consent.agree, consent.decline)
    question = Question(name="agreement", text=consent.question, choices=choices)
    return question_page(question, settings.text)


def confidence_page(settings: SittingSettings) -> Page:
    """Return an empty page for a rating of confidence."""
    return one_key_page(settings.text.confidence, settings.confidence)


def one_key_page(prompt: str, options: Sequence[str]) -> Page:
    """Return an empty page that one key or click answers."""
    form, buttons = _options(options, forced=True)
    return Page(prompt, form, buttons, echoes=False, at_once=True)


def _options(options: Sequence[str], *, forced: bool) -> tuple[Choosing, list[Button]]:
    """Make a form of one choice. The options are numbered, unless they hold numbers themselves."""
    if any(option[0].isdecimal() for option in options):
        spellings = {fold(option): option for option in options}
        labels = list(options)
    else:
        spellings = {str(number): option for number, option in enumerate(options, start=1)}
        labels = [f"{number}.\N{NO-BREAK SPACE}{option}" for number, option in spellings.items()]
    return Choosing([options], spellings, forced=forced), option_list(options, labels)
