"""The ``[machine]`` table of ``study.toml``."""

from typing import Literal

from pydantic import Field

from eigenlips.settings import Section

Preset = Literal["best", "lucey"]
"""Which method: our most accurate, or that of Lucey et al. (2000)."""


class MachineSettings(Section):
    """The recognisers that answer the stimuli."""

    presets: tuple[Preset, ...] = Field(default=("best", "lucey"), min_length=1)
    """"lucey" is the paper's system, with direct estimation; "best" is the most accurate one.
    Each is trained on original images alone, as people are."""
    matched: bool = True
    """Whether each also answers, as "best-matched" or "lucey-matched", after training on images
    coded like the stimulus."""
    folds: int = Field(default=5, ge=2, le=100)
    """A recogniser trains on all utterances but about one in this many, and answers the items
    that are made of those. More folds give it more to learn from, and take longer."""
    talkers: Literal["pooled", "separate", "unseen"] = "pooled"
    """With several talkers, a subfolder each: one recogniser for all of them, one for each, or
    one for each that is trained on the other talkers alone, coded without the one that it reads."""
