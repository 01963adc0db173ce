"""What a reader should know about the trials that are analysed."""

import pandas as pd

from eigenlips.analysis.report.wording import listed, who
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.scored import PANELS, Scores
from eigenlips.vocabulary import Vocabulary


def gaps(scores: Scores, planned: list[str]) -> list[str]:
    """Say which observers lack a condition, and which results hold for one subject only."""
    notes = []
    conditions = list(dict.fromkeys([*planned, *present(scores.trials["condition"])]))
    for observer, trials in scores.trials.groupby("observer"):
        sizes = trials.groupby("condition")[["subject_code", "item_code"]].nunique()
        missing = [name for name in conditions if name not in sizes.index]
        if trials["on_track"].any():  # a track gives only some levels, and those to some subjects
            missing = []
            tracks = pd.Series(scores.column("track").each(str))[trials.index]
            series = tracks.where(trials["on_track"], trials["condition"].astype(str))
            sizes = trials.groupby(series)[["subject_code", "item_code"]].nunique()
        if missing:
            notes.append(
                f"There are no trials of {listed(missing)} for {who(observer)}, so nothing that "
                "involves them can be computed."
            )
        if observer in scores.panels and len(alone := sizes.index[sizes["subject_code"] == 1]):
            where = "" if len(alone) == len(sizes) else f" in {listed(alone)}"
            notes.append(
                f"There is only one subject among {who(observer)}{where}, so variation between "
                "subjects cannot be computed. Those intervals and tests allow for items alone, and "
                "hold for this subject, not for others."
            )
        members = trials[trials["group"] != ""].groupby("group")["subject_code"].nunique()
        if observer in scores.panels and len(members) > 1 and (members == 1).any():
            notes.append(
                f"There is only one subject in the group {listed(members.index[members == 1])}, so "
                "its comparisons hold for that subject, not for others like them."
            )
        if len(alone := sizes.index[sizes["item_code"] == 1]):
            notes.append(
                f"There is only one item in {listed(alone)} for {who(observer)}, so no interval or "
                "test can be computed there."
            )
    return notes + _unshared_items(scores)


def _unshared_items(scores: Scores) -> list[str]:
    items = scores.trials.groupby("observer")["item_code"].unique()
    lead, *others = scores.observers
    return [
        f"No item of {who(other)} has the name and target of an item of {who(lead)}, so they are "
        "not compared. If they saw the same clips, give the items the same names in both tables."
        for other in others
        if set(items[other]).isdisjoint(items[lead])
    ]


def repeats(scores: Scores) -> list[str]:
    """Say how many trials present a clip to a subject again. None is ever dropped."""
    fixed = scores.trials[~scores.trials["on_track"]]
    count = fixed.duplicated(["subject_code", "condition", "item_code"]).sum()
    if not count:
        return []
    note = (
        f"Trials that repeat a subject, item and condition ({count:,}) are kept as further "
        "presentations. They do not count as further subjects or items."
    )
    if copies := scores.table.astype(str).duplicated().sum():
        note += f" Duplicated rows ({copies:,}), equal in every column, are among them."
    return [note]


def strange_words(scores: Scores, vocabulary: Vocabulary) -> list[str]:
    """Point out what may be a slip of the keyboard, or a spreadsheet's date or error."""
    said, heard = scores.words["target"], scores.words["response"]
    known = said.isin(vocabulary.words)
    strange = {
        "targets hold words that are not in the vocabulary": said[~known & (known.mean() > 0.9)],
        "responses hold words that were never said, which are scored as wrong": heard[
            ~heard.isin([*vocabulary.words, *present(said), ""])
        ],
    }
    return [
        f"Some {fault} ({len(words):,}): {listed(map('“{:.20}”'.format, present(words)), 5)}."
        for fault, words in strange.items()
        if len(words)
    ]


def without_errors(scores: Scores) -> list[str]:
    """Say for whom error consistency is undefined."""
    sums = scores.trials.groupby(["observer", "subject", "condition"])[["right", "words"]].sum()
    perfect = sums[sums["right"] == sums["words"]].reset_index()
    cases = [
        f"{listed(present(rows['condition']))} by "
        + (f"subject {subject} of the {who(observer)}" if observer in PANELS else who(observer))
        for (observer, subject), rows in perfect.groupby(["observer", "subject"])
    ]
    if not cases:
        return []
    more = f"; and so on for {len(cases) - 6:,} more" if len(cases) > 6 else ""
    return [
        f"There were no errors in {'; in '.join(cases[:6])}{more}. Error consistency is undefined "
        "for an observer who makes no errors, so those pairs are left out of it."
    ]
