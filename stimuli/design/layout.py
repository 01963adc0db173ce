"""Which set of items each condition shows, and to whom. It needs no recordings, and no NumPy."""

import math
from dataclasses import dataclass
from typing import Literal

from eigenlips.conditions import Condition
from eigenlips.stimuli.settings import StimulusSettings

Split = Literal["train", "test"] | None
"""The side of the coder's split that a set's items come from. None for either."""

PAPER_TEST_SHARE = 1 / 3
_TEST_SHARE_LIMITS = (0.1, 0.75)  # both sides are measured, whatever the conditions show


@dataclass(frozen=True)
class Showing:
    """One set of items in one condition.

    Attributes
    ----------
    condition : Condition
    item_set : int
        The set's number, from 0.
    list_number : int or None
        The Latin-square list whose subjects see it. None if all subjects do.
    """

    condition: Condition
    item_set: int
    list_number: int | None


@dataclass(frozen=True)
class Layout:
    """Sets of equally many items, no two of which share a token, and how they are shown.

    Attributes
    ----------
    splits : list of {"train", "test", None}
        For each set, the side of the coder's split that its items come from. None for either.
    showings : list of Showing
        Each has a ``condition``, the number of its ``item_set``, and the ``list_number`` of the
        subjects who see it, which is None if all do.
    """

    splits: list[Split]
    showings: list[Showing]

    @property
    def test_share(self) -> float:
        """The share nearest to the paper's at which neither side runs out before the other."""
        least = self.splits.count("test") / len(self.splits)
        most = 1 - self.splits.count("train") / len(self.splits)
        share = _clamp(PAPER_TEST_SHARE, least, most)
        return round(_clamp(share, *_TEST_SHARE_LIMITS), 9)


def lay_out(settings: StimulusSettings) -> Layout:
    """Turn a study's conditions and their assignment into sets of items.

    Parameters
    ----------
    settings : StimulusSettings
        The ``[stimuli]`` table.

    Returns
    -------
    Layout

    Examples
    --------
    >>> conditions = ["original", "pca15-train", "pca15-test"]
    >>> lay_out(StimulusSettings(conditions=conditions)).splits
    [None, 'train', 'test']
    >>> lay_out(StimulusSettings(conditions=conditions, assignment="same")).splits
    ['test', 'train']
    """
    conditions = settings.crossed
    if settings.assignment == "different":
        showings = [Showing(condition, n, None) for n, condition in enumerate(conditions)]
        return Layout([condition.split for condition in conditions], showings)

    groups = _group_by_split(conditions)
    layout = Layout([], [])
    for split, group in groups.items():
        first_set = len(layout.splits)
        if settings.assignment == "same" or len(group) == 1:
            layout.splits.append(split)
            layout.showings.extend(Showing(condition, first_set, None) for condition in group)
            continue
        layout.splits.extend([split] * len(group))
        for list_number in range(_count_lists(groups)):
            for place, condition in enumerate(group):
                item_set = first_set + (place + list_number) % len(group)
                layout.showings.append(Showing(condition, item_set, list_number))
    return layout


def _group_by_split(conditions: list[Condition]) -> dict[Split, list[Condition]]:
    """Group the conditions that can share items. Originals join the side that needs fewer lists."""
    named = {condition.split for condition in conditions}
    sides: list[Split] = [side for side in ("test", "train") if side in named]
    if not sides:
        return {None: conditions}
    choices = []
    for side_of_originals in sides:
        groups: dict[Split, list[Condition]] = {side: [] for side in sides}
        for condition in conditions:
            groups[condition.split or side_of_originals].append(condition)
        choices.append(groups)
    return min(choices, key=_count_lists)


def _count_lists(groups: dict[Split, list[Condition]]) -> int:
    """Return how many lists it takes to go round every group's Latin square."""
    return math.lcm(*(len(group) for group in groups.values()))


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
