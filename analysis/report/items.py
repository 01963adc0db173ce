"""The table of items: each clip with its scores, the hardest first."""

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
    video : str
        Its address, which is empty if the stimulus is not at hand.
    """

    condition: str
    name: str
    target: str
    scores: list[float]
    answer: str
    video: str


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
    hardest : list of (ItemRow, str)
        The first few that can be played and were got wrong, each with a still picture's address.
    """

    observers: list[str]
    rows: list[ItemRow]
    total: int
    hardest: list[tuple[ItemRow, str]]


def list_items(results: Results, staged: Path, earlier: Path) -> Items | None:
    """List the items at fixed levels, and make their clips playable.

    Parameters
    ----------
    results : Results
    staged, earlier : Path
        As for `clips.addresses`.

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

    stimuli = [
        results.background.clips.get((condition, name)) for condition, name, _ in listed.index
    ]
    videos = clips.addresses(stimuli, staged, earlier)
    rows = [
        ItemRow(clip[0], clip[1], clip[2], own, answers.get(clip, ""), video)
        for clip, own, video in zip(listed.index, listed.to_numpy().tolist(), videos, strict=True)
    ]
    missed = [
        (item, stimulus)
        for item, stimulus in zip(rows, stimuli, strict=True)
        if stimulus and item.video and item.scores[0] < 1
    ]
    hardest = [(item, clips.poster(stimulus)) for item, stimulus in missed[:_HARDEST]]
    return Items(observers, rows, len(scores), hardest)
