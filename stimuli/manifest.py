"""The manifest: what each stimulus file shows, and where it came from."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from eigenlips.arguments import as_path
from eigenlips.conditions import Condition, used_factors
from eigenlips.corpus.media.containers import talker_of
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, fingerprint, inside
from eigenlips.storage.tables import parse_number, read_rows

if TYPE_CHECKING:  # reading a manifest needs neither PyAV nor OpenCV
    from eigenlips.coding.codings import Coding
    from eigenlips.stimuli.design.items import Item
    from eigenlips.stimuli.rendering import Rendered

SUFFIX = ".mkv"
VERSION = 1
REQUIRED = ("stim_file", "condition", "item", "target", "frames", "fps", "sha256")
COLUMNS = (
    *REQUIRED,
    *("width", "height", "list", "talker", "spliced", "synthetic", "word_frames"),
    *("utterances", "recordings", "source_frames", "grey_range", "coder", "coder_sha256"),
    "format_version",
)

ROW_CHECKSUM = "row_checksum"

_NAME_LENGTH = 16
_IN_ROW_CHECKSUM = (
    *("frames", "fps", "width", "height", "spliced", "synthetic", "word_frames", "utterances"),
    *("recordings", "source_frames", "grey_range", "coder", "coder_sha256", "picture"),
)
"""What a row says beyond its file's name and its item's, which vouch for the other columns."""
_FIX = "Run `eigenlips stimuli` on its study to make it again."
_TEXT = pd.api.types.pandas_dtype("str")
_COUNTS, _FLAGS = ("frames", "width", "height"), ("spliced", "synthetic")
_IF_ABSENT = {"list": "", "talker": "", "spliced": "false", "synthetic": "false"}
_CHECKS: dict[str, tuple[Callable[[str], object], str]] = {
    "format_version": (
        lambda cell: cell == str(VERSION),
        f"{VERSION} for this version of eigenlips",
    ),
    **dict.fromkeys(("stim_file", "condition", "item", "target"), (bool, "filled in")),
    "sha256": (re.compile("[0-9a-f]{64}").fullmatch, "a checksum"),
    "list": (re.compile("[0-9]{0,6}").fullmatch, "a whole number or empty"),
    **dict.fromkeys(_COUNTS, (re.compile("[1-9][0-9]{0,8}").fullmatch, "a whole number from 1")),
    "fps": (lambda cell: 0.1 <= parse_number(cell) <= 1000, "a frame rate"),
    **dict.fromkeys(_FLAGS, (lambda cell: cell.lower() in ("true", "false"), "True or False")),
}
"""For each column, a test of a cell, and what the cell should be."""


def name_pattern(suffix: str = SUFFIX) -> str:
    """Return the pattern that matches every stimulus's file, and no file of the user's own."""
    return "[0-9a-f]" * _NAME_LENGTH + suffix


def manifest_row(
    item: Item,
    condition: Condition,
    list_number: int | None,
    coding: Coding,
    rendered: Rendered,
    sha256: str,
) -> dict[str, object]:
    """Return a stimulus's row, with a file name that changes whenever the stimulus does."""
    clip, coded = item.tokens[0].clip, condition.channels is not None
    lists = {
        "word_frames": [[span.start, span.stop] for span in rendered.word_frames],
        "utterances": list(dict.fromkeys(token.utterance for token in item.tokens)),
        "recordings": [source.name for source, _ in rendered.excerpts],
        "source_frames": [[span.start, span.stop] for _, span in rendered.excerpts],
        "grey_range": coding.reduction.grey_range,
    }
    return {
        "stim_file": _file_name(sha256, condition.name, item.name, item.target, list_number),
        "condition": condition.name,
        "item": item.name,
        "target": item.target,
        "frames": len(rendered.frames),
        "fps": rendered.fps,
        "sha256": sha256,
        "width": rendered.frames.shape[2],
        "height": rendered.frames.shape[1],
        "list": "" if list_number is None else str(list_number),
        "talker": clip.talker,
        "spliced": len(rendered.excerpts) > 1,
        "synthetic": clip.synthetic,
        "coder": coding.file if coded else "",
        "coder_sha256": coding.sha256 if coded else "",
        "format_version": VERSION,
    } | {column: json.dumps(value, ensure_ascii=False) for column, value in lists.items()}


def with_factors(table: pd.DataFrame, versions: Iterable[str] = ()) -> pd.DataFrame:
    """Give a table a column of text for each factor that its conditions' names use.

    ``fps`` stays as it is, since it holds every stimulus's own rate.
    """
    return table.assign(**_factor_columns(list(table["condition"]), versions))


def _factor_columns(names: Sequence[str], versions: Iterable[str]) -> dict[str, list[str]]:
    versions = list(versions)
    parsed = {name: Condition.parse(name, versions) for name in set(names)}
    conditions = {name: condition for name, condition in parsed.items() if condition}
    columns = {}
    for factor in used_factors(conditions.values()):
        cells = {name: _text(condition.cell(factor)) for name, condition in conditions.items()}
        columns[factor] = [cells.get(name, "") for name in names]
    columns.pop("fps", None)
    return columns


