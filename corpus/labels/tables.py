"""Tables of words under a header, among them the Montreal Forced Aligner's CSV."""

import re
from pathlib import Path

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import Clock, LabelFile, Tier, parse_time, tier_of_row
from eigenlips.errors import InputError
from eigenlips.storage.tables import column_name, read_rows

_NAMES = {
    "start": ("start", "begin", "onset", "tmin", "xmin"),
    "end": ("end", "stop", "offset", "tmax", "xmax"),
    "duration": ("duration",),
}
_SECONDS = ("", "_s", "_(s)", "_[s]", "_sec", "_(sec)", "_seconds", "_(seconds)")
_COLUMNS = {
    name + time + unit: column
    for column, names in _NAMES.items()
    for name in names
    for time in ("", "_time", "time")
    for unit in _SECONDS
}
_COLUMNS |= dict.fromkeys(("word", "words", "label", "text", "digit", "annotation"), "word")
_COLUMNS |= {"participant": "speaker"}
_LIKE_A_HEADER = re.compile(
    r"(?im)^(?=.*(?<![a-z])(start|begin|onset|[tx]min))(?=.*\b(words?|label|text|digit|annotation)\b)"
)
_MFA_TYPES = {"words", "phones", "utterances"}


def names_label_columns(opening: str) -> bool:
    """Whether a table's first lines speak of starts and words, be the names right or not."""
    return _LIKE_A_HEADER.search(opening) is not None


def has_label_header(opening: str) -> bool:
    """Whether a text's first lines have the header itself. A sentence may hold "start" too."""
    for line in opening.splitlines():
        cells = [column_name(cell.strip('" ')) for cell in re.split(r"[,;\t|]", line)]
        if {"start", "word"} <= {_COLUMNS.get(cell) for cell in cells}:
            return True
    return False


def parse_table(path: Path) -> dict[str, LabelFile]:
    """Read a table, by recording if its ``file`` column names several, and else under ``""``."""
    names, numbered_rows = read_rows(path, ("start", "word"), aliases=_COLUMNS)
    if "end" not in names and "duration" not in names:
        raise InputError(f"{path} has no column named end or duration. Add one, in seconds.")
    rows = {line: dict(zip(names, cells, strict=True)) for line, cells in numbered_rows}
    is_mfa = any(row.get("type", "").lower() in _MFA_TYPES for row in rows.values())
    clock: Clock = "sound" if is_mfa else "picture"

    recordings: dict[str, dict[tuple[str, str], Tier]] = {}
    for line, row in rows.items():
        name = row["type"].lower() if is_mfa else row.get("tier", "")
        tiers = recordings.setdefault(row.get("file", ""), {})
        tier = tier_of_row(tiers, name, row.get("speaker", ""))
        tier.intervals.append(_interval(row, path, line))
    if len(recordings) < 2:
        recordings = {"": next(iter(recordings.values()), {})}
    return {
        name: LabelFile(path, list(tiers.values()), clock=clock)
        for name, tiers in recordings.items()
    }


def _interval(row: dict[str, str], path: Path, line: int) -> Word:
    start = parse_time(row["start"], path, line)
    if "end" in row:
        return Word(row["word"], start, parse_time(row["end"], path, line))
    return Word(row["word"], start, start + parse_time(row["duration"], path, line))
