"""The settings that the coders depend on. Light, since `status` reads them."""

import math
from typing import Literal, TypedDict

from eigenlips.conditions import DRAWINGS
from eigenlips.stimuli.design.layout import PAPER_TEST_SHARE, lay_out
from eigenlips.study.settings import Settings


class CoderInputs(TypedDict):
    """JSON values. While they and the clips stay the same, so does all that `code` writes."""

    seed: int
    words: list[str]
    slots: list[list[str]]
    items: str
    words_per_item: int
    test_share: float
    words_needed: int
    """By the design, if they moved the test share from the paper's. Otherwise 0."""
    resolutions: list[tuple[int, int]]
    """The study's own comes first."""
    recut: list[tuple[tuple[int, int], Literal["mouth", "face"], bool]]
    """The size, region and colour of each coder that is not of the grey mouth."""
    channels: int
    contrast: str
    focus: str
    talkers: str


def coder_inputs(settings: Settings) -> CoderInputs:
    """Return exactly what `code` takes from the settings."""
    coder, stimuli = settings.coder, settings.stimuli
    mouths = [c for c in stimuli.crossed if c.region == "mouth" and c.picture not in DRAWINGS]
    others = {condition.size(coder.resolution) for condition in mouths} - {coder.resolution}
    coded = [c for c in stimuli.crossed if c.channels and (c.colour or c.region != "mouth")]
    # The split suits the conditions that came first, and stays when others are added.
    layout = lay_out(stimuli.stages[0], settings.sitting.adaptive.factor)
    words_needed = 0
    if not coder.test_share and not math.isclose(layout.test_share, PAPER_TEST_SHARE, rel_tol=1e-6):
        words_needed = len(layout.splits) * stimuli.items_per_condition * stimuli.length
    return CoderInputs(
        seed=settings.seed,
        words=list(settings.vocabulary.words),
        slots=[list(words) for words in settings.vocabulary.slots.values()],
        items=stimuli.items,
        words_per_item=stimuli.length,
        test_share=coder.test_share or layout.test_share,
        words_needed=words_needed,
        resolutions=[coder.resolution, *sorted(others)],
        recut=sorted({(c.size(coder.resolution), c.region, c.colour) for c in coded}),
        channels=max(coder.channels, *(c.channels or 0 for c in stimuli.crossed)),
        contrast=coder.contrast,
        focus=coder.focus,
        talkers=coder.talkers,
    )
