"""Tables as people save them, and as spreadsheets can safely open them."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, read_text, write_text

if TYPE_CHECKING:
    import pandas as pd

TRIAL_COLUMNS = ("subject", "observer", "condition", "item", "target", "response")
"""The trial table, which people, simulated observers and machines all produce."""

MAX_TABLE_BYTES = 200_000_000
_HEADER_WITHIN = 50  # rows
_SEPARATORS = ",;\t|"
_QUOTED_LINES = re.compile(r'"[^\n]*"\r?\n"')
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")

Row = tuple[int, list[str]]
"""A line number, and the cells that start on that line."""


@dataclass(frozen=True)
class Sheet:
    """A text file's table, or one sheet of a workbook.

    Attributes
    ----------
    title : str
        The sheet's name. Empty for a text file.
    header : list of str
        The column names as they are written. If columns are `missing`, the likeliest row.
    names : list of str
        The same, as `column_name` and the aliases spell them.
    rows : list of (int, list of str)
        Each row's line number and cells. Empty if columns are `missing`.
    missing : list of str
        The required columns that the sheet lacks.
    """

    title: str
    header: list[str]
    names: list[str]
    rows: list[Row]
    missing: list[str]


def parse_number(text: str) -> float:
    """Read a number that has a decimal point or a decimal comma.

    Parameters
    ----------
    text : str
        A cell. A comma is never a thousands separator.

    Returns
    -------
    float
        NaN if the text is empty or is no number. ``inf`` is a number.

    Examples
    --------
    >>> parse_number("12,5"), parse_number("−3e2"), parse_number("n/a")
    (12.5, -300.0, nan)
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if "_" in text:  # Python would read 1_2 as 12
        return math.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def read_sheets(
    path: StrPath,
    required: Sequence[str | Sequence[str]],
    *,
    aliases: Mapping[str, str] | None = None,
) -> list[Sheet]:
    """Read a CSV or TSV file, or every sheet of an ``.xlsx`` workbook, as text.

    The header is the first row that holds the required columns, whatever the separator, the
    letter case and the rows above it. Empty rows and repeats of the header are dropped, and cells
    are stripped.

    Parameters
    ----------
    path : path
        The file.
    required : sequence of str, or of sequences of str
        The columns to look for, as `column_name` spells them. Of a sequence, any one will do.
    aliases : mapping of str to str, optional
        Other names for columns. Letter case counts only between aliases that differ in nothing
        else, such as ``x_0`` and ``X_0``.

    Returns
    -------
    list of Sheet
        One for a text file. A sheet that lacks columns says which.
    """
    path = as_path("path", path)
    _check_size(path, path.stat().st_size)
    wanted = [[names] if isinstance(names, str) else list(names) for names in required]
    aliases = aliases or {}
    try:
        if path.suffix.lower() == ".xlsx":
            return [_find(path, title, rows, wanted, aliases) for title, rows in _workbook(path)]
        text = read_text(path)
        attempts = []
        for separator in _possible_separators(text):
            complete = _with_a_header_for_row_names(path, text, separator)
            sheet = _find(path, "", _split(path, complete, separator), wanted, aliases, separator)
            if not sheet.missing:
                return [sheet]
            attempts.append(sheet)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Save it as CSV.") from error
    return [nearest(attempts)]


def read_rows(
    path: StrPath, required: Sequence[str], *, aliases: Mapping[str, str] | None = None
) -> tuple[list[str], list[Row]]:
    """Read the one table in a file that has the required columns.

    Parameters
    ----------
    path, required, aliases
        As for `read_sheets`.

    Returns
    -------
    names : list of str
        The columns.
    rows : list of (int, list of str)
        Each row's line number and cells.
    """
    sheets = read_sheets(path, required, aliases=aliases)
    filled = [sheet for sheet in sheets if sheet.rows]
    if len(filled) > 1:
        raise InputError(
            f"{path} has such a table on the sheets {filled[0].title!r} and {filled[1].title!r}. "
            "Keep one, or put their rows on one sheet."
        )
    sheet = nearest(filled or sheets)
    if sheet.missing:
        raise InputError(f"{describe_missing(path, sheet)} Add or rename the columns.")
    return sheet.names, sheet.rows


