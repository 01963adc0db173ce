"""Plain text: Audacity's labels, GRID's word times, and the list that was read."""

import re
from pathlib import Path

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import LabelFile, NumberedLines, Tier, in_seconds, parse_time
from eigenlips.errors import InputError

_TIME = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
TIMED_LINE = re.compile(rf"({_TIME})\s+({_TIME})(?:\s+(.*))?")
"""A start, an end and perhaps a label."""

_GRID_TICKS = 25_000
_MEASUREMENTS = re.compile(r"[-\d.,;\s]*\d\.\d+")  # a row of landmarks, say
_NO_LABEL = re.compile(r"\\|#(?!.*\t\d)")  # a row of frequencies, or a comment and no "#REF!"
_TIME_IN_A_CELL = re.compile(r'"?\d+(\.\d+[",;]|,\d+[";])')


def parse_audacity_or_list(path: Path, lines: NumberedLines) -> LabelFile:
    """Read lines that are Audacity's labels if they have times, and else a word list."""
    lines = [(n, line) for n, line in lines if not _NO_LABEL.match(line)]
    lines = [(n, line.replace('"', "") if '"\t' in line else line) for n, line in lines]
    if all(_MEASUREMENTS.fullmatch(line) for _, line in lines):
        return LabelFile(path)
    if has_times(lines) or any(_TIME_IN_A_CELL.match(line) for _, line in lines):
        return LabelFile(path, [Tier("", parse_intervals(path, lines))])
    return LabelFile(path, lines=lines)


def parse_align(path: Path, lines: NumberedLines) -> LabelFile:
    """Read one of GRID's ``.align`` files."""
    intervals = in_seconds(parse_intervals(path, lines), _GRID_TICKS)
    return LabelFile(path, [Tier("", intervals)], clock="picture")


def has_times(lines: NumberedLines) -> bool:
    """Tell "0.5 0.9 3", "500 1900 3" and "1 2 three" from a list's "5 9 3" and "12 5 9 3"."""
    matches = [TIMED_LINE.fullmatch(line) for _, line in lines]
    for match in filter(None, matches):
        start, end, _ = match.groups()
        if not (start + end).isdigit() or len(end) > 3:
            return True
    return all(match and (match[3] or "").isalpha() for match in matches)


def parse_intervals(path: Path, lines: NumberedLines) -> list[Word]:
    """Read lines that each hold a start, an end and a label, in the file's own unit."""
    intervals = []
    for number, line in lines:
        match = TIMED_LINE.fullmatch(line)
        if match is None:
            raise InputError(
                f"{path}, line {number}, has {line[:60]!r}. It should hold a start, an end and a "
                "word, with tabs or spaces between them. Mend or remove it."
            )
        start, end = parse_time(match[1], path, number), parse_time(match[2], path, number)
        intervals.append(Word(match[3] or "", start, end))
    return intervals
