"""Subjects' ids that are in several files or sheets: later visits, or other people."""

import re

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import Cells, Mask, first_rows, is_empty
from eigenlips.analysis.trials.names import NAMED_FOR_GROUPS
from eigenlips.analysis.trials.rows import Rows
from eigenlips.numerics.arrays import Integers
from eigenlips.storage.tables import parse_number
from eigenlips.vocabulary import fold

_GROUP_IN_A_NAME = re.compile(
    r"(?<![a-z])"
    r"((?:group|gruppe|groupe|cohort|lab|site|exp|experiment)[ _-]?(?:[0-9]+|[a-z])"
    r"|deaf|hearing|controls?|patients?|young(?:er)?|older|children|adults|(?:non-?)?natives?)"
    r"(?![a-z])"
)
_LASTING_FACTS = ("sex", "gender", "geschlecht", "handedness", "birth_year", "native_language")
_AGES = ("age", "alter")
_READINGS = (
    ("groups", "between", "Each table numbers its own people, so these are different."),
    ("groups", "within", "They are the same people."),
)


def settle_shared_ids(rows: Rows, tables: Cells, answer: str | None) -> None:
    """Take an id in several `tables` for one person, but ask if anything suggests two.

    The `answer` is that of ``--groups``. Where a column names groups, that column decides instead.
    """
    group_columns = filter(NAMED_FOR_GROUPS.fullmatch, map(str, rows.table.columns))
    if answer == "within" or any(len(set(rows[name].texts) - {""}) > 1 for name in group_columns):
        return
    is_person = rows["observer"].holds(lambda name: fold(name) in ("human", ""))
    is_person &= ~rows["subject"].holds(is_empty)
    shared = _differs(rows, tables, is_person)
    if not shared.any():
        return
    groups = _own_words(tables, _GROUP_IN_A_NAME)
    in_two_groups = _differs(rows, groups, is_person)
    if answer == "between":
        labels = groups if in_two_groups.any() else _own_words(tables, re.compile(r"[^\W_]+"))
        prefixes = np.where(is_person, labels.each(lambda label: label and f"{label}-"), "")
        rows["subject"] = Cells.of(pd.Series(prefixes + rows["subject"].each(str)))
        return
    if in_two_groups.any():
        problem = "has a subject who is in another table too, whose name suggests another group."
        raise rows.error(in_two_groups, problem, *_READINGS)
    for column in filter(rows.__contains__, (*_LASTING_FACTS, *_AGES)):
        if (changed := _changed(rows, column, is_person) & shared).any():
            problem = f"has a subject who is in another table too, with another {column}."
            raise rows.error(changed, problem, *_READINGS)
    ids = listed(rows["subject"][shared].texts, 5)
    rows.notes.append(
        f"A subject who is in several files or sheets ({ids}) is taken as one person. If each "
        "numbers its own people, give --groups between."
    )


def _first_of_subject(rows: Rows, chosen: Mask) -> Integers:
    """Return, for each of the `chosen` rows, the first of them that has its subject."""
    subjects = rows["subject"].codes[chosen]
    return np.asarray(np.flatnonzero(chosen)[first_rows(subjects)[subjects]])


def _differs(rows: Rows, cells: Cells, chosen: Mask) -> Mask:
    """Return those `chosen` rows whose cell is not that of their subject's first."""
    differs = np.zeros(len(rows), bool)
    differs[chosen] = cells.codes[chosen] != cells.codes[_first_of_subject(rows, chosen)]
    return differs


def _changed(rows: Rows, column: str, is_person: Mask) -> Mask:
    """Return the rows that contradict a fact about their subject. A birthday may have passed."""
    told = is_person & ~rows[column].holds(is_empty)
    if column not in _AGES:
        return _differs(rows, rows[column].map(fold), told)
    ages = rows[column].each(parse_number, float)
    changed = np.zeros(len(rows), bool)
    changed[told] = abs(ages[told] - ages[_first_of_subject(rows, told)]) > 1
    return changed


def _own_words(tables: Cells, word: re.Pattern[str]) -> Cells:
    """Return the words of each table's name, without those that all begin or end with."""
    words = {name: word.findall(name.lower()) for name in tables.texts}
    for end in (0, -1):
        while all(words.values()) and len({own[end] for own in words.values()}) == 1:
            for own in words.values():
                del own[end]
    return tables.map(lambda name: "-".join(words[name]))
