"""Numbers and names as the report writes them."""

import math
import re
from collections.abc import Iterable
from typing import Any

from eigenlips.presentation.p_values import p_is as p_is
from eigenlips.presentation.p_values import p_value as p_value

UNKNOWN = "–"
WITH_ENDS = ("", "_ci_low", "_ci_high")
"""The endings of the columns that hold an estimate and its interval."""

_BRACKETED = re.compile(r"[({“].*?[)}”]")
_PANEL_NAMES = {"human": "people", "simulated": "simulated observers"}


def who(observer: str) -> str:
    """Name an observer in a sentence."""
    return _PANEL_NAMES.get(observer, f"the machine “{observer}”")


def whom(observers: Iterable[str], most: int = 3) -> str:
    """Name some machines in a sentence, or count them if they are many."""
    names = [f"“{name}”" for name in observers]
    if len(names) > most:
        return f"{len(names)} machines"
    return f"the machine{'s' if len(names) > 1 else ''} {listed(names)}"


def label(observer: str) -> str:
    """Name an observer in a legend or a table."""
    return _PANEL_NAMES.get(observer, f"{observer} (machine)")


def capital(sentence: str) -> str:
    """Raise the first letter, and no other."""
    return sentence[:1].upper() + sentence[1:]


def listed(names: Iterable[str], most: int = 12) -> str:
    """Return "a, b and c", cut short if there are many. Names with commas get semicolons."""
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    if len(names) < 2:
        return "".join(names)
    has_commas = any(", " in _BRACKETED.sub("", name) for name in names)
    return f"{('; ' if has_commas else ', ').join(names[:-1])} and {names[-1]}"


def counted(count: int, noun: str) -> str:
    """Return "1 subject" or "2 subjects"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 2) -> str:
    """Write a number with a true minus sign."""
    if math.isnan(value):
        return UNKNOWN
    return f"{value:z.{digits}f}".replace("-", "−").replace("inf", "∞")


def percent(proportion: float) -> str:
    """Write 0.723 as 72.3%."""
    return UNKNOWN if math.isnan(proportion) else f"{number(100 * proportion, 1)}%"


def span(low: float, high: float, scale: float = 1, digits: int = 2) -> str:
    """Write an interval's ends."""
    if math.isnan(low):
        return "cannot be computed"
    return f"{number(scale * low, digits)} to {number(scale * high, digits)}"


def interval(low: float, high: float, scale: float = 1, digits: int = 2) -> str:
    """Write an interval for a sentence, with words for an end that the data do not give."""
    if math.isnan(low):
        return "no interval"
    ends = span(low, high, scale, digits)
    if low == -math.inf and high == math.inf:
        ends = "unbounded"
    elif low == -math.inf:
        ends = f"{number(scale * high, digits)} or less"
    elif high == math.inf:
        ends = f"{number(scale * low, digits)} or more"
    return f"95%\xa0CI {ends}"


def tested(low: float, high: float, p: float, scale: float = 1, digits: int = 2) -> str:
    """Write an interval, and any p, in brackets."""
    return f"({interval(low, high, scale, digits)}{'' if math.isnan(p) else f'; {p_is(p)}'})"


def estimate(value: float, low: float, high: float, scale: float = 1, digits: int = 2) -> str:
    """Write a value with its interval in brackets."""
    ends = "" if math.isnan(low) else f" ({span(low, high, scale, digits)})"
    return number(scale * value, digits) + ends


def level(value: float) -> str:
    """Write a numeric factor's value. An empty one is "none"."""
    if math.isnan(value):
        return "none"
    return "∞" if math.isinf(value) else f"{value:zg}".replace("-", "−")


def is_in_decibels(factor: str) -> bool:
    """Tell whether a factor's name says that it is."""
    return bool(re.search("snr|(^|_)db(_|$)", factor))


def decimals(factor: str) -> int:
    """Return how many places a factor's thresholds are written to."""
    return 1 if is_in_decibels(factor) or factor == "channels" else 2


def amount(value: float, factor: str) -> str:
    """Write a threshold, or a difference of two, with its unit if that is known."""
    return number(value, decimals(factor)) + ("\xa0dB" if is_in_decibels(factor) else "")


def amount_within(value: float, low: float, high: float, factor: str, p: float = math.nan) -> str:
    """Write the same with its interval, and any p."""
    return f"{amount(value, factor)} {tested(low, high, p, digits=decimals(factor))}"


def criterion(row: Any, unit: str) -> str:
    """Write the score of a row of ``thresholds``, such as "50% of the words"."""
    return f"{100 * row.target:g}% of the {unit if row.score == 'words' else 'whole answers'}"


def degrees_of_freedom(effect: Any) -> str:
    """Write those of the quasi-F in a row of ``effects``."""
    return f"{number(effect.df_effect, 1).removesuffix('.0')}, {number(effect.df_error, 0)}"


def channel_count(channels: float, curve: Any) -> str:
    """Write a place on a row of ``curves``, with no figure for what lies beyond its counts."""
    if math.isnan(channels):
        return UNKNOWN
    if channels > curve.most:
        return f"more than {curve.most:g}"
    return f"{curve.fewest:g} or fewer" if channels <= curve.fewest else number(channels, 1)


def channel_span(low: float, high: float, curve: Any) -> str:
    """Write the ends of an interval on a row of ``curves``."""
    if math.isnan(low):
        return "cannot be computed"
    if low >= curve.most or high <= curve.fewest:
        return channel_count(high, curve)
    start = f"≤\xa0{curve.fewest:g}" if low <= curve.fewest else number(low, 1)
    end = f">\xa0{curve.most:g}" if high > curve.most else number(high, 1)
    return f"{start} to {end}"
