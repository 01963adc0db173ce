"""The ``[sitting]`` table of ``study.toml``."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from eigenlips.adaptive.tracks import OrderedFactor, find_tracks, level_of
from eigenlips.conditions import Condition
from eigenlips.experiments.sound.settings import SoundSettings
from eigenlips.settings import Section

_MOST_OPTIONS = 40


def _check_options(options: tuple[str, ...]) -> tuple[str, ...]:
    if len(options) == 1 or len(options) > _MOST_OPTIONS:
        raise ValueError(f"give from 2 to {_MOST_OPTIONS} answers to choose from")
    for option in options:
        if not option.strip() or options.count(option) > 1:
            raise ValueError(f"the answer {option!r} is empty or comes twice; reword it")
    return options


def _numbers_are_text(values: object) -> object:
    return [str(value) for value in values] if isinstance(values, list) else values


Options = Annotated[
    tuple[str, ...], BeforeValidator(_numbers_are_text), AfterValidator(_check_options)
]
"""The answers to a question."""


class DisplaySettings(Section):
    """How the clips are drawn. `eigenlips check-display` tries these settings."""

    screen: int = Field(default=0, ge=0, le=15)
    """Which monitor to use. The first is 0."""
    width_pixels: int = Field(default=384, ge=8, le=8192)
    """The clip's width on the screen. Its height keeps the proportion."""
    width_degrees: float | None = Field(default=None, gt=0, lt=120, examples=[8.0])
    """The clip's width in degrees of visual angle, in place of width_pixels.
    It needs screen_width_cm and distance_cm."""
    screen_width_cm: float | None = Field(default=None, gt=0, le=2000, examples=[52.0])
    """The width of the monitor's picture."""
    distance_cm: float | None = Field(default=None, gt=0, le=5000, examples=[60.0])
    """From the subject's eyes to the screen."""
    filter: Literal["auto", "nearest", "bilinear", "bicubic", "lanczos"] = "auto"
    """How clips are enlarged: "nearest" shows each pixel as a square; "bilinear", "bicubic" and
    "lanczos" smooth them. "auto" is "nearest", or "bicubic" for every clip if any is blurred."""
    gamma: float | None = Field(default=None, ge=0.2, le=5, examples=[2.2])
    """The monitor's measured gamma, to make luminance proportional to the clip's grey level.
    Without it, grey levels go to the screen unchanged, as any video's do."""
    background: int = Field(default=128, ge=0, le=255)
    """The screen's grey level, from 0 (black) to 255 (white)."""
    photodiode: Literal["none", "top-left", "top-right", "bottom-left", "bottom-right"] = "none"
    """A corner patch that is white while a clip plays, and black otherwise: "none",
    "top-left", "top-right", "bottom-left" or "bottom-right"."""
    photodiode_pixels: int = Field(default=60, ge=1, le=1000)
    """The side of that patch."""

    def showing(self, conditions: Sequence[Condition]) -> Self:
        """Return these settings with ``filter = "auto"`` decided.

        Square pixels would put sharp edges back on a blurred clip. All conditions are enlarged
        alike, so that they differ only in their factors.

        Parameters
        ----------
        conditions : sequence of Condition
            All of a study's.

        Returns
        -------
        DisplaySettings
        """
        if self.filter != "auto":
            return self
        is_blurred = any(condition.blur for condition in conditions)
        return self.model_copy(update={"filter": "bicubic" if is_blurred else "nearest"})

    @model_validator(mode="after")
    def _degrees_need_the_booth(self) -> Self:
        if self.width_degrees and not (self.screen_width_cm and self.distance_cm):
            raise ValueError("width_degrees needs screen_width_cm and distance_cm; add them")
        return self

    @property
    def width_cm(self) -> float | None:
        """The clip's width on the screen, if it is set in degrees."""
        if not (self.width_degrees and self.distance_cm):
            return None
        return 2 * self.distance_cm * math.tan(math.radians(self.width_degrees) / 2)


