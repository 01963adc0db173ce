"""Praat's TextGrid files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.files import StrPath, write_text

PICTURE_CLOCK = "picture clock"
"""Opens the name of an empty tier that says: time 0 is the first frame, not the first sound."""

Tier = tuple[str, list[Word]]

# Praat reads the long and the short form alike, as free-standing numbers and quoted texts, with
# all else a comment. praatio's reader drops minus signs and fails on Praat's own "1e-05".
_TOKEN = re.compile(r'"[^"]*(?:""[^"]*)*"|![^\r\n]*|[^\s="]+')
_NUMBER = re.compile(r"[-+]?\.?\d")


def parse_textgrid(text: str, path: Path) -> list[Tier]:
    """Return the name and the intervals of each interval tier."""
    tokens = (t for t in _TOKEN.findall(text) if t[0] == '"' or _NUMBER.match(t))
    try:
        if not _text(tokens).startswith("ooTextFile") or _text(tokens) != "TextGrid":
            raise ValueError("it does not open as one")
        _number(tokens), _number(tokens)
        tiers = [_tier(tokens) for _ in range(int(_next(tokens)))]
        if next(tokens, None) is not None:
            raise ValueError("it holds more than its sizes say")
    except ValueError as error:
        raise InputError(
            f"{path} cannot be read as a TextGrid: {str(error)[:80]}. "
            'Save it again from Praat, with "Save as text file".'
        ) from error
    return [tier for tier in tiers if tier is not None]


def write_textgrid(
    path: StrPath, words: Iterable[Word], duration: float, *, origin: str = ""
) -> None:
    """Write words whose times are on the picture's clock, for a recording of `duration` seconds.

    `origin` is kept in the name of the second tier, where it survives editing in Praat.
    """
    from praatio.utilities.textgrid_io import getTextgridAsStr

    entries = [(round(float(w.start), 6), round(float(w.end), 6), w.text) for w in words]
    extent = {"xmin": 0.0, "xmax": max([round(float(duration), 6), *(e[1] for e in entries)])}
    tiers = [
        {"class": "IntervalTier", "name": name, "entries": intervals, **extent}
        for name, intervals in (("words", entries), (f"{PICTURE_CLOCK} {origin}".strip(), []))
    ]
    write_text(path, getTextgridAsStr({"tiers": tiers, **extent}, "long_textgrid", True))


def _tier(tokens: Iterator[str]) -> Tier | None:
    kind, name = _text(tokens), _text(tokens)
    _number(tokens), _number(tokens)
    intervals = []
    for _ in range(int(_next(tokens))):
        start = _number(tokens)
        end = _number(tokens) if kind == "IntervalTier" else start
        intervals.append(Word(_text(tokens), start, end))
    return (name, intervals) if kind == "IntervalTier" else None


def _next(tokens: Iterator[str]) -> str:
    token = next(tokens, None)
    if token is None:
        raise ValueError("it ends too early")
    return token


def _number(tokens: Iterator[str]) -> float:
    return float(_next(tokens).replace(",", "."))


def _text(tokens: Iterator[str]) -> str:
    token = _next(tokens)
    if token[0] != '"':
        raise ValueError(f"{token[:20]} stands where a quoted text should")
    return token[1:-1].replace('""', '"')
