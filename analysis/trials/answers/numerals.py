"""Targets and responses written as numbers: digits, whole numbers, lost zeros and dates."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.analysis.trials.answers.words import bare, tokens
from eigenlips.analysis.trials.cells import Mask, categorize, holds, is_numeral, present
from eigenlips.analysis.trials.options import Options, RowError, describe_row, question
from eigenlips.vocabulary import Vocabulary, fold

PADDED = (
    "numerals",
    "padded",
    "A spreadsheet dropped the leading zeros, and they are put back: 7 was 007.",
)
_DIGITS = ("numerals", "digits", "Each digit is a word, as it stands: 13 is one three.")
_WHOLE = ("numerals", "whole", "Each number is one word: 13 is thirteen.")

_MONTH = "(jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|oct|okt|nov|dec|dez)"
_DATE = re.compile(
    r"[0-9]{1,2}([-./:])[0-9]{1,2}\1([0-9]{4}|0[0-9])( .*)?"  # 3/1/2007, 03.01.07
    r"|[0-9]{4}([-./])[0-9]{1,2}\4[0-9]{1,2}([ T].*)?"  # 2007-03-01 00:00:00
    rf"|[0-9]{{1,2}}(-|\. ){_MONTH}(-[0-9]+)?|{_MONTH}-[0-9]{{2}}",  # 3-Jan, Mar-01
    re.IGNORECASE,
)
_TOO_MANY_FOR_CHANCE = 4  # random triples share a digit in one set of 300
_LETTER_AND_DIGIT = re.compile(r"[a-z][0-9]")


def check_numerals(table: pd.DataFrame, options: Options, vocabulary: Vocabulary) -> None:
    """Refuse dates, and ask about numerals unless they are plainly strings of digits.

    They plainly are if each target is one numeral of three digits or more, those of a condition
    are equally long, and no place has the same digit in all of them, as it has in 101 to 116.
    """
    for column in ("target", "response"):
        if (dates := holds(table[column], _DATE.fullmatch)).any():
            raise RowError(
                f"{describe_row(table, dates)} has a date for its {column}. A spreadsheet turns "
                "digits such as 3-1-7 into a date, and their order cannot be told from it. Use the "
                "file as the experiment wrote it, or import that column as text."
            )
    if options["numerals"] is not None or not re.search("[0-9]", "".join(present(table["target"]))):
        return
    unknown = holds(table["target"], lambda target: target not in vocabulary.spellings)
    lengths = _digits(table["target"]) * unknown
    if (lengths > 2).any():
        longest = _longest_in_condition(table, lengths)
        if (short := (lengths > 0) & (lengths < longest) & (longest > 2)).any():
            raise question(
                f"{describe_row(table, short)} has a target with fewer digits than others of its "
                "condition.",
                [PADDED, _DIGITS, _WHOLE],
            )
    unclear = holds(table["target"], lambda target: _is_unclear(target, vocabulary))
    if _share_a_digit(table["target"][lengths > 2].unique().tolist()):
        unclear |= lengths > 2
    if unclear.any():
        raise question(
            f"{describe_row(table, unclear)} has a target that may be cut into words in two ways.",
            [_WHOLE, _DIGITS],
        )


def pad_targets(table: pd.DataFrame) -> pd.Categorical:
    """Give each numeral the leading zeros that make it as long as the longest of its condition."""
    lengths = _longest_in_condition(table, _digits(table["target"]))
    return _padded(table["target"], lengths, may_have_lost_zeros(table, "target"))


def pad_responses(table: pd.DataFrame) -> pd.Categorical:
    """Give each numeral the leading zeros that make it as long as its spelled-out target."""
    lengths = np.array([len(target.split()) for target in table["target"]])
    return _padded(table["response"], lengths, may_have_lost_zeros(table, "response"))


def may_have_lost_zeros(table: pd.DataFrame, column: str) -> Mask:
    """Return the rows with a numeral, of the subjects none of whose numerals starts with 0."""
    zeros = holds(table[column], lambda text: re.fullmatch("0[0-9]+", text))
    subjects = table["subject"].array.codes
    return holds(table[column], is_numeral) & ~np.isin(subjects, subjects[zeros])


def _share_a_digit(numerals: list[str]) -> bool:
    places = zip(*numerals, strict=False)
    return len(numerals) >= _TOO_MANY_FOR_CHANCE and any(len(set(place)) == 1 for place in places)


def _is_unclear(target: str, vocabulary: Vocabulary) -> bool:
    """Whether it is a number of two digits, or has ``13`` or ``v4`` among other words."""
    words = [bare(fold(token)) for token in tokens(target)]
    unknown = [word for word in words if word not in vocabulary.spellings]
    if len(words) == 1:
        return any(is_numeral(word) and len(word) == 2 for word in unknown)
    return any(
        (is_numeral(word) and len(word) > 1) or _LETTER_AND_DIGIT.fullmatch(word)
        for word in unknown
    )


def _digits(column: pd.Series) -> NDArray[np.int64]:
    """Return the length of each cell that is a numeral, and 0 for any other."""
    texts = column.array.categories.tolist()
    lengths = np.array([len(text) if is_numeral(text) else 0 for text in texts])
    return np.asarray(lengths[column.array.codes])


def _longest_in_condition(table: pd.DataFrame, lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.asarray(pd.Series(lengths).groupby(table["condition"].array.codes).transform("max"))


def _padded(column: pd.Series, lengths: NDArray[np.int64], rows: Mask) -> pd.Categorical:
    cells = zip(column, np.where(rows, lengths, 0), strict=True)
    return categorize(pd.Series([text.zfill(length) for text, length in cells]))
