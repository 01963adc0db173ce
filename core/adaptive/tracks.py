"""Adaptive tracks: which conditions are the levels of one track. It needs no NumPy."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from eigenlips.conditions import QUIET, Condition

OrderedFactor = Literal["snr", "channels", "blur", "resolution", "fps", "gain", "offset"]


def level_of(condition: Condition, factor: str) -> float | None:
    """Give a condition's value of an ordered factor, as a number.

    Parameters
    ----------
    condition : Condition
        Any condition.
    factor : str
        An ordered factor. The level of a resolution is its width.

    Returns
    -------
    float or None
        None if the condition is not on the factor's scale: it is silent or in quiet, say.
    """
    value = getattr(condition, factor)
    if value is None or value == QUIET or not condition.takes(factor):
        return None
    return float(value[0] if factor == "resolution" else value)


def find_tracks(conditions: Iterable[Condition], factor: str | None) -> dict[str, list[Condition]]:
    """Group the conditions that differ in one factor alone.

    Parameters
    ----------
    conditions : iterable of Condition
        A study's.
    factor : str or None
        ``[sitting.adaptive] factor``. With None there are no tracks.

    Returns
    -------
    dict of str to list of Condition
        Each track's name, which is that of its conditions without the factor, and its levels from
        the hardest to the easiest. A condition that is on no track is left out.

    Examples
    --------
    >>> names = ["none-snr-6", "none-snr-12", "original-snr-6", "original"]
    >>> find_tracks(map(Condition.parse, names), "snr")
    {'none': [<Condition none-snr-12>, <Condition none-snr-6>]}
    """
    if factor is None:
        return {}
    unset = {factor: getattr(Condition(), factor)}
    ease: dict[str, dict[Condition, float]] = defaultdict(dict)
    for condition in conditions:
        level = level_of(condition, factor)
        if level is not None:
            name = replace(condition, **unset).name
            ease[name][condition] = -abs(level) if factor == "offset" else level
    return {
        name: sorted(levels, key=levels.__getitem__)
        for name, levels in ease.items()
        if len(levels) > 1
    }