class TextSettings(Section):
    """Every text that a subject sees, in any script. Write \\n for a new line."""

    font: str | None = Field(default=None, examples=["Noto Sans CJK JP"])
    """An installed font to prefer. Letters that it lacks are taken from other fonts."""
    size: int = Field(default=28, ge=8, le=200)
    """The height of the letters in pixels. A text too long for the screen is set smaller."""
    instructions: str | None = Field(
        default=None, examples=["Say which digits you saw.\n\nPress Space to begin."]
    )
    """The first screen, shown again when a sitting is resumed. If left out, it says in English
    what is seen and heard, what the words are, and how many."""
    practice: str = "First, some practice. You will be told the answers.\n\nPress Space to go on."
    """Before the practice trials."""
    training: str = (
        "Training, block {done} of {total}. You will be told the answers.\n\nPress Space to go on."
    )
    """Before each block of training. {done} and {total} are filled in."""
    start: str = (
        "The practice is over. You will no longer be told the answers.\n\nPress Space to go on."
    )
    """After the practice and the training."""
    fixation: str = "+"
    """Shown where the clip is about to appear."""
    type_answer: str = "Type what was said, then press Enter.\nBackspace corrects."
    """Above a typed answer."""
    click_answer: str = "Click the words that were said, in order."
    """Above the grid of words, for vocabularies that are not digits. Left as it is, it is put in
    the singular for an answer of one word."""
    slot_answer: str = "Choose one from each column, by mouse or keyboard."
    """Above the columns of a vocabulary that has slots."""
    type_reply: str = "Type your answer, then press Enter."
    """Under a question of the lab's that has no choices."""
    undo: str = "Undo"
    """The button that takes back a word."""
    done: str = "Done"
    """The button that gives the answer."""
    confidence: str = "How sure are you?"
    """Above the ratings of confidence."""
    right: str = "Right: {target}"
    """After a right answer in practice. {target} and {response} are filled in."""
    wrong: str = "You answered: {response}\nIt was: {target}"
    """After a wrong answer in practice."""
    replay: str = "Here it is again."
    """Under the feedback in training, when the clip is about to be played again."""
    rest: str = "{done} of {total} done. Take a rest.\n\nPress Space to go on."
    """Between blocks. {done} and {total} are filled in."""
    end: str = "That is the end. Thank you!"
    """The last screen."""

    @field_validator("right", "wrong", "rest", "training")
    @classmethod
    def _known_blanks(cls, text: str, info: ValidationInfo) -> str:
        is_feedback = info.field_name in ("right", "wrong")
        blanks = ("{target}", "{response}") if is_feedback else ("{done}", "{total}")
        unknown = set(re.findall(r"\{\w+\}", text)) - set(blanks)
        if unknown:
            raise ValueError(f"{min(unknown)} cannot be filled in; use {' or '.join(blanks)}")
        return text


def fill(text: str, **values: object) -> str:
    """Fill in a text's blanks, such as ``{done}``. Any other brace stays as it is."""
    return re.sub(r"\{(\w+)\}", lambda blank: str(values.get(blank[1], blank[0])), text)


class AdaptiveSettings(Section):
    """Tracks that follow each subject's threshold, in place of a fixed number of trials at each
    level. Conditions that differ in the factor alone are the levels of one track."""

    factor: OrderedFactor | None = Field(default=None, examples=["snr"])
    """Turns the tracks on: "snr", "channels", "blur", "resolution", "fps", "gain" or "offset"."""
    rule: Literal["up-down", "bayesian"] = "up-down"
    """An "up-down" track gets harder after a right answer, and easier after a wrong one.
    A "bayesian" one (QUEST+) gives the level nearest to its estimate of the threshold."""
    target: float = Field(default=0.5, ge=0.2, le=0.9)
    """The score at the threshold, usually 0.5 or 0.8. Take 0.8 if some subjects may reach 0.5 at
    the hardest level, as good lip readers do."""
    score: Literal["answer", "words"] = "answer"
    """Whether the whole "answer" must be right, or each of the "words" counts."""
    trials: int = Field(default=24, ge=2, le=1000)
    """The trials of each track. Items come again only if there are fewer than this."""
    start: float | None = Field(default=None, examples=[-4.0])
    """Each track begins at the level nearest to this. If left out, at its easiest."""

    def check_conditions(self, conditions: Sequence[Condition]) -> None:
        """Raise ValueError, with the fix, unless a study's conditions can be tracked.

        Parameters
        ----------
        conditions : sequence of Condition
            The study's.
        """
        if self.factor is None:
            return
        tracks = find_tracks(conditions, self.factor)
        if not tracks:
            raise ValueError(
                f"[sitting.adaptive] factor is {self.factor}, but no two conditions differ in that "
                f"alone; list its levels under {self.factor} in a [[stimuli.cross]] table"
            )
        for name, track in tracks.items():
            levels = [level_of(condition, self.factor) or 0 for condition in track]
            both_sides = self.factor == "offset" and min(levels) < 0 < max(levels)
            if both_sides or len(set(levels)) < len(levels):
                raise ValueError(
                    f"the levels of the track {name} have no order from hard to easy; keep offsets "
                    "on one side of 0, and give each resolution another width"
                )


