"""Which set of items each condition shows, and to whom. It needs no recordings, and no NumPy."""

import math
from dataclasses import dataclass
from typing import Literal

from eigenlips.conditions import Condition
from eigenlips.stimuli.settings import StimulusSettings

Source = Literal["train", "test"] | None
"""The side of the coder's split that a set's items come from. None for either."""

PAPER_TEST_SHARE = 1 / 3
_TEST_SHARE_LIMITS = (0.1, 0.75)  # both sides are measured, whatever the conditions show
_ROOM = 2  # words for each that is needed, so that the items can still be balanced


@dataclass(frozen=True)
class Showing:
    """One set of items in one condition."""

    condition: Condition
    item_set: int
    list_number: int | None
    """The Latin-square list whose subjects see it. None if all subjects do."""


@dataclass(frozen=True)
class Design:
    """Sets of equally many items, no two of which share a token, and how they are shown."""

    sources: list[Source]
    """One for each set."""
    showings: list[Showing]

    @property
    def test_share(self) -> float:
        """The share nearest to the paper's at which neither side runs out before the other."""
        least = self.sources.count("test") / len(self.sources)
        most = 1 - self.sources.count("train") / len(self.sources)
        low, high = _TEST_SHARE_LIMITS
        return round(min(max(min(max(PAPER_TEST_SHARE, least), most), low), high), 9)


def eased_share(share: float, needed: int, available: int) -> float:
    """Move a design's test `share` back towards the paper's, as far as spare words allow."""
    plenty = max(1, available / (_ROOM * needed))
    least, most = sorted((share / plenty, 1 - (1 - share) / plenty))
    return min(max(PAPER_TEST_SHARE, least), most)


def lay_out(settings: StimulusSettings) -> Design:
    """Turn the settings' conditions and assignment into sets of items."""
    conditions = settings.crossed
    if settings.assignment == "different":
        showings = [Showing(condition, n, None) for n, condition in enumerate(conditions)]
        return Design([condition.items for condition in conditions], showings)

    groups = _sharing(conditions)
    n_lists = math.lcm(*map(len, groups.values()))
    design = Design([], [])
    for source, group in groups.items():
        first = len(design.sources)
        if settings.assignment == "same" or len(group) == 1:
            design.sources.append(source)
            design.showings.extend(Showing(condition, first, None) for condition in group)
        else:
            design.sources.extend([source] * len(group))
            design.showings.extend(
                Showing(condition, first + (place + turn) % len(group), turn)
                for turn in range(n_lists)
                for place, condition in enumerate(group)
            )
    return design


def _sharing(conditions: list[Condition]) -> dict[Source, list[Condition]]:
    """Group the conditions that can share items. Originals join the side that needs fewer lists."""
    sides: list[Source] = [s for s in ("test", "train") if any(c.items == s for c in conditions)]
    choices = [
        {side: [c for c in conditions if (c.items or host) == side] for side in sides}
        for host in sides
    ]
    return min(choices, key=lambda g: math.lcm(*map(len, g.values())), default={None: conditions})
