"""Rows that may be meant to be left out, in a table that has no flag for that."""

import re
from collections.abc import Iterator

from eigenlips.analysis.trials.cells import Mask, is_empty
from eigenlips.analysis.trials.flags import flag_of, says
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.selection import our_rows
from eigenlips.storage.tables import TRIAL_COLUMNS
from eigenlips.vocabulary import fold

_NAMED_FOR_BAD_ROWS = re.compile(
    r".*(exclu(d|sion)|ausschluss).*"
    r"|(is_?)?(reject(ed)?|discard(ed)?|drop|removed?|invalid|outlier)(_trial)?\??"
)
_NAMED_FOR_GOOD_ROWS = re.compile(r"(is_?)?(keep|valid|usable)(_trial)?\??")
_VERDICTS = {"exclude", "excluded", "rejected", "survey preview"}  # the last is Qualtrics'


def check_exclusions(rows: Rows) -> None:
    """Ask about a column whose name, or whose text in some rows, suggests leaving them out."""
    if not {"excluded", "included"}.isdisjoint(map(flag_of, rows.table.columns)):
        return
    for column, hinted in _hints(rows):
        hinted &= ~our_rows(rows)
        if hinted.any() and not hinted.all():
            cell, others = rows[column].first(hinted), rows[column][~hinted].texts
            choice = f"{column}={others[0]}" if len(others) == 1 else f"{column}!={cell}"
            raise rows.error(
                hinted,
                f"has {cell!r} for {column}, so it may be meant to be left out.",
                ("where", choice, "It is left out, with the rows like it."),
                ("column", "excluded=none", "No row is excluded."),
            )


def _hints(rows: Rows) -> Iterator[tuple[str, Mask]]:
    texts = rows.text_columns()
    for column in rows.table.columns:
        if column in (*TRIAL_COLUMNS, *rows.factors):
            continue
        if _NAMED_FOR_BAD_ROWS.fullmatch(str(column)):
            yield column, ~rows[column].holds(is_empty) & ~says(rows, column, False)
        elif _NAMED_FOR_GOOD_ROWS.fullmatch(str(column)):
            yield column, says(rows, column, False)
        elif column in texts and (hinted := rows[column].holds(_is_verdict)).any():
            yield column, hinted & ~rows["target"].holds(_is_verdict)


def _is_verdict(text: str) -> bool:
    return fold(text) in _VERDICTS
