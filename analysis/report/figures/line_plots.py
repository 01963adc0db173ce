"""Estimates against a numeric factor: a panel for each observer, and a line for each series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.report.wording import level
from eigenlips.analysis.results import Results
from eigenlips.presentation.figures import look

COLUMNS = ["observer", "series", "x", "value", "ci_low", "ci_high"]
"""Those of the points. An ``x`` that is text stands apart, to the right of the numbers."""

MOST_SERIES = 8
_ROW_HEIGHT, _LOW_ROW_HEIGHT = 1.35, 0.9  # inches: over five observers need more than two rows
_LONGEST = 36  # characters, of a label that stands apart
_NUDGE = 0.008  # of the axis, between series, so that their bars do not hide each other


@dataclass(frozen=True)
class LinePlot:
    """What `draw` made, for a caller to add to.

    Attributes
    ----------
    figure : Figure
    panels : dict of str to Axes
        By observer.
    looks : dict of str to dict
        The colour, marker and dashes of each series that was drawn.
    places : dict
        Where each ``x`` lies.
    remark : str
        For the caption: what is left out, if anything is.
    """

    figure: Figure
    panels: dict[str, Axes]
    looks: dict[str, dict[str, Any]]
    places: dict[float | str, float]
    remark: str


def draw(
    results: Results,
    points: pd.DataFrame,
    labels: tuple[str, str],
    *,
    limits: tuple[float, float] = (0, 103),
    keys: Sequence[Line2D] = (),
    joined: bool = True,
) -> LinePlot:
    """Draw points with their intervals. The first observer's panel is the largest.

    Parameters
    ----------
    results : Results
    points : DataFrame
        With the `COLUMNS`, in the units of the axes.
    labels : tuple of str
        Of the x and y axes.
    limits : tuple of float
        Of the y axis.
    keys : sequence of Line2D
        For the legend, after the series' own.
    joined : bool
        Whether lines join the points of a series. If not, the caller draws lines through them.

    Returns
    -------
    LinePlot
    """
    every = list(points["series"].unique())
    chosen = np.linspace(0, len(every) - 1, min(len(every), MOST_SERIES)).round().astype(int)
    looks = {every[index]: look(place) for place, index in enumerate(chosen)}
    points = points[points["series"].isin(looks)]
    observers = [name for name in results.scores.observers if name in set(points["observer"])]
    places = _places(list(points["x"].unique()), is_narrow=len(observers) > 2)
    apart = [canvas.shortened(x, _LONGEST) for x in places if isinstance(x, str)]
    is_slanted = canvas.widest(apart) > (0.5 if len(apart) > 1 else 0.9) or (
        len(apart) > 1 and len(observers) > 2
    )
    own_keys = [Line2D([], [], ms=4, label=canvas.shortened(name), **looks[name]) for name in looks]
    figure, plots = canvas.panels(
        [canvas.observer_title(name) for name in observers],
        canvas.around_the_first(len(observers)),
        row_height=_ROW_HEIGHT if len(observers) <= 5 else _LOW_ROW_HEIGHT,
        labels=(canvas.of_the_talker(results, labels[0]), labels[1]),
        below=0.24 + (0.6 * canvas.widest(apart) if is_slanted else 0),
        keys=[*own_keys, *keys] if len(looks) > 1 else keys,
    )
    for axes, observer in zip(plots, observers, strict=True):
        is_large = observer == observers[0] or len(observers) == 2
        axes.set_ylim(*limits)
        _mark_x_axis(axes, places, is_slanted)
        for text in axes.get_xticklabels()[-len(apart) :] if len(apart) > 2 else ():
            text.set_visible(is_large)  # a small panel has no room, and is laid out as the large
        for name, own in points[points["observer"] == observer].groupby("series", sort=False):
            nudge = _NUDGE * np.ptp(axes.get_xlim()) * (list(looks).index(name) - len(looks) // 2)
            x = own["x"].map(places).to_numpy(float) + (nudge if joined else 0)
            _draw_series(axes, x, own, looks[str(name)] | {"ms": 5 if is_large else 3}, joined)
        axes.locator_params(axis="y", nbins=6 if is_large else 3, steps=[1, 2, 5, 10])
    remark = canvas.on_cut_bars(points, limits)
    if len(looks) < len(every):
        remark += f" Of {len(every)} lines, an even selection of {len(looks)} is drawn."
    return LinePlot(figure, dict(zip(observers, plots, strict=True)), looks, places, remark)


def _places(xs: Sequence[float | str], is_narrow: bool) -> dict[float | str, float]:
    numbers = sorted(x for x in xs if not isinstance(x, str))
    texts = [x for x in xs if isinstance(x, str)]
    step = (
        (numbers[-1] - numbers[0]) / max(2 if is_narrow else 3, len(texts))
        if len(numbers) > 1
        else 1
    )
    last = numbers[-1] if numbers else 0
    places: dict[float | str, float] = {x: x for x in numbers}
    return places | {text: last + step * count for count, text in enumerate(texts, start=1)}


def _mark_x_axis(axes: Axes, places: dict[float | str, float], is_slanted: bool) -> None:
    """Put ticks at the values, as far as their labels have room."""
    first, last = min(places.values()), max(places.values())
    margin = 0.1 * (last - first) or 1
    axes.set_xlim(first - margin, last + margin)
    per_inch = np.ptp(axes.get_xlim()) / (axes.get_position().width * canvas.WIDTH)
    room = per_inch * (canvas.widest(level(x) for x in places if not isinstance(x, str)) + 0.05)
    ticks, reached = {}, -math.inf
    for x, place in places.items():
        if isinstance(x, str) or place - reached >= room:
            ticks[place], reached = (
                canvas.shortened(x, _LONGEST) if isinstance(x, str) else level(x),
                place,
            )
    axes.set_xticks(list(ticks), list(ticks.values()))
    if is_slanted:
        n_apart = sum(isinstance(x, str) for x in places)
        for text in axes.get_xticklabels()[-n_apart:]:
            text.set(rotation=35, ha="right", rotation_mode="anchor")


def _draw_series(
    axes: Axes, x: np.ndarray, points: pd.DataFrame, style: dict[str, Any], joined: bool
) -> None:
    value = points["value"].to_numpy(float)
    low, high = (points[end].clip(*axes.get_ylim()) for end in ("ci_low", "ci_high"))
    axes.vlines(x, low, high, style["color"], lw=0.9)
    axes.plot(x, value, style["marker"], color=style["color"], ms=style["ms"])
    if joined:
        on_axis = np.flatnonzero([not isinstance(each, str) for each in points["x"]])
        on_axis = on_axis[np.argsort(x[on_axis])]
        axes.plot(x[on_axis], value[on_axis], color=style["color"], ls=style["ls"], lw=1.3)


def in_percent(points: pd.DataFrame) -> pd.DataFrame:
    """Return points whose values and intervals were proportions."""
    return points.assign(**{name: 100 * points[name] for name in COLUMNS[3:]})


def mark_chance(results: Results, plot: LinePlot) -> None:
    """Draw what guessing gets, if `chance_key` gives a key for it."""
    for axes in plot.panels.values() if chance_key(results) else ():
        axes.axhline(100 * results.tables["accuracy"]["chance"].mean(), color="0.6", lw=0.7)


def chance_key(results: Results) -> list[Line2D]:
    """Return the legend's key for guessing, if that gets the same in all conditions."""
    chance = results.tables["accuracy"]["chance"]
    is_even = chance.max() > 0 and np.allclose(chance, chance.mean())
    return [Line2D([], [], color="0.6", lw=0.7, label="guessing")] if is_even else []
