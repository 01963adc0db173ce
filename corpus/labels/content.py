"""What a label file holds, whatever its format."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.storage.tables import parse_number
from eigenlips.vocabulary import fold

Clock = Literal["picture", "sound", "player"]
"""What time 0 is: the first frame, the soundtrack's first sample, or the earlier of the two."""

NumberedLines = list[tuple[int, str]]
"""Lines of text, each with its number in the file."""


@dataclass(frozen=True)
class Tier:
    """One row of labels along a recording, as they were typed. Times are in seconds.

    Attributes
    ----------
    name : str
    intervals : list of Word
        The labels that have times of their own.
    speaker : str
        Empty if the file does not say.
    untimed : list of str
        The labels that have not.
    utterances : list of Word
        All the labels again, joined into longer intervals that do have times. They serve as a
        word list when a word that is needed has no interval to itself.
    fault : str
        Why the tier cannot be used, which matters only if it is the one with the words.
    """

    name: str
    intervals: list[Word] = field(default_factory=list)
    speaker: str = ""
    untimed: list[str] = field(default_factory=list)
    utterances: list[Word] = field(default_factory=list)
    fault: str = ""


@dataclass(frozen=True)
class LabelFile:
    """What a file says of one recording.

    Attributes
    ----------
    path : Path
    tiers : list of Tier
    lines : list of (int, str)
        The text of a file that has no times.
    clock : {"picture", "sound", "player"}
    origin : str
        What a TextGrid that was found from the soundtrack says it was made from.
    is_transcript : bool
        Whether a speech recogniser wrote it, so that its times are rough.
    """

    path: Path
    tiers: list[Tier] = field(default_factory=list)
    lines: NumberedLines = field(default_factory=list)
    clock: Clock = "sound"
    origin: str = ""
    is_transcript: bool = False

    @property
    def has_intervals(self) -> bool:
        """Whether any label has times of its own. If not, the file is at most a word list."""
        return any(tier.intervals for tier in self.tiers)


def tier_of_row(tiers: dict[tuple[str, str], Tier], name: str, speaker: str) -> Tier:
    """Return the tier that a table's row names, adding it to `tiers` if it is new.

    A name that was typed in another case, or with a full stop, is the same name.
    """
    key = fold(name).strip("."), fold(speaker).strip(".")
    return tiers.setdefault(key, Tier(name, speaker=speaker))


def numbered_lines(text: str) -> NumberedLines:
    """Return the lines that are not empty, stripped."""
    lines = enumerate(text.splitlines(), start=1)
    return [(number, line.strip()) for number, line in lines if line.strip()]


def parse_time(text: str, path: Path, line: int) -> float:
    """Return the time in a cell, or say which line has none."""
    time = parse_number(text)
    if math.isnan(time):
        raise InputError(
            f"{path}, line {line}, has {text[:30]!r} for a time. Give seconds, such as 61.25."
        )
    return time


def in_seconds(intervals: list[Word], ticks_a_second: int) -> list[Word]:
    """Return intervals whose times were counted in ticks."""
    return [Word(w.text, w.start / ticks_a_second, w.end / ticks_a_second) for w in intervals]
