"""Trial tables as spreadsheets, PsychoPy Builder and jsPsych save them."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import Cells, as_numbers
from eigenlips.analysis.trials.factors import our_factors
from eigenlips.analysis.trials.files.cell_options import explain_flags, name_buttons, rows_where
from eigenlips.analysis.trials.files.columns import MAPPABLE, Renaming
from eigenlips.analysis.trials.files.shared_ids import settle_shared_ids
from eigenlips.analysis.trials.files.sources import (
    check_copies,
    check_names_differ,
    check_scored_alike,
    read_sources,
)
from eigenlips.analysis.trials.options import Pairs, split_pairs
from eigenlips.analysis.trials.rows import NOTES, Rows
from eigenlips.analysis.trials.scoring import Scoring
from eigenlips.errors import InputError
from eigenlips.numerics.garbage import no_garbage_collection
from eigenlips.storage.files import StrPath
from eigenlips.storage.tables import column_name


@no_garbage_collection()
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
        Whether an id that is in two groups, or else in two files or sheets, is two people or one.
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
        name_pattern or "",
        notes,
        chooses_sheets="sheet" in narrowed,
        optional=[*optional, "condition"] if factors else optional,
    )
    given: dict[str, str | None] = {"scoring": scoring, "numerals": numerals, "groups": groups}
    given |= {"practice": practice, "repeats": repeats}
    given["factors"] = "|".join(dict.fromkeys(map(column_name, _as_list(factors))))
    if buttons:
        given["buttons"] = "none" if buttons == "none" else "named"
    for answer, names in (("same", same), ("distinct", distinct)):
        for column in map(column_name, _as_list(names)):
            given[f"spellings:{'target' if column == 'response' else column}"] = answer
    rows = Rows(pd.concat(tables.values()), {name: value for name, value in given.items() if value})
    rows.notes = notes
    for name in (*_as_list(same), *_as_list(distinct)):
        rows.column(name, "--same or --distinct")
    _check_factors(rows, tables)
    if rows.options.get("scoring") != "correct" and "target" not in optional:
        check_scored_alike(tables)

    sizes = [len(part) for part in tables.values()]
    if where and len(rows):
        lacking = {name: [name not in part for part in tables.values()] for name in rows.table}
        rows = rows_where(rows, where, {name: np.repeat(lacking[name], sizes) for name in lacking})
    if len(tables) > 1 and len(rows):
        origins = Cells.coded(np.repeat(range(len(tables)), sizes), list(tables))[rows.places]
        if "repeats" not in rows.options:
            check_copies(rows.table.take(rows.places), origins.each(str))
        settle_shared_ids(rows, origins, groups)
    explain_flags(rows, true, false)
    if buttons and buttons != "none":
        name_buttons(rows, buttons)

    table = rows.frame(categories=False)
    further = [name for name in table if name not in MAPPABLE and table[name].dtype == "str"]
    table = table.assign(**{name: as_numbers(table[name]) for name in further})
    if notes:
        table.attrs[NOTES] = notes
    return table


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _check_factors(rows: Rows, tables: dict[str, pd.DataFrame]) -> None:
    """Stop at a table that lacks a factor's column, unless our short names give it."""
    ours = our_factors(rows) if rows.factors and len(rows) else {}
    for name, part in tables.items():
        if missing := [factor for factor in rows.factors if factor not in (*part, *ours)]:
            raise InputError(
                f"--factor names {missing[0]!r}, but the columns of {name} are {listed(part, 40)}. "
                "Use one of those, or add it."
            )