def read_table(
    path: StrPath, required: Sequence[str], *, aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Read the one table in a file that has the required columns, as a data frame.

    Parameters
    ----------
    path, required, aliases
        As for `read_sheets`.

    Returns
    -------
    DataFrame
        Text, indexed by line number. Of further columns that share a name, it has the first.
    """
    import pandas as pd

    names, rows = read_rows(path, required, aliases=aliases)
    table = pd.DataFrame(
        [cells for _, cells in rows], index=[line for line, _ in rows], columns=names, dtype=str
    )
    return table.loc[:, (table.columns != "") & ~table.columns.duplicated()]


def write_table(path: StrPath, table: pd.DataFrame) -> None:
    """Write a CSV file atomically, with each cell guarded by `as_text`.

    Parameters
    ----------
    path : path
        The file.
    table : DataFrame
        Its index is not written.
    """
    safe = table.rename(columns=as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map({value: as_text(value) for value in safe[name].unique()})
    write_text(path, safe.to_csv(index=False, lineterminator="\n"))


def as_text(value: object) -> object:
    """Guard a cell against being run as a formula. The readers here take the guard off.

    Parameters
    ----------
    value : object
        A cell.

    Returns
    -------
    object
        The cell, after an apostrophe if it is text that a spreadsheet would run.

    Examples
    --------
    >>> as_text("=1+1"), as_text("-20")
    ("'=1+1", '-20')
    """
    if isinstance(value, str) and _FORMULA.match(value) and not _NEGATIVE_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def column_name(text: str) -> str:
    """Spell a column's name in lower case, with ``_`` for spaces.

    Parameters
    ----------
    text : str
        The name as it is written.

    Returns
    -------
    str
    """
    return "_".join(_unguarded(text.strip()).lower().split())


def nearest(sheets: Iterable[Sheet]) -> Sheet:
    """Choose the sheet that lacks the fewest columns, and of those the widest.

    Parameters
    ----------
    sheets : iterable of Sheet
        One or more.

    Returns
    -------
    Sheet
    """
    return min(sheets, key=lambda sheet: (len(sheet.missing), -len(sheet.names)))


def describe_missing(path: StrPath, sheet: Sheet) -> str:
    """Say which columns a sheet lacks, and which it has.

    Parameters
    ----------
    path : path
        The sheet's file.
    sheet : Sheet
        One with `missing` columns.

    Returns
    -------
    str
        Two sentences.
    """
    place = f"{path}, sheet {sheet.title!r}," if sheet.title else path
    found = "It is empty"
    if sheet.header:
        found = f"Its header seems to be: {', '.join(filter(None, sheet.header))[:300]}"
    return f"{place} has no column named {', '.join(sheet.missing)}. {found}."


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _possible_separators(text: str) -> str:
    """Return the usual ones, and a space, as R writes, if the first line has no other."""
    first_line = text[: text.find("\n")]
    is_spaced = " " in first_line and set(first_line).isdisjoint(_SEPARATORS)
    return _SEPARATORS + " " if is_spaced else _SEPARATORS


def _with_a_header_for_row_names(path: Path, text: str, separator: str) -> str:
    """Add the header's first cell, which R leaves out above its quoted and distinct row names."""
    if not _QUOTED_LINES.match(text):
        return text
    with suppress(InputError, csv.Error):  # the separator is wrong
        rows = (cells for _, cells in _split(path, text, separator) if cells)
        width, row_names, fills_last = len(next(rows)), set(), False
        for cells in rows:
            if len(cells) != width + 1 or cells[0] in row_names:
                return text
            row_names.add(cells[0])
            fills_last |= bool(cells[-1])
        if fills_last:
            return f'""{separator}{text}'
    return text


def _evenly_long(path: Path, rows: Iterator[Row], width: int) -> Iterator[Row]:
    """Refuse a row with more or fewer cells than the header, where spaces part them."""
    for line, cells in rows:
        if cells and len(cells) != width:
            raise InputError(
                f"{path}, line {line}, has {len(cells)} cells under {width} column names. With "
                "spaces between the cells, it is unclear which is which. Save the table as CSV: "
                "in R, with write.csv."
            )
        yield line, cells


def _split(path: Path, text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text + "\n\n", newline="")  # an open quote swallows the empty last row
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    row: Row = (0, [])
    start = 1
    for cells in reader:
        yield (row := (start, cells))
        start = reader.line_num + 1
    if row[1]:
        raise InputError(f"{path}, line {row[0]}, opens a quote that never closes. Remove it.")


def _workbook(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not an Excel workbook. Save it as .xlsx or CSV.") from error
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # one formatted cell far away would pad every row to reach it
        rows = (
            (line, ["" if value is None else str(value) for value in values])
            for line, values in enumerate(sheet.iter_rows(values_only=True), start=1)
        )
        yield sheet.title, rows


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} holds {size / 1e6:.0f} MB, and the limit for a table is "
            f"{MAX_TABLE_BYTES / 1e6:.0f} MB. Split it, or drop the columns that are not needed."
        )


