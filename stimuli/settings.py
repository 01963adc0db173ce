"""The ``[stimuli]`` table of ``study.toml``."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from eigenlips.coding.settings import Side
from eigenlips.conditions import PICTURES, Condition, as_condition
from eigenlips.settings import Section
from eigenlips.stimuli.design.factors import MOST_CONDITIONS, Cross, check_condition

Rate = Annotated[float, Field(ge=1, le=240)]


class Earlier(Section):
    """The conditions that a study had before some were added."""

    conditions: tuple[str, ...] = Field(min_length=1)
    """Their names, as in the manifest."""


class StimulusSettings(Section):
    """The items and the conditions that they are shown in."""

    versions: dict[str, str] = Field(default_factory=dict, examples=[{"masked": "masked-videos"}])
    """More pictures: a name, and a folder of the same recordings as another program changed
    them."""
    conditions: tuple[str, ...] = Field(
        default=("original", "pca5-train", "pca15-train", "pca25-train", "pca5-test", "pca25-test"),
    )
    """Each is "original", or "pca" with the channel count and whether the items are among the
    coder's training recordings. A name may end in a resolution and a frame rate of its own, as in
    "pca15-test-16x12" or "original-12.5fps"."""
    cross: tuple[Cross, ...] = Field(
        default=(), examples=[[{"picture": "pca", "channels": [5, 15]}]]
    )
    """More conditions: one for every combination of the lists in each [[stimuli.cross]] table."""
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
    whole utterances if most fill the slots, or are just words_per_item words of the vocabulary."""
    words_per_item: int = Field(default=3, ge=1, le=12)
    """3 for triples. Single "words" ignore it, and so do [vocabulary.slots]."""
    practice_items: int = Field(default=4, ge=0, le=100)
    """Items for practice, made of recordings that the conditions leave over."""
    practice_in: Literal["original", "conditions"] = "original"
    """Whether they are shown as the "original", or in the study's own "conditions"."""
    hold: float = Field(default=0.16, ge=0, le=5)
    """Seconds for which the first and the last frame of each excerpt stand still."""
    fps: Rate | None = Field(default=None, examples=[25.0])
    """Frames a second. If left out, it is the rate that most recordings have."""
    earlier: tuple[Earlier, ...] = Field(default=(), examples=[[{"conditions": ["original"]}]])
    """Not for you to write. When you add conditions to a study that is built, eigenlips lists the
    earlier ones at the end of this file, so that they keep their coder and their items."""

    @field_validator("versions")
    @classmethod
    def _names_of_their_own(cls, versions: dict[str, str]) -> dict[str, str]:
        for name in versions:
            if not re.fullmatch(r"[^\W\d][\w-]*", name):
                raise ValueError(f"{name!r} must be letters, digits and hyphens, from a letter on")
            if name in PICTURES or Condition.parse(name, set(versions) - {name}):
                raise ValueError(f"{name!r} is a condition's name already; choose another")
        return versions

    @model_validator(mode="before")
    @classmethod
    def _tables_replace_the_default_conditions(cls, settings: Any) -> Any:
        if isinstance(settings, dict) and settings.get("cross"):
            return {"conditions": ()} | settings
        return settings

    @field_validator("conditions")
    @classmethod
    def _known(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        conditions = [as_condition(name, info.data.get("versions", ())) for name in names]
        for condition in conditions:
            check_condition(condition)
            if conditions.count(condition) > 1:
                raise ValueError(f"the condition {condition.name} comes twice; remove one")
        return tuple(condition.name for condition in conditions)

    @model_validator(mode="after")
    def _can_be_shown(self) -> Self:
        count = len(self.conditions) + sum(len(table.conditions) for table in self.cross)
        count *= (1 + len(self.extra_resolutions)) * (1 + len(self.extra_frame_rates))
        if count > MOST_CONDITIONS:
            raise ValueError(f"that makes {count} conditions; keep to {MOST_CONDITIONS}")
        if not count:
            raise ValueError("there are no conditions; name some, or add a [[stimuli.cross]] table")
        pictures = (*PICTURES, *self.versions)
        for condition in self.crossed:
            if condition.picture not in pictures:
                raise ValueError(
                    f"there is no picture {condition.picture!r}; choose from "
                    f"{', '.join(pictures)}, or add it under [stimuli.versions]"
                )
        return self

    @property
    def crossed(self) -> list[Condition]:
        """Every condition once, at its own and the extra resolutions and frame rates."""
        named = [as_condition(name, self.versions) for name in self.conditions]
        combined = [condition for table in self.cross for condition in table.conditions]
        crossed = []
        for base in named + combined:
            for resolution in (base.resolution, *self.extra_resolutions):
                for fps in (base.fps, *self.extra_frame_rates):
                    crossed.append(base.but(resolution=resolution, fps=fps))
        return list(dict.fromkeys(crossed))

    @property
    def stages(self) -> list["StimulusSettings"]:
        """The design as it grew, ending with this one. Each keeps the items of the one before."""
        now = {condition.name for condition in self.crossed}
        alone = {"cross": (), "extra_resolutions": (), "extra_frame_rates": (), "earlier": ()}
        stages, before = [], set[str]()
        for earlier in self.earlier:
            if before < set(earlier.conditions) < now:
                stages.append(self.model_copy(update=alone | {"conditions": earlier.conditions}))
                before = set(earlier.conditions)
        return [*stages, self]

    @property
    def practice_conditions(self) -> list[Condition]:
        """The study's own, or else its plainest picture with its clearest sound."""
        conditions = self.crossed
        if self.practice_in == "conditions":
            return conditions
        heard = [condition for condition in conditions if condition.snr is not None]
        clearest = max(heard, key=lambda condition: condition.snr or 0, default=Condition())
        seen = [condition for condition in conditions if condition.picture != "none"]
        plainest = Condition.of(
            picture="original" if seen else "none",
            region="face" if all(condition.region == "face" for condition in seen) else "mouth",
            colour=all(condition.colour for condition in seen),
            snr=clearest.snr,
            noise=clearest.noise,
        )
        return [plainest]

    @property
    def length(self) -> int:
        """The number of words in an item."""
        return 1 if self.items == "words" else self.words_per_item
