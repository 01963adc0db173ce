"""Columns that say yes or no."""

import re
from functools import cache

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import Cells, Mask, is_empty
from eigenlips.analysis.trials.rows import Rows
from eigenlips.storage.tables import parse_number
from eigenlips.vocabulary import fold

# As people type them, and as Excel writes them in other languages.
_TRUE = "true t yes y x ja oui si sí sim wahr vrai verdadero verdadeiro vero waar sant sann sand"
_FALSE = "false f no n nein non nee nej não falsch faux falso onwaar falskt usann falsk"
_WORDS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_OWN_WORDS = {
    "correct": dict.fromkeys(("correct", "right", "richtig", "juste", "✓", "✔"), True)
    | dict.fromkeys(("incorrect", "wrong", "✗", "✘"), False),
    "excluded": {"excluded": True, "exclude": True, "included": False, "include": False},
    "practice": {"practice": True, "test": False, "main": False},
}
_OTHER_NAMES = re.compile(
    r"(is|to)?"
    r"((?P<excluded>excl(ue?|uded?|usion|uido)?|ausschluss|ausgeschlossen)"
    r"|(?P<practice>prac|practi[cs]e|übung)"
    r"|(?P<included>included?))"
    r"(trial|block|subject|participant|flag)?"
)
_ROUND_A_NAME = re.compile(r"\((y_?/|yes_?/|1_?=_?y|yes_?=_?1).*\)|[\W_]")  # Excluded? (y/n)


@cache
def flag_of(column: str) -> str:
    """Return the flag that a column is, as ``isPractice`` is ``practice``, or else its name."""
    match = _OTHER_NAMES.fullmatch(_ROUND_A_NAME.sub("", str(column).lower()))
    return next(flag for flag, text in match.groupdict().items() if text) if match else column


def truth(text: str, column: str) -> bool | None:
    """Return what a cell of a column of flags says, or None if it is neither yes nor no."""
    if (number := parse_number(text)) in (0, 1):
        return number == 1
    return _WORDS.get(fold(text), _OWN_WORDS.get(flag_of(column), {}).get(fold(text)))


def is_unclear(text: str, column: str) -> bool:
    """Return whether a flag's cell is not yes, no or empty."""
    return truth(text, column) is None and not is_empty(text)


def says(table: pd.DataFrame | Rows, column: str, answer: bool) -> Mask:
    """Return which rows have this answer in a column of flags. An absent column says nothing."""
    if column not in table:
        return np.zeros(len(table), bool)
    cells = table[column] if isinstance(table, Rows) else Cells.of(table[column])
    return cells.holds(lambda text: truth(text, column) is answer)


def flagged(rows: Rows, flag: str, answer: bool = True) -> Mask:
    """Return the rows with this answer in any column of a flag. Stop at a cell that is unclear."""
    found = np.zeros(len(rows), bool)
    for column in rows.table.columns:
        if flag_of(column) == flag:
            _ask_if_unclear(rows, column)
            found |= says(rows, column, answer)
    return found


def excluded(rows: Rows) -> Mask:
    """Return the rows that are flagged as excluded, or as not included."""
    return flagged(rows, "excluded") | flagged(rows, "included", False)


def _ask_if_unclear(rows: Rows, column: str) -> None:
    unclear = rows[column].holds(lambda text: is_unclear(text, column))
    if not unclear.any():
        return
    first = rows[column].first(unclear)
    readings = [
        (answer, f"{column}={first}", f"It means that {column} is {answer}.")
        for answer in ("true", "false")
    ]
    if others := [repr(text) for text in rows[column][unclear].texts if text != first][:5]:
        readings.append(
            ("true", f"{column}=*", f"Any other text is true too: {', '.join(others)}.")
        )
    raise rows.error(unclear, f"has {first!r} for {column}, which is not yes or no.", *readings)
