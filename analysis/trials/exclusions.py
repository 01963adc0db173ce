"""Rows that may be meant to be left out, though no flag of ours says so."""

import re
from collections.abc import Iterator

import numpy as np

from eigenlips.analysis.trials.cells import Mask, anywhere_in, is_empty
from eigenlips.analysis.trials.flags import flag_of, says
from eigenlips.analysis.trials.options import Reading
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.selection import our_rows
from eigenlips.storage.tables import TRIAL_COLUMNS
from eigenlips.vocabulary import fold

_NAMED_FOR_BAD_ROWS = re.compile(
    r".*(exclu(d|sion)|ausschluss).*"
    r"|(is_?)?(reject(ed)?|discard(ed)?|drop|removed?|invalid|outlier)(_trial)?\??"
)
_NAMED_FOR_GOOD_ROWS = re.compile(r"(is_?)?(keep|valid|usable)(_trial)?\??")
_VERDICT = re.compile(r"excluded?|rejected|survey preview", re.IGNORECASE)  # the last is Qualtrics'
_CATCH = re.compile(
    r"(is[_.]?)?(catch|att(entio)?n[ _-]?check)([ _-]?trials?)?\??|attention[ _-]?trials?",
    re.IGNORECASE,
)


def check_exclusions(rows: Rows) -> None:
    """Ask about a column whose name, or whose text in some rows, suggests leaving them out."""
    if not {"excluded", "included"}.isdisjoint(map(flag_of, rows.table.columns)):
        return
    for column, hinted in _hints_of_exclusion(rows):
        if hinted.any() and not hinted.all():
            raise rows.error(
                hinted,
                f"has {rows[column].first(hinted)!r} for {column}, so it may be meant to be left "
                "out.",
                _leaving_out(rows, column, hinted),
                ("column", "excluded=none", "No row is excluded."),
            )


def check_catch_trials(rows: Rows) -> None:
    """Ask about catch trials that would be pooled with the other trials of a condition."""
    for column in _further_columns(rows):
        if _CATCH.fullmatch(str(column)):
            catch = says(rows, column, True)
        else:
            catch = _marked(rows, column, _CATCH)
        if not catch.any():
            continue
        pooled = catch & anywhere_in(rows["condition"].codes, ~catch) & ~our_rows(rows)
        if pooled.any():
            raise rows.error(
                pooled,
                f"has {rows[column].first(pooled)!r} for {column}, so it may be a catch trial "
                "among the trials of its condition.",
                _leaving_out(rows, column, catch),
                ("factor", column, "Such rows are analysed, as conditions of their own."),
            )


def _further_columns(rows: Rows) -> list[str]:
    return [name for name in rows.table.columns if name not in (*TRIAL_COLUMNS, *rows.factors)]


def _hints_of_exclusion(rows: Rows) -> Iterator[tuple[str, Mask]]:
    for column in _further_columns(rows):
        if _NAMED_FOR_BAD_ROWS.fullmatch(str(column)):
            hinted = ~rows[column].holds(is_empty) & ~says(rows, column, False)
        elif _NAMED_FOR_GOOD_ROWS.fullmatch(str(column)):
            hinted = says(rows, column, False)
        else:
            hinted = _marked(rows, column, _VERDICT)
        # A column that was given as the condition, such as a cue's validity, is no hint.
        if hinted.any() and not rows.equal_to(column, "condition").all():
            yield column, hinted & ~our_rows(rows)


def _marked(rows: Rows, column: str, mark: re.Pattern[str]) -> Mask:
    """Return the rows with a mark in a column, unless it is a word that is said or typed."""
    if rows.table[column].dtype.kind != "O":
        return np.zeros(len(rows), bool)
    marked = rows[column].holds(mark.fullmatch)
    if marked.any():
        said = {fold(text) for text in rows["target"].texts}
        marked &= rows[column].holds(lambda text: fold(text) not in said)
        marked &= ~rows.equal_to(column, "item", "response")
    return marked


def _leaving_out(rows: Rows, column: str, hinted: Mask) -> Reading:
    cell, others = rows[column].first(hinted), rows[column][~hinted].texts
    choice = f"{column}={others[0]}" if len(others) == 1 else f"{column}!={cell}"
    return "where", choice, "It is left out, with the rows like it."
