"""HTK's label files (``.lab``) and master label files (``.mlf``)."""

import re
import statistics
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import LabelFile, NumberedLines, Tier, in_seconds
from eigenlips.corpus.labels.plain import TIMED_LINE, has_times, parse_intervals
from eigenlips.errors import InputError

_TICKS = 10_000_000  # a second
_SILENCES = ("sil", "sp")
_LONGEST_PHONE = 0.2  # seconds, as a median; no two words are as short
_SCORE = re.compile(r"-?\d+\.\d+(e[-+]?\d+)?")
_FIELD = re.compile(r'"((?:[^"\\]|\\.)*)"(?!\S)|(\S+)')
_OCTAL_BYTES = re.compile(r"(?:\\[23][0-7]{2})+")
_ESCAPED_MARK = re.compile(r"""\\(["'\\])""")


def parse_lab(path: Path, lines: NumberedLines) -> LabelFile:
    """Read one recording's labels. Of several alternatives, the first is the best."""
    lines = [(number, _unescaped(line)) for number, line in lines]
    if not has_times(lines):
        if lines and all(len(line.split()) == 1 for _, line in lines):
            # HTK writes one utterance with a word on each line.
            lines = [(lines[0][0], " ".join(_fields(line)[0] for _, line in lines))]
        return LabelFile(path, lines=lines)
    texts = [line for _, line in lines]
    if "///" in texts:
        lines = lines[: texts.index("///")]
    intervals = parse_intervals(path, lines)
    has_fractions = any(interval.end % 1 for interval in intervals)
    is_wavesurfer = has_fractions and intervals[-1].end < _TICKS / 100  # which counts in seconds
    if not is_wavesurfer:
        intervals = in_seconds(intervals, _TICKS)
    return LabelFile(path, [Tier("", _words(intervals))])


def parse_master_label_file(path: Path, lines: NumberedLines) -> dict[str, LabelFile]:
    """Read the labels of many recordings, by the name that the file gives each."""
    entries: dict[str, NumberedLines] = {}
    entry = None
    for number, line in lines:
        if line == "#!MLF!#":
            continue
        if entry is None:
            name = _unescaped(line).strip('"')
            if name in entries or not PureWindowsPath(name).suffix or TIMED_LINE.fullmatch(line):
                raise InputError(
                    f"{path}, line {number}, should give a new recording's name, such as "
                    f'"*/take1.lab", but has {line[:60]!r}. Mend that line.'
                )
            entry = entries[name] = []
        elif line == ".":
            entry = None
        else:
            entry.append((number, line))
    return {name: parse_lab(path, entry) for name, entry in entries.items()}


def _unescaped(line: str) -> str:
    r"""Undo HTK's way with bytes beyond ASCII: ``z\303\251ro`` is ``zéro``."""

    def decode(match: re.Match[str]) -> str:
        raw = bytes(int(octal, 8) for octal in match[0].split("\\")[1:])
        try:
            return raw.decode("utf-8")
        except UnicodeDecodeError:
            return raw.decode("cp1252", "replace")

    return _OCTAL_BYTES.sub(decode, line)


def _fields(text: str) -> list[str]:
    return [_ESCAPED_MARK.sub(r"\1", quoted or bare) for quoted, bare in _FIELD.findall(text)]


def _words(intervals: list[Word]) -> list[Word]:
    """Drop HVite's scores, and join its lines of phones or states into words.

    Such a line names each larger unit that begins on it: ``th -1.5 THREE``, then ``r -2.0``.
    """
    rows = [_fields(interval.text) for interval in intervals]
    has_scores = any(_SCORE.fullmatch(field) for row in rows for field in row[1:-1])
    rows = [row[:1] + [f for f in row[1:] if not _SCORE.fullmatch(f)] for row in rows]
    levels = max(map(len, rows), default=0)
    openings = [
        interval.end - interval.start
        for interval, row in zip(intervals, rows, strict=True)
        if len(row) == levels and not set(row) & set(_SILENCES)
    ]
    is_brief = bool(openings) and statistics.median(openings) < _LONGEST_PHONE
    if levels < 2 or not (has_scores or is_brief):
        return [replace(w, text=" ".join(row)) for w, row in zip(intervals, rows, strict=True)]
    words: list[Word] = []
    for interval, row in zip(intervals, rows, strict=True):
        if len(row) == levels:
            words.append(replace(interval, text=row[-1]))
        elif not words or not row or row[-1] in _SILENCES:
            words.append(replace(interval, text=""))
        else:
            words[-1] = replace(words[-1], end=interval.end)
    return words
