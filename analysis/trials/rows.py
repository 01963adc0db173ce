"""A trial table while it is being read: its rows, its options, and the questions about them."""

import copy
from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import Cells, Mask, as_numbers
from eigenlips.analysis.trials.options import COLUMN, Reading, RowError, options_of, question
from eigenlips.errors import InputError
from eigenlips.storage.tables import TRIAL_COLUMNS, column_name

NOTES = "eigenlips_notes"
"""The key in a table's ``attrs`` of the sentences on what was left out as it was read."""

_SHOWN = ("subject", "condition", "item", "target", "response", "correct")


class Rows:
    """Some rows of a table. ``rows["target"]`` gets or sets a column's `Cells`.

    A column that the table lacks is empty. The table itself is never changed.

    Parameters
    ----------
    table : DataFrame
    given : mapping, optional
        Options, in place of those that the table carries.

    Attributes
    ----------
    options : dict of str to str
        ``--same subject`` is kept as ``{"spellings:subject": "same"}``.
    notes : list of str
        Sentences on what was left out. Rows that are taken from these share them.
    """

    def __init__(self, table: pd.DataFrame, given: Mapping[str, str] | None = None) -> None:
        self.table = table
        self.options = options_of(table, given or {})
        self.notes: list[str] = list(table.attrs.get(NOTES, ()))
        self.places = np.arange(len(table))
        self._cells: dict[str, Cells] = {}
        self._changed: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self.places)

    def __contains__(self, name: str) -> bool:
        return name in self.table or name in self._changed

    def __getitem__(self, name: str) -> Cells:
        if name not in self._cells:
            self._cells[name] = self.written(name)
        return self._cells[name]

    def __setitem__(self, name: str, cells: Cells) -> None:
        self._cells[name], self._changed[name] = cells, None

    @property
    def factors(self) -> list[str]:
        """The columns that the user has named as factors."""
        return self.options["factors"].split("|") if "factors" in self.options else []

    def written(self, name: str) -> Cells:
        """Return a column as the table has it."""
        if name not in self.table:
            return Cells(np.zeros(len(self), np.int64), [""])
        cells = Cells.of(self.table[name])
        return cells if len(self) == len(self.table) else cells[self.places]

    def fill(self, name: str, text: str) -> None:
        """Give every row the same text in a column."""
        self[name] = Cells(np.zeros(len(self), np.int64), [text])

    def text_columns(self) -> list[str]:
        """Return the names of the columns that are not numbers or flags."""
        return [name for name, kind in self.table.dtypes.items() if kind.kind == "O"]

    def equal_to(self, name: str, *others: str) -> Mask:
        """Return the rows whose cell is in one of some other columns too, as after ``--column``."""
        cells = self[name].each(str)
        return np.asarray(np.any([cells == self[other].each(str) for other in others], axis=0))

    def column(self, name: str, option: str) -> str:
        """Return the column that an option names."""
        if column_name(name) not in self:
            columns = listed(map(str, self.table.columns), 40)
            raise InputError(f"{option} names {name!r}, but the columns are {columns}. Use one.")
        return column_name(name)

    def take(self, rows: Mask) -> Self:
        """Return some of the rows."""
        if rows.all():
            return self
        taken = copy.copy(self)
        taken.places, taken._changed = self.places[rows], dict(self._changed)
        taken._cells = {name: cells[rows] for name, cells in self._cells.items()}
        return taken

    def leave_out(self, rows: Mask, what: str) -> Self:
        """Return the other rows, and note how many these were."""
        if rows.any():
            self.notes.append(f"{what} ({rows.sum():,}) are left out.")
        return self.take(~rows)

    def frame(self, *, categories: bool = True) -> pd.DataFrame:
        """Return the rows as a table with the options. Our own columns may be `categories`."""
        if self.options:
            self.fill(COLUMN, " ".join(map("=".join, sorted(self.options.items()))))
        table = self.table if len(self) == len(self.table) else self.table.take(self.places)
        first = [name for name in TRIAL_COLUMNS if name in self]
        columns = {name: table[name].array for name in table}
        for name in self._changed:
            if name not in (*TRIAL_COLUMNS, "group"):
                values = as_numbers(pd.Series(self[name].texts, dtype=str)).array
                columns[name] = values.take(self[name].codes)
            elif categories:
                columns[name] = self[name].categorical()
            else:
                columns[name] = pd.array(self[name].each(str), "str")
        in_order = {name: columns[name] for name in (*first, *columns)}
        return pd.DataFrame(in_order, table.index, copy=False)

    def describe(self, rows: Mask) -> str:
        """Say where the first of some rows is, and what it holds as it was written."""
        place = self.table.index[self.places[rows.argmax()]]
        cells = {name: self.written(name).first(rows) for name in _SHOWN}
        shown = ", ".join(f"{name} {cell[:60]!r}" for name, cell in cells.items() if cell)
        return f"{place if isinstance(place, str) else f'Row {place}'} ({shown})"

    def error(self, rows: Mask, problem: str, *readings: Reading) -> RowError:
        """Return the error that shows the first of some rows, and names the ways to read it."""
        problem = f"{self.describe(rows)} {problem}"
        return question(problem, *readings) if readings else RowError(problem)
