"""The ``[sitting]`` table of ``study.toml``."""

import re
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from eigenlips.adaptive import OrderedFactor
from eigenlips.experiments.sound.settings import SoundSettings
from eigenlips.settings import Section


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
    filter: Literal["nearest", "bilinear", "bicubic", "lanczos"] = "nearest"
    """How clips are enlarged: "nearest" shows each pixel as a square;
    "bilinear", "bicubic" and "lanczos" smooth them."""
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

    @model_validator(mode="after")
    def _degrees_need_the_booth(self) -> Self:
        if self.width_degrees and not (self.screen_width_cm and self.distance_cm):
            raise ValueError("width_degrees needs screen_width_cm and distance_cm; add them")
        return self


class TextSettings(Section):
    """Every text that a subject sees, in any script. Write \\n for a new line."""

    font: str | None = Field(default=None, examples=["Noto Sans CJK JP"])
    """An installed font to prefer. Letters that it lacks are taken from other fonts."""
    size: int = Field(default=28, ge=8, le=200)
    """The height of the letters in pixels. A text too long for the screen is set smaller."""
    instructions: str = (
        "You will see short, silent clips of a talking mouth.\n"
        "After each clip, give the words that were said, in order.\n"
        "If you are not sure, guess.\n\nPress Space to begin."
    )
    """The first screen, shown again when a sitting is resumed."""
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
    """Above the grid of words, for vocabularies that are not digits."""
    undo: str = "Undo"
    """The grid's button that takes back a word."""
    done: str = "Done"
    """The grid's button that gives the answer."""
    right: str = "Right: {target}"
    """After a right answer in practice. {target} and {response} are filled in."""
    wrong: str = "You answered: {response}\nIt was: {target}"
    """After a wrong answer in practice."""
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
    rule: Literal["up-down"] = "up-down"
    """An "up-down" track gets harder after a right answer, and easier after a wrong one."""
    target: float = Field(default=0.5, ge=0.2, le=0.9)
    """The score at the threshold, usually 0.5 or 0.8. Take 0.8 if some subjects may reach 0.5 at
    the hardest level, as good lip readers do."""
    score: Literal["answer", "words"] = "answer"
    """Whether the whole "answer" must be right, or each of the "words" counts."""
    trials: int = Field(default=24, ge=2, le=1000)
    """The trials of each track. Items come again only if there are fewer than this."""
    start: float | None = Field(default=None, examples=[-4.0])
    """Each track begins at the level nearest to this. If left out, at its easiest."""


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


class SittingSettings(Section):
    """What a subject sees and does. A subject who has begun keeps the settings of that time."""

    excluded: tuple[str, ...] = ()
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
    """true takes an answer only when it has as many words as the clip. false also takes a
    shorter or empty one."""
    pause_seconds: float = Field(default=0.3, ge=0, le=60)
    """The blank screen before each trial."""
    fixation_seconds: float = Field(default=0.5, ge=0, le=60)
    """How long the fixation mark is shown."""
    feedback_seconds: float = Field(default=2.0, ge=0, le=60)
    """How long the feedback in practice, and the last screen, are shown. Space cuts it short."""
    adaptive: AdaptiveSettings = Field(default_factory=AdaptiveSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    display: DisplaySettings = Field(default_factory=DisplaySettings)
    sound: SoundSettings = Field(default_factory=SoundSettings)
    text: TextSettings = Field(default_factory=TextSettings)

    @field_validator("excluded", mode="before")
    @classmethod
    def _numbers_are_ids(cls, ids: object) -> object:
        return [str(id_) for id_ in ids] if isinstance(ids, list) else ids
