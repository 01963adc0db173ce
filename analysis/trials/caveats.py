"""What a reader should know about the trials that are analysed."""

from itertools import compress

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed, who
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.groups import Groups
from eigenlips.analysis.trials.scored import PANELS, Scores
from eigenlips.vocabulary import Vocabulary


def gaps(scores: Scores, planned: list[str]) -> list[str]:
    """Say which observers lack a condition, and which results hold for one subject only."""
    notes = []
    trials = scores.trials
    conditions = list(dict.fromkeys([*planned, *present(trials["condition"])]))
    # A track gives only some levels, and those to some subjects, so it counts as one condition.
    on_track = trials["on_track"].to_numpy()
    if on_track.any():
        series = np.where(on_track, scores.column("track").each(str), trials["condition"])
        trials = trials.assign(condition=pd.Categorical(series))
    cells, groups = Groups(trials, "observer", "condition"), Groups(trials, "observer", "group")
    subjects, items = (cells.distinct(trials[code]) for code in ("subject_code", "item_code"))
    members = groups.distinct(trials["subject_code"])
    has_tracks = set(present(trials["observer"][on_track]))
    for observer in scores.observers:
        own = {name: k for k, (whose, name) in enumerate(cells.keys) if whose == observer}
        missing = [name for name in conditions if name not in own]
        if missing and observer not in has_tracks:
            notes.append(
                f"There are no trials of {listed(missing)} for {who(observer)}, so nothing that "
                "involves them can be computed."
            )
        if observer in PANELS and (alone := [name for name in own if subjects[own[name]] == 1]):
            where = "" if len(alone) == len(own) else f" in {listed(alone)}"
            notes.append(
                f"There is only one subject among {who(observer)}{where}, so variation between "
                "subjects cannot be computed. Those intervals and tests allow for items alone, and "
                "hold for this subject, not for others."
            )
        named = {g: k for k, (whose, g) in enumerate(groups.keys) if whose == observer and g}
        alone = [group for group in named if members[named[group]] == 1]
        if observer in PANELS and len(named) > 1 and alone:
            notes.append(
                f"There is only one subject in the group {listed(alone)}, so "
                "its comparisons hold for that subject, not for others like them."
            )
        if alone := [name for name in own if items[own[name]] == 1]:
            notes.append(
                f"There is only one item in {listed(alone)} for {who(observer)}, so no interval or "
                "test can be computed there."
            )
    return notes + _unshared_items(scores)


def _unshared_items(scores: Scores) -> list[str]:
    items, rows = scores.trials["item_code"].to_numpy(), Groups(scores.trials, "observer").rows()
    lead, *others = scores.observers
    return [
        f"No item of {who(other)} has the name and target of an item of {who(lead)}, so they are "
        "not compared. If they saw the same clips, give the items the same names in both tables."
        for other in others
        if not np.isin(items[rows[other]], items[rows[lead]]).any()
    ]


def repeats(scores: Scores) -> list[str]:
    """Say how many trials present a clip to a subject again. None is ever dropped."""
    showings = Groups(scores.trials, "subject_code", "condition", "item_code")
    count = int(np.maximum(showings.sums(~scores.trials["on_track"]) - 1, 0).sum())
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
    cells = Groups(scores.trials, "observer", "subject", "condition")
    errors = cells.sums(scores.trials["words"] - scores.trials["right"])
    perfect: dict[tuple[str, str], list[str]] = {}
    for observer, subject, condition in compress(cells.keys, errors == 0):
        perfect.setdefault((observer, subject), []).append(condition)
    cases = [
        f"{listed(conditions)} by "
        + (f"subject {subject} of the {who(observer)}" if observer in PANELS else who(observer))
        for (observer, subject), conditions in perfect.items()
    ]
    if not cases:
        return []
    more = f"; and so on for {len(cases) - 6:,} more" if len(cases) > 6 else ""
    return [
        f"There were no errors in {'; in '.join(cases[:6])}{more}. Error consistency is undefined "
        "for an observer who makes no errors, so those pairs are left out of it."
    ]
