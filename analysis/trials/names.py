"""Which subjects, conditions, groups and items are the same ones."""

import re

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import categorize, holds, respell
from eigenlips.analysis.trials.factors import levels, our_spelling
from eigenlips.analysis.trials.options import Options, RowError, describe_row, question
from eigenlips.analysis.trials.scored import PANELS
from eigenlips.errors import InputError
from eigenlips.vocabulary import fold

_LEADING_ZEROS = re.compile(r"(?<![0-9.,])0+(?=[0-9])")
_DECIMAL = re.compile(r"-?[0-9]+[.,][0-9]+")
STIMULUS_FILE = re.compile(r"\b([0-9a-f]{16})\.(?:mp4|mkv)\b")


def name_key(name: str) -> str:
    """Drop what a spreadsheet or a typist may change: letter case, spaces and a number's form."""
    key = " ".join(fold(name).removeprefix("'").replace("−", "-").split())
    if _DECIMAL.fullmatch(key):
        key = key.replace(",", ".").rstrip("0").removesuffix(".")
    return _LEADING_ZEROS.sub("", key)


def ask_about_spellings(table: pd.DataFrame, column: str, first: int, second: int) -> InputError:
    """Return the question of whether two rows' names in a column are one."""
    names = " and ".join(repr(str(table[column].iloc[row])) for row in (first, second))
    return question(
        f"{describe_row(table, first)} and {describe_row(table, second)} have {names} for "
        f"{column}, which differ only in how they are written.",
        [
            ("same", column, f"They are one {column}."),
            ("distinct", column, "They are two."),
        ],
    )


def settle_names(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Check each trial's names, and give each subject, condition and group one spelling."""
    table = table.assign(
        observer=respell(table["observer"], fold),
        condition=respell(table["condition"], our_spelling),
    )
    _check(table, options)
    table = _one_spelling(table, "subject", options.spellings("subject"), within="observer")
    table = _one_spelling(table, "condition", options.spellings("condition"))
    for factor in table.columns.intersection(options.factors).difference(["condition", "group"]):
        if (values := levels(table[factor])).dtype != float:
            table = table.assign(**{factor: categorize(values)})
            table = _one_spelling(table, factor, options.spellings(factor))
    if "group" in table:
        table = _one_spelling(table, "group", options.spellings("group"))
        table = _subjects_of_groups(table, options)
    return table


def settle_items(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Give each item one name. The targets must have been spelled out."""
    if "stim_file" in table:
        table = _items_of_files(table)
    spellings = options.spellings("item")
    if options["scoring"] != "correct":  # the same words under nearly the same name
        spellings = spellings or "same"
    return _one_spelling(table, "item", spellings, within="target")


def with_groups(
    table: pd.DataFrame, groups: dict[str, tuple[str, ...]], notes: list[str]
) -> pd.DataFrame:
    """Put the people whom the settings list into their groups."""
    if not groups:
        return table
    members: dict[str, str] = {}
    for group, subjects in groups.items():
        for subject in subjects:
            if members.setdefault(subject, group) != group:
                raise InputError(f"[analysis] groups has {subject!r} in two groups. Choose one.")
    people = table["subject"].astype(str).where(table["observer"] == "human")
    known = set(people.unique())
    if absent := [subject for subject in members if subject not in known]:
        notes.append(f"The groups list {listed(absent)}, of whom there are no trials.")
    return table.assign(group=categorize(people.map(members)))


def _check(table: pd.DataFrame, options: Options) -> None:
    has_conditions = not options.factors or holds(table["condition"], bool).any()
    for column in ("subject", "condition", "item") if has_conditions else ("subject", "item"):
        if (empty := holds(table[column], lambda name: not name)).any():
            raise RowError(f"{describe_row(table, empty)} has no {column}. Fill it in.")
    if (unknown := holds(table["observer"], lambda name: name not in (*PANELS, "machine"))).any():
        raise RowError(
            f"{describe_row(table, unknown)} has the observer "
            f"{table['observer'][unknown].iloc[0]!r}. Use human, simulated or machine, and give a "
            "machine's name as its subject."
        )
    machines = holds(table["observer"], lambda name: name == "machine")
    if (misnamed := machines & holds(table["subject"], lambda name: name in PANELS)).any():
        raise RowError(
            f"{describe_row(table, misnamed)} has a machine named as people or simulated "
            "observers are. Rename it."
        )


def _one_spelling(
    table: pd.DataFrame, column: str, spellings: str | None, within: str | None = None
) -> pd.DataFrame:
    """Join the names that share a `name_key` and a value of `within`, or ask whether to."""
    names = table[column].array.categories.tolist()
    if spellings == "distinct" or len(set(map(name_key, names))) == len(names):
        return table
    rows = pd.DataFrame(
        {
            "name": table[column].to_numpy(dtype=object),
            "key": respell(table[column], name_key),
            "scope": table[within].array if within else 0,
        }
    )
    first = rows.groupby(["scope", "key"])["name"].transform("first")
    differing = np.flatnonzero(first != rows["name"])
    if len(differing) and spellings is None:
        row = int(differing[0])
        raise ask_about_spellings(table, column, int(np.argmax(rows["name"] == first[row])), row)
    return table.assign(**{column: categorize(first)})


def _subjects_of_groups(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Tell apart the subjects who have the same id in two groups, or ask whether to."""
    grouped = holds(table["group"], bool)
    person = ["observer", "subject"]
    members = table[grouped].drop_duplicates([*person, "group"])
    again = members.duplicated(person).to_numpy()
    if not again.any() or options["groups"] == "within":
        return table
    if options["groups"] is None:
        subject = members["subject"][again].iloc[0]
        groups = listed(map(repr, members["group"][members["subject"] == subject]))
        raise question(
            f"{describe_row(members, again)} has a subject who is in the groups {groups}.",
            [
                ("groups", "between", "Each group numbers its own people, so these are different."),
                ("groups", "within", "The same people took part in each group."),
            ],
        )
    subjects = table["subject"].astype(str)
    renamed = (table["group"].astype(str) + "-" + subjects).to_numpy()
    return table.assign(subject=categorize(subjects.mask(grouped, renamed)))


def _items_of_files(table: pd.DataFrame) -> pd.DataFrame:
    """Where an item is one of our files, use the name that other rows give that file's item."""
    files = holds(table["item"], STIMULUS_FILE.search)
    if not files.any():
        return table
    named = table.loc[~files, ["stim_file", "item"]].drop_duplicates()
    items = {_stimulus(str(file)): item for file, item in named.to_numpy()}
    return table.assign(item=respell(table["item"], lambda item: items.get(_stimulus(item), item)))


def _stimulus(text: str) -> str:
    match = STIMULUS_FILE.search(text)
    return match[1] if match else text
