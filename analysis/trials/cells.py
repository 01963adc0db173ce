"""A column of a trial table as text, and the cells that stand for nothing."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.numerics.arrays import Integers
from eigenlips.storage.tables import parse_number

NOTHING = frozenset({"", "n/a", "N/A", "#N/A", "<NA>", "-", "."})
"""Cells that are never a word."""
MISSING_OR_WORD = frozenset({"NA", "NaN", "nan", "None", "null", "NULL", "undefined"})
"""How R, pandas, PsychoPy and jsPsych write a missing value. Each is a word in some language."""

_EMPTY = {text.lower() for text in NOTHING | MISSING_OR_WORD}
_NUMBER = re.compile(r"[-−]?((0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+]?[0-9]+)?|inf)")
_WHOLE_NUMBER = re.compile(r"[-−]?[0-9]+")
_THOUSANDS = re.compile(r"[-−]?[1-9][0-9]{0,2},[0-9]{3}")
_FEW = 50_000  # combinations, which are quicker to mark off than to hash

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of text. Each rule looks once at each different text, however many rows have it.

    Attributes
    ----------
    codes : ndarray of int, shape (n_rows,)
        Each row's place in `texts`.
    texts : list of str
        The different texts that the rows have: sorted, unless `in_order` says otherwise.
    """

    codes: Integers
    texts: list[str]

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Read any column: a missing cell is "", and ``317.0`` is ``317``."""
        codes, values = column.array.factorize()
        texts = [str(value).strip() for value in values.tolist()]
        texts = [_whole(text) if text.endswith(".0") else text for text in texts]
        return cls.coded(codes, [*texts, ""] if (codes < 0).any() else texts)  # -1 picks the last

    @classmethod
    def coded(cls, codes: Integers, texts: Sequence[str]) -> Self:
        """Take each row's place among some texts, which may repeat."""
        places = {text: place for place, text in enumerate(sorted(set(texts)))}
        return cls(np.array([places[text] for text in texts], np.int64)[codes], list(places))

    def __getitem__(self, rows: Mask | Integers) -> Self:
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        return type(self)((used.cumsum() - 1)[codes], [self.texts[n] for n in np.flatnonzero(used)])

    def map(self, spell: Callable[[str], str]) -> Self:
        """Return the column with each text spelled anew."""
        spelled = list(map(spell, self.texts))
        return self if spelled == self.texts else self.coded(self.codes, spelled)

    def each(self, function: Callable[[str], Any], dtype: type = object) -> NDArray[Any]:
        """Return a function's value for each row."""
        return np.fromiter(map(function, self.texts), dtype, len(self.texts))[self.codes]

    def holds(self, test: Callable[[str], object]) -> Mask:
        """Return which rows pass a test."""
        passed = np.fromiter(map(test, self.texts), bool, len(self.texts))
        return passed[self.codes] if passed.any() else np.zeros(len(self.codes), bool)

    def among(self, *texts: str) -> Mask:
        """Return which rows have one of these texts."""
        return self.holds(frozenset(texts).__contains__)

    def first(self, rows: Mask) -> str:
        """Return the text in the first of some rows."""
        return self.texts[int(self.codes[rows.argmax()])]

    def in_order(self, texts: list[str]) -> Self:
        """Return the same column, with its texts in another order."""
        places = {text: place for place, text in enumerate(texts)}
        return type(self)(self.each(places.__getitem__, np.int64), texts)

    def categorical(self) -> pd.Categorical:
        """Return the column for a data frame."""
        dtype = pd.CategoricalDtype(pd.Index(self.texts, dtype=object))
        return pd.Categorical.from_codes(self.codes, dtype=dtype, validate=False)


def combinations(*columns: Cells) -> Integers:
    """Number the combinations of some columns' texts from 0, in their order."""
    return numbered(*(column.codes for column in columns))


def numbered(*columns: Integers) -> Integers:
    """Number the combinations of some columns' codes from 0, in their order, with none unused."""
    codes, possible = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        n_values = int(column.max(initial=0)) + 1
        codes *= n_values
        codes += column
        possible *= n_values
        if possible > max(10 * len(codes), _FEW):
            codes, distinct = pd.factorize(codes, sort=True)
            possible = len(distinct)
    is_used = np.zeros(possible, bool)
    is_used[codes] = True
    if is_used.all():
        return codes
    numbers = np.zeros(possible, np.int64)
    numbers[is_used] = np.arange(np.count_nonzero(is_used))
    return numbers[codes]


def first_rows(codes: Integers) -> Integers:
    """Return the first row that has each code."""
    first = np.zeros(codes.max(initial=-1) + 1, np.int64)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first


def anywhere_in(groups: Integers, rows: Mask) -> Mask:
    """Return the rows whose group, such as their subject, has one of these `rows`."""
    return np.asarray(np.bincount(groups, rows)[groups] > 0)


def present(column: pd.Series) -> list[str]:
    """Return the categories that a data frame's column holds, in their order."""
    names = column.array.categories.tolist()
    return [names[code] for code in np.flatnonzero(np.bincount(column.array.codes))]


def categorize(column: pd.Series) -> pd.Categorical:
    """Return any column of a data frame as categories of text, as `Cells.of` reads it."""
    return Cells.of(column).categorical()


def as_numbers(column: pd.Series) -> pd.Series:
    """Return a column of text as numbers, if each cell plainly is one or is empty."""
    texts = set(column.dropna().unique().tolist()) - NOTHING - MISSING_OR_WORD
    if not texts or not all(map(_NUMBER.fullmatch, texts)):
        return column
    commas = [text for text in texts if "," in text]
    if commas and all(map(_THOUSANDS.fullmatch, commas)):  # 1,234 may be a thousand or one
        return column
    numbers = column.map({text: parse_number(text) for text in texts}).astype(float)
    return numbers.astype("Int64") if all(map(_WHOLE_NUMBER.fullmatch, texts)) else numbers


def is_empty(text: str) -> bool:
    """Return whether a cell says nothing, unless it is a word."""
    return text.lower() in _EMPTY


def missing_values(texts: Collection[str], words: Collection[str]) -> set[str]:
    """Return those of a column's texts that stand for an empty cell.

    ``null`` is a word if it is one of `words`, or if the column has other single words in lower
    case. So is ``NA`` among words in capitals, and ``None`` among capitalised words.
    """
    missing = set(NOTHING.intersection(texts))
    if doubtful := MISSING_OR_WORD.intersection(texts).difference(words):
        cases = {_case(text) for text in texts if text.isalpha() and text not in MISSING_OR_WORD}
        missing |= {text for text in doubtful if _case(text) not in cases}
    return missing


def is_numeral(text: str) -> bool:
    """Return whether a text is made of the digits 0 to 9 alone."""
    return text.isascii() and text.isdigit()


def in_natural_order(name: str) -> str:
    """Return a key that puts 2 before 10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), name)


def _whole(number: str) -> str:
    return number[:-2] if is_numeral(number[:-2].removeprefix("-")) else number


def _case(word: str) -> tuple[bool, bool]:
    return word.islower(), word.isupper()
