"""A ``[[stimuli.cross]]`` table: the values of each factor, and their combinations."""

import math
import re
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, field_validator, model_validator

from eigenlips.coding.settings import MOST_CHANNELS
from eigenlips.conditions import QUIET, Condition
from eigenlips.settings import Section

MOST_CONDITIONS = 200

_LIMITS = {
    "channels": (1, MOST_CHANNELS),
    "omit": (1, MOST_CHANNELS),
    "gain": (0, 10),
    "blur": (0.1, 1000),
    "resolution": (2, 1024),
    "fps": (1, 240),
    "snr": (-60, 60),
    "offset": (-2000, 2000),
}

_NEEDS = {
    "channels": 'picture = "pca"',
    "omit": 'picture = "pca"',
    "gain": 'picture = "pca"',
    "split": 'picture = "pca" or "estimated"',
    "region": "a picture that is not drawn from the lips' contours",
    "colour": "a picture that is not drawn from the lips' contours",
    "noise": "an snr other than inf",
    "offset": "an snr and a picture",
}

Left = Literal["none"]
"""Leaves a factor out, as one of its values."""


def _read_size(size: Any) -> Any:
    if isinstance(size, str) and size != "none":
        match = re.fullmatch(r"\s*(\d+)\s*[x×]\s*(\d+)\s*", size.lower())
        if match is None:
            raise ValueError(f'{size!r} is not a size; write one like "16x12"')
        return int(match[1]), int(match[2])
    return size


def _read_channels(channels: Any) -> Any:
    if isinstance(channels, int | str) and channels != "none":
        match = re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", str(channels))
        if match is None:
            raise ValueError(f'{channels!r} is not a channel or a range; write one like 2 or "1-3"')
        return int(match[1]), int(match[2] or match[1])
    return channels


class Cross(Section):
    """A condition for every combination of these lists. A single value needs no brackets, and
    "none" among a factor's values leaves that factor out."""

    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="constants")

    picture: tuple[str, ...] = ("original",)
    """Any of "original", "pca", "outline", "points", "estimated", "still" and "none", or a name
    under [stimuli.versions]."""
    channels: tuple[int, ...] = ()
    """For "pca": how many channels the picture is rebuilt from."""
    omit: tuple[Annotated[tuple[int, int] | Left, BeforeValidator(_read_channels)], ...] = ()
    """For "pca": a channel, or a range such as "1-3", that is held at its mean."""
    gain: tuple[float, ...] = ()
    """For "pca": scales the movement about the resting mouth."""
    split: tuple[Literal["train", "test"], ...] = ()
    """For "pca" and "estimated": whether the items are among the training recordings."""
    blur: tuple[float | Left, ...] = ()
    """The low-pass cut-off, in cycles a mouth's width."""
    resolution: tuple[Annotated[tuple[int, int] | Left, BeforeValidator(_read_size)], ...] = ()
    """Such as "16x12"."""
    fps: tuple[float | Left, ...] = ()
    """Frames a second."""
    region: tuple[Literal["mouth", "face"], ...] = ()
    """The "mouth", or the whole "face"."""
    colour: tuple[bool, ...] = ()
    """true shows the picture in colour."""
    snr: tuple[float | Left, ...] = ()
    """Turns the sound on: the signal-to-noise ratio in dB. inf is quiet."""
    noise: tuple[str, ...] = ()
    """The masker: "speech-shaped", "babble", or a sound file in the study."""
    offset: tuple[float, ...] = ()
    """Milliseconds by which the sound lags the picture."""

    @field_validator("*", mode="before")
    @classmethod
    def _one_value_is_a_list(cls, values: Any) -> Any:
        return values if isinstance(values, list | tuple) else [values]

    @model_validator(mode="after")
    def _every_factor_is_used(self) -> Self:
        count = math.prod(len(values) for values in self._lists.values())
        if count > 10 * MOST_CONDITIONS:
            raise ValueError(f"that makes {count} combinations; keep to {MOST_CONDITIONS}")
        conditions = self.conditions
        if not conditions:
            raise ValueError('picture = "none" needs an snr in the same table')
        for factor in self._lists:
            if not any(condition.takes(factor) for condition in conditions):
                needed = _NEEDS.get(factor, "a picture")
                raise ValueError(f"{factor} needs {needed} in the same table")
        for condition in conditions:
            check_condition(condition)
        return self

    @property
    def _lists(self) -> dict[str, tuple[Any, ...]]:
        return {factor: values for factor, values in self if values}

    @property
    def conditions(self) -> list[Condition]:
        """Each combination once, without the factors that do not apply to it."""
        conditions = []
        for values in product(*self._lists.values()):
            factors = dict(zip(self._lists, values, strict=True))
            given = {f: v for f, v in factors.items() if v != "none" or f == "picture"}
            condition = Condition.of(**given)
            if condition.picture != "none" or condition.snr is not None:
                conditions.append(condition)
        return list(dict.fromkeys(conditions))


def check_condition(condition: Condition) -> None:
    """Raise ValueError, with the fix, for a condition that cannot be made."""
    if condition.picture == "pca" and condition.channels is None:
        raise ValueError('picture = "pca" needs channels, such as channels = [5, 15]')
    if condition.picture == "none" and condition.snr is None:
        raise ValueError('picture = "none" needs an snr')
    for factor, (least, most) in _LIMITS.items():
        value = getattr(condition, factor)
        if value is None or (factor == "snr" and value == QUIET):
            continue
        numbers = value if isinstance(value, tuple) else (value,)
        if not all(least <= number <= most for number in numbers):
            raise ValueError(
                f"{factor} is {condition.cell(factor)}; keep it from {least} to {most}"
            )
    if condition.omit and condition.channels:
        first, last = condition.omit
        if not first <= last <= condition.channels:
            raise ValueError(
                f"omit is {condition.cell('omit')}; with {condition.channels} channels, it must "
                f"run upward within 1 to {condition.channels}"
            )
