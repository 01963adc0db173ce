"""Tables as people save them, and as spreadsheets can safely open them."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from eigenlips.errors import InputError
from eigenlips.files import StrPath, read_text, write_text

if TYPE_CHECKING:
    import pandas as pd

TRIAL_COLUMNS = ("subject", "observer", "condition", "item", "target", "response")
"""The trial table, which people, simulated observers and machines all produce."""

MAX_TABLE_BYTES = 200_000_000
_HEADER_WITHIN = 50  # rows
_FORMULA = r"'*[=+\-@\t\r]"

Row = tuple[int, list[str]]


def read_rows(
    path: StrPath, required: Sequence[str], *, aliases: Mapping[str, str] | None = None
) -> tuple[list[str], list[Row]]:
    """Read a CSV, TSV or ``.xlsx`` table as text: its column names, and (line, cells) rows.

    The header is the first row that holds the `required` columns, whatever the separator, the
    letter case and the rows above it. Names are lower-cased with ``_`` for spaces, then renamed
    by `aliases`. Empty rows and repeats of the header are dropped, and cells are stripped.
    """
    path = Path(path)
    renames = {_column(old): new for old, new in (aliases or {}).items()}
    nearest: list[str] = []
    try:
        for rows in _readings(path):
            for _, cells in islice(rows, _HEADER_WITHIN):
                names = [renames.get(name, name) for name in map(_column, cells)]
                if set(required) <= set(names):
                    while not names[-1]:  # a spreadsheet's formatted, empty columns
                        names.pop()
                    return names, _body(path, names, cells, rows, required)
                nearest = max(nearest, names, key=lambda n: (len(set(required) & set(n)), len(n)))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}). Save it as CSV.") from error
    missing = ", ".join(name for name in required if name not in nearest)
    found = f"Its header seems to be: {', '.join(nearest)[:300]}" if any(nearest) else "It is empty"
    raise InputError(f"{path} has no column named {missing}. {found}. Add or rename the columns.")


def read_table(
    path: StrPath, required: Sequence[str], *, aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """`read_rows` as a data frame of text, indexed by line number."""
    import pandas as pd

    names, rows = read_rows(path, required, aliases=aliases)
    table = pd.DataFrame(
        [cells for _, cells in rows], index=[line for line, _ in rows], columns=names, dtype=str
    )
    return table.loc[:, (table.columns != "") & ~table.columns.duplicated()]


def write_table(path: StrPath, table: pd.DataFrame) -> None:
    """Write a CSV atomically. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = table.rename(columns=as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map({value: as_text(value) for value in safe[name].unique()})
    write_text(path, safe.to_csv(index=False, lineterminator="\n"))


def as_text(value: object) -> object:
    """Guard one cell against being read as a formula. `read_rows` takes the guard off."""
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def _column(name: str) -> str:
    return "_".join(_cell(name).lower().split())


def _cell(text: str) -> str:
    text = text.strip()
    return text[1:] if text[:1] == "'" and re.match(_FORMULA, text) else text


def _readings(path: Path) -> Iterator[Iterator[Row]]:
    """Yield each way of splitting the file into rows: a sheet each, or a separator each."""
    _check_size(path, path.stat().st_size)
    if path.suffix.lower() == ".xlsx":
        yield from _sheets(path)
        return
    text = read_text(path)
    for separator in ",;\t|":
        yield _split(path, text, separator)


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


def _sheets(path: Path) -> Iterator[Iterator[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not an Excel workbook. Save it as .xlsx or CSV.") from error
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # one formatted cell far away would pad every row to reach it
        yield (
            (line, ["" if value is None else str(value) for value in values])
            for line, values in enumerate(sheet.iter_rows(values_only=True), start=1)
        )


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} holds {size / 1e6:.0f} MB, and the limit for a table is "
            f"{MAX_TABLE_BYTES / 1e6:.0f} MB. Split it, or drop the columns that are not needed."
        )


def _body(
    path: Path, names: list[str], header: list[str], rows: Iterable[Row], required: Sequence[str]
) -> list[Row]:
    for name in required:
        if names.count(name) > 1:
            raise InputError(f"{path} has two columns that mean {name}. Remove or rename one.")
    width = len(names)
    body = []
    for line, raw in rows:
        cells = [_cell(cell) for cell in raw[:width]]
        if raw == header or not "".join(raw).strip():
            continue
        if "".join(raw[len(header) :]).strip():
            raise InputError(
                f"{path}, line {line}, has {len(raw)} cells under {width} column names. "
                "Put quotes round a cell that holds the separator."
            )
        body.append((line, cells + [""] * (width - len(cells))))
    return body
