"""The settings that the coders depend on. Light, since `status` reads them."""

from typing import TypedDict

from eigenlips.stimuli.design import lay_out
from eigenlips.study.settings import Settings


class CoderInputs(TypedDict):
    """JSON values. While they and the clips stay the same, so does all that `code` writes."""

    seed: int
    words: list[str]
    items: str
    words_per_item: int
    test_share: float
    resolutions: list[tuple[int, int]]
    """The study's own comes first."""
    channels: int
    contrast: str
    talkers: str


def coder_inputs(settings: Settings) -> CoderInputs:
    """Return exactly what `code` takes from the settings."""
    coder, stimuli = settings.coder, settings.stimuli
    others = {c.resolution for c in stimuli.crossed if c.resolution} - {coder.resolution}
    return CoderInputs(
        seed=settings.seed,
        words=list(settings.vocabulary.words),
        items=stimuli.items,
        words_per_item=stimuli.length,
        test_share=coder.test_share or lay_out(stimuli).test_share,
        resolutions=[coder.resolution, *sorted(others)],
        channels=max(coder.channels, *(c.channels or 0 for c in stimuli.crossed)),
        contrast=coder.contrast,
        talkers=coder.talkers,
    )
