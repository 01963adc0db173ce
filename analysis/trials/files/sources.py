"""The tables in some files, sheets and data frames, each with the trial table's columns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import is_empty
from eigenlips.analysis.trials.files.columns import (
    Renaming,
    as_frame,
    explain_missing,
    pattern_columns,
    read_name,
    rename_columns,
    required_columns,
)
from eigenlips.analysis.trials.options import question, typed
from eigenlips.analysis.trials.rows import NOTES
from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath
from eigenlips.storage.tables import Sheet, column_name, nearest, read_sheets

TableSource: TypeAlias = StrPath | pd.DataFrame

_QUALTRICS_DATES = ("startdate", "enddate", "recordeddate")


def read_sources(
    sources: Sequence[TableSource],
    renamings: list[Renaming],
    pattern: str,
    notes: list[str],
    *,
    chooses_sheets: bool,
    optional: Sequence[str],
) -> dict[str, pd.DataFrame]:
    """Return each file's, sheet's or data frame's table, under a name for messages.

    `chooses_sheets` says that the user will pick among a workbook's sheets by their names.
    The `optional` columns may be lacking.
    """
    tables: dict[str, pd.DataFrame] = {}
    unused = list(renamings)
    supplied = [*pattern_columns(pattern), *optional]
    for path, frame in _each_once(sources):
        own = [renaming for renaming in renamings if renaming.applies_to(path)]
        if frame is None:
            parts = _read_file(path, own, supplied, notes, chooses_sheets)
        else:
            parts = {str(path): frame.rename(columns=lambda name: column_name(str(name)))}
            notes += frame.attrs.get(NOTES, ())
        for name, part in parts.items():
            is_named = pattern and frame is None and not _names_observers(part)
            named = read_name(path, pattern) if is_named else {}
            used = [one for one in own if one.is_none or one.theirs in (*part.columns, *named)]
            unused = [renaming for renaming in unused if renaming not in used]
            tables[name] = rename_columns(path, part, used, named)
            _check_columns(path, tables[name], optional)
    if unused:
        files = unused[0].files or listed(tables, 3)
        raise InputError(
            f"No table in {files} has a column named {unused[0].theirs}. Correct that --column."
        )
    return tables


def check_scored_alike(tables: dict[str, pd.DataFrame]) -> None:
    """Stop if some tables have words to score, and others have only right or wrong."""
    worded = [name for name, table in tables.items() if {"target", "response"} <= set(table)]
    marked = [name for name in tables if name not in worded]
    if worded and marked:
        problem = f"{worded[0]} has targets and responses, but {marked[0]} has only right or wrong."
        if all("correct" in table for table in tables.values()):
            raise question(problem, ("scoring", "correct", "Right or wrong is used for all."))
        raise InputError(f"{problem} Add a column named correct to each, or analyse them apart.")


def check_names_differ(sources: Sequence[TableSource]) -> None:
    """Ask about files of one name in two folders, which would be taken for one subject."""
    first: dict[str, Path] = {}
    for path in (path for path, frame in _each_once(sources) if frame is None):
        if (other := first.setdefault(path.stem, path)).parent.resolve() != path.parent.resolve():
            raise question(
                f"{other} and {path} have the same name, so --subject-from-name cannot be used.",
                ("name-pattern", "{subject}/*", "Each folder is a subject."),
                ("name-pattern", "{subject}", "They are the same subject."),
            )


def check_copies(table: pd.DataFrame, origin: np.ndarray) -> None:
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
            *readings,
        )


def _each_once(sources: Sequence[TableSource]) -> list[tuple[Path, pd.DataFrame | None]]:
    """Return each file's path, however often it is given, and each data frame under a name."""
    if not sources:
        raise InputError("No trial table is given. Name a file.")
    found: dict[object, tuple[Path, pd.DataFrame | None]] = {}
    for number, source in enumerate(sources, start=1):
        if isinstance(source, pd.DataFrame):
            found[number] = Path(f"table {number}"), source
        else:
            path = as_path("Each of sources", source)
            found.setdefault(path.resolve(), (path, None))
    return list(found.values())


def _read_file(
    path: Path,
    renamings: list[Renaming],
    supplied: list[str],
    notes: list[str],
    chooses_sheets: bool,
) -> dict[str, pd.DataFrame]:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check its name, or give a trial table.")
    sheets = read_sheets(path, required_columns(path, renamings, supplied))
    found = [sheet for sheet in sheets if not sheet.missing]
    if not found:
        raise explain_missing(path, nearest(sheets))
    found = [_without_qualtrics_headers(path, sheet, notes) for sheet in found]
    if not found[0].title:
        return {str(path): as_frame(path, found[0])}

    for sheet in sheets:
        if len(sheet.missing) == 1 and sheet.header and not chooses_sheets:
            choice = " ".join(typed("where", f"sheet={other.title}") for other in found)
            raise InputError(f"{explain_missing(path, sheet)}\nOr leave it out:\n  {choice}")
    if others := [repr(sheet.title) for sheet in sheets if sheet.missing and sheet.header]:
        notes.append(f"These sheets of {path.name} hold no trial table: {listed(others)}.")
    if len(found) > 1:
        titles = listed(repr(sheet.title) for sheet in found)
        notes.append(f"These sheets of {path.name} are read as one table: {titles}.")
    uses_sheets = chooses_sheets or any(renaming.theirs == "sheet" for renaming in renamings)
    tables = {}
    for sheet in found:
        table = as_frame(path, sheet)
        if (len(found) > 1 or uses_sheets) and "sheet" not in table:
            table["sheet"] = sheet.title
        tables[f"{path}, sheet {sheet.title!r}"] = table
    return tables


def _without_qualtrics_headers(path: Path, sheet: Sheet, notes: list[str]) -> Sheet:
    """Leave out the rows that Qualtrics puts under the header: labels, and in a CSV file ids."""
    count = int(_starts_with_labels(sheet))
    for place, (_, cells) in enumerate(sheet.rows[:2], start=1):
        if any(cell.startswith('{"ImportId":') for cell in cells):
            count = place
    if not count:
        return sheet
    notes.append(
        f"Further header rows in {path.name} ({count}), as Qualtrics writes, are left out."
    )
    return replace(sheet, rows=sheet.rows[count:])


def _starts_with_labels(sheet: Sheet) -> bool:
    """Whether the first row alone has words for a date, or alone repeats two columns' names."""
    if len(sheet.rows) < 2:
        return False
    (_, first), *others = sheet.rows
    echoes = 0
    for place, (name, cell) in enumerate(zip(sheet.names, first, strict=True)):
        has_words = not is_empty(cell) and not any(map(str.isdigit, cell))
        is_label = name in _QUALTRICS_DATES and has_words
        is_label |= (name, cell) == ("responseid", "Response ID")
        is_echo = bool(cell) and column_name(cell) == name
        if (is_label or is_echo) and all(cells[place] != cell for _, cells in others):
            if is_label:
                return True
            echoes += 1
    return echoes >= 2


def _names_observers(table: pd.DataFrame) -> bool:
    """Whether it has machines or simulated observers, whose names no file's name replaces."""
    return "observer" in table and table["observer"].isin(["machine", "simulated"]).any()


def _check_columns(path: Path, table: pd.DataFrame, optional: Sequence[str]) -> None:
    scored_by = () if "correct" in table else ("target", "response")
    required = ("subject", "condition", "item", *scored_by)
    if missing := [name for name in required if name not in (*table, *optional)]:
        header = [name for name in table if name != "observer"]
        raise explain_missing(path, Sheet("", header, header, [], missing))