def _find(
    path: Path,
    title: str,
    rows: Iterator[Row],
    wanted: list[list[str]],
    aliases: Mapping[str, str],
    separator: str = "",
) -> Sheet:
    """Look for the header among the first rows, and read the rows under it."""
    in_any_case = {column_name(alias): name for alias, name in aliases.items()}
    attempts = [Sheet(title, [], [], [], [choices[0] for choices in wanted])]
    for _, cells in _first_rows(rows):
        header = [cell.strip() for cell in cells]
        while header and not header[-1]:  # a spreadsheet's formatted, empty columns
            header.pop()
        names = [
            aliases.get(cell) or in_any_case.get(column_name(cell), column_name(cell))
            for cell in header
        ]
        missing = [choices[0] for choices in wanted if not set(choices) & set(names)]
        if missing:
            attempts.append(Sheet(title, header, names, [], missing))
            continue
        for choices in wanted:
            for name in choices:
                if names.count(name) > 1:
                    raise InputError(
                        f"{path} has two columns that mean {name}. Remove or rename one."
                    )
        if separator == " ":
            rows = _evenly_long(path, rows, len(cells))
        return Sheet(title, header, names, _body(path, header, len(cells), rows), [])
    return nearest(attempts)


def _first_rows(rows: Iterator[Row]) -> Iterator[Row]:
    with suppress(InputError, csv.Error):  # under the wrong separator, quotes may seem unclosed
        yield from islice(rows, _HEADER_WITHIN)


def _body(path: Path, header: list[str], most_cells: int, rows: Iterable[Row]) -> list[Row]:
    width = len(header)
    names = [cell.lower() for cell in header]
    named = set(names) - {""}
    body = []
    for line, raw in rows:
        text = "".join(raw)
        if not text.strip():
            continue
        cells = list(map(str.strip, raw[:width]))
        if cells[0].lower() in named and named <= {cell.strip().lower() for cell in raw}:
            if [cell.lower() for cell in cells] == names:
                continue
            raise InputError(
                f"{path}, line {line}, is a second header, with the columns in other places. "
                "Save the rows from there on as a file of their own."
            )
        if len(raw) > most_cells and "".join(raw[most_cells:]).strip():
            raise InputError(
                f"{path}, line {line}, has {len(raw)} cells under {width} column names. "
                "Put quotes round a cell that holds the separator. If the first cell is a row's "
                "name from R, save the table with row.names = FALSE."
            )
        if "'" in text:
            cells = list(map(_unguarded, cells))
        cells += [""] * (width - len(cells))
        body.append((line, cells))
    return body
