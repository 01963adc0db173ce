"""ELAN's "Tab-delimited Text" export, which may also be saved with commas.

Its columns depend on the boxes that were ticked, and in its usual form it has no header. A row is:
perhaps the tier and the participant; the start, the end and perhaps the duration, each in the same
one to four notations; and the label. With "separate column for each tier" there is a header, and
a label for each tier.
"""

import csv
import math
import re
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path, PureWindowsPath

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import Clock, LabelFile, Tier, tier_of_row
from eigenlips.corpus.media.containers import VIDEO_SUFFIXES
from eigenlips.errors import InputError
from eigenlips.storage.tables import parse_number

_NOTATIONS = {  # in the order of ELAN's columns
    "hh:mm:ss.ms": re.compile(r"\d{1,3}:\d\d:\d\d([.,]\d+)?"),
    "ss.msec": re.compile(r"\d{1,9}([.,]\d+)?([eE][-+]?\d\d?)?"),
    "msec": re.compile(r"\d{1,9}"),
    "frames": re.compile(r"\d\d:\d\d:\d\d[:;]\d\d"),
}
_CLOCK_TIME = re.compile(r"\d+:\d\d:\d\d")
_TIME_COLUMN = re.compile(r" - (hh:mm:ss\.ms|ss\.msec|msec)$")  # in any of ELAN's languages
_LINKED_FILE = re.compile(r"#(.*) -- offset: (-?\d{1,12})")
_ANNOTATION_ID = re.compile(r"\s*\[a(nn)?\d+\]$")
_ROUNDING = 0.0021  # seconds by which two notations of one time may differ
_SHORTEST = 0.01  # seconds; a list's "3 5" is no interval in milliseconds
_ROWS_TRIED = 12

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class ExportLayout:
    """The columns of an export.

    Attributes
    ----------
    separator : str
    n_names : int
        The cells before the times: none, the tier, or the tier and the participant.
    notations : tuple of str
        Those in which each time is written.
    n_times : int
        2 for the start and the end, 3 with the duration too.
    """

    separator: str
    n_names: int
    notations: tuple[str, ...]
    n_times: int

    @property
    def first_label(self) -> int:
        """The column after the times."""
        return self.n_names + self.n_times * len(self.notations)

    def times(self, cells: list[str]) -> tuple[float, float] | None:
        """Return a row's start and end, or None if the row is not laid out so."""
        if len(cells) < self.first_label:
            return None
        width = len(self.notations)
        starts = range(self.n_names, self.first_label, width)
        times = [_time(cells[first : first + width], self.notations) for first in starts]
        start, end, *duration = times
        if any(map(math.isnan, times)):
            return None
        if duration and abs(end - start - duration[0]) > _ROUNDING:
            return None
        return start, end


def find_layout(opening: str) -> ExportLayout | None:
    """Return the layout of most of a file's first rows, or None if it is no export of ELAN's."""
    for separator in "\t,;":
        rows = [cells for _, cells in _rows(opening, separator) if len(cells) > 2][:_ROWS_TRIED]
        has_header = any(map(_is_header, rows))
        rows = [cells for cells in rows if not _is_header(cells)]
        if not has_header and not any(len(cells) > 3 or ":" in cells[0] for cells in rows):
            continue
        for layout in _layouts(separator):
            fitting = [cells for cells in rows if layout.times(cells)]
            if 2 * len(fitting) >= len(rows) > 0 and _is_convincing(layout, fitting, has_header):
                return layout
    return None


def refuse_unknown_layout(path: Path, opening: str) -> None:
    """Keep rows of clock times that have no known layout from passing for a word list."""
    for line, cells in _rows(opening, "\t"):
        if sum(_CLOCK_TIME.match(cell) is not None for cell in cells) > 1:
            raise InputError(
                f"{path}, line {line}, has times that cannot be read. If it is from ELAN, export "
                "it with the begin and the end time as ss.msec, or give the .eaf file."
            )


def parse_export(path: Path, text: str, layout: ExportLayout) -> dict[str, LabelFile]:
    """Read an export, by recording if it is of several files, and else under ``""``."""
    header: list[str] = []
    links = []
    recording = ""
    recordings: dict[str, dict[tuple[str, str], Tier]] = {}
    for line, cells in _rows(text, layout.separator):
        times = layout.times(cells)
        if times is None:
            if _is_header(cells):
                header = cells
            elif link := _LINKED_FILE.match(cells[0]):
                links.append(_linked_file(link, path, line))
            elif cells[0].startswith("#") and _is_eaf(cells[0]):
                recording = PureWindowsPath(cells[0][1:]).name
            elif recordings or not _is_title(cells, layout):
                raise InputError(
                    f"{path}, line {line}, has {' '.join(cells)[:60]!r}, whose times are missing "
                    "or disagree. Mend that line, or export it again from ELAN."
                )
            continue
        labels = cells[layout.first_label :]
        while len(labels) > 1 and _is_eaf(labels[-1]):
            recording = PureWindowsPath(labels.pop()).name
        name, speaker = [*cells[: layout.n_names], "", ""][:2]
        has_tier_columns = bool(header) and not layout.n_names
        names = header[layout.first_label :] if has_tier_columns else [name]
        tiers = recordings.setdefault(recording, {})
        for name, label in zip(names, labels, strict=False):
            tier = tier_of_row(tiers, name, speaker)
            if label:
                tier.intervals.append(Word(_ANNOTATION_ID.sub("", label), *times))

    if len(recordings) < 2:
        recordings = {"": next(iter(recordings.values()), {})}
    has_sound_alone = bool(links) and not any(link.suffix in VIDEO_SUFFIXES for link in links)
    clock: Clock = "sound" if has_sound_alone else "player"
    files = {}
    for name, tiers in recordings.items():
        found = list(tiers.values())
        if header and not layout.n_names:
            found = [_unless_repeated(tier, found, path) for tier in found]
        files[name] = LabelFile(path, found, clock=clock)
    return files


