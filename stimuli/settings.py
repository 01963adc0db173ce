"""The ``[stimuli]`` table of ``study.toml``, and the paper's two designs."""

from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from eigenlips.coding.settings import MOST_CHANNELS, Side
from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.settings import Section

_SLOWEST, _FASTEST = 1, 240
_MOST_CONDITIONS = 200

Rate = Annotated[float, Field(ge=_SLOWEST, le=_FASTEST)]


class StimulusSettings(Section):
    """The items and the conditions that they are shown in."""

    conditions: tuple[str, ...] = Field(
        default=("original", "pca5-train", "pca15-train", "pca25-train", "pca5-test", "pca25-test"),
        min_length=1,
    )
    """Each is "original", or "pca" with the channel count and whether the items are among the
    coder's training recordings. A name may end in a resolution and a frame rate of its own, as in
    "pca15-test-16x12" or "original-12.5fps"."""
    extra_resolutions: tuple[tuple[Side, Side], ...] = ()
    """Every condition is also shown at each of these, such as [[24, 18], [16, 12]]."""
    extra_frame_rates: tuple[Rate, ...] = ()
    """Every condition, at every resolution, is also shown at each of these, such as [12.5]."""
    items_per_condition: int = Field(default=25, ge=1, le=10_000)
    """How many items a subject sees in each condition."""
    assignment: Literal["different", "same", "rotated"] = "different"
    """Conditions have "different" items, as in the paper; or the "same" ones, so that a subject
    sees each several times; or "rotated" ones, in a Latin square: a subject sees an item once,
    and other subjects see it in the other conditions."""
    items: Literal["auto", "utterances", "spliced", "words"] = "auto"
    """Whole "utterances", words "spliced" from different ones, or single "words". "auto" takes
    whole utterances if most are just words_per_item words of the vocabulary, or else splices."""
    words_per_item: int = Field(default=3, ge=1, le=12)
    """3 for triples. Single "words" ignore it."""
    practice_items: int = Field(default=4, ge=0, le=100)
    """Original items for practice, made of recordings that the conditions leave over."""
    hold: float = Field(default=0.16, ge=0, le=5)
    """Seconds for which the first and the last frame of each excerpt stand still."""
    fps: Rate | None = Field(default=None, examples=[25.0])
    """Frames a second. If left out, it is the rate that most recordings have."""

    @field_validator("conditions")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(parse_condition(name).name for name in names)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        count = len(self.conditions)
        count *= (1 + len(self.extra_resolutions)) * (1 + len(self.extra_frame_rates))
        if count > _MOST_CONDITIONS:
            raise ValueError(f"that makes {count} conditions; keep to {_MOST_CONDITIONS}")
        names = [condition.name for condition in self.crossed]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"the condition {name} comes twice; remove one")
        return self

    @property
    def crossed(self) -> list[Condition]:
        """Every condition, at its own and the extra resolutions and frame rates."""
        crossed = []
        for name in self.conditions:
            base = parse_condition(name)
            for resolution in (base.resolution, *self.extra_resolutions):
                for fps in (base.fps, *self.extra_frame_rates):
                    crossed.append(replace(base, resolution=resolution, fps=fps))
        return crossed

    @property
    def length(self) -> int:
        """The number of words in an item."""
        return 1 if self.items == "words" else self.words_per_item


def parse_condition(name: str) -> Condition:
    """Return the condition that a user's `name` spells, in any letter case, or say why not."""
    condition = Condition.parse(name.strip().lower().replace("×", "x"))
    if condition is None:
        raise InputError(
            f'{name!r} is not a condition; write one like "original", "pca15-train", '
            '"pca15-test" or "pca5-test-16x12-12.5fps"'
        )
    if (condition.channels or 0) > MOST_CHANNELS:
        raise InputError(f"{name!r} has too many channels; keep to {MOST_CHANNELS}")
    if not all(2 <= side <= 1024 for side in condition.resolution or ()):
        raise InputError(f"{name!r} needs a width and a height from 2 to 1024")
    if condition.fps is not None and not _SLOWEST <= condition.fps <= _FASTEST:
        raise InputError(f"{name!r} needs a frame rate from {_SLOWEST} to {_FASTEST}")
    return condition


DESIGNS = {
    "brooke-1": StimulusSettings(
        conditions=("original", "pca15-train", "pca15-test"), items_per_condition=50
    ),
    "brooke-2": StimulusSettings(),
}
"""Brooke & Scott's two experiments (their section 3.4)."""
