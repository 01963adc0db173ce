"""Praat's TextGrid files, and the JSON in which the Montreal Forced Aligner writes the same."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import LabelFile, Tier
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, write_text
from eigenlips.storage.tables import parse_number

PICTURE_CLOCK = "picture clock"
"""Opens the name of an empty tier that says: time 0 is the first frame, not the first sound."""

# Praat reads the long and the short form alike, as free-standing numbers and quoted texts, with
# all else a comment. praatio's reader drops minus signs and fails on Praat's own "1e-05".
_TOKEN = re.compile(r'"[^"]*(?:""[^"]*)*"|![^\r\n]*|[^\s="]+')
_NUMBER = re.compile(r"[-+]?\.?\d")
_SPEAKERS_TIER = re.compile(r"(.+) - (words|phones|utterances)")  # as the aligner names them


class _JsonTier(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    name: str = ""
    entries: list[tuple[float, float, str] | tuple[float, str]]


class _JsonTextGrid(BaseModel):
    model_config = ConfigDict(defer_build=True)

    tiers: dict[str, _JsonTier] | list[_JsonTier]


def parse_textgrid(path: Path, text: str) -> LabelFile:
    """Read the interval tiers of a TextGrid in the long or the short text form."""
    tokens = (t for t in _TOKEN.findall(text) if t[0] == '"' or _NUMBER.match(t))
    try:
        if not _text(tokens).startswith("ooTextFile") or _text(tokens) != "TextGrid":
            raise ValueError("it does not open as one")
        _skip_extent(tokens)
        tiers = [_read_tier(tokens) for _ in range(int(_next(tokens)))]
        if next(tokens, None) is not None:
            raise ValueError("it holds more than its sizes say")
    except ValueError as error:
        raise InputError(
            f"{path} cannot be read as a TextGrid: {str(error)[:80]}. "
            'Save it again from Praat, with "Save as text file".'
        ) from error
    return _label_file(path, [tier for tier in tiers if tier is not None])


def parse_json_textgrid(path: Path, content: dict[str, Any]) -> LabelFile:
    """Read the interval tiers of a TextGrid that the aligner, or praatio, wrote as JSON."""
    given = _JsonTextGrid.model_validate(content).tiers
    named = given.items() if isinstance(given, dict) else [(tier.name, tier) for tier in given]
    tiers = []
    for name, tier in named:
        intervals = [
            Word(entry[2], entry[0], entry[1]) for entry in tier.entries if len(entry) == 3
        ]
        tiers.append(_tier(name, intervals))
    return _label_file(path, tiers)


def write_textgrid(
    path: StrPath, words: Iterable[Word], duration: float, *, origin: str = ""
) -> None:
    """Write words as a TextGrid that says that its times are on the picture's clock.

    Parameters
    ----------
    path : path
        The file to write.
    words : iterable of Word
        In time order.
    duration : float
        The recording's length in seconds.
    origin : str
        Kept in the name of a second, empty tier, where it survives editing in Praat.

    Examples
    --------
    >>> write_textgrid("take.TextGrid", [Word("two", 0.5, 0.9)], duration=2)
    >>> eigenlips.corpus.read_labels("take.TextGrid")
    (Word(text='two', start=0.5, end=0.9),)
    """
    from praatio.utilities.textgrid_io import getTextgridAsStr

    entries = [(round(float(w.start), 6), round(float(w.end), 6), w.text) for w in words]
    extent = {"xmin": 0.0, "xmax": max([round(float(duration), 6), *(e[1] for e in entries)])}
    tiers = [
        {"class": "IntervalTier", "name": name, "entries": intervals, **extent}
        for name, intervals in (("words", entries), (f"{PICTURE_CLOCK} {origin}".strip(), []))
    ]
    write_text(path, getTextgridAsStr({"tiers": tiers, **extent}, "long_textgrid", True))


def _label_file(path: Path, tiers: list[Tier]) -> LabelFile:
    for tier in tiers:
        if tier.name.startswith(PICTURE_CLOCK):
            origin = tier.name.removeprefix(PICTURE_CLOCK).strip()
            return LabelFile(path, tiers, clock="picture", origin=origin)
    return LabelFile(path, tiers)


def _tier(name: str, intervals: list[Word]) -> Tier:
    match = _SPEAKERS_TIER.fullmatch(name)
    return Tier(name, intervals, speaker=match[1] if match else "")


def _read_tier(tokens: Iterator[str]) -> Tier | None:
    kind, name = _text(tokens), _text(tokens)
    _skip_extent(tokens)
    intervals = []
    for _ in range(int(_next(tokens))):
        start = _number(tokens)
        end = _number(tokens) if kind == "IntervalTier" else start
        intervals.append(Word(_text(tokens), start, end))
    return _tier(name, intervals) if kind == "IntervalTier" else None


def _skip_extent(tokens: Iterator[str]) -> None:
    _number(tokens)
    _number(tokens)


def _next(tokens: Iterator[str]) -> str:
    token = next(tokens, None)
    if token is None:
        raise ValueError("it ends too early")
    return token


def _number(tokens: Iterator[str]) -> float:
    token = _next(tokens)
    number = parse_number(token)
    if math.isnan(number):
        raise ValueError(f"{token[:20]} stands where a number should")
    return number


def _text(tokens: Iterator[str]) -> str:
    token = _next(tokens)
    if token[0] != '"':
        raise ValueError(f"{token[:20]} stands where a quoted text should")
    return token[1:-1].replace('""', '"')
