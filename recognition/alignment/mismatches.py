"""Where a recording does not say what its list does, and how the user is told."""

from collections.abc import Sequence
from dataclasses import dataclass

from eigenlips.corpus.labels.words import Line

_MOST_PLACES, _MOST_WORDS = 8, 9  # that a message names


@dataclass(frozen=True)
class Mismatch:
    """A part of a recording that does not hold what the list says.

    Attributes
    ----------
    lines : range
        The numbers of the list's lines, from 0. It is empty for speech that the list lacks.
    utterances : range
        The numbers of the utterances. It is empty for lines that were not said.
    start, end : float
        Seconds.
    heard : tuple of str
        What the utterances sound like.
    """

    lines: range
    utterances: range
    start: float
    end: float
    heard: tuple[str, ...]


def describe_mismatches(mismatches: Sequence[Mismatch], lines: Sequence[Line]) -> str:
    """Say where each of the `mismatches` is, in the recording and among the list's `lines`."""
    places = [_describe(mismatch, lines) for mismatch in mismatches[:_MOST_PLACES]]
    if len(mismatches) > _MOST_PLACES:
        places.append(f"and {len(mismatches) - _MOST_PLACES} more places")
    return "; ".join(places)


def _describe(mismatch: Mismatch, lines: Sequence[Line]) -> str:
    when = f"from {_clock(mismatch.start)} to {_clock(mismatch.end)}"
    heard = _quoted(mismatch.heard)
    if not mismatch.lines:
        n_before = mismatch.lines.start
        where = f"after line {lines[n_before - 1].number}" if n_before else "before the first line"
        return f"{where}, the speech {when} is not in the list (it sounds like {heard})"

    own = lines[mismatch.lines.start : mismatch.lines.stop]
    listed = _quoted([word for line in own for word in line.words])
    first, last = own[0].number, own[-1].number
    where = f"lines {first} to {last}" if len(own) > 1 else f"line {first}"
    if not mismatch.utterances:
        return f"nothing was heard for {where} ({listed}), which would lie in the pause {when}"
    return f"for {where} ({listed}), the speech {when} sounds like {heard}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"


def _quoted(words: Sequence[str]) -> str:
    more = " ..." if len(words) > _MOST_WORDS else ""
    return f'"{" ".join(words[:_MOST_WORDS])}{more}"'
