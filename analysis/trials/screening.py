"""Which trials are analysed, and what a reader should know about them."""

import pandas as pd

from eigenlips.analysis.report.wording import counted, listed, who
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.answers import as_text, respell
from eigenlips.analysis.trials.scored import PANELS, Scores, present
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

_TRUE = ("true", "1", "yes", "y", "t", "x")
_FLAGS = {"timing_faults": "timing_fault", "repeated": "repeated", "edited": "edited"}


def flag(table: pd.DataFrame, column: str) -> pd.Series:
    """Read a column of flags as any program writes them. An absent one is all false."""
    if column not in table:
        return pd.Series(False, index=table.index)
    return pd.Series(respell(as_text(table[column]), str.lower).isin(_TRUE), index=table.index)


def screen(
    table: pd.DataFrame, settings: AnalysisSettings
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the trials to analyse, a table of the subjects, and sentences about them."""
    flags = {name: flag(table, column) for name, column in _FLAGS.items()}
    excluded = flag(table, "excluded")
    kept = ~excluded & ~(flags["timing_faults"] & settings.drop_timing_faults)
    if not kept.any():
        raise InputError("Every trial is excluded, so nothing is left to analyse. Include some.")
    counts = pd.DataFrame(
        {"trials": 1, "analysed": kept, "unanswered": table["response"] == "", **flags}
    )
    keys = [table[name].astype(str) for name in ("observer", "subject")]
    subjects = counts.groupby(keys).sum()
    subjects["excluded"] = excluded.groupby(keys).all()
    if "finished" in table:
        told = flag(table, "finished") | (as_text(table["finished"]) == "")
        subjects["finished"] = told.groupby(keys).all()
    else:
        subjects["finished"] = subjects["trials"] >= subjects["trials"].groupby(
            "observer"
        ).transform("median")
    subjects = subjects.reset_index().query("observer != 'machine'")
    notes = _about(subjects, settings)
    if single := (excluded.sum() - subjects.query("excluded")["trials"].sum()):
        notes.append(f"Further trials marked as excluded ({single:,}) are left out.")
    return table[kept], subjects, notes


def gaps(scores: Scores, planned: list[str]) -> list[str]:
    """Say which observers lack a condition, and which results hold for one subject only."""
    notes = []
    conditions = list(dict.fromkeys([*planned, *present(scores.trials["condition"])]))
    for observer, trials in scores.trials.groupby("observer"):
        sizes = trials.groupby("condition")[["s", "i"]].nunique()
        if missing := [name for name in conditions if name not in sizes.index]:
            notes.append(
                f"There are no trials of {listed(missing)} for {who(observer)}, so nothing that "
                "involves them can be computed."
            )
        if observer in scores.panels and len(alone := sizes.index[sizes["s"] == 1]):
            where = "" if len(alone) == len(sizes) else f" in {listed(alone)}"
            notes.append(
                f"There is only one subject among {who(observer)}{where}, so variation between "
                "subjects cannot be computed. Those intervals and tests allow for items alone, and "
                "hold for this subject, not for others."
            )
        members = trials[trials["group"] != ""].groupby("group")["s"].nunique()
        if observer in scores.panels and len(members) > 1 and (members == 1).any():
            notes.append(
                f"There is only one subject in the group {listed(members.index[members == 1])}, so "
                "its comparisons hold for that subject, not for others like them."
            )
        if len(alone := sizes.index[sizes["i"] == 1]):
            notes.append(
                f"There is only one item in {listed(alone)} for {who(observer)}, so no interval or "
                "test can be computed there."
            )
    return notes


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


def with_groups(
    table: pd.DataFrame, groups: dict[str, tuple[str, ...]]
) -> tuple[pd.DataFrame, list[str]]:
    """Put the people whom the settings list into their groups."""
    if not groups:
        return table, []
    members: dict[str, str] = {}
    for group, subjects in groups.items():
        for subject in subjects:
            if members.setdefault(subject, group) != group:
                raise InputError(f"[analysis] groups has {subject!r} in two groups. Choose one.")
    ids = table["subject"].astype(str).where(table["observer"] == "human")
    known = set(ids.unique())
    absent = [s for subjects in groups.values() for s in subjects if s not in known]
    notes = [f"The groups list {listed(absent)}, of whom there are no trials."] if absent else []
    return table.assign(group=ids.map(members).fillna("")), notes


def _about(subjects: pd.DataFrame, settings: AnalysisSettings) -> list[str]:
    notes = []
    if len(excluded := subjects.query("excluded")):
        notes.append(f"Excluded from every result: {listed('subject ' + excluded['subject'])}.")
    included = subjects.query("not excluded")
    if len(short := included.query("not finished")):
        names = [f"subject {s.subject} ({s.trials} trials)" for s in short.itertuples()]
        notes.append(f"Unfinished, and included with the trials that they did: {listed(names)}.")
    fate = "left out" if settings.drop_timing_faults else "included"
    sentences = {
        "timing_faults": f"had a timing fault, and are {fate}",
        "repeated": "were shown again after an interruption, and are included",
        "edited": "were edited after the sitting, and are taken as they now stand",
        "unanswered": "have an empty response, which is scored as wrong",
    }
    for observer, own in included.groupby("observer"):
        for column, sentence in sentences.items():
            if count := own[column].sum():
                total = counted(own["trials"].sum(), "trial")
                notes.append(f"Of {total} by {who(observer)}, {count:,} {sentence}.")
    return notes
