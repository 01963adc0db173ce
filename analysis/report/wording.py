"""Numbers and names as the report writes them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

UNKNOWN = "–"
MOST_POINTS = 6  # under one finding; the tables have the rest


class Finding(NamedTuple):
    """A sentence that can stand alone, and the numbers behind it."""

    headline: str
    points: list[str]


def who(observer: str) -> str:
    """Name an observer in a sentence."""
    panels = {"human": "people", "simulated": "simulated observers"}
    return panels.get(observer, f"the machine “{observer}”")


def label(observer: str) -> str:
    """Name an observer in a legend or a table."""
    return who(observer) if observer in ("human", "simulated") else f"{observer} (machine)"


def capital(sentence: str) -> str:
    """Raise the first letter, and no other."""
    return sentence[:1].upper() + sentence[1:]


def listed(names: Iterable[str], most: int = 12) -> str:
    """Return "a, b and c", cut short if there are many."""
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    """Return "1 subject" or "2 subjects"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 2) -> str:
    """Write a number with a true minus sign."""
    if math.isnan(value):
        return UNKNOWN
    return "∞" if math.isinf(value) else f"{value:z.{digits}f}".replace("-", "−")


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


def p_value(p: float) -> str:
    """Write a p value for a table."""
    return "< 0.001" if p < 0.001 else "> 0.99" if p > 0.99 else number(p, 3)


def p_is(p: float) -> str:
    """Write a p value for a sentence."""
    return f"p\xa0{'= ' if 0.001 <= p <= 0.99 else ''}{p_value(p)}".replace(" ", "\xa0")
