"""Trial tables as spreadsheets, PsychoPy Builder and jsPsych save them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cell_options import rows_where, with_buttons, with_flags
from eigenlips.analysis.trials.cells import MISSING_OR_WORD, NOTHING
from eigenlips.analysis.trials.columns import (
    MAPPABLE,
    Renaming,
    as_frame,
    explain_missing,
    named_by_file,
    rename_columns,
    required_columns,
)
from eigenlips.analysis.trials.options import NOTES, Options, Pairs, question, split_pairs, typed
from eigenlips.analysis.trials.scoring import Scoring
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.tables import Sheet, column_name, nearest, parse_number, read_sheets

_NUMBER = re.compile(r"[-−]?((0|[1-9][0-9]{0,14})([.,][0-9]+)?([eE][-+]?[0-9]+)?|inf)")
_WHOLE_NUMBER = re.compile(r"[-−]?[0-9]+")
_THOUSANDS = re.compile(r"[-−]?[1-9][0-9]{0,2},[0-9]{3}")


def read_trials(
    *sources: StrPath | pd.DataFrame,
    columns: Pairs | None = None,
    subject_from_name: bool = False,
    name_pattern: str | None = None,
    where: Pairs | None = None,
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
        _check_names_differ(sources)
    notes: list[str] = []
    tables = _read_all(sources, Renaming.parse(columns), name_pattern, where, notes)
    table = pd.concat(tables.values())
    sizes = [len(part) for part in tables.values()]

    given: dict[str, str | None] = {"scoring": scoring, "numerals": numerals, "groups": groups}
    given |= {"practice": practice, "repeats": repeats}
    if buttons:
        given["buttons"] = "none" if buttons == "none" else "named"
    for answer, names in (("same", same), ("distinct", distinct)):
        for name in [names] if isinstance(names, str) else names:
            given[f"spellings:{_spelled_column(table, name, answer)}"] = answer
    options = Options.of(table, {name: value for name, value in given.items() if value})

    origin = np.repeat(list(tables), sizes)
    if where:
        lacking = {
            name: np.repeat([name not in part for part in tables.values()], sizes) for name in table
        }
        kept = rows_where(table, where, options, lacking)
        chosen = " ".join(typed("where", "=".join(pair)) for pair in split_pairs(where, "--where"))
        notes.append(f"Of {len(table):,} rows, {kept.sum():,} are taken, by {chosen}.")
        table, origin = table[kept], origin[kept]
    if options["repeats"] is None and len(tables) > 1:
        _check_copies(table, origin)
    table = with_flags(table, true, false)
    if buttons and buttons != "none":
        table = with_buttons(table, buttons)

    further = [name for name in table if name not in MAPPABLE and table[name].dtype == "str"]
    table = options.record(table.assign(**{name: _as_numbers(table[name]) for name in further}))
    if notes:
        table.attrs[NOTES] = notes
    return table


def _read_all(
    sources: Sequence[StrPath | pd.DataFrame],
    renamings: list[Renaming],
    name_pattern: str | None,
    where: Pairs | None,
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    """Return each file's, sheet's or data frame's table, under a name for messages."""
    if not sources:
        raise InputError("No trial table is given. Name a file.")
    tables: dict[str, pd.DataFrame] = {}
    unused = set(renamings)
    seen = set()
    for number, source in enumerate(sources, start=1):
        if isinstance(source, pd.DataFrame):
            path, named = Path(f"table {number}"), {}
            parts = {str(path): source.rename(columns=lambda name: column_name(str(name)))}
            notes += source.attrs.get(NOTES, ())
            own = [one for one in renamings if not one.files]
        elif (path := Path(source)).resolve() in seen:
            continue
        else:
            seen.add(path.resolve())
            named = named_by_file(path, name_pattern)
            own = [one for one in renamings if one.applies_to(path)]
            parts = dict(_read_file(path, own, list(named), where, notes))
        for name, part in parts.items():
            unused -= {one for one in own if one.theirs in (*part.columns, *named)}
            tables[name] = rename_columns(path, part, own, named)
            _check_columns(path, tables[name])
    for one in unused:
        files = f"No file named {one.files}" if one.files else f"None of {listed(tables, 3)}"
        raise InputError(f"{files} has a column named {one.theirs}. Correct --column {one.ours}=.")
    return tables


