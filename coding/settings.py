"""The ``[coder]`` table of ``study.toml``."""

from typing import Annotated, Literal

from pydantic import Field

from eigenlips.settings import Section

MOST_CHANNELS = 1000

Side = Annotated[int, Field(ge=2, le=1024)]


class CoderSettings(Section):
    """How images are reduced and the coders are fitted."""

    resolution: tuple[Side, Side] = (32, 24)
    """Width and height of the images that are coded and shown, at most [mouth] size."""
    contrast: Literal["auto", "paper", "none"] = "auto"
    """With "paper", grey levels 48 to 208 are stretched over the full range, as Brooke & Scott
    do. "auto" does the same, but moves that range as far as a dark or bright talker needs."""
    channels: int = Field(default=50, ge=1, le=MOST_CHANNELS)
    """How many channels are fitted and measured. More are fitted if a condition needs them."""
    test_share: float | None = Field(default=None, gt=0, lt=1, examples=[0.33])
    """The share of utterances that the coder never sees. If left out, it is a third, as in the
    paper, or the nearest share that suits the conditions."""
    talkers: Literal["pooled", "separate"] = "pooled"
    """With several talkers, a subfolder each: one coder for all of them, or one for each."""
