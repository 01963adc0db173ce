"""The ``[coder]`` table of ``study.toml``."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from eigenlips.conditions import Condition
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
    focus: Literal["oval", "whole"] = "whole"
    """With "oval", as a new study has, the channels are chosen by the largest oval in the picture,
    so that none is spent on a backdrop in its corners. The whole picture is still rebuilt. With
    "whole", or if left out, every pixel counts, as in Brooke & Scott's coder."""
    channels: int = Field(default=50, ge=1, le=MOST_CHANNELS)
    """How many channels are fitted and measured. More are fitted if a condition needs them."""
    test_share: float | None = Field(default=None, gt=0, lt=1, examples=[0.33])
    """The share of utterances that the coder never sees. If left out, it is a third, as in the
    paper, or the nearest share that suits the conditions."""
    talkers: Literal["pooled", "separate", "unseen"] = "pooled"
    """With several talkers, a subfolder each: one coder for all of them, one for each, or one for
    each that is fitted on the other talkers alone."""

    def check_conditions(self, conditions: Iterable[Condition]) -> None:
        """Refuse conditions that these coders cannot make.

        Parameters
        ----------
        conditions : iterable of Condition
        """
        for condition in conditions:
            if self.talkers == "unseen" and condition.split == "train":
                raise ValueError(
                    f'with talkers = "unseen" under [coder], no coder sees its own talker, so '
                    f"there can be no {condition.name}; list only -test conditions and originals"
                )