def _read_file(
    path: Path, renamings: list[Renaming], named: list[str], where: Pairs | None, notes: list[str]
) -> Iterator[tuple[str, pd.DataFrame]]:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a study's folder, or trial tables.")
    sheets = read_sheets(path, required_columns(path, renamings, named))
    found = [sheet for sheet in sheets if not sheet.missing]
    if not found:
        raise explain_missing(path, nearest(sheets))
    chooses_sheets = any(
        column_name(name.removesuffix("!")) == "sheet" for name, _ in split_pairs(where, "--where")
    )
    for sheet in sheets:
        if len(sheet.missing) == 1 and not chooses_sheets:
            escape = typed("where", f"sheet={found[0].title}")
            raise InputError(f"{explain_missing(path, sheet)}\nOr name the sheets:\n  {escape}")
    if others := [repr(sheet.title) for sheet in sheets if sheet.missing and sheet.header]:
        notes.append(f"These sheets of {path.name} hold no trial table: {listed(others)}.")
    if len(found) > 1:
        titles = listed(repr(sheet.title) for sheet in found)
        notes.append(f"These sheets of {path.name} are read as one table: {titles}.")
    tells_sheet = len(found) > 1 or chooses_sheets or any(o.theirs == "sheet" for o in renamings)
    for sheet in found:
        table = as_frame(path, sheet)
        if sheet.title and tells_sheet and "sheet" not in table:
            table["sheet"] = sheet.title
        yield (f"{path}, sheet {sheet.title!r}" if sheet.title else str(path)), table


def _check_columns(path: Path, table: pd.DataFrame) -> None:
    scored_by = () if "correct" in table else ("target", "response")
    required = ("subject", "condition", "item", *scored_by)
    if missing := [name for name in required if name not in table]:
        header = [name for name in table if name != "observer"]
        raise explain_missing(path, Sheet("", header, header, [], missing))


def _check_names_differ(sources: Sequence[StrPath | pd.DataFrame]) -> None:
    first: dict[str, Path] = {}
    for path in (Path(source) for source in sources if not isinstance(source, pd.DataFrame)):
        if (other := first.setdefault(path.stem, path)).parent.resolve() != path.parent.resolve():
            raise question(
                f"{other} and {path} have the same name, so --subject-from-name cannot be used.",
                [
                    ("name-pattern", "{subject}/*", "Each folder is a subject."),
                    ("name-pattern", "{subject}", "They are the same subject."),
                ],
            )


def _spelled_column(table: pd.DataFrame, name: str, option: str) -> str:
    column = column_name(name)
    if column not in table:
        raise InputError(f"--{option} names {name!r}, but the columns are {listed(table, 40)}.")
    return "target" if column == "response" else column


def _check_copies(table: pd.DataFrame, origin: np.ndarray) -> None:
    """Ask about a file or sheet whose every row is in another one too."""
    common = table.drop(columns="sheet", errors="ignore").dropna(axis=1)
    content = pd.util.hash_pandas_object(common, index=False).to_numpy()
    shared = pd.Series(origin).groupby(content).transform("nunique") > 1
    copies = shared.groupby(origin, sort=False).all()
    if copies.any():
        copy = copies.index[copies][-1]
        row = np.argmax(origin == copy)
        equal = table.index[(content == content[row]) & (origin != copy)][0]
        readings = [("repeats", "keep", "They are further presentations, and all count.")]
        if "sheet" in table and (sheet := table["sheet"][origin == copy].dropna()).size:
            readings.insert(0, ("where", f"sheet!={sheet.iloc[0]}", "This sheet is a copy."))
        raise question(
            f"Every row of {copy} is in another table too: {table.index[row]} equals {equal}. "
            "If a file is a copy, leave it out of the command.",
            readings,
        )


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
