"""Which set of items each condition shows, and to whom. It needs no recordings, and no NumPy."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from eigenlips.adaptive.tracks import find_tracks
from eigenlips.arguments import check_kind
from eigenlips.conditions import Condition
from eigenlips.stimuli.settings import StimulusSettings

Split = Literal["train", "test"] | None
"""The side of the coder's split that a set's items come from. None for either."""

_Unit = list[Condition]
"""What a subject sees one set of items in: a condition, or the levels of an adaptive track."""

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
    sets : dict of str to {"train", "test", None}
        For each set, the side of the coder's split that its items come from. None for either. A
        set keeps its name when conditions are added.
    showings : list of Showing
        Each has a ``condition``, the number of its ``item_set``, and the ``list_number`` of the
        subjects who see it, which is None if all do.
    """

    sets: dict[str, Split]
    showings: list[Showing]

    @property
    def splits(self) -> list[Split]:
        """Each set's side of the split, by its number."""
        return list(self.sets.values())

    @property
    def test_share(self) -> float:
        """The share nearest to the paper's at which neither side runs out before the other."""
        least = self.splits.count("test") / len(self.splits)
        most = 1 - self.splits.count("train") / len(self.splits)
        share = _clamp(PAPER_TEST_SHARE, least, most)
        return round(_clamp(share, *_TEST_SHARE_LIMITS), 9)


def lay_out(settings: StimulusSettings, track: str | None = None) -> Layout:
    """Turn a study's conditions and their assignment into sets of items.

    Parameters
    ----------
    settings : StimulusSettings
        The ``[stimuli]`` table.
    track : str, optional
        The factor that adaptive tracks vary. All the levels of a track show the same items.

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
    check_kind("settings", settings, StimulusSettings, "study.settings.stimuli")
    units = _find_units(settings.crossed, track)
    if settings.assignment == "different":
        layout = Layout({name: unit[0].split for name, unit in units.items()}, [])
        for item_set, unit in enumerate(units.values()):
            layout.showings.extend(Showing(condition, item_set, None) for condition in unit)
        return layout

    groups = _group_by_split(list(units.values()))
    layout = Layout({}, [])
    for split, group in groups.items():
        first_set = len(layout.sets)
        if settings.assignment == "same" or len(group) == 1:
            layout.sets[f"{split} 0"] = split
            layout.showings.extend(Showing(c, first_set, None) for c in chain(*group))
            continue
        layout.sets.update({f"{split} {n}": split for n in range(len(group))})
        for list_number in range(_count_lists(groups)):
            for place, unit in enumerate(group):
                item_set = first_set + (place + list_number) % len(group)
                layout.showings.extend(Showing(c, item_set, list_number) for c in unit)
    return layout


def _find_units(conditions: list[Condition], track: str | None) -> dict[str, _Unit]:
    """Return each track, and each condition that is on none, by name and in the study's order."""
    tracks = find_tracks(conditions, track)
    track_of = {level: f"{name} track" for name, levels in tracks.items() for level in levels}
    units: dict[str, _Unit] = {}
    for condition in conditions:
        units.setdefault(track_of.get(condition, condition.name), []).append(condition)
    return units


def _group_by_split(units: list[_Unit]) -> dict[Split, list[_Unit]]:
    """Group the conditions that can share items. Originals join the side that needs fewer lists."""
    named = {unit[0].split for unit in units}
    sides: list[Split] = [side for side in ("test", "train") if side in named]
    if not sides:
        return {None: units}
    choices = []
    for side_of_originals in sides:
        groups: dict[Split, list[_Unit]] = {side: [] for side in sides}
        for unit in units:
            groups[unit[0].split or side_of_originals].append(unit)
        choices.append(groups)
    return min(choices, key=_count_lists)


def _count_lists(groups: dict[Split, list[_Unit]]) -> int:
    """Return how many lists it takes to go round every group's Latin square."""
    return math.lcm(*(len(group) for group in groups.values()))


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