class TrainingSettings(Section):
    """Blocks of trials with feedback, between the practice and the test. They are made of the
    practice items, so raise [stimuli] practice_items to suit."""

    blocks: int = Field(default=0, ge=0, le=100)
    """How many. 0 is no training."""
    trials: int = Field(default=20, ge=1, le=1000)
    """The trials in each block."""
    replay: Literal["always", "wrong", "never"] = "always"
    """When the clip is played again after its feedback: "always", after a "wrong" answer, or
    "never"."""
    sessions: tuple[int, ...] = ()
    """The visits that have training, such as [2, 3]. If empty, all of them."""


class ConsentSettings(Section):
    """What a person is told and asked before a first sitting. Declining stores nothing."""

    information: tuple[str, ...] = Field(
        default=(), examples=[["This study is about lip reading. You may stop at any time."]]
    )
    """A text for each screen. If there is none, consent is not asked for."""
    go_on: str = "Press Space to go on."
    """Under each of those texts."""
    question: str = "Do you agree to take part?"
    """After the last of them."""
    agree: str = Field(default="I agree", min_length=1)
    """The answer that begins the sitting."""
    decline: str = Field(default="I do not agree", min_length=1)
    """The answer that ends it."""
    declined: str = "Thank you. Nothing has been stored."
    """The last screen of someone who declines."""

    @field_validator("information", mode="before")
    @classmethod
    def _one_text_is_a_screen(cls, texts: object) -> object:
        return [texts] if isinstance(texts, str) else texts

    @model_validator(mode="after")
    def _two_answers(self) -> Self:
        _check_options((self.agree, self.decline))
        return self


class Question(Section):
    """One of the lab's own questions."""

    name: str
    """Its column in participants.tsv, such as "age"."""
    text: str
    """What the subject is asked."""
    choices: Options = ()
    """The answers to choose from. If there are none, the answer is typed."""
    number: bool = False
    """true takes only a number as a typed answer."""
    optional: bool = False
    """true lets the subject go on without answering."""

    @field_validator("name")
    @classmethod
    def _suits_bids(cls, name: str) -> str:
        if not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise ValueError(f"{name!r} cannot name a column; use a to z, digits and _, as in age")
        if name in ("participant_id", "consent", "headphone_check"):
            raise ValueError(f"eigenlips writes the column {name} itself; choose another name")
        return name


class SittingSettings(Section):
    """What a subject sees and does. A subject who has answered keeps the settings of that time."""

    excluded: Annotated[tuple[str, ...], BeforeValidator(_numbers_are_text)] = ()
    """Ids to leave out of the analysis, such as ["03", "pilot"]. Their files are kept, and in a
    rotated design the next subjects take their places."""
    blocked: bool = False
    """true shows one condition after another, in a random order, with a rest between them.
    false mixes the conditions."""
    max_run: int = Field(default=3, ge=0, le=10_000)
    """When conditions are mixed, the most trials of one condition in a row. 0 is no limit."""
    rest_every: int = Field(default=50, ge=0, le=100_000)
    """Trials between rests. 0 is no rests."""
    practice: bool = True
    """Whether to begin with the practice items, with feedback."""
    forced_choice: bool = True
    """true takes an answer only when it has as many words as the clip, or in an open set any word.
    false also takes a shorter or empty one."""
    confidence: Options = Field(default=(), examples=[["A guess", "Fairly sure", "Certain"]])
    """Ratings to choose from after each answer, from the least sure. They are stored as 1, 2 and
    so on."""
    questions: tuple[Question, ...] = Field(
        default=(),
        examples=[
            [
                {"name": "age", "text": "How old are you?", "number": True},
                {"name": "hearing", "text": "Your hearing is", "choices": ["typical", "reduced"]},
            ]
        ],
    )
    """Asked before a person's first sitting, for participants.tsv. Each has a name and a text,
    and may have choices, number = true or optional = true."""
    pause_seconds: float = Field(default=0.3, ge=0, le=60)
    """The blank screen before each trial."""
    fixation_seconds: float = Field(default=0.5, ge=0, le=60)
    """How long the fixation mark is shown."""
    feedback_seconds: float = Field(default=2.0, ge=0, le=60)
    """How long the feedback in practice, and the last screen, are shown. Space cuts it short."""
    consent: ConsentSettings = Field(default_factory=ConsentSettings)
    adaptive: AdaptiveSettings = Field(default_factory=AdaptiveSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    display: DisplaySettings = Field(default_factory=DisplaySettings)
    sound: SoundSettings = Field(default_factory=SoundSettings)
    text: TextSettings = Field(default_factory=TextSettings)

    @field_validator("questions")
    @classmethod
    def _named_once(cls, questions: tuple[Question, ...]) -> tuple[Question, ...]:
        names = [question.name for question in questions]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two questions are named {name}; rename one")
        return questions
