"""The options that name cells: which rows to keep, and what some cells stand for."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import Mask, categorize, holds, is_numeral, respell
from eigenlips.analysis.trials.files.columns import FLAGS
from eigenlips.analysis.trials.flags import is_empty, truth
from eigenlips.analysis.trials.names import ask_about_spellings, name_key
from eigenlips.analysis.trials.options import (
    Options,
    Pairs,
    RowError,
    describe_row,
    existing_column,
    split_pairs,
)
from eigenlips.errors import InputError
from eigenlips.vocabulary import fold


def rows_where(
    table: pd.DataFrame, where: Pairs | None, options: Options, lacking: Mapping[str, Mask]
) -> Mask:
    """Return which rows meet every ``COLUMN=VALUE`` and ``COLUMN!=VALUE``.

    Of several values for one column, any will do. `lacking` has, for some columns, the rows of
    the files that do not have them, which are kept.
    """
    wanted: dict[str, Mask] = {}
    kept = np.ones(len(table), bool)
    for name, value in split_pairs(where, "--where"):
        column = existing_column(table, name.removesuffix("!"), "--where")
        absent = lacking.get(column, np.zeros(len(table), bool))
        matching = _matching(table, column, value, options) & ~absent
        if name.endswith("!"):
            kept &= ~matching
        else:
            wanted[column] = wanted.get(column, absent) | matching
    for matching in wanted.values():
        kept &= matching
    if len(table) and not kept.any():
        raise InputError("No row meets every --where. Give fewer.")
    return kept


def with_flags(table: pd.DataFrame, true: Pairs | None, false: Pairs | None) -> pd.DataFrame:
    """Write ``true`` or ``false`` in the cells that the user explains. ``*`` is any other text."""
    meanings: dict[str, dict[str, str]] = {}
    for answer, pairs in (("true", true), ("false", false)):
        for name, text in split_pairs(pairs, f"--{answer}"):
            if (column := existing_column(table, name, f"--{answer}")) not in FLAGS:
                raise InputError(f"--{answer} is for the columns {listed(FLAGS)}, not {column}.")
            meanings.setdefault(column, {})[fold(text)] = answer
    for column, answers in meanings.items():
        table = table.assign(**{column: _explained(table[column], column, answers)})
    return table


def _explained(cells: pd.Series, column: str, answers: dict[str, str]) -> np.ndarray:
    def explain(text: str) -> str:
        unclear = truth(text, column) is None and not is_empty(text)
        return answers.get(fold(text), answers.get("*", text) if unclear else text)

    return np.asarray(respell(pd.Series(categorize(cells)), explain))


def with_buttons(table: pd.DataFrame, buttons: Pairs) -> pd.DataFrame:
    """Put each button's word in place of its number or name in the responses."""
    pairs = split_pairs(buttons.split(",") if isinstance(buttons, str) else buttons, "--buttons")
    words = {name_key(button): word for button, word in pairs}
    responses = pd.Series(categorize(table[existing_column(table, "response", "--buttons")]))
    unlisted = holds(responses, lambda text: is_numeral(text) and name_key(text) not in words)
    if "target" in table:
        unlisted &= ~holds(pd.Series(categorize(table["target"])), is_empty)
    if unlisted.any():
        raise RowError(f"{describe_row(table, unlisted)} has a button that --buttons lacks.")
    named = respell(responses, lambda text: words.get(name_key(text), text))
    return table.assign(response=named.astype(str))


def _matching(table: pd.DataFrame, column: str, value: str, options: Options) -> Mask:
    cells = pd.Series(categorize(table[column]))
    texts = cells.array.categories.tolist()
    spellings = [text for text in texts if name_key(text) == name_key(value)]
    if column in FLAGS and (answer := truth(value, column)) is not None:
        spellings = [text for text in texts if truth(text, column) is answer]
        if not answer and column in ("excluded", "practice"):
            spellings += filter(is_empty, texts)
    elif options.spellings(column) == "distinct":
        spellings = [text for text in texts if text == value]
    elif len(spellings) > 1 and options.spellings(column) is None:
        first, second = (int(np.argmax(cells == text)) for text in spellings[:2])
        raise ask_about_spellings(table, column, first, second)
    if not spellings and len(table):
        raise InputError(
            f"--where names {value!r}, but {column} holds {listed(map(repr, texts), 20)}. Use one."
        )
    return np.asarray(cells.isin(spellings))
