"""Numbers and names as the report writes them."""

import math
import re
from collections.abc import Iterable
from typing import Any

UNKNOWN = "–"
_PANEL_NAMES = {"human": "people", "simulated": "simulated observers"}


def who(observer: str) -> str:
    """Name an observer in a sentence."""
    return _PANEL_NAMES.get(observer, f"the machine “{observer}”")


def label(observer: str) -> str:
    """Name an observer in a legend or a table."""
    return _PANEL_NAMES.get(observer, f"{observer} (machine)")


def capital(sentence: str) -> str:
    """Raise the first letter, and no other."""
    return sentence[:1].upper() + sentence[1:]


def listed(names: Iterable[str], most: int = 12) -> str:
    """Return "a, b and c", cut short if there are many."""
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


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


def criterion(row: Any, unit: str) -> str:
    """Write the score of a row of ``thresholds``, such as "50% of the words"."""
    return f"{100 * row.target:g}% of the {unit if row.score == 'words' else 'whole answers'}"


def f_ratio(effect: Any) -> str:
    """Write the quasi-F of a row of ``effects``, with its degrees of freedom."""
    if math.isnan(effect.f):
        return UNKNOWN
    df_effect = number(effect.df_effect, 1).removesuffix(".0")
    return f"{number(effect.f, 1)} ({df_effect}, {number(effect.df_error, 0)})"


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
    return f"{channel_count(low, curve)} to {channel_count(high, curve)}"


def p_value(p: float) -> str:
    """Write a p value for a table."""
    if p < 0.001:
        return "< 0.001"
    return "> 0.99" if p > 0.99 else number(p, 3)


def p_is(p: float) -> str:
    """Write a p value for a sentence, with spaces that do not break."""
    sign = "= " if 0.001 <= p <= 0.99 else ""
    return f"p {sign}{p_value(p)}".replace(" ", "\xa0")
