"""The table of items: each clip with its scores, the hardest first."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from eigenlips.analysis.measures.items import CLIP
from eigenlips.analysis.report import clips
from eigenlips.analysis.results import Results

_MOST_ITEMS = 5000
_MOST_OF_ADAPTIVE = 100  # there only machines have scores, for every item at every level
_MOST_OBSERVERS = 5
_HARDEST = 6


@dataclass(frozen=True)
class ItemRow:
    """An item in one condition.

    Attributes
    ----------
    condition, name, target : str
    scores : list of float
        The accuracy of each of `Items.observers`.
    answer : str
        The first observer's commonest one.
    stimulus : Path or None
        Its file, if the trials are a study's.
    """

    condition: str
    name: str
    target: str
    scores: list[float]
    answer: str
    stimulus: Path | None


@dataclass(frozen=True)
class Items:
    """What the page shows of the items.

    Attributes
    ----------
    observers : list of str
        Those who have a column.
    rows : list of ItemRow
        From the first observer's lowest score.
    total : int
        How many there are, listed or not.
    """

    observers: list[str]
    rows: list[ItemRow]
    total: int

    @property
    def stimuli(self) -> list[Path]:
        """The files of those that are listed."""
        return [row.stimulus for row in self.rows if row.stimulus]

    def hardest(self, playable: Container[Path]) -> list[tuple[ItemRow, str]]:
        """Return the first few that can be played and were got wrong, each with its poster."""
        missed = [
            (row, row.stimulus)
            for row in self.rows
            if row.stimulus and row.stimulus in playable and row.scores[0] < 1
        ]
        return [(row, clips.poster(stimulus)) for row, stimulus in missed[:_HARDEST]]


def list_items(results: Results) -> Items | None:
    """List the items at fixed levels.

    Parameters
    ----------
    results : Results

    Returns
    -------
    Items or None
        None if all trials were on adaptive tracks, where an item has no score of its own.
    """
    if not (observers := results.scored_observers[:_MOST_OBSERVERS]):
        return None
    table = results.tables["accuracy_by_item"].set_index([*CLIP, "observer"])
    scores = table["accuracy"].unstack("observer")[observers].dropna(how="all")
    order = pd.DataFrame({"first": scores[observers[0]], "all": scores.mean(axis=1)})
    most = _MOST_ITEMS if observers[0] == results.lead else _MOST_OF_ADAPTIVE
    listed = scores.loc[order.sort_values(["first", "all"]).index[:most]]
    answers = table.xs(observers[0], level="observer").get("response", pd.Series()).to_dict()
    stimuli = results.background.clips
    rows = [
        ItemRow(clip[0], clip[1], clip[2], own, answers.get(clip, ""), stimuli.get(clip[:2]))
        for clip, own in zip(listed.index, listed.to_numpy().tolist(), strict=True)
    ]
    return Items(observers, rows, len(scores))
