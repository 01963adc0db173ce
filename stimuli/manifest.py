"""The manifest: what each stimulus file shows, and where it came from."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from eigenlips.conditions import Condition, used_factors
from eigenlips.corpus.media.containers import talker_of
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, fingerprint, inside
from eigenlips.storage.tables import parse_number, read_table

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

_NAME_LENGTH = 16
_FLAGS = {"true": True, "false": False}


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
    versions = list(versions)
    parsed = {name: Condition.parse(name, versions) for name in table["condition"].unique()}
    conditions = {name: condition for name, condition in parsed.items() if condition}
    columns = {}
    for factor in used_factors(conditions.values()):
        cells = {name: _text(condition.cell(factor)) for name, condition in conditions.items()}
        columns[factor] = [cells.get(name, "") for name in table["condition"]]
    columns.pop("fps", None)
    return table.assign(**columns)


def _text(cell: str | float | bool | None) -> str:
    if cell is None:
        return ""
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def edited_rows(manifest: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that no longer fit their file's name, which is a checksum of the row.

    The talker is not in that checksum, but the item's name begins with it.
    """
    names = [
        _file_name(row.sha256, row.condition, row.item, row.target, _list_number(row.list))
        for row in manifest.itertuples()
    ]
    moved = [not _is_talker_of(row.item, row.talker) for row in manifest.itertuples()]
    return manifest[(manifest["stim_file"] != names) | pd.Series(moved, manifest.index, bool)]


def _is_talker_of(item: str, cell: str) -> bool:
    talker = talker_of(item)
    return cell == talker or parse_number(cell) == parse_number(talker)  # a spreadsheet's 1 for 01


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
    path = Path(path)
    fix = "Run `eigenlips stimuli` on its study to make it again."
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the table, such as study.manifest.")
    if not path.is_file():
        raise InputError(f"{path} is missing. {fix}")
    table = read_table(path, REQUIRED)
    table = table.assign(
        **{"list": "", "talker": "", "spliced": "false", "synthetic": "false"}
        | {column: table[column] for column in table}
    )

    def check(column: str, good: pd.Series, expected: str) -> None:
        if not good.all():
            line = good.idxmin()
            raise InputError(
                f"{path}, line {line}: {column} is {table[column][line]!r}, "
                f"but should be {expected}. {fix}"
            )

    if "format_version" in table:
        readable = table["format_version"] == str(VERSION)
        check("format_version", readable, f"{VERSION} for this version of eigenlips")
    for column in ("stim_file", "condition", "item", "target"):
        check(column, table[column] != "", "filled in")
    check("stim_file", ~table["stim_file"].duplicated(), "listed once")
    check("sha256", table["sha256"].str.fullmatch("[0-9a-f]{64}"), "a checksum")
    check("list", table["list"].str.fullmatch(r"[0-9]{0,6}"), "a whole number or empty")
    for column in table.columns.intersection(["frames", "width", "height"]):
        check(column, table[column].str.fullmatch(r"[1-9][0-9]{0,8}"), "a whole number from 1")
        table[column] = table[column].astype(int)
    fps = table["fps"].map(parse_number).astype(float)
    check("fps", fps.between(0.1, 1000), "a frame rate")
    table["fps"] = fps
    for column in ("spliced", "synthetic"):
        flags = table[column].str.lower().map(_FLAGS)
        check(column, flags.notna(), "True or False")
        table[column] = flags.astype(bool)
    with os.scandir(path.parent) as entries:
        plain_files = {entry.name for entry in entries if entry.is_file(follow_symlinks=False)}
    for name in table["stim_file"]:
        if name not in plain_files:  # following every path would take most of the time
            inside(path.parent, name, named_in=path)
    # The names are part of each row's checksum, and a spreadsheet turns "1-3" into a date.
    return with_factors(table, set(table.get("picture", ())) - {""}).reset_index(drop=True)
