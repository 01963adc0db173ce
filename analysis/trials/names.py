"""Which subjects, conditions, groups and items are the same ones."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import Cells, combinations, first_rows, is_numeral
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.selection import our_rows
from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.vocabulary import fold

PANELS = ("human", "simulated")
"""The observers that are samples of subjects. Every other observer is one machine."""

_PLAIN = re.compile(r"[a-z]*([1-9][0-9]*)?")
_LEADING_ZEROS = re.compile(r"(?<![0-9.,])0+(?=[0-9])")
_AFTER_A_LETTER = re.compile(r"(?<=[a-z])([ _]|-(?=[a-z]))")  # but snr-5 is not snr5
_WORD_FOR_SUBJECT = re.compile(r"^(pp?|s|sub|subj|subject|participant|id|vp)[-#]?(?=[0-9])")
NAMED_FOR_GROUPS = re.compile(
    r"((age|hearing|language|listener|participant|subject)_?)?"
    r"(group|gruppe|groupe|grupo|cohort|population)|hearing_status|site"
)
_DECIMAL = re.compile(r"-?[0-9]+[.,][0-9]+")
_STIMULUS_FILE = re.compile(r"\b([0-9a-f]{16})\.(?:mp4|mkv)\b")


def name_key(name: str) -> str:
    """Drop what a spreadsheet or a typist may change: letter case, spaces and a number's form."""
    if _PLAIN.fullmatch(name):
        return name
    key = " ".join(fold(name).removeprefix("'").replace("−", "-").rstrip(".").split())
    key = key.removeprefix("sub-")  # as BIDS writes a subject
    key = _AFTER_A_LETTER.sub("", key)
    if _DECIMAL.fullmatch(key):
        key = key.replace(",", ".").rstrip("0").removesuffix(".")
    return _LEADING_ZEROS.sub("", key)


def stimulus_in(text: str) -> str:
    """Return the checksum in the name of one of our stimulus files or its export, or else ""."""
    match = _STIMULUS_FILE.search(text)
    return match[1] if match else ""


def one_spelling(
    rows: Rows,
    column: str,
    within: str = "",
    unasked: str = "",
    key: Callable[[str], str] = name_key,
) -> Cells:
    """Join the names that share a `key` and a value of `within`, or ask whether to.

    `unasked` is the answer if the user has given none.
    """
    names, answer = rows[column], rows.options.get(f"spellings:{column}", unasked)
    if answer == "distinct" or len((keys := names.map(key)).texts) == len(names.texts):
        return names
    groups = combinations(keys, rows[within]) if within else keys.codes
    first = first_rows(groups)[groups]
    if (differing := names.codes[first] != names.codes).any() and not answer:
        earlier = np.arange(len(rows)) == first[differing.argmax()]
        raise rows.error(
            earlier,
            f"and {rows.describe(differing)} have {names.first(earlier)!r} and "
            f"{names.first(differing)!r} for {column}, which differ only in how they are written.",
            ("same", column, f"They are one {column}."),
            ("distinct", column, "They are two."),
        )
    return names[first]


def settle_names(rows: Rows, settings: AnalysisSettings) -> None:
    """Check each trial's names, and give each subject, condition and group one spelling."""
    rows["observer"] = rows["observer"].map(lambda name: fold(name) or "human")
    rows["condition"] = rows["condition"].map(_our_spelling)
    _check(rows)
    rows["subject"] = one_spelling(rows, "subject", within="observer", key=_subject_key(rows))
    rows["condition"] = one_spelling(rows, "condition")
    if settings.group_by and rows["observer"].among("human").any():  # only people have groups
        rows["group"] = rows[rows.column(settings.group_by, "[analysis] group_by")]
    if settings.groups:
        rows["group"] = _listed_groups(rows, settings.groups)
    elif "group" in rows:
        rows["group"] = one_spelling(rows, "group")
        _tell_groups_subjects_apart(rows, "group")
    else:
        for column in filter(NAMED_FOR_GROUPS.fullmatch, map(str, rows.table.columns)):
            _tell_groups_subjects_apart(rows, column)


