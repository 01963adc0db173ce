"""The layout of each kind of label file. What the labels mean is for `labels` to say."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.textgrids import PICTURE_CLOCK, Tier, parse_textgrid
from eigenlips.errors import InputError
from eigenlips.files import read_text
from eigenlips.tables import read_rows
from eigenlips.vocabulary import fold

SUFFIXES = (".textgrid", ".txt", ".lab", ".mlf", ".align", ".csv", ".tsv")
MAX_LABEL_BYTES = 50_000_000

_GRID_TICKS = 25_000
_HTK_TICKS = 10_000_000
_TIME = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_TIMED_LINE = re.compile(rf"({_TIME})\s+({_TIME})(?:\s+(.*))?")
_MEASUREMENTS = re.compile(r"[-\d.,;\s]*\d\.\d+")  # a row of landmarks, say
_TIME_IN_A_CELL = re.compile(r'"?\d+(\.\d+[",;]|,\d+[";])')
_SCORE = re.compile(r"\s-?\d+\.\d+")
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
} | dict.fromkeys(("word", "words", "label", "text", "digit"), "word")
_HEADER = re.compile(
    r"(?im)^(?=.*(?<![a-z])(start|begin|onset|[tx]min))(?=.*\b(words?|label|text|digit)\b)"
)

Lines = list[tuple[int, str]]
"""Each with its number in the file."""


@dataclass(frozen=True)
class LabelFile:
    """What a file says of one recording, as it was typed. Times are in seconds."""

    path: Path
    tiers: list[Tier] = field(default_factory=list)
    lines: Lines = field(default_factory=list)
    """The text of a file that has no times."""
    on_sound_clock: bool = True
    origin: str = ""
    """What a TextGrid that was found from the soundtrack says it was made from."""


def parse_label_file(path: Path) -> dict[str, LabelFile]:
    """Read a label file. One that covers many recordings names them; otherwise the key is ""."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not a label file. Use one of {', '.join(SUFFIXES)}.")
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise InputError(
            f"{path} is over {MAX_LABEL_BYTES // 10**6} MB, the limit for a label file. Split it."
        )
    if suffix in (".csv", ".tsv") or (suffix == ".txt" and has_label_columns(path)):
        return _table(path)
    text = read_text(path)
    if suffix == ".textgrid":
        tiers = parse_textgrid(text, path)
        marks = [name for name, _ in tiers if name.startswith(PICTURE_CLOCK)]
        origin = "".join(marks[:1]).removeprefix(PICTURE_CLOCK).strip()
        return {"": LabelFile(path, tiers, on_sound_clock=not marks, origin=origin)}
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    if suffix == ".mlf":
        return _master_label_file(path, lines)
    if suffix == ".align":
        intervals = _in_seconds(_intervals(path, lines), _GRID_TICKS)
        return {"": LabelFile(path, [("", intervals)], on_sound_clock=False)}
    return {"": _htk(path, lines) if suffix == ".lab" else _audacity(path, lines)}


def has_label_columns(path: Path) -> bool:
    """Whether a table opens like labels. A big one of landmarks, say, is not read to its end."""
    with path.open("rb") as file:
        opening = file.read(4096).replace(b"\0", b"").replace(b"\r", b"\n")
    return _HEADER.search(opening.decode("ascii", "ignore")) is not None


def _table(path: Path) -> dict[str, LabelFile]:
    names, rows = read_rows(path, ("start", "word"), aliases=_COLUMNS)
    if "end" not in names and "duration" not in names:
        raise InputError(f"{path} has no column named end or duration. Add one, in seconds.")
    recordings: dict[str, list[Word]] = {}
    for line, cells in rows:
        row = dict(zip(names, cells, strict=True))
        start = _time(row["start"], path, line)
        if "end" in row:
            end = _time(row["end"], path, line)
        else:
            end = start + _time(row["duration"], path, line)
        recordings.setdefault(row.get("file", ""), []).append(Word(row["word"], start, end))
    if len(recordings) < 2:
        recordings = {"": next(iter(recordings.values()), [])}
    return {
        name: LabelFile(path, [("", intervals)], on_sound_clock=False)
        for name, intervals in recordings.items()
    }