def _rows(text: str, separator: str) -> list[Row]:
    rows = []
    for number, line in enumerate(text.splitlines(), start=1):
        try:
            # Between tabs, ELAN does not quote a label, which may then open a quote of its own.
            cells = (
                line.split("\t")
                if separator == "\t"
                else next(csv.reader([line], delimiter=separator), [])
            )
        except csv.Error:
            cells = [line]
        cells = [cell.strip().strip('"') for cell in cells]
        if any(cells):
            rows.append((number, cells))
    return rows


def _layouts(separator: str) -> list[ExportLayout]:
    """Return the layouts that ELAN can write, those that account for the most cells first."""
    layouts = []
    for count in range(len(_NOTATIONS), 0, -1):
        choices = [choice for choice in combinations(_NOTATIONS, count) if choice != ("frames",)]
        if count == 1:
            choices.reverse()  # whole numbers are milliseconds
        for n_times in (3, 2):
            for notations in choices:
                layouts += [ExportLayout(separator, n, notations, n_times) for n in (2, 1, 0)]
    return layouts


def _time(cells: list[str], notations: tuple[str, ...]) -> float:
    """Return the seconds that all the cells give, or NaN."""
    values = []
    for cell, notation in zip(cells, notations, strict=True):
        if not _NOTATIONS[notation].fullmatch(cell):
            return math.nan
        if notation == "hh:mm:ss.ms":
            hours, minutes, seconds = map(parse_number, cell.split(":"))
            values.append(round(3600 * hours + 60 * minutes + seconds, 6))
        elif notation == "ss.msec":
            values.append(parse_number(cell))
        elif notation == "msec":
            values.append(int(cell) / 1000)
    return values[0] if max(values) - min(values) <= _ROUNDING else math.nan


def _is_convincing(layout: ExportLayout, rows: list[list[str]], has_header: bool) -> bool:
    """Whether rows that fit a layout are not Audacity's, a word list's or measurements."""
    if layout.notations not in (("ss.msec",), ("msec",)):
        return True
    spans = [times for cells in rows if (times := layout.times(cells))]
    if 2 * sum(end - start >= _SHORTEST for start, end in spans) <= len(spans):
        return False
    if has_header:
        return True
    labels = [label for cells in rows for label in cells[layout.first_label :][:1]]
    if not any(labels) or any(re.fullmatch(r"-?\d+[.,]\d+", label) for label in labels):
        return False
    if layout.notations == ("ss.msec",) and not any(end % 1 for _, end in spans):
        return False
    if layout.n_names and any(_is_time(cells[0]) for cells in rows):
        return False
    return layout.n_times == 3 or (layout.n_names > 0 and layout.separator == "\t")


def _is_header(cells: list[str]) -> bool:
    return any(_TIME_COLUMN.search(cell) for cell in cells)


def _is_title(cells: list[str], layout: ExportLayout) -> bool:
    """Whether a line above the first good row is a title, and no row whose time is damaged."""
    n_times = sum(map(_is_time, cells))
    return n_times == 0 or (n_times == 1 and not any(cells[layout.first_label :]))


def _is_time(cell: str) -> bool:
    return any(notation.fullmatch(cell) for notation in _NOTATIONS.values())


def _is_eaf(cell: str) -> bool:
    return cell.lower().endswith(".eaf")


def _linked_file(link: re.Match[str], path: Path, line: int) -> PureWindowsPath:
    if int(link[2]):
        raise InputError(
            f"{path}, line {line}, gives its recording an offset of {link[2]} ms, and does not say "
            "whether the times include it. Put the .eaf file beside the recording instead."
        )
    return PureWindowsPath(link[1].lower())


def _unless_repeated(tier: Tier, tiers: list[Tier], path: Path) -> Tier:
    """Mark a column that may repeat one word on the row of each of its phones."""
    others = [{(w.start, w.end): w.text for w in t.intervals} for t in tiers if t is not tier]
    for first, second in pairwise(tier.intervals):
        if first.text != second.text or first.end != second.start:
            continue
        spans = (first.start, first.end), (second.start, second.end)
        if any(other.get(spans[0]) != other.get(spans[1]) for other in others):
            fault = (
                f"{path} has {first.text[:30]!r} on two rows from {first.start:g} s, which may be "
                'one word or two. Export it without "separate column for each tier".'
            )
            return Tier(tier.name, tier.intervals, fault=fault)
    return tier
