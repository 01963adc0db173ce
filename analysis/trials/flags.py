"""Columns that say yes or no."""

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import MISSING_OR_WORD, NOTHING, Mask, categorize, holds
from eigenlips.analysis.trials.options import describe_row, question
from eigenlips.tables import parse_number
from eigenlips.vocabulary import fold

# As people type them, and as Excel writes them in other languages.
_TRUE = "true t yes y x ja oui si sí sim wahr vrai verdadero verdadeiro vero waar sant sann sand"
_FALSE = "false f no n nein non nee nej não falsch faux falso onwaar falskt usann falsk"
_WORDS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_WORDS_OF_COLUMN = {
    "correct": {"correct": True, "right": True, "incorrect": False, "wrong": False},
    "excluded": {"excluded": True, "exclude": True, "included": False, "include": False},
    "practice": {"practice": True},
}
_EMPTY = {fold(text) for text in NOTHING | MISSING_OR_WORD}


def truth(text: str, column: str) -> bool | None:
    """Return what a cell of a column of flags says, or None if it is neither yes nor no."""
    if (number := parse_number(text)) in (0, 1):
        return number == 1
    return _WORDS.get(fold(text), _WORDS_OF_COLUMN.get(column, {}).get(fold(text)))


def is_empty(text: str) -> bool:
    """Return whether a flag says nothing."""
    return text.lower() in _EMPTY


def says(table: pd.DataFrame, column: str, answer: bool) -> Mask:
    """Return which rows have this answer in a column of flags. An absent column says nothing."""
    if column not in table:
        return np.zeros(len(table), bool)
    if table[column].dtype == bool:
        return np.asarray(table[column].to_numpy() == answer)
    cells = pd.Series(categorize(table[column]))
    return holds(cells, lambda text: truth(text, column) is answer)


def flag(table: pd.DataFrame, column: str) -> Mask:
    """Return which rows are flagged, and stop at a cell that is not yes, no or empty."""
    if column not in table or table[column].dtype == bool:
        return says(table, column, True)
    cells = pd.Series(categorize(table[column]))
    unclear = holds(cells, lambda text: truth(text, column) is None and not is_empty(text))
    if unclear.any():
        first, *others = cells[unclear].unique()
        readings = [
            ("true", f"{column}={first}", f"It means that {column} is true."),
            ("false", f"{column}={first}", f"It means that {column} is false."),
        ]
        if others:
            more = ", ".join(map(repr, others[:5]))
            readings.append(("true", f"{column}=*", f"Any other text is true too: {more}."))
        raise question(
            f"{describe_row(table, unclear)} has {first!r} for {column}, which is not yes or no.",
            readings,
        )
    return holds(cells, lambda text: truth(text, column))