def _audacity(path: Path, lines: Lines) -> LabelFile:
    lines = [(n, line) for n, line in lines if not line.startswith("\\")]  # frequency rows
    if all(_MEASUREMENTS.fullmatch(line) for _, line in lines):
        return LabelFile(path)
    if _has_times(lines) or any(_TIME_IN_A_CELL.match(line) for _, line in lines):
        return LabelFile(path, [("", _intervals(path, lines))])
    return LabelFile(path, lines=[(n, line) for n, line in lines if not line.startswith("#")])


def _htk(path: Path, lines: Lines) -> LabelFile:
    if not _has_times(lines):
        is_one_utterance = all(len(line.split()) == 1 for _, line in lines)  # as HTK writes one
        joined = [(number, " ".join(line for _, line in lines)) for number, _ in lines[:1]]
        return LabelFile(path, lines=joined if is_one_utterance else lines)
    texts = [line for _, line in lines]
    best = lines[: texts.index("///")] if "///" in texts else lines  # alternatives follow
    intervals = _htk_words(_intervals(path, best))
    # WaveSurfer writes the same layout in seconds.
    in_seconds = any(w.end % 1 for w in intervals) and intervals[-1].end < _HTK_TICKS / 100
    return LabelFile(path, [("", _in_seconds(intervals, 1 if in_seconds else _HTK_TICKS))])


def _htk_words(intervals: list[Word]) -> list[Word]:
    """Drop HVite's scores. Where it lists phones, each word stands after its first phone's."""
    fields = [_SCORE.split(w.text.strip('"')) for w in intervals]
    by_phone = any(len(f) > 1 and f[1].strip() for f in fields)
    words: list[Word] = []
    for interval, (name, *rest) in zip(intervals, fields, strict=True):
        text = "".join(rest[:1]).strip() if by_phone else name
        if text or not words or not by_phone or name in ("sil", "sp"):
            words.append(Word(text, interval.start, interval.end))
        else:
            words[-1] = Word(words[-1].text, words[-1].start, interval.end)
    return words


def _master_label_file(path: Path, lines: Lines) -> dict[str, LabelFile]:
    entries: dict[str, Lines] = {}
    entry = None
    for number, line in lines:
        if line == "#!MLF!#":
            continue
        if entry is None:
            name = line.strip('"')
            if name in entries or not PureWindowsPath(name).suffix or _TIMED_LINE.fullmatch(line):
                raise InputError(
                    f"{path}, line {number}, should give a new recording's name, such as "
                    f'"*/take1.lab", but has {line[:60]!r}. Mend that line.'
                )
            entry = entries[name] = []
        elif line == ".":
            entry = None
        else:
            entry.append((number, line))
    return {name: _htk(path, entry) for name, entry in entries.items()}


def _has_times(lines: Lines) -> bool:
    """Tell "0.5 0.9 3", "500 1900 3" and "1 2 three" from a list's "5 9 3" and "12 5 9 3"."""
    matches = [_TIMED_LINE.fullmatch(line) for _, line in lines]
    if any(not (m[1] + m[2]).isdigit() or len(m[2]) > 3 for m in matches if m):
        return True
    return all(m and (m[3] or "").isalpha() for m in matches)


def _intervals(path: Path, lines: Lines) -> list[Word]:
    intervals = []
    for number, line in lines:
        match = _TIMED_LINE.fullmatch(line)
        if match is None:
            raise InputError(
                f"{path}, line {number}, has {line[:60]!r}. It should hold a start, an end and a "
                "word, with tabs or spaces between them. Mend or remove it."
            )
        start, end = (_time(match[group], path, number) for group in (1, 2))
        intervals.append(Word(match[3] or "", start, end))
    return intervals


def _time(text: str, path: Path, line: int) -> float:
    if not re.fullmatch(_TIME, fold(text)):
        raise InputError(
            f"{path}, line {line}, has {text[:30]!r} for a time. Give seconds, such as 61.25."
        )
    return float(fold(text).replace(",", "."))


def _in_seconds(intervals: list[Word], ticks: int) -> list[Word]:
    return [Word(w.text, w.start / ticks, w.end / ticks) for w in intervals]
