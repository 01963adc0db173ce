"""A trial table's cells as text, and the cells that stand for nothing."""

import re
from collections.abc import Callable, Collection, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

NOTHING = frozenset({"", "n/a", "N/A", "#N/A", "<NA>", "-", "."})
"""Cells that are never a word."""
MISSING_OR_WORD = frozenset({"NA", "NaN", "nan", "None", "null", "NULL", "undefined"})
"""How R, pandas, PsychoPy and jsPsych write a missing value. Each is a word in some language."""

_MOST_CODES = 2**31  # times a column's categories, this still fits in 64 bits

Mask = NDArray[np.bool_]


def categorize(column: pd.Series) -> pd.Categorical:
    """Return a column as categories of text: "" for a missing cell, and ``317`` for ``317.0``."""
    codes, values = column.array.factorize()
    texts = [str(value).strip() for value in values.tolist()]
    texts = [_whole(text) if text.endswith(".0") else text for text in texts]
    if (codes < 0).any():
        texts.append("")  # the code -1 picks the last
    return _categories(codes, texts)


def text_of(column: pd.Series) -> pd.Series:
    """Return `categorize`'s result as a series, numbered from 0."""
    return pd.Series(categorize(column))


def respell(column: pd.Series, spell: Callable[[str], str]) -> pd.Categorical:
    """Apply `spell` once to each category of a column."""
    texts = column.array.categories.tolist()
    spelled = list(map(spell, texts))
    return column.array if spelled == texts else _categories(column.array.codes, spelled)


def holds(column: pd.Series, test: Callable[[str], object]) -> Mask:
    """Return which rows pass `test`, which is called once for each category."""
    cells = column.array
    passed = np.fromiter(map(bool, map(test, cells.categories.tolist())), bool)
    return np.asarray(passed.take(cells.codes))


def present(column: pd.Series) -> list[str]:
    """Return the categories that a column holds, in their order."""
    names = column.array.categories.tolist()
    return [names[code] for code in np.flatnonzero(np.bincount(column.array.codes))]


def combination_codes(table: pd.DataFrame, columns: Iterable[str]) -> NDArray[np.intp]:
    """Number the combinations of some columns of categories from 0, in their order."""
    codes, possible = np.zeros(len(table), np.int64), 1
    for name in columns:
        column = table[name].array
        if possible > _MOST_CODES:
            codes, possible = pd.factorize(codes, sort=True)[0], len(table)
        codes = codes * len(column.categories) + column.codes
        possible *= len(column.categories)
    return np.asarray(pd.factorize(codes, sort=True)[0])


def take(table: pd.DataFrame, rows: Mask) -> pd.DataFrame:
    """Return some rows, without the categories that only the others had."""
    if rows.all():
        return table
    table = table[rows]
    for name in table.select_dtypes("category"):
        table[name] = table[name].array.remove_unused_categories()
    return table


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


def _case(word: str) -> tuple[bool, bool]:
    return word.islower(), word.isupper()


def _whole(number: str) -> str:
    return number[:-2] if is_numeral(number[:-2].removeprefix("-")) else number


def _categories(codes: NDArray[np.intp], texts: list[str]) -> pd.Categorical:
    place = {name: number for number, name in enumerate(sorted(set(texts)))}
    places = np.array([place[text] for text in texts], np.int32)
    dtype = pd.CategoricalDtype(pd.Index(list(place), dtype=object))
    return pd.Categorical.from_codes(places.take(codes), dtype=dtype, validate=False)
