"""Trial tables as spreadsheets, PsychoPy Builder and jsPsych save them."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import MISSING_OR_WORD, NOTHING
from eigenlips.analysis.trials.factors import factor_cells, short_names
from eigenlips.analysis.trials.files.cell_options import rows_where, with_buttons, with_flags
from eigenlips.analysis.trials.files.columns import (
    MAPPABLE,
    NamePattern,
    Renaming,
)
from eigenlips.analysis.trials.files.sources import (
    check_copies,
    check_names_differ,
    check_scored_alike,
    read_sources,
)
from eigenlips.analysis.trials.options import (
    NOTES,
    Options,
    Pairs,
    existing_column,
    split_pairs,
    typed,
)
from eigenlips.analysis.trials.scoring import Scoring
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.tables import column_name, parse_number

_NUMBER = re.compile(r"[-−]?((0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+]?[0-9]+)?|inf)")
_WHOLE_NUMBER = re.compile(r"[-−]?[0-9]+")
_THOUSANDS = re.compile(r"[-−]?[1-9][0-9]{0,2},[0-9]{3}")


def read_trials(
    *sources: StrPath | pd.DataFrame,
    columns: Pairs | None = None,
    subject_from_name: bool = False,
    name_pattern: str | None = None,
    where: Pairs | None = None,
    factors: str | Sequence[str] = (),
    true: Pairs | None = None,
    false: Pairs | None = None,
    buttons: Pairs | None = None,
    scoring: Scoring | None = None,
    numerals: Literal["digits", "whole", "padded"] | None = None,
    same: str | Sequence[str] = (),
    distinct: str | Sequence[str] = (),
    groups: Literal["between", "within"] | None = None,
    practice: Literal["drop", "keep"] | None = None,
    repeats: Literal["keep"] | None = None,
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """Read trial tables as one, with the options of ``eigenlips analyze``.

    An ordinary table needs no option. The options stay with the table, so `analyze`, `contrast`
    and `score_trials` all follow them. Options with pairs take a mapping, or text as the command
    does: ``{"subject": "pid"}``, ``{"subject": ["pid", "id"]}`` or ``["subject=pid"]``.

    Parameters
    ----------
    *sources : path or DataFrame
        CSV, TSV or ``.xlsx`` files, or tables that are in memory already.
    columns : pairs, optional
        Our name for a column, and the files' own. Of several, each file uses the one that it has.
        ``"lab2*.csv:subject=id"`` holds for those files alone.
    subject_from_name : bool
        Whether each file is one subject, who has the file's name.
    name_pattern : str, optional
        Takes columns from each file's name, as in ``"{subject}_{session}"``.
    where : pairs, optional
        Keeps the rows with these values. ``"block!=0"`` keeps the others.
    factors : str or sequence of str
        The columns that are factors. The table then needs no ``condition``.
    true, false : pairs, optional
        What a flag's text means, as in ``true="excluded=fell asleep"``.
    buttons : pairs, optional
        The word that each response stands for, as in ``"0=moon,1=boat"``, or ``"none"``.
    scoring : {"position", "keywords", "whole", "correct"}, optional
        Each word in its place; the words in any order; the whole item; or the ``correct`` column.
    numerals : {"digits", "whole", "padded"}, optional
        Whether ``13`` is two words, one word, or ``013`` without its zero.
    same, distinct : str or sequence of str
        The columns in which ``AV`` and ``av``, or ``01`` and ``1``, are one name, or are two.
    groups : {"between", "within"}, optional
        Whether an id that is in two groups is two people or one.
    practice : {"drop", "keep"}, optional
        What to do with rows that look like practice.
    repeats : {"keep"}, optional
        That every row is a trial, even where a file looks like a copy or a clip has two rows.
    optional : sequence of str
        Columns that the tables may lack, since the caller will add them.

    Returns
    -------
    DataFrame
        Indexed by file and line. The trial table's own columns are text. Further columns are
        numbers if all their cells are.

    Examples
    --------
    >>> table = pd.DataFrame({"target": ["the red kite"], "typed": ["red kite"]})
    >>> table = table.assign(subject="01", condition="clear", item="kite")
    >>> trials = read_trials(table, columns={"response": "typed"}, scoring="keywords")
    >>> eigenlips.analysis.score_trials(trials)["words_right"].tolist()
    [2]
    """
    if subject_from_name and name_pattern is None:
        name_pattern = "{subject}"
        check_names_differ(sources)
    notes: list[str] = []
    narrowed = [column_name(name.removesuffix("!")) for name, _ in split_pairs(where, "--where")]
    tables = read_sources(
        sources,
        Renaming.parse(columns),
        NamePattern(name_pattern or ""),
        notes,
        chooses_sheets="sheet" in narrowed,
        optional=[*optional, "condition"] if factors else optional,
    )
    table = pd.concat(tables.values())

    given: dict[str, str | None] = {"scoring": scoring, "numerals": numerals, "groups": groups}
    given |= {"practice": practice, "repeats": repeats}
    given["factors"] = "|".join(_factor_columns(table, tables, factors))
    if buttons:
        given["buttons"] = "none" if buttons == "none" else "named"
    for answer, names in (("same", same), ("distinct", distinct)):
        for name in [names] if isinstance(names, str) else names:
            column = existing_column(table, name, f"--{answer}")
            given[f"spellings:{'target' if column == 'response' else column}"] = answer
    options = Options.of(table, {name: value for name, value in given.items() if value})

    if options["scoring"] != "correct" and "target" not in optional:
        check_scored_alike(tables)
    table = _select(table, tables, where, options, notes)
    table = with_flags(table, true, false)
    if buttons and buttons != "none":
        table = with_buttons(table, buttons)

    further = [name for name in table if name not in MAPPABLE and table[name].dtype == "str"]
    table = options.record(table.assign(**{name: _as_numbers(table[name]) for name in further}))
    if notes:
        table.attrs[NOTES] = notes
    return table


def _select(
    table: pd.DataFrame,
    tables: dict[str, pd.DataFrame],
    where: Pairs | None,
    options: Options,
    notes: list[str],
) -> pd.DataFrame:
    """Return the rows that are asked for of `table`, which is the `tables` one under another."""
    sizes = [len(part) for part in tables.values()]
    origin = np.repeat(np.array(list(tables), dtype=object), sizes)
    if where:
        lacking = {
            name: np.repeat([name not in part for part in tables.values()], sizes) for name in table
        }
        kept = rows_where(table, where, options, lacking)
        chosen = " ".join(typed("where", "=".join(pair)) for pair in split_pairs(where, "--where"))
        notes.append(f"Of {len(table):,} rows, {kept.sum():,} are taken, by {chosen}.")
        table, origin = table[kept], origin[kept]
    if options["repeats"] is None and len(tables) > 1:
        check_copies(table, origin)
    return table


def _factor_columns(
    table: pd.DataFrame, tables: dict[str, pd.DataFrame], factors: str | Sequence[str]
) -> list[str]:
    """Return the factors' columns, which every table must have unless our short names give them."""
    columns = list(
        dict.fromkeys(map(column_name, [factors] if isinstance(factors, str) else factors))
    )
    ours = factor_cells(short_names(table)) if columns and "condition" in table else ()
    for name, part in tables.items():
        if missing := [column for column in columns if column not in part and column not in ours]:
            raise InputError(
                f"--factor names {missing[0]!r}, but the columns of {name} are {listed(part, 40)}. "
                "Use one of those, or add it."
            )
    return columns


def _as_numbers(column: pd.Series) -> pd.Series:
    """Return a column of text as numbers, if each cell plainly is one or is empty."""
    texts = set(column.dropna().unique().tolist()) - NOTHING - MISSING_OR_WORD
    if not texts or not all(map(_NUMBER.fullmatch, texts)):
        return column
    commas = [text for text in texts if "," in text]
    if commas and all(map(_THOUSANDS.fullmatch, commas)):  # 1,234 may be a thousand or one
        return column
    numbers = column.map({text: parse_number(text) for text in texts}).astype(float)
    return numbers.astype("Int64") if all(map(_WHOLE_NUMBER.fullmatch, texts)) else numbers
