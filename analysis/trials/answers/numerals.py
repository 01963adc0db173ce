"""Targets and responses written as numbers: digits, whole numbers, lost zeros and dates."""

import re

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.answers.words import bare, tokens
from eigenlips.analysis.trials.cells import Cells, anywhere_in, is_numeral
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.selection import ADDED
from eigenlips.numerics.arrays import Integers
from eigenlips.storage.tables import parse_number
from eigenlips.vocabulary import Vocabulary, fold

PADDED = ("numerals", "padded", "A spreadsheet dropped the leading zeros: 7 was 007.")
_DIGITS = ("numerals", "digits", "Each digit is a word, as it stands: 13 is one three.")
_WHOLE = ("numerals", "whole", "Each number is one word: 13 is thirteen.")

_MONTH = (  # as spreadsheets shorten them in western Europe
    r"(janv?|ene|gen|feb|f[eé]vr?|mars?|mär|mrz|mrt|a[bpv]r|ma[gijy]|mei|jui?n|giu|jui?l|lug"
    r"|aug|août|ago|sept?|set|o[cktu]t|nov|d[eéi]c|dez)\.?"
)
_DATE = re.compile(
    r"[0-9]{1,2}([-./:])[0-9]{1,2}\1([0-9]{4}|0[0-9])( .*)?"  # 3/1/2007, 03.01.07
    r"|[0-9]{4}([-./])[0-9]{1,2}\4[0-9]{1,2}([ T].*)?"  # 2007-03-01 00:00:00
    rf"|[0-9]{{1,2}}(-|\. ){_MONTH}([- ][0-9]{{2,4}})?|{_MONTH}-[0-9]{{2}}",  # 3-Jan, Mar-01
    re.IGNORECASE,
)
_SPACED_DATE = re.compile(rf"[0-9]{{1,2}} {_MONTH}( [0-9]{{2,4}})?", re.IGNORECASE)  # or "4 set"
_DAY_NUMBER = re.compile(r"(3[6-9]|4[0-9])[0-9]{3}")  # a date of this century, shown as a number
_LIKE_A_DATE = re.compile(r"[0-9]([-./][0-9]){1,2}")
_TOO_MANY_FOR_CHANCE = 4  # random triples share a digit in one set of 300
_DECIMAL = re.compile(r"[0-9]*[.,][0-9]+")
_THREE_NUMBERS = re.compile(r"[0-9]+[.,][0-9]+[.,][0-9]")
_LETTER = re.compile(r"[^\W0-9_]")
_LETTER_AND_DIGIT = re.compile(r"[a-z][0-9]")


def check_numerals(rows: Rows, vocabulary: Vocabulary) -> None:
    """Refuse dates, and ask about numerals unless they are plainly strings of digits.

    They plainly are if each target is one numeral of three digits or more, those of a condition
    are equally long, and no place has the same digit in all of them, as it has in 101 to 116.
    """
    invites_dates = any(map(_LIKE_A_DATE.fullmatch, rows["target"].texts))
    has_numerals = not all(map(_LETTER.search, rows["target"].texts))
    for column in ("target", "response"):
        dates = rows[column].holds(_DATE.fullmatch)
        if invites_dates:
            dates |= rows[column].holds(_DAY_NUMBER.fullmatch)
        if has_numerals:
            dates |= rows[column].holds(_SPACED_DATE.fullmatch)
        if (dates := dates & ~says(rows, ADDED, False)).any():
            raise rows.error(
                dates,
                f"has a date for its {column}. A spreadsheet turns digits such as 3-1-7 into a "
                "date, and their order cannot be told from it. Use the file as the experiment "
                "wrote it, or import that column as text.",
            )
    targets = rows["target"]
    if "numerals" in rows.options or not re.search("[0-9]", "".join(targets.texts)):
        return
    decimals = targets.holds(_DECIMAL.fullmatch) & ~targets.among(*vocabulary.spellings)
    if decimals.any() and are_decimals(targets):
        raise rows.error(
            decimals,
            "has a target that may be one number, or several digits.",
            ("numerals", "whole", "Each number is one word: 1.5 is one and a half."),
            ("numerals", "digits", "Each digit is a word: 1.5 is one five."),
        )
    lengths = targets.each(_digits, int) * ~targets.among(*vocabulary.spellings)
    longest = _longest_in_condition(rows, lengths)
    if (short := (lengths > 0) & (lengths < longest) & (longest > 2)).any():
        problem = "has a target with fewer digits than others of its condition."
        raise rows.error(short, problem, PADDED, _DIGITS, _WHOLE)
    unclear = targets.holds(lambda target: _is_unclear(target, vocabulary))
    numerals = targets[lengths > 2].texts
    places = zip(*numerals, strict=False)
    if len(numerals) >= _TOO_MANY_FOR_CHANCE and any(len(set(place)) == 1 for place in places):
        unclear |= lengths > 2
    if unclear.any():
        problem = "has a target that may be cut into words in two ways."
        if all(map(_DAY_NUMBER.fullmatch, targets.texts)):
            problem += " Or a spreadsheet made dates of them: then use the experiment's own file."
        raise rows.error(unclear, problem, _WHOLE, _DIGITS)


def are_decimals(targets: Cells) -> bool:
    """Return whether some targets are like ``1.5`` or ``1,5``, and none is like ``1,5,2``."""
    texts = targets.texts
    return any(map(_DECIMAL.fullmatch, texts)) and not any(map(_THREE_NUMBERS.match, texts))


def plain_decimal(text: str) -> str:
    """Return ``1.5`` for ``1,50``, and any text that is no decimal as it is."""
    return f"{parse_number(text):.15g}" if _DECIMAL.fullmatch(text) else text


def padded_targets(rows: Rows) -> Cells:
    """Give each numeral the leading zeros that make it as long as the longest of its condition."""
    lengths = _longest_in_condition(rows, rows["target"].each(_digits, int))
    return _padded(rows, rows["target"], lengths)


def padded_responses(rows: Rows, responses: Cells) -> Cells:
    """Give each numeral the leading zeros that make it as long as its spelled-out target."""
    return _padded(rows, responses, rows["target"].each(lambda target: len(target.split()), int))


def _padded(rows: Rows, cells: Cells, lengths: Integers) -> Cells:
    """Pad the numerals of the subjects none of whose numerals starts with 0."""
    kept_zeros = anywhere_in(rows["subject"].codes, cells.holds(re.compile("0[0-9]+").fullmatch))
    zeros = np.maximum(lengths - cells.each(len, int), 0) * (cells.holds(is_numeral) & ~kept_zeros)
    return (
        Cells.of(pd.Series(zeros.astype(object) * "0" + cells.each(str))) if zeros.any() else cells
    )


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


def _digits(text: str) -> int:
    return len(text) if is_numeral(text) else 0


def _longest_in_condition(rows: Rows, lengths: Integers) -> Integers:
    longest = np.zeros(len(rows["condition"].texts), np.int64)
    np.maximum.at(longest, rows["condition"].codes, lengths)
    return longest[rows["condition"].codes]
