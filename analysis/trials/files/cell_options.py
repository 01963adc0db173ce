"""The options that name cells: which rows to keep, and what some cells stand for."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import Mask, is_empty, is_numeral
from eigenlips.analysis.trials.files.columns import FLAGS
from eigenlips.analysis.trials.flags import flag_of, is_unclear, says, truth
from eigenlips.analysis.trials.names import name_key, one_spelling
from eigenlips.analysis.trials.options import Pairs, split_pairs, typed
from eigenlips.analysis.trials.rows import Rows
from eigenlips.errors import InputError
from eigenlips.vocabulary import fold


def rows_where(rows: Rows, where: Pairs, lacking: Mapping[str, Mask]) -> Rows:
    """Return the rows that meet every ``COLUMN=VALUE`` and ``COLUMN!=VALUE``.

    Of several values for one column, any will do. `lacking` has, for each column, the rows of
    the files that do not have it, which are kept.
    """
    pairs = split_pairs(where, "--where")
    tests: dict[str, Mask] = {}
    for name, value in pairs:
        column = rows.column(name.removesuffix("!"), "--where")
        matching = _matching(rows, column, value) & ~lacking[column]
        if name.endswith("!"):
            tests[f"{column}!={value}"] = ~matching
        else:
            tests[column] = tests.get(column, lacking[column]) | matching
    kept = np.all(list(tests.values()), axis=0)
    if not kept.any():
        raise InputError("No row meets every --where. Give fewer.")
    chosen = " ".join(typed("where", "=".join(pair)) for pair in pairs)
    rows.notes.append(f"Of {len(rows):,} rows, {kept.sum():,} are taken, by {chosen}.")
    return rows.take(kept)


def explain_flags(rows: Rows, true: Pairs | None, false: Pairs | None) -> None:
    """Write ``true`` or ``false`` in the cells that the user explains. ``*`` is any other text."""
    meanings: dict[str, dict[str, str]] = {}
    for answer, pairs in (("true", true), ("false", false)):
        for name, text in split_pairs(pairs, f"--{answer}"):
            if flag_of(column := rows.column(name, f"--{answer}")) not in (*FLAGS, "included"):
                raise InputError(f"--{answer} is for the columns {listed(FLAGS)}, not {column}.")
            meanings.setdefault(column, {})[fold(text)] = answer

    def explain(column: str, text: str) -> str:
        other = meanings[column].get("*", text) if is_unclear(text, column) else text
        return meanings[column].get(fold(text), other)

    for column in meanings:
        rows[column] = rows[column].map(partial(explain, column))


def name_buttons(rows: Rows, buttons: Pairs) -> None:
    """Put each button's word in place of its number or name in the responses."""
    pairs = split_pairs(buttons.split(",") if isinstance(buttons, str) else buttons, "--buttons")
    words = {name_key(button): word for button, word in pairs}
    responses = rows[rows.column("response", "--buttons")]
    unlisted = responses.holds(lambda text: is_numeral(text) and name_key(text) not in words)
    if "target" in rows:
        unlisted &= ~rows["target"].holds(is_empty)
    if unlisted.any():
        raise rows.error(unlisted, "has a button that --buttons lacks.")
    rows["response"] = responses.map(lambda text: words.get(name_key(text), text))


def _matching(rows: Rows, column: str, value: str) -> Mask:
    cells = rows[column]
    if flag_of(column) in FLAGS and (answer := truth(value, column)) is not None:
        matching = says(rows, column, answer)
        if not answer and flag_of(column) in ("excluded", "practice"):
            matching |= cells.holds(is_empty)
    elif rows.options.get(f"spellings:{column}") == "distinct":
        matching = cells.among(value)
    else:
        matching = cells.holds(lambda text: name_key(text) == name_key(value))
        one_spelling(rows.take(matching), column)  # which asks if there are two
    if not matching.any():
        found = listed(map(repr, cells.texts), 20)
        raise InputError(f"--where names {value!r}, but {column} holds {found}. Use one.")
    return matching
