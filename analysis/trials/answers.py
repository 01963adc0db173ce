"""Answers as they were typed or logged, turned into words."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.vocabulary import Vocabulary, fold

_NO_ANSWER = {"n/a", "na", "nan", "none", "null"}  # BIDS, R, pandas, PsychoPy Builder, jsPsych
_PUNCTUATION = re.compile(r""""[^"]*"\s*:|[\s,;\[\]{}"]|(?<!\w)'|'(?!\w)""")
_NUMERALS = re.compile(r"[0-9?_]+|[0-9](?:[-./][0-9])+")
_FORMATTED = re.compile(r"[0-9]+\.0+|[0-9]{2,}[.,]00|[0-9]([.,][0-9]+)?[eE]\+?0?[0-9]")
_KEYS = ("return", "enter", "num_enter", "space")

Words = tuple[str, ...]


def split_words(answer: str, vocabulary: Vocabulary) -> Words:
    """Return the words of an answer: ``317``, ``3 1 7`` and ``Three one seven`` are the same.

    Builder's key lists (``['3', 'num_1', '7', 'return']``) and jsPsych's ``{"Q0": "317"}`` are
    read too. ``?`` holds the place of a word that was not answered.
    """
    if all(map(vocabulary.words.__contains__, plain := answer.split())):
        return tuple(plain)
    text = fold(answer)
    if text in _NO_ANSWER and text not in vocabulary.spellings:
        return ()
    tokens = _PUNCTUATION.sub(" ", text).split()
    words: list[str] = []
    for token in _typed(tokens) if text.startswith("[") else tokens:
        if token in vocabulary.spellings or not _NUMERALS.fullmatch(token):
            words.append(vocabulary.spell(token))
        else:
            words += map(vocabulary.spell, re.findall(r"[0-9?]", token.replace("_", "?")))
    return tuple(words)


def _typed(keys: list[str]) -> list[str]:
    """Return what stood on the screen after a list of key presses."""
    typed: list[str] = []
    for key in keys:
        if key == "backspace":
            del typed[-1:]
        elif key not in _KEYS:
            typed.append(key.removeprefix("num_"))
    return typed


def word_table(answers: pd.Index, width: int) -> NDArray[np.object_]:
    """Return (answers, positions) words of spelled-out answers, with "" where there is none."""
    rows = [(answer.split() + [""] * width)[:width] for answer in answers.tolist()]
    table = np.array(rows, dtype=object)
    return np.where(table == "?", "", table)


def as_text(column: pd.Series) -> pd.Categorical:
    """Return a column as text, with nothing for a missing cell and ``317`` for ``317.0``."""
    codes, values = column.factorize()
    texts = [str(value).strip() for value in values.tolist()]
    texts = [t[:-2] if t.endswith(".0") and _is_number(t[:-2]) else t for t in texts]
    return _categories(codes, texts + [""] * bool((codes < 0).any()))


def respell(column: pd.Categorical, spell: Callable[[str], str]) -> pd.Categorical:
    """Apply `spell` once to each different text."""
    texts = column.categories.tolist()
    spelled = list(map(spell, texts))
    return column if spelled == texts else _categories(column.codes, spelled)


def _categories(codes: NDArray[np.intp], texts: list[str]) -> pd.Categorical:
    places, names = pd.factorize(np.array(texts, dtype=object), sort=True)
    return pd.Categorical.from_codes(places[codes], pd.Index(names, dtype=str), validate=False)


def restore_zeros(
    targets: pd.Categorical, responses: pd.Categorical, vocabulary: Vocabulary
) -> tuple[pd.Categorical, pd.Categorical, list[str]]:
    """Put back the leading zeros that a spreadsheet took from ``007``, and say what was done.

    A column has lost them if it holds numbers that are too short and none that starts with a
    zero. Short responses must also fit their targets no worse as the ends than as the beginnings.
    """
    targets, responses = respell(targets, _whole_number), respell(responses, _whole_number)
    if not any(map(_is_number, targets.categories.tolist() + responses.categories.tolist())):
        return targets, responses, []
    target, response, notes = (
        pd.Series(targets, dtype=object),
        pd.Series(responses, dtype=object),
        [],
    )
    lengths = _lengths(target, vocabulary)
    usual = pd.Series(lengths[lengths > 0].mode().max(), index=target.index)
    alike = (lengths > usual).mean() < 0.02  # or else the items really differ in length
    if (short := _short(target, usual)).any() and alike and not _has_zeros(target):
        target = target.mask(short, _padded(target[short], usual[short]))
        lengths = _lengths(target, vocabulary)
        notes.append(_restored("targets", short))
    if (short := _short(response, lengths)).any():
        padded = _padded(response[short], lengths[short])
        as_typed, as_padded = (
            _matches(target[short], answers, vocabulary) for answers in (response[short], padded)
        )
        if as_padded >= as_typed and not _has_zeros(response):
            response = response.mask(short, padded)
            notes.append(_restored("responses", short))
        else:
            notes.append(
                f"Responses with fewer digits than their targets ({short.sum():,}) are scored as "
                "they stand, from the first position. If a spreadsheet dropped their leading "
                "zeros, export the table again with that column as text."
            )
    return as_text(target), as_text(response), notes


def _whole_number(text: str) -> str:
    """Undo a spreadsheet's number format: ``317.00`` and ``3.17E+02`` are ``317``."""
    if _FORMATTED.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return text


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _lengths(answers: pd.Series, vocabulary: Vocabulary) -> pd.Series:
    return answers.map({text: len(split_words(text, vocabulary)) for text in answers.unique()})


def _short(answers: pd.Series, lengths: pd.Series) -> pd.Series:
    return answers.map(_is_number) & (answers.str.len() < lengths)


def _has_zeros(answers: pd.Series) -> bool:
    return any(_is_number(text) and len(text) > 1 and text[0] == "0" for text in answers.unique())


def _padded(answers: pd.Series, lengths: pd.Series) -> pd.Series:
    return answers.combine(lengths, str.zfill)


def _matches(targets: pd.Series, responses: pd.Series, vocabulary: Vocabulary) -> int:
    return sum(
        said == heard
        for pair in zip(targets, responses, strict=True)
        for said, heard in zip(*(split_words(text, vocabulary) for text in pair), strict=False)
    )


def _restored(column: str, short: pd.Series) -> str:
    return (
        f"A spreadsheet seems to have dropped the leading zeros of {short.sum():,} of the {column} "
        "(007 became 7). They were put back. To be sure, export the table again with that column "
        "as text."
    )
