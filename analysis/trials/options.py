"""The options that settle how a table is read, and the question that asks for one.

The options travel in a column of the table. So every function reads the table in the same way,
and ``trials.csv`` reads back with no option.
"""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import Mask
from eigenlips.errors import InputError
from eigenlips.tables import column_name
from eigenlips.vocabulary import Vocabulary

COLUMN = "eigenlips_options"
NOTES = "eigenlips_notes"
"""The key in a table's ``attrs`` of the sentences on what was left out as it was read."""

CHOICES = {
    "scoring": ("position", "keywords", "whole", "correct"),
    "numerals": ("digits", "whole", "padded"),
    "groups": ("between", "within"),
    "practice": ("drop", "keep"),
    "repeats": ("keep",),
    "buttons": ("none", "named"),
    "spellings": ("same", "distinct"),
}
_SHOWN = ("subject", "condition", "item", "target", "response", "correct")

Pairs = Mapping[str, object] | Sequence[str] | str
"""``{"a": "b"}``, ``{"a": ["b", "c"]}``, ``"a=b"`` or ``["a=b", "a=c"]``."""


class RowError(InputError):
    """An error whose message says where in which table it is."""


@dataclass(frozen=True)
class Options:
    """What the user has said of a table.

    Attributes
    ----------
    chosen : dict of str to str
        The value of each option that was given. ``--same subject`` is kept as
        ``{"spellings:subject": "same"}``.
    """

    chosen: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in self.chosen.items():
            if name == "factors":
                continue
            allowed = CHOICES.get(name.partition(":")[0])
            if allowed is None:
                raise InputError(f"The column {COLUMN} names {name!r}, which is no option.")
            if value not in allowed:
                raise InputError(f"{name} is {value!r}, but must be one of {', '.join(allowed)}.")

    @classmethod
    def of(cls, table: pd.DataFrame, given: Mapping[str, str] | None = None) -> Self:
        """Return the options that a table carries, with those that are `given` in their place."""
        given = given or {}
        chosen: dict[str, str] = {}
        for cell in table[COLUMN].dropna().unique() if COLUMN in table else ():
            for name, value in split_pairs(str(cell).split(), COLUMN):
                if name not in given and chosen.setdefault(name, value) != value:
                    raise InputError(
                        f"Some trials were read with {name}={chosen[name]}, and others with "
                        f"{name}={value}. Give that option again, for all of them."
                    )
        return cls(chosen | dict(given))

    def __getitem__(self, name: str) -> str | None:
        return self.chosen.get(name)

    @property
    def factors(self) -> list[str]:
        """The columns that were named as factors."""
        return self.chosen["factors"].split("|") if "factors" in self.chosen else []

    def spellings(self, column: str) -> str | None:
        """Return ``same``, ``distinct``, or None if neither was said of this column."""
        return self[f"spellings:{column}"]

    def record(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table, carrying these options."""
        if not self.chosen:
            return table
        text = " ".join(f"{name}={value}" for name, value in sorted(self.chosen.items()))
        return table.assign(**{COLUMN: text})


def implied_options(settings: AnalysisSettings, vocabulary: Vocabulary) -> dict[str, str]:
    """Return the options that the settings and the vocabulary stand for."""
    options: dict[str, str] = {}
    if settings.scoring or vocabulary.open:
        options["scoring"] = settings.scoring or "keywords"
    if vocabulary.is_as_written:
        options["spellings:target"] = "distinct"
    return options


def existing_column(table: pd.DataFrame, name: str, option: str) -> str:
    """Return the column that an option names."""
    if column_name(name) not in table:
        raise InputError(
            f"{option} names {name!r}, but the columns are {listed(table.columns, 40)}. Use one."
        )
    return column_name(name)


def split_pairs(given: Pairs | None, option: str) -> list[tuple[str, str]]:
    """Return an option's (name, value) pairs, from any of the forms of `Pairs`."""
    if isinstance(given, Mapping):
        return [
            (str(name), str(value))
            for name, values in given.items()
            for value in (values if isinstance(values, list | tuple | set) else [values])
        ]
    pairs = []
    for text in [given] if isinstance(given, str) else given or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise InputError(f"{option} has {text!r}. Write NAME=VALUE, with an equals sign.")
        pairs.append((name.strip(), value.strip()))
    return pairs


def describe_row(table: pd.DataFrame, rows: Mask | int) -> str:
    """Say where a row is, and what it holds. Of a mask, the first row is taken."""
    row = rows if isinstance(rows, int) else int(np.argmax(rows))
    place = table.index[row]
    cells = {name: table[name].iloc[row] for name in _SHOWN if name in table}
    shown = ", ".join(f"{name} {str(cell)[:60]!r}" for name, cell in cells.items() if str(cell))
    return f"{place if isinstance(place, str) else f'Row {place}'} ({shown})"


def typed(option: str, value: str = "") -> str:
    """Write an option as it is to be typed in a shell."""
    if not value:
        return f"--{option}"
    if re.fullmatch(r"([\w=.,:/@+-]|!=)+", value):
        return f"--{option} {value}"
    if re.search(r"""["$`\\]|!(?!=)""", value):
        return f"--{option} {shlex.quote(value)}"
    return f'--{option} "{value}"'  # the one quote that Windows knows too


def question(problem: str, readings: Iterable[tuple[str, str, str]]) -> RowError:
    """Return the error that stops at an ambiguity.

    Parameters
    ----------
    problem : str
        Sentences that show the line, and say what is unclear.
    readings : iterable of (str, str, str)
        For each way of reading it: an option, its value, and what that means.

    Returns
    -------
    RowError
        With a line for each reading, and a note that only Python's traceback shows.
    """
    lines, keywords = [], []
    for option, value, meaning in readings:
        lines.append(f"  {typed(option, value)}\n      {meaning}")
        keyword = "columns" if option == "column" else option.replace("-", "_")
        keywords.append(f"{keyword}={value or True!r}")
    error = RowError("\n".join([f"{problem} Add one of these options:", *lines]))
    error.add_note(f"In Python: read_trials(file_or_data_frame, {' or '.join(keywords)})")
    return error