def settle_items(rows: Rows) -> None:
    """Give each item one name. The targets must have been spelled out."""
    if "stim_file" in rows and (is_file := rows["item"].holds(stimulus_in)).any():
        files, names = rows["stim_file"].each(stimulus_in), rows["item"].each(str)
        items = {
            file: name for file, name in zip(files[~is_file], names[~is_file], strict=True) if file
        }
        rows["item"] = rows["item"].map(lambda item: items.get(stimulus_in(item), item))
    has_words = rows.options.get("scoring") != "correct"
    rows["item"] = one_spelling(rows, "item", within="target", unasked="same" if has_words else "")


def _subject_key(rows: Rows) -> Callable[[str], str]:
    """Return a `name_key` that takes ``p1`` for ``1``, if there is a subject ``1`` too.

    A study's own ids are never taken so: it may have a pilot ``p1``.
    """
    keys = {name: name_key(name) for name in rows["subject"].texts}
    numbers = set(filter(is_numeral, keys.values()))
    for name in rows["subject"][~our_rows(rows)].texts if numbers else ():
        if (number := _WORD_FOR_SUBJECT.sub("", keys[name])) in numbers:
            keys[name] = number
    return keys.__getitem__


def _our_spelling(name: str) -> str:
    """Return ``pca5-test`` for ``PCA5-Test``, and any name that may be the user's as it is."""
    folded = fold(name)
    if folded == name or Condition.parse(name) or not re.search("[0-9]|^original$", folded):
        return name
    return folded if Condition.parse(folded) else name


def _check(rows: Rows) -> None:
    for column in ("subject", "condition", "item"):
        is_unused = (
            column == "condition" and "factors" in rows.options and rows[column].texts == [""]
        )
        if "" in rows[column].texts and not is_unused:
            raise rows.error(rows[column].among(""), f"has no {column}. Fill it in.")
    observers = rows["observer"]
    if (unknown := ~observers.among(*PANELS, "machine")).any():
        raise rows.error(
            unknown,
            f"has the observer {observers.first(unknown)!r}. Use human, simulated or machine, and "
            "give a machine's name as its subject.",
        )
    if (misnamed := observers.among("machine") & rows["subject"].among(*PANELS)).any():
        raise rows.error(
            misnamed, "has a machine named as people or simulated observers are. Rename it."
        )


def _listed_groups(rows: Rows, groups: dict[str, tuple[str, ...]]) -> Cells:
    members: dict[str, str] = {}
    for group, subjects in groups.items():
        for subject in subjects:
            if members.setdefault(subject, group) != group:
                raise InputError(f"[analysis] groups has {subject!r} in two groups. Choose one.")
    people = rows["observer"].among("human")
    if absent := sorted(members.keys() - rows["subject"][people].texts):
        rows.notes.append(f"The groups list {listed(absent)}, of whom there are no trials.")
    return Cells.of(pd.Series(rows["subject"].each(members.get)).where(people))


def _tell_groups_subjects_apart(rows: Rows, column: str) -> None:
    """Rename the subjects if one id is in two groups, or ask whether to."""
    answer, grouped = rows.options.get("groups"), rows[column].holds(bool)
    if answer == "within" or not grouped.any():
        return
    members = rows.take(grouped)
    people, groups = combinations(members["observer"], members["subject"]), members[column]
    elsewhere = groups.codes[first_rows(people)[people]] != groups.codes
    if not elsewhere.any():
        return
    if answer is None:
        both = listed(map(repr, groups[people == people[elsewhere.argmax()]].texts))
        raise members.error(
            elsewhere,
            f"has a subject who is in the groups {both}.",
            ("groups", "between", "Each group numbers its own people, so these are different."),
            ("groups", "within", "The same people took part in each group."),
        )
    prefixes = rows[column].each(lambda group: group and f"{group}-")
    rows["subject"] = Cells.of(pd.Series(prefixes + rows["subject"].each(str)))