def _text(cell: str | float | bool | None) -> str:
    if cell is None:
        return ""
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def with_checksums(table: pd.DataFrame) -> pd.DataFrame:
    """Give each row a checksum, by which `edited_rows` tells an edit from a mere saving."""
    return table.assign(**{ROW_CHECKSUM: list(map(_row_checksum, table.to_dict("records")))})


def edited_rows(manifest: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that are not as they were written."""
    is_edited = [not _is_as_written(row) for row in manifest.to_dict("records")]
    return manifest[np.array(is_edited, bool)]


def _is_as_written(row: Mapping[Any, Any]) -> bool:
    named_for = row["sha256"], row["condition"], row["item"], row["target"]
    if row["stim_file"] != _file_name(*named_for, _list_number(row["list"])):
        return False
    if ROW_CHECKSUM in row and row[ROW_CHECKSUM] != _row_checksum(row):  # 0.1.0 wrote none
        return False
    return bool(row["talker"] == talker_of(row["item"]))


def _row_checksum(row: Mapping[Any, Any]) -> str:
    # A rate counts to six figures, since a spreadsheet shortens 29.97002997002997.
    cells = [_text(row.get(column)) for column in _IN_ROW_CHECKSUM]
    return f"c{fingerprint(cells)[:8]}"  # the letter keeps it from being read as a number


def _file_name(sha256: str, condition: str, item: str, target: str, list_number: int | None) -> str:
    return fingerprint(sha256, condition, item, target, list_number)[:_NAME_LENGTH] + SUFFIX


def _list_number(cell: str) -> int | None:
    return int(cell) if cell else None


def read_manifest(path: StrPath) -> pd.DataFrame:
    """Read and check ``manifest.csv`` or ``practice.csv``.

    Parameters
    ----------
    path : path
        The table, such as ``study.manifest``.

    Returns
    -------
    DataFrame
        A row for each stimulus. ``frames``, ``fps``, ``width`` and ``height`` are numbers, and
        ``spliced`` and ``synthetic`` are flags. All else is text: ``list`` too, and the column
        for each factor that the conditions use. No ``stim_file`` leads out of the table's folder.

    Examples
    --------
    >>> manifest = read_manifest("demo/stimuli/manifest.csv")
    >>> manifest["condition"].nunique()
    6
    """
    path = as_path("path", path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the table, such as study.manifest.")
    if not path.is_file():
        raise InputError(f"{path} is missing. {_FIX}")
    # A manifest is small, and lists are checked in a fraction of the time that pandas takes.
    names, rows = read_rows(path, REQUIRED)
    columns: dict[str, list[str]] = {}
    for place, name in enumerate(names):
        if name and name not in columns:
            columns[name] = [cells[place] for _, cells in rows]
    for name, cell in _IF_ABSENT.items():
        columns.setdefault(name, [cell] * len(rows))
    _check_cells(path, columns, [line for line, _ in rows])
    _check_places(path, columns["stim_file"])
    _restore_zeros(columns)
    # The names are part of each row's checksum, and a spreadsheet turns "1-3" into a date.
    columns |= _factor_columns(columns["condition"], set(columns.get("picture", ())) - {""})
    typed = {name: _typed(name, cells) for name, cells in columns.items()}
    return pd.DataFrame(typed, copy=False)


def _check_cells(path: Path, columns: Mapping[str, list[str]], lines: Sequence[int]) -> None:
    def refuse(column: str, row: int, expected: str) -> NoReturn:
        raise InputError(
            f"{path}, line {lines[row]}: {column} is {columns[column][row]!r}, "
            f"but should be {expected}. {_FIX}"
        )

    for column, (is_good, expected) in _CHECKS.items():
        for cell in dict.fromkeys(columns.get(column, ())):
            if not is_good(cell):
                refuse(column, columns[column].index(cell), expected)
    first_rows: dict[str, int] = {}
    for row, name in enumerate(columns["stim_file"]):
        if first_rows.setdefault(name, row) != row:
            refuse("stim_file", row, "listed once")


def _check_places(path: Path, files: Iterable[str]) -> None:
    """Refuse a file that lies outside the table's folder."""
    with os.scandir(path.parent) as entries:
        plain_files = {entry.name for entry in entries if entry.is_file(follow_symlinks=False)}
    for name in files:
        if name not in plain_files:  # following every path would take most of the time
            inside(path.parent, name, named_in=path)


def _restore_zeros(columns: dict[str, list[str]]) -> None:
    """Undo a spreadsheet's 7 for an item or a talker named 007, which other columns still spell."""

    def restored(cell: str, name: str) -> str:
        return name if cell != name and parse_number(cell) == parse_number(name) else cell

    if "utterances" in columns:
        utterances = [cell.strip('["]') for cell in columns["utterances"]]
        columns["item"] = list(map(restored, columns["item"], utterances))
    columns["talker"] = list(map(restored, columns["talker"], map(talker_of, columns["item"])))


def _typed(column: str, cells: list[str]) -> Any:
    if column in _COUNTS:
        return np.array(list(map(int, cells)), int)
    if column in _FLAGS:
        return np.array([cell.lower() == "true" for cell in cells], bool)
    if column == "fps":
        return np.array(list(map(parse_number, cells)), float)
    return pd.array(cells, _TEXT)
